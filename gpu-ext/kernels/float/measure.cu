// Before anything is decoded: where each unit's records start, and whether the entries are valid.

#include "float/decode.cuh"
#include "float/scan.cuh"

constexpr u32 WARP_UNITS = SPAN_UNITS / UNIT_WARPS;

DEVICE u32 v1_words(u64 entry, u32 value_words) {
    constexpr u64 BYTES = 0x0101010101010101;
    const u64 widths = entry & V1_WIDTH * BYTES;
    const u64 words = widths + ((widths + V1_WIDTH * BYTES) >> 5 & BYTES);
    return __dp4a(u32(words) + u32(words >> 32), u32(BYTES), entry & V1_CENTRED ? value_words : 0);
}

DEVICE u32 v2_words(Entry entry, u32 value_words) {
    u32 words = entry.lead_words(value_words) + entry.has(V2_CENTRED) * value_words;
#pragma unroll
    for (u32 block = 0; block < TILE_BLOCKS; ++block) words += block_words(entry.width(block));
    return words;
}

// Fills `starts`. One CUDA block for each SPAN_UNITS of them.
extern "C" __global__ void __launch_bounds__(UNIT_THREADS)
    measure(const __grid_constant__ DecodeWork work, u32 value_words) {
    __shared__ u32 span, unit_words[SPAN_UNITS];
    if (threadIdx.x == 0) span = atomicAdd(work.ticket, 1);
    __syncthreads();

    const u32 first = span * SPAN_UNITS + warp_id() * WARP_UNITS;
    u32 jobs[WARP_UNITS];
    u64 entries[WARP_UNITS];
#pragma unroll
    for (u32 i = 0; i < WARP_UNITS; ++i) {
        jobs[i] = find_job(work.jobs, work.job_count, first + i);
        const DecodeJob& job = work.jobs[jobs[i]];
        const u64 tile = tile_of(first + i - job.array.first_unit, lane_id(), job.slots);
        entries[i] = tile < tiles_of(job.array) ? load<u64>(job.table + ENTRY_BYTES * tile) : 0;
    }
#pragma unroll
    for (u32 i = 0; i < WARP_UNITS; ++i) {
        const bool is_v2 = work.jobs[jobs[i]].is_v2;
        const u32 own =
            is_v2 ? v2_words({entries[i]}, value_words) : v1_words(entries[i], value_words);
        if (is_v2 && (!Entry{entries[i]}.is_valid() || own > TILE_VALUES * value_words))
            report(work, jobs[i], S10);
        const u32 words = warp_sum(own);
        if (lane_id() == 0) unit_words[warp_id() * WARP_UNITS + i] = words;
    }
    __syncthreads();
    if (warp_id() != 0) return;

    static_assert(SPAN_UNITS == 2 * WARP);
    const u32 even = unit_words[2 * lane_id()], odd = unit_words[2 * lane_id() + 1];
    const u32 through = warp_prefix_sum(even + odd),
              total = __shfl_sync(ALL_LANES, through, WARP - 1);
    const Chain chain(work.links, 0);
    if (lane_id() == 0) chain.announce(span, total);
    const u64 start = chain.resolve(span, total) + through - even - odd;
    const u32 unit = span * SPAN_UNITS + 2 * lane_id();
    if (unit <= work.units) work.starts[unit] = start;
    if (unit < work.units) work.starts[unit + 1] = start + even;
}
