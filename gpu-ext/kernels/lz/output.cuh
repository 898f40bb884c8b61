// Stores an executor's output, and sums it on the way.
#pragma once

#include "common/checksum.cuh"

// The bytes that a warp stores at once.
constexpr u32 WARP_SPAN = 16 * WARP;

// A span in shared memory, with room for the zeros that fill up the checksum's last word.
struct alignas(16) SpanBuffer {
    u8 bytes[WARP_SPAN + 16];

    DEVICE uint4& own() { return reinterpret_cast<uint4*>(bytes)[lane_id()]; }

    // This lane's part, once the warp has written `len` bytes.
    DEVICE uint4 close(u32 len) {
        __syncwarp();
        if (len < WARP_SPAN && lane_id() < 8) bytes[len + lane_id()] = 0;
        __syncwarp();
        return own();
    }
};

struct Output {
    u8* bytes;
    bool is_summed;

    // Stores the first `len` bytes of a span, of which each lane has 16, and adds their terms of
    // the checksum to `sum`. It may overwrite `buffer`.
    DEVICE void store(u32 start, uint4 own, u32 len, SpanBuffer& buffer, u64& sum) const {
        const u32 at = 16 * lane_id(), word = (start + at) / 8;
        if (is_summed) {
            if (at < len) sum += checksum_term(word, u64(own.y) << 32 | own.x);
            if (at + 8 < len) sum += checksum_term(word + 1, u64(own.w) << 32 | own.z);
        }
        u8* to = in_global(bytes) + start;
        if (len == WARP_SPAN && misalignment(bytes, 16) == 0) {
            *reinterpret_cast<uint4*>(to + at) = own;
            return;
        }
        __syncwarp();
        buffer.own() = own;
        __syncwarp();
#pragma unroll 2
        for (u32 i = lane_id(); i < len; i += WARP) to[i] = buffer.bytes[i];
    }
};
