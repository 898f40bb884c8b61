// Where the values of a tile go: into a range of the original, or into a slice of the array.
#pragma once

#include "dense/field/level.cuh"
#include "dense/field/scale.cuh"

constexpr i64 NOT_PICKED = i64(u64(1) << 63);

// What a position along an axis of the grid adds to a value's place in a slice, or NOT_PICKED.
DEVICE i64 picked_place(const Cut& cut, u32 axis, u64 position) {
    i64 place = 0;
#pragma unroll 1
    for (u32 i = cut.walks[axis].first_pick; i < cut.walks[axis].end_pick; i++) {
        const Picks& picks = cut.picks[i];
        u64 pick = position;
        if (picks.unit > 1) pick = position / picks.unit, position -= pick * picks.unit;
        if (pick < picks.start) return NOT_PICKED;
        pick -= picks.start;
        if (picks.step > 1) {
            if (pick % picks.step != 0) return NOT_PICKED;
            pick /= picks.step;
        }
        if (pick >= picks.count) return NOT_PICKED;
        place += picks.out_at + pick * picks.out_step;
    }
    return place;
}

struct Whole {
    u8* first;  // or null
    Xyz strides;
};

// Whatever the placement says, nothing is written outside the output.
class Destination {
    const Tiles& tiles;
    const Model& model;
    const Placement& placement;

public:
    DEVICE Destination(const Tiles& tiles, const Model& model, const Placement& placement)
        : tiles(tiles), model(model), placement(placement) {}

    // Where a tile of this `size` goes, if all of it is wanted, aligned and in the array's order.
    DEVICE Whole whole(Xyz size) const {
        const u32 value_size = size_of(model.scale.element);
        u64 first = placement.first, len = value_size;
        Xyz strides = xyz(model.strides);
        bool is_whole = true;
        for_each_axis([&](u32 i) {
            const Walk& walk = tiles.cut.walks[model.spanned[i]];
            if (tiles.cut.is_used && walk.first_pick < walk.end_pick) {
                const Picks& picks = tiles.cut.picks[walk.first_pick];
                const u64 pick = placement.start[i] - picks.start;
                is_whole &= walk.first_pick + 1 == walk.end_pick && picks.step == 1 &&
                            pick < picks.count && size[i] <= picks.count - pick &&
                            u64(picks.out_step) <= NONE;
                first += picks.out_at + pick * picks.out_step, strides.of[i] = picks.out_step;
            }
            len += u64(size[i] - 1) * strides[i];
        });
        is_whole &= first < tiles.out_len && len <= min(tiles.out_len - first, u64(NONE));
        is_whole &= (u64(tiles.out) + first) % value_size == 0;
        return {is_whole ? tiles.out + first : nullptr, strides};
    }

    DEVICE static void store(u8* to, FloatType type, u64 bits) {
        if (type == F64) {
            *reinterpret_cast<u64*>(to) = bits;
        } else if (type == F32) {
            *reinterpret_cast<u32*>(to) = bits;
        } else {
            *reinterpret_cast<u16*>(to) = bits;
        }
    }

    // Writes what is wanted of the value at `point`, whose bits `value()` gives.
    template <typename Value>
    DEVICE void put(Xyz point, Value value) const {
        const u32 size = size_of(model.scale.element);
        u64 at = placement.first;
        if (!tiles.cut.is_used) {
            at += point.dot(xyz(model.strides));
        } else {
#pragma unroll 1
            for (u32 i = 3; i-- > 0;) {
                const u32 own = i == 0 ? point[0] : i == 1 ? point[1] : point[2];
                const i64 place =
                    picked_place(tiles.cut, model.spanned[i], placement.start[i] + own);
                if (place == NOT_PICKED) return;
                at += place;
            }
        }
        const u64 bits = value();
        if (at < tiles.out_len && size <= tiles.out_len - at && (u64(tiles.out) + at) % size == 0) {
            return store(tiles.out + at, model.scale.element, bits);
        }
#pragma unroll 1
        for (u32 i = 0; i < size; i++) {
            if (at + i < tiles.out_len) tiles.out[at + i] = bits >> 8 * i;
        }
    }
};
