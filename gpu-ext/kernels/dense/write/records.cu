// The last step of every encoder: payloads go to their places, and get heads and checksums.

#include "abi/dense/write.cuh"
#include "common/checksum.cuh"
#include "common/mailbox.cuh"

namespace {

// Has the warp copy the bytes from `low` to `high` of a record to `strip`. Parts in place come from
// the `record` itself.
DEVICE void gather(const Frame& frame, const Part* parts, const u8* record, u32 low, u32 high,
                   u8* strip) {
    u32 at = frame.head_len;
    if (low + lane_id() < at) strip[lane_id()] = frame.head[lane_id()];
#pragma unroll 1
    for (u32 first = 0; first < frame.parts && at < high; first += WARP) {
        const u32 number = first + lane_id();
        const Part own = number < frame.parts ? parts[frame.first_part + number] : Part{};
        const u32 end = at + warp_prefix_sum(u32(own.len)), start = end - u32(own.len);
        const u32 cut_start = max(start, low), cut_end = min(end, high);
        const u64 from = u64(own.from ? own.from : record + start) + (cut_start - start);
#pragma unroll 1
        for (u32 left = lanes_with(cut_start < cut_end); left != 0; left &= left - 1) {
            const u32 lane = __ffs(left) - 1;
            const u8* source = reinterpret_cast<const u8*>(__shfl_sync(ALL_LANES, from, lane));
            copy_bytes(strip + from_lane(cut_start - low, lane), in_global(source),
                       from_lane(cut_end - cut_start, lane));
        }
        at = from_last_lane(end);
    }
}

}  // namespace

// A thread block for each record. A warp passes it through shared memory a strip at a time, so that
// it is read only once for its copy and its checksum.
extern "C" __global__ void __launch_bounds__(RECORD_WARPS* WARP)
    write_records(const Frame* __restrict__ frames, const Part* __restrict__ parts, u8* origin,
                  u64* checks) {
    extern __shared__ uint4 strips[];
    u8* const strip = reinterpret_cast<u8*>(strips) + warp_id() * STRIP_LEN;
    const Frame& frame = frames[blockIdx.x];
    u8* const record = origin + frame.offset;
    const u32 len = frame.head_len + frame.stored;
    u64 terms = 0;
#pragma unroll 1
    for (u32 low = warp_id() * STRIP_LEN; low < len; low += blockDim.x / WARP * STRIP_LEN) {
        const u32 size = min(STRIP_LEN, len - low), words = (size + 7) / 8;
        gather(frame, parts, record, low, low + size, strip);
        if (size + lane_id() < 8 * words) strip[size + lane_id()] = 0;
        __syncwarp();
        copy_bytes(record + low, strip, size);
#pragma unroll 4
        for (u32 i = lane_id(); i < words; i += WARP) {
            terms += checksum_term(low / 8 + i, reinterpret_cast<const u64*>(strip)[i]);
        }
        __syncwarp();
    }
    const u32 check = checksum_finish(block_terms(terms), frame.seed, len);
    if (threadIdx.x < CHECK_LEN) record[len + threadIdx.x] = check >> 8 * threadIdx.x;
    if (threadIdx.x == 0) tell_host(checks + blockIdx.x, check);
}

// A warp for each transfer.
extern "C" __global__ void __launch_bounds__(WARP) copy_all(const Transfer* transfers) {
    const Transfer transfer = transfers[blockIdx.x];
    copy_bytes(transfer.to, transfer.from, transfer.len);
}
