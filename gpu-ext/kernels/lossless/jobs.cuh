// What the host tells the lossless kernels, and how they answer. src/lossless/jobs.rs mirrors it.
//
// Each piece, chunk and block is the job of one warp, which is a thread block of its own. The host
// has checked that every stored range lies in the archive; what those bytes say is untrusted.
#pragma once

#include "common/warp.cuh"

constexpr u32 NONE = 0xFFFFFFFF;
// The thread blocks that a multiprocessor can hold; kernels keep to the registers for that many.
constexpr u32 WARPS_EACH = __CUDA_ARCH__ >= 900 ? 32 : 16;

DEVICE u32 lanes_below() { return (1u << lane_id()) - 1; }
DEVICE u32 lanes_up_to() { return (2u << lane_id()) - 1; }
DEVICE u32 lanes_with(bool holds) { return __ballot_sync(ALL_LANES, holds); }
DEVICE bool any_lane(bool holds) { return __any_sync(ALL_LANES, holds); }
DEVICE u32 from_lane(u32 value, u32 lane) { return __shfl_sync(ALL_LANES, value, lane); }
DEVICE u32 from_last_lane(u32 value) { return from_lane(value, WARP - 1); }
DEVICE u32 highest_bit(u32 value) { return 31 - __clz(value); }
// How many of `lanes` come before this one.
DEVICE u32 rank_in(u32 lanes) { return __popc(lanes & lanes_below()); }

// The compiler cannot tell where a pointer from an array of parameters leads. Its accesses would
// have to keep their order with those of shared memory.
template <typename T>
DEVICE T* in_global(T* pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

// A refusal rule of spec/acepx2.md: the two characters of its name.
enum Rule : u32 {
    OK = 0,
    M1 = 'M' << 8 | '1',
    M2,
    M3,
    M4,
    M5,
    F3 = 'F' << 8 | '3',
    F4,
    F5,
    F6,
    O2 = 'O' << 8 | '2',
    O3,
    R1 = 'R' << 8 | '1',
    R2,
    R3,
    R4,
    X1 = 'X' << 8 | '1',
    Z1 = 'Z' << 8 | '1',
};

// The rule that the lowest lane found broken.
DEVICE Rule first_broken(Rule rule) {
    const u32 lanes = lanes_with(rule != OK);
    return lanes == 0 ? OK : Rule(from_lane(rule, __ffs(lanes) - 1));
}

// Where decoding failed. A stage works on what the earlier ones made, so the earliest is the cause.
enum class Stage : u32 { WINDOW, PIECE, FRAME, PACK, BLOCK, CHECKSUM, HASH };

struct Status {
    u32 flags;  // ACEAPEX's status bits
    u32 unused;
    u64 first;  // the complement of the least (stage, unit, rule)

    DEVICE void report(Stage stage, u32 unit, Rule rule) {
        constexpr u64 FLAG_OF_STAGE = 0x10'10'08'02'04'01'40;
        atomicOr(&flags, u32(FLAG_OF_STAGE >> 8 * u32(stage) & 0xFF));
        atomicMax(&first, ~(u64(stage) << 48 | u64(unit) << 16 | rule));
    }
};

// The blocks or chunks that a call needs. Their results lie in scratch in rising order, so
// neighbours stay neighbours. A list lies in scratch too, where another stream could overwrite it,
// so nothing read from it may lead out of bounds.
struct Selection {
    const u32* list;     // null: the units from `first` on; else the units, then NONE
    const uint2* marks;  // with a list: 32 units' bits, and the count of those before
    u32 first;           // with a list: how many units there are
    u32 count;

    DEVICE u32 unit(u32 slot) const {
        if (!list) return first + slot;
        const u32 unit = list[slot];
        return unit < first ? unit : NONE;
    }

    // Where `len` bytes from `position` lie among the results, if each unit has `size` bytes.
    DEVICE u64 locate(u64 position, u32 len, u32 size) const {
        if (!list) return position - u64(first) * size;
        const u32 unit = position / size;
        const uint2 word = marks[unit / 32];
        const u32 slot = word.y + __popc(word.x & ((1u << unit % 32) - 1));
        return min(position - u64(unit - slot) * size, u64(count) * size - len);
    }
};

// One entropy-coded run of bytes.
struct Piece {
    // Of a zstd frame the piece is the blocks and the checksum, if it has one.
    enum Kind : u32 { ABSENT, RAW, RANS, FRAME, SUMMED_FRAME, REFUSED };

    u64 at;  // in the file
    u32 stored;
    u32 len;  // REFUSED: the rule that the planner found broken
    u32 to;   // a pack's piece: where it goes among the pack's parts
    Kind kind;
};

struct Chunk {
    enum Kind : u32 { PLAIN, PACK, OPEN_PACK };

    Piece pieces[4];  // a pack: bases, case, gaps, values
    u64 parts_at;     // the room that the parts of all earlier chunks take
    u32 len;
    Kind kind;
};

// The selected chunks of one of the four streams.
struct Stream {
    Selection selection;
    const Chunk* chunks;
    const u8* file;  // where the file's first byte would be
    u8* decoded;
    u8* parts;
    u32 chunk_size;
    u32 parts_size;  // the most that one chunk's parts take

    DEVICE u8* chunk_out(u32 slot) const { return decoded + u64(slot) * chunk_size; }

    DEVICE u8* piece_out(u32 slot, const Chunk& chunk, const Piece& piece) const {
        if (chunk.kind == Chunk::PLAIN) return chunk_out(slot);
        if (selection.list) return parts + u64(slot) * parts_size + piece.to;
        return parts + (chunk.parts_at - chunks[selection.first].parts_at) + piece.to;
    }
};

enum StreamName : u32 { LIT, OFF, LEN, CMD, STREAMS };

struct Streams {
    Stream of[STREAMS];
};

struct PieceJob {
    Piece piece;
    const u8* body;
    u8* out;
    u32 chunk;
    bool is_part;
};

// The piece of this thread block. The grid holds each stream's first pieces, which are the long
// jobs, and then the packs' other three.
DEVICE PieceJob piece_job(const Streams& streams) {
    u32 slot = blockIdx.x, name = LIT, part = 0;
    for (; name < STREAMS && slot >= streams.of[name].selection.count; name++) {
        slot -= streams.of[name].selection.count;
    }
    if (name == STREAMS) {
        name = LIT;
        part = 1 + slot % 3;
        slot /= 3;
    }
    const Stream& stream = streams.of[name];
    const u32 unit = stream.selection.unit(slot);
    if (unit == NONE) return {};
    const Chunk& chunk = stream.chunks[unit];
    const Piece piece = chunk.pieces[part];
    const bool is_part = chunk.kind != Chunk::PLAIN;
    return {piece, stream.file + piece.at, stream.piece_out(slot, chunk, piece), unit, is_part};
}
