// Checks the records of the selected blocks, whatever their kind. The kinds' kernels pass over a
// record that is not theirs, so this is the one to report a record that is nobody's.

#include "call/windows.cuh"
#include "common/checksum.cuh"
#include "dense/spot.cuh"

DEVICE bool is_intact(const Blocks& blocks, const BlockJob& job) {
    const Place place = blocks.places[job.index];
    const u8* record = blocks.file + place.at;
    const u32 len = job.payload.bytes + job.payload.len - record;
    const Words words(record, len);
    const auto word = [&](u32 i) { return u64(words[2 * i + 1]) << 32 | words[2 * i]; };
    u64 sum = 0;
#pragma unroll 8
    for (u32 i = lane_id(); i < len / 8; i += WARP) sum += checksum_term(i, word(i));
    sum = warp_sum(sum);
    if (len % 8 != 0) sum += checksum_term(len / 8, word(len / 8) & ((u64(1) << len % 8 * 8) - 1));
    const u32 check = checksum_finish(sum, place.at + job.member->seed, len);
    return check == load_le(record + len) && u16(check) == place.tag;
}

// `known` has a bit for each kind that there is a decoder for. An unknown one is reported by its
// id.
DEVICE void check_record(const Blocks& blocks, u32 slot, u32 known, u32 verifies, Status* status) {
    const BlockJob job(blocks, slot);
    if (job.index == NONE) return;
    if (job.kind == 0 || (verifies && !is_intact(blocks, job))) {
        if (lane_id() == 0) report(status, Stage::RECORD, job.index, OK);
    } else if (!(known >> job.kind & 1)) {
        job.refuse(Rule(job.kind), status);
    } else if (!(job.member->kinds >> job.kind & 1)) {
        job.refuse(C9, status);
    }
}

// A warp for each selected block.
extern "C" __global__ void __launch_bounds__(WARP, WARPS_EACH)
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
