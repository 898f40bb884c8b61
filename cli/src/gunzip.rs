//! Unpacks gzip and BGZF input, and notices where it was cut short.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use flate2::bufread::GzDecoder;

/// Reads all members of a gzip stream. Its own errors are [`ErrorKind::InvalidData`].
pub(crate) struct Gunzip<R> {
    /// `None` at the end.
    member: Option<GzDecoder<BufReader<R>>>,
    is_member_empty: bool,
}

impl<R: Read> Gunzip<R> {
    pub(crate) fn new(input: R) -> Self {
        let member = GzDecoder::new(BufReader::with_capacity(1 << 16, input));
        Self { member: Some(member), is_member_empty: true }
    }

    fn next_member(&mut self) -> io::Result<()> {
        let Some(member) = self.member.take() else { return Ok(()) };
        let is_bgzf = member.header().and_then(|h| h.extra()).is_some_and(|x| x.starts_with(b"BC"));
        let mut input = member.into_inner();
        // Tapes and some archivers pad a file with zeros.
        while let zeros @ 1.. = input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
            input.consume(zeros);
        }
        if !input.fill_buf()?.is_empty() {
            *self = Self { member: Some(GzDecoder::new(input)), is_member_empty: true };
        } else if is_bgzf && !self.is_member_empty {
            return Err(io::Error::new(
                ErrorKind::UnexpectedEof,
                "it is cut short: BGZF ends with an empty block",
            ));
        }
        Ok(())
    }

    fn unpack(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.member.as_mut().filter(|_| !buf.is_empty()) {
            match member.read(buf)? {
                0 => self.next_member()?,
                count => {
                    self.is_member_empty = false;
                    return Ok(count);
                }
            }
        }
        Ok(0)
    }
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        self.unpack(buf).map_err(|error| match error.kind() {
            ErrorKind::InvalidInput | ErrorKind::InvalidData | ErrorKind::UnexpectedEof => {
                io::Error::new(ErrorKind::InvalidData, format!("damaged gzip data: {error}"))
            }
            _ => error,
        })
    }
}
