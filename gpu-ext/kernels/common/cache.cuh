// Hints for the cache.
#pragma once

#include "common/warp.cuh"

constexpr u32 CACHE_LINE = 128;

// Asks for a line to be brought into L2.
DEVICE void prefetch(const void* address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}
