//! Reading archives: the core's decoder with threads, libzstd and scratch of its own.

mod cursor;
mod framing;
mod info;
mod pool;
mod ranges;
mod salvage;
mod size;
mod verify;
mod view;
mod whole;
mod worker;

use std::fmt;
use std::fs::File;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use apexz_core::Source;
use apexz_core::low_level::check_range;
use apexz_core::low_level::lossless::Layout;
pub use cursor::Reader;
pub use framing::Framing;
pub use info::Info;
use view::{Shared, View};

use crate::dense::Member;
use crate::io::read_options::ReadOptionsExt;
use crate::io::storage::Storage;
use crate::{Error, ReadAt, ReadOptions, Result, Salvage, memory, sequence};

/// The end of a file that is kept in memory. It has room for the sequence index of a genome.
const TAIL_LEN: u64 = 1 << 16;

/// An open `.aet` or `.apz` archive, or one member of it.
///
/// Opening reads only the framing. Any number of threads may read at once, and the archive keeps
/// working in a forked child.
///
/// ```
/// use apexz::lossless::{Archive, Options, compress};
///
/// let archive = Archive::new(compress(b"written once, read in pieces", &Options::new())?)?;
/// let mut word = [0; 6];
/// archive.read_at(&mut word, 22)?;
/// assert_eq!(&word, b"pieces");
/// # Ok::<(), apexz::Error>(())
/// ```
pub struct Archive<R = File> {
    input: Arc<Storage<R>>,
    shared: Shared,
    /// Opened or built on first use.
    pub(crate) sequence_index: OnceLock<sequence::Index>,
    pub(crate) contig_table: OnceLock<sequence::ContigTable>,
}

impl Archive {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(File::open(path).map_err(Error::Read)?)
    }

    /// Opens an archive that cannot be read at offsets, such as a pipe.
    ///
    /// It is first copied to an unnamed temporary file. An `.apz` archive can also be
    /// [decoded as it arrives](crate::dense::decompress_stream).
    pub fn from_stream(input: impl std::io::Read, options: &ReadOptions) -> Result<Self> {
        Self::with_options(crate::io::spill::spool(input)?, options)
    }
}

impl<R: ReadAt> Archive<R> {
    /// Opens the archive in `input`.
    pub fn new(input: R) -> Result<Self> {
        Self::with_options(input, &ReadOptions::default())
    }

    /// Opens the archive in `input`, to be read as `options` say.
    pub fn with_options(input: R, options: &ReadOptions) -> Result<Self> {
        let mut input = Storage::new(input, TAIL_LEN)?;
        let framing = Framing::open(&mut input, options)?;
        Self::of(framing, Arc::new(input), options)
    }

    fn of(framing: Framing, input: Arc<Storage<R>>, options: &ReadOptions) -> Result<Self> {
        let shared = Shared::new(framing, &*input, options)?;
        Ok(Self { input, shared, sequence_index: OnceLock::new(), contig_table: OnceLock::new() })
    }

    /// The named parts of the original, in order. Only an `.apz` archive has any.
    ///
    /// A safetensors file is listed as its tensors. One whose name is not unique is `FILE/NAME`.
    pub fn members(&self) -> &[Member] {
        match &self.shared.framing {
            Framing::Lossless(_) => &[],
            Framing::Dense(catalog) => catalog.members(),
        }
    }

    /// The files that the original of an `.apz` archive is made of, in order. Some may have no name.
    pub fn files(&self) -> &[Member] {
        match &self.shared.framing {
            Framing::Lossless(_) => &[],
            Framing::Dense(catalog) => catalog.files(),
        }
    }

    /// The member or the file with this name, as an archive whose original is that alone.
    ///
    /// It shares this archive's storage, and may outlive it.
    pub fn member(&self, name: &str) -> Result<Self> {
        let member = match &self.shared.framing {
            Framing::Lossless(_) => Err(Error::Invalid("an .aet archive has no members".into())),
            Framing::Dense(catalog) => catalog.select(name),
        };
        Self::of(Framing::Dense(member?), self.input.clone(), &self.shared.options)
    }

    /// The bytes of the original.
    pub fn size(&self) -> u64 {
        self.shared.framing.size()
    }

    /// The original bytes in each block. A read decodes the blocks that it touches.
    ///
    /// If members differ in it, this is the largest.
    pub fn block_size(&self) -> u32 {
        self.shared.framing.block_size()
    }

    /// The [`size`](Self::size), fit to allocate a buffer by: see [`checked_len`](Self::checked_len).
    pub fn checked_size(&self) -> Result<usize> {
        self.checked_len(self.size())
    }

    /// `len`, the total bytes of any request, once it is fit to allocate by.
    ///
    /// It is refused above the [memory limit](ReadOptions::memory_limit). A request for more than
    /// 16 MiB plus 256 times the file's size is granted only if the file really holds what its
    /// header claims. The first such request decodes the file, in little memory, to find out.
    pub fn checked_len(&self, len: u64) -> Result<usize> {
        self.shared.options.check_memory(len)?;
        self.view().check_size_for(len)?;
        len.try_into().map_err(|_| memory::refused(len))
    }

