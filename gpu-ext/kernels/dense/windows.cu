// Marks the blocks that windows touch, and cuts the windows out of the decoded blocks. A window may
// cross members, whose blocks differ in size.

#include "call/windows.cuh"
#include "dense/spot.cuh"

// A thread for each window.
extern "C" __global__ void mark_blocks(const Windows windows, const Blocks blocks,
                                       const Marks marks, Status* status) {
    const Window window(windows, status);
    if (!window.exists) return;
    const Spot first(blocks, window.offset), last(blocks, window.offset + windows.len - 1);
    mark_units(marks, first.block, last.block);
}

extern "C" __global__ void __launch_bounds__(WARP)
    cut_blocks(const Windows windows, const Blocks blocks) {
    const WindowPart part(windows);
    for (u32 done = 0; done < part.len;) {
        const Spot spot(blocks, part.offset + done);
        const u32 len = min(spot.rest, part.len - done);
        const u64 position = u64(spot.block) * blocks.block_size + spot.before;
        const u64 at = locate(blocks.selection, position, len, blocks.block_size);
        copy_bytes(part.out + done, blocks.out + at, len);
        done += len;
    }
}
