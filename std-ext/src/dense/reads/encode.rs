//! Stores one block.

use super::model::{Model, TrackModel};
use super::names::{NameWriter, push_string};
use super::parse::Columns;
use super::repeats;
use super::symbols::Stream;
use super::track::Track;
use crate::entropy::{push_leb, push_list};
use crate::{Isa, Result, memory};

/// One thread's encoder. Its buffers stay within a small multiple of the largest block. It serves
/// every level, since those differ only in their blocks and tables.
pub(in crate::dense) struct Encoder {
    isa: Isa,
    columns: Columns,
    names: NameWriter,
    track: Track,
    stream: Stream,
    payload: Vec<u8>,
}

impl Encoder {
    pub(in crate::dense) fn new(isa: Isa) -> Self {
        let (columns, names, track, stream, payload) = Default::default();
        Self { isa, columns, names, track, stream, payload }
    }

    /// Appends the payload for `block`, or returns `false` if it is better stored as bytes.
    pub(in crate::dense) fn encode(
        &mut self,
        model: &Model,
        block: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<bool> {
        if !self.columns.parse(block) {
            return Ok(false);
        }
        self.write(model, block);
        // Reads with the noisiest qualities take a little over a half.
        let is_small = self.payload.len() <= block.len() * 5 / 8;
        if is_small {
            memory::extend(out, &self.payload)?;
        }
        Ok(is_small)
    }

    /// Whether LZ77 might do better on the block that was encoded last.
    pub(in crate::dense) fn has_repeats(&self) -> bool {
        repeats::are_common(&self.columns)
    }

    fn write(&mut self, model: &Model, block: &[u8]) {
        let Self { isa, columns, track, stream, payload: out, .. } = self;
        let first = &columns.first;
        out.clear();
        for number in [first.skip as u32, first.shape.length as u32, first.shape.style.code()] {
            push_leb(out, number);
        }
        push_string(out, &first.name);
        push_string(out, &block[block.len() - columns.tail_len..]);
        push_leb(out, columns.names.len() as u32);
        if !columns.names.is_empty() {
            push_list(out, &columns.lengths);
            push_list(out, &columns.styles);
            let mut names: Vec<_> =
                columns.names.iter().map(|place| &block[place.clone()]).collect();
            self.names.write(&mut names, out);
        }
        for (number, TrackModel { alphabet, coder }) in model.tracks.iter().enumerate() {
            track.split(*isa, alphabet, &columns.tracks[number]);
            track.write(alphabet.coding, out);
            if let Some(coder) = coder {
                track.classify(columns, number, alphabet.coding, &coder.chooser.class_starts);
                stream.push(*isa, coder, track);
            }
        }
        if model.tracks.iter().any(|track| track.coder.is_some()) {
            stream.finish(*isa, out);
        }
    }
}
