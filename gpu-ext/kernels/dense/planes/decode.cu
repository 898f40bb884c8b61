// Checks and decodes blocks of the `planes` kind (spec/apz-planes.md). A thread block has a block,
// and a warp one of its segments.
//
// There is a pass over the values for each rANS plane, and weights have only one. The first pass
// also takes the other planes, and sums the raw ones for the checksum while they are in the cache.
// ptx: 75 90

#include "common/cache.cuh"
#include "dense/planes/deltas.cuh"
#include "dense/planes/payload.cuh"
#include "dense/records.cuh"
#include "entropy/rans.cuh"

#ifndef BLOCKS_EACH
#define BLOCKS_EACH 9
#endif
#ifndef AHEAD
#define AHEAD 0
#endif

namespace {

// The values that a warp decodes and then writes.
constexpr u32 TILE = WARP * VECTOR_LEN;
constexpr u32 STATES_LEN = 4 * WARP;

struct Shared {
    SlotTable table;
    Payload payload;
    Rule broken;
    Span segments[MAX_SEGMENTS];  // the states and the words of each
    u32 symbol_count;
    union {
        struct {
            Frequencies frequencies;
            Frequencies::Work work;
        } start;
        struct {
            alignas(16) u8 tile[TILE];
            Refills::Shared refills;
        } warps[MAX_SEGMENTS];
    };
};

// Reads the table and finds the segments of a rANS plane. One warp makes the call.
DEVICE Rule open_plane(Shared& shared, const u8* record, Span plane) {
    if (plane.len <= BITMAP) return J3;
    u32 symbol_count;
    const u32 table_len =
        shared.start.frequencies.read(record + plane.at, plane.len, symbol_count, shared.start.work);
    if (table_len == 0 || symbol_count < 2) return J3;
    const u32 segments = (shared.payload.count + SEGMENT_LEN - 1) / SEGMENT_LEN;
    const u32 counts_at = plane.at + table_len, first = counts_at + 2 * segments;
    if (first > plane.at + plane.len) return J4;
    const bool is_mine = lane_id() < segments;
    const u32 len = is_mine ? STATES_LEN + 2 * load_le(record + counts_at + 2 * lane_id(), 2) : 0;
    const u32 end = first + warp_prefix_sum(len);
    if (is_mine) shared.segments[lane_id()] = {end - len, len};
    if (lane_id() == 0) shared.symbol_count = symbol_count;
    return from_last_lane(end) == plane.at + plane.len ? OK : J4;
}

// One pass of a warp over its segment.
template <u32 W>
struct Pass {
    const Payload& payload;
    Slice record;
    u8* out;
    u32 coded;  // the bit of the plane that it decodes, if any
    bool is_first, is_last, sums;

    // Writes the `len` values from `start` on. `tile` has their bytes of the decoded plane.
    DEVICE void write(const u8* tile, u32 start, u32 len) const {
        constexpr u32 VALUES = Vector<W>::VALUES;
#pragma unroll(W <= 2 ? W : 1)
        for (u32 i = VALUES * lane_id(), end = i + TILE; i < end; i += VALUES * WARP) {
            if (i >= len) break;
            Vector<W> vector;
#pragma unroll
            for (u32 p = 0; p < W; p++) {
                const u8* plane = record.bytes + payload.planes[p].at;
                if (coded >> p & 1) {
                    const u32* words = reinterpret_cast<const u32*>(tile + i / 4 * 4);
                    vector.set_plane(p, [&](u32 j) { return words[j] >> (W == 8 ? 8 * (i % 4) : 0); });
                } else if (is_first && payload.raw >> p & 1) {
                    // The record's checksum follows its last plane.
                    const Words words(plane + start + i, len == TILE ? VALUES + CHECK_LEN : len - i);
                    vector.set_plane(p, [&](u32 j) { return words[j]; });
                } else if (is_first && !(payload.coded >> p & 1)) {
                    vector.set_plane(p, [&](u32) { return *plane * 0x01010101u; });
                }
            }
            vector.join();
            u8* place = out + W * (start + i);
            if (!is_first) {
                const auto earlier = Vector<W>::load(place, W * (len - i));
#pragma unroll
                for (u32 j = 0; j < 4; j++) vector.words[j] |= earlier.words[j];
            }
            if (is_last && payload.transform.is_rotated) vector.unrotate();
            vector.store(place, W * (len - i));
        }
    }

    // This lane's terms of the raw planes in the whole tile at `start`.
    DEVICE u64 terms(u32 start) const {
        u64 sum = 0;
        for (u32 raw = payload.raw; raw != 0; raw &= raw - 1) {
            const u32 word = (payload.planes[__ffs(raw) - 1].at + start) / 8 + 2 * lane_id();
            const u8* bytes = record.bytes + 8 * word;
            if (AHEAD && 8 * word + AHEAD < record.len) prefetch(bytes + AHEAD);
            uint4 all;
            if (8 * word + 2 * VECTOR_LEN <= record.len) {
                all = Straddle::load(bytes).from(misalignment(bytes, 16));
            } else {
                const auto [a, b, c, d] = Vector<W>::load(bytes, VECTOR_LEN).words;
                all = make_uint4(a, b, c, d);
            }
            sum += checksum_term(word, u64(all.y) << 32 | all.x) +
                   checksum_term(word + 1, u64(all.w) << 32 | all.z);
        }
        return sum;
    }

