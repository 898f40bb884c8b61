// The tiles of a block (spec/apz-field.md, section 2), and the scratch of each.
#pragma once

#include "dense/field/level.cuh"
#include "dense/field/mode.cuh"

struct Box {
    u32 tiles = 1;  // of the block; the rest means nothing unless the number is below this
    u32 first = 0;  // the bytes of the block before its first value
    Xyz size{{1, 1, 1}};

    // The tile with this `number` in a block of so many `rows`.
    DEVICE Box(const Model& model, u32 rows, u32 number) {
#pragma unroll 1
        for (u32 i = model.rank; i-- > 0;) {
            const Axis axis = model.axes[i];
            const u32 len = i == 0 ? rows : axis.len, count = (len - 1) / axis.extent + 1;
            const u32 start = number % count * axis.extent;
            number /= count, tiles *= count, first += start * axis.stride;
            for_each_axis([&](u32 role) {
                if (role == axis.role) size.of[role] = min(axis.extent, len - start);
            });
        }
    }
};

// A bit for each value of a tile, in order.
struct Mask {
    u32* words;

    DEVICE bool operator[](u32 index) const { return words[index / 32] >> index % 32 & 1; }

    // The 32 bits from `at` on. A mask has a word to spare for this.
    DEVICE u32 bits_from(u32 at) const {
        return __funnelshift_r(words[at / 32], words[at / 32 + 1], at);
    }
};

// The arrays that the kernels pass a tile on in.
struct Arrays {
    u8* start;
    const Room& room;

    DEVICE uint2* activities() const { return reinterpret_cast<uint2*>(start); }
    DEVICE i8* tokens() const { return reinterpret_cast<i8*>(start + room.tokens); }
    DEVICE Mask exceptions() const { return {reinterpret_cast<u32*>(start + room.exceptions)}; }
    DEVICE Mask signs() const { return {reinterpret_cast<u32*>(start + room.signs)}; }
    // By slot, the residuals that the bytes of the tokens do not give.
    template <typename W>
    DEVICE W* residuals() const {
        return reinterpret_cast<W*>(start + room.residuals);
    }
    DEVICE void set_residual(u32 slot, i64 residual, bool is_wide) const {
        if (is_wide) {
            residuals<i64>()[slot] = residual;
        } else {
            residuals<i32>()[slot] = residual;
        }
    }
    DEVICE u8* spilled() const { return start + room.spilled; }
};
