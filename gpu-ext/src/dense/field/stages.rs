//! Divides the levels of tiles among launches.
//!
//! The finest level takes all the shared memory of a multiprocessor. The coarser ones are small and
//! mostly wait, so they get launches of their own, in which many tiles wait at once.

use super::abi::{LATTICE_THREADS, Model, PLANNERS, TOKEN_WARPS};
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
    /// Whether it is for the tiles whose cells are in scratch.
    pub(super) is_spilled: bool,
    threads: u32,
    shared_len: u32,
}

impl Stage {
    /// The launches for tiles of any of `models`.
    pub(super) fn all(models: &[Model]) -> impl Iterator<Item = Self> {
        let launches = LEVELS.into_iter().flat_map(|levels| [(levels, false), (levels, true)]);
        launches.filter_map(|((coarse, fine), is_spilled)| {
            let own = models
                .iter()
                .filter(|it| it.broken.0 == 0 && (fine < it.first_shared) == is_spilled);
            let threads = own.clone().map(|model| threads(model.level_size(fine))).max()?;
            let cells_len = own.map(|model| model.lattice_len(fine)).max()?;
            let shared_len = if is_spilled { 0 } else { cells_len };
            Some(Self { coarse, fine, is_spilled, threads, shared_len })
        })
    }

    pub(super) fn grid(&self, tiles: u32) -> Grid {
        Grid { blocks: tiles, threads: self.threads, shared: self.shared_len }
    }
}

/// The threads for a level of this `size`, such that `columns.cuh` gives each an equal share.
fn threads(size: [usize; 3]) -> u32 {
    let row_len = if size[0] > 1 { size[0] / 2 + 3 } else { 1 };
    let columns = match size {
        [_, 1, 1] => 1,
        [_, _, 1] => row_len,
        [_, height, _] => row_len * height.div_ceil(2),
    };
    let most = LATTICE_THREADS as usize;
    let wanted = (size.iter().product::<usize>() / THREAD_POINTS).max(PLANNERS);
    let threads = match columns {
        _ if columns > most.min(2 * wanted) => {
            columns.div_ceil(columns.div_ceil(most.min(2 * wanted)))
        }
        _ => columns * ((wanted + columns / 2) / columns).clamp(1, most / columns),
    };
    threads.max(PLANNERS).next_multiple_of(WARP as usize) as u32
}

/// The launch of a kernel in which a warp has a tile. Even a few `tiles` are spread over all
/// multiprocessors, since each is a long chain. `each` warp has some shared memory, and the tables too.
pub(super) fn warps_grid(device: &Device, tiles: u32, each: u32, tables_len: u32) -> Grid {
    let shared = TOKEN_WARPS * each + tables_len;
    Grid { blocks: tiles.min(device.multiprocessors()), threads: TOKEN_WARPS * WARP, shared }
}
