// What the block kernels of both versions share: where a block goes, and its checksum.
#pragma once

#include "abi/lossless.cuh"
#include "call/jobs.cuh"
#include "lz/output.cuh"

struct BlockJob {
    u32 index, len;
    u8* out;
    bool is_edge;

    BlockJob() = default;

    // The block in a slot of the selection. Its index is NONE if there is none.
    DEVICE BlockJob(const Blocks& blocks, u32 slot) : index(unit_in(blocks.selection, slot)) {
        const u64 start = u64(index) * blocks.block_size;
        len = min(u64(blocks.block_size), blocks.size - start);
        is_edge = start < blocks.start || start + len > blocks.end;
        if (blocks.selection.list) {
            out = blocks.out + u64(slot) * blocks.block_size;
        } else if (is_edge) {
            out = blocks.edges + (start < blocks.start ? 0 : blocks.block_size);
        } else {
            out = blocks.out + (start - blocks.start);
        }
    }

    DEVICE Output output(const Blocks& blocks) const { return {out, blocks.checksums != nullptr}; }

    template <u32 WARPS = 1>
    DEVICE void finish(const Blocks& blocks, Rule broken, u64 terms, Status* status) const {
        if (broken != OK) {
            if (threadIdx.x == 0) report(status, Stage::BLOCK, index, broken);
        } else if (blocks.checksums &&
                   checksum_finish(terms, index, len) != blocks.checksums[index]) {
            if (threadIdx.x == 0) report(status, Stage::CHECKSUM, index, OK);
        } else if (is_edge) {
            const u64 start = u64(index) * blocks.block_size;
            const u64 from = max(start, blocks.start), to = min(start + len, blocks.end);
            Team<WARPS>::copy(blocks.out + (from - blocks.start), out + (from - start), to - from);
        }
    }
};
