// The levels of a tile, their passes, and where a tap leads (spec/apz-field.md, section 5).
#pragma once

#include "abi/dense/field.cuh"
#include "common/divisor.cuh"
#include "common/lanes.cuh"

// Calls `visit` for the axes 0, 1 and 2. Arrays that it indexes stay in registers.
template <typename Visit>
DEVICE void for_each_axis(Visit visit) {
    visit(0), visit(1), visit(2);
}

// A number for each of x, y and z.
struct Xyz {
    u32 of[3];

    template <typename Along>
    DEVICE static Xyz from(Along along) {
        return {{u32(along(0)), u32(along(1)), u32(along(2))}};
    }

    DEVICE u32 operator[](u32 axis) const { return of[axis]; }
    DEVICE u32 product() const { return of[0] * of[1] * of[2]; }
    DEVICE u32 dot(const Xyz& other) const {
        return of[0] * other[0] + of[1] * other[1] + of[2] * other[2];
    }
};

DEVICE Xyz xyz(const u32 (&of)[3]) { return {{of[0], of[1], of[2]}}; }

// The distance between neighbours along each axis, where a box of this `size` lies in order.
DEVICE Xyz pitch_of(Xyz size) { return {{1, size[0], size[0] * size[1]}}; }

// Finds the points of a box by their place in its order.
struct Raster {
    Divisor width, height;

    DEVICE explicit Raster(Xyz size) : width(size[0]), height(size[1]) {}
    DEVICE Raster(Divisor width, Divisor height) : width(width), height(height) {}

    DEVICE Xyz point(u32 index) const {
        const u32 row = width.short_quotient(index), z = height.short_quotient(row);
        return {{index - row * width.value, row - z * height.value, z}};
    }
};

// The class of pass number `turn` of a level, if it has all seven.
DEVICE u32 class_in_turn(u32 turn) { return CLASS_ORDER >> 4 * turn & 7; }

DEVICE u32 whole_rounds(u32 count) { return (count + WARP - 1) / WARP * WARP; }

// The two points that a tap reads. They are of one class.
struct Reach {
    u32 target;
    Xyz moved[2];  // from a point's place in its own class; they may be negative
};

struct Level {
    u32 number;
    Xyz shift;        // the logarithm of the distance between its points in the tile
    Xyz len;          // its points along each axis
    u32 present = 0;  // the axes that have more than one point
    u32 refined = 0;  // those along which the level before has only every other point

    DEVICE Level(Xyz size, Xyz lags, u32 number)
        : number(number),
          shift(Xyz::from([&](u32 axis) { return number - min(number, lags[axis]); })),
          len(Xyz::from([&](u32 axis) { return ((size[axis] - 1) >> shift[axis]) + 1; })) {
        for_each_axis([&](u32 axis) {
            present |= u32(len[axis] > 1) << axis;
            refined |= u32(number >= lags[axis]) << axis;
        });
    }

    // The number of the finest level that is only the root.
    DEVICE static u32 coarsest(Xyz size, Xyz lags) {
        const Xyz halvings = Xyz::from([&](u32 axis) {
            return size[axis] > 1 ? highest_bit(size[axis] - 1) + 1 + lags[axis] : 0;
        });
        return max(halvings[0], max(halvings[1], halvings[2]));
    }

    DEVICE bool is_pass(u32 parities) const { return !(parities & ~present) && parities & refined; }

    // A bit for each class that is a pass, and for each that the level before has decoded.
    DEVICE u32 passes() const { return classes_within(present) & ~inherited(); }
    DEVICE u32 inherited() const { return classes_within(present & ~refined); }

    // Where the model has the filter and the choice of a pass.
    DEVICE u32 entry(u32 parities) const { return 8 * tier() + parities; }
    DEVICE u32 tier() const { return min(number, TIERS - 1); }

    // The points of a class.
    DEVICE Xyz count(u32 parities) const {
        return Xyz::from([&](u32 axis) { return (len[axis] + 1 - (parities >> axis & 1)) / 2; });
    }

    // The points of the level before.
    DEVICE Xyz coarser() const {
        return Xyz::from([&](u32 axis) { return ((len[axis] - 1) >> (refined >> axis & 1)) + 1; });
    }

