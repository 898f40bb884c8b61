// Checks the records of the selected blocks, whatever their kind. The kinds' kernels pass over a
// record that is not theirs, so this is the one to report a record that is nobody's.

#include "call/windows.cuh"
#include "common/checksum.cuh"
#include "dense/spot.cuh"

DEVICE bool is_intact(const Blocks& blocks, const BlockJob& job) {
    const Place place = blocks.places[job.index];
    const u8* record = blocks.file + place.at;
    const u32 len = job.payload.bytes + job.payload.len - record;
    const u32 check = block_checksum({record, len}, place.at + job.member->seed);
    return check == load_le(record + len) && u16(check) == place.tag;
}

// `known` has a bit for each kind that there is a decoder for. An unknown one is reported by its
// id.
DEVICE void check_record(const Blocks& blocks, u32 slot, u32 known, u32 verifies, Status* status) {
    const BlockJob job(blocks, slot);
    if (job.index == NONE) return;
    if (job.kind == 0 || (verifies && !is_intact(blocks, job))) {
        if (threadIdx.x == 0) report(status, Stage::RECORD, job.index, OK);
    } else if (!(known >> job.kind & 1)) {
        job.refuse(Rule(job.kind), status);
    } else if (!(job.member->kinds >> job.kind & 1)) {
        job.refuse(C9, status);
    }
}

// A thread block for each selected block.
extern "C" __global__ void __launch_bounds__(WARP* WARP)
    check_records(const Blocks blocks, u32 known, u32 verifies, Status* status) {
    check_record(blocks, blockIdx.x, known, verifies, status);
}

// A warp for each window, which checks the blocks that it touches. All blocks are selected.
extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
    check_windows(const Windows windows, const Blocks blocks, u32 known, u32 verifies,
                  Status* status) {
    const Window window(windows, blockIdx.x, status);
    for (u32 done = 0; window.exists && done < windows.len;) {
        const Spot spot(blocks, window.offset + done);
        check_record(blocks, spot.block, known, verifies, status);
        done += spot.rest;
    }
}
