// A thread block grows one level of a tile from the level before. The encoder runs the same steps.
#pragma once

#include <type_traits>

#include "common/cache.cuh"
#include "dense/field/plans.cuh"

// Every thread makes each call. `C` is the type of a cell. Code is specialised for the usual cases
// only if the cells are `IS_SHARED`, which is where that pays.
template <typename C, bool IS_SHARED = false>
class Lattice : public Layout {
    using W = std::conditional_t<sizeof(C) == 8, i64, i32>;
    using Wrapping = std::make_unsigned_t<W>;
    // Then no ghost is sloped, and no sum wraps.
    static constexpr bool IS_SHORT = sizeof(C) == 2;

    const Model& model;
    Plans& plans;
    C* const cells;
    const W top;
    const u32 step;

public:
    using Cell = C;
    using Word = W;
    static constexpr bool IS_FAST = IS_SHARED;

    DEVICE Lattice(const Model& model, const Level& level, Plans& plans, void* cells)
        : Layout(level, sizeof(C)),
          model(model),
          plans(plans),
          cells(static_cast<C*>(cells)),
          top(model.scale.top),
          step(model.steps[level.tier()]) {}

    // Fills the level from the integers of the one before, which lie in order in `coarse`.
    //
    // `fetch(slot, value)` loads what a point needs, where `value` is the bytes to it from the
    // tile's first. `settle(fetched, slot, prediction)` returns its integer.
    template <typename Fetch, typename Settle>
    DEVICE void grow(const C* coarse, u32 coarsest, Fetch fetch, Settle settle) {
        prefetch_all(coarse, level.coarser().product() * sizeof(C));
        if (warp_id() == blockDim.x / WARP - 1) plan(model, coarsest, plans);
        inherit(coarse);
        __syncthreads();
        const u32 read = uniform(plans.read), passes = level.passes();
        add_ghosts(read & level.inherited() * 0x010101);
#pragma unroll 1
        for (u32 turn = 0; turn < 7; turn++) {
            const u32 parities = class_in_turn(turn);
            if (!(passes >> parities & 1)) continue;
            const ClassPlan& pass = plans.classes[parities];
            if (!IS_FAST) {
                predict<0>(pass, fetch, settle);
            } else if (pass.taps <= 2) {
                predict<2>(pass, fetch, settle);
            } else if (pass.taps <= 4) {
                predict<4>(pass, fetch, settle);
            } else if (pass.taps <= 6) {
                predict<6>(pass, fetch, settle);
            } else {
                predict<MAX_TAPS>(pass, fetch, settle);
            }
            __syncthreads();
            add_ghosts(read & 0x010101 << parities);
        }
    }

    DEVICE W operator[](Xyz point) const { return cells[margin + classes.cell(point)]; }

    // Shows `visit(index, place, integer)` each point of the level. `index` is its number in the
    // level's order, and `place` its distance from the first with this `pitch` along each axis.
    template <typename Visit>
    DEVICE void for_each_point(Xyz pitch, Visit visit) const {
        const Columns columns = plans.classes[0].columns;
        const u32 plane = columns.plane(), odd = classes.cell(columns.slowest);
        const u32 cell_step = classes.cell(columns.step());
        const u32 apart = pitch.dot(columns.slowest), place_step = pitch.dot(columns.step());
        columns.for_each<2, false>([&](Xyz first, u32 index) {
            const C* own = cells + margin + classes.cell(first);
            u32 place = pitch.dot(first);
#pragma unroll 1
            for (; index + plane < columns.len; index += columns.stride) {
                const W even = own[0], next = own[odd];
                visit(index, place, even), visit(index + plane, place + apart, next);
                own += cell_step, place += place_step;
            }
            if (index < columns.len) visit(index, place, W(*own));
        });
    }

    // Writes the integers in order, for the next level.
    DEVICE void save(C* out) const {
        for_each_point({}, [&](u32 index, u32, W integer) { out[index] = integer; });
        __syncthreads();
    }

    // The integer of a point with this residual.
    DEVICE W corrected(W prediction, W residual) const {
        return clamp(prediction + Wrapping(residual) * step);
    }

private:
    DEVICE W clamp(W integer) const { return max(min(integer, top), W(0)); }

    DEVICE C& cell_at(i32 byte) const {
        return *reinterpret_cast<C*>(reinterpret_cast<u8*>(cells) + byte);
    }

