// A warp goes through the passes of a tile, and finds the contexts that choose each token's table
// (spec/apz-field.md, section 6).
#pragma once

#include "dense/field/activities.cuh"

DEVICE u32 twice(u32 half) { return half * 0x10001; }

// What a warp needs to know of a class.
struct alignas(16) PassPlan {
    // The two points of a tap are the halves of each word. They count in groups.
    struct alignas(16) Rows {
        u32 moved[2], last[2];  // along y and z
    } rows[CONTEXT_TAPS];
    struct Start {
        u32 origin;
        u32 shift;  // the bits from the start of a group to what its first point reads
    } starts[CONTEXT_TAPS];
    Divisor row_len;  // in groups, without ghosts
    ClassGroups groups;
};

// What a warp keeps in shared memory. In registers it would be in the way of the coding.
struct alignas(16) Contexts {
    uint2 batch[BATCH_GROUPS];  // each row of a class starts a group
    uint2 choice[CONTEXTS / sizeof(uint2)];
    PassPlan plans[8];
};
static_assert(sizeof(Contexts) == CONTEXTS_LEN && CONTEXT_TAPS == 3);

// The contexts of some points of a pass, which follow one another.
struct Choices {
    u8* contexts;
    const u8* choice;
    Divisor width;
    u32 gap, skipped;  // the bytes behind each row, and those of the pass before the batch

    DEVICE u8& context(u32 point) const {
        return contexts[point + width.short_quotient(point) * gap - skipped];
    }

    DEVICE u32 table(u32 point) const { return choice[context(point)]; }
};

struct Pass {
    u32 level, parities, points, first_slot;
    bool is_read;  // by some context
    Contexts& shared;
    uint2* groups;

    // Shows `visit(first, end)` the run from point `start` on, in batches whose contexts fit.
    template <typename Visit>
    DEVICE void for_each_batch(u32 start, Visit visit) const {
        // With rows of five or more, a run has at most 117 groups.
        const u32 len = plan().groups.width.value < 5 ? BATCH_GROUPS : RUN;
        const u32 end = min(start + RUN, points);
#pragma unroll 1
        for (; start < end; start += len) visit(start, min(start + len, end));
    }

    DEVICE Xyz point(u32 number) const {
        return Raster(plan().groups.width, plan().groups.height).point(number);
    }

    // For the batch from `first` to `end`. Every lane makes the call.
    DEVICE Choices choose(u32 first, u32 end) const {
        const PassPlan& pass = plan();
        const Divisor width = pass.groups.width, row_len = pass.row_len;
        const u32 gap = GROUP * row_len.value - width.value;
        const auto group_of = [&](u32 i) { return (i + width.short_quotient(i) * gap) / GROUP; };
        const u32 skipped = group_of(first), last = group_of(end - 1);
        __syncwarp();
#pragma unroll 1
        for (u32 own = skipped + lane_id(); own <= last; own += WARP) {
            const u32 row = row_len.short_quotient(own), z = pass.groups.height.short_quotient(row);
            shared.batch[own - skipped] =
                sum(own - row * row_len.value, row - z * pass.groups.height.value, z);
        }
        __syncwarp();
        return {reinterpret_cast<u8*>(shared.batch), reinterpret_cast<const u8*>(shared.choice),
                width, gap, GROUP * skipped};
    }

    // Ends the pass, all of whose `tokens` the lanes have written.
    DEVICE void record(const i8* tokens) const {
        __syncwarp();
        if (is_read) ClassGroups(plan().groups).measure(groups, tokens);
        __syncwarp();
    }

private:
    DEVICE const PassPlan& plan() const { return shared.plans[parities]; }

