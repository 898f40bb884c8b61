// Decodes raw and rANS pieces.
// ptx: 75 90

#include "entropy/rans.cuh"
#include "lossless/streams/pieces.cuh"

namespace {

constexpr u32 STATES = 4 * WARP, WORD_COUNT = 4;

DEVICE Rule decode_rans(const u8* body, u32 stored, u8* out, u32 len) {
    __shared__ Model model;
    __shared__ union {
        Model::Work model;
        Refills::Shared refills;
    } work;
    if (stored < BITMAP + STATES + WORD_COUNT) return R1;
    u32 symbol_count;
    const u32 states_at = model.read(body, stored, symbol_count, work.model),
              count_at = states_at + STATES;
    if (states_at == 0 || count_at + WORD_COUNT > stored) return R1;
    u32 state = load_le(body + states_at + 4 * lane_id());
    const u32 word_count = load_le(body + count_at);
    if (any_lane(state < LOWEST_STATE)) return R2;
    if (2 * u64(word_count) != stored - count_at - WORD_COUNT) return R3;

    Refills refills(work.refills, body + count_at, stored - count_at);
    if (symbol_count == 1) {
        // A symbol that owns every slot leaves the states as they are.
        fill_bytes(out, model.symbols[0], len);
    } else {
        model.fill_owners(work.model);
        state = decode_symbols(model, refills, state, out, len);
    }
    if (refills.used() != word_count) return R3;
    return any_lane(state != LOWEST_STATE) ? R4 : OK;
}

}  // namespace

extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    decode_pieces(const __grid_constant__ ChunkStreams streams, Status* status) {
    const PieceJob job = piece_job(streams);
    const Piece& piece = job.piece;
    if (piece.kind == PieceKind::ABSENT) return;
    const u8* body = in_global(job.body);
    u8* out = in_global(job.out);
    Rule broken = OK;
    if (piece.kind == PieceKind::RANS) broken = decode_rans(body, piece.stored, out, piece.len);
    // Packs read their raw parts in the archive.
    if (piece.kind == PieceKind::RAW && !job.is_part) copy_bytes(out, body, piece.len);
    if (piece.kind == PieceKind::REFUSED) broken = Rule(piece.len);
    if (broken != OK && lane_id() == 0) report(status, Stage::PIECE, job.chunk, broken);
}
