// Variable-length numbers, read 32 bytes at a time: the lane on a number's last byte gets it.
#pragma once

#include "lossless/jobs.cuh"

// Stands for a number that is malformed, 2^31 or more, or missing. It fails only if it is used.
constexpr u32 BAD_NUMBER = 0xFFFFFFFF;

struct Numbers {
    u32 lanes;  // those that have one
    u32 value;

    DEVICE bool is_here() const { return lanes >> lane_id() & 1; }
};

// A byte a lane, loaded one round ahead. Past the end it gives 0xFF, which ends no number.
class ByteRounds {
    const u8* bytes;
    u32 len, ahead;

    DEVICE u32 load() const { return at + lane_id() < len ? bytes[at + lane_id()] : 0xFF; }

public:
    u32 at = 0;

    DEVICE ByteRounds(const u8* bytes, u32 len) : bytes(bytes), len(len) { ahead = load(); }

    DEVICE bool is_done() const { return at >= len; }

    DEVICE u32 next_byte() {
        const u32 byte = ahead;
        at += WARP;
        ahead = load();
        return byte;
    }
};

// LEB128 numbers of at most MAX_BYTES bytes.
template <u32 MAX_BYTES = 5>
class Lebs : public ByteRounds {
    u32 earlier = 0, earlier_ends = ALL_LANES;

public:
    using ByteRounds::ByteRounds;

    DEVICE Numbers next() {
        const u32 byte = next_byte(), ends = lanes_with(byte < 0x80);
        const u32 more = byte < 0x80 ? __clz(__funnelshift_r(earlier_ends, ends, lane_id())) : 0;
        u32 value = byte;
#pragma unroll
        for (u32 back = 1; back < MAX_BYTES; back++) {
            if (back % 2 == 1 && !any_lane(more >= back)) break;
            const u32 lower = from_lane(lane_id() + back < WARP ? byte : earlier, lane_id() - back);
            if (more >= back) value = value << 7 | (lower & 0x7F);
        }
        earlier = byte;
        earlier_ends = ends;
        const bool is_bad = more >= MAX_BYTES || (more == 4 && byte > 7);
        return {ends, is_bad ? BAD_NUMBER : value};
    }
};

// The fast profile's extensions: bytes of 255 and then another, added up.
class Extensions : public ByteRounds {
    u32 unended = 0;

public:
    using ByteRounds::ByteRounds;

    DEVICE Numbers next() {
        const u32 byte = next_byte(), ends = lanes_with(byte != 255), below = ends & lanes_below();
        const u32 more = below ? lane_id() - 1 - highest_bit(below) : lane_id() + unended;
        unended = ends ? __clz(ends) : unended + WARP;
        return {ends, more >> 23 ? BAD_NUMBER : 255 * more + byte};
    }
};

// Hands numbers to the lanes that need them, at most MOST at a time.
template <typename Reader, u32 MOST>
class NumberQueue {
public:
    static constexpr u32 SIZE = 2 * MOST;

    DEVICE NumberQueue(Reader reader, u32 (&shared)[SIZE]) : reader(reader), ring(shared) {}

    // Drops the last batch and makes the next `count` numbers available.
    DEVICE void advance(u32 count) {
        head += batch;
        batch = count;
        while (i32(tail - head) < i32(count) && !reader.is_done()) {
            const Numbers numbers = reader.next();
            __syncwarp();
            if (numbers.is_here()) ring[(tail + rank_in(numbers.lanes)) % SIZE] = numbers.value;
            tail += __popc(numbers.lanes);
        }
        __syncwarp();
    }

    DEVICE u32 operator[](u32 index) const {
        return head + index < tail ? ring[(head + index) % SIZE] : BAD_NUMBER;
    }

private:
    Reader reader;
    u32* ring;
    u32 head = 0, tail = 0, batch = 0;
};
