// Shares the points of a level's classes among the threads of a block.
//
// A thread keeps its place along the faster axes, and steps along the slowest. So all its addresses
// grow by constants, and it has the same place in every class.
#pragma once

#include "dense/field/level.cuh"

struct Column {
    Xyz first;
    u32 way;  // its place along the slowest axis
};

struct Columns {
    Raster raster;
    Xyz slowest;  // 1 for the slowest axis that has more than one point, and else 0
    u32 ways;     // the threads that take turns along it
    u32 count;

    // They span rows of `row_len` cells, ghosts included, so that a warp meets each bank once.
    DEVICE Columns(const Level& level, u32 row_len)
        : raster({{level.present > 1 ? row_len : 1, level.present > 3 ? level.count(0)[1] : 1, 1}}),
          slowest{{level.present < 2, level.present / 2 == 1, level.present > 3}},
          ways(max(raster.point(blockDim.x)[2], 1)),
          count(ways * raster.width.value * raster.height.value) {}

    // If there is none with this number, it lies outside every class.
    DEVICE Column operator[](u32 number) const {
        const Xyz point = raster.point(number);
        const u32 way = point[2], x = number < count ? point[0] + slowest[0] * way : NONE;
        return {{{x, point[1] + slowest[1] * way, slowest[2] * way}}, way};
    }

    // What a step adds to an index that has this `pitch` along each axis.
    DEVICE u32 step(Xyz pitch) const { return ways * slowest.dot(pitch); }

    // Shows `walk` this thread's columns in a class of this `size`, of which `own` is the first.
    template <typename Walk>
    DEVICE void for_each(Column own, Xyz size, Walk walk) const {
#pragma unroll 1
        for (u32 number = threadIdx.x;; own = (*this)[number]) {
            const Xyz first = own.first;
            if ((first[0] < size[0]) & (first[1] < size[1]) & (first[2] < size[2])) walk(own);
            number += blockDim.x;
            if (number >= count) return;
        }
    }
};
