//! Lets another device code the tiles of a field. The plan and the framing stay here.

use std::io::Write;
use std::ops::RangeInclusive;

use apexz_core::low_level::dense::field::Model;

use super::blocks::{Blocks, push_index};
use super::input::Input;
use crate::Result;
use crate::dense::write::ledger::Ledger;

/// Writes the record of each block of a task, in order, with the bytes that the CPU would.
pub type Engine<'a> = &'a mut dyn FnMut(&mut Task<'_>) -> Result<()>;

/// The blocks of a field, which are yet to be written.
pub struct Task<'a> {
    pub(super) blocks: &'a Blocks,
    pub(super) input: Input<'a>,
    /// What each payload starts with: the number of the model's record.
    pub(super) named: &'a [u8],
    pub(super) ledger: &'a mut Ledger,
    pub(super) output: &'a mut dyn Write,
}

impl Task<'_> {
    /// What the tiles are coded with.
    pub fn model(&self) -> &Model {
        &self.blocks.coder.model
    }

    /// The magnitudes of the values that are no exceptions, and two values that are, or NaN.
    pub fn window(&self) -> (RangeInclusive<f64>, [f64; 2]) {
        let window = self.blocks.coder.quantiser.window;
        (window.low..=window.high, window.except)
    }

    /// An error must be 0, or below the first of these plus the second times the value's magnitude.
    pub fn limit(&self) -> (f64, f64) {
        self.blocks.coder.quantiser.limit.terms()
    }

    /// The rows of each block but the last.
    pub fn block_rows(&self) -> u64 {
        self.blocks.rows
    }

    /// The little-endian bytes of up to `most` values from number `start` on.
    pub fn values<'b>(&'b self, start: u64, most: usize, buf: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        self.input.bytes(start, most, buf)
    }

    /// Appends what a payload has before its first tile, given the lengths of its stored tiles.
    pub fn push_front(&self, lens: &[u32], out: &mut Vec<u8>) -> Result<()> {
        let mut end = 0;
        let ends = Vec::from_iter(lens.iter().map(|&len| {
            end += len as usize;
            end
        }));
        out.extend_from_slice(self.named);
        push_index(&ends, out)
    }

    /// The archive, whose member is begun, and where its records go. If they stay on the device, the
    /// output lacks just those.
    pub fn archive(&mut self) -> (&mut Ledger, &mut dyn Write) {
        (self.ledger, self.output)
    }
}
