// The repeat offsets of a zstd frame (RFC 8878, 3.1.1.5), resolved for 32 sequences at once.
#pragma once

#include "lz/recent.cuh"

class RepeatOffsets {
    static constexpr u32 AT_START = 0x080401;  // a byte for each slot

    u32 slots = AT_START >> 8 * own_slot() & 0xFF;

    DEVICE static u32 own_slot() { return lane_id() % SlotMap::SLOTS; }

    DEVICE u32 look_up(u32 entry, u32 fresh) const {
        const u32 of_sequence = from_lane(fresh, entry), of_slot = from_lane(slots, entry);
        return entry & SlotMap::FRESH ? of_sequence : of_slot;
    }

public:
    // Applies each lane's `map`, which may push the lane's number, and returns the front slot after
    // it. The `decrements` lanes push the front slot less one, and the others their `fresh`.
    DEVICE u32 resolve(SlotMap map, u32 fresh, u32 decrements) {
        map = map.scan();
        for (; decrements != 0; decrements &= decrements - 1) {
            const u32 front = look_up(map.of_lane_below()[0], fresh);
            if (lane_id() == __ffs(decrements) - 1) fresh = front - 1;
        }
        const u32 front = look_up(map[0], fresh);
        slots = look_up(SlotMap{from_last_lane(map.entries)}[own_slot()], fresh);
        return front;
    }
};
