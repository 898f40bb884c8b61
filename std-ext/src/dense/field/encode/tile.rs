//! Codes one tile, and checks each value as the decoder will restore it.

use apexz_core::low_level::dense::field::{
    Format, Lines, MaskCoding, Masks, Model, Narrow, Places, RAW, SLACK, Tile, Wide, Word, carve,
    carved_len, tier, widely_vectorised, with_format,
};
use bytemuck::{cast_slice, cast_slice_mut};

use super::mask::{MaskWriter, write_exceptions};
use super::pass::{Pass, Passes};
use super::symbols::{Streams, Symbols};
use crate::dense::field::quantiser::Quantiser;
use crate::entropy::push_leb;
use crate::{Isa, Result, memory};

/// What all tiles of a field are coded with.
pub(crate) struct Coder {
    pub(crate) isa: Isa,
    pub(crate) model: Model,
    pub(crate) quantiser: Quantiser,
    pub(crate) symbols: Symbols,
}

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct TileEncoder {
    scratch: Vec<u8>,
    values: Vec<u8>,
    streams: Streams,
    masks: MaskWriter,
}

/// How far the values of some tiles have moved.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Errors {
    /// The sum of the squares, in units of the limit.
    pub(crate) squares: f64,
    /// The values that are no exceptions.
    pub(crate) count: u64,
}

impl Errors {
    pub(crate) fn add(&mut self, more: Self) {
        (self.squares, self.count) = (self.squares + more.squares, self.count + more.count);
    }
}

/// The part of `buf` from its first cache line on, which is `len` bytes long.
pub(crate) fn aligned(buf: &mut Vec<u8>, len: usize) -> Result<&mut [u8]> {
    let buf = memory::room(buf, len + 64)?;
    let skip = buf.as_ptr().addr().wrapping_neg() % 64;
    Ok(&mut buf[skip..])
}

impl TileEncoder {
    /// Appends the body of `tile`, whose block has these little-endian values. Meanwhile the `next`
    /// tile of that block is prefetched.
    pub(crate) fn encode(
        &mut self,
        coder: &Coder,
        [tile, next]: [&Tile; 2],
        block: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<Errors> {
        let (element, start) = (coder.model.header().element, out.len());
        let (size, len) = (element.size(), tile.values() * element.size());
        let values = memory::room(&mut self.values, len + SLACK * size)?;
        with_format!(element, T => tile.gather::<<T as Format>::Stored>(coder.isa, cast_slice(block), cast_slice_mut(values)));
        let next = next.lines_in(block, size);
        memory::reserve(out, 2 * len)?;
        let (errors, count) = match coder.quantiser.scale.is_wide() {
            true => self.try_coded::<Wide>(coder, (tile, next), out)?,
            false => self.try_coded::<Narrow>(coder, (tile, next), out)?,
        };
        let squares = errors.filter(|_| out.len() - start <= len).unwrap_or_else(|| {
            out.truncate(start);
            out.push(RAW);
            out.extend_from_slice(&self.values[..len]);
            0.0
        });
        Ok(Errors { squares, count })
    }

    /// Returns the squared errors if the bound holds, and the number of values that are no exceptions.
    fn try_coded<W: Word>(
        &mut self,
        coder: &Coder,
        (tile, next): (&Tile, Lines),
        out: &mut Vec<u8>,
    ) -> Result<(Option<f64>, u64)> {
        let Coder { isa, model, quantiser, .. } = coder;
        let (isa, cells, element, scale) =
            (*isa, model.grid().cells(), model.header().element, quantiser.scale);
        let (len, start) = (tile.values(), out.len());
        let own = 3 * carved_len(cells, 1) + carved_len((cells + SLACK) * element.size(), 1);
        let scratch = &mut aligned(
            &mut self.scratch,
            Passes::<W>::scratch_len(cells) + Pass::<W>::scratch_len(cells) + own,
        )?;
        let (mut passes, pass) =
            (Passes::<W>::new(isa, cells, scale.top, scratch), Pass::new(cells, scratch));
        let [mask, signs, marks] = [(); 3].map(|()| carve::<u8>(scratch, cells));
        let (values, restored) = (
            &self.values[..len * element.size()],
            carve::<u8>(scratch, (cells + SLACK) * element.size()),
        );

        with_format!(element, T => quantiser.integers::<T, W>(cast_slice(values), passes.integers));
        let exceptions = mark(isa, &passes.integers[..len], mask, |it| it.get() < 0);
        out.push(0);
        let mask_coding = self.masks.write(&mask[..len], tile.size, out);
        let mut sign_coding = MaskCoding::Empty;
        with_format!(element, T => {
            let values = cast_slice(values);
            if exceptions > 0 {
                write_exceptions::<T>(values, mask, if scale.has_signs() { !T::SIGN } else { !0 }, out);
            }
            if scale.has_signs() {
                mark(isa, values, signs, |it| T::bits(it) & T::SIGN != 0);
                sign_coding = self.masks.write(&signs[..len], tile.size, out);
            }
        });

        push_leb(out, passes.begin(tile.size, model.coding().layout).get() as u64);
        passes.lattice.prefetch(next);
        run_passes(
            coder,
            (&mut passes, pass),
            (exceptions > 0).then_some(marks),
            &mut self.streams,
        );
        out[start] =
            self.streams.write(isa, out) | (mask_coding as u8) << 2 | (sign_coding as u8) << 4;

        let (masks, places) =
            (Masks { signs, exceptions: mask, filler: None }, Places::in_order(tile.size));
        let errors = with_format!(element, T => {
            let restored = cast_slice_mut(restored);
            scale.restore::<T, W>(isa, passes.lattice.finish(), masks, places, restored);
            quantiser.judge::<T>(cast_slice(values), &restored[..len], &mask[..len])
        });
        Ok((errors, (len - exceptions) as u64))
    }
}

/// Fills `streams`. `marks` is room for a pass's mask, if the tile has exceptions.
fn run_passes<W: Word>(
    Coder { isa, model, symbols, .. }: &Coder,
    (passes, mut pass): (&mut Passes<'_, W>, Pass<'_, W>),
    mut marks: Option<&mut [u8]>,
    streams: &mut Streams,
) {
    let coding = model.coding();
    streams.clear();
    while let Some(level) = passes.lattice.descend() {
        for class in level.passes() {
            let (filter, len) = (&coding.filters[&class], class.points());
            passes.quantise(&class, filter, coding.steps[tier(&class)], &mut pass);
            passes.lattice.contexts(&class, filter, pass.contexts);
            if let Some(marks) = &mut marks {
                mark(*isa, &pass.wanted[..len], marks, |it| it.get() < 0);
            }
            coding.choices[&class].apply(*isa, pass.contexts, len, marks.as_deref());
            streams.push(*isa, symbols, &mut pass, len);
            passes.lattice.record(&class, Some(pass.tokens));
        }
    }
}

/// Sets `mask` to 1 for the `items` that are marked and to 0 for the others, and counts the former.
fn mark<I: Copy>(isa: Isa, items: &[I], mask: &mut [u8], is_marked: impl Fn(I) -> bool) -> usize {
    widely_vectorised(
        isa,
        #[inline(always)]
        move || {
            // A tile has fewer than 2^16 values.
            let mut count = 0u16;
            for (flag, &item) in mask.iter_mut().zip(items) {
                *flag = is_marked(item).into();
                count = count.wrapping_add((*flag).into());
            }
            count.into()
        },
    )
}
