// A thread block grows one level of a tile from the level before. The encoder runs the same steps.
#pragma once

#include <type_traits>

#include "common/cache.cuh"
#include "dense/field/plans.cuh"

// `W` is the signed word. Every thread makes each call, and there are at least `PLANNERS`.
// Code is specialised for the usual cases only if it `IS_SHARED`, which is where that pays.
template <typename W, bool IS_SHARED = false>
class Lattice : public Layout {
    using Wrapping = std::make_unsigned_t<W>;

    const Model& model;
    Plans& plans;
    W* const cells;
    const W top;
    const u32 step;

public:
    using Word = W;
    static constexpr bool IS_FAST = IS_SHARED;

    DEVICE Lattice(const Model& model, const Level& level, Plans& plans, void* cells)
        : Layout(level, sizeof(W)),
          model(model),
          plans(plans),
          cells(static_cast<W*>(cells)),
          top(model.scale.top),
          step(model.steps[level.tier()]) {}

    // Fills the level from the integers of the one before, which lie in order in `coarse`.
    //
    // `fetch(slot, value)` loads what a point needs, where `value` is the bytes to it from the
    // tile's first. `settle(fetched, slot, prediction)` returns its integer.
    template <typename Fetch, typename Settle>
    DEVICE void grow(const W* coarse, u32 coarsest, Fetch fetch, Settle settle) {
        prefetch_all(coarse, level.coarser().product() * sizeof(W));
        const Columns columns(level, side[0]);
        const Column own = columns[threadIdx.x];
        if (threadIdx.x < PLANNERS) plan(model, coarsest, columns, plans);
        for_each_inherited([&](u32 parities) { inherit(coarse, parities, columns, own); });
        __syncthreads();
        for_each_inherited([&](u32 parities) { add_ghosts(plans.classes[parities]); });
#pragma unroll 1
        for (u32 turn = 0; turn < 7; turn++) {
            const u32 parities = class_in_turn(turn);
            if (!level.is_pass(parities)) continue;
            const ClassPlan& pass = plans.classes[parities];
            if (IS_FAST && pass.taps <= 2) {
                predict<2>(pass, own, fetch, settle);
            } else if (IS_FAST && pass.taps <= 4) {
                predict<4>(pass, own, fetch, settle);
            } else {
                predict<MAX_TAPS>(pass, own, fetch, settle);
            }
            __syncthreads();
            add_ghosts(pass);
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
    DEVICE W clamp(W integer) const { return max(min(integer, top), W(0)); }

    DEVICE Wrapping& cell_at(i32 byte) const {
        return *reinterpret_cast<Wrapping*>(reinterpret_cast<u8*>(cells) + byte);
    }

    template <typename Visit>
    DEVICE void for_each_inherited(Visit visit) const {
        const u32 kept = level.present & ~level.refined;
        u32 parities = 0;
#pragma unroll 1
        do {
            visit(parities);
            parities = (parities - kept) & kept;
        } while (parities != 0);
    }

    DEVICE void inherit(const W* coarse, u32 parities, const Columns& columns, Column own) {
        constexpr i32 AHEAD = 4;
        const Xyz pitch = pitch_of(level.coarser()), count = level.count(parities);
        const Xyz apart = Xyz::from([&](u32 i) { return pitch[i] << (~level.refined >> i & 1); });
        const u32 first = pitch.dot({{parities & 1, parities >> 1 & 1, parities >> 2}});
        const u32 from_step = columns.step(apart), to_step = columns.step(classes.pitch);
        const i32 ways = columns.ways;
        columns.for_each(own, count, [&](const Column& column) {
            u32 from = first + apart.dot(column.first);
            u32 to = origin(parities) + classes.pitch.dot(column.first);
#pragma unroll 1
            for (i32 left = columns.slowest.dot(count) - column.way; left > 0;
                 left -= AHEAD * ways) {
                W integers[AHEAD];
#pragma unroll
                for (i32 i = 0; i < AHEAD; i++, from += from_step) {
                    if (i * ways < left) integers[i] = coarse[from];
                }
#pragma unroll
                for (i32 i = 0; i < AHEAD; i++, to += to_step) {
                    if (i * ways < left) cells[to] = integers[i];
                }
            }
        });
    }

    template <u32 TAPS, typename Fetch, typename Settle>
    DEVICE void predict(const ClassPlan& shared, const Column& own, Fetch fetch, Settle settle) {
        ClassPlan pass = shared;
#pragma unroll
        for (u32 k = 0; k < TAPS; k++) {
            for (i32& reach : pass.reach[k]) reach = uniform(reach);
        }
        plans.columns.for_each(own, pass.count, [&](const Column& column) {
            walk<TAPS>(pass, column, fetch, settle);
        });
    }

    template <u32 TAPS, typename Fetch, typename Settle>
    DEVICE void walk(const ClassPlan& pass, const Column& column, Fetch fetch, Settle settle) {
        u8* own = reinterpret_cast<u8*>(cells) + pass.cell(column.first);
        u32 slot = pass.slot(column.first), value = pass.value(column.first);
        i32 left = pass.length - column.way;
        // Each load from global memory has the work on one point in which to arrive.
        auto next = fetch(slot, value);
#pragma unroll 1
        do {
            const auto fetched = next;
            const u32 own_slot = slot;
            left -= pass.ways;
            if (left > 0) slot += pass.slot_step, value += pass.value_step;
            next = fetch(slot, value);
            Wrapping taps[TAPS][2];
#pragma unroll
            for (u32 i = 0; i < 2 * TAPS; i++) {
                taps[i / 2][i % 2] = *reinterpret_cast<Wrapping*>(own + pass.reach[i / 2][i % 2]);
            }
            const Wrapping first = taps[0][0];
            Wrapping sum = (1 << (WEIGHT_SHIFT - 1)) - (first << WEIGHT_SHIFT);
#pragma unroll
            for (u32 k = 0; k < TAPS; k++) sum += pass.weights[k] * (taps[k][0] + taps[k][1]);
            const W prediction = clamp(first + (W(sum) >> WEIGHT_SHIFT));
            *reinterpret_cast<W*>(own) = settle(fetched, own_slot, prediction);
            own += pass.cell_step;
        } while (left > 0);
    }

    DEVICE void add_ghosts(const ClassPlan& pass) {
#pragma unroll
        for (const GhostPlan& shared : pass.ghosts) {
            if (shared.lines == 0) continue;
#pragma unroll 1
            for (u32 line = threadIdx.x; line < shared.lines; line += blockDim.x) {
                const GhostPlan plan = shared;
                const i32 first =
                    plan.first + line * plan.apart + plan.group.short_quotient(line) * plan.gap;
                const i32 last = first + plan.last;
                const Wrapping front = cell_at(first), fall = front - cell_at(first + plan.inward);
                const Wrapping back = cell_at(last), rise = back - cell_at(last - plan.inward);
                cell_at(first - plan.pitch) = front + fall;
                cell_at(last + plan.beyond) = back + 2 * rise;
                cell_at(last + plan.pitch) = back + rise;
            }
            __syncthreads();
        }
    }
};

// Calls `grow(lattice, coarsest)` for each level from `coarse` down to `fine` that a tile of this
// `size` has. The cells are in dynamic shared memory, or else at `spilled`.
template <bool IS_SHARED, typename Grow>
DEVICE void for_each_level(const Model& model, Xyz size, u32 coarse, u32 fine, u8* spilled,
                           Grow grow) {
    extern __shared__ i32 shared_cells[];
    __shared__ uint4 room[sizeof(Plans) / sizeof(uint4)];
    Plans& plans = reinterpret_cast<Plans&>(room);
    const u32 coarsest = Level::coarsest(size, xyz(model.lags));
    if (coarsest == 0) return;
#pragma unroll 1
    for (u32 number = min(coarse, coarsest - 1) + 1; number-- > fine;) {
        const Level level(size, xyz(model.lags), number);
        if constexpr (IS_SHARED) {
            grow(Lattice<i32, true>(model, level, plans, shared_cells), coarsest);
        } else if (model.is_wide) {
            grow(Lattice<i64>(model, level, plans, spilled), coarsest);
        } else {
            grow(Lattice<i32>(model, level, plans, spilled), coarsest);
        }
    }
}
static_assert(sizeof(Plans) + 2 * sizeof(Summary) <= STATIC_SHARED_LEN);
