// Which piece a thread block decodes, and where pieces go.
#pragma once

#include "abi/lossless.cuh"
#include "call/jobs.cuh"

// A selected chunk of a stream.
struct ChunkJob {
    const ChunkStream& stream;
    u32 slot;
    u32 unit = unit_in(stream.selection, slot);  // NONE if the slot has no chunk

    DEVICE const Chunk& chunk() const { return stream.chunks[unit]; }
    DEVICE bool has_parts() const { return stream.parts_size > 0; }

    // Its room in scratch: the decoded chunk, or in a stream with packs its parts.
    DEVICE u8* room() const {
        if (!has_parts()) return in_global(stream.decoded + u64(slot) * stream.chunk_size);
        if (stream.selection.list) return in_global(stream.parts + u64(slot) * stream.parts_size);
        const u64 before = stream.chunks[stream.selection.first].parts_at;
        return in_global(stream.parts + (chunk().parts_at - before));
    }

    DEVICE const u8* body(const Piece& piece) const { return in_global(stream.file + piece.at); }
    DEVICE u8* out(const Piece& piece) const { return room() + piece.to; }

    // A decoded part. Raw ones are read in the archive.
    DEVICE Slice part(u32 number) const {
        const Piece& piece = chunk().pieces[number];
        return {piece.kind == PieceKind::RAW ? body(piece) : out(piece), piece.len};
    }
};

struct PieceJob : ChunkJob {
    u32 number;

    DEVICE Piece piece() const { return unit == NONE ? Piece{} : chunk().pieces[number]; }
};

// The piece of this thread block. The grid holds each stream's first pieces, which are the long
// jobs, and then the packs' other three.
DEVICE PieceJob piece_job(const ChunkStreams& streams) {
    u32 slot = blockIdx.x, name = LIT, number = 0;
    for (; name < STREAMS && slot >= streams.of[name].selection.count; name++) {
        slot -= streams.of[name].selection.count;
    }
    if (name == STREAMS) {
        name = LIT;
        number = 1 + slot % 3;
        slot /= 3;
    }
    return {{streams.of[name], slot}, number};
}
