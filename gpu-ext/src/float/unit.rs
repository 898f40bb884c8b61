//! The kernels in which a CUDA block codes one unit, and their shared memory.

use apexz_core::float::ElementType;

use super::abi::{MESSAGE_BYTES, TILE_VALUES, UNIT_THREADS, UNIT_TILES, UNIT_VALUES};
use crate::cuda::{Arguments, Grid, Kernel};
use crate::{Device, Result};

/// The most that the records of an `f32` unit take, which is a little more than its values.
const RECORD_BYTES: u32 = UNIT_TILES * (4 * TILE_VALUES + 4);

/// Something for `f32`, and the same for `f64`.
#[derive(Debug)]
pub(super) struct ByType<T>(pub(super) T, pub(super) T);

impl<T> ByType<T> {
    pub(super) fn get(&self, element: ElementType) -> &T {
        match element {
            ElementType::F32 => &self.0,
            ElementType::F64 => &self.1,
        }
    }
}

type Loader<A> = fn(&Device) -> Result<Kernel<A>>;

#[derive(Debug)]
pub(super) struct UnitKernel<A> {
    pub(super) kernel: Kernel<A>,
    /// How many of its blocks the card runs at once.
    pub(super) resident: u32,
    /// The shared memory that an encoder has for records besides that of the values.
    pub(super) spare: u32,
    shared: u32,
}

impl<A: Arguments> UnitKernel<A> {
    pub(super) fn decoders(
        device: &Device,
        f32: Loader<A>,
        f64: Loader<A>,
    ) -> Result<ByType<Self>> {
        let new = |kernel, element| Self::new(kernel, least_shared(element, device), 0);
        Ok(ByType(new(f32(device)?, ElementType::F32)?, new(f64(device)?, ElementType::F64)?))
    }

    /// An encoder gets all the spare memory that it can use without a block fewer running.
    pub(super) fn encoders(
        device: &Device,
        f32: Loader<A>,
        f64: Loader<A>,
    ) -> Result<ByType<Self>> {
        let new = |kernel, element| -> Result<Self> {
            let least = least_shared(element, device);
            let needed = RECORD_BYTES.saturating_sub(value_bytes(element));
            let mut best = Self::new(kernel, least, needed)?;
            let limit = (device.max_shared_memory() - least).min(RECORD_BYTES);
            for step in (7..16).rev().map(|bit| 1 << bit) {
                let blocks = || best.kernel.resident_blocks(UNIT_THREADS, best.shared + step);
                if best.spare + step <= limit && blocks()? == best.resident {
                    (best.spare, best.shared) = (best.spare + step, best.shared + step);
                }
            }
            Ok(best)
        };
        Ok(ByType(new(f32(device)?, ElementType::F32)?, new(f64(device)?, ElementType::F64)?))
    }

    fn new(kernel: Kernel<A>, least: u32, spare: u32) -> Result<Self> {
        let shared = least + spare;
        // A kernel that cannot run must fail at its launch, not be launched with no blocks.
        let resident = kernel.resident_blocks(UNIT_THREADS, shared)?.max(1);
        Ok(Self { kernel, resident, spare, shared })
    }

    pub(super) fn grid(&self, blocks: u32) -> Grid {
        Grid { blocks, threads: UNIT_THREADS, shared: self.shared }
    }
}

fn value_bytes(element: ElementType) -> u32 {
    UNIT_VALUES * element.size() as u32
}

/// The values and the messages, unless `IS_CRAMPED` in `kernels/float/tiles.cuh` holds.
fn least_shared(element: ElementType, device: &Device) -> u32 {
    let is_cramped = element == ElementType::F64 && device.compute_capability() < (8, 0);
    value_bytes(element) + if is_cramped { 0 } else { MESSAGE_BYTES }
}
