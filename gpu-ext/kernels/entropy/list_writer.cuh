// A warp writes a list of integers in the mode that std-ext/src/entropy/list.rs chooses for it.
#pragma once

#include "dense/field/encode/bits.cuh"
#include "entropy/list.cuh"

// The bytes of `number` as a LEB.
DEVICE u64 leb_bytes(u32 number) {
    u64 bytes = 0;
#pragma unroll
    for (u32 i = 0; i < 5; i++) {
        const u32 rest = number >> 7 * i;
        bytes |= u64(rest > 0x7F ? u8(rest) | 0x80 : rest) << 8 * i;
    }
    return bytes;
}

// Adds as LEBs those `numbers` that have a bit in `wanted`.
template <u32 COUNT>
DEVICE void push_lebs(BitWriter& out, const u32 (&numbers)[COUNT], u32 wanted) {
    u32 own = 0;
#pragma unroll
    for (u32 i = 0; i < COUNT; i++) own = lane_id() == i ? numbers[i] : own;
    const bool is_wanted = wanted >> lane_id() & 1;
    out.put(out.reserve(is_wanted ? 8 * BitWriter::leb_len(own) : 0),
            is_wanted ? leb_bytes(own) : 0);
}

// There is at least one value, and each is under 2^28, so that every mode can hold them.
class ListWriter {
    // One way to store the values.
    struct Plan {
        u32 mode, start;
        i32 step;
        u32 count, width, bits;

        DEVICE u32 code(i32 term) const {
            return mode & List::ZIGZAG ? zigzag(term - step) : term - step;
        }
    };

    const u32* values;
    u32 len;
    i32* terms;  // room for as many

    DEVICE static u32 zigzag(i32 term) { return u32(term) << 1 ^ term >> 31; }
    DEVICE static u32 extra_width(u32 code, u32 width) { return highest_bit((code >> width) + 1); }

    template <typename Of>
    DEVICE static u32 sum(u32 count, Of of) {
        u32 own = 0;
#pragma unroll 1
        for (u32 i = lane_id(); i < count; i += WARP) own += of(i);
        return warp_sum(own);
    }

    template <typename Of>
    DEVICE static i32 lowest(u32 count, Of of) {
        i32 least = 0x7FFFFFFF;
#pragma unroll 1
        for (u32 i = lane_id(); i < count; i += WARP) least = min(least, i32(of(i)));
#pragma unroll
        for (u32 by = WARP / 2; by > 0; by /= 2)
            least = min(least, i32(from_lane(least, lane_id() ^ by)));
        return least;
    }

    // Finds a term that more than a third of `all` have, if one of a few samples is such.
    DEVICE static bool commonest(const i32* all, u32 count, i32& found) {
        u32 most = 0;
#pragma unroll 1
        for (u32 eighths = 0x6431; eighths != 0; eighths >>= 4) {
            const i32 sample = all[count * (eighths & 15) / 8];
            const u32 equal = sum(count, [&](u32 i) { return all[i] == sample; });
            if (equal > most || (equal == most && sample > found)) most = equal, found = sample;
        }
        if (most <= count / 3) found = 0;
        return most > count / 3;
    }

    // The term of value `i`. With SPARSE, those that are 0 get no code.
    DEVICE i32 term(const Plan& plan, u32 i) const {
        if (!(plan.mode & List::DELTA)) return values[i] - plan.start;
        return i > 0 ? values[i] - values[i - 1] : plan.mode & List::SPARSE ? 0 : plan.step;
    }

    // Fills `terms` with those that get a code, and returns their number.
    DEVICE u32 gather(const Plan& plan) const {
        u32 count = 0;
        __syncwarp();
#pragma unroll 1
        for (u32 i = lane_id(); i - lane_id() < len; i += WARP) {
            const i32 own = i < len ? term(plan, i) : 0;
            const bool is_coded = i < len && (own != 0 || !(plan.mode & List::SPARSE));
            const u32 coded = lanes_with(is_coded);
            if (is_coded) terms[count + rank_in(coded)] = own;
            count += __popc(coded);
        }
        __syncwarp();
        return count;
    }

    // Gives a plan that has only its mode all but its width, and gathers its terms. Returns whether
    // the mode suits the values.
    DEVICE bool draft(Plan& plan) const {
        const bool is_delta = plan.mode & List::DELTA, is_sparse = plan.mode & List::SPARSE;
        i32 usual = 0;
        if (is_sparse && !is_delta &&
            !commonest(reinterpret_cast<const i32*>(values), len, usual)) {
            return false;
        }
        plan.start = is_delta    ? values[0]
                     : is_sparse ? usual
                                 : lowest(len, [&](u32 i) { return values[i]; });
        plan.count = gather(plan);
        if (is_sparse && len - plan.count <= len / 4) return false;
        if (!is_sparse && !is_delta) return true;
        // Without flags, the start is chosen so that the first code is 0.
        const u32 first = is_sparse ? 0 : 1;
        if (plan.mode & List::ZIGZAG) {
            commonest(terms + first, plan.count - first, plan.step);
        } else {
            plan.step = lowest(plan.count - first, [&](u32 i) { return terms[first + i]; });
        }
        if (is_sparse) return true;
        plan.start -= plan.step;
        if (lane_id() == 0) terms[0] = plan.step;
        __syncwarp();
        return true;
    }

