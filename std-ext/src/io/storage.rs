//! The storage of an open file of either codec, and the steps of opening that both share.

use std::{fmt, io};

use apexz_core::Source;
use apexz_core::low_level::Container;

use crate::io::read_at::{Remote, with_source};
use crate::{DecodeError, Error, ReadAt, ReadOptions, Result};

/// Enough for any header.
const HEAD_LEN: u64 = 128;
/// The size that a file which is cut short is taken to have, so that its header is believed.
const UNBOUNDED: u64 = 1 << 62;

/// What the first bytes of `input` say that it is. If they are damaged, its last bytes may tell.
pub fn container_of(input: &dyn ReadAt) -> Result<Option<Container>> {
    with_source(&input, input.size().map_err(Error::Read)?, Container::of)
}

/// A compressed file whose first and last bytes, which opening needs, were fetched in one batch.
#[derive(Clone)]
pub(crate) struct Storage<R: ?Sized> {
    head: Vec<u8>,
    /// Where `tail` starts.
    tail_start: u64,
    tail: Vec<u8>,
    /// Whether reads may be tried past the end, where they fail one by one.
    is_cut: bool,
    /// Why the file was opened without its trailer, if that was not asked for.
    damage: Option<DecodeError>,
    /// What a salvage has rebuilt. Reads find it behind the file.
    patch: Vec<u8>,
    input: R,
}

/// Storage with its type erased, so that the decoders are compiled once.
pub(crate) type AnyStorage<'a> = Storage<dyn ReadAt + 'a>;

impl<R: ReadAt> Storage<R> {
    /// `tail_len` should cover the trailer's directory and its small sections.
    pub(crate) fn new(input: R, tail_len: u64) -> Result<Self> {
        let size = input.size().map_err(Error::Read)?;
        let len = if input.as_bytes().is_some() { 0 } else { size.min(tail_len) };
        let tail_start = size - len;
        let head_len = if len > 0 && tail_start > 0 { HEAD_LEN } else { 0 };
        let [mut head, mut tail] = [head_len, len].map(|len| vec![0; len as usize]);
        let requests = &mut [(0, head.as_mut_slice()), (tail_start, tail.as_mut_slice())];
        input.read_batch(&mut requests[usize::from(head_len == 0)..]).map_err(Error::Read)?;
        Ok(Self { head, tail_start, tail, is_cut: false, damage: None, patch: Vec::new(), input })
    }
}

impl<R: ?Sized> Storage<R> {
    /// The bytes that the file really has.
    pub(crate) fn file_size(&self) -> u64 {
        self.tail_start + self.tail.len() as u64
    }
}

impl AnyStorage<'_> {
    /// Parses the framing with `parse`, which is told whether to use the trailer.
    ///
    /// To salvage a file it tries again without the trailer, and then as if nothing were cut off.
    pub(crate) fn open<T>(
        &mut self,
        options: &ReadOptions,
        parse: impl Fn(&Self, bool) -> Result<T>,
    ) -> Result<T> {
        let damage = match parse(self, options.verify) {
            Err(Error::Decode(damage)) if options.salvage && damage.is_damage() => damage,
            result => return result,
        };
        self.damage = Some(damage);
        parse(self, false).or_else(|_| {
            self.is_cut = true;
            parse(self, false).map_err(|_| damage.into())
        })
    }

    /// As [`container_of`].
    pub(crate) fn container(&self) -> Result<Option<Container>> {
        self.with_source(Container::of)
    }

    /// Lays `bytes` behind a file that has this `damage`.
    pub(crate) fn patch(&mut self, bytes: Vec<u8>, damage: DecodeError) {
        (self.patch, self.damage) = (bytes, Some(damage));
    }

    pub(crate) fn damage(&self) -> Option<DecodeError> {
        self.damage
    }

    /// Runs core code on the file.
    pub(crate) fn with_source<T, E: Into<Error>>(
        &self,
        run: impl FnOnce(Source<'_>) -> Result<T, E>,
    ) -> Result<T> {
        with_source(&self, self.assumed_size(), run)
    }

    /// The size that the core is told.
    pub(crate) fn assumed_size(&self) -> u64 {
        if self.is_cut { UNBOUNDED } else { self.file_size() + self.patch.len() as u64 }
    }

    /// The warning for a file that is read without its trailer, if `verified`, which is the result
    /// of opening it with the trailer, shows that a second file follows.
    pub(crate) fn second_file_warning<T>(verified: Result<T>) -> Option<String> {
        let second = DecodeError::Trailer(apexz_core::trailer::Rule::A6);
        matches!(verified, Err(Error::Decode(cause)) if cause == second)
            .then(|| "a second archive follows the first, and is not read".into())
    }
}

impl<R: ReadAt + ?Sized> ReadAt for Storage<R> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.file_size())
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        match offset.checked_sub(self.tail_start) {
            Some(offset) if offset >= self.tail.len() as u64 => {
                self.patch.read_exact_at(buf, offset - self.tail.len() as u64)
            }
            Some(offset) => self.tail.read_exact_at(buf, offset),
            None if offset + buf.len() as u64 <= self.head.len() as u64 => {
                self.head.read_exact_at(buf, offset)
            }
            None => self.input.read_exact_at(buf, offset),
        }
    }

    fn read_batch(&self, requests: &mut [(u64, &mut [u8])]) -> io::Result<()> {
        // Our requests ascend. Any others only miss the cache.
        let stored = requests.iter().take_while(|request| request.0 < self.tail_start).count();
        let (stored, kept) = requests.split_at_mut(stored);
        kept.iter_mut().try_for_each(|(offset, buf)| self.read_exact_at(buf, *offset))?;
        if stored.is_empty() { Ok(()) } else { self.input.read_batch(stored) }
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        self.input.as_bytes().filter(|_| !self.is_cut && self.patch.is_empty())
    }

    fn as_remote(&self) -> Option<&dyn Remote> {
        // Without the feature, all that is done for remote storage is left out of the build.
        let is_plain = cfg!(feature = "http") && !self.is_cut && self.patch.is_empty();
        if is_plain { self.input.as_remote() } else { None }
    }
}

impl<R: fmt::Debug> fmt::Debug for Storage<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.input.fmt(f)
    }
}
