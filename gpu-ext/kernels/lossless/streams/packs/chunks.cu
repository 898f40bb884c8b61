// Unpacks literal chunks to scratch, for the few blocks that teams of warps decode.

#include "lossless/streams/packs/unpacker.cuh"

// A warp for each UNPACKED_ROWS of the selected chunks.
extern "C" __global__ void __launch_bounds__(WARP)
    unpack_chunks(const __grid_constant__ ChunkStream stream) {
    __shared__ Unpacker<UNPACKED_ROWS> unpacker;
    __shared__ uint4 letters[UNPACKED_ROWS * WARP];
    const u32 first = blockIdx.x * UNPACKED_ROWS;
    const u64 start = u64(first) * PACK_ROW, size = u64(stream.selection.count) * stream.chunk_size;
    const u32 len = min(size - start, u64(UNPACKED_ROWS * PACK_ROW));
    unpacker.reset();
    unpacker.unpack(stream, first, first + (len + PACK_ROW - 1) / PACK_ROW, letters);
    uint4* out = reinterpret_cast<uint4*>(stream.decoded + start);
    for (u32 i = lane_id(); i < len / sizeof(uint4); i += WARP) out[i] = letters[i];
}