    DEVICE u32 extra(const Plan& plan, u32 width) const {
        return sum(plan.count, [&](u32 i) { return extra_width(plan.code(terms[i]), width); });
    }

    // The median width of up to 15 codes.
    DEVICE u32 median_width(const Plan& plan) const {
        const u32 stride = (plan.count + 14) / 15, at = lane_id() * stride;
        const u32 own = at < plan.count ? highest_bit(plan.code(terms[at]) | 1) : WARP;
        const u32 middle = __popc(lanes_with(at < plan.count)) / 2;
        u32 width = 0;
#pragma unroll
        for (u32 by = WARP / 2; by > 0; by /= 2) {
            if (u32(__popc(lanes_with(own < width + by))) <= middle) width += by;
        }
        return width;
    }

    // Chooses how to store the codes.
    DEVICE void fit(Plan& plan) const {
        const u32 widest =
            32 - __clz(-lowest(plan.count, [&](u32 i) { return -plan.code(terms[i]); }));
        plan.width = widest, plan.bits = plan.count * widest;
        if (widest < 2) return;
        // The best least width is near the median width, and the cost rises on both sides of it.
        // The search goes down from there, and up if that gains nothing.
        const u32 median = median_width(plan);
        u32 best = median, least = NONE;
#pragma unroll 1
        for (u32 width = median, direction = NONE;;) {
            const u32 bits =
                width < widest ? plan.count * (width + 1) + 2 * extra(plan, width) + 8 : NONE;
            if (bits < least) {
                best = width, least = bits;
            } else if (best == median && direction != 1) {
                direction = 1;
            } else {
                break;
            }
            width = best + direction;
        }
        if (least < plan.bits) plan.mode |= List::GOLOMB, plan.width = best, plan.bits = least;
    }

    DEVICE Plan choose() const {
        constexpr u32 D = List::DELTA, S = List::SPARSE, Z = List::ZIGZAG;
        // A byte for each. Of two that cost the same, the first wins.
        constexpr u64 MODES =
            (D | S) << 8 | (D | S | Z) << 16 | D << 24 | u64(D | Z) << 32 | u64(S) << 40;
        Plan best{};
#pragma unroll 1
        for (u32 i = 0; i < 6; i++) {
            Plan plan{List::VARIES | u8(MODES >> 8 * i)};
            if (!draft(plan)) continue;
            fit(plan);
            plan.bits += plan.mode & S ? len + 8 : 0;
            if (i == 0 || plan.bits < best.bits) best = plan;
        }
        return best;
    }

    // Adds a string of bits for each of `count` numbers: the value and the width that `of` gives.
    template <typename Of>
    DEVICE static void push_each(BitWriter& out, u32 count, Of of) {
#pragma unroll 1
        for (u32 i = lane_id(); i - lane_id() < count; i += WARP) {
            const uint2 own = i < count ? of(i) : uint2{};
            out.put(out.reserve(own.y), own.x);
        }
    }

public:
    DEVICE ListWriter(const u32* values, u32 len, i32* terms)
        : values(values), len(len), terms(terms) {}

    DEVICE void write(BitWriter& out) const {
        const u32 first = values[0];
        const bool varies = sum(len, [&](u32 i) { return values[i] != first; }) > 0;
        const Plan plan = varies ? choose() : Plan{0, first};
        const u32 width = plan.width;
        const bool is_sparse = plan.mode & List::SPARSE, is_golomb = plan.mode & List::GOLOMB;
        if (varies) gather(plan);
        const u32 fields[] = {plan.mode, plan.start, zigzag(plan.step),
                              width,     plan.count, is_golomb ? extra(plan, width) : 0};
        push_lebs(out, fields, varies ? 15 | is_sparse << 4 | is_golomb << 5 : 3);
        push_each(out, is_sparse ? len : 0,
                  [&](u32 i) { return make_uint2(term(plan, i) != 0, 1); });
        push_each(out, is_golomb ? plan.count : 0, [&](u32 i) {
            const u32 more = extra_width(plan.code(terms[i]), width);
            return make_uint2(1 << more, more + 1);
        });
        push_each(out, plan.count, [&](u32 i) {
            const u32 code = plan.code(terms[i]), more = is_golomb ? extra_width(code, width) : 0;
            return make_uint2(code + (1 << width) - (1 << (width + more)), width + more);
        });
        out.pad();
    }
};
