// Sixteen bytes of values of `W` bytes each, and the same bytes plane by plane.
#pragma once

#include <type_traits>

#include "common/bytes.cuh"

constexpr u32 VECTOR_LEN = 16;

// The unsigned integer of `W` bytes.
template <u32 W>
using Value =
    std::conditional_t<W == 1, u8,
                       std::conditional_t<W == 2, u16, std::conditional_t<W == 4, u32, u64>>>;

// What a residual with deltas has added.
template <u32 W>
constexpr Value<W> BIAS = Value<W>(0x8080808080808080);

// Calls `job` with `width` as a constant.
template <typename Job>
DEVICE auto with_width(u32 width, Job job) {
    if (width == 2) return job(std::integral_constant<u32, 2>());
    if (width == 4) return job(std::integral_constant<u32, 4>());
    if (width == 8) return job(std::integral_constant<u32, 8>());
    return job(std::integral_constant<u32, 1>());
}

template <u32 W>
DEVICE Value<W> load_value(const u8* bytes) {
    if (misalignment(bytes, W) == 0) return *reinterpret_cast<const Value<W>*>(bytes);
    return W == 8 ? load_le64(bytes) : load_le(bytes, W);
}

template <u32 W>
DEVICE void store_value(u8* bytes, Value<W> value) {
    if (misalignment(bytes, W) == 0) {
        *reinterpret_cast<Value<W>*>(bytes) = value;
    } else {
        for (u32 i = 0; i < W; i++) bytes[i] = value >> 8 * i;
    }
}

template <u32 W>
struct Vector {
    // Its values, which are also the bytes of each plane.
    static constexpr u32 VALUES = VECTOR_LEN / W;

    u32 words[4] = {};

    // The first `len` bytes at any address, and zeros.
    DEVICE static Vector load(const u8* bytes, u32 len) {
        if (len >= VECTOR_LEN && misalignment(bytes, 16) == 0) {
            const uint4 all = *reinterpret_cast<const uint4*>(bytes);
            return {{all.x, all.y, all.z, all.w}};
        }
        if (len >= VECTOR_LEN) {
            const Words words(bytes, VECTOR_LEN);
            return {{words[0], words[1], words[2], words[3]}};
        }
        u64 low = 0, high = 0;
#pragma unroll 1
        while (len > 0) high = high << 8 | low >> 56, low = low << 8 | bytes[--len];
        return {{u32(low), u32(low >> 32), u32(high), u32(high >> 32)}};
    }

    // Stores all at an address that is aligned to 8. The compiler would merge plain stores in the
    // two branches into narrow ones.
    DEVICE void store_words(u8* bytes) const {
        const auto [a, b, c, d] = words;
        if (misalignment(bytes, 16) == 0) {
            __stcs(reinterpret_cast<uint4*>(bytes), make_uint4(a, b, c, d));
        } else {
            __stcs(reinterpret_cast<uint2*>(bytes), make_uint2(a, b));
            __stcs(reinterpret_cast<uint2*>(bytes) + 1, make_uint2(c, d));
        }
    }

    // Stores the first `len` bytes at any address.
    DEVICE void store(u8* bytes, u32 len) const {
        if (len >= VECTOR_LEN && misalignment(bytes, 8) == 0) {
            store_words(bytes);
        } else if (len >= VECTOR_LEN && misalignment(bytes, 4) == 0) {
#pragma unroll
            for (u32 i = 0; i < 4; i++) reinterpret_cast<u32*>(bytes)[i] = words[i];
        } else {
            u64 low = u64(words[1]) << 32 | words[0], high = u64(words[3]) << 32 | words[2];
#pragma unroll 1
            for (u32 i = 0; i < min(len, VECTOR_LEN); i++) {
                bytes[i] = low, low = low >> 8 | high << 56, high >>= 8;
            }
        }
    }

    // Sets the bytes of `plane`, which are 0 so far, from the words that `word(i)` gives.
    template <typename Word>
    DEVICE void set_plane(u32 plane, Word word) {
        if constexpr (W == 8) {
            words[plane / 2] |= (word(0) & 0xFFFF) << 16 * (plane % 2);
        } else {
#pragma unroll
            for (u32 i = 0; i < VALUES / 4; i++) words[plane * VALUES / 4 + i] = word(i);
        }
    }

    // From planes to values. Each round is a perfect shuffle of the bytes.
    DEVICE void join() {
#pragma unroll
        for (u32 round = 1; round < W; round *= 2) {
            const auto [a, b, c, d] = words;
            *this = {{__byte_perm(a, c, 0x5140), __byte_perm(a, c, 0x7362),
                      __byte_perm(b, d, 0x5140), __byte_perm(b, d, 0x7362)}};
        }
    }

    // From values to planes.
    DEVICE void split() {
#pragma unroll
        for (u32 round = 1; round < W; round *= 2) {
            const auto [a, b, c, d] = words;
            *this = {{__byte_perm(a, b, 0x6420), __byte_perm(c, d, 0x6420),
                      __byte_perm(a, b, 0x7531), __byte_perm(c, d, 0x7531)}};
        }
    }

    // Stores the bytes of `plane` at an address that is aligned to their number.
    DEVICE void store_plane(u32 plane, u8* bytes) const {
        if constexpr (W == 1) {
            *reinterpret_cast<uint4*>(bytes) = make_uint4(words[0], words[1], words[2], words[3]);
        } else if constexpr (W == 2) {
            *reinterpret_cast<uint2*>(bytes) = make_uint2(words[2 * plane], words[2 * plane + 1]);
        } else {
            *reinterpret_cast<Value<VALUES>*>(bytes) =
                words[plane * 4 / W] >> 8 * (plane * VALUES % 4);
        }
    }

    // Drops the first value, and appends this one.
    DEVICE void push(Value<W> value) {
        const u32 all[] = {
            words[0], words[1], words[2], words[3], u32(value), u32(u64(value) >> 32), 0};
#pragma unroll
        for (u32 i = 0; i < 4; i++)
            words[i] = __funnelshift_r(all[i + W / 4], all[i + W / 4 + 1], 8 * W);
    }

    // Moves the top bit of each value to its bottom.
    DEVICE void rotate() {
        const Vector old = *this;
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            words[i] = W >= 4 ? __funnelshift_l(old.words[i ^ W / 8], old.words[i], 1)
                              : blend(TOPS >> TOP, old.words[i] >> TOP, old.words[i] << 1);
        }
    }

    // The inverse.
    DEVICE void unrotate() {
        const Vector old = *this;
#pragma unroll
        for (u32 i = 0; i < 4; i++) {
            words[i] = W >= 4 ? __funnelshift_r(old.words[i], old.words[i ^ W / 8], 1)
                              : blend(TOPS, old.words[i] << TOP, old.words[i] >> 1);
        }
    }

private:
    // For values within a word: the place of the top bit, and the top bits of all.
    static constexpr u32 TOP = (8 * W - 1) % 32, TOPS = W == 1 ? 0x80808080 : 0x80008000;
};
