// The last step: tiles go to their places in the records of their blocks, and get checksums.

#include "common/checksum.cuh"
#include "dense/field/encode/source.cuh"

// A warp for each tile, whose offset in `out` is in `places`.
extern "C" __global__ void __launch_bounds__(WARP)
    place_tiles(const __grid_constant__ Model model, const __grid_constant__ Batch batch,
                const u64* places, u8* out) {
    const Source tile(model, batch, blockIdx.x);
    u8* const body = out + places[blockIdx.x];
    const u32 len = batch.lens[blockIdx.x] - CHECK_LEN, size = size_of(model.scale.element);
    if (len > tile.raw_len()) {
        if (lane_id() == 0) *body = RAW;
        tile.for_each_round([&](u32 index, bool exists, u64 bits) {
            for (u32 i = 0; exists && i < size; i++) body[1 + index * size + i] = bits >> 8 * i;
            return true;
        });
    } else {
        u8* to = body;
#pragma unroll 1
        for (const Piece& piece : tile.draft.pieces) {
            copy_bytes(to, tile.arrays.start + piece.at, piece.len);
            to += piece.len;
        }
    }
    __syncwarp();
    const u32 check = warp_checksum({body, len}, model.seed + tile.number);
    if (lane_id() < CHECK_LEN) body[len + lane_id()] = check >> 8 * lane_id();
}
