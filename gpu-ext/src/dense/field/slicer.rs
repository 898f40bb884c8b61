//! Decodes a slice of a field, from only the tiles that it touches.

#![allow(unsafe_code)]

use apexz::DecodeError;
use apexz::float::Selection;
use apexz::low_level::ReadOptionsExt;
use apexz_core::low_level::check_output;
use apexz_core::low_level::dense::field::{Axis, Cover, Field};
use apexz_core::low_level::float::SelectionExt;
use bytemuck::Zeroable;

use super::abi::{Cut, Picks, Summary, Tiles, Walk};
use super::decoder::{Models, TileDecoder};
use crate::call::arena::Arena;
use crate::call::launch::{Call, MAX_GRID};
use crate::dense::abi::Blocks;
use crate::dense::shared::SharedRecords;
use crate::{DeviceSliceMut, Result, Stream};

#[derive(Debug)]
pub(in crate::dense) struct Slicer {
    field: Field,
    tiles: TileDecoder,
    /// The scratch of a tile.
    work_len: u64,
    verifies: bool,
}

impl Slicer {
    /// The inner error says that the original is not one field, or that its model is damaged.
    pub(in crate::dense) fn open(
        stream: &Stream,
        shared: &SharedRecords<'_>,
    ) -> Result<Result<Self, DecodeError>> {
        let ([part], verifies) = (shared.catalog.parts(), shared.options.verifies()) else {
            return Ok(Err(DecodeError::NotField));
        };
        match Field::open(shared.source, &part.stored, verifies) {
            Err(why) if why.is_damage() || why == DecodeError::NotField => Ok(Err(why)),
            field => Self::new(stream, field?, verifies).map(Ok),
        }
    }

    fn new(stream: &Stream, field: Field, verifies: bool) -> Result<Self> {
        let mut models = Models::default();
        let work_len = size_of::<Summary>() as u64 + models.add(field.model(), stream.device())?;
        Ok(Self { field, tiles: TileDecoder::new(stream, &models)?, work_len, verifies })
    }

    /// The scratch with which `selection` decodes in one pass.
    pub(in crate::dense) fn scratch_len(&self, selection: &Selection) -> Result<u64> {
        let jobs = self.cut(selection)?.map_or(0, |cut| cut.jobs());
        Ok(self.pass_len(jobs.min(MAX_GRID)))
    }

    fn pass_len(&self, jobs: u64) -> u64 {
        Arena::measure(|arena| arena.take::<u8>(jobs * self.work_len))
    }

    /// Queues the decoding of `selection` into `out`, in as few passes as the scratch allows.
    ///
    /// # Safety
    ///
    /// `blocks` must select every block of the field, with the file's bytes.
    pub(in crate::dense) unsafe fn launch(
        &self,
        call: &Call<'_>,
        blocks: Blocks,
        selection: &Selection,
        out: &DeviceSliceMut<'_>,
    ) -> Result<()> {
        let cut = self.cut(selection)?;
        let size = self.field.model().header().element.size() as u64;
        check_output(selection.shape().len() * size, out.len())?;
        let Some(cut) = cut else { return Ok(()) };
        let (jobs, work_len) = (cut.jobs(), self.work_len);
        let fitting = call.scratch_len().saturating_sub(self.pass_len(0)) / work_len;
        // The arena rounds up, which may leave room for one more.
        let fitting = fitting + u64::from(self.pass_len(fitting + 1) <= call.scratch_len());
        let most = fitting.clamp(1, jobs.min(MAX_GRID));
        let work = call.divide(|arena| arena.take(most * work_len))?;
        let (out, out_len, verifies) =
            (out.as_slice().ptr(), out.len() as u64, self.verifies.into());
        let tiles = Tiles { out, out_len, work, work_len, each: 1, verifies, ..Tiles::zeroed() };
        for first in (0..jobs).step_by(most as usize) {
            let (count, cut) = (most.min(jobs - first) as u32, Cut { first, ..cut });
            // SAFETY: `divide` has found room for `most` tiles, and the caller vouches for the file.
            unsafe { self.tiles.launch(call, blocks, Tiles { count, cut, ..tiles }) }?;
        }
        Ok(())
    }

    /// `selection` as the kernels see it, unless it is empty.
    fn cut(&self, selection: &Selection) -> Result<Option<Cut>> {
        let (model, block_rows) = (self.field.model(), self.field.block_rows());
        let (shape, size) = (model.header().shape, model.header().element.size() as i64);
        if *selection.parent() != shape {
            return Err(DecodeError::OtherShape.into());
        } else if selection.shape().is_empty() {
            return Ok(None);
        }
        let stored = if shape.is_fortran_order() { shape.transposed() } else { shape };
        let (dims, runs) = (stored.dims(), Cover::new(model.grid(), selection).runs());
        let (mut cut, mut first) =
            (Cut { is_used: 1, block_rows: block_rows as u32, ..Cut::zeroed() }, 0);
        for (number, axis) in model.grid().axes().into_iter().enumerate() {
            let joined = first..first + axis.joins;
            for i in joined.clone() {
                let ([start, step, count], (out_at, out_step)) = runs[dims.len() - 1 - i];
                let unit: u64 = dims[i + 1..joined.end].iter().product();
                let (start, step) = (start / unit, if count > 1 { step / unit } else { 1 });
                let (out_at, out_step) = (out_at as i64 * size, out_step as i64 * size);
                cut.picks[i] = Picks { unit, start, step, count, out_at, out_step };
            }
            let period = if number == 0 { block_rows } else { axis.len };
            let walk = Walk::new(&axis, period, &cut.picks[joined.clone()]);
            cut.walks[number] =
                Walk { first_pick: first as u32, end_pick: joined.end as u32, ..walk };
            first = joined.end;
        }
        Ok(Some(cut))
    }
}

impl Walk {
    /// For `picks` along `axis`, whose tiles start over after `period` positions.
    fn new(axis: &Axis, period: u64, picks: &[Picks]) -> Self {
        if let &[Picks { start, step, count, .. }] = picks
            && step > axis.extent
        {
            return Self { first: start, step, count, ..Self::zeroed() };
        }
        let tile = |at: u64| at / period * period.div_ceil(axis.extent) + at % period / axis.extent;
        let first = tile(picks.iter().map(|it| it.start * it.unit).sum());
        let last =
            tile(picks.iter().map(|it| (it.start + (it.count - 1) * it.step) * it.unit).sum());
        Self { first, count: last - first + 1, ..Self::zeroed() }
    }
}

impl Cut {
    /// The tiles that it may touch.
    fn jobs(&self) -> u64 {
        self.walks.iter().map(|walk| walk.count).product()
    }
}