    DEVICE void inherit(const C* coarse) {
        constexpr u32 PAIRS_AHEAD = 3;
        const auto cell_of = [&](Xyz point) {
            return classes.cell(
                Xyz::from([&](u32 i) { return point[i] << (level.refined >> i & 1); }));
        };
        const Columns columns(level.coarser(), level.coarser()[0], 2);
        const u32 plane = columns.plane(), odd = cell_of(columns.slowest);
        const u32 cell_step = cell_of(columns.step());
        columns.for_each<2, false>([&](Xyz first, u32 index) {
            C* own = cells + margin + cell_of(first);
#pragma unroll 1
            for (; index < columns.len; index += PAIRS_AHEAD * columns.stride) {
                const auto index_of = [&](u32 i) {
                    return index + i / 2 * columns.stride + i % 2 * plane;
                };
                C integers[2 * PAIRS_AHEAD];
#pragma unroll
                for (u32 i = 0; i < 2 * PAIRS_AHEAD; i++) {
                    integers[i] = coarse[min(index_of(i), columns.len - 1)];
                }
#pragma unroll
                for (u32 i = 0; i < 2 * PAIRS_AHEAD; i++) {
                    if (index_of(i) < columns.len)
                        own[i / 2 * cell_step + i % 2 * odd] = integers[i];
                }
                own += PAIRS_AHEAD * cell_step;
            }
        });
    }

    // With 0 for `TAPS`, it takes any number of them, but slowly.
    template <u32 TAPS, typename Fetch, typename Settle>
    DEVICE void predict(const ClassPlan& shared, Fetch fetch, Settle settle) {
        ClassPlan pass = shared;
        pass.columns.for_each<1, !IS_SHORT>([&](Xyz first, u32 place) {
            u8* own = reinterpret_cast<u8*>(cells) + pass.cell(first);
            u32 slot = IS_SHORT ? pass.slot.first + place : pass.slot(first);
            u32 value = pass.value(first);
            const u32 end = pass.slot.first + pass.points;
            // Each load from global memory has the work on one point in which to arrive.
            auto next = fetch(slot, value);
#pragma unroll 1
            do {
                const auto fetched = next;
                const u32 own_slot = slot;
                slot += pass.slot_step, value += pass.value_step;
                if (slot < end) next = fetch(slot, value);
                const W prediction = filter<TAPS>(TAPS > 0 ? pass : shared, own);
                *reinterpret_cast<C*>(own) = settle(fetched, own_slot, prediction);
                own += pass.cell_step;
            } while (slot < end);
        });
    }

    template <u32 TAPS>
    DEVICE W filter(const ClassPlan& pass, const u8* own) const {
        const auto tap = [&](u32 k, u32 i) {
            return Wrapping(*reinterpret_cast<const C*>(own + pass.reach[k][i]));
        };
        const Wrapping first = IS_SHORT ? 0 : tap(0, 0);
        Wrapping sum = (1 << (WEIGHT_SHIFT - 1)) - (first << WEIGHT_SHIFT);
#pragma unroll(TAPS > 0 ? TAPS : 2)
        for (u32 k = 0; k < (TAPS > 0 ? TAPS : pass.taps); k++) {
            sum += pass.weights[k] * (tap(k, 0) + tap(k, 1));
        }
        return clamp(first + (W(sum) >> WEIGHT_SHIFT));
    }

    // `wanted` is as `Plans::read`.
    DEVICE void add_ghosts(u32 wanted) {
#pragma unroll 1
        while (wanted != 0) {
            const u32 bit = __ffs(wanted) - 1;
            const GhostPlan& shared = plans.classes[bit % 8].ghosts[bit / 8];
#pragma unroll 1
            for (u32 line = threadIdx.x; line < shared.lines; line += blockDim.x) {
                const GhostPlan plan = shared;
                const i32 first =
                    plan.first + line * plan.apart + plan.group.short_quotient(line) * plan.gap;
                const i32 last = first + plan.last;
                const Wrapping front = cell_at(first), back = cell_at(last);
                const Wrapping fall = IS_SHORT ? 0 : front - cell_at(first + plan.inward);
                const Wrapping rise = IS_SHORT ? 0 : back - cell_at(last - plan.inward);
                cell_at(first - plan.pitch) = front + fall;
                cell_at(last + plan.beyond) = back + 2 * rise;
                cell_at(last + plan.pitch) = back + rise;
            }
            wanted &= wanted - 1;
            if ((wanted >> bit / 8 * 8 & 0xFF) == 0) __syncthreads();
        }
    }
};

// Calls `grow(lattice, coarsest)` for each level from `coarse` down to `fine` that a tile of this
// `size` has. The cells are in dynamic shared memory, or else at `spilled`.
template <Cells CELLS, typename Grow>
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
        if constexpr (CELLS != SPILLED) {
            using Cell = std::conditional_t<CELLS == SHORT, u16, i32>;
            grow(Lattice<Cell, true>(model, level, plans, shared_cells), coarsest);
        } else if (model.is_wide) {
            grow(Lattice<i64>(model, level, plans, spilled), coarsest);
        } else {
            grow(Lattice<i32>(model, level, plans, spilled), coarsest);
        }
    }
}
static_assert(sizeof(Plans) + 2 * sizeof(Summary) <= STATIC_SHARED_LEN);
