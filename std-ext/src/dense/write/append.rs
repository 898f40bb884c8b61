//! Grows an archive in place, so that no interruption loses what it held.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use apexz_core::dense::Rule;
use apexz_core::low_level::Container;
use apexz_core::low_level::dense::{Header, Kind, for_each_archive};

use super::sink::Sink;
use crate::dense::bases::Earlier;
use crate::dense::contents::Contents;
use crate::dense::read::catalog::Catalog;
use crate::dense::read::stream::read_sources;
use crate::io::read_at::Sequential;
use crate::io::storage::{AnyStorage, Storage};
use crate::{Error, Isa, ReadAt, Result, memory};

/// An append that is under way. If it is dropped, the file is put back as it was.
pub(super) struct Append {
    /// It is locked.
    file: File,
    /// Where the file's last archive lies.
    archive: Range<u64>,
    has_genomes: bool,
    /// Where the archives lie whose headers stated no end.
    unstated: Vec<Range<u64>>,
    is_committed: bool,
}

impl Append {
    /// Also returns the archive to add to, and the names that are taken.
    pub(super) fn begin(path: &Path, isa: Isa) -> Result<(Self, Sink, HashSet<String>)> {
        let file = File::options().read(true).write(true).open(path).map_err(Error::Write)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Invalid("another append to it is under way".into()),
            TryLockError::Error(error) => Error::Write(error),
        })?;
        let input: &AnyStorage<'_> = &Storage::new(&file, 0)?;
        if input.container()? != Some(Container::Dense) {
            return Err(Error::Invalid("members can be added only to an .apz archive".into()));
        }
        let catalog = Catalog::open(input)?;
        let names = catalog.taken_names().map(String::from).collect();
        let (mut last, mut unstated) = (None, Vec::new());
        let (directory, size) = input.with_source(|source| -> Result<_> {
            let mut buf = memory::zeroed(1 << 16)?;
            for_each_archive(source, catalog.end(), &mut buf, |directory, _| {
                last.get_or_insert(*directory);
                if Header::read(source, directory.base())?.end == 0 {
                    memory::reserve(&mut unstated, 1)?;
                    unstated.push(directory.base()..directory.end());
                }
                Ok::<_, Error>(())
            })?;
            let last = last.ok_or(Rule::C3)?;
            Ok((last, last.for_each_member(source, &mut buf, |_, _| Ok::<_, Error>(()))?))
        })?;
        let read = |range: Range<u64>| -> Result<Vec<u8>> {
            let mut bytes = memory::zeroed(range.end - range.start)?;
            input.read_exact_at(&mut bytes, range.start).map_err(Error::Read)?;
            Ok(bytes)
        };
        let (shared, entries) = (read(directory.shared())?, read(directory.entries())?);
        let contents = Contents { size, directories: directory.earlier() + 1, shared, entries };

        let archive = directory.base()..directory.end();
        let len = archive.end - archive.start;
        let has_genomes = catalog.kinds() & Kind::Bases.bit() != 0;
        let append = Self { file, archive, has_genomes, unstated, is_committed: false };
        // With every end in a header, readers need not search for one before an unfinished append.
        let state = |archive: &Range<u64>| append.store(archive.start, archive.end - archive.start);
        append.unstated.iter().try_for_each(state).map_err(Error::Write)?;
        append.end_at(len).map_err(Error::Write)?;
        Ok((append, Sink::resume(isa, contents, len), names))
    }

    /// A handle that writes behind the archive.
    pub(super) fn output(&self) -> Result<File> {
        self.file.try_clone().map_err(Error::Write)
    }

    /// A call that reads the blocks of the archive which genomes may copy from.
    pub(super) fn sources(&self, isa: Isa) -> Result<Earlier> {
        let (file, archive, has_genomes) = (self.output()?, self.archive.clone(), self.has_genomes);
        Ok(Box::new(move || {
            let input = has_genomes.then(|| Sequential::within(&file, archive));
            let sources = input.map(|input| read_sources(input, isa)).transpose()?;
            // On Windows, reading has moved the place where the next write goes.
            (&file).seek(SeekFrom::End(0)).map_err(Error::Write)?;
            Ok(sources.unwrap_or_default())
        }))
    }

    /// Makes the members that `sink` was given part of the archive.
    pub(super) fn commit(mut self, mut sink: Sink) -> Result<()> {
        if sink.len > self.archive.end - self.archive.start {
            sink.finish(&mut self.file)?;
            // The header must not reach the disk before what it points at.
            self.file.sync_data().map_err(Error::Write)?;
            self.end_at(sink.len).map_err(Error::Write)?;
            self.is_committed = true;
        }
        Ok(())
    }

    /// Stores a header with this `end` at `base`.
    fn store(&self, base: u64, end: u64) -> io::Result<()> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(base))?;
        file.write_all(&Header { end }.to_bytes())
    }

    /// States that the last archive has `len` bytes, and only then ends the file there, where the
    /// next write goes.
    fn end_at(&self, len: u64) -> io::Result<()> {
        let (mut file, base) = (&self.file, self.archive.start);
        self.store(base, len)?;
        file.sync_data()?;
        file.set_len(base + len)?;
        file.seek(SeekFrom::Start(base + len)).map(drop)
    }
}

impl Drop for Append {
    fn drop(&mut self) {
        // Whichever step fails, the file reads as it did before.
        if !self.is_committed && self.end_at(self.archive.end - self.archive.start).is_ok() {
            let _ = self.unstated.iter().try_for_each(|archive| self.store(archive.start, 0));
        }
    }
}
