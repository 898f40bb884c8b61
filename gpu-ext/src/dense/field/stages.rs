//! Divides the levels of tiles among launches.
//!
//! The finest level takes all the shared memory of a multiprocessor. The coarser ones are small and
//! mostly wait, so they get launches of their own, in which many tiles wait at once.

use super::abi::{LATTICE_THREADS, Model, PLANNERS, TOKEN_WARPS};
use super::model::shared_room;
use crate::Device;
use crate::cuda::{Grid, WARP};

/// The first and the last level of each launch.
const LEVELS: [(u32, u32); 4] = [(u32::MAX, 3), (2, 2), (1, 1), (0, 0)];
/// A thread is started for about this many cells of a level.
const THREAD_CELLS: u32 = 48;

/// One launch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stage {
    pub(super) coarse: u32,
    pub(super) fine: u32,
    threads: u32,
    pub(super) shared_len: u32,
}

impl Stage {
    /// The launches that suit tiles of any of `models`.
    pub(super) fn all(models: &[Model], device: &Device) -> [Self; LEVELS.len()] {
        LEVELS.map(|(coarse, fine)| {
            let narrow = models.iter().filter(|model| model.is_wide == 0);
            let lens = narrow.map(|model| model.lattice_len(fine));
            let shared_len = lens.max().unwrap_or(0).min(shared_room(device));
            let cells = models.iter().map(|model| model.lattice_len(fine) / 4).max().unwrap_or(0);
            let threads = (cells / THREAD_CELLS).next_power_of_two();
            Self {
                coarse,
                fine,
                threads: threads.clamp(PLANNERS as u32, LATTICE_THREADS),
                shared_len,
            }
        })
    }

    pub(super) fn grid(&self, tiles: u32) -> Grid {
        Grid { blocks: tiles, threads: self.threads, shared: self.shared_len }
    }
}

/// The launch of a kernel in which a warp has a tile. Even a few `tiles` are spread over all
/// multiprocessors, since each is a long chain. `each` warp has some shared memory, and the tables too.
pub(super) fn warps_grid(device: &Device, tiles: u32, each: u32, tables_len: u32) -> Grid {
    let shared = TOKEN_WARPS * each + tables_len;
    Grid { blocks: tiles.min(device.multiprocessors()), threads: TOKEN_WARPS * WARP, shared }
}
