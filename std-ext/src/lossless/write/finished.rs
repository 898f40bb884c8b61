//! A finished archive whose parts are not joined yet.

use std::io::Write;

use apexz_core::low_level::lossless::{HEADER_LEN, Header};

use crate::io::spill::Spill;
use crate::{Error, Result, memory, trailer};

/// What a compression did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The bytes that were read.
    pub original_size: u64,
    /// The bytes that were written.
    pub archive_size: u64,
    /// What a user should know, such as why there is no sequence index.
    pub warnings: Vec<String>,
}

/// The parts of an archive, in file order.
pub(super) struct FinishedArchive {
    pub(super) header: Header,
    pub(super) body: Vec<Spill>,
    /// With none, there is no trailer.
    pub(super) sections: Vec<([u8; 4], Spill)>,
}

impl FinishedArchive {
    /// Writes the archive, and returns its size.
    pub(super) fn write_to(&self, output: &mut dyn Write) -> Result<u64> {
        self.write_front(self.body.len(), output)?;
        let trailer_len = self.write_back(self.body.len(), output)?;
        output.flush().map_err(Error::Write)?;
        Ok(self.header.end() + trailer_len)
    }

    /// The archive in memory.
    ///
    /// It grows around its largest part, since fresh pages cost several times a move within old ones.
    pub(super) fn into_vec(mut self) -> Result<Vec<u8>> {
        let largest = (0..self.body.len()).max_by_key(|&i| self.body[i].size());
        let mut archive = largest.map_or(Ok(Vec::new()), |i| self.body.remove(i).into_vec())?;
        let (middle, first_after) = (archive.len(), largest.unwrap_or(0));
        let sizes = self.body[..first_after].iter().map(Spill::size);
        let front = HEADER_LEN + sizes.sum::<u64>() as usize;
        let len = self.header.end() + trailer::len(&self.sections);
        archive.try_reserve_exact(len as usize - middle).map_err(|_| memory::refused(len))?;
        archive.resize(front + middle, 0);
        archive.copy_within(..middle, front);
        self.write_front(first_after, &mut &mut archive[..front])?;
        self.write_back(first_after, &mut archive)?;
        archive.shrink_to_fit();
        Ok(archive)
    }

    /// Writes all that comes before body part `end`.
    fn write_front(&self, end: usize, output: &mut dyn Write) -> Result<()> {
        output.write_all(&self.header.to_bytes()).map_err(Error::Write)?;
        self.body[..end].iter().try_for_each(|part| part.write_to(output))
    }

    /// Writes all from body part `first` on, and returns the trailer's length.
    fn write_back(&self, first: usize, output: &mut dyn Write) -> Result<u64> {
        self.body[first..].iter().try_for_each(|part| part.write_to(output))?;
        if self.sections.is_empty() {
            return Ok(0);
        }
        let write = |bytes: &[u8]| output.write_all(bytes).map_err(Error::Write);
        trailer::write(&self.header.to_bytes(), self.header.end(), &self.sections, write)?;
        Ok(trailer::len(&self.sections))
    }
}