    /// What a user should be told about this file, although it opened.
    ///
    /// Stray bytes where a trailer would be may be what is left of one, and of the data before it.
    pub fn warning(&self) -> Option<String> {
        self.view().warning()
    }

    /// Whether region reads are checked against block checksums.
    pub fn is_verified(&self) -> bool {
        self.view().is_verified()
    }

    /// Fills `out` with the original bytes from `offset`. On an error its content means nothing.
    ///
    /// A range that passes the end is an error, never cut short.
    pub fn read_at(&self, out: &mut [u8], offset: u64) -> Result<()> {
        self.view().read_ranges(&mut [(offset, out)])
    }

    /// Fills each buffer from its offset. Ranges may come in any order and overlap; those that lie
    /// close together share their decoding, and a large batch runs on threads.
    pub fn read_ranges(&self, ranges: &mut [(u64, &mut [u8])]) -> Result<()> {
        self.view().read_ranges(ranges)
    }

    /// The whole original.
    pub fn decompress(&self) -> Result<Vec<u8>> {
        let mut out = memory::zeroed(self.checked_size()? as u64)?;
        self.decompress_into(&mut out)?;
        Ok(out)
    }

    /// Fills `out`, which is [`size`](Self::size) long, with the whole original.
    pub fn decompress_into(&self, out: &mut [u8]) -> Result<()> {
        self.view().decompress_into(out)
    }

    /// Writes the whole original to `output`, in bounded memory.
    ///
    /// With block checksums, only verified bytes are written. Without, the header's hash gives its
    /// verdict after the last byte.
    pub fn decompress_to(&self, mut output: impl std::io::Write + Send) -> Result<()> {
        self.view().decompress_to(&mut output, false)
    }

    /// Checks everything that can be checked: every block, the hash, the tables and the trailer.
    pub fn verify(&self) -> Result<()> {
        self.view().verify()
    }

    /// The ranges of the original that cannot be read, in order.
    ///
    /// All else is readable, and is sound as far as block checksums can tell.
    pub fn damaged_ranges(&self) -> Result<Vec<std::ops::Range<u64>>> {
        self.view().damaged_ranges()
    }

    /// Writes all of the original that can be read, with zeros for the rest, or NaN in a field.
    ///
    /// Open the archive with [`ReadOptions::salvage`], or a file that is cut short is refused. It is
    /// an error if nothing can be read.
    pub fn salvage_to(&self, mut output: impl std::io::Write + Send) -> Result<Salvage> {
        self.view().salvage_to(&mut output)
    }

    /// What the archive is made of.
    pub fn info(&self) -> Result<Info> {
        self.view().info()
    }

    /// One thread's decoder, for many small regions.
    pub(crate) fn region_reader(&self) -> impl FnMut(u64, &mut [u8]) -> Result<()> {
        let (mut worker, size) = (self.view().worker(), self.size());
        move |offset, out| {
            check_range(offset, out.len() as u64, size)?;
            worker.read(offset, out, false)
        }
    }

    /// The threads to use for so many jobs.
    pub(crate) fn threads_for(&self, jobs: u64) -> usize {
        self.view().threads(jobs)
    }

    fn view(&self) -> View<'_> {
        View { input: &*self.input, shared: &self.shared }
    }
}

/// The inside of an open archive, for decoders in other crates.
pub trait ArchiveExt {
    /// The checked framing.
    fn framing(&self) -> &Framing;

    /// The framing, for a decoder that reads only `.aet`.
    fn layout(&self) -> Result<&Layout> {
        match self.framing() {
            Framing::Lossless(layout) => Ok(layout),
            Framing::Dense(_) => Err(Error::Invalid("this works only on .aet archives".into())),
        }
    }

    /// The archive's storage.
    fn input(&self) -> &dyn ReadAt;

    /// The options that it was opened with.
    fn options(&self) -> &ReadOptions;

    /// Runs core code on the archive's bytes.
    fn with_source<T, E: Into<Error>>(
        &self,
        run: impl FnOnce(Source<'_>) -> Result<T, E>,
    ) -> Result<T>;
}

impl<R: ReadAt> ArchiveExt for Archive<R> {
    fn framing(&self) -> &Framing {
        &self.shared.framing
    }

    fn input(&self) -> &dyn ReadAt {
        &*self.input
    }

    fn options(&self) -> &ReadOptions {
        &self.shared.options
    }

    fn with_source<T, E: Into<Error>>(
        &self,
        run: impl FnOnce(Source<'_>) -> Result<T, E>,
    ) -> Result<T> {
        self.view().input.with_source(run)
    }
}

impl<R> fmt::Debug for Archive<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Shared { framing, options, .. } = &self.shared;
        let mut fields = f.debug_struct("Archive");
        fields.field("size", &framing.size()).field("options", options).finish_non_exhaustive()
    }
}
