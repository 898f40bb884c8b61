//! Codes the tiles of an array on threads, and puts them together as blocks.

use std::ops::Range;

use apexz_core::low_level::dense::field::TileIndex;

use super::encode::tile::{Coder, Errors, TileEncoder};
use super::input::Input;
use super::options::Options;
use crate::{Result, memory, threads};

/// The input is fetched in whole blocks, at least this many bytes at a time.
const BATCH_LEN: u64 = 32 << 20;
/// The tiles that a thread takes at a time.
const JOB_TILES: u64 = 4;

/// Is shown the original bytes of a block, and what the kind's specification describes of it.
type Visit<'a> = &'a mut (dyn FnMut(u32, &[u8]) -> Result<()> + Send);

/// How the blocks of an array are coded.
pub(super) struct Blocks {
    pub(super) coder: Coder,
    /// The rows of each but the last.
    pub(super) rows: u64,
}

/// Some tiles of one block, and a thread's buffers for them.
#[derive(Default)]
struct Job<'a> {
    block: &'a [u8],
    tiles: Range<u64>,
    ends_block: bool,
    encoder: TileEncoder,
    /// The stored tiles, and where each ends.
    out: Vec<u8>,
    ends: Vec<usize>,
    errors: Errors,
}

impl Blocks {
    /// The original bytes of each block but the last.
    pub(super) fn block_size(&self) -> u32 {
        let model = &self.coder.model;
        (self.rows * model.grid().row_len()) as u32 * model.header().element.size() as u32
    }

    /// Shows `visit` each block of `input` in order, and returns how far the values have moved.
    pub(super) fn encode(
        &self,
        input: &Input<'_>,
        options: &Options,
        visit: Visit<'_>,
    ) -> Result<Errors> {
        let (model, block_size, size) =
            (&self.coder.model, self.block_size() as usize, input.element().size());
        let batch = BATCH_LEN.next_multiple_of(block_size as u64) as usize / size;
        let (mut buf, mut errors, mut block) = (Vec::new(), Errors::default(), Block::default());
        for start in (0..input.shape().len()).step_by(batch) {
            let bytes = input.bytes(start, batch, &mut buf)?;
            let mut jobs = Vec::new();
            for block in bytes.chunks(block_size) {
                let grid = model.block_grid(block.len() as u64)?;
                jobs.extend(
                    (0..grid.tiles()).step_by(JOB_TILES as usize).map(|first| (block, first)),
                );
            }
            let mut jobs = jobs.into_iter();
            threads::pipeline(
                threads::count(options.threads, jobs.len() as u64),
                Job::default,
                |job| {
                    let Some((block, first)) = jobs.next() else { return Ok(false) };
                    let grid = model.block_grid(block.len() as u64)?;
                    let end = grid.tiles().min(first + JOB_TILES);
                    job.tiles = first..end;
                    (job.block, job.ends_block) = (block, end == grid.tiles());
                    Ok(true)
                },
                |job| job.encode(&self.coder),
                |job| {
                    errors.add(job.errors);
                    block.add(&job.out, &job.ends)?;
                    if job.ends_block {
                        visit(job.block.len() as u32, block.finish()?)
                    } else {
                        Ok(())
                    }
                },
            )?;
        }
        input.check_unchanged().map(|()| errors)
    }
}

impl Job<'_> {
    fn encode(&mut self, coder: &Coder) -> Result<()> {
        self.out.clear();
        self.ends.clear();
        self.errors = Errors::default();
        let grid = coder.model.block_grid(self.block.len() as u64)?;
        for number in self.tiles.clone() {
            let (start, tiles) = (self.out.len(), [&grid.tile(number), &grid.tile(number + 1)]);
            self.errors.add(self.encoder.encode(coder, tiles, self.block, &mut self.out)?);
            let check = coder.model.tile_check(coder.isa, number, &self.out[start..]);
            self.out.extend(check.to_le_bytes());
            self.ends.push(self.out.len());
        }
        Ok(())
    }
}

/// A block in the making.
#[derive(Default)]
struct Block {
    tiles: Vec<u8>,
    ends: Vec<usize>,
    whole: Vec<u8>,
}

impl Block {
    fn add(&mut self, tiles: &[u8], ends: &[usize]) -> Result<()> {
        self.ends.extend(ends.iter().map(|end| self.tiles.len() + end));
        memory::extend(&mut self.tiles, tiles)
    }

    /// Puts the index in front of the tiles, and begins the next block.
    fn finish(&mut self) -> Result<&[u8]> {
        self.whole.clear();
        push_index(&self.ends, &mut self.whole)?;
        memory::extend(&mut self.whole, &self.tiles)?;
        self.ends.clear();
        self.tiles.clear();
        Ok(&self.whole)
    }
}

/// Appends the index of a block whose tiles have these `ends`, counted from the start of the first.
pub(super) fn push_index(ends: &[usize], out: &mut Vec<u8>) -> Result<()> {
    let tiles_len = ends.last().copied().unwrap_or(0);
    let fits = |&width: &usize| TileIndex::width((ends.len() * width + tiles_len) as u64) == width;
    let width = (1..=4).find(fits).expect("a block is shorter than 4 GiB");
    let index_len = ends.len() * width;
    memory::reserve(out, index_len)?;
    ends.iter().for_each(|end| out.extend(&(index_len + end).to_le_bytes()[..width]));
    Ok(())
}
