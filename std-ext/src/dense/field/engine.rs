//! Lets another device code the tiles of a field. The plan and the framing stay here.

use std::io::Write;
use std::ops::RangeInclusive;

use apexz_core::low_level::dense::field::Model;
use apexz_core::low_level::dense::{CHECK_LEN, Kind};

use super::blocks::{Blocks, push_index};
use super::input::Input;
use crate::dense::contents::{self, head};
use crate::dense::write::sink::Sink;
use crate::{Error, Result};

/// Writes the record of each block of a task, in order, with the bytes that the CPU would.
pub type Engine<'a> = &'a mut dyn FnMut(&mut Task<'_>) -> Result<()>;

/// The blocks of a field, which are yet to be written.
pub struct Task<'a> {
    pub(super) blocks: &'a Blocks,
    pub(super) input: Input<'a>,
    /// What each payload starts with: the number of the model's record.
    pub(super) named: &'a [u8],
    pub(super) sink: &'a mut Sink,
    pub(super) member: &'a mut contents::Blocks,
    pub(super) output: &'a mut dyn Write,
}

/// The record of a block, but for its tiles and its checksum.
#[derive(Debug)]
pub struct Frame {
    /// All that comes before the first tile.
    pub front: Vec<u8>,
    /// The bytes of the whole record.
    pub len: u64,
    /// That of its checksum.
    pub seed: u64,
    span: u32,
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

    /// Where the next record starts in the archive.
    pub fn position(&self) -> u64 {
        self.sink.len
    }

    /// The frames of the next `blocks`, given the span of each and the lengths of its stored tiles.
    pub fn frames<'b>(&self, blocks: impl Iterator<Item = (u32, &'b [u32])>) -> Result<Vec<Frame>> {
        let mut seed = self.sink.len + self.sink.contents.size;
        let frame = |((span, lens), number): ((u32, &[u32]), u64)| {
            let (mut payload, mut end) = (self.named.to_vec(), 0);
            let ends = Vec::from_iter(lens.iter().map(|&len| {
                end += len as usize;
                end
            }));
            push_index(&ends, &mut payload)?;
            let mut front =
                head(Kind::Field as u8, number, Some(span), (payload.len() + end) as u64);
            front.append(&mut payload);
            let frame = Frame { len: (front.len() + end + CHECK_LEN) as u64, front, seed, span };
            seed += frame.len;
            Ok(frame)
        };
        blocks.zip(self.member.count()..).map(frame).collect()
    }

    /// Counts the next record, which has this `frame` and `check`, as written.
    pub fn add(&mut self, frame: &Frame, check: u32) -> Result<()> {
        let place = self.sink.len..self.sink.len + frame.len;
        self.sink.len = place.end;
        self.member.add(Kind::Field as u8, frame.span, place, check)
    }

    /// Passes records on to the output. If they stay on the device, the output lacks just those.
    pub fn write(&mut self, records: &[u8]) -> Result<()> {
        self.output.write_all(records).map_err(Error::Write)
    }
}
