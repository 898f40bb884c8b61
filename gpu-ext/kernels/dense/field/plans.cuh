// Where the cells of a level lie, and the plans by which the threads of a block fill them.
//
// Each class is an array with ghosts around it, so a tap is a load at a constant distance. One
// warp works out the plans, and the others read them from shared memory when they need them. That
// leaves the registers to the loops over the points.
#pragma once

#include "dense/field/columns.cuh"

// An index that is linear in the place of a point in its class.
struct alignas(16) Linear {
    Xyz pitch;
    u32 first;

    DEVICE u32 operator()(Xyz place) const { return first + pitch.dot(place); }
};

// The ghosts of a class along one axis. Distances are in bytes.
struct alignas(16) GhostPlan {
    u32 lines;
    Divisor group;  // the lines that are evenly `apart`, before a further `gap`
    u32 first;
    i32 apart, gap;
    i32 pitch, last;
    i32 inward;  // 0 unless ghosts are sloped
    i32 beyond;  // from the last point to its second ghost, or to its first if it has only one
};

struct alignas(16) ClassPlan {
    i32 reach[MAX_TAPS][2];  // the bytes from a point's cell to those that its taps read
    i32 weights[MAX_TAPS];
    Columns columns;           // class 0 is never a pass, and has those of the whole level
    Linear cell, slot, value;  // the first and the last in bytes
    u32 cell_step, slot_step, value_step, taps;
    GhostPlan ghosts[3];
    u32 points;
};

struct Plans {
    ClassPlan classes[8];
    u32 read;  // the ghosts that taps read: for each axis a byte, with a bit for each class
};

struct Layout {
    Level level;
    u32 word_size;
    Xyz side;  // the cells of a class along each axis
    Classes classes;
    u32 margin;  // the cells of a class before its first point

    DEVICE Layout(const Level& level, u32 word_size)
        : level(level),
          word_size(word_size),
          side(Xyz::from([&](u32 i) { return level.len[i] > 1 ? level.len[i] / 2 + 3 : 1; })),
          classes(side, level.len),
          margin(classes.pitch.dot(Xyz::from([&](u32 axis) { return level.len[axis] > 1; }))) {}

    DEVICE u32 byte_len() const { return classes.cells * word_size; }

    // The cell of the first point of a class.
    DEVICE u32 origin(u32 parities) const { return margin + classes.start(parities); }

    // Every lane of one warp makes the call. Four lanes have a class.
    DEVICE void plan(const Model& model, u32 coarsest, Plans& plans) const {
        const u32 parities = lane_id() / 4, part = lane_id() % 4;
        const Filter& filter = model.filters[level.entry(parities)];
        const Xyz count = level.count(parities);
        ClassPlan& plan = plans.classes[parities];
        u32 read = 0;
#pragma unroll 1
        for (u32 tap = part; level.is_pass(parities) && tap < filter.len + filter.len % 2;
             tap += 4) {
            const Reach reach = level.reach(parities, filter.taps[tap]);
#pragma unroll
            for (u32 i = 0; i < 2; i++) {
                const u32 cell = origin(reach.target) + classes.pitch.dot(reach.moved[i]);
                plan.reach[tap][i] = (cell - origin(parities)) * word_size;
                for_each_axis([&](u32 axis) {
                    const u32 spare = level.count(reach.target)[axis] - count[axis];
                    const i32 moved = reach.moved[i][axis];
                    read |= u32(moved < 0 || moved > i32(spare)) << (8 * axis + reach.target);
                });
            }
            plan.weights[tap] = filter.weights[tap];
        }
        read = warp_or(read);
        if (lane_id() == 0) plans.read = read;
        if (part < 3) {
            plan.ghosts[part] = ghosts(parities, part, model.has_sloped_ghosts);
            return;
        }
        // With whole words, a warp meets each bank once only if it spans the ghosts too.
        const Xyz size =
            Xyz::from([&](u32 i) { return parities ? max(count[i], 1) : level.len[i]; });
        const Columns columns(size, parities && word_size > 2 ? side[0] : size[0],
                              parities ? 1 : 2);
        const Xyz pitch = Xyz::from([&](u32 axis) { return classes.pitch[axis] * word_size; });
        const Xyz step = columns.step();
        const InTile value(level, parities, xyz(model.strides));
        plan.columns = columns, plan.taps = filter.len, plan.points = count.product();
        plan.cell = {pitch, origin(parities) * word_size}, plan.cell_step = step.dot(pitch);
        plan.slot = {pitch_of(count), level.first_slot(parities, coarsest)};
        plan.slot_step = step.dot(pitch_of(count));
        plan.value = {value.apart, value.first}, plan.value_step = step.dot(value.apart);
    }

private:
    // Lines along y include the ghosts of x, and those along z the ghosts of both.
    DEVICE GhostPlan ghosts(u32 parities, u32 axis, bool are_sloped) const {
        const Xyz count = level.count(parities), pitch = classes.pitch;
        const auto pick = [&](u32 x, u32 y, u32 z) { return axis == 0 ? x : axis == 1 ? y : z; };
        const u32 group = pick(count[1], pitch[1], pitch[2]), apart = pick(pitch[1], 1, 1);
        const u32 points = pick(count[0], count[1], count[2]);
        const i32 along = pick(1, pitch[1], pitch[2]) * word_size;
        return {group * (axis < 2 ? count[2] : 1),
                Divisor(max(group, 1)),
                (origin(parities) - pick(0, level.present & 1, margin - pitch[2])) * word_size,
                i32(apart * word_size),
                i32((pitch[2] - group * apart) * word_size),
                along,
                i32(points - 1) * along,
                are_sloped && points > 1 ? along : 0,
                points + 3 <= pick(side[0], side[1], side[2]) ? 2 * along : along};
    }
};
