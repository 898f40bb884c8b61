// The smallest and largest value of each array, for relative bounds (spec/fsz.md, 6.1 and 7).

#include "float/tiles.cuh"

// Keys sort as integers the way that their values do.
DEVICE u64 key_of(double value) { return bits_of(value) ^ (signbit(value) ? ~0ull : 1ull << 63); }

template <typename F>
DEVICE void find_range(const RangeJob* jobs, u32 job_count, u32 span, ValueRange* ranges) {
    const u32 job_number = find_job(jobs, job_count, blockIdx.x);
    const RangeJob& job = jobs[job_number];
    const F fill = as<F>(job.fill), reach = as<F>(job.reach);
    const u64 first = u64(blockIdx.x - job.array.first_unit) * span;
    const u8* const values = global(job.array.values) + first * sizeof(F);
    const u32 count = min(job.array.count - first, u64(span));

    F low = INFINITY, high = -INFINITY;
    bool skips = false;
    const auto counts = [&](F x) { return fabs(x) <= reach && x != fill; };
    const auto take = [&](F x) {
        if (counts(x) && x < low) low = x;
        if (counts(x) && x > high) high = x;
        skips |= !counts(x);
    };
    const u32 chunks = is_aligned(values, 16) ? count / Chunk<F>::VALUES : 0;
#pragma unroll 4
    for (u32 i = threadIdx.x; i < chunks; i += RANGE_THREADS) {
        const auto chunk = bit_cast<Chunk<F>>(__ldg(reinterpret_cast<const uint4*>(values) + i));
        for (const F x : chunk.values) take(x);
    }
#pragma unroll 4
    for (u32 i = chunks * Chunk<F>::VALUES + threadIdx.x; i < count; i += RANGE_THREADS) {
        take(load<F>(values + u64(i) * sizeof(F)));
    }

#pragma unroll
    for (u32 step = WARP / 2; step > 0; step /= 2) {
        low = fmin(low, __shfl_xor_sync(ALL_LANES, low, step));
        high = fmax(high, __shfl_xor_sync(ALL_LANES, high, step));
    }
    skips = __any_sync(ALL_LANES, skips);
    if (lane_id() != 0) return;
    ValueRange& range = ranges[job_number];
    atomicMax(&range.highest, key_of(high));
    atomicMax(&range.lowest, key_of(-low));
    if (skips) atomicOr(&range.skips_any, 1);
    if (threadIdx.x == 0 && first == 0 && count > 0) range.skips_first = !counts(load<F>(values));
}

// One CUDA block for each `span` values, which is a multiple of 4.
extern "C" __global__ void __launch_bounds__(RANGE_THREADS)
    range_f32(const RangeJob* jobs, u32 job_count, u32 span, ValueRange* ranges) {
    find_range<float>(jobs, job_count, span, ranges);
}

extern "C" __global__ void __launch_bounds__(RANGE_THREADS)
    range_f64(const RangeJob* jobs, u32 job_count, u32 span, ValueRange* ranges) {
    find_range<double>(jobs, job_count, span, ranges);
}
