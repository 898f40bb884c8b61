// Variable-length numbers, read 32 bytes at a time: the lane on a number's last byte gets it.
#pragma once

#include "common/bytes.cuh"

// Stands for a number that is malformed, 2^31 or more, or missing. It fails only if it is used.
constexpr u32 BAD_NUMBER = 0xFFFFFFFF;

struct Numbers {
    bool is_here;
    u32 value;
    u32 lanes = lanes_with(is_here);
};

// Walks through bytes with a view of the next 32, by way of shared memory. Before the start they
// are 0, and past the end 0xFF, which ends no number.
class ByteView {
    static constexpr u32 WORDS = 3 * WARP, HISTORY = 8;

    Slice input;
    u32* staged;
    u32 place = 4 * WORDS;  // of byte `at` in `staged`

    // Inlined, it would keep its addresses in registers all through the parsers' loops.
    __device__ __noinline__ static void stage(Slice input, u32 first, u32* staged) {
        __builtin_assume(__isShared(staged));
        u32 words[WORDS / WARP];
#pragma unroll
        for (u32 i = 0; i < WORDS / WARP; i++) {
            const u32 index = first + i * WARP + lane_id();
            const i32 valid = min(max(i32(input.len - 4 * index), 0), 4);
            words[i] = __funnelshift_lc(0, 0xFFFFFFFF, 8 * valid);
            if (input.len != 0) words[i] |= Words(in_global(input.bytes), input.len)[index];
        }
        if (i32(first + lane_id()) < 0) words[0] = 0;
        __syncwarp();
#pragma unroll
        for (u32 i = 0; i < WORDS / WARP; i++) staged[i * WARP + lane_id()] = words[i];
        __syncwarp();
    }

public:
    using Shared = u32[WORDS];

    u32 at = 0;

    // The input is at most 2^30 bytes long.
    DEVICE ByteView(Slice input, u32* shared) : input(input), staged(shared) {}

    DEVICE bool is_done() const { return at >= input.len; }

    DEVICE void skip(u32 count) { at += count, place = 4 * WORDS; }

    // Returns the view, in which HISTORY bytes before it can be seen too, and moves `count` on.
    DEVICE const u8* take(u32 count = WARP) {
        if (place > 4 * WORDS - WARP) {
            stage(input, at / 4 - HISTORY / 4, staged);
            place = HISTORY + at % 4;
        }
        const u8* view = reinterpret_cast<const u8*>(staged) + place;
        at += count;
        place += count;
        return view;
    }
};

// LEB128 numbers of at most MAX_BYTES bytes.
template <u32 MAX_BYTES = 5>
struct Lebs : ByteView {
    using ByteView::ByteView;

    DEVICE Numbers next() {
        const u8* own = take() + lane_id();
        const u32 last = *own;
        u32 value = last;
        bool goes_on = last < 0x80;
        const auto prepend = [&](u32 back) {
            const u32 lower = *(own - back);
            goes_on &= lower >= 0x80;
            value = goes_on ? (value - 1) * 0x80 + lower : value;
        };
        prepend(1);
        prepend(2);
        if (any_lane(goes_on && *(own - 3) >= 0x80)) {
#pragma unroll
            for (u32 back = 3; back < MAX_BYTES; back++) prepend(back);
            if (goes_on && (*(own - MAX_BYTES) >= 0x80 || (MAX_BYTES == 5 && last > 7)))
                value = BAD_NUMBER;
        }
        return {last < 0x80, value};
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
        return {byte != 255, more >> 23 ? BAD_NUMBER : 255 * more + byte};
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
        // All lanes agree, but only the vote tells the compiler, which otherwise spills registers.
        while (any_lane(i32(tail - head) < i32(count) && !reader.is_done())) {
            const Numbers numbers = reader.next();
            __syncwarp();
            if (numbers.is_here) ring[(tail + rank_in(numbers.lanes)) % SIZE] = numbers.value;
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
