// Global memory at any alignment, and the copy instructions of newer cards.
#pragma once

#include "common/cache.cuh"
#include "common/warp.cuh"

DEVICE bool is_aligned(const void* address, u32 to) { return u64(address) % to == 0; }

template <typename To, typename From>
DEVICE To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    union {
        From from;
        To to;
    } both{from};
    return both.to;
}

DEVICE u32 bits_of(float x) { return __float_as_uint(x); }
DEVICE u64 bits_of(double x) { return __double_as_longlong(x); }

// A pointer read from memory is generic; saying that it is global makes accesses cheaper.
template <typename T>
DEVICE T* global(T* address) {
    __builtin_assume(__isGlobal(address));
    return address;
}

template <bool ALIGNED>
DEVICE u32 load_word(const u8* at) {
    if constexpr (ALIGNED) {
        return __ldg(reinterpret_cast<const u32*>(at));
    } else {
        return __ldg(at) | __ldg(at + 1) << 8 | __ldg(at + 2) << 16 | u32(__ldg(at + 3)) << 24;
    }
}

// A value of 4 or 8 bytes.
template <typename T>
DEVICE T load(const u8* at) {
    if constexpr (sizeof(T) == 4) {
        return bit_cast<T>(is_aligned(at, 4) ? load_word<true>(at) : load_word<false>(at));
    } else {
        return bit_cast<T>(load<u32>(at) | u64(load<u32>(at + 4)) << 32);
    }
}

template <typename T>
DEVICE void store(u8* at, T value) {
    if constexpr (sizeof(T) == 8) {
        store(at, u32(bit_cast<u64>(value)));
        store(at + 4, u32(bit_cast<u64>(value) >> 32));
    } else if (is_aligned(at, 4)) {
        *reinterpret_cast<T*>(at) = value;
    } else {
        for (u32 i = 0; i < 4; ++i) at[i] = u8(bit_cast<u32>(value) >> 8 * i);
    }
}

// Starts copying 16 aligned bytes to shared memory. They are there after `finish_copies`.
DEVICE void start_copy(void* shared, const void* from) {
#if __CUDA_ARCH__ >= 800
    const u32 to = u32(__cvta_generic_to_shared(shared));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
#else
    *static_cast<uint4*>(shared) = __ldg(static_cast<const uint4*>(from));
#endif
}

DEVICE void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}
