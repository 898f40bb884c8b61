// What the block kernels of both versions share: where a block goes, and its checksum.
#pragma once

#include "lossless/executor.cuh"

struct Blocks {
    Selection selection;
    const u64* table;      // version 2: four starts a block; version 3: its place in the file
    const u64* checksums;  // null if there are none to check
    u8* out;               // original bytes `start..end`, or with a list its blocks
    u8* edges;             // room for the two blocks that the range may cut
    u64 start, end;
    u64 size;
    u32 block_size;
    u32 min_match;
};

struct BlockJob {
    u32 index, len;
    u8* out;
    bool is_edge;

    // The block of this thread block. Its index is NONE if there is none.
    DEVICE explicit BlockJob(const Blocks& blocks) : index(blocks.selection.unit(blockIdx.x)) {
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
            if (lane_id() == 0) status->report(Stage::BLOCK, index, broken);
        } else if (blocks.checksums &&
                   checksum_finish(terms, index, len) != blocks.checksums[index]) {
            if (lane_id() == 0) status->report(Stage::CHECKSUM, index, OK);
        } else if (is_edge) {
            const u64 start = u64(index) * blocks.block_size;
            const u64 from = max(start, blocks.start), to = min(start + len, blocks.end);
            copy_bytes(blocks.out + (from - blocks.start), out + (from - start), to - from);
        }
    }
};
