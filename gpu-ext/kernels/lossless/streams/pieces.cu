// Decodes raw and rANS pieces.
// ptx: 75 90

#include "entropy/rans.cuh"
#include "lossless/streams/pieces.cuh"

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    decode_pieces(const __grid_constant__ ChunkStreams streams, Status* status) {
    __shared__ RansShared shared;
    const PieceJob job = piece_job(streams);
    const Piece& piece = job.piece;
    if (piece.kind == PieceKind::ABSENT) return;
    const u8* body = in_global(job.body);
    u8* out = in_global(job.out);
    Rule broken = OK;
    if (piece.kind == PieceKind::RANS) {
        broken = decode_rans(shared, body, piece.stored, out, piece.len);
    }
    // Packs read their raw parts in the archive.
    if (piece.kind == PieceKind::RAW && !job.is_part) copy_bytes(out, body, piece.len);
    if (piece.kind == PieceKind::REFUSED) broken = Rule(piece.len);
    if (broken != OK && lane_id() == 0) report(status, Stage::PIECE, job.chunk, broken);
}
