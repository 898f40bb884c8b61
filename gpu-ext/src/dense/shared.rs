//! Reads the shared records of a file.

use std::ops::Range;

use apexz::lossless::ReadOptions;
use apexz::low_level::dense::Catalog;
use apexz::low_level::{Isa, ReadOptionsExt, memory};
use apexz::{DecodeError, ReadAt};
use apexz_core::Source;
use apexz_core::dense::Rule;
use apexz_core::low_level::dense::{Kind, MAX_FRAME_LEN, Member};

use crate::Result;

/// The shared records of all the archives of a file, in the order in which kernels number them.
pub(super) struct SharedRecords<'a> {
    pub(super) source: Source<'a>,
    /// The same bytes as `source`.
    pub(super) file: &'a dyn ReadAt,
    pub(super) catalog: &'a Catalog,
    pub(super) options: &'a ReadOptions,
    /// A member of each archive.
    pub(super) archives: &'a [Member],
    pub(super) file_size: u64,
}

impl SharedRecords<'_> {
    /// Shows `visit` each record's payload, if that is sound, of `kind` and at most `most` bytes.
    /// A block that needs any other breaks rule C8.
    pub(super) fn for_each(
        &self,
        kind: Kind,
        most: usize,
        mut visit: impl FnMut(Option<&[u8]>) -> Result<()>,
    ) -> Result<()> {
        let mut buf = memory::zeroed((most + MAX_FRAME_LEN) as u64)?;
        for member in self.archives {
            for number in 0..member.shared_count() {
                let payload = self.payload(member, number, kind, &mut buf)?;
                visit(payload.filter(|payload| payload.len() <= most))?;
            }
        }
        Ok(())
    }

    /// These bytes of the file, for a kind whose blocks share other blocks. They must fit `buf`.
    pub(super) fn read<'b>(&self, place: Range<u64>, buf: &'b mut [u8]) -> Result<&'b [u8]> {
        let bytes = &mut buf[..(place.end - place.start) as usize];
        self.file.read_exact_at(bytes, place.start).map_err(apexz::Error::Read)?;
        Ok(bytes)
    }

    /// Refuses to keep `needed` bytes for them, if that is beyond the limit for this file.
    pub(super) fn check_memory(&self, needed: u64) -> Result<()> {
        Ok(self.options.check_scratch(needed, self.file_size)?)
    }

    fn payload<'b>(
        &'b self,
        member: &Member,
        number: u64,
        kind: Kind,
        buf: &'b mut [u8],
    ) -> Result<Option<&'b [u8]>> {
        let verifies = self.options.verifies().then(Isa::best);
        match member.shared_payload(self.source, (kind, number), verifies, buf) {
            Err(DecodeError::Dense(Rule::C8)) => Ok(None),
            payload => Ok(Some(payload?)),
        }
    }
}
