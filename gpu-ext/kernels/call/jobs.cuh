// How a kernel that reads an archive finds its job, and reports a failure.
//
// Each piece and block is the job of one warp, or of a team of them. The host has checked that
// every stored range lies in the archive; what those bytes say is untrusted.
#pragma once

#include "abi/call.cuh"
#include "common/team.cuh"

// The thread blocks that a multiprocessor can hold; kernels keep to the registers for that many.
constexpr u32 WARPS_EACH = __CUDA_ARCH__ >= 900 ? 32 : 16;

// The rule that the lowest thread of a team found broken.
template <u32 WARPS = 1>
DEVICE Rule first_broken(Rule rule) {
    if (!Team<WARPS>::any(rule != OK)) return OK;
    return Rule(u16(Team<WARPS>::least(rule == OK ? NONE : threadIdx.x << 16 | rule)));
}

DEVICE void report(Status* status, Stage stage, u32 unit, Rule rule) {
    atomicOr(&status->flags, 1u << (FLAG_OF_STAGE >> 4 * u32(stage) & 15));
    atomicMax(&status->first, ~(u64(stage) << STAGE_SHIFT | u64(unit) << UNIT_SHIFT | rule));
}

// The block or chunk in `slot`, or NONE. A list lies in scratch, where another stream could
// overwrite it, so nothing read from it may lead out of bounds.
DEVICE u32 unit_in(const Selection& selection, u32 slot) {
    if (!selection.list) return selection.first + slot;
    const u32 unit = selection.list[slot];
    return unit < selection.first ? unit : NONE;
}

// Where `len` bytes from `position` lie among the results, if each unit has `size` bytes.
DEVICE u64 locate(const Selection& selection, u64 position, u32 len, u32 size) {
    if (!selection.list) return position - u64(selection.first) * size;
    const u32 unit = position / size;
    const uint2 word = selection.marks[unit / 32];
    const u32 slot = word.y + __popc(word.x & ((1u << unit % 32) - 1));
    return min(position - u64(unit - slot) * size, u64(selection.count) * size - len);
}
