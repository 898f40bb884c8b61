// Decodes raw and rANS pieces, and lists the positions of open DNA packs.
// ptx: 75 90

#include "entropy/rans.cuh"
#include "lossless/streams/packs/positions.cuh"

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    decode_pieces(const __grid_constant__ ChunkStreams streams, Status* status) {
    __shared__ union {
        RansShared rans;
        ByteView::Shared gaps;
    } shared;
    const PieceJob job = piece_job(streams);
    const Piece piece = job.piece();
    if (piece.kind == PieceKind::ABSENT) return;
    Rule broken = OK;
    if (piece.kind == PieceKind::RANS) {
        broken = decode_rans(shared.rans, job.body(piece), piece.stored, job.out(piece), piece.len);
    }
    if (piece.kind == PieceKind::RAW && !job.has_parts()) {
        copy_bytes(job.out(piece), job.body(piece), piece.len);
    }
    if (piece.kind == PieceKind::REFUSED) broken = Rule(piece.len);
    if (broken != OK && lane_id() == 0) report(status, Stage::PIECE, job.unit, broken);

    if (piece.most == 0 || job.chunk().kind != ChunkKind::OPEN_DNA_PACK) return;
    broken = list_lebs(job, shared.gaps);
    if (broken != OK && lane_id() == 0) report(status, Stage::PACK, job.unit, broken);
}
