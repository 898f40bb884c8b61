//! Decodes one tile (`spec/apz-field.md`, sections 4 to 7).

use bytemuck::{cast_slice, cast_slice_mut};

use super::bits::BitReader;
use super::filter::tier;
use super::float_type::{Format, with_format};
use super::grid::Tile;
use super::lattice::{Lattice, lattice_len};
use super::level::{Class, Level};
use super::lines::{Lines, Places};
use super::mask::{Exceptions, MaskCoding};
use super::model::Model;
use super::predict::{Given, Settle};
use super::scale::{Integers, Masks};
use super::symbols::Decoder;
use super::token::{are_direct, expand};
use super::word::{Narrow, Wide, Word, carve, carved_len};
use crate::Isa;
use crate::dense::Rule;
use crate::entropy::fields::Fields;
use crate::entropy::leb;
use crate::entropy::rans::LANES;

/// The first byte of a tile whose values follow as they are.
pub const RAW: u8 = 0x80;
/// The tokens that share a flag, which is clear if they are all 0.
pub const RUN: usize = 512;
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
    /// The vector unit.
    pub isa: Isa,
    /// The model.
    pub model: &'a Model,
    /// What was built of its tables.
    pub slots: &'a [u8],
    /// The scratch, from a cache line on.
    pub work: &'a mut [u8],
}

impl Model {
    /// The scratch of a [`TileDecoder`].
    pub fn work_len(&self) -> usize {
        let word_size =
            if self.scale().is_wide() { size_of::<Wide>() } else { size_of::<Narrow>() };
        tile_work_len(self.grid().cells(), word_size, self.header().element.size())
    }
}

impl TileDecoder<'_> {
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
                let job = Job::new((self.isa, self.model, self.slots), tile.size, body, lines)?;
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
        let job = Job::new((self.isa, self.model, self.slots), size, body, lines)?;
        let (out, work) = self.work.split_at_mut(carved_len(self.model.grid().cells(), value_size));
        job.decode(work, Places::in_order(size), out)?;
        Ok(&out[..count * value_size])
    }
}

/// A tile that is not raw.
struct Job<'a> {
    isa: Isa,
    model: &'a Model,
    slots: &'a [u8],
    size: [usize; 3],
    mode: u8,
    input: Fields<'a>,
    destination: Lines,
}

/// The coded residuals of a tile.
struct Streams<'a> {
    flags: BitReader<'a>,
    extra: BitReader<'a>,
    tokens: Decoder<'a>,
}

/// The compact arrays of a pass.
struct Buffers<'a> {
    tables: &'a mut [u8],
    exceptions: &'a mut [u8],
    tokens: &'a mut [i8],
}

/// Adds its residuals to the predictions of a pass. Without any, `step` is 0.
struct Correction<'a, W> {
    residuals: Given<'a, W>,
    step: W,
}

impl<W: Word> Settle<W> for Correction<'_, W> {
    #[inline(always)]
    fn given(&self) -> Given<'_, W> {
        self.residuals
    }

    #[inline(always)]
    fn settle(&self, residual: W, predicted: W) -> (W, W) {
        (predicted + residual * self.step, residual)
    }
}

impl<'a> Job<'a> {
    fn new(
        (isa, model, slots): (Isa, &'a Model, &'a [u8]),
        size: [usize; 3],
        body: &'a [u8],
        destination: Lines,
    ) -> Result<Self, Rule> {
        let (&mode, rest) = body.split_first().ok_or(Rule::V11)?;
        Rule::V10.require(mode >> if model.scale().has_signs() { 6 } else { 4 } == 0)?;
        Ok(Self { isa, model, slots, size, mode, input: Fields(rest), destination })
    }

    /// Writes the little-endian values to their `places` in `out`.
    fn decode(&self, work: &mut [u8], places: Places, out: &mut [u8]) -> Result<(), Rule> {
        match self.model.scale().is_wide() {
            true => self.decode_with::<Wide>(work, places, out),
            false => self.decode_with::<Narrow>(work, places, out),
        }
    }

