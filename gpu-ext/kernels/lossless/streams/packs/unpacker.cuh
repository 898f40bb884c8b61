// Unpacks rows of the selected chunks, numbered through all of them, up to MOST at a time.
#pragma once

#include "lossless/streams/packs/pack.cuh"

// Each warp has one in shared memory.
template <u32 MOST>
class Unpacker {
    u32 flips[MOST * PACK_ROW / 32];
    Pack pack;
    u32 pack_row, pack_end;  // the rows of `pack`

public:
    DEVICE void reset() {
        if (lane_id() == 0) pack_end = 0;
    }

    // Rows only rise from call to call.
    DEVICE void unpack(const ChunkStream& stream, u32 row, u32 end, uint4* letters) {
        __syncwarp();
        while (row < end) {
            if (row >= pack_end) open(stream, row);
            const u32 count = min(end, pack_end) - row;
            pack.unpack<MOST>({row - pack_row, count, letters, flips});
            row += count, letters += count * WARP;
            __syncwarp();
        }
    }

private:
    DEVICE void open(const ChunkStream& stream, u32 row) {
        const u32 rows = (stream.chunk_size + PACK_ROW - 1) / PACK_ROW, slot = row / rows;
        __syncwarp();
        pack.find({stream, slot});
        if (lane_id() == 0) pack_row = slot * rows, pack_end = pack_row + rows;
        __syncwarp();
    }
};
