//! Writes a large selection of a Fortran-order array in C order, in linear time and bounded memory.
//!
//! Each stretch of the result takes values from nearly every tile. So the selection is decoded once,
//! in slabs that follow the stored order, into a temporary file. The result is then merged from the
//! slabs, each of which is in C order by itself.

use apexz_core::low_level::float::SelectionExt;
use bytemuck::Pod;

use super::Selection;
use crate::io::spill::Spill;
use crate::memory::{room, zeroed};
use crate::{Result, interrupt, threads};

/// A part of the selection that is whole along the first axes, a range along the next, and one
/// position along the rest.
#[derive(Clone, Copy, Default)]
struct Slab {
    /// The range along the axis that is cut.
    first: u64,
    width: u64,
    /// The position along the later axes, as an index in C order.
    inner: u64,
}

/// How a selection is cut into slabs.
struct Slabs<'a> {
    selection: &'a Selection,
    dims: &'a [u64],
    /// The axis that is cut into ranges, and their width.
    axis: usize,
    width: u64,
    /// The positions along the axes after it.
    inner_len: u64,
}

impl<'a> Slabs<'a> {
    /// Slabs of at most `most` values, which the selection must exceed.
    fn new(selection: &'a Selection, dims: &'a [u64], most: u64) -> Self {
        let (mut axis, mut outer_len) = (0, 1);
        while outer_len * dims[axis] <= most {
            (axis, outer_len) = (axis + 1, outer_len * dims[axis]);
        }
        let inner_len = dims[axis + 1..].iter().product();
        Self { selection, dims, axis, width: most / outer_len, inner_len }
    }

    fn iter(&self) -> impl Iterator<Item = Slab> + Send {
        let (len, width) = (self.dims[self.axis], self.width);
        (0..self.inner_len).flat_map(move |inner| {
            let slab = move |first| Slab { first, width: width.min(len - first), inner };
            (0..len).step_by(width as usize).map(slab)
        })
    }

    fn selection(&self, slab: Slab) -> Selection {
        let mut part = self.selection.narrow(self.axis, slab.first, slab.width);
        let mut inner = slab.inner;
        for (axis, &len) in self.dims.iter().enumerate().skip(self.axis + 1).rev() {
            part = part.narrow(axis, inner % len, 1);
            inner /= len;
        }
        part
    }

    /// How many values of `slab` come before number `end` of the result.
    fn count_before(&self, slab: Slab, end: u64) -> u64 {
        let (rows, len) =
            (end.saturating_sub(slab.inner).div_ceil(self.inner_len), self.dims[self.axis]);
        rows / len * slab.width + (rows % len).saturating_sub(slab.first).min(slab.width)
    }

    /// Copies `values`, which start at number `from` of `slab`, to their places in `out`, which
    /// starts at number `start` of the result.
    fn scatter<F: Copy>(&self, slab: Slab, from: u64, values: &[F], start: u64, out: &mut [F]) {
        let (len, step) = (self.dims[self.axis], self.inner_len as usize);
        let (mut row, mut column, mut values) = (from / slab.width, from % slab.width, values);
        while !values.is_empty() {
            let (run, rest) = values.split_at(values.len().min((slab.width - column) as usize));
            let at = (row * len + slab.first + column) * self.inner_len + slab.inner - start;
            out[at as usize..].iter_mut().step_by(step).zip(run).for_each(|(to, from)| *to = *from);
            (row, column, values) = (row + 1, 0, rest);
        }
    }
}

/// Shows `write` the selected values in C order, `most` at a time. There must be more than that.
///
/// `read` decodes a part of the selection on the thread that calls it.
pub(crate) fn write<F: Pod>(
    selection: &Selection,
    most: u64,
    threads: usize,
    read: impl Fn(&Selection, &mut [F]) -> Result<()> + Sync,
    mut write: impl FnMut(&mut [F]) -> Result<()>,
) -> Result<()> {
    let shape = selection.shape();
    // Each thread holds a slab, and one that fits in the cache is quicker to transpose.
    let slabs = Slabs::new(selection, shape.dims(), most.div_ceil(16));
    let (mut spill, mut pending) = (Spill::new(0), slabs.iter());
    threads::pipeline(
        threads::count(threads, 16),
        <(Slab, Vec<F>)>::default,
        |(slab, _)| Ok(pending.next().map(|next| *slab = next).is_some()),
        |(slab, values)| {
            let part = slabs.selection(*slab);
            let len = part.shape().len() as usize;
            room(values, len)?;
            values.truncate(len);
            read(&part, values)
        },
        |(_, values)| spill.push(bytemuck::cast_slice(values)),
    )?;

    let (mut out, mut buf) = (zeroed::<F>(most)?, Vec::<F>::new());
    for start in (0..shape.len()).step_by(most as usize) {
        let (end, mut slab_start) = (shape.len().min(start + most), 0);
        for slab in slabs.iter() {
            interrupt::check()?;
            let [from, to, len] = [start, end, shape.len()].map(|at| slabs.count_before(slab, at));
            let values = room(&mut buf, (to - from) as usize)?;
            let offset = (slab_start + from) * size_of::<F>() as u64;
            spill.read_at(bytemuck::cast_slice_mut(values), offset)?;
            slabs.scatter(slab, from, values, start, &mut out);
            slab_start += len;
        }
        write(&mut out[..(end - start) as usize])?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU64;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;
    use crate::float::{self, Array, Bound, Input, Options, Shape};

    #[test]
    fn gives_c_order_and_decodes_each_value_once() {
        let values: Vec<f32> = (0..7 * 11 * 5 * 3).map(|i| i as f32).collect();
        let shape = Shape::new(&[7, 11, 5, 3]).unwrap().fortran_order(true);
        let input = Input::from(&values).reshape(shape).unwrap();
        let file = float::compress(input, &Options::new(Bound::Absolute(0.1))).unwrap();
        let array = Array::new(&file).unwrap();
        for slice in ["...", "::-1, 1::2", "3, :, ::-2", ":, 4, :, 1", "1:2, :, 2:3"] {
            let selection = Selection::parse(&shape, slice).unwrap();
            let mut expected = vec![0f32; selection.shape().len() as usize];
            array.read_selection(&selection, &mut expected).unwrap();
            for most in [1, 17, 32, 100, 200, 1000].into_iter().filter(|&n| n < expected.len()) {
                let (decoded, mut got) = (AtomicU64::new(0), Vec::new());
                let read = |part: &Selection, out: &mut [f32]| {
                    decoded.fetch_add(out.len() as u64, Relaxed);
                    array.read_selection(part, out)
                };
                let append = |values: &mut [f32]| crate::memory::extend(&mut got, values);
                write(&selection, most as u64, 2, read, append).unwrap();
                assert_eq!(got, expected, "{slice} by {most}");
                assert_eq!(decoded.into_inner(), expected.len() as u64);
            }
        }
    }
}
