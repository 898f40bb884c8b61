// Decodes blocks of the `bytes` kind (spec/apz-bytes.md): a segment's pieces go to the block's
// scratch, and its commands run from there.
// ptx: 75 90

#include "abi/dense/bytes.cuh"
#include "dense/blocks.cuh"
#include "entropy/rans.cuh"
#include "lz/commands.cuh"

namespace {

constexpr u32 PIECES = 6;

// Reads distances from their three planes, which lie back to back, one load ahead.
class Planes {
    Slice low;
    u32 at = 0, ahead[3];

    DEVICE void load() {
        if (at + lane_id() >= low.len) return;
#pragma unroll
        for (u32 i = 0; i < 3; i++) ahead[i] = low.bytes[i * low.len + at + lane_id()];
    }

public:
    DEVICE Planes(Slice low, u32*) : low(low), ahead{} { load(); }

    DEVICE bool is_done() const { return at >= low.len; }

    DEVICE Numbers next() {
        const Numbers numbers{at + lane_id() < low.len, ahead[0] | ahead[1] << 8 | ahead[2] << 16};
        at += WARP;
        load();
        return numbers;
    }
};

union Shared {
    RansShared rans;
    struct {
        Executor<1>::Shared tile;
        Parser<Planes>::Shared queues;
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

    // Writes the pieces back to back.
    DEVICE Rule decode_pieces(RansShared& shared, u8* out) const {
        const u8* body = pieces;
#pragma unroll 1
        for (u32 piece = 0; piece < PIECES; piece++) {
            const u32 count = len(piece), stored = from_lane(own_stored, piece);
            if (stored == count) {
                copy_bytes(out, body, count);
            } else if (stored == 1) {
                fill_bytes(out, *body, count);
            } else if (decode_rans(shared, body, stored, out, count) != OK) {
                return Y6;
            }
            body += stored, out += count;
            __syncwarp();
        }
        return OK;
    }
};

DEVICE Rule decode_block(Shared& shared, const BlockJob& job) {
    if (job.payload.len == job.len) {
        copy_bytes(job.out, job.payload.bytes, job.len);
        return OK;
    }
    Fields fields(job.payload);
    for (u32 start = 0; start < job.len;) {
        Segment segment;
        if (const Rule broken = segment.parse(fields, job.len - start)) return broken;
        u8 *out = job.out + start, *literals = job.work + LITERALS_AT;
        const u32 commands = segment.len(PIECES - 1);
        if (const Rule broken = segment.decode_pieces(shared.rans, commands ? literals : out)) {
            return broken;
        }
        if (commands > 0) {
            // The executor is fastest from an aligned place, so it writes a few bytes once more.
            const u32 lead = min(misalignment(out, 16), start);
            if (lane_id() < lead) (literals - lead)[lane_id()] = (out - lead)[lane_id()];
            const u32 literal_count = segment.len(0);
            const Slice low{literals + literal_count, segment.len(1)};
            const Slice lengths{low.bytes + 3 * low.len, segment.len(4)};
            Parser<Planes> parser(shared.lz.queues, low, lengths,
                                  {lengths.bytes + lengths.len, commands});
            Executor<1> executor(shared.lz.tile, out - lead, literals - lead, false);
            const Rule broken = run_commands(parser, executor, lead + literal_count,
                                             lead + segment.size, lead, start - lead);
            if (broken != OK) return Y7;
        }
        start += segment.size;
        __syncwarp();
    }
    return OK;
}

}  // namespace

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH * 5 / 8)
    decode_segments(const Blocks blocks, Status* status) {
    __shared__ Shared shared;
    const BlockJob job(blocks, blockIdx.x);
    if (!job.is_of(BYTES)) return;
    const Rule broken = decode_block(shared, job);
    // Finding the job again is cheaper than keeping it in registers.
    BlockJob(blocks, blockIdx.x).finish(blocks, broken, status);
}
