//! Decodes one tile (`spec/apz-field.md`, sections 4 to 7).

use bytemuck::{cast_slice, cast_slice_mut};

use super::decodes::Decodes;
use super::float_type::{Format, with_format};
use super::grid::Tile;
use super::lattice::{Lattice, lattice_len};
use super::lines::{Lines, Places};
use super::mask::{Exceptions, MaskCoding};
use super::model::Model;
use super::passes::Passes;
use super::scale::{Integers, Masks};
use super::short;
use super::symbols::Tables;
use super::word::{Narrow, Short, Wide, Word, carve, carved_len};
use crate::Isa;
use crate::dense::Rule;
use crate::entropy::fields::Fields;
use crate::entropy::leb;

/// The first byte of a tile whose values follow as they are.
pub const RAW: u8 = 0x80;
/// The rANS states of a tile, by the code in the low bits of its first byte.
pub const LANE_COUNTS: [usize; 4] = [0, 8, 16, 32];

/// The scratch for tiles of so many `cells`.
pub const fn tile_work_len(cells: usize, word_size: usize, value_size: usize) -> usize {
    let pass = carved_len(cells / 2, word_size) + 3 * carved_len(cells / 2, 1);
    let whole = 2 * carved_len(cells, 1) + carved_len(cells, value_size);
    lattice_len(cells, word_size) + pass + whole
}

/// Everything that the tiles of a field are decoded with.
pub struct TileDecoder<'a> {
    pub(super) isa: Isa,
    model: &'a Model,
    tables: Tables<'a>,
    work: &'a mut [u8],
}

impl Model {
    /// The scratch of a [`TileDecoder`].
    pub fn work_len(&self) -> usize {
        let word_size =
            if self.scale().is_wide() { size_of::<Wide>() } else { size_of::<Narrow>() };
        tile_work_len(self.grid().cells(), word_size, self.header().element.size())
    }
}

impl<'m> TileDecoder<'m> {
    /// `slots` is what was built of the tables of `model`, and `work` starts at a cache line.
    pub fn new(isa: Isa, model: &'m Model, slots: &'m [u8], work: &'m mut [u8]) -> Self {
        Self { isa, model, tables: Tables::new(model.tables(), slots), work }
    }

    /// The little-endian values of a tile of this `size`, from its `body`.
    pub fn decode<'a>(&'a mut self, size: [usize; 3], body: &'a [u8]) -> Result<&'a [u8], Rule> {
        self.decode_ahead_of(size, body, Lines::NONE)
    }

    /// Writes the values of `tile` to their places in its `block`.
    pub(super) fn decode_into(
        &mut self,
        tile: &Tile,
        body: &[u8],
        block: &mut [u8],
    ) -> Result<(), Rule> {
        let element = self.model.header().element;
        let lines = tile.lines_in(block, element.size());
        match tile.places() {
            Some(places) if body.first() != Some(&RAW) => {
                let job = Job::new((self.isa, self.model, &self.tables), tile.size, body, lines)?;
                job.decode(self.work, places, &mut block[tile.first as usize * element.size()..])
            }
            _ => {
                let values = self.decode_ahead_of(tile.size, body, lines)?;
                with_format!(element, T => tile.scatter::<<T as Format>::Stored>(cast_slice(values), cast_slice_mut(block)));
                Ok(())
            }
        }
    }

    /// Like [`decode`](Self::decode), and meanwhile prefetches `lines`.
    fn decode_ahead_of<'a>(
        &'a mut self,
        size: [usize; 3],
        body: &'a [u8],
        lines: Lines,
    ) -> Result<&'a [u8], Rule> {
        let (count, value_size) =
            (size.iter().product::<usize>(), self.model.header().element.size());
        if let [RAW, rest @ ..] = body {
            return Rule::V11.require(rest.len() == count * value_size).map(|()| rest);
        }
        let job = Job::new((self.isa, self.model, &self.tables), size, body, lines)?;
        let (out, work) = self.work.split_at_mut(carved_len(self.model.grid().cells(), value_size));
        job.decode(work, Places::in_order(size), out)?;
        Ok(&out[..count * value_size])
    }
}

/// A tile that is not raw.
struct Job<'a> {
    isa: Isa,
    model: &'a Model,
    tables: &'a Tables<'a>,
    size: [usize; 3],
    mode: u8,
    input: Fields<'a>,
    destination: Lines,
}

