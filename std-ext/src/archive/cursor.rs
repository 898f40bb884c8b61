//! An archive behind [`Read`] and [`Seek`].

use std::borrow::Borrow;
use std::fs::File;
use std::hash::Hasher;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::marker::PhantomData;
use std::ops::Range;

use apexz_core::lossless::Rule;
use twox_hash::XxHash3_64;

use super::Archive;
use crate::{Error, ReadAt, Result, memory};

/// Reads the original of an archive like a file.
///
/// It owns the archive, or borrows it, or shares it through an `Arc`. An archive without block
/// checksums that is read from start to end has its hash checked at the end.
///
/// ```
/// use std::io::{BufRead, Seek, SeekFrom};
/// use apexz::lossless::{Archive, Options, compress};
///
/// let archive = Archive::new(compress(b"one\ntwo\nthree\n", &Options::new())?)?;
/// let mut reader = archive.reader();
/// reader.seek(SeekFrom::Start(4))?;
/// assert_eq!(reader.lines().collect::<Result<Vec<_>, _>>()?, ["two", "three"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Reader<R = File, A = Archive<R>> {
    archive: A,
    position: u64,
    /// The decoded block that starts at `block_start`.
    block: Vec<u8>,
    block_start: u64,
    /// The hash of the original up to some block border, while that is the only check.
    hashed: Option<(XxHash3_64, u64)>,
    storage: PhantomData<fn() -> R>,
}

impl<R: ReadAt> Archive<R> {
    /// A reader at the start of the original.
    pub fn reader(&self) -> Reader<R, &Self> {
        Reader::new(self)
    }
}

impl<R: ReadAt, A: Borrow<Archive<R>>> Reader<R, A> {
    /// A reader at the start of the original.
    pub fn new(archive: A) -> Self {
        let hashed = archive.borrow().view().hasher(false).map(|hasher| (hasher, 0));
        Self {
            archive,
            position: 0,
            block: Vec::new(),
            block_start: 0,
            hashed,
            storage: PhantomData,
        }
    }

    fn load_block(&mut self) -> Result<()> {
        let view = self.archive.borrow().view();
        let Range { start, end } = view.shared.framing.cut_at(self.position, 1);
        let follows = start == self.block_start + self.block.len() as u64;
        self.block_start = start;
        let len = (end - start) as usize;
        memory::room(&mut self.block, len)?;
        self.block.truncate(len);
        view.worker().read(start, &mut self.block, follows)?;

        if let Some((hasher, end)) = self.hashed.as_mut().filter(|(_, end)| *end == start) {
            hasher.write(&self.block);
            *end += self.block.len() as u64;
        }
        self.check_hash()
    }

    /// Gives the hash's verdict, once all of the original has passed through it.
    fn check_hash(&self) -> Result<()> {
        let Some((hasher, end)) = &self.hashed else { return Ok(()) };
        let framing = &self.archive.borrow().shared.framing;
        Ok(Rule::X1.require(*end < framing.size() || Some(hasher.finish()) == framing.hash())?)
    }
}

impl<R: ReadAt, A: Borrow<Archive<R>>> BufRead for Reader<R, A> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position >= self.archive.borrow().size() {
            // An empty original has no block whose loading would check it.
            self.check_hash()?;
            return Ok(&[]);
        }
        if self.position.wrapping_sub(self.block_start) >= self.block.len() as u64 {
            self.load_block().inspect_err(|_| self.block.clear())?;
        }
        Ok(&self.block[(self.position - self.block_start) as usize..])
    }

    fn consume(&mut self, count: usize) {
        self.position += count as u64;
    }
}

impl<R: ReadAt, A: Borrow<Archive<R>>> Read for Reader<R, A> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}

impl<R: ReadAt, A: Borrow<Archive<R>>> Seek for Reader<R, A> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.archive.borrow().size().checked_add_signed(step),
        };
        self.position =
            position.ok_or_else(|| Error::Invalid("cannot seek before byte 0".into()))?;
        Ok(self.position)
    }
}
