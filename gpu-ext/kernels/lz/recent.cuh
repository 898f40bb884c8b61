// Remembered match distances, resolved for 32 commands at once.
//
// A command maps the four slots before it to the four after it. A map has a byte for each slot:
// the number of an earlier slot, or FRESH and the lane whose new distance went there. Maps compose
// with one byte permutation, so a prefix scan tells each lane where its distance comes from.
#pragma once

#include "common/lanes.cuh"

// The slot of `slots` in lane i is number i % 4.
class RecentDistances {
    static constexpr u32 FRESH = 4;
    u32 slots, initial;

    DEVICE static u32 compose(u32 first, u32 then) {
        const u32 fresh = then & FRESH * 0x01010101;
        const u32 picks = (then & 0x07070707) | ((fresh - (fresh >> 2)) & 0x03020100);
        return __byte_perm(first, then, __byte_perm(picks | picks >> 4, 0, 0x20));
    }

    DEVICE u32 look_up(u32 map_byte, u32 fresh, bool is_reset) const {
        const u32 from_command = from_lane(fresh, map_byte >> 3);
        const u32 from_slot = from_lane(slots, map_byte & 3);
        return map_byte & FRESH ? from_command : is_reset ? initial_slot(map_byte & 3) : from_slot;
    }

    DEVICE u32 initial_slot(u32 slot) const { return initial >> 8 * slot & 0xFF; }

public:
    static constexpr u32 KEEP = 0x03020100;

    // A lane adds its `own_mark` to this map.
    static constexpr u32 PUSH = 0x02010000 | FRESH;

    DEVICE static u32 own_mark() { return lane_id() << 3; }
    __host__ DEVICE static constexpr u32 move_to_front(u32 slot) {
        return (KEEP << 8 & ~(0xFFFFFF00 << 8 * slot)) | (KEEP & 0xFFFFFF00 << 8 * slot) | slot;
    }

    // `initial` has a byte for each slot.
    DEVICE explicit RecentDistances(u32 initial) : initial(initial) {
        slots = initial_slot(lane_id() % 4);
    }

    // The short way, for commands that only push or use the front slot. `pushed` indexes the
    // `count` new distances, of which `so_far` are those up to this lane. Returns the front slot
    // after it.
    template <typename Pushed>
    DEVICE u32 push_all(u32 count, u32 so_far, const Pushed& pushed) {
        const u32 slot = lane_id() % 4, front = pushed[so_far - 1],
                  newer = pushed[count - 1 - slot];
        const u32 old_front = from_lane(slots, 0), older = from_lane(slots, slot - count);
        slots = slot < count ? newer : older;
        return so_far == 0 ? old_front : front;
    }

    // Applies each lane's `map`, and returns the front slot after it. The `resets` lanes restore
    // the initial slots. The `decrements` lanes push the front slot less one, not their `fresh`.
    DEVICE u32 resolve(u32 map, u32 fresh, u32 resets, u32 decrements) {
        const u32 resets_so_far = resets & lanes_up_to();
        const u32 reach = lane_id() - highest_bit(resets_so_far | 1);
#pragma unroll
        for (u32 step = 1; step < WARP; step *= 2) {
            const u32 composed = compose(__shfl_up_sync(ALL_LANES, map, step), map);
            if (step <= reach) map = composed;
        }
        for (; decrements != 0; decrements &= decrements - 1) {
            const u32 lane = __ffs(decrements) - 1, before = from_lane(map, lane - 1);
            const u32 front = look_up(lane == 0 ? 0 : before & 0xFF, fresh, false);
            if (lane_id() == lane) fresh = front - 1;
        }
        const u32 front = look_up(map & 0xFF, fresh, resets_so_far != 0);
        slots = look_up(from_last_lane(map) >> 8 * (lane_id() % 4) & 0xFF, fresh, resets != 0);
        return front;
    }
};
