// Remembered match distances, resolved for many commands at once.
//
// Commands map the four slots before them to the four after them. Maps compose with a few byte
// permutations, so a prefix scan tells each lane where its distances come from.
#pragma once

#include "common/bytes.cuh"

// An entry of one byte for each slot: the number of an earlier slot, INITIAL plus the number of a
// slot as it was at the start, or FRESH plus the number of a new distance.
struct SlotMap {
    static constexpr u32 SLOTS = 4, INITIAL = 0x44, FRESH = 0x80;

    // What a command does, as the selector of a byte permutation.
    static constexpr u32 KEEP = 0x3210, PUSH = 0x2104;
    __host__ DEVICE static constexpr u32 move_to_front(u32 slot) {
        return u16(0x2103'3102'3201'3210 >> 16 * slot);
    }

    u32 entries = 0x03020100;

    DEVICE u32 operator[](u32 slot) const { return entries >> 8 * slot & 0xFF; }

    DEVICE static SlotMap reset() { return {SlotMap{}.entries | INITIAL * 0x01010101}; }

    // The map after one more command. A push brings in the entry `fresh`.
    DEVICE SlotMap after(u32 change, u32 fresh) const { return {permute(entries, fresh, change)}; }

    // The entries of `next`, in terms of the slots before this map.
    DEVICE SlotMap then(SlotMap next) const {
        const u32 slots = next.entries & 0x03030303;
        const u32 moved = permute(entries, 0, __byte_perm(slots | slots >> 4, 0, 0x20));
        // Entries with either of the top two bits name no slot, and stay.
        return {blend(high_bytes(next.entries | next.entries << 1), next.entries, moved)};
    }

    // That of the lane `step` below, or of no command.
    DEVICE SlotMap of_lane_below(u32 step = 1) const {
        const u32 below = __shfl_up_sync(ALL_LANES, entries, step);
        return lane_id() >= step ? SlotMap{below} : SlotMap{};
    }

    // The map of this lane and those below it.
    DEVICE SlotMap scan() const {
        SlotMap map = *this;
#pragma unroll
        for (u32 step = 1; step < WARP; step *= 2) map = map.of_lane_below(step).then(map);
        return map;
    }
};
