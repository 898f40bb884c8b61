// A warp writes the masks and the exceptions of a tile, each in its shortest coding.
#pragma once

#include "dense/field/encode/bits.cuh"
#include "dense/field/encode/source.cuh"

// The runs of where a mask differs from the row or the plane before.
class MaskRuns {
    u16* ends;
    u32 count = 0;

    // The 32 bits from `back` before `at` on. Those before the first are 0.
    DEVICE static u32 earlier(Mask mask, u32 at, u32 back) {
        if (at >= back) return mask.bits_from(at - back);
        return back - at < 32 ? mask.words[0] << (back - at) : 0;
    }

    // The number that is stored for a run.
    DEVICE u32 number(u32 run) const { return run == 0 ? ends[0] : ends[run] - ends[run - 1] - 1; }

    DEVICE static u32 golomb_len(u32 number, u32 order) {
        return 2 * highest_bit(number + (1 << order)) + 1 - order;
    }

public:
    // `room` takes a quarter of the tile's values, and one more.
    DEVICE MaskRuns(Mask mask, Xyz size, u32 coding, u16* room) : ends(room) {
        const u32 len = size.product(), plane = size[0] * size[1];
        const u32 turn = coding == PLANES ? plane : len;
        u32 carried = 0;
        __syncwarp();
        for (u32 first = 0; first < len && count <= len / 4; first += 32 * WARP) {
            const u32 at = first + 32 * lane_id();
            u32 changes = 0;
            if (at < len) {
                const u32 by_row = at < turn ? low_bits(turn - at) : 0;
                changes = mask.words[at / 32] ^ (earlier(mask, at, size[0]) & by_row) ^
                          (earlier(mask, at, plane) & ~by_row);
            }
            const u32 before = from_lane(lane_id() == WARP - 1 ? carried : changes, lane_id() - 1);
            u32 edges =
                at < len ? (changes ^ __funnelshift_l(before, changes, 1)) & low_bits(len - at) : 0;
            const u32 end = count + warp_prefix_sum<u32>(__popc(edges));
            for (u32 run = end - __popc(edges); edges != 0 && run < len / 4; edges &= edges - 1) {
                ends[run++] = at + __ffs(edges) - 1;
            }
            count = from_last_lane(end), carried = changes;
        }
        // With more runs than this, the CPU does not try the coding.
        count = count <= len / 4 ? count + 1 : 0;
        if (count > 0 && lane_id() == 0) ends[count - 1] = len;
        __syncwarp();
    }

    DEVICE bool are_few() const { return count > 0; }

    // The fewest bits that they take, and the orders for that: a nibble for zeros and one for ones.
    DEVICE uint2 cost() const {
        // Even lanes have the runs of zeros, and odd lanes those of ones.
        u32 bits[MASK_ORDERS] = {}, best = NONE;
        for (u32 run = lane_id(); run < count; run += WARP) {
#pragma unroll
            for (u32 order = 0; order < MASK_ORDERS; order++)
                bits[order] += golomb_len(number(run), order);
        }
#pragma unroll
        for (u32 order = 0; order < MASK_ORDERS; order++) {
            for (u32 step = 2; step < WARP; step *= 2) {
                bits[order] += __shfl_xor_sync(ALL_LANES, bits[order], step);
            }
            best = min(best, 16 * bits[order] + order);
        }
        const u32 zeros = from_lane(best, 0), ones = from_lane(best, 1);
        return make_uint2(8 + zeros / 16 + ones / 16, zeros % 16 | ones % 16 << 4);
    }

    DEVICE void write(u32 orders, BitWriter& out) const {
        out.push_once(orders, 8);
        const u32 order = orders >> 4 * (lane_id() % 2) & 15;
        for (u32 first = 0; first < count; first += WARP) {
            const bool exists = first + lane_id() < count;
            const u32 own = exists ? number(first + lane_id()) : 0,
                      width = highest_bit(own + (1 << order));
            const u32 place = out.reserve(exists ? golomb_len(own, order) : 0);
            if (exists) out.put(place + width - order, 2 * (own + (1 << order) - (1 << width)) + 1);
        }
    }
};

// Appends `mask`, which is not all zeros, and returns its coding.
__device__ __noinline__ u32 write_mask(Mask mask, Xyz size, u16* room, BitWriter& out) {
    const u32 len = size.product();
    u32 coding = BITMAP;
    uint2 best = make_uint2(len, 0);
    for (u32 tried = ROWS; tried <= (size[2] > 1 ? PLANES : ROWS); tried++) {
        const MaskRuns runs(mask, size, tried, room);
        const uint2 cost = runs.cost();
        if (runs.are_few() && cost.x < best.x) best = cost, coding = tried;
    }
    if (coding == BITMAP) {
        const u32 start = out.reserve_once(len);
        for (u32 i = lane_id(); 32 * i < len; i += WARP) out.put(start + 32 * i, mask.words[i]);
    } else {
        MaskRuns(mask, size, coding, room).write(best.y, out);
    }
    out.pad();
    return coding;
}

// Follows the runs of equal values among the exceptions.
struct EqualRuns {
    u64 value = 0;
    u32 count = 0, ended = 0;

    // Adds the `bits` of the `marked` lanes, and shows `end(value, count)` each run that this ends.
    template <typename End>
    DEVICE void add(u32 marked, u64 bits, End end) {
        while (marked != 0) {
            if (count == 0) value = __shfl_sync(ALL_LANES, bits, __ffs(marked) - 1);
            const u32 others = marked & lanes_with(bits != value);
            const u32 same = marked & ((others & -others) - 1);
            count += __popc(same), marked -= same;
            if (others != 0) end(value, count), count = 0, ended++;
        }
    }
};

// Appends the two masks and the exceptions, and returns what the mode says of them.
DEVICE u32 write_masks(const Source& tile, BitWriter& out) {
    const FloatType type = tile.model.scale.element;
    const u64 sign = tile.model.scale.map == LINEAR ? 0 : sign_bit(type);
    if (sign == 0 && !(tile.draft.findings & HAS_EXCEPTIONS)) return 0;
    const Mask exceptions = tile.arrays.exceptions(), signs = tile.arrays.signs();
    EqualRuns runs;
    u32 negatives = 0;
    tile.for_each_round([&](u32 index, bool exists, u64 bits) {
        const u32 marked = lanes_with(exists && tile.is_exception(bits));
        const u32 negative = lanes_with(exists && bits & sign);
        if (lane_id() == 0)
            exceptions.words[index / 32] = marked, signs.words[index / 32] = negative;
        runs.add(marked, bits & ~sign, [](u64, u32) {});
        negatives |= negative;
        return true;
    });
    __syncwarp();

    u32 mode = 0;
    if (runs.count > 0) {
        mode = write_mask(exceptions, tile.size, tile.symbols(), out) << 2;
        out.push_leb(runs.ended);
        if (runs.ended > 0) {
            EqualRuns again;
            tile.for_each_round([&](u32 index, bool, u64 bits) {
                again.add(exceptions.words[index / 32], bits & ~sign, [&](u64 value, u32 count) {
                    out.push_once(value, 8 * size_of(type)), out.push_leb(count - 1);
                });
                return true;
            });
        }
        out.push_once(runs.value, 8 * size_of(type));
    }
    return negatives == 0 ? mode : mode | write_mask(signs, tile.size, tile.symbols(), out) << 4;
}
