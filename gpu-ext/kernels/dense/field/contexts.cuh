// The contexts that choose a token's table (spec/apz-field.md, section 6). A warp has a tile.
//
// The activities of all levels share one array in scratch, which keeps the classes of level 0
// apart. Each class of any level is then evenly spaced in it, and a ghost is a clamped place.
#pragma once

#include "dense/field/level.cuh"

DEVICE u32 activity(u32 magnitude) {
    return min(max(i32(min(magnitude, 6 + magnitude / 4)), i32(magnitude) - 18), 42);
}

// What a warp keeps in shared memory. In registers it would be in the way of the coding.
struct alignas(16) Contexts {
    // The two points of a tap are the halves of each word. Along y and z they count in cells.
    struct alignas(16) Tap {
        Xyz moved, last;
        u32 origin;
    } taps[CONTEXT_TAPS];
    Raster raster;
    Xyz pitch;
    u32 origin;
    uint2 choice[CONTEXTS / sizeof(uint2)];
    // For each point of a batch: its cell in the high half, and its table in the low.
    u32 points[BATCH];
};

class Activities {
    u8* const cells;
    Contexts& shared;

    DEVICE static Classes classes(Xyz size) {
        return {Xyz::from([&](u32 axis) { return (size[axis] + 1) / 2; }), size};
    }

    DEVICE static u32 twice(u32 half) { return half * 0x10001; }

public:
    // Clears `cells`, which is aligned and padded to 16 bytes. Most activities then need no store.
    DEVICE Activities(u8* cells, Xyz size, Contexts& shared) : cells(cells), shared(shared) {
        for (u32 at = 16 * lane_id(); at < classes(size).cells; at += 16 * WARP) {
            *reinterpret_cast<uint4*>(cells + at) = make_uint4(0, 0, 0, 0);
        }
    }

    // `choices` has the table of each context, for each pass.
    DEVICE void begin_pass(const Model& model, const u8* choices, Xyz size, const Level& level,
                           u32 parities) const {
        const Classes all = classes(size);
        const Xyz pitch = Xyz::from([&](u32 axis) { return all.pitch[axis] << level.shift[axis]; });
        const u32 entry = level.entry(parities), tap = lane_id() % CONTEXT_TAPS;
        const Reach reach = level.reach(parities, model.filters[entry].context[tap]);
        Contexts::Tap own{{}, {}, twice(all.cell(level.in_tile(reach.target, {})))};
        for_each_axis([&](u32 axis) {
            const i32 last = level.count(reach.target)[axis] - 1, unit = axis > 0 ? pitch[axis] : 1;
            // No farther than the class is long, so that the sums fit in signed halves.
            const auto moved = [&](u32 i) { return min(i32(reach.moved[i][axis]), last) * unit; };
            own.moved.of[axis] = last > 0 ? __byte_perm(moved(0), moved(1), 0x5410) : 0;
            own.last.of[axis] = twice(last * unit);
        });
        __syncwarp();
        shared.choice[lane_id()] =
            reinterpret_cast<const uint2*>(choices + CONTEXTS * entry)[lane_id()];
        if (lane_id() < CONTEXT_TAPS) shared.taps[tap] = own;
        if (lane_id() == 0) {
            shared.raster = Raster(level.count(parities));
            shared.pitch = pitch, shared.origin = all.cell(level.in_tile(parities, {}));
        }
        __syncwarp();
    }

    // Looks at a batch of `count` points from number `first` on. A lane then has `table(i)` and may
    // `record(i, …)` for its own place in each round. Past `count`, the table is 0.
    DEVICE void choose_tables(u32 first, u32 count) const {
        const Raster raster = shared.raster;
        const Xyz pitch = shared.pitch;
        const Contexts::Tap taps[] = {shared.taps[0], shared.taps[1], shared.taps[2]};
        const u32 origin = shared.origin;
#pragma unroll 1
        for (u32 at = 0; at < count; at += ROUNDS_AT_ONCE * WARP) {
            u32 sums[ROUNDS_AT_ONCE] = {}, own[ROUNDS_AT_ONCE];
#pragma unroll
            for (u32 round = 0; round < ROUNDS_AT_ONCE; round++) {
                const Xyz point = raster.point(first + at + round * WARP + lane_id());
                const Xyz both{
                    {twice(point[0]), point[1] * twice(pitch[1]), point[2] * twice(pitch[2])}};
                own[round] = both[0] * pitch[0] + both[1] + both[2] + origin;
#pragma unroll
                for (const Contexts::Tap& tap : taps) {
                    // This adds the halves, and holds each sum between 0 and the last.
                    const Xyz held = Xyz::from([&](u32 axis) {
                        return __viaddmin_s16x2_relu(both[axis], tap.moved[axis], tap.last[axis]);
                    });
                    const u32 places = held[0] * pitch[0] + held[1] + held[2] + tap.origin;
                    sums[round] += cells[places & 0xFFFF] + cells[places >> 16];
                }
            }
#pragma unroll
            for (u32 round = 0; round < ROUNDS_AT_ONCE; round++) {
                // Scratch that another stream has overwritten must not lead past the choice.
                const u32 table =
                    reinterpret_cast<const u8*>(shared.choice)[sums[round] % CONTEXTS];
                const u32 i = at + round * WARP + lane_id();
                shared.points[i] = __byte_perm(i < count ? table : 0, own[round], 0x5410);
            }
        }
    }

    DEVICE Xyz point(u32 number) const { return shared.raster.point(number); }
    DEVICE u32 table(u32 i) const { return u16(shared.points[i]); }
    DEVICE void skip(u32 i) const { shared.points[i] = 0; }

    DEVICE void record(u32 i, u32 magnitude) const {
        const u32 cell = shared.points[i] >> 16, own = activity(magnitude);
        if (magnitude != 0) cells[cell] = own;
    }
};
static_assert(sizeof(Contexts) == CONTEXTS_LEN && CONTEXT_TAPS == 3);
