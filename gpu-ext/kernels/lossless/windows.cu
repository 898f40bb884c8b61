// Batches of windows whose offsets only the device knows: mark the blocks and chunks that they
// touch, list those once each for the decoders, and cut the windows out of the decoded blocks.

#include "lossless/jobs.cuh"

// Marks the units that hold bytes `start..end`.
DEVICE void mark(const Marks& units, u64 start, u64 end) {
    if (start == end) return;
    const u32 first = start / units.unit_size, last = (end - 1) / units.unit_size;
    for (u32 word = first / 32; word <= last / 32; word++) {
        const u32 from_first = word == first / 32 ? ALL_LANES << first % 32 : ALL_LANES;
        const u32 to_last = word == last / 32 ? ALL_LANES >> (31 - last % 32) : ALL_LANES;
        atomicOr(&units.marks[word].x, from_first & to_last);
    }
}

// A thread for each window. `slices` is the block table of version 2, or null.
extern "C" __global__ void mark_windows(const Windows windows, const AllMarks all,
                                        const u64* slices, Status* status) {
    const u32 window = blockIdx.x * blockDim.x + threadIdx.x;
    if (window >= windows.count) return;
    const u64 offset = windows.offsets[window];
    if (offset > windows.last_offset) return report(status, Stage::WINDOW, window, OK);
    const Marks& blocks = all.of[STREAMS];
    mark(blocks, offset, offset + windows.len);
    if (!slices) return;
    const u64 first = offset / blocks.unit_size,
              end = (offset + windows.len - 1) / blocks.unit_size + 1;
#pragma unroll
    for (u32 name = 0; name < STREAMS; name++) {
        mark(all.of[name], slices[first * STREAMS + name], slices[end * STREAMS + name]);
    }
}

// A thread block of 32 warps for each selection.
extern "C" __global__ void __launch_bounds__(WARP* WARP)
    list_marks(const __grid_constant__ AllMarks all) {
    __shared__ u32 warp_totals[WARP];
    const Marks& own = all.of[blockIdx.x];
    const u32 words = own.units / 32 + 1;
    u32 listed = 0;
    for (u32 first = 0; first < words; first += blockDim.x) {
        const u32 word = first + threadIdx.x;
        u32 bits = word < words ? own.marks[word].x : 0;
        const u32 in_warp = warp_prefix_sum<u32>(__popc(bits));
        if (lane_id() == WARP - 1) warp_totals[warp_id()] = in_warp;
        __syncthreads();
        const u32 total = warp_totals[lane_id()];
        u32 slot = listed + warp_sum(lane_id() < warp_id() ? total : 0) + in_warp - __popc(bits);
        listed += warp_sum(total);
        if (word < words) own.marks[word].y = slot;
        for (; bits != 0 && slot < own.room; bits &= bits - 1)
            own.list[slot++] = 32 * word + __ffs(bits) - 1;
        __syncthreads();
    }
    for (u32 slot = listed + threadIdx.x; slot < own.room; slot += blockDim.x)
        own.list[slot] = NONE;
}

// A warp for each `part_len` bytes of each window.
extern "C" __global__ void __launch_bounds__(WARP)
    cut_windows(const Windows windows, const Selection blocks, u32 block_size, u32 part_len,
                const u8* decoded, u8* out) {
    const u32 window = blockIdx.x % windows.count, at = blockIdx.x / windows.count * part_len;
    const u64 offset = windows.offsets[window];
    if (offset > windows.last_offset) return;
    copy_bytes(out + u64(window) * windows.len + at,
               decoded + locate(blocks, offset, windows.len, block_size) + at,
               min(part_len, windows.len - at));
}
