//! An open float file.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::Path;

use apexz_core::low_level::float::Layout;
use bytemuck::cast_slice_mut;

use super::view::{Shared, View};
use super::{Element, ElementType, Header, Promise, Selection, Shape};
use crate::io::read_options::ReadOptionsExt;
use crate::io::storage::Storage;
use crate::{Error, ReadAt, ReadOptions, Result, Salvage, memory};

/// The end of a file that is kept in memory: its promise, and the trailer's directory.
const TAIL_LEN: u64 = 256;

/// Decompresses a whole file into a new vector, in the order in which its values are stored.
pub fn decompress<F: Element>(file: &[u8]) -> Result<Vec<F>> {
    Array::new(file)?.to_vec()
}

/// An open float file. Any number of threads can read from it at once.
///
/// A read fetches only the groups of tiles that it needs, and checks them if the file has checksums.
#[derive(Clone, Debug)]
pub struct Array<R = File> {
    input: Storage<R>,
    shared: Shared,
}

impl Array<File> {
    /// Opens the file at `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(File::open(path).map_err(Error::Read)?)
    }
}

impl<R: ReadAt> Array<R> {
    /// Opens a file in memory or in any storage. One that announces checksums must have them.
    pub fn new(input: R) -> Result<Self> {
        Self::with_options(input, &ReadOptions::new())
    }

    /// Opens a file without checking its checksums, to salvage what a damaged one holds.
    pub fn new_unverified(input: R) -> Result<Self> {
        Self::with_options(input, &ReadOptions::new().verify(false))
    }

    /// Opens the file in `input`, to be read as `options` say.
    pub fn with_options(input: R, options: &ReadOptions) -> Result<Self> {
        let mut input = Storage::new(input, TAIL_LEN)?;
        Ok(Self { shared: Shared::open(&mut input, options)?, input })
    }

    /// Opens a bare stream of `count` values, whose stored bound is `bound`.
    pub fn bare(input: R, element: ElementType, count: u64, bound: f64) -> Result<Self> {
        let input = Storage::new(input, TAIL_LEN)?;
        Ok(Self { shared: Shared::bare(&input, element, count, bound)?, input })
    }

    /// Uses at most this many threads for each call, or one per core for 0, which is the default.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.shared.options.threads = threads;
        self
    }

    /// The same values with this `shape`, if that has as many.
    pub(crate) fn reshaped(mut self, shape: Shape) -> Option<Self> {
        self.shared.layout = self.shared.layout.reshaped(shape)?;
        Some(self)
    }

    /// The type, shape and stored bound.
    pub fn header(&self) -> &Header {
        self.shared.layout.header()
    }

    /// What the encoder guaranteed. Reads are checked against checksums exactly if this is `Some`.
    pub fn promise(&self) -> Option<Promise> {
        self.shared.layout.promise()
    }

    /// `count`, the total values of any request, once it is fit to allocate by.
    ///
    /// It is refused if its bytes are above a [memory limit](ReadOptions::memory_limit) that was set.
    pub fn checked_len(&self, count: u64) -> Result<usize> {
        let bytes = count.saturating_mul(self.header().element.size() as u64);
        if self.shared.options.memory_limit.is_some() {
            self.shared.options.check_memory(bytes)?;
        }
        isize::try_from(bytes).map(|_| count as usize).map_err(|_| memory::refused(bytes))
    }

    /// What a user should be told about this file, although it opened.
    pub fn warning(&self) -> Option<String> {
        self.view().warning()
    }

    /// Fills `out` with the values from number `start` on, in the order in which they are stored.
    pub fn read<F: Element>(&self, start: u64, out: &mut [F]) -> Result<()> {
        self.view().of_type(F::TYPE)?.read(start, cast_slice_mut(out))
    }

    /// All the values, in the order in which they are stored.
    pub fn to_vec<F: Element>(&self) -> Result<Vec<F>> {
        let view = self.view().of_type(F::TYPE)?;
        let mut values = memory::zeroed(self.checked_len(self.header().shape.len())? as u64)?;
        view.read(0, cast_slice_mut(&mut values)).map(|()| values)
    }

    /// Fills `out` with the selected values, in C order.
    pub fn read_selection<F: Element>(&self, selection: &Selection, out: &mut [F]) -> Result<()> {
        self.view().of_type(F::TYPE)?.read_selection(selection, cast_slice_mut(out))
    }

    /// Writes all the values as little-endian bytes, in the order in which they are stored.
    pub fn write_raw(&self, mut out: impl Write + Send) -> Result<()> {
        self.view().write(&mut out, false)
    }

    /// Writes a `.npy` file with the shape, axis order and byte order of the original.
    pub fn write_npy(&self, mut out: impl Write + Send) -> Result<()> {
        self.view().write(&mut out, true)
    }

    /// Writes the selected values as little-endian bytes, in C order.
    pub fn write_selection(&self, selection: &Selection, mut out: impl Write) -> Result<()> {
        self.view().write_selection(selection, &mut out)
    }

    /// Writes all the values that can be read, with NaN for the rest: as [`write_npy`](Self::write_npy)
    /// does if `as_npy`, and else as [`write_raw`](Self::write_raw).
    ///
    /// Open the array with [`ReadOptions::salvage`], or a file that is cut short is refused. It is an
    /// error if nothing can be read.
    pub fn salvage_to(&self, mut out: impl Write + Send, as_npy: bool) -> Result<Salvage> {
        self.view().salvage_to(&mut out, as_npy)
    }

    /// Checks every byte of the file. One without checksums is only checked to be well formed.
    pub fn verify(&self) -> Result<()> {
        self.view().verify()
    }

    /// The ranges of original bytes that fail their checksums, in order. All others can be read.
    pub fn damaged_ranges(&self) -> Result<Vec<Range<u64>>> {
        self.view().damaged_ranges()
    }

    fn view(&self) -> View<'_> {
        View { input: &self.input, shared: &self.shared }
    }
}

/// The inside of an open array, for decoders in other crates.
pub trait ArrayExt {
    /// The file.
    fn input(&self) -> &dyn ReadAt;

    /// Where its parts lie.
    fn layout(&self) -> &Layout;

    /// Where a group's records start, counted from the first record. For the group past the last,
    /// where they all end. An offset from the index is not checked.
    fn group_offset(&self, group: u64) -> Result<u64>;
}

impl<R: ReadAt> ArrayExt for Array<R> {
    fn input(&self) -> &dyn ReadAt {
        &self.input
    }

    fn layout(&self) -> &Layout {
        &self.shared.layout
    }

    fn group_offset(&self, group: u64) -> Result<u64> {
        self.view().group_offset(group)
    }
}
