//! Reads the residuals of a tile, and runs its passes (`spec/apz-field.md`, sections 5 and 6).

use bytemuck::{cast_slice, cast_slice_mut};

use super::bits::BitReader;
use super::decodes::Decodes;
use super::filter::tier;
use super::lattice::Lattice;
use super::level::{Class, Level};
use super::model::Model;
use super::predict::Given;
use super::small;
use super::symbols::{Decoder, Tables};
use super::token::{RUN, are_direct, expand};
use super::word::{Word, carve};
use crate::Isa;
use crate::dense::Rule;
use crate::entropy::fields::Fields;
use crate::entropy::rans::LANES;

/// The passes of a tile that are yet to be run.
pub(super) struct Passes<'a> {
    isa: Isa,
    model: &'a Model,
    size: [usize; 3],
    /// That of the exceptions, if there are any.
    mask: Option<&'a [u8]>,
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

impl<'a> Passes<'a> {
    /// `input` is the body of a tile with so many `lanes`, from its flags on.
    pub(super) fn new(
        (isa, model, tables): (Isa, &'a Model, &'a Tables<'a>),
        (size, mask): ([usize; 3], Option<&'a [u8]>),
        lanes: usize,
        mut input: Fields<'a>,
    ) -> Result<Self, Rule> {
        let lags = model.coding().layout.lags;
        let levels = (0..Level::coarsest(size, lags).number).map(|it| Level::new(size, lags, it));
        let runs: usize =
            levels.flat_map(Level::passes).map(|pass| pass.points().div_ceil(RUN)).sum();
        let flags = BitReader::new(input);
        let extra = input.bits(runs as u64).and_then(|_| input.string()).or(Err(Rule::V11))?;
        let (extra, tokens) =
            (BitReader::new(Fields(extra)), Decoder::new(isa, tables, lanes, input)?);
        Ok(Self { isa, model, size, mask, flags, extra, tokens })
    }

    /// Runs those of the levels down to the `last`, unless a number does not fit the words.
    pub(super) fn run<W: Decodes>(
        &mut self,
        lattice: &mut Lattice<'_, W>,
        last: usize,
        mut work: &mut [u8],
    ) -> Option<()> {
        let (coding, top, most) =
            (self.model.coding(), self.model.scale().top, self.model.grid().cells() / 2);
        let [tables, exceptions] = [(); 2].map(|()| carve(&mut work, most));
        let (tokens, room) = (carve(&mut work, most), carve::<W>(&mut work, most));
        let mut buffers = Buffers { tables, exceptions, tokens };
        while lattice.level().number > last
            && let Some(level) = lattice.descend()
        {
            for pass in level.passes() {
                let tokens = self.read_tokens(lattice, &pass, &mut buffers);
                let residuals = match tokens {
                    Some(tokens) => {
                        (self.residuals(tokens, pass.points(), room)?, coding.steps[tier(&pass)])
                    }
                    None => (Given::Any, 0),
                };
                W::correct(lattice, (&pass, &coding.filters[&pass], top), residuals)?;
                lattice.record(&pass, tokens);
            }
        }
        Some(())
    }

    /// Checks that nothing is left.
    pub(super) fn finish(self) -> Result<(), Rule> {
        Rule::V14.require(self.extra.finish().is_ok_and(|rest| rest.0.is_empty()))?;
        self.tokens.finish()
    }

    /// The tokens of `pass` with slack, unless they are all 0.
    fn read_tokens<'b, W: Word>(
        &mut self,
        lattice: &mut Lattice<'_, W>,
        pass: &Class,
        Buffers { tables, exceptions, tokens }: &'b mut Buffers<'_>,
    ) -> Option<&'b [i8]> {
        let (coding, len) = (self.model.coding(), pass.points());
        // A pass has at most half of a tile's cells, and so at most 56 runs.
        let mut flags = self.flags.take(len.div_ceil(RUN) as u32);
        if flags == 0 {
            return None;
        }
        lattice.contexts(pass, &coding.filters[pass], tables);
        let exceptions = self.mask.map(|mask| {
            pass.gather(self.isa, mask, self.size, exceptions);
            &**exceptions
        });
        coding.choices[pass].apply(self.isa, tables, len, exceptions);
        let (padded, mut at) = (len.next_multiple_of(LANES), 0);
        tables[len..padded].fill(0);
        // Runs with equal flags go together, since a kernel takes a while to start.
        while at < padded {
            let is_coded = flags & 1 != 0;
            let runs =
                if is_coded { flags.trailing_ones() } else { flags.trailing_zeros().min(63) };
            let part = at..padded.min(at + runs as usize * RUN);
            (flags, at) = (flags >> runs, part.end);
            if is_coded {
                self.tokens.read(&tables[part.clone()], &mut tokens[part], &mut lattice.ahead);
            } else {
                tokens[part].fill(0);
            }
        }
        Some(tokens)
    }

    /// The residuals of `len` tokens, for which there is `room`, unless they do not fit its words.
    fn residuals<'b, W: Word>(
        &mut self,
        tokens: &'b [i8],
        len: usize,
        room: &'b mut [W],
    ) -> Option<Given<'b, W>> {
        let (isa, rounds) = (self.isa, &tokens[..len.next_multiple_of(LANES)]);
        if are_direct(isa, rounds) {
            Some(Given::Tiny(tokens))
        } else if small::expand(isa, rounds, &mut self.extra, cast_slice_mut(room)).is_some() {
            Some(Given::Small(cast_slice(room)))
        } else if size_of::<W>() > size_of::<i16>() {
            expand(isa, (tokens, len), &mut self.extra, room);
            Some(Given::Words(room))
        } else {
            None
        }
    }
}
