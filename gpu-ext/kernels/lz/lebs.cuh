// LEB128 numbers that a team reads in batches. Each thread looks at four bytes, and decodes the
// numbers that end in them.
#pragma once

#include "common/cache.cuh"
#include "common/numbers.cuh"
#include "common/team.cuh"

// It lies in shared memory.
template <u32 WARPS>
class LebReader {
    using Warps = Team<WARPS>;
    static constexpr u32 STEP = 4 * Warps::THREADS, MAX_BYTES = 5;
    static constexpr u32 TOP_BITS = 0x80808080;

    Slice rest;
    Tally<WARPS> ends_found;

public:
    // The most numbers that `read` writes behind those that it is asked for.
    static constexpr u32 SLACK = 3;

    // By one thread. The 8 bytes after the input must be readable.
    DEVICE void open(Slice input) { rest = input; }

    // Fetches the next bytes into L1, and those after them into L2.
    DEVICE void expect() const {
        const u32 at = 8 * threadIdx.x;
        if (at < rest.len) prefetch_near(rest.bytes + at);
        if (at + 2 * STEP < rest.len) prefetch(rest.bytes + at + 2 * STEP);
    }

    // Writes the next `count` numbers to shared memory. Those behind a BAD_NUMBER mean nothing.
    DEVICE void read(u32 count, u32* numbers) {
        if (count == 0) return;
        const Slice input{in_global(rest.bytes), min(rest.len, MAX_BYTES * count)};
        u32 found = 0;
#pragma unroll 1
        for (u32 at = 0; at < input.len && found < count; at += STEP) {
            const Quad own(input, at + 4 * threadIdx.x);
            const u32 so_far = warp_prefix_sum(u32(__popc(own.ends)));
            ends_found.put(so_far);
            Warps::sync();
            const auto [before, total] = ends_found.sums();
            const u32 first = found + before + so_far - __popc(own.ends);
            if (own.ends != 0 && first < count) {
                own.decode(input, numbers + first);
                if (first + __popc(own.ends) >= count) rest.skip(own.end_of(count - first));
            }
            found += total;
            Warps::sync();
        }
        if (found >= count) return;
#pragma unroll 1
        for (u32 i = found + threadIdx.x; i < count; i += Warps::THREADS) numbers[i] = BAD_NUMBER;
        Warps::sync();
    }

private:
    // A thread's four bytes.
    struct Quad {
        u32 at, bytes = 0;
        u32 earlier = 0;  // the four before them
        u32 ends = 0;     // the top bit of each byte that ends a number

        DEVICE Quad(Slice input, u32 at) : at(at) {
            if (at >= input.len) return;
            const u32 skew = misalignment(input.bytes, 4);
            const u32* words = reinterpret_cast<const u32*>(input.bytes - skew + at);
            bytes = __funnelshift_r(words[0], words[1], 8 * skew);
            if (at > 0) earlier = __funnelshift_r(words[-1], words[0], 8 * skew);
            ends = ~bytes & TOP_BITS & low_bits(8 * (input.len - at));
        }

        // The place behind the last of its first `count` numbers.
        DEVICE u32 end_of(u32 count) const {
            u32 later = ends;
#pragma unroll 1
            while (--count > 0) later &= later - 1;
            return at + u32(__ffs(later)) / 8;
        }

        DEVICE void decode(Slice input, u32* numbers) const {
            const u32 low = digits(earlier) << 4, high = digits(bytes);
            // Of the 32 bits of digits up to a byte, those that are not of its own number.
            i32 excess = 25 - 7 * (__clz(~earlier & TOP_BITS) / 8);
            // Only the first number can have five bytes or more. It does if its last byte is number
            // `i`, and no byte of `earlier` from number `i` on is an end.
            const bool is_long = (~earlier & TOP_BITS) < (ends & -ends);
            u32* next = numbers;
#pragma unroll
            for (u32 i = 0; i < 4; i++) {
                const bool is_end = ends >> 8 * i & 0x80;
                if (is_end) *next++ = __funnelshift_r(low, high, 7 * (i + 1)) >> (excess & 31);
                excess = is_end ? 25 : excess - 7;
            }
            if (is_long) *numbers = long_number(input.bytes, end_of(1));
        }
    };

    // The low seven bits of each byte, side by side.
    DEVICE static u32 digits(u32 bytes) {
        const u32 pairs = blend(0x007F007F, bytes, bytes >> 1);
        return blend(0x3FFF, pairs, pairs >> 2) & 0x0FFFFFFF;
    }

    // The number of five bytes or more that ends before `end`.
    DEVICE static u32 long_number(const u8* bytes, u32 end) {
        const u8* five = bytes + end - MAX_BYTES;
        if ((end > MAX_BYTES && five[-1] >= 0x80) || five[4] > 7) return BAD_NUMBER;
        return digits(load_le(five)) | five[4] << 28;
    }
};