/// What a tile has before its residuals, and the rest of its body.
#[derive(Clone, Copy)]
struct Coded<'a, 'b> {
    masks: Masks<'b>,
    root: i64,
    input: Fields<'a>,
}

impl<'a> Job<'a> {
    fn new(
        (isa, model, tables): (Isa, &'a Model, &'a Tables<'a>),
        size: [usize; 3],
        body: &'a [u8],
        destination: Lines,
    ) -> Result<Self, Rule> {
        let (&mode, rest) = body.split_first().ok_or(Rule::V11)?;
        Rule::V10.require(mode >> if model.scale().has_signs() { 6 } else { 4 } == 0)?;
        Ok(Self { isa, model, tables, size, mode, input: Fields(rest), destination })
    }

    /// Writes the little-endian values to their `places` in `out`.
    fn decode(&self, mut work: &mut [u8], places: Places, out: &mut [u8]) -> Result<(), Rule> {
        let Self { model, size, mode, mut input, .. } = *self;
        let (cells, count, scale) = (model.grid().cells(), size.iter().product(), model.scale());
        let [mask, signs] = [(); 2].map(|()| carve::<u8>(&mut work, cells));
        let mut exceptions = None;
        let [mask_coding, sign_coding] = [2, 4].map(|at| MaskCoding::from_bits(mode >> at));
        if mask_coding != MaskCoding::Empty || scale.has_signs() {
            mask_coding.read(&mut input, size, &mut mask[..count])?;
        }
        if mask_coding != MaskCoding::Empty {
            exceptions = Some(Exceptions::parse(&mut input, model.header().element.size())?);
        }
        if scale.has_signs() {
            sign_coding.read(&mut input, size, &mut signs[..count])?;
        }
        let root = leb::take(&mut input.0).ok_or(Rule::V11)? as i64;
        Rule::V10.require(root <= scale.top)?;

        let masks = Masks { signs, exceptions: mask, filler: exceptions.map(|it| it.last) };
        let coded = Coded { masks, root, input };
        let is_short = short::IS_BUILT && short::suits(self.isa, scale);
        if !(is_short && self.restore::<Short>(coded, work, places, out)?) {
            match scale.is_wide() {
                true => self.restore::<Wide>(coded, work, places, out)?,
                false => self.restore::<Narrow>(coded, work, places, out)?,
            };
        }
        let marks = (&mask[..count], scale.has_signs().then_some(&*signs));
        with_format!(model.header().element, T => {
            exceptions.map_or(Ok(()), |it| it.apply::<T>(marks, places, cast_slice_mut(out)))
        })
    }

    /// Writes all but the counted exceptions, and returns whether the numbers fitted. Only short words
    /// can be too small.
    fn restore<W: Decodes>(
        &self,
        Coded { masks, root, input }: Coded<'a, '_>,
        mut work: &mut [u8],
        places: Places,
        out: &mut [u8],
    ) -> Result<bool, Rule> {
        let Self { isa, model, size, .. } = *self;
        let mut lattice;
        let integers = match LANE_COUNTS[usize::from(self.mode % 4)] {
            0 => {
                Rule::V11.require(input.0.is_empty())?;
                let line = carve(&mut work, size[0]);
                line.fill(W::new(root - W::BIAS));
                Integers::constant(line)
            }
            lanes => {
                let mask = masks.filler.map(|_| masks.exceptions);
                let mut passes =
                    Passes::new((isa, model, self.tables), (size, mask), lanes, input)?;
                let mut coarse = Lattice::<W::Coarse>::new(isa, model.grid().cells(), &mut work);
                coarse.begin(size, model.coding().layout, Word::new(root));
                coarse.prefetch(self.destination);
                let last = W::last_coarse_level(model.coding().layout);
                let fits = passes.run(&mut coarse, last, work);
                lattice = W::take_over(coarse);
                if fits.and_then(|()| passes.run(&mut lattice, 0, work)).is_none() {
                    return Ok(false);
                }
                passes.finish()?;
                lattice.finish()
            }
        };
        with_format!(model.header().element, T => {
            model.scale().restore::<T, W>(isa, integers, masks, places, cast_slice_mut(out));
        });
        Ok(true)
    }
}