    fn decode_with<W: Word>(
        &self,
        mut work: &mut [u8],
        places: Places,
        out: &mut [u8],
    ) -> Result<(), Rule> {
        let Self { isa, model, size, mode, mut input, .. } = *self;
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

        let mut lattice;
        let integers = match LANE_COUNTS[usize::from(mode % 4)] {
            0 => {
                Rule::V11.require(input.0.is_empty())?;
                let line = carve(&mut work, size[0]);
                line.fill(W::new(root));
                Integers::constant(line)
            }
            lanes => {
                lattice = Lattice::new(isa, cells, &mut work);
                lattice.begin(size, model.coding().layout, W::new(root));
                lattice.prefetch(self.destination);
                let streams = self.streams(input, lanes)?;
                self.grow(&mut lattice, streams, exceptions.map(|_| &*mask), work)?;
                lattice.finish()
            }
        };
        let masks = Masks { signs, exceptions: mask, filler: exceptions.map(|it| it.last) };
        let marks = (&mask[..count], scale.has_signs().then_some(&*signs));
        with_format!(model.header().element, T => {
            let out = cast_slice_mut::<_, <T as Format>::Stored>(out);
            scale.restore::<T, W>(isa, integers, masks, places, out);
            exceptions.map_or(Ok(()), |it| it.apply::<T>(marks, places, out))
        })
    }

    fn streams(&self, mut input: Fields<'a>, lanes: usize) -> Result<Streams<'a>, Rule> {
        let lags = self.model.coding().layout.lags;
        let levels =
            (0..Level::coarsest(self.size, lags).number).map(|it| Level::new(self.size, lags, it));
        let runs: usize =
            levels.flat_map(Level::passes).map(|pass| pass.points().div_ceil(RUN)).sum();
        let flags = BitReader::new(input);
        let extra = input.bits(runs as u64).and_then(|_| input.string()).or(Err(Rule::V11))?;
        let tokens = Decoder::new(self.isa, (self.model.tables(), self.slots), lanes, input)?;
        Ok(Streams { flags, extra: BitReader::new(Fields(extra)), tokens })
    }

    /// Runs every pass.
    fn grow<W: Word>(
        &self,
        lattice: &mut Lattice<'_, W>,
        mut streams: Streams<'_>,
        mask: Option<&[u8]>,
        mut work: &mut [u8],
    ) -> Result<(), Rule> {
        let (coding, top, most) =
            (self.model.coding(), W::new(self.model.scale().top), self.model.grid().cells() / 2);
        let [tables, exceptions] = [(); 2].map(|()| carve(&mut work, most));
        let (tokens, residuals) = (carve(&mut work, most), carve(&mut work, most));
        let mut buffers = Buffers { tables, exceptions, tokens };
        while let Some(level) = lattice.descend() {
            for pass in level.passes() {
                let tokens = self.read_tokens(lattice, &pass, &mut streams, mask, &mut buffers);
                let step =
                    W::new(if tokens.is_some() { coding.steps[tier(&pass)].into() } else { 0 });
                let residuals = match tokens {
                    None => Given::Any,
                    Some(tokens) if are_direct(self.isa, &tokens[..pass.points()]) => {
                        Given::Small(tokens)
                    }
                    Some(tokens) => {
                        expand(self.isa, (tokens, pass.points()), &mut streams.extra, residuals);
                        Given::Words(residuals)
                    }
                };
                lattice.predict(&pass, &coding.filters[&pass], top, Correction { residuals, step });
                lattice.record(&pass, tokens);
            }
        }
        Rule::V14.require(streams.extra.finish().is_ok_and(|rest| rest.0.is_empty()))?;
        streams.tokens.finish()
    }

    /// The tokens of `pass` with slack, unless they are all 0.
    fn read_tokens<'b, W: Word>(
        &self,
        lattice: &mut Lattice<'_, W>,
        pass: &Class,
        streams: &mut Streams<'_>,
        mask: Option<&[u8]>,
        Buffers { tables, exceptions, tokens }: &'b mut Buffers<'_>,
    ) -> Option<&'b [i8]> {
        let (coding, len) = (self.model.coding(), pass.points());
        // A pass has at most half of a tile's cells, and so at most 56 runs.
        let flags = streams.flags.take(len.div_ceil(RUN) as u32);
        if flags == 0 {
            return None;
        }
        lattice.contexts(pass, &coding.filters[pass], tables);
        let exceptions = mask.map(|mask| {
            pass.gather(self.isa, mask, self.size, exceptions);
            &**exceptions
        });
        coding.choices[pass].apply(self.isa, tables, len, exceptions);
        let padded = len.next_multiple_of(LANES);
        tables[len..padded].fill(0);
        for (run, (tables, tokens)) in
            tables[..padded].chunks(RUN).zip(tokens[..padded].chunks_mut(RUN)).enumerate()
        {
            if flags >> run & 1 != 0 {
                streams.tokens.read(tables, tokens);
            } else {
                tokens.fill(0);
            }
        }
        Some(tokens)
    }
}