    // Returns whether the segment is sound.
    DEVICE bool run(Shared& shared, u64& sum) const {
        const u32 first = warp_id() * SEGMENT_LEN, end = min(first + SEGMENT_LEN, payload.count);
        if (first >= end) return true;
        auto& [tile, ring] = shared.warps[warp_id()];
        // Without a plane to decode, the refills are never used, and only need something to load.
        const Span segment = coded ? shared.segments[warp_id()] : Span{0, STATES_LEN};
        const u32 words_len = segment.len - STATES_LEN;
        const u8* states = record.bytes + segment.at;
        u32 state = coded ? load_le(states + 4 * lane_id()) : LOWEST_STATE;
        if (any_lane(state < LOWEST_STATE)) return false;
        Refills refills(ring, {coded ? states + STATES_LEN - 4 : states, words_len + 4});
        for (u32 start = first; start < end; start += TILE) {
            const u32 len = min(TILE, end - start);
            if (sums && len == TILE) sum += terms(start);
            if (coded) state = decode_symbols(shared.table, refills, state, tile, len);
            __syncwarp();
            if (len == TILE) {
                write(tile, start, TILE);
            } else {
                write(tile, start, len);
            }
            __syncwarp();
        }
        return 2 * refills.used() == words_len && !any_lane(state != LOWEST_STATE);
    }
};

// This thread's terms of all that `Pass::terms` leaves out.
DEVICE u64 other_terms(const Payload& payload, Slice record) {
    u64 sum = 0;
#pragma unroll 1
    for (u32 raw = payload.raw, word = 0;; raw &= raw - 1) {
        const u32 end = raw == 0 ? record.len : payload.planes[__ffs(raw) - 1].at / 8 * 8;
        const Slice between{record.bytes + 8 * word, end - 8 * word};
        if (between.len > 0) sum += checksum_share(between, threadIdx.x, blockDim.x, word);
        if (raw == 0) return sum;
        word = (end + payload.count / TILE * TILE) / 8;
    }
}

// Decodes a block whose payload is parsed. With `sums`, it adds this thread's terms to `sum`.
template <u32 W>
DEVICE Rule decode_values(Shared& shared, Slice record, u8* out, bool sums, u64& sum) {
    const Payload& payload = shared.payload;
    u32 left = payload.coded;
    do {
        const u32 coded = left & -left;
        const bool is_first = left == payload.coded;
        left -= coded;
        if (coded) {
            if (warp_id() == 0) {
                const Rule broken = open_plane(shared, record.bytes, payload.planes[highest_bit(coded)]);
                if (lane_id() == 0) shared.broken = broken;
            }
            __syncthreads();
            if (shared.broken != OK) return shared.broken;
            shared.table.fill(shared.start.frequencies, shared.symbol_count);
            __syncthreads();
        }
        const Pass<W> pass{payload, record, out, coded, is_first, left == 0, sums && is_first};
        if (__syncthreads_or(!pass.run(shared, sum))) return J4;
    } while (left != 0);
#pragma unroll 1
    for (u32 i = 0; i < payload.transform.deltas; i++) {
        accumulate<W>(out, payload.count, payload.transform.strides[i], i == 0 ? BIAS<W> : 0);
        __syncthreads();
    }
    return OK;
}

DEVICE Rule decode_block(Shared& shared, const Blocks& blocks, const BlockJob& job, bool sums,
                         u64& sum) {
    const Slice record = covered(blocks, job);
    Rule broken = OK;
    if (threadIdx.x == 0) {
        broken = shared.payload.parse(record, record.len - job.payload.len, job.len);
    }
    if (__syncthreads_or(broken != OK)) return threadIdx.x == 0 ? broken : J1;
    if (sums) sum = other_terms(shared.payload, record);
    return with_width(shared.payload.width, [&](auto width) {
        return decode_values<width>(shared, record, job.out, sums, sum);
    });
}

}  // namespace

extern "C" __global__ void __launch_bounds__(DECODER_THREADS, __CUDA_ARCH__ >= 900 ? BLOCKS_EACH : 2)
    decode_planes(const Blocks blocks, const Checks checks, Status* status) {
    __shared__ Shared shared;
    bool is_checked = checks.known == 0;
    if (const BlockJob job(blocks, blockIdx.x); job.is_of(PLANES)) {
        u64 sum = 0;
        const Rule broken = decode_block(shared, blocks, job, checks.verifies, sum);
        // Finding the job again is cheaper than keeping it in registers.
        const BlockJob same(blocks, blockIdx.x);
        is_checked |= broken == OK && (!checks.verifies || has_sum(blocks, same, sum));
        if (warp_id() == 0) same.finish(blocks, broken, status);
    }
    if (!is_checked) check_record(blocks, blockIdx.x, checks, status);
}
