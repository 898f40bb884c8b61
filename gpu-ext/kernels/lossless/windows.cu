// Marks the blocks and chunks that windows touch, and cuts the windows out of the decoded blocks.

#include "abi/lossless.cuh"
#include "call/windows.cuh"

// Marks the units that hold bytes `start..end`.
DEVICE void mark(const Marks& units, u64 start, u64 end) {
    if (start < end) mark_units(units, start / units.unit_size, (end - 1) / units.unit_size);
}

// A thread for each window. `slices` is the block table of version 2, or null.
extern "C" __global__ void mark_windows(const Windows windows, const AllMarks all,
                                        const u64* slices, Status* status) {
    const Window window(windows, status);
    if (!window.exists) return;
    const Marks& blocks = all.of[STREAMS];
    mark(blocks, window.offset, window.offset + windows.len);
    if (!slices) return;
    const u64 first = window.offset / blocks.unit_size,
              end = (window.offset + windows.len - 1) / blocks.unit_size + 1;
#pragma unroll
    for (u32 name = 0; name < STREAMS; name++) {
        mark(all.of[name], slices[first * STREAMS + name], slices[end * STREAMS + name]);
    }
}

extern "C" __global__ void __launch_bounds__(WARP)
    cut_windows(const Windows windows, const Selection blocks, u32 block_size, const u8* decoded) {
    const WindowPart part(windows);
    if (part.len == 0) return;
    copy_bytes(part.out, decoded + locate(blocks, part.offset, part.len, block_size), part.len);
}
