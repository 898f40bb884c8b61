// Marks the blocks that windows touch, and cuts the windows out of the decoded blocks. A window may
// cross members, whose blocks differ in size.

#include "call/windows.cuh"
#include "dense/blocks.cuh"

// Where a byte of the original is.
struct Spot {
    u32 block;
    u32 before, rest;  // the bytes of the block before it, and from it on

    DEVICE Spot(const Blocks& blocks, u64 offset) {
        const Member& member = member_with(blocks, &Member::origin, offset);
        const u64 in_member = offset - member.origin, number = in_member / member.block_size;
        block = member.first_block + number;
        before = in_member - number * member.block_size;
        rest = min(u64(member.block_size - before), member.size - in_member);
    }
};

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
