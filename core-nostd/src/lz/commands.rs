//! The commands that copy literals and matches, as section 2.2 of `spec/acepx2.md` has them.

use super::copy::copy_match;
use crate::entropy::leb;

/// Commands below this copy literals, one more than the command's value.
pub const REPEAT: u8 = 0x80;
/// A repeat command whose low four bits are all set takes the rest of its length from `len`.
pub const LONG_REPEAT: u8 = 0x0F;
/// Commands from here on take a distance from `off`.
pub const MATCH: u8 = 0xC0;
/// A match that takes its length from `len`.
pub const LONG_MATCH: u8 = 0xFE;
/// Forgets the remembered distances.
pub const RESET: u8 = 0xFF;
/// The most literals that one command copies.
pub const MAX_LITERALS: usize = 128;
/// The shortest match.
pub const MIN_MATCH: usize = 6;
/// The remembered distances at the start of a block, latest first.
pub const FIRST_DISTANCES: [u32; 4] = [1, 2, 4, 8];

/// No command takes more than this from any stream.
pub(crate) const LOOKAHEAD: usize = MAX_LITERALS;
/// Kernels may read this far past the end of an input.
pub(crate) const PADDING: usize = 128;

/// How commands are damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Error {
    /// There are too few literals.
    Literals,
    /// A match reaches before the start of the output.
    Distance,
    /// A command passes the end of the output.
    Overrun,
    /// The commands end before the output does.
    Underrun,
    /// A distance or a length is cut short or too large.
    Number,
}

impl Error {
    #[inline(always)]
    fn unless(self, holds: bool) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(self) }
    }
}

/// As much of a block's slice of one stream as is at hand.
pub(crate) struct Input<'a> {
    /// `len` bytes of the slice, then at least `PADDING` that mean nothing.
    pub(crate) padded: &'a [u8],
    pub(crate) len: usize,
    /// How many the commands have taken.
    pub(crate) used: usize,
    /// Whether the slice goes on after them.
    pub(crate) has_more: bool,
}

impl<'a> Input<'a> {
    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        &self.padded[self.used..self.len]
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let bytes = self.rest().get(..count)?;
        self.used += count;
        Some(bytes)
    }

    /// Takes a LEB.
    #[inline]
    pub(crate) fn number(&mut self) -> Result<u32, Error> {
        let (value, len) = leb::read(self.rest(), 5).ok_or(Error::Number)?;
        self.used += len;
        Ok(value)
    }

    /// Whether the next command might need bytes that are not at hand yet.
    fn is_low(&self) -> bool {
        self.has_more && self.len - self.used < LOOKAHEAD
    }
}

/// How far a block has come.
pub(crate) struct Progress {
    pub(crate) produced: usize,
    /// The remembered distances, latest first.
    pub(crate) distances: [u32; 4],
}

impl Default for Progress {
    fn default() -> Self {
        Self { produced: 0, distances: FIRST_DISTANCES }
    }
}

impl Progress {
    /// Runs commands until `out`, which starts with the block, is full or an input runs low.
    /// `distance` takes a new distance from its input.
    pub(crate) fn run<'a>(
        &mut self,
        inputs: &mut [Input<'a>; 4],
        out: &mut [u8],
        distance: impl Fn(&mut Input<'a>) -> Result<u32, Error>,
    ) -> Result<(), Error> {
        while self.produced < out.len() && !inputs.iter().any(Input::is_low) {
            self.step(inputs, out, &distance)?;
        }
        Ok(())
    }

    fn step<'a>(
        &mut self,
        inputs: &mut [Input<'a>; 4],
        out: &mut [u8],
        distance: &impl Fn(&mut Input<'a>) -> Result<u32, Error>,
    ) -> Result<(), Error> {
        let [lit, off, len, cmd] = inputs;
        let command = cmd.take(1).ok_or(Error::Underrun)?[0];
        let extra = match command {
            ..REPEAT => {
                let literals = lit.take(usize::from(command) + 1).ok_or(Error::Literals)?;
                let target =
                    out[self.produced..].get_mut(..literals.len()).ok_or(Error::Overrun)?;
                target.copy_from_slice(literals);
                self.produced += literals.len();
                return Ok(());
            }
            REPEAT..MATCH => {
                self.remember(self.distances[usize::from(command >> 4 & 3)], command >> 4 & 3);
                match command & LONG_REPEAT {
                    LONG_REPEAT => u32::from(LONG_REPEAT) + len.number()?,
                    short => short.into(),
                }
            }
            MATCH..=LONG_MATCH => {
                self.remember(distance(off)?, 3);
                if command == LONG_MATCH { len.number()? } else { (command - MATCH).into() }
            }
            RESET => {
                self.distances = FIRST_DISTANCES;
                return Ok(());
            }
        };
        let (distance, length) = (self.distances[0] as usize, MIN_MATCH + extra as usize);
        Error::Distance.unless(distance != 0 && distance <= self.produced)?;
        Error::Overrun.unless(length <= out.len() - self.produced)?;
        copy_match(out, self.produced, distance, length);
        self.produced += length;
        Ok(())
    }

    /// Puts `distance` first, instead of remembered distance number `replaced`.
    fn remember(&mut self, distance: u32, replaced: u8) {
        for i in (0..usize::from(replaced)).rev() {
            self.distances[i + 1] = self.distances[i];
        }
        self.distances[0] = distance;
    }
}
