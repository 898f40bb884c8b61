// What the block kernels of both versions share: where a block goes, and its checksum.
#pragma once

#include "abi/lossless.cuh"
#include "call/jobs.cuh"
#include "lz/executor.cuh"

struct BlockJob {
    u32 index, len;
    u8* out;
    bool is_edge;

    // The block of this thread block. Its index is NONE if there is none.
    DEVICE explicit BlockJob(const Blocks& blocks) : index(unit_in(blocks.selection, blockIdx.x)) {
        const u64 start = u64(index) * blocks.block_size;
        len = min(u64(blocks.block_size), blocks.size - start);
        is_edge = start < blocks.start || start + len > blocks.end;
        if (blocks.selection.list) {
            out = blocks.out + u64(blockIdx.x) * blocks.block_size;
        } else if (is_edge) {
            out = blocks.edges + (start < blocks.start ? 0 : blocks.block_size);
        } else {
            out = blocks.out + (start - blocks.start);
        }
    }

    DEVICE void finish(const Blocks& blocks, Rule broken, u64 terms, Status* status) const {
        if (broken != OK) {
            if (lane_id() == 0) report(status, Stage::BLOCK, index, broken);
        } else if (blocks.checksums &&
                   checksum_finish(terms, index, len) != blocks.checksums[index]) {
            if (lane_id() == 0) report(status, Stage::CHECKSUM, index, OK);
        } else if (is_edge) {
            const u64 start = u64(index) * blocks.block_size;
            const u64 from = max(start, blocks.start), to = min(start + len, blocks.end);
            copy_bytes(blocks.out + (from - blocks.start), out + (from - start), to - from);
        }
    }
};
