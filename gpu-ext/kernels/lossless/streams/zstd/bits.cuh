// zstd's bitstreams, which are read from their last bit to their first (RFC 8878, 4.1).
#pragma once

#include "common/bytes.cuh"

DEVICE u32 low_bits(u32 value, u32 count) { return value & ~(0xFFFFFFFF << count); }

// A group of LANES lanes reads one stream in step, from WORDS words of it in shared memory. Reading
// past the first bit gives nonsense and makes `left` negative.
template <u32 WORDS, u32 LANES>
class BackwardBits {
    Words words;
    u32* staged;
    i32 floor = 0x3FFFFFFF;  // the stream's bit at the start of `staged`

public:
    i32 left;

    // The stream has at least one byte.
    DEVICE BackwardBits(Slice stream, u32* shared)
        : words(stream.bytes, stream.len), staged(shared) {
        const u32 last = stream.bytes[stream.len - 1];
        left = last == 0 ? -1 : i32(8 * (stream.len - 1) + highest_bit(last));
    }

    // Makes the next `count` bits readable, at most those of WORDS - 2 words. All lanes call it.
    DEVICE void ensure(i32 count) {
        if (!any_lane(left - floor < count)) return;
        const i32 first = (left >> 5) + 2 - i32(WORDS);
        floor = 32 * first;
        const u32 member = lane_id() % LANES;
        u32 loaded[WORDS / LANES];
#pragma unroll
        for (u32 i = 0; i < WORDS / LANES; i++) loaded[i] = words[first + i * LANES + member];
        __syncwarp();
#pragma unroll
        for (u32 i = 0; i < WORDS / LANES; i++) staged[i * LANES + member] = loaded[i];
        __syncwarp();
    }

    DEVICE u32 bits_from(i32 at) const {
        const u32* pair = staged + (u32(at - floor) >> 5);
        return __funnelshift_r(pair[0], pair[1], at);
    }

    // The next 64 bits, the first of them topmost in `y`.
    DEVICE uint2 peek() const {
        const u32* top = staged + (u32(left - floor) >> 5);
        return make_uint2(__funnelshift_r(top[-2], top[-1], left),
                          __funnelshift_r(top[-1], top[0], left));
    }

    DEVICE u32 take(u32 count) { return low_bits(bits_from(left -= count), count); }
};
