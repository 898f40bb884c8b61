// Checks records, whatever their kind. The kinds' kernels pass over a record that is not theirs, so
// this is where a record that is nobody's is reported. A whole thread block makes each call.
#pragma once

#include "call/windows.cuh"
#include "common/cache.cuh"
#include "common/checksum.cuh"
#include "dense/spot.cuh"

// A call with fewer thread blocks than this waits for memory, and does not keep it busy.
constexpr u32 FEW_WARPS = 1024;

// The bytes of a block's record that its checksum covers.
DEVICE Slice covered(const Blocks& blocks, const BlockJob& job) {
    const u8* record = blocks.file + blocks.places[job.index].at;
    return {record, u32(job.payload.bytes + job.payload.len - record)};
}

// Whether the record has its checksum, if the threads have shared out its `terms`.
DEVICE bool has_sum(const Blocks& blocks, const BlockJob& job, u64 terms) {
    const Place place = blocks.places[job.index];
    const auto [record, len] = covered(blocks, job);
    const u32 check = checksum_finish(block_terms(terms), place.at + job.member->seed, len);
    return check == load_le(record + len) && u16(check) == place.tag;
}

DEVICE bool is_intact(const Blocks& blocks, const BlockJob& job) {
    return has_sum(blocks, job, checksum_share(covered(blocks, job), threadIdx.x, blockDim.x));
}

// An unknown kind is reported by its id.
DEVICE void check_record(const Blocks& blocks, u32 slot, Checks checks, Status* status) {
    const BlockJob job(blocks, slot);
    if (job.index == NONE) return;
    // A lone block would wait for each of its loads in turn, and so would the warps that decode it.
    if (job.kind != 0 && gridDim.x < FEW_WARPS) prefetch_all(job.payload.bytes, job.payload.len);
    if (job.kind == 0 || (checks.verifies && !is_intact(blocks, job))) {
        if (threadIdx.x == 0) report(status, Stage::RECORD, job.index, OK);
    } else if (!(checks.known >> job.kind & 1)) {
        job.refuse(Rule(job.kind), status);
    } else if (!(job.member->kinds >> job.kind & 1)) {
        job.refuse(C9, status);
    }
}

// Checks a window's offset, and the blocks that it touches. All blocks are selected.
DEVICE void check_window(const Blocks& blocks, const Windows& windows, u32 number, Checks checks,
                         Status* status) {
    const Window window(windows, number, status);
    for (u32 done = 0; window.exists && done < windows.len;) {
        const Spot spot(blocks, window.offset + done);
        check_record(blocks, spot.block, checks, status);
        done += spot.rest;
    }
}
