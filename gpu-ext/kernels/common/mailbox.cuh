// Numbers that the host takes while the kernel still runs (`src/cuda/mailbox.rs`).
#pragma once

#include "common/warp.cuh"

// `slot` is in host memory. The host learns nothing else of the kernel's work from it.
DEVICE void tell_host(u64* slot, u32 number) { *reinterpret_cast<volatile u64*>(slot) = number; }
