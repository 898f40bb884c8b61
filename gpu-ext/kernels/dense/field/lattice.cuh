// A thread block grows one level of a tile from the level before. The encoder runs the same steps.
//
// Each class is an array with ghosts around it, so a tap is a load at a constant distance.
#pragma once

#include <type_traits>

#include "dense/field/level.cuh"

// What the threads need to know of a class, which they work out once between them.
struct alignas(16) ClassPlan {
    u32 reach[MAX_TAPS][2];  // the bytes from the first cell to what the first point's taps read
    i32 weights[MAX_TAPS];
    Xyz count;
    u32 taps;
    Divisor height;
    u32 origin;  // the cell of the first point
    u32 slot;    // that of the first token
};

// A point of a pass.
struct Point {
    u32 parities;
    Xyz place;  // in its class
    u32 slot;
};

// `W` is the signed word. Every thread makes each call, and there are at least `PLANNERS`.
// Code is specialised for the usual cases only if it `IS_SHARED`, which is where that pays.
template <typename W, bool IS_SHARED = false>
class Lattice {
    using Wrapping = std::make_unsigned_t<W>;

    const Model& model;
    ClassPlan* const plans;
    W* const cells;
    const Xyz side;
    const Classes classes;
    const Divisor row_len;
    const u32 margin;  // the cells of a class before its first point
    const W top;
    const u32 step;

public:
    using Word = W;
    static constexpr bool IS_FAST = IS_SHARED;

    const Level level;

    DEVICE Lattice(const Model& model, const Level& level, ClassPlan* plans, W* cells)
        : model(model),
          plans(plans),
          cells(cells),
          side(side_of(level)),
          classes(side, level.len),
          row_len(side[0]),
          margin(classes.pitch.dot(Xyz::from([&](u32 axis) { return level.len[axis] > 1; }))),
          top(model.scale.top),
          step(model.steps[level.tier()]),
          level(level) {}

    DEVICE static u32 byte_len(const Level& level) {
        return Classes(side_of(level), level.len).cells * sizeof(W);
    }

    // Fills the level from the integers of the one before, which lie in order in `coarse`.
    //
    // `settle(point)` starts the loads that a point needs, and returns a function from its
    // prediction to its integer. The taps are read in between, which hides the wait.
    template <typename Settle>
    DEVICE void grow(const W* coarse, u32 coarsest, Settle settle) {
        if (threadIdx.x < PLANNERS) plan(threadIdx.x / MAX_TAPS, threadIdx.x % MAX_TAPS, coarsest);
        inherit(coarse);
#pragma unroll 1
        for (u32 parities = 0; parities < 8; parities++) {
            if (level.is_inherited(parities)) add_ghosts(plans[parities]);
        }
#pragma unroll 1
        for (u32 turn = 0; turn < 7; turn++) {
            const u32 parities = class_in_turn(turn);
            if (!level.is_pass(parities)) continue;
            const u32 taps = IS_FAST ? plans[parities].taps : MAX_TAPS;
            if (taps <= 2) {
                predict<2>(parities, settle);
            } else if (taps <= 4) {
                predict<4>(parities, settle);
            } else if (taps <= 6) {
                predict<6>(parities, settle);
            } else {
                predict<MAX_TAPS>(parities, settle);
            }
            __syncthreads();
            if (parities != level.present) add_ghosts(plans[parities]);
        }
    }

    DEVICE W operator[](Xyz point) const { return cells[margin + classes.cell(point)]; }

    // Shows `visit(point, integer)` each point of the level. Neighbours along x go to neighbouring
    // lanes, and a thread takes up to four lines at once, which share most of the arithmetic.
    template <typename Visit>
    DEVICE void for_each_point(Visit visit) const {
        const Xyz len = level.len, size{{len[0], (len[1] + 1) / 2, (len[2] + 1) / 2}};
        const Raster raster(size);
        for (u32 i = threadIdx.x; i < size.product(); i += blockDim.x) {
            const Xyz pair = raster.point(i), first{{pair[0], 2 * pair[1], 2 * pair[2]}};
            const W* own = cells + margin + classes.cell(first);
#pragma unroll
            for (u32 line = 0; line < 4; line++) {
                const Xyz point{{first[0], first[1] + line % 2, first[2] + line / 2}};
                if ((line % 2 && point[1] == len[1]) || (line / 2 && point[2] == len[2])) continue;
                visit(point, own[classes.start(2 * line)]);
            }
        }
    }

    // Writes the integers in order, for the next level.
    DEVICE void save(W* out) const {
        const Xyz pitch = pitch_of(level.len);
        for_each_point([&](Xyz point, W integer) { out[pitch.dot(point)] = integer; });
        __syncthreads();
    }

    // The integer of a point with this residual.
    DEVICE W corrected(W prediction, W residual) const {
        return clamp(prediction + Wrapping(residual) * step);
    }

private:
    DEVICE static Xyz side_of(const Level& level) {
        return Xyz::from([&](u32 axis) { return level.len[axis] > 1 ? level.len[axis] / 2 + 3 : 1; });
    }

    DEVICE W clamp(W integer) const { return max(min(integer, top), W(0)); }

    DEVICE void plan(u32 parities, u32 tap, u32 coarsest) {
        const Filter& filter = model.filters[level.entry(parities)];
        const Reach reach = level.reach(parities, filter.taps[tap]);
        ClassPlan& plan = plans[parities];
#pragma unroll
        for (u32 i = 0; i < 2; i++) {
            const u32 cell = classes.start(reach.target) + classes.pitch.dot(reach.moved[i]);
            plan.reach[tap][i] = (margin + cell) * sizeof(W);
        }
        plan.weights[tap] = filter.weights[tap];
        if (tap > 0) return;
        plan.count = level.count(parities);
        plan.taps = filter.len;
        plan.height = Divisor(max(plan.count[1], 1));
        plan.origin = margin + classes.start(parities);
        plan.slot = level.first_slot(parities, coarsest);
    }

