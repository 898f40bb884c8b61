// Shares the points of a box among the threads of a block.
//
// A thread keeps its place along the faster axes, and steps along the slowest. So all its addresses
// grow by constants.
#pragma once

#include "dense/field/level.cuh"

struct alignas(16) Columns {
    Raster raster;
    u32 count;
    u32 len, stride;  // the places of the raster, and those of a step
    u32 width;
    Xyz slowest;  // 1 for that axis, and else 0
    u32 ways;     // the points of a step along it

    // A thread takes `depth` neighbours along the slowest axis at each step. Rows have `row_len`
    // places, of which those past the box stay idle.
    DEVICE Columns(Xyz size, u32 row_len, u32 depth)
        : raster({{row_len, size[1], 1}}),
          width(size[0]),
          slowest{{size[1] * size[2] == 1, size[1] > 1 && size[2] == 1, size[2] > 1}} {
        const u32 plane = this->plane(), length = slowest.dot(size);
        const u32 threads = max(min(blockDim.x / plane, (length + depth - 1) / depth), 1);
        count = threads * plane, ways = threads * depth;
        len = length * plane, stride = ways * plane;
    }

    // The places between neighbours along the slowest axis.
    DEVICE u32 plane() const { return slowest.dot(pitch()); }

    // What a step adds to a point.
    DEVICE Xyz step() const {
        return Xyz::from([&](u32 axis) { return ways * slowest[axis]; });
    }

    // Shows `walk(point, place)` the start of each of this thread's columns.
    template <u32 DEPTH, bool HAS_IDLE, typename Walk>
    DEVICE void for_each(Walk walk) const {
#pragma unroll 1
        for (u32 at = 0; at < count; at += blockDim.x) {
            const u32 number = at + threadIdx.x;
            if (number >= count) continue;
            const Xyz point = raster.point(number);
            if (DEPTH == 2) {
                const Xyz first = Xyz::from([&](u32 axis) { return point[axis] << slowest[axis]; });
                walk(first, pitch().dot(first));
            } else if (!HAS_IDLE || point[0] < width) {
                walk(point, number);
            }
        }
    }

private:
    DEVICE Xyz pitch() const { return pitch_of({{raster.width.value, raster.height.value, 1}}); }
};
