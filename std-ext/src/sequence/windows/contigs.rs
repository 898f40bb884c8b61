//! The calls that take windows.

use std::fmt;

use apexz_core::low_level::check_output;

use super::draw::{Sampling, Starts};
use super::read::{Text, WindowReader};
use super::rows::Rows;
use super::table::{ContigTable, Entry};
use super::window::Window;
use crate::archive::ArchiveExt;
use crate::lossless::Archive;
use crate::sequence::Sequences;
use crate::sequence::record::quoted;
use crate::{Error, Isa, ReadAt, Result, memory, threads};

/// About the letters of one job.
const JOB_LEN: usize = 256 << 10;
/// A window costs at least as much as so many letters.
const LEAST_COST: usize = 4096;

/// A sequence of a member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contig<'a> {
    /// Its member, as in a [`Window`].
    pub member: u32,
    /// Its place in that member, from 0.
    pub number: u32,
    /// The first word of its header line.
    pub name: &'a [u8],
    /// Its number of bases.
    pub len: u64,
}

/// The contigs of all members, from which windows are read or drawn. Threads may share it.
///
/// ```
/// use apexz::lossless::{Archive, Options, compress};
/// use apexz::sequence::{Encoding, Rows, Sampling, Window};
///
/// let archive = Archive::new(compress(b">chr1\nACGTN\nacg\n>chr2\nTT\n", &Options::new())?)?;
/// let contigs = archive.contigs()?;
///
/// let (rows, mut tokens) = (Rows::new(6).encoding(Encoding::Tokens).pad(true), [0; 6]);
/// contigs.read(&[Window { start: 3, ..Window::default() }], &rows, &mut tokens)?;
/// assert_eq!(tokens, [3, 4, 0, 1, 2, 5]);
///
/// let mut letters = [0; 10 * 4];
/// let windows = contigs.sample(&Sampling::new(7).max_n(0.0), 0..10, &Rows::new(4), &mut letters)?;
/// assert!(windows.iter().all(|window| window.start == 0) && letters.starts_with(b"ACGT"));
/// # Ok::<(), apexz::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Contigs<'a> {
    pub(super) sequences: Sequences<'a>,
    pub(super) table: &'a ContigTable,
    text: &'a dyn Text,
    isa: Isa,
}

impl<R: ReadAt> Archive<R> {
    /// The contigs of an archive of FASTA, to take windows of. The first call lists them all.
    ///
    /// Sequences that lie in no named member count as one more member, behind the named ones.
    pub fn contigs(&self) -> Result<Contigs<'_>> {
        let sequences = self.sequences()?;
        let table = match self.contig_table.get() {
            Some(table) => table,
            None => {
                let table = ContigTable::new(sequences, self.members())?;
                self.contig_table.get_or_init(|| table)
            }
        };
        Ok(Contigs { sequences, table, text: self, isa: self.options().isa })
    }
}

impl<'a> Contigs<'a> {
    /// All of them, member by member.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Contig<'a>> + use<'a> {
        let this = *self;
        self.table.entries.iter().map(move |entry| this.contig(entry))
    }

    /// The first contig of this name in `member`.
    pub fn find(&self, member: u32, name: impl AsRef<[u8]>) -> Option<Contig<'a>> {
        self.table.find(member, name.as_ref()).map(|entry| self.contig(entry))
    }

    /// Fills `out` with a row for each of `windows`. A large batch runs on threads.
    ///
    /// A window that passes an end of its contig is an error, unless `rows` are [padded](Rows::pad).
    pub fn read(&self, windows: &[Window], rows: &Rows, out: &mut [u8]) -> Result<()> {
        self.for_each_row(windows.iter(), rows, out, |reader, window, out| {
            reader.read(self.entry(window, rows)?, window, out).map(drop)
        })
    }

    /// Draws the windows with these `numbers`, fills `out` with their rows, and returns their places.
    ///
    /// Every start at which a window lies within one contig is equally likely. A window depends on
    /// its number, its length, `sampling` and the sequences alone, in every release. So an epoch can be
    /// cut into batches and shared out in any way.
    pub fn sample(
        &self,
        sampling: &Sampling,
        numbers: impl IntoIterator<Item = u64>,
        rows: &Rows,
        out: &mut [u8],
    ) -> Result<Vec<Window>> {
        sampling.check()?;
        let mut drawn = Vec::new();
        // One too many is enough to refuse an iterator that never ends.
        for number in numbers.into_iter().take(out.len() / rows.checked_size()? + 1) {
            memory::extend(&mut drawn, &[(number, Window::default())])?;
        }
        let starts = Starts::new(self.table, rows.length)?;
        self.for_each_row(drawn.iter_mut(), rows, out, |reader, (number, window), out| {
            let read = |entry: &Entry, window: &Window| {
                reader.read(entry, window, out).map(|letters| sampling.admits(self.isa, letters))
            };
            sampling.draw(*number, &starts, read).map(|found| *window = found)
        })?;
        Ok(drawn.into_iter().map(|(_, window)| window).collect())
    }

    fn for_each_row<T: Send>(
        &self,
        items: impl ExactSizeIterator<Item = T> + Send,
        rows: &Rows,
        out: &mut [u8],
        fill: impl Fn(&mut WindowReader<'_>, T, &mut [u8]) -> Result<()> + Sync,
    ) -> Result<()> {
        let (size, count) = (rows.checked_size()?, items.len());
        check_output((size as u64).saturating_mul(count as u64), out.len())?;
        // Each window of a remote file may wait for a request, which is worth a thread.
        let is_remote = self.sequences.original.file().as_remote().is_some();
        let per_job = if is_remote { 1 } else { JOB_LEN.div_ceil(rows.length.max(LEAST_COST)) };
        let mut all = items.zip(out.chunks_exact_mut(size));
        let next_job =
            || Some(Vec::from_iter(all.by_ref().take(per_job))).filter(|it| !it.is_empty());
        threads::for_each(
            self.text.threads((count / per_job) as u64),
            std::iter::from_fn(next_job),
            || WindowReader::new(self.sequences, self.text, self.isa, rows),
            |reader, job| job.into_iter().try_for_each(|(item, out)| fill(reader, item, out)),
        )
    }

    /// The contig of `window`, which must lie within that unless `rows` are padded.
    fn entry(&self, window: &Window, rows: &Rows) -> Result<&'a Entry> {
        let Window { member, contig, start, .. } = *window;
        let invalid = |why: String| Err(Error::Invalid(why));
        let Some(entries) = self.table.of(member) else {
            let count = self.table.member_count();
            return invalid(format!("there is no member {member}: the archive has {count}"));
        };
        let Some(entry) = entries.get(contig as usize) else {
            let count = entries.len();
            return invalid(format!(
                "there is no contig {contig} in member {member}: it has {count}"
            ));
        };
        let end = i128::from(start) + rows.length as i128;
        if !rows.pads && (start < 0 || end > entry.len.into()) {
            let (name, len) = (quoted(self.table.name(entry)), entry.len);
            return invalid(format!(
                "the window {start}..{end} passes an end of {name} in member {member}, which has \
                 {len} bases; padding would allow that"
            ));
        }
        Ok(entry)
    }

    fn contig(&self, entry: &'a Entry) -> Contig<'a> {
        let Entry { member, number, len, .. } = *entry;
        Contig { member, number, name: self.table.name(entry), len }
    }
}

impl fmt::Debug for Contigs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contigs").field("count", &self.table.entries.len()).finish_non_exhaustive()
    }
}
