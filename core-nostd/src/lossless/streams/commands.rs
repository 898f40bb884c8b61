//! The commands of a version 2 block.

use crate::entropy::leb;
use crate::lossless::Rule;
use crate::lz::copy_match;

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
pub(super) const LOOKAHEAD: usize = MAX_LITERALS;
/// Kernels may read this far past the end of an input.
pub(super) const PADDING: usize = 128;

/// As much of a block's slice of one stream as is at hand.
pub(super) struct Input<'a> {
    /// `len` bytes of the slice, then at least `PADDING` that mean nothing.
    pub(super) padded: &'a [u8],
    pub(super) len: usize,
    /// How many the commands have taken.
    pub(super) used: usize,
    /// Whether the slice goes on after them.
    pub(super) has_more: bool,
}

impl<'a> Input<'a> {
    #[inline]
    pub(super) fn rest(&self) -> &'a [u8] {
        &self.padded[self.used..self.len]
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        let bytes = self.rest().get(..count)?;
        self.used += count;
        Some(bytes)
    }

    /// Takes a distance or a length.
    #[inline]
    pub(super) fn number(&mut self) -> Result<u32, Rule> {
        let (value, len) = leb::read(self.rest(), 5).ok_or(Rule::M5)?;
        self.used += len;
        Ok(value)
    }

    /// Whether the next command might need bytes that are not at hand yet.
    fn is_low(&self) -> bool {
        self.has_more && self.len - self.used < LOOKAHEAD
    }
}

/// How far a block has come.
pub(super) struct Progress {
    pub(super) produced: usize,
    /// The remembered distances, latest first.
    pub(super) distances: [u32; 4],
}

impl Default for Progress {
    fn default() -> Self {
        Self { produced: 0, distances: FIRST_DISTANCES }
    }
}

impl Progress {
    /// Runs commands until `out`, the whole block, is full or an input runs low.
    pub(super) fn run(&mut self, inputs: &mut [Input<'_>; 4], out: &mut [u8]) -> Result<(), Rule> {
        while self.produced < out.len() && !inputs.iter().any(Input::is_low) {
            self.step(inputs, out)?;
        }
        Ok(())
    }

    fn step(&mut self, inputs: &mut [Input<'_>; 4], out: &mut [u8]) -> Result<(), Rule> {
        let [lit, off, len, cmd] = inputs;
        let command = cmd.take(1).ok_or(Rule::M4)?[0];
        let extra = match command {
            ..REPEAT => {
                let literals = lit.take(usize::from(command) + 1).ok_or(Rule::M1)?;
                let target = out[self.produced..].get_mut(..literals.len()).ok_or(Rule::M3)?;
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
                self.remember(off.number()?, 3);
                if command == LONG_MATCH { len.number()? } else { (command - MATCH).into() }
            }
            RESET => {
                self.distances = FIRST_DISTANCES;
                return Ok(());
            }
        };
        let (distance, length) = (self.distances[0] as usize, MIN_MATCH + extra as usize);
        Rule::M2.require(distance != 0 && distance <= self.produced)?;
        Rule::M3.require(length <= out.len() - self.produced)?;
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
