//! The `reads` kind: one kernel decodes the bases and the qualities, and another writes the text.

#![allow(unsafe_code)]

mod abi;
mod model;

use apexz::low_level::memory;
use apexz_core::dense::Rule as Spec;
use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::reads::{MAX_BLOCK_LEN, MAX_TABLES_LEN};

use self::abi::{DecodeTracks, ModelPlace, Models, TRACK_SLACK, TRACK_WARPS, VALUES_AT, WriteText};
use super::abi::{Blocks, Checks, code};
use super::kind::KindDecoder;
use super::shared::SharedRecords;
use crate::call::abi::Rule;
use crate::call::launch::Call;
use crate::cuda::{Grid, Kernel, WARP};
use crate::{DeviceBuffer, Result, Stream};

/// The words of the largest model that is copied to shared memory. Every card has room for it.
const MOST_STAGED: u32 = 8 << 10;

#[derive(Debug)]
pub(super) struct Decoder {
    /// One for each shared record.
    places: DeviceBuffer<ModelPlace>,
    words: DeviceBuffer<u32>,
    staged_len: u32,
    tracks: Kernel<DecodeTracks>,
    text: Kernel<WriteText>,
}

impl Decoder {
    /// Builds a model of each tables record. A bad one fails only the blocks that name it.
    pub(super) fn new(stream: &Stream, shared: &SharedRecords<'_>) -> Result<Self> {
        let (mut places, mut words) = (Vec::new(), Vec::new());
        shared.for_each(Kind::Reads, MAX_TABLES_LEN, |stored| {
            let (model, broken) = match stored.ok_or(Spec::C8).and_then(model::build) {
                Ok(model) => (model, Rule::OK),
                Err(rule) => (Vec::new(), code(rule)),
            };
            let place = ModelPlace { at: words.len() as u64, len: model.len() as u32, broken };
            shared.check_memory(4 * (place.at + u64::from(place.len)))?;
            memory::extend(&mut places, &[place])?;
            Ok(memory::extend(&mut words, &model)?)
        })?;
        let stageable = places.iter().map(|place| place.len).filter(|&len| len <= MOST_STAGED);
        Ok(Self {
            staged_len: stageable.max().unwrap_or(0),
            places: stream.to_device(&places)?,
            words: stream.to_device(&words)?,
            tracks: abi::decode_tracks(stream.device())?,
            text: abi::write_text(stream.device())?,
        })
    }
}

impl KindDecoder for Decoder {
    fn work_len(&self, block_size: u32) -> u64 {
        // The tracks with their slack, and a bit for each symbol, in whole words.
        let len = MAX_BLOCK_LEN.min(block_size as usize);
        (VALUES_AT + len + 2 * TRACK_SLACK + len / 8 + 4) as u64
    }

    unsafe fn launch(&self, call: &Call<'_>, blocks: Blocks, _: &mut Option<Checks>) -> Result<()> {
        let (count, status, staged_len) = (blocks.selection.count, call.status(), self.staged_len);
        let (places, words) = (self.places.as_slice().ptr(), self.words.as_slice().ptr());
        let (models, threads) = (Models { places, words }, TRACK_WARPS * WARP);
        let grid = Grid { blocks: count.div_ceil(TRACK_WARPS), threads, shared: 4 * staged_len };
        // SAFETY: each kernel holds a block to rule N4, so its tracks fit `work_len`. There is a
        // place for each shared record that a member counts.
        unsafe {
            let tracks = DecodeTracks { blocks, models, staged_len, status };
            self.tracks.launch(call.stream, grid, tracks)?;
            self.text.launch(call.stream, Grid::warps(count), WriteText { blocks, models, status })
        }
    }
}
