//! The kernels in which a CUDA block codes one unit: 32 tiles, with a thread for each block.

use std::ffi::CString;

use apexz_core::float::{BLOCKS, ElementType, SLOT_TILES, TILE};

use crate::{Device, Kernel, Launch, Ptx, Result};

pub(super) const UNIT_THREADS: u32 = (SLOT_TILES * BLOCKS) as u32;
/// `MESSAGE_BYTES` in `kernels/float/tiles.cuh`.
pub(super) const MESSAGE_BYTES: u32 = 384;
/// The most that the records of an `f32` unit take, which is a little more than its values.
const RECORD_BYTES: u32 = (SLOT_TILES * (4 * TILE + 4)) as u32;

/// The two kernels `NAME_f32` and `NAME_f64`, and something that goes with each.
#[derive(Debug)]
pub(super) struct ByType<T>([T; 2]);

impl<T> ByType<T> {
    pub(super) fn load(
        device: &Device,
        ptx: &Ptx,
        name: &str,
        wrap: impl Fn(Kernel, ElementType) -> Result<T>,
    ) -> Result<Self> {
        let load = |element: ElementType| {
            let name = CString::new(format!("{name}_{element}")).expect("names have no NUL");
            wrap(Kernel::load(device, ptx, &name)?, element)
        };
        Ok(Self([load(ElementType::F32)?, load(ElementType::F64)?]))
    }

    pub(super) fn get(&self, element: ElementType) -> &T {
        &self.0[usize::from(element == ElementType::F64)]
    }
}

#[derive(Debug)]
pub(super) struct UnitKernel {
    pub(super) kernel: Kernel,
    /// How many of its blocks the card runs at once.
    pub(super) resident: u32,
    /// The shared memory that an encoder has for records besides that of the values.
    pub(super) spare: u32,
    shared: u32,
}

impl UnitKernel {
    pub(super) fn decoder(device: &Device, ptx: &Ptx, name: &str) -> Result<ByType<Self>> {
        ByType::load(device, ptx, name, |kernel, element| {
            Self::new(kernel, least_shared(element, device), 0)
        })
    }

    /// An encoder gets all the spare memory that it can use without a block fewer running.
    pub(super) fn encoder(device: &Device, ptx: &Ptx, name: &str) -> Result<ByType<Self>> {
        ByType::load(device, ptx, name, |kernel, element| {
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
        })
    }

    fn new(kernel: Kernel, least: u32, spare: u32) -> Result<Self> {
        let shared = least + spare;
        // A kernel that cannot run must fail at its launch, not be launched with no blocks.
        Ok(Self {
            resident: kernel.resident_blocks(UNIT_THREADS, shared)?.max(1),
            kernel,
            spare,
            shared,
        })
    }

    pub(super) fn shape(&self, blocks: u32) -> Launch {
        Launch { blocks, threads: UNIT_THREADS, shared: self.shared }
    }
}

fn value_bytes(element: ElementType) -> u32 {
    (SLOT_TILES * TILE * element.size()) as u32
}

/// The values and the messages, unless `IS_CRAMPED` in `kernels/float/tiles.cuh` holds.
fn least_shared(element: ElementType, device: &Device) -> u32 {
    let is_cramped = element == ElementType::F64 && device.compute_capability() < (8, 0);
    value_bytes(element) + if is_cramped { 0 } else { MESSAGE_BYTES }
}
