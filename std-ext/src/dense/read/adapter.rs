//! A stream behind [`Read`].

use std::fmt;
use std::io::{self, BufRead, Read};
use std::ops::Range;

use super::job::Job;
use super::records::Records;
use super::stream::rest_warning;
use crate::{Error, ReadOptions, Result};

/// Reads the original of an `.apz` file as that arrives, on the calling thread.
///
/// It checks what [`decompress_stream`](crate::dense::decompress_stream) checks, so the original is
/// known to be whole only once a read has returned 0.
///
/// ```
/// use apexz::lossless::{Options, Profile, ReadOptions, compress};
///
/// let pipe = compress(b"one\ntwo\n", &Options::new().profile(Profile::Dense))?;
/// let reader = apexz::dense::StreamReader::new(pipe.as_slice(), &ReadOptions::new());
/// assert_eq!(std::io::read_to_string(reader)?, "one\ntwo\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct StreamReader<'a> {
    records: Records<'a>,
    options: ReadOptions,
    job: Job,
    /// The part of the job that is yet to be read.
    unread: Range<usize>,
    state: State,
}

enum State {
    Reading,
    Ended,
    Failed,
}

impl<'a> StreamReader<'a> {
    /// A reader at the start of the original. Nothing is read from `input` yet.
    pub fn new(input: impl Read + Send + 'a, options: &ReadOptions) -> Self {
        let records = Records::new(Box::new(input), options.isa, options.verify);
        let (options, job) = (options.clone(), Job::default());
        Self { records, options, job, unread: 0..0, state: State::Reading }
    }

    /// What a user should be told about the file, once it has been read to its end.
    pub fn warning(&self) -> Option<String> {
        rest_warning(self.records.rest_len)
    }

    fn refill(&mut self) -> Result<()> {
        while self.unread.is_empty() {
            let state = std::mem::replace(&mut self.state, State::Failed);
            self.job.failure.take().map_or(Ok(()), Err)?;
            match state {
                State::Reading => {
                    let goes_on = self.job.fill(&mut self.records);
                    self.job.decode(&self.options);
                    self.unread = 0..self.job.decoded().len();
                    self.state = if goes_on { State::Reading } else { State::Ended };
                }
                State::Ended => {
                    self.state = State::Ended;
                    break;
                }
                State::Failed => return Err(Error::Invalid("an earlier read failed".into())),
            }
        }
        Ok(())
    }
}

impl BufRead for StreamReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.refill()?;
        Ok(&self.job.decoded()[self.unread.clone()])
    }

    fn consume(&mut self, count: usize) {
        self.unread.start = self.unread.end.min(self.unread.start + count);
    }
}

impl Read for StreamReader<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

impl fmt::Debug for StreamReader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamReader").field("options", &self.options).finish_non_exhaustive()
    }
}
