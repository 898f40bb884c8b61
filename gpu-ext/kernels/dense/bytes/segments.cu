// Decodes blocks of the `bytes` kind (spec/apz-bytes.md): a segment's pieces go to the block's
// scratch, and its commands run from there.
// ptx: 75 90

#include "abi/dense/bytes.cuh"
#include "dense/blocks.cuh"
#include "entropy/rans.cuh"
#include "lz/commands.cuh"
#include "lz/executor.cuh"

namespace {

constexpr u32 PIECES = 6;

// Reads distances from their three planes, which lie back to back. It lies in shared memory.
template <u32 WARPS>
class PlaneReader {
    Slice rest;  // of the low plane
    u32 stride;

public:
    // The calls are those of `LebReader`.
    DEVICE void open(Slice low) { rest = low, stride = low.len; }

    DEVICE void expect() const {
        const u32 at = COMMANDS_EACH * threadIdx.x;
#pragma unroll
        for (u32 plane = 0; plane < 3; plane++) {
            if (at < rest.len) prefetch_near(rest.bytes + plane * stride + at);
        }
    }

    DEVICE void read(u32 count, u32* numbers) {
        const Slice low{in_global(rest.bytes), rest.len};
        const u8 *middle = low.bytes + stride, *high = middle + stride;
#pragma unroll
        for (u32 turn = 0; turn < COMMANDS_EACH; turn++) {
            const u32 i = turn * Team<WARPS>::THREADS + threadIdx.x;
            numbers[i] = i < min(count, low.len) ? low.bytes[i] | middle[i] << 8 | high[i] << 16
                                                 : BAD_NUMBER;
        }
        Team<WARPS>::sync();
        if (threadIdx.x == 0) rest.skip(min(count, low.len));
    }
};

template <u32 WARPS>
union Shared {
    RansShared rans[WARPS < PIECES ? WARPS : PIECES];
    struct {
        typename Executor<WARPS>::Shared tile;
        typename Parser<WARPS, PlaneReader>::Shared queues;
    } lz;
};

// A segment that keeps the rules Y1 to Y5. Lane `i` has the sizes of piece `i`.
struct Segment {
    u32 size, own_len = 0, own_stored = 0;
    const u8* pieces;

    DEVICE u32 len(u32 piece) const { return from_lane(own_len, piece); }

    // Takes a segment off `fields`, in a block that lacks `left` bytes.
    DEVICE Rule parse(Fields& fields, u32 left) {
        // The three planes have one count, which is the third number.
        const u32 len_number = lane_id() == 0 ? 1 : lane_id() <= 3 ? 2 : lane_id() - 1;
        size = fields.leb(4);
#pragma unroll 1
        for (u32 number = 1; number < 5 + PIECES; number++) {
            const u32 value = fields.leb(4);
            if (lane_id() < PIECES && number == len_number) own_len = value;
            if (number == 5 + lane_id()) own_stored = value;
        }
        if (fields.is_cut) return Y1;
        if (size != left && (size < MIN_SIZE || size > left)) return Y2;
        const u32 decoded = warp_sum(own_len);
        if (decoded > min(size + size / 64, MAX_DECODED)) return Y3;
        if (len(PIECES - 1) == 0 && (len(0) != size || decoded != size)) return Y4;
        if (any_lane(own_stored > own_len || (own_stored == 0 && own_len > 0))) return Y5;
        pieces = fields.rest().bytes;
        fields.bytes(warp_sum(own_stored));
        return fields.is_cut || (size == left && fields.rest().len > 0) ? Y1 : OK;
    }

    // Writes the pieces back to back. The warps of a team take one each.
    template <u32 WARPS>
    DEVICE Rule decode_pieces(RansShared* shared, u8* to) const {
        const u32 own_at = warp_prefix_sum(own_stored) - own_stored;
        const u32 own_to = warp_prefix_sum(own_len) - own_len, warp = Team<WARPS>::warp();
        bool is_bad = false;
#pragma unroll 1
        for (u32 piece = warp; piece < PIECES && !is_bad; piece += WARPS) {
            const u32 count = len(piece), stored = from_lane(own_stored, piece);
            const u8* body = pieces + from_lane(own_at, piece);
            u8* out = to + from_lane(own_to, piece);
            if (stored == count) {
                copy_bytes(out, body, count);
            } else if (stored == 1) {
                fill_bytes(out, *body, count);
            } else {
                is_bad = decode_rans(shared[warp], body, stored, out, count) != OK;
            }
            __syncwarp();
        }
        return Team<WARPS>::any(is_bad) ? Y6 : OK;
    }
};

// How far a block has got.
struct Progress {
    u32 read = 0, written = 0;
};

// Decodes the next segment.
template <u32 WARPS>
DEVICE Rule decode_segment(const BlockJob& job, Progress& progress) {
    __shared__ Shared<WARPS> shared;
    Fields fields({in_global(job.payload.bytes), job.payload.len});
    fields.at = progress.read;
    const u32 start = progress.written;
    Segment segment;
    if (const Rule broken = segment.parse(fields, job.len - start)) return broken;
    progress = {fields.at, start + segment.size};

    u8 *out = in_global(job.out) + start, *literals = in_global(job.work) + LITERALS_AT;
    const u32 commands = segment.len(PIECES - 1);
    const Rule broken = segment.decode_pieces<WARPS>(shared.rans, commands ? literals : out);
    if (broken != OK || commands == 0) return broken;

    // The executor is fastest from an aligned place, so it writes a few bytes once more.
    const u32 lead = min(misalignment(out, 16), start);
    if (threadIdx.x < lead) (literals - lead)[threadIdx.x] = (out - lead)[threadIdx.x];
    const u32 literal_count = segment.len(0);
    const Slice low{literals + literal_count, segment.len(1)};
    const Slice lengths{low.bytes + 3 * low.len, segment.len(4)};
    Parser<WARPS, PlaneReader> parser(shared.lz.queues, low, lengths,
                                      {lengths.bytes + lengths.len, commands});
    Executor<WARPS> executor(shared.lz.tile, {out - lead, false}, literals - lead);
    const Extent extent{lead + segment.size, lead + literal_count, lead, start - lead};
    return run_commands(parser, executor, extent) == OK ? OK : Y7;
}

template <u32 WARPS>
DEVICE void decode(const Blocks& blocks, Status* status) {
    const BlockJob& job = Team<WARPS>::agree([&] { return BlockJob(blocks, blockIdx.x); });
    if (!job.is_of(BYTES)) return;
    Rule broken = OK;
    if (job.payload.len == job.len) {
        Team<WARPS>::copy(in_global(job.out), in_global(job.payload.bytes), job.len);
    } else {
        for (Progress progress; progress.written < job.len && broken == OK;) {
            broken = decode_segment<WARPS>(job, progress);
        }
    }
    job.finish<WARPS>(blocks, broken, status);
}

}  // namespace

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH * 5 / 8)
    decode_segments(const Blocks blocks, Status* status) {
    decode<1>(blocks, status);
}

extern "C" __global__ void __launch_bounds__(TEAM* WARP, WARPS_EACH / TEAM)
    share_segments(const Blocks blocks, Status* status) {
    decode<TEAM>(blocks, status);
}
