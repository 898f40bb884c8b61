// Variable-length numbers, read 32 bytes at a time: the lane on a number's last byte gets it.
#pragma once

#include "lossless/bytes.cuh"

// Stands for a number that is malformed, 2^31 or more, or missing. It fails only if it is used.
constexpr u32 BAD_NUMBER = 0xFFFFFFFF;

struct Numbers {
    u32 lanes;  // those that have one
    u32 value;

    DEVICE bool is_here() const { return lanes >> lane_id() & 1; }
};

// Walks through bytes with a view of the next 32, by way of shared memory. Past the end they are
// 0xFF, which ends no number.
class ByteView {
    static constexpr u32 WORDS = 3 * WARP;

    Slice input;
    u32* staged;
    u32 place = 4 * WORDS;  // of byte `at` in `staged`

    DEVICE void stage() {
        const u32 first = at / 4 - 1;
        u32 words[WORDS / WARP];
#pragma unroll
        for (u32 i = 0; i < WORDS / WARP; i++) {
            const u32 index = first + i * WARP + lane_id();
            const i32 valid = min(max(i32(input.len - 4 * index), 0), 4);
            words[i] = __funnelshift_lc(0, 0xFFFFFFFF, 8 * valid);
            if (input.len != 0) words[i] |= Words(input.bytes, input.len)[index];
        }
        __syncwarp();
#pragma unroll
        for (u32 i = 0; i < WORDS / WARP; i++) staged[i * WARP + lane_id()] = words[i];
        __syncwarp();
        place = 4 + at % 4;
    }

public:
    using Shared = u32[WORDS];

    u32 at = 0;

    // The input is at most 2^30 bytes long.
    DEVICE ByteView(Slice input, u32* shared) : input(input), staged(shared) {}

    DEVICE bool is_done() const { return at >= input.len; }

    // Returns the view, in which the four bytes before it can be seen too, and moves `count` on.
    DEVICE const u8* take(u32 count = WARP) {
        if (place > 4 * WORDS - WARP) stage();
        const u8* view = reinterpret_cast<const u8*>(staged) + place;
        at += count;
        place += count;
        return view;
    }
};

// LEB128 numbers of at most MAX_BYTES bytes.
template <u32 MAX_BYTES = 5>
class Lebs : public ByteView {
    u32 earlier_ends = ALL_LANES;

public:
    using ByteView::ByteView;

    DEVICE Numbers next() {
        const u8* own = take() + lane_id();
        const u32 byte = *own, ends = lanes_with(byte < 0x80);
        const u32 earlier = __funnelshift_r(earlier_ends, ends, lane_id());
        const u32 more = __clz(byte < 0x80 ? earlier : ALL_LANES);
        earlier_ends = ends;
        u32 value = byte;
        const auto prepend = [&](u32 back) {
            const u32 longer = value << 7 | (*(own - back) & 0x7F);
            value = more >= back ? longer : value;
        };
        prepend(1);
        prepend(2);
        if (any_lane(more > 2)) {
            prepend(3);
            prepend(4);
            if (more >= MAX_BYTES || (more == 4 && byte > 7)) value = BAD_NUMBER;
        }
        return {ends, value};
    }
};

// The fast profile's extensions: bytes of 255 and then another, added up.
class Extensions : public ByteView {
    u32 unended = 0;

public:
    using ByteView::ByteView;

    DEVICE Numbers next() {
        const u32 byte = take()[lane_id()], ends = lanes_with(byte != 255),
                  below = ends & lanes_below();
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

    struct Shared {
        u32 ring[SIZE];
        ByteView::Shared bytes;
    };

    DEVICE NumberQueue(Slice input, Shared& shared)
        : reader(input, shared.bytes), ring(shared.ring) {}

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
        const u32 number = ring[(head + index) % SIZE];
        return head + index < tail ? number : BAD_NUMBER;
    }

private:
    Reader reader;
    u32* ring;
    u32 head = 0, tail = 0, batch = 0;
};
