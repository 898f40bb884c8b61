//! Slices of an array in an open archive.

use std::io::Write;
use std::ops::Range;

use apexz_core::float::{MAX_RANK, Selection, Shape};
use apexz_core::low_level::float::{Run, SelectionExt, stored_runs};
use bytemuck::Pod;

use crate::archive::{Archive, ArchiveExt, Framing};
use crate::dense::{Member, field};
use crate::float::npy;
use crate::float::view::write_in_parts;
use crate::sequence::record::quoted;
use crate::{DecodeError, Error, ReadAt, Result, memory};

/// The bytes that are decoded at a time, and the most runs that are taken from them.
const BATCH_LEN: usize = 16 << 20;
const BATCH_RUNS: usize = 1 << 18;
/// The most bytes of a selection that are held before they are written.
const SELECTED_IN_MEMORY: u64 = 64 << 20;

/// An array in an open archive, from [`Archive::tensor`]. Any number of threads can read from it at once.
///
/// A read fetches, checks and decodes only the blocks that it touches.
///
/// ```
/// use apexz::dense::{Tensor, Writer};
/// use apexz::float::Selection;
/// use apexz::lossless::{Archive, Options};
///
/// let mut bytes = Vec::new();
/// let mut writer = Writer::new(&mut bytes, &Options::new())?;
/// writer.add_tensors(&[(Tensor::new("grid", "U8", &[2, 3])?, &[1, 2, 3, 4, 5, 6])])?;
/// writer.finish()?;
///
/// let member = Archive::new(bytes)?.member("grid")?;
/// let tensor = member.tensor()?.expect("an array");
/// let mut column = [0; 2];
/// tensor.read_selection(&Selection::parse(tensor.shape(), ":, -1")?, &mut column)?;
/// assert_eq!(column, [3, 6]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct TensorReader<'a, R> {
    archive: &'a Archive<R>,
    member: &'a Member,
    element_len: usize,
    shape: Shape,
    /// A field is read by tiles, which are smaller than its blocks.
    field: Option<field::Array<'a, R>>,
}

/// Evaluates `$body` with `$V` standing for an element of `$len` bytes.
macro_rules! with_len {
    ($len:expr, $V:ident => $body:expr) => {
        with_len!($len, $V => $body, 1 2 4 8 16)
    };
    ($len:expr, $V:ident => $body:expr, $($each:literal)*) => {
        match $len {
            $($each => {
                type $V = [u8; $each];
                $body
            })*
            _ => unreachable!("no type has this length"),
        }
    };
}

impl<R: ReadAt> Archive<R> {
    /// The array in the original, if there is just one: a tensor, a `.npy` file or a [`field`].
    ///
    /// In an archive of several, open the [member](Self::member) first. It is an error if the array
    /// is cut short, has more than 8 axes, or has elements that are not whole bytes.
    pub fn tensor(&self) -> Result<Option<TensorReader<'_, R>>> {
        let member = match (self.files(), self.members()) {
            ([file], _) if file.shape().is_some() => file,
            ([_], [member]) => member,
            _ => return Ok(None),
        };
        let Some((element_type, dims)) = member.element_type().zip(member.shape()) else {
            return Ok(None);
        };
        let refusal = |why: String| Error::Invalid(format!("the array cannot be sliced: {why}"));
        let element_len = member.element_len().ok_or_else(|| {
            let name = quoted(element_type.as_bytes());
            refusal(format!("its type {name} is unknown, or is not whole bytes"))
        })?;
        let stored = Shape::new(dims)
            .ok_or_else(|| refusal(format!("it has over {MAX_RANK} axes, or too many values")))?;
        let (Range { start, end }, needed) = (member.values(), stored.len() * element_len as u64);
        if end - start != needed {
            return Err(refusal(format!(
                "it has {} bytes, and its shape needs {needed}",
                end - start
            )));
        }
        let field = self.field()?;
        let shape = match &field {
            // Only a forged label differs from the model, which the field is read by.
            Some(field) if field.header().element.size() != element_len => {
                Err(DecodeError::NotField)?
            }
            Some(field) => field.header().shape,
            None if self.is_fortran_npy(start)? => stored.transposed(),
            None => stored,
        };
        Ok(Some(TensorReader { archive: self, member, element_len, shape, field }))
    }

    /// Whether the first `len` bytes are the header of a `.npy` file in Fortran order.
    fn is_fortran_npy(&self, len: u64) -> Result<bool> {
        let mut header = memory::zeroed(len.min(npy::MAX_HEADER_LEN))?;
        self.read_at(&mut header, 0)?;
        Ok(npy::Dictionary::of(&header).is_ok_and(|it| it.fortran_order))
    }
}