    // The contexts of a group. What lies past the end of a row may carry, but only further past it.
    DEVICE uint2 sum(u32 x, u32 y, u32 z) const {
        const PassPlan& pass = plan();
        const u32 both[] = {twice(y * pass.groups.row_len.value), twice(z * pass.groups.plane_len)};
        uint2 sum{};
#pragma unroll
        for (u32 k = 0; k < CONTEXT_TAPS; k++) {
            const PassPlan::Rows rows = pass.rows[k];
            const PassPlan::Start start = pass.starts[k];
            // This adds the halves, and holds each sum between 0 and the last.
            const u32 places = __viaddmin_s16x2_relu(both[0], rows.moved[0], rows.last[0]) +
                               __viaddmin_s16x2_relu(both[1], rows.moved[1], rows.last[1]) +
                               start.origin + twice(x);
#pragma unroll
            for (u32 i = 0; i < 2; i++) {
                const uint2* group = groups + permute(places, 0, i == 0 ? 0x4410 : 0x4432);
                const uint2 own = group[0];
                sum.x += __funnelshift_r(own.x, own.y, start.shift >> 16 * i);
                sum.y += __funnelshift_r(own.y, group[1].x, start.shift >> 16 * i);
            }
        }
        return sum;
    }
};

// Fills `plans`, with four lanes for each class. Returns a bit for each class that a context reads.
DEVICE u32 plan_passes(const Model& model, const Level& level, PassPlan* plans) {
    const u32 parities = lane_id() / 4, k = lane_id() % 4;
    const Groups groups(model.room, level.len, level.number);
    const Xyz pitch = groups.classes.pitch, count = level.count(parities);
    PassPlan& plan = plans[parities];
    u32 read = 0;
    __syncwarp();
    if (k < CONTEXT_TAPS) {
        const Reach reach = level.reach(parities, model.filters[level.entry(parities)].context[k]);
        const auto moved = [&](u32 axis, u32 unit, u32 first) {
            return __byte_perm(first + reach.moved[0][axis] * unit,
                               first + reach.moved[1][axis] * unit, 0x5410);
        };
        const auto last = [&](u32 axis) {
            return twice((level.count(reach.target)[axis] - 1) * pitch[axis]);
        };
        plan.rows[k] = {{moved(1, pitch[1], 0), moved(2, pitch[2], 0)}, {last(1), last(2)}};
        plan.starts[k] = {twice(groups.origin(reach.target)), moved(0, 8, 8)};
        read = u32(level.is_pass(parities)) << reach.target;
    } else if (count.product() > 0) {
        plan.row_len = Divisor((count[0] - 1) / GROUP + 1);
        plan.groups = ClassGroups(groups, parities, count);
    }
    __syncwarp();
    return level.number > 0 ? 0xFF : uniform(warp_or(read));
}

// Calls `visit(pass)` for each pass of a tile, in order, which must `record` it. `choices` has the
// table of each context, for each pass.
template <typename Visit>
DEVICE void for_each_pass(const Model& model, const u8* choices, const Xyz& size, Arrays arrays,
                          Contexts& shared, Visit visit) {
    uint2* const groups = arrays.activities();
    const u32 coarsest = Level::coarsest(size, xyz(model.lags));
    if (lane_id() == 0) groups[Groups(model.room, {{1, 1, 1}}, coarsest).first] = {};
#pragma unroll 1
    for (u32 number = coarsest; number-- > 0;) {
        const Level level(size, xyz(model.lags), number);
        const u32 read = plan_passes(model, level, shared.plans), passes = level.passes();
        const Groups coarser(model.room, level.coarser(), number + 1);
#pragma unroll 1
        for (u32 left = level.inherited() & read; left != 0; left &= left - 1) {
            const u32 parities = __ffs(left) - 1;
            ClassGroups(shared.plans[parities].groups)
                .inherit(groups, coarser, level.refined, parities);
        }
        const u8* const tier = choices + CONTEXTS * level.entry(0);
#pragma unroll 1
        for (u32 turn = 0, slot = level.first_slot(coarsest); turn < 7; turn++) {
            const u32 parities = class_in_turn(turn);
            if (!(passes >> parities & 1)) continue;
            shared.choice[lane_id()] =
                reinterpret_cast<const uint2*>(tier + CONTEXTS * parities)[lane_id()];
            const ClassGroups& own = shared.plans[parities].groups;
            const u32 points = own.width.value * own.rows;
            visit(Pass{number, parities, points, slot, bool(read >> parities & 1), shared, groups});
            slot += whole_rounds(points);
        }
    }
}
