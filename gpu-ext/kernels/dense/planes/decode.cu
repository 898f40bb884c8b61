// Checks and decodes blocks of the `planes` kind (spec/apz-planes.md). A thread block has a block,
// and a warp one of its segments.
//
// There is a pass over the values for each rANS plane, and the first also takes the other planes.
// Weights need only one. Theirs sums the raw planes for the checksum, so that memory is read once.
// ptx: 75 90

#include "dense/planes/deltas.cuh"
#include "dense/planes/tile.cuh"
#include "dense/records.cuh"
#include "entropy/rans.cuh"

#ifndef BLOCKS_EACH
#define BLOCKS_EACH 9
#endif

namespace {

constexpr u32 STATES_LEN = 4 * WARP;

struct Shared {
    SlotTable table;
    Payload payload;
    Rule parsed, broken;  // of the payload, and of the plane that is being opened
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

// The rANS states of a warp's segment.
struct Segment {
    Refills refills;
    u32 state, words_len;

    DEVICE Segment(Shared& shared, const u8* record, Span span)
        : refills(shared.warps[warp_id()].refills, {record + span.at + STATES_LEN - 4, span.len - STATES_LEN + 4}),
          state(load_le(record + span.at + 4 * lane_id())),
          words_len(span.len - STATES_LEN) {}

    // Decodes it from `start` to `end`, and has `write(bytes, start, len)` take each tile. With
    // `IS_WHOLE`, no tile is short. Returns whether the segment is sound.
    template <bool IS_WHOLE, typename Write>
    DEVICE bool decode(Shared& shared, u32 start, u32 end, Write write) {
        u8* const tile = shared.warps[warp_id()].tile;
        if (any_lane(state < LOWEST_STATE)) return false;
#pragma unroll 1
        for (; start < end; start += TILE) {
            const u32 len = IS_WHOLE ? TILE : min(TILE, end - start);
            state = decode_symbols(shared.table, refills, state, tile, len);
            __syncwarp();
            write(tile, start, len);
            __syncwarp();
        }
        return 2 * refills.used() == words_len && !any_lane(state != LOWEST_STATE);
    }
};

// Whether the block takes the fast path for weights of this width.
template <u32 W>
DEVICE bool is_weights(const Payload& payload, const u8* out) {
    return Mantissas<W>::suit(payload) && payload.count % TILE == 0 && misalignment(out, 8) == 0;
}

// Has a warp do its part of a `pass`. Returns whether its segment is sound.
DEVICE bool run_pass(Shared& shared, const Pass& pass, bool sums, u64& sum) {
    const Payload& payload = shared.payload;
    const u32 start = warp_id() * SEGMENT_LEN, end = min(start + SEGMENT_LEN, payload.count);
    if (start >= end) return true;
    const auto write = [&](const u8* decoded, u32 start, u32 len) {
        with_width(payload.width, [&](auto width) { pass.write<decltype(width)::value>(decoded, start, len); });
    };
    if (!pass.coded) return write(nullptr, start, end - start), true;
    Segment segment(shared, pass.record, shared.segments[warp_id()]);
    const auto decode_weights = [&](auto mantissas) {
        return segment.decode<true>(shared, start, end, [&](const u8* exponents, u32 start, u32) {
            if (start + TILE < end) mantissas.prefetch(start + TILE);
            mantissas.write(exponents, start, pass.out);
            if (sums) sum += mantissas.terms(start);
        });
    };
    if (is_weights<2>(payload, pass.out)) return decode_weights(Mantissas<2>(payload, pass.record));
    if (is_weights<4>(payload, pass.out)) return decode_weights(Mantissas<4>(payload, pass.record));
    return segment.decode<false>(shared, start, end, write);
}

// This thread's terms of the record, but for those that the path for weights adds.
DEVICE u64 first_terms(const Payload& payload, Slice record, const u8* out) {
    const u32 later = is_weights<2>(payload, out) || is_weights<4>(payload, out) ? payload.width - 1 : 0;
    u64 sum = 0;
#pragma unroll 1
    for (u32 plane = 0, word = 0; plane <= later; plane++) {
        const u32 end = plane == later ? record.len : payload.planes[plane].at / 8 * 8;
        const Slice between{record.bytes + 8 * word, end - 8 * word};
        if (between.len > 0) sum += checksum_share(between, threadIdx.x, blockDim.x, word);
        word = (end + payload.count) / 8;
    }
    return sum;
}

// Decodes a block whose payload is parsed. With `sums`, it adds to `sum` what `first_terms` left.
DEVICE Rule decode_values(Shared& shared, const u8* record, u8* out, bool sums, u64& sum) {
    const Payload& payload = shared.payload;
    u32 left = payload.coded;
    do {
        const u32 coded = left & -left;
        const Pass pass{payload, record, out, coded, left == payload.coded, left == coded};
        if (coded) {
            if (warp_id() == 0) {
                const Rule broken = open_plane(shared, record, payload.planes[highest_bit(coded)]);
                if (lane_id() == 0) shared.broken = broken;
            }
            __syncthreads();
            if (shared.broken != OK) return shared.broken;
            shared.table.fill(shared.start.frequencies, shared.symbol_count);
            __syncthreads();
        }
        if (__syncthreads_or(!run_pass(shared, pass, sums, sum))) return J4;
        left -= coded;
    } while (left != 0);
#pragma unroll 1
    for (u32 i = 0; i < payload.transform.deltas; i++) {
        with_width(payload.width, [&](auto width) {
            constexpr u32 W = decltype(width)::value;
            accumulate<W>(out, payload.count, payload.transform.strides[i], i == 0 ? BIAS<W> : 0);
        });
        __syncthreads();
    }
    return OK;
}

// With `sums`, `sum` becomes this thread's terms of the record's checksum, unless a rule is broken.
DEVICE Rule decode_block(Shared& shared, const Blocks& blocks, const BlockJob& job, bool sums,
                         u64& sum) {
    const Slice record = covered(blocks, job);
    if (threadIdx.x == 0) {
        shared.parsed = shared.payload.parse(record, record.len - job.payload.len, job.len);
    }
    __syncthreads();
    if (shared.parsed != OK) return shared.parsed;
    if (sums) sum = first_terms(shared.payload, record, job.out);
    return decode_values(shared, in_global(record.bytes), in_global(job.out), sums, sum);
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
