//! Adapters for the traits of `embedded-io`.

use embedded_io::{Read, ReadExactError, Seek, SeekFrom};

use super::Storage;

/// A file that can be read and can seek, such as one on an SD card.
#[derive(Debug)]
pub struct Seekable<F> {
    /// The open file.
    pub file: F,
    /// Its length in bytes.
    pub size: u64,
}

impl<F: Read + Seek> Storage for Seekable<F> {
    type Error = ReadExactError<F::Error>;

    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<(), Self::Error> {
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(buf)
    }
}

#[cfg(feature = "embedded-io-async")]
impl<F: embedded_io_async::Read + embedded_io_async::Seek> super::AsyncStorage for Seekable<F> {
    type Error = ReadExactError<F::Error>;

    fn size(&self) -> u64 {
        self.size
    }

    async fn read_exact_at(&mut self, buf: &mut [u8], offset: u64) -> Result<(), Self::Error> {
        self.file.seek(SeekFrom::Start(offset)).await?;
        self.file.read_exact(buf).await
    }
}