    // Where a point of a class lies in the tile.
    DEVICE Xyz in_tile(u32 parities, Xyz point) const {
        return Xyz::from(
            [&](u32 axis) { return (2 * point[axis] + (parities >> axis & 1)) << shift[axis]; });
    }

    // Between kernels, a tile's tokens lie in *slots* in the order of their coding, with each pass
    // starting a round. This is the slot of the level's first token.
    DEVICE u32 first_slot(u32 coarsest) const {
        return whole_rounds(coarser().product()) + LEVEL_SLACK * (coarsest - 1 - number);
    }

    // And this that of a pass's.
    DEVICE u32 first_slot(u32 parities, u32 coarsest) const {
        u32 slot = first_slot(coarsest);
#pragma unroll
        for (u32 other = 1; other < 7; other++) {
            const bool is_earlier = is_pass(other) && precedes(other, parities);
            if (is_earlier) slot += whole_rounds(count(other).product());
        }
        return slot;
    }

    DEVICE Reach reach(u32 parities, Tap tap) const {
        Xyz offset = Xyz::from([&](u32 axis) { return len[axis] > 1 ? tap.offset[axis] : 0; });
        Reach reach{parities ^ (offset[0] & 1) ^ (offset[1] & 1) << 1 ^ (offset[2] & 1) << 2};
        if (reach.target & refined && !precedes(reach.target, parities)) {
            const u32 odd = parities & refined, nearest = odd & -odd;
            offset = Xyz::from([&](u32 axis) { return nearest >> axis & 1; });
            reach.target = parities ^ nearest;
            tap.is_one_sided = false;
        }
        const auto moved = [&](i32 sign) {
            return Xyz::from(
                [&](u32 axis) { return i32((parities >> axis & 1) + sign * offset[axis]) >> 1; });
        };
        reach.moved[0] = moved(1), reach.moved[1] = moved(tap.is_one_sided ? 1 : -1);
        return reach;
    }

private:
    DEVICE static u32 classes_within(u32 axes) {
        return (axes & 1 ? 0xFF : 0x55) & (axes & 2 ? 0xFF : 0x33) & (axes & 4 ? 0xFF : 0x0F);
    }

    DEVICE static bool precedes(u32 one, u32 other) {
        return 8 * __popc(one) + one < 8 * __popc(other) + other;
    }
};

// Finds the points of a class in an array of the whole tile, whose neighbours are `pitch` apart.
struct InTile {
    u32 first;
    Xyz apart;

    DEVICE InTile(const Level& level, u32 parities, Xyz pitch)
        : first(pitch.dot(level.in_tile(parities, {}))),
          apart(Xyz::from([&](u32 axis) { return 2 * pitch[axis] << level.shift[axis]; })) {}

    DEVICE u32 operator()(Xyz point) const { return first + apart.dot(point); }
};

// The runs of all passes of a tile. Every lane makes the call.
DEVICE u32 count_runs(Xyz size, Xyz lags) {
    const Level level(size, lags, lane_id());
    u32 runs = 0;
#pragma unroll 1
    for (u32 parities = 1; parities < 8; parities++) {
        if (level.is_pass(parities)) runs += (level.count(parities).product() + RUN - 1) / RUN;
    }
    return warp_sum(runs);
}

// Keeps the eight classes of a box apart, each as an array of its own.
struct Classes {
    Xyz pitch;  // between neighbours in a class
    Xyz apart;  // between the even and the odd class along an axis
    u32 cells;  // of them all

    // `side` is the cells of each class, and `len` the points of the box.
    DEVICE Classes(Xyz side, Xyz len) : pitch(pitch_of(side)), cells(side.product()) {
        for_each_axis([&](u32 axis) {
            apart.of[axis] = len[axis] > 1 ? cells : 0;
            cells += apart[axis];
        });
    }

    DEVICE u32 start(u32 parities) const {
        return apart.dot({{parities & 1, parities >> 1 & 1, parities >> 2}});
    }

    DEVICE u32 cell(Xyz point) const {
        return pitch.dot(Xyz::from([&](u32 axis) { return point[axis] / 2; })) +
               apart.dot(Xyz::from([&](u32 axis) { return point[axis] % 2; }));
    }
};
