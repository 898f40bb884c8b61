// A warp writes a bit string to global memory.
#pragma once

#include "common/lanes.cuh"

// Bits past its room are counted, but not written.
class BitWriter {
    u32* words;
    u32 room, cleared = 0;

public:
    u32 at = 0;

    // `len` is a multiple of 128.
    DEVICE BitWriter(u8* bytes, u32 len) : words(reinterpret_cast<u32*>(bytes)), room(len / 4) {}

    // Adds `width` zeros for each lane in turn, and returns where this lane's start.
    DEVICE u32 reserve(u32 width) {
        const u32 end = at + warp_prefix_sum(width);
        at = from_last_lane(end);
        for (; cleared < min(at / 32 + 1, room); cleared += WARP) words[cleared + lane_id()] = 0;
        __syncwarp();
        return end - width;
    }

    // Adds `width` zeros once, and returns where they start.
    DEVICE u32 reserve_once(u32 width) { return from_lane(reserve(lane_id() == 0 ? width : 0), 0); }

    // Sets `bits` from a reserved `place` on. Any lanes may make the call.
    DEVICE void put(u32 place, u64 bits) const {
        const u32 low = bits, high = bits >> 32;
        const u32 parts[] = {low << place % 32, __funnelshift_l(low, high, place),
                             __funnelshift_l(high, 0, place)};
#pragma unroll
        for (u32 i = 0; i < 3; i++) {
            if (parts[i] != 0 && place / 32 + i < room) atomicOr(&words[place / 32 + i], parts[i]);
        }
    }

    // Adds a number that all lanes have.
    DEVICE void push_once(u64 bits, u32 width) {
        const u32 place = reserve_once(width);
        if (lane_id() == 0) put(place, bits);
    }

    DEVICE static u32 leb_len(u64 number) { return (63 - __clzll(number | 1)) / 7 + 1; }

    DEVICE void put_leb(u32 place, u64 number) const {
        const u32 len = leb_len(number), more = lane_id() + 1 < len ? 0x80 : 0;
        if (lane_id() < len) put(place + 8 * lane_id(), (number >> 7 * lane_id() & 0x7F) | more);
    }

    DEVICE void push_leb(u64 number) { put_leb(reserve_once(8 * leb_len(number)), number); }

    // Ends the byte, and returns how many there are.
    DEVICE u32 pad() {
        at += -at % 8;
        return at / 8;
    }
};