impl<R: ReadAt> TensorReader<'_, R> {
    /// The type of the elements, such as `BF16`. They are little-endian unless it ends in `_BE`.
    pub fn element_type(&self) -> &str {
        self.member.element_type().unwrap_or_default()
    }

    /// The bytes of an element.
    pub fn element_len(&self) -> usize {
        self.element_len
    }

    /// The axes as the array's owner knows them, and the order in which it is stored.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// Where the values lie in the archive's original.
    pub fn range(&self) -> Range<u64> {
        self.member.values()
    }

    /// Fills `out` with the selected elements, in C order.
    pub fn read_selection(&self, selection: &Selection, out: &mut [u8]) -> Result<()> {
        let needed = self.check(selection)?;
        if out.len() as u64 != needed {
            let why = format!("the selection has {needed} bytes, but the buffer {}", out.len());
            return Err(Error::Invalid(why));
        }
        match (&self.field, self.archive.framing()) {
            (Some(field), _) => field.read_bytes(selection, out),
            (None, Framing::Dense(catalog)) if !out.is_empty() => {
                let block_size = catalog.part_at(self.range().start).stored.block_size();
                let values = Values {
                    read: &|ranges| self.archive.read_ranges(ranges),
                    start: self.range().start,
                    element_len: self.element_len,
                    block_len: u64::from(block_size) / self.element_len as u64,
                };
                values.gather(selection, out)
            }
            _ => Ok(()),
        }
    }

    /// Writes the selected elements, in C order and in bounded memory. Each write has whole elements.
    pub fn write_selection(&self, selection: &Selection, mut out: impl Write) -> Result<()> {
        self.check(selection)?;
        if let Some(field) = &self.field {
            return field.write_selection(selection, out);
        }
        let read = |part: &Selection, out: &mut [u8]| self.read_selection(part, out);
        with_len!(self.element_len, V => write_in_parts::<V>(selection, SELECTED_IN_MEMORY, &read, &mut out))
    }

    /// The bytes of `selection`, if it was made for this array.
    fn check(&self, selection: &Selection) -> Result<u64> {
        if *selection.parent() != self.shape {
            return Err(DecodeError::OtherShape.into());
        }
        Ok(selection.shape().len() * self.element_len as u64)
    }
}

type ReadRanges<'a> = &'a dyn Fn(&mut [(u64, &mut [u8])]) -> Result<()>;

/// The values of an array in an original.
struct Values<'a> {
    read: ReadRanges<'a>,
    start: u64,
    element_len: usize,
    /// The values in a block. A shorter gap between two that are wanted holds no block of its own.
    block_len: u64,
}

/// Runs, and the stretches of the array that hold them.
#[derive(Default)]
struct Batch {
    /// Each starts at its place among the values of all the stretches.
    runs: Vec<Run>,
    stretches: Vec<Range<u64>>,
    len: u64,
    buf: Vec<u8>,
}

impl Values<'_> {
    /// Fills `out`, which is not empty.
    fn gather(&self, selection: &Selection, out: &mut [u8]) -> Result<()> {
        let (most, mut batch) = ((BATCH_LEN / self.element_len) as u64, Batch::default());
        for mut run in stored_runs(selection) {
            if (run.step, run.out_step) == (1, 1) && run.count >= most.min(selection.shape().len())
            {
                let out = &mut out[run.out_at * self.element_len..];
                let out = &mut out[..run.count as usize * self.element_len];
                (self.read)(&mut [(self.offset(run.start), out)])?;
                continue;
            }
            let each = if run.step > self.block_len { 1 } else { most.div_ceil(run.step) };
            while run.count > 0 {
                let piece = Run { count: run.count.min(each), ..run };
                batch.add(piece, self.block_len)?;
                run.skip(piece.count);
                if batch.len >= most || batch.runs.len() == BATCH_RUNS {
                    self.flush(&mut batch, out)?;
                }
            }
        }
        self.flush(&mut batch, out)
    }

    fn flush(&self, batch: &mut Batch, out: &mut [u8]) -> Result<()> {
        let len = std::mem::take(&mut batch.len) as usize * self.element_len;
        let (buf, mut ranges) = (memory::room(&mut batch.buf, len)?, Vec::new());
        memory::reserve(&mut ranges, batch.stretches.len())?;
        let mut rest = &mut *buf;
        for Range { start, end } in batch.stretches.drain(..) {
            let stretch;
            (stretch, rest) = rest.split_at_mut((end - start) as usize * self.element_len);
            ranges.push((self.offset(start), stretch));
        }
        (self.read)(&mut ranges)?;
        with_len!(self.element_len, V => scatter::<V>(&batch.runs, buf, out));
        batch.runs.clear();
        Ok(())
    }

    fn offset(&self, value: u64) -> u64 {
        self.start + value * self.element_len as u64
    }
}

impl Batch {
    /// Adds a `run` that lies behind the others, in their last stretch if it is `near` that.
    fn add(&mut self, run: Run, near: u64) -> Result<()> {
        let span = (run.count - 1) * run.step + 1;
        let end = run.start + span;
        match self.stretches.last_mut().filter(|last| run.start - last.end < near) {
            Some(last) => self.len += end - std::mem::replace(&mut last.end, end),
            None => {
                memory::reserve(&mut self.stretches, 1)?;
                self.stretches.push(run.start..end);
                self.len += span;
            }
        }
        memory::extend(&mut self.runs, &[Run { start: self.len - span, ..run }])
    }
}

fn scatter<V: Pod>(runs: &[Run], values: &[u8], out: &mut [u8]) {
    let (values, out) = (bytemuck::cast_slice::<_, V>(values), bytemuck::cast_slice_mut(out));
    runs.iter().for_each(|run| run.copy(&values[run.start as usize..], run.count as usize, out));
}
