// A stretch of a block's text, put together in shared memory so that it leaves as vectors.
#pragma once

#include "common/bytes.cuh"

// Places count from the start of the block. Whatever is put outside the open stretch is dropped.
class Tile {
public:
    static constexpr i32 LEN = 4096;

    using Shared = uint4[LEN / 16];

    u8* const bytes;
    i32 start;  // a place at which `out` is aligned

    // For the first `len` bytes of `out`.
    DEVICE Tile(Shared& shared, u8* out, i32 len)
        : bytes(reinterpret_cast<u8*>(shared)), start(-misalignment(out, 16)), out(out), len(len) {}

    // The open stretch.
    DEVICE i32 from() const { return max(start, 0); }
    DEVICE i32 to() const { return min(start + LEN, len); }

    DEVICE bool shows(i32 place, i32 count) const { return place < to() && place + count > from(); }

    DEVICE void put(i32 place, u32 byte) {
        if (u32(place - start) < LEN) bytes[place - start] = byte;
    }

    // Has this lane alone put `byte(i)` for `count` places.
    template <typename Byte>
    DEVICE void put_each(i32 place, i32 count, Byte byte) {
        const i32 at = place - start, end = min(count, LEN - at);
#pragma unroll 1
        for (i32 i = max(-at, 0); i < end; i++) bytes[at + i] = byte(i);
    }

    // As `put_each`, but `word(i)` has the four bytes from `i` on.
    template <typename Word>
    DEVICE void put_words(i32 place, i32 count, Word word) {
        const i32 at = place - start, end = min(count, LEN - at);
#pragma unroll 1
        for (i32 i = max(-at, 0); i < end; i += 4) {
            const u32 four = word(i);
#pragma unroll
            for (i32 k = 0; k < 4; k++) {
                if (k < end - i) bytes[at + i + k] = four >> 8 * k;
            }
        }
    }

    // Stores the open stretch, and opens the next.
    DEVICE void flush() {
        __syncwarp();
        const i32 first = from() - start, end = to() - start;
        const i32 head = min((first + 15) / 16 * 16, end), tail = max(end / 16 * 16, head);
        const i32 lane = lane_id();
        if (first + lane < head) out[start + first + lane] = bytes[first + lane];
#pragma unroll 4
        for (i32 at = head + 16 * lane; at < tail; at += 16 * WARP) {
            *reinterpret_cast<uint4*>(out + start + at) = *reinterpret_cast<uint4*>(bytes + at);
        }
        if (tail + lane < end) out[start + tail + lane] = bytes[tail + lane];
        start += LEN;
        __syncwarp();
    }

private:
    u8* out;
    i32 len;
};
