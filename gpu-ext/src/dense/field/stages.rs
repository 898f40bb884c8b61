//! Divides the levels of tiles among launches.
//!
//! The finest level takes all the shared memory of a multiprocessor. The coarser ones are small and
//! mostly wait, so they get launches of their own, in which many tiles wait at once.

use super::abi::{Cells, LATTICE_THREADS, Model, SHORT_THREADS, TOKEN_WARPS};
use super::model::shared_room;
use crate::Device;
use crate::cuda::{Grid, WARP};

/// The first and the last level of each launch.
const LEVELS: [(u32, u32); 4] = [(u32::MAX, 3), (2, 2), (1, 1), (0, 0)];
/// A thread is started for about this many points of a level. Each has some fixed work in each pass.
const THREAD_POINTS: usize = 64;

/// One launch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stage {
    pub(super) coarse: u32,
    pub(super) fine: u32,
    /// It is for the tiles that have these.
    pub(super) cells: Cells,
    threads: u32,
    shared_len: u32,
}

impl Stage {
    /// The launches for tiles of any of `models`.
    pub(super) fn all(models: &[Model]) -> impl Iterator<Item = Self> {
        let kinds = [Cells::SHORT, Cells::NARROW, Cells::SPILLED];
        let launches =
            LEVELS.into_iter().flat_map(move |levels| kinds.map(|cells| (levels, cells)));
        launches.filter_map(|((coarse, fine), cells)| {
            let own = models.iter().filter(|it| it.broken.0 == 0 && it.cells(fine) == cells);
            let threads = own.clone().map(|model| threads(model.level_size(fine), cells)).max()?;
            let cells_len = own.map(|model| model.lattice_len(fine)).max()?;
            let shared_len = if cells == Cells::SPILLED { 0 } else { cells_len };
            Some(Self { coarse, fine, cells, threads, shared_len })
        })
    }

    pub(super) fn grid(&self, tiles: u32) -> Grid {
        Grid { blocks: tiles, threads: self.threads, shared: self.shared_len }
    }
}

/// The threads for a level of this `size`, such that `columns.cuh` gives each an equal share.
fn threads(size: [usize; 3], cells: Cells) -> u32 {
    let (row_len, most) = match cells {
        Cells::SHORT => (size[0].div_ceil(2), SHORT_THREADS as usize),
        _ => (if size[0] > 1 { size[0] / 2 + 3 } else { 1 }, LATTICE_THREADS as usize),
    };
    let columns = match size {
        [_, 1, 1] => 1,
        [_, _, 1] => row_len,
        [_, height, _] => row_len * height.div_ceil(2),
    };
    let wanted = (size.iter().product::<usize>() / THREAD_POINTS).max(WARP as usize);
    let threads = match columns {
        _ if columns > most.min(2 * wanted) => {
            columns.div_ceil(columns.div_ceil(most.min(2 * wanted)))
        }
        _ => columns * ((wanted + columns / 2) / columns).clamp(1, most / columns),
    };
    threads.next_multiple_of(WARP as usize) as u32
}

/// The launch of a kernel in which a warp has a tile. Even a few `tiles` are spread over all
/// multiprocessors, since each is a long chain. `each` warp has some shared memory, and the tables too.
pub(super) fn warps_grid(device: &Device, tiles: u32, each: u32, tables_len: u32) -> Grid {
    let warps = TOKEN_WARPS.min((shared_room(device) - tables_len) / each);
    let shared = warps * each + tables_len;
    Grid { blocks: tiles.min(device.multiprocessors()), threads: warps * WARP, shared }
}
