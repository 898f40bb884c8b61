// Which piece a thread block decodes, and where chunks and pieces go.
#pragma once

#include "abi/lossless.cuh"
#include "call/jobs.cuh"

DEVICE u8* chunk_out(const ChunkStream& stream, u32 slot) {
    return stream.decoded + u64(slot) * stream.chunk_size;
}

DEVICE u8* piece_out(const ChunkStream& stream, u32 slot, const Chunk& chunk, const Piece& piece) {
    if (chunk.kind == ChunkKind::PLAIN) return chunk_out(stream, slot);
    if (stream.selection.list) return stream.parts + u64(slot) * stream.parts_size + piece.to;
    return stream.parts + (chunk.parts_at - stream.chunks[stream.selection.first].parts_at) +
           piece.to;
}

struct PieceJob {
    Piece piece;
    const u8* body;
    u8* out;
    u32 chunk;
    bool is_part;
};

// The piece of this thread block. The grid holds each stream's first pieces, which are the long
// jobs, and then the packs' other three.
DEVICE PieceJob piece_job(const ChunkStreams& streams) {
    u32 slot = blockIdx.x, name = LIT, part = 0;
    for (; name < STREAMS && slot >= streams.of[name].selection.count; name++) {
        slot -= streams.of[name].selection.count;
    }
    if (name == STREAMS) {
        name = LIT;
        part = 1 + slot % 3;
        slot /= 3;
    }
    const ChunkStream& stream = streams.of[name];
    const u32 unit = unit_in(stream.selection, slot);
    if (unit == NONE) return {};
    const Chunk& chunk = stream.chunks[unit];
    const Piece piece = chunk.pieces[part];
    const bool is_part = chunk.kind != ChunkKind::PLAIN;
    return {piece, stream.file + piece.at, piece_out(stream, slot, chunk, piece), unit, is_part};
}
