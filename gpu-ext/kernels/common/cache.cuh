// Hints for the cache.
#pragma once

#include "common/warp.cuh"

constexpr u32 CACHE_LINE = 128;

// Asks for a line to be brought into L2.
DEVICE void prefetch(const void* address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// The same for L1, where it will not last long.
DEVICE void prefetch_near(const void* address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

// Asks for `len` bytes to be brought into L2, by all threads of a block.
DEVICE void prefetch_all(const void* start, u32 len) {
#pragma unroll 1
    for (u32 at = threadIdx.x * CACHE_LINE; at < len; at += blockDim.x * CACHE_LINE) {
        prefetch(static_cast<const u8*>(start) + at);
    }
}