    DEVICE void inherit(const W* coarse) {
        const Xyz size = level.coarser();
        const Raster raster(size);
#pragma unroll 4
        for (u32 i = threadIdx.x; i < size.product(); i += blockDim.x) {
            const Xyz point = raster.point(i);
            const auto own = [&](u32 axis) { return point[axis] << (level.refined >> axis & 1); };
            cells[margin + classes.cell(Xyz::from(own))] = coarse[i];
        }
        __syncthreads();
    }

    // Threads go through the rows with their ghosts, so that a warp meets each bank once.
    template <u32 TAPS, typename Settle>
    DEVICE void predict(u32 parities, Settle settle) {
        ClassPlan plan = plans[parities];
#pragma unroll
        for (u32 k = 0; k < TAPS; k++) {
            for (u32& reach : plan.reach[k]) reach = uniform(reach);
            plan.weights[k] = uniform(plan.weights[k]);
        }
        const u32 end = row_len.value * plan.count[1] * plan.count[2];
        const u32 gap = classes.pitch[2] - row_len.value * plan.count[1];
#pragma unroll 1
        for (u32 i = threadIdx.x; i < end; i += blockDim.x) {
            const u32 row = row_len.short_quotient(i), z = plan.height.short_quotient(row);
            const u32 x = i - row * row_len.value;
            if (x >= plan.count[0]) continue;
            const Point point{parities, {{x, row - z * plan.count[1], z}},
                              plan.slot + row * plan.count[0] + x};
            const auto settled = settle(point);
            W* const own = cells + i + z * gap;
            const auto read = [&](u32 at) {
                return *reinterpret_cast<const Wrapping*>(reinterpret_cast<const u8*>(own) + at);
            };
            const Wrapping first = read(plan.reach[0][0]);
            Wrapping sum = (1 << (WEIGHT_SHIFT - 1)) - (first << WEIGHT_SHIFT);
#pragma unroll
            for (u32 k = 0; k < TAPS; k++) {
                sum += plan.weights[k] * (read(plan.reach[k][0]) + read(plan.reach[k][1]));
            }
            own[plan.origin] = settled(clamp(first + (W(sum) >> WEIGHT_SHIFT)));
        }
    }

    DEVICE void add_ghosts(const ClassPlan& plan) {
        const Xyz count = plan.count, pitch = classes.pitch;
        W* const first = cells + plan.origin;
        extend(0, count[0], count[1] * count[2], [&](u32 row) {
            const u32 z = plan.height.short_quotient(row);
            return first + (row - z * count[1]) * pitch[1] + z * pitch[2];
        });
        extend(1, count[1], pitch[1] * count[2], [&](u32 i) {
            return first - (level.present & 1) + i +
                   row_len.short_quotient(i) * (pitch[2] - pitch[1]);
        });
        extend(2, count[2], pitch[2], [&](u32 i) { return first - margin + pitch[2] + i; });
    }

    // Fills the ghosts of so many `lines` of `count` points along `axis`. `start` finds a line.
    template <typename Start>
    DEVICE void extend(u32 axis, u32 count, u32 lines, Start start) {
        if (level.len[axis] == 1) return;
        const i32 pitch = classes.pitch[axis], inward = count > 1 ? pitch : 0;
        const Wrapping slope = model.has_sloped_ghosts;
#pragma unroll 1
        for (u32 line = threadIdx.x; line < lines; line += blockDim.x) {
            Wrapping* const first = reinterpret_cast<Wrapping*>(start(line));
            Wrapping* const last = first + (count - 1) * pitch;
            const Wrapping front = *first, back = *last;
            const Wrapping fall = slope * (front - first[inward]);
            const Wrapping rise = slope * (back - last[-inward]);
            first[-pitch] = front + fall;
            last[pitch] = back + rise;
            if (count + 3 <= side[axis]) last[2 * pitch] = back + 2 * rise;
        }
        __syncthreads();
    }
};

// The levels of one launch, and the dynamic shared memory of its thread blocks.
struct Levels {
    u32 coarse, fine, shared_len;
};

// Calls `grow(lattice, coarsest)` for each of `levels` that a tile of this `size` has. The cells are
// in shared memory if they are narrow and fit there, and else at `spilled`.
template <typename Grow>
DEVICE void for_each_level(const Model& model, Xyz size, Levels levels, u8* spilled, Grow grow) {
    extern __shared__ i32 shared_cells[];
    __shared__ uint4 room[8 * sizeof(ClassPlan) / sizeof(uint4)];
    ClassPlan* const plans = reinterpret_cast<ClassPlan*>(room);
    const u32 coarsest = Level::coarsest(size, xyz(model.lags));
    if (coarsest == 0) return;
#pragma unroll 1
    for (u32 number = min(levels.coarse, coarsest - 1) + 1; number-- > levels.fine;) {
        const Level level(size, xyz(model.lags), number);
        if (model.is_wide) {
            grow(Lattice<i64>(model, level, plans, reinterpret_cast<i64*>(spilled)), coarsest);
        } else if (Lattice<i32>::byte_len(level) > levels.shared_len) {
            grow(Lattice<i32>(model, level, plans, reinterpret_cast<i32*>(spilled)), coarsest);
        } else {
            grow(Lattice<i32, true>(model, level, plans, shared_cells), coarsest);
        }
    }
}
