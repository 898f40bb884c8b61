//! A file on a web server, whether or not that takes ranges.

use std::io::{self, ErrorKind};

use super::client::Client;
use super::file::HttpFile;
use super::options::HttpOptions;
use super::transfer::Body;
use crate::{Error, Result};

/// A file at a URL, in the best way that its server allows.
pub enum Served {
    /// It is read by ranges.
    Ranges(Box<HttpFile>),
    /// Its server ignores ranges, which this warning tells the user.
    Whole(Download, String),
}

impl Served {
    /// Opens the file at `url`.
    pub fn open(url: &str, options: &HttpOptions) -> Result<Self> {
        match HttpFile::open(url, options) {
            Err(Error::Read(why)) if why.kind() == ErrorKind::Unsupported => {
                let client = Client::new(url, options)?;
                let download = Download(client.persist(|| client.get(None))?.body);
                Ok(Self::Whole(download, format!("{why}, so the whole file is fetched")))
            }
            opened => Ok(Self::Ranges(opened?.into())),
        }
    }
}

/// A file as it arrives in answer to one request. If that breaks off, it is not taken up again.
pub struct Download(Body);

impl io::Read for Download {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        Ok(self.0.read(buf)?)
    }
}
