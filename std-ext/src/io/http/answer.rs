//! What a server's answer says about the file.

use std::io::ErrorKind;
use std::ops::Range;
use std::time::Duration;

use ureq::http::header::{self, HeaderName};
use ureq::http::response::Parts;

use super::fault::Fault;
use super::transfer::Body;

pub(super) struct Answer {
    /// What messages call the server.
    pub(super) server: String,
    pub(super) head: Parts,
    pub(super) body: Body,
}

/// Which part of the file an answer holds.
pub(super) enum Content {
    /// This range, which is empty if the file ends before the one that was asked for.
    Part { range: Range<u64>, size: u64 },
    /// All of it, whatever was asked for.
    Whole { size: Option<u64> },
}

/// What tells one version of a file from another, besides its size.
#[derive(Default)]
pub(super) struct Version {
    tag: Option<String>,
    modified: Option<String>,
}

impl Version {
    /// The copies of one file on several servers may have different times, so the tag comes first.
    pub(super) fn differs_from(&self, other: &Self) -> bool {
        let differ = |a: &Option<String>, b: &Option<String>| Some(a.as_ref()? != b.as_ref()?);
        differ(&self.tag, &other.tag).or(differ(&self.modified, &other.modified)) == Some(true)
    }
}

impl Answer {
    fn header(&self, name: HeaderName) -> Option<&str> {
        str::from_utf8(self.head.headers.get(name)?.as_bytes()).ok().map(str::trim)
    }

    /// Where it sends the client, if it is a redirect.
    pub(super) fn location(&self) -> Option<&str> {
        let is_redirect = matches!(self.head.status.as_u16(), 301..=303 | 307 | 308);
        self.header(header::LOCATION).filter(|_| is_redirect)
    }

    /// Fails unless it is about the bytes of the file.
    pub(super) fn checked(self) -> Result<Self, Fault> {
        let why = format!("{} answered {}", self.server, self.head.status);
        Err(match self.head.status.as_u16() {
            200 | 206 | 416 => match self.header(header::CONTENT_ENCODING) {
                None | Some("" | "identity") => return Ok(self),
                Some(_) => {
                    Fault::other(format!("{} sends the file with a Content-Encoding", self.server))
                }
            },
            401 | 403 | 407 => Fault::lasting(ErrorKind::PermissionDenied, why),
            404 | 410 => Fault::lasting(ErrorKind::NotFound, why),
            408 | 429 | 500 | 502..=504 => {
                let seconds = self.header(header::RETRY_AFTER).and_then(|text| text.parse().ok());
                Fault {
                    pause: Some(Duration::from_secs(seconds.unwrap_or(0))),
                    ..Fault::other(why)
                }
            }
            _ => Fault::other(why),
        })
    }

    /// `None` if it holds a part, but does not say which and of how large a file.
    pub(super) fn content(&self) -> Option<Content> {
        if self.head.status == 200 {
            let size = self.header(header::CONTENT_LENGTH).and_then(|text| text.parse().ok());
            return Some(Content::Whole { size });
        }
        let stated = self.header(header::CONTENT_RANGE).and_then(|text| text.split_once('/'));
        let size = stated.and_then(|(_, size)| size.parse::<u64>().ok());
        if self.head.status == 416 {
            return Some(Content::Part { range: 0..0, size: size.unwrap_or(0) });
        }
        let (first, last) = stated?.0.strip_prefix("bytes ")?.split_once('-')?;
        let (first, last, size): (u64, u64, _) = (first.parse().ok()?, last.parse().ok()?, size?);
        // Offsets are added up everywhere, and no real file comes near this.
        let is_sound = first <= last && last < size && size < 1 << 60;
        is_sound.then(|| Content::Part { range: first..last + 1, size })
    }

    /// Whether it is HTML, given its `first` bytes. Some servers call any unknown file so.
    pub(super) fn is_web_page(&self, first: &[u8]) -> bool {
        self.header(header::CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/html"))
            && first.trim_ascii_start().starts_with(b"<")
    }

    pub(super) fn version(&self) -> Version {
        Version {
            tag: self.header(header::ETAG).map(|tag| tag.trim_start_matches("W/").into()),
            modified: self.header(header::LAST_MODIFIED).map(Into::into),
        }
    }
}
