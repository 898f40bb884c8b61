// Finds the large tokens of a pass, which have extra bits. They are few, so a warp lists them first
// and then gives one to each lane.
#pragma once

#include "dense/field/contexts.cuh"

// A bit for each large one among a lane's 16 of the first `count` tokens, up to a run.
DEVICE u32 find_large(const i8* tokens, u32 count) {
    const i32 own = count - 16 * lane_id();
    if (own <= 0) return 0;
    const uint4 all = reinterpret_cast<const uint4*>(tokens)[lane_id()];
    const u32 words[] = {all.w, all.z, all.y, all.x};
    u32 found = 0;
#pragma unroll
    for (const u32 word : words) {
        // The product has a bit of each byte in its highest four.
        const u32 marks = at_least(magnitudes_of(word), DIRECT) & 128 * EACH_BYTE;
        found = __funnelshift_l(marks * 0x00204081, found, 4);
    }
    return found & low_bits(own);
}

// The runs of a pass that may have large tokens. Those that are 32 apart share a bit.
class LargeRuns {
    u32 runs = 0;

public:
    // For the run with the point `at`. Every lane makes the call.
    DEVICE void note(u32 at, bool has_large) { runs |= u32(any_lane(has_large)) << at / RUN % 32; }

    // Shows `visit(slot, token)` the large ones in order, a round at a time. Lanes that are left
    // over get the token 0. The pass's contexts must be spent, since the list takes their place.
    template <typename Visit>
    DEVICE void for_each(const Pass& pass, const i8* tokens, Visit visit) const {
        u16* const list = reinterpret_cast<u16*>(pass.shared.batch);
        tokens += pass.first_slot;
#pragma unroll 1
        for (u32 start = 0; runs != 0 && start < pass.points;) {
            u32 count = 0;
#pragma unroll 1
            for (; start < pass.points; start += RUN) {
                if (!(runs >> start / RUN % 32 & 1)) continue;
                u32 large = find_large(tokens + start, pass.points - start);
                const u32 end = count + warp_prefix_sum<u32>(__popc(large));
                if (from_last_lane(end) > RUN) break;
#pragma unroll 1
                for (u16* own = list + end; large != 0; large ^= 1 << highest_bit(large)) {
                    *--own = start + 16 * lane_id() + highest_bit(large);
                }
                count = from_last_lane(end);
            }
            __syncwarp();
#pragma unroll 1
            for (u32 at = 0; at < count; at += WARP) {
                const bool exists = at + lane_id() < count;
                const u32 point = exists ? list[at + lane_id()] : 0;
                visit(pass.first_slot + point, exists ? tokens[point] : 0);
            }
            __syncwarp();
        }
    }
};
static_assert(RUN == 16 * WARP && RUN * sizeof(u16) <= sizeof(Contexts::batch));
