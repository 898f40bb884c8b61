// Checks and decodes blocks of the `planes` kind (spec/apz-planes.md). A thread block has a block,
// and a warp one of its segments.
//
// There is a pass over the values for each rANS plane, and the first also takes the other planes.
// Weights need only one. Theirs sums the raw planes for the checksum, so that memory is read once.
// ptx: 75 90

#include "dense/planes/deltas.cuh"
#include "dense/planes/tile.cuh"
#include "dense/planes/weights.cuh"
#include "dense/records.cuh"
#include "entropy/rans.cuh"

namespace {

constexpr u32 STATES_LEN = 4 * WARP;

struct Shared {
    SlotTable table;
    BlockJob job;
    Slice record;
    Payload payload;
    Rule parsed, broken;          // of the payload, and of the plane that is being opened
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
    const u32 table_len = shared.start.frequencies.read(record + plane.at, plane.len, symbol_count,
                                                        shared.start.work);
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
class Segment {
    Shared& shared;
    Refills refills;
    u32 state;

    DEVICE Span span() const { return shared.segments[warp_id()]; }
    DEVICE const u8* start() const { return in_global(shared.record.bytes) + span().at; }

public:
    DEVICE explicit Segment(Shared& shared)
        : shared(shared),
          refills(shared.warps[warp_id()].refills,
                  {start() + STATES_LEN - 4, span().len - STATES_LEN + 4}),
          state(load_le(start() + 4 * lane_id())) {}

    DEVICE bool starts_well() const { return !any_lane(state < LOWEST_STATE); }

    DEVICE bool ends_well() const {
        return STATES_LEN + 2 * refills.used() == span().len && !any_lane(state != LOWEST_STATE);
    }

    // Its next `len` bytes, up to a tile.
    DEVICE const u8* decode(u32 len) {
        u8* const tile = shared.warps[warp_id()].tile;
        __syncwarp();
        state = decode_symbols(shared.table, refills, state, tile, len);
        __syncwarp();
        return tile;
    }
};

// Writes the weights from `start` to `end`, and returns this lane's checksum terms of their raw
// planes.
template <u32 W>
DEVICE u64 write_weights(Shared& shared, Segment& segment, u32 start, u32 end) {
    Mantissas<W> mantissas(shared.payload, in_global(shared.record.bytes), start);
    u8* out = in_global(shared.job.out) + W * (start + 8 * lane_id());
    u64 terms = 0;
#pragma unroll 1
    for (u32 rows = (end - start) / ROW; rows > 0; rows--, out += W * ROW) {
        mantissas.load();
        terms +=
            mantissas.write(reinterpret_cast<const uint2*>(segment.decode(ROW))[lane_id()], out);
    }
    return terms;
}

// Has a warp do its part of a `pass`. Returns whether its segment is sound.
DEVICE bool run_pass(Shared& shared, const Pass& pass, u64& sum) {
    const Payload& payload = shared.payload;
    const u32 start = warp_id() * SEGMENT_LEN, end = min(start + SEGMENT_LEN, payload.count);
    if (start >= end) return true;
    const auto write = [&](const u8* decoded, u32 start, u32 len) {
        with_width(payload.width,
                   [&](auto width) { pass.write<decltype(width)::value>(decoded, start, len); });
    };
    if (!pass.coded) return write(nullptr, start, end - start), true;
    Segment segment(shared);
    if (!segment.starts_well()) return false;
    if (is_weights(payload, pass.out)) {
        sum += payload.width == 2 ? write_weights<2>(shared, segment, start, end)
                                  : write_weights<4>(shared, segment, start, end);
    } else {
#pragma unroll 1
        for (u32 at = start; at < end; at += TILE) {
            write(segment.decode(min(TILE, end - at)), at, min(TILE, end - at));
        }
    }
    return segment.ends_well();
}

// This thread's terms of the record, but for those that `write_weights` adds. All warps but the
// first make the call.
DEVICE u64 other_terms(const Shared& shared) {
    const Payload& payload = shared.payload;
    const Slice record{in_global(shared.record.bytes), shared.record.len};
    const u32 skipped = is_weights(payload, shared.job.out) ? payload.width - 1 : 0;
    u64 sum = 0;
#pragma unroll 1
    for (u32 plane = 0, word = 0; plane <= skipped; plane++) {
        const u32 end = plane == skipped
                            ? record.len
                            : 8 * first_summed_word(record.bytes, payload.planes[plane].at);
        const Slice between{record.bytes + 8 * word, end - 8 * word};
        if (between.len > 0)
            sum += checksum_share(between, threadIdx.x - WARP, DECODER_THREADS - WARP, word);
        word = (end + payload.count) / 8;
    }
    return sum;
}

// Decodes a block whose payload is parsed. With `sums`, `sum` becomes this thread's terms of the
// record's checksum, unless a rule is broken.
DEVICE Rule decode_values(Shared& shared, bool sums, u64& sum) {
    const Payload& payload = shared.payload;
    u32 left = payload.coded;
    do {
        const u32 coded = left & -left;
        if (warp_id() == 0 && coded) {
            const Rule broken = open_plane(shared, in_global(shared.record.bytes),
                                           payload.planes[highest_bit(coded)]);
            if (lane_id() == 0) shared.broken = broken;
        } else if (warp_id() > 0 && sums && left == payload.coded) {
            sum = other_terms(shared);
        }
        if (coded) {
            __syncthreads();
            if (shared.broken != OK) return shared.broken;
            shared.table.fill(shared.start.frequencies, shared.symbol_count);
            __syncthreads();
        }
        const Pass pass{payload, in_global(shared.record.bytes), in_global(shared.job.out),
                        coded,   left == payload.coded,          left == coded};
        if (__syncthreads_or(!run_pass(shared, pass, sum))) return J4;
        left -= coded;
    } while (left != 0);
#pragma unroll 1
    for (u32 i = 0; i < payload.transform.deltas; i++) {
        with_width(payload.width, [&](auto width) {
            constexpr u32 W = decltype(width)::value;
            accumulate<W>(in_global(shared.job.out), payload.count, payload.transform.strides[i],
                          i == 0 ? BIAS<W> : 0);
        });
        __syncthreads();
    }
    return OK;
}

}  // namespace

extern "C" __global__ void __launch_bounds__(DECODER_THREADS, __CUDA_ARCH__ >= 900 ? 8 : 2)
    decode_planes(const Blocks blocks, const Checks checks, Status* status) {
    // The job is here too, which leaves the registers to the loop over the symbols.
    __shared__ Shared shared;
    const BlockJob& job = shared.job;
    if (threadIdx.x == 0) {
        shared.job = BlockJob(blocks, blockIdx.x);
        if (job.is_of(PLANES)) {
            const Slice record = shared.record = covered(blocks, job);
            shared.parsed = shared.payload.parse(record, record.len - job.payload.len, job.len);
        }
    }
    __syncthreads();
    bool is_checked = checks.known == 0;
    if (job.is_of(PLANES)) {
        u64 sum = 0;
        const Rule broken =
            shared.parsed != OK ? shared.parsed : decode_values(shared, checks.verifies, sum);
        is_checked |= broken == OK && (!checks.verifies || has_sum(blocks, job, sum));
        if (warp_id() == 0) job.finish(blocks, broken, status);
    }
    if (!is_checked) check_record(blocks, blockIdx.x, checks, status);
}
