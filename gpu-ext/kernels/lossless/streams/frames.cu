// Decodes zstd frames (RFC 8878, without dictionaries). The host has read their headers.
// ptx: 75 90

#include "common/xxhash.cuh"
#include "lossless/streams/packs/positions.cuh"
#include "lossless/streams/zstd/huffman.cuh"
#include "lossless/streams/zstd/sequences.cuh"

namespace {

constexpr u32 MAX_BLOCK = 128 << 10;

// A block's literals section.
struct Literals {
    enum Kind : u32 { RAW, RUN, CODED, SAME_TREE };

    Kind kind;
    u32 count;
    Slice body;
    bool is_single_stream;

    // Takes the section from the front of `input`.
    DEVICE bool read(Slice& input) {
        if (input.len == 0) return false;
        kind = Kind(input.bytes[0] & 3);
        const u32 format = input.bytes[0] >> 2 & 3;
        const u32 head_len = kind >= CODED ? max(format + 2, 3u) : format % 2 ? 2 + format / 2 : 1;
        if (head_len > input.len) return false;
        const u32 head = load_le(input.bytes, min(head_len, 4u));
        if (kind >= CODED) {
            const u32 width = 4 * head_len - 2, fifth = head_len == 5 ? input.bytes[4] : 0;
            count = low_bits(head >> 4, width);
            body.len = head >> (4 + width) | fifth << 10;
        } else {
            count = head >> (head_len == 1 ? 3 : 4);
            body.len = kind == RUN ? 1 : count;
        }
        is_single_stream = format == 0;
        body.bytes = input.bytes + head_len;
        if (count > MAX_BLOCK || body.len > input.len - head_len) return false;
        input.skip(head_len + body.len);
        return true;
    }

    DEVICE bool decode(Huffman& huffman, u8* out) {
        if (kind == RAW) copy_bytes(out, body.bytes, count);
        if (kind == RUN) fill_bytes(out, body.bytes[0], count);
        if (kind < CODED) return true;
        const bool has_tree = kind == CODED ? huffman.read_tree(body) : huffman.has_tree();
        return has_tree && huffman.decode(body, is_single_stream, out, count);
    }
};

// Decodes a compressed block to `out + done`, and returns its length or NONE.
DEVICE u32 decode_block(Slice input, Huffman& huffman, Sequences& sequences, u8* out, u32 done,
                        u32 len) {
    Literals literals{{}, 0, input};
    if (input.len > MAX_BLOCK || !literals.read(input) || literals.count > len - done) return NONE;
    const u32 count = Sequences::read_count(input);
    if (count == NONE || (count == 0 && input.len != 0)) return NONE;
    // At the end of the frame's output the literals stay ahead of the bytes made from them.
    if (!literals.decode(huffman, out + (count == 0 ? done : len - literals.count))) return NONE;
    __syncwarp();
    if (count == 0) return literals.count;
    return sequences.decode(input, count, {out + done, done, len - done, literals.count});
}

DEVICE bool decode_frame(Slice input, bool is_summed, u8* out, u32 len) {
    __shared__ Huffman::Table codes;
    __shared__ Sequences::Tables tables;
    __shared__ union {
        Huffman::Work huffman;
        Sequences::Work sequences;
    } work;
    Huffman huffman(codes, work.huffman);
    Sequences sequences(tables, work.sequences);

    u32 done = 0;
    for (bool is_last = false; !is_last;) {
        enum { RAW, RUN, COMPRESSED };
        if (input.len < 3) return false;
        const u32 head = load_le(input.bytes, 3), kind = head >> 1 & 3;
        const u32 stored = kind == RUN ? 1 : head >> 3;
        input.skip(3);
        if (kind > COMPRESSED || stored > input.len) return false;
        const u32 size = kind == COMPRESSED
                             ? decode_block(input.first(stored), huffman, sequences, out, done, len)
                             : head >> 3;
        if (size > len - done) return false;
        if (kind == RAW) copy_bytes(out + done, input.bytes, size);
        if (kind == RUN) fill_bytes(out + done, input.bytes[0], size);
        __syncwarp();
        input.skip(stored);
        done += size;
        is_last = head & 1;
    }
    if (done != len) return false;
    return !is_summed || (input.len == 4 && load_le(input.bytes) == u32(xxh64(out, len)));
}

}  // namespace

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH / 2)
    decode_frames(const __grid_constant__ ChunkStreams streams, Status* status) {
    const PieceJob job = piece_job(streams);
    const Piece piece = job.piece();
    const bool is_summed = piece.kind == PieceKind::SUMMED_ZSTD;
    if (piece.kind != PieceKind::ZSTD && !is_summed) return;
    const Slice input{job.body(piece), piece.stored};
    const bool is_good = decode_frame(input, is_summed, job.out(piece), piece.len);
    if (!is_good && lane_id() == 0) report(status, Stage::FRAME, job.unit, Z1);
    if (piece.most > 0) list_words(job);
}
