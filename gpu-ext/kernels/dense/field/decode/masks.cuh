// A warp reads the masks and the exceptions of a tile (spec/apz-field.md, section 4).
#pragma once

#include "common/fields.cuh"
#include "dense/field/decode/destination.cuh"
#include "dense/field/grid.cuh"

// Sets `bits` from bit `at` of `mask` on.
DEVICE void set_bits(Mask mask, u32 at, u32 bits) {
    const u32 low = bits << at % 32, high = __funnelshift_l(bits, 0, at);
    if (low != 0) atomicOr(&mask.words[at / 32], low);
    if (high != 0) atomicOr(&mask.words[at / 32 + 1], high);
}

DEVICE void clear(Mask mask, u32 len) {
    for (u32 i = lane_id(); i <= len / 32; i += WARP) mask.words[i] = 0;
}

// Fills `changes`, which is clear, from the runs at the front of `fields`.
DEVICE Rule read_runs(Fields& fields, Mask changes, u32 len) {
    const Slice rest = fields.rest();
    if (rest.len == 0) return V12;
    const Words words(in_global(rest.bytes), rest.len);
    const u32 orders = words[0];
    u32 used = 8, at = 0;
    for (u32 run = 0; run == 0 || at < len; run++) {
        const u32 next = words.bits_from(used);
        const u32 order = orders >> 4 * (run % 2) & 15, zeros = __ffs(next) - 1;
        if (zeros > MAX_GOLOMB_PREFIX || used + zeros >= 8 * rest.len) return V12;
        const u32 lead = 1 << (zeros + order), width = 2 * zeros + 1 + order;
        const u32 low = width <= 32 ? next >> (zeros + 1) : words.bits_from(used + zeros + 1);
        const u32 count = lead - (1 << order) + (low & (lead - 1));
        used += width;
        if (count > len - at - (run > 0)) return V12;
        const u32 end = at + count + (run > 0);
        if (run % 2 == 1) {
            for (u32 i = at + 32 * lane_id(); i < end; i += 32 * WARP) {
                set_bits(changes, i, low_bits(end - i));
            }
        }
        at = end;
    }
    fields.bits(used);
    return OK;
}

// Sets each bit of `mask` from `start` to `end` to its change XOR the bit that lies `back` before
// it. A lane goes down a strip of 32 columns.
DEVICE void undo_changes(Mask changes, Mask mask, u32 start, u32 end, u32 back) {
    for (u32 column = 32 * lane_id(); column < back; column += 32 * WARP) {
        u32 bits = start > 0 ? mask.bits_from(start - back + column) : 0;
#pragma unroll 4
        for (u32 at = start + column; at < end; at += back) {
            bits ^= changes.bits_from(at);
            set_bits(mask, at, bits & low_bits(back - column));
        }
    }
    __syncwarp();
}

// Fills `mask` for a tile of this `size`. `spare` is room for another.
__device__ __noinline__ Rule read_mask(Fields& fields, u32 coding, Xyz size, Mask mask,
                                       Mask spare) {
    const u32 len = size.product();
    if (coding == BITMAP) {
        const u8* bytes = fields.rest().bytes;
        const Words words(bytes, fields.bytes((len + 7) / 8).len);
        if (fields.is_cut) return V11;
        for (u32 at = 32 * lane_id(); at < len; at += 32 * WARP) {
            mask.words[at / 32] = words[at / 32] & low_bits(len - at);
        }
        __syncwarp();
        return OK;
    }
    clear(mask, len), clear(spare, len);
    __syncwarp();
    if (const Rule broken = read_runs(fields, spare, len)) return broken;
    __syncwarp();
    const u32 plane = size[0] * size[1], turn = coding == PLANES ? plane : len;
    undo_changes(spare, mask, 0, turn, size[0]);
    undo_changes(spare, mask, turn, len, plane);
    return fields.is_cut ? V11 : OK;
}

DEVICE u64 load_value(const u8* bytes, FloatType type) {
    return type == F64 ? load_le64(bytes) : load_le(bytes, size_of(type));
}

DEVICE u64 take_value(Fields& fields, FloatType type) {
    const u8* bytes = fields.rest().bytes;
    return fields.bytes(size_of(type)).len > 0 ? load_value(bytes, type) : 0;
}

// The stored values of a tile's exceptions: runs of equal ones, the last of which has no length.
struct Exceptions {
    u32 runs = 0;
    Slice counted{};
    u64 last = 0;

    DEVICE void parse(Fields& fields, FloatType type) {
        runs = fields.leb();
        counted = fields.rest();
        for (u32 run = 0; run < runs && !fields.is_cut; run++)
            take_value(fields, type), fields.leb();
        last = take_value(fields, type);
    }

    // Writes those of the counted runs. Returns the index behind them, or NONE if `mask` has too
    // few. `signs` may be null.
    DEVICE u32 write_counted(FloatType type, Xyz size, Mask mask, Mask signs,
                             const Destination& out) const {
        const Raster raster(size);
        Fields fields(counted);
        u32 at = 0;
        for (u32 run = 0; run < runs; run++) {
            const u64 bits = take_value(fields, type);
            for (u64 left = u64(fields.leb()) + 1; left > 0;) {
                if (at >= size.product()) return NONE;
                const u32 own = at + lane_id(),
                          marked = lanes_with(own < size.product() && mask[own]);
                const bool is_taken = marked >> lane_id() & 1 && rank_in(marked) < left;
                if (is_taken) {
                    out.put(raster.point(own), [&] {
                        return signs.words && signs[own] ? bits ^ sign_bit(type) : bits;
                    });
                }
                const u32 taken = lanes_with(is_taken);
                left -= __popc(taken);
                at += left > 0 ? WARP : highest_bit(taken) + 1;
            }
        }
        return at;
    }
};
