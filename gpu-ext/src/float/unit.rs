//! The kernels in which a CUDA block codes one unit: 32 tiles, with a thread for each block.

use std::ffi::CString;

use apexz_core::float::{BLOCKS, ElementType, SLOT_TILES, TILE};

use crate::{Device, Kernel, Launch, Ptx, Result};

pub(super) const UNIT_THREADS: u32 = (SLOT_TILES * BLOCKS) as u32;
/// The threads that take the checksum of one group.
pub(super) const SUM_THREADS: u32 = 128;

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
    shared: u32,
}

impl UnitKernel {
    pub(super) fn load(device: &Device, ptx: &Ptx, name: &str) -> Result<ByType<Self>> {
        ByType::load(device, ptx, name, |kernel, element| {
            let shared = shared_bytes(element, device);
            Ok(Self { resident: kernel.resident_blocks(UNIT_THREADS, shared)?, kernel, shared })
        })
    }

    pub(super) fn shape(&self, blocks: u32) -> Launch {
        Launch { blocks, threads: UNIT_THREADS, shared: self.shared }
    }
}

/// The size of `Shared` in `kernels/float/scan.cuh`.
fn shared_bytes(element: ElementType, device: &Device) -> u32 {
    const EXCHANGE: usize = 272;
    let values = SLOT_TILES * TILE * element.size();
    let records = SLOT_TILES * (4 * TILE + 8);
    let is_cramped = element == ElementType::F64 && device.compute_capability() < (8, 0);
    (if is_cramped { values } else { values.max(records) + EXCHANGE }) as u32
}
