// Lists of integers (spec/apz-reads.md, section 1), of which each lane gets one value at a time.
#pragma once

#include "common/fields.cuh"

DEVICE u32 unzigzag(u32 code) { return code >> 1 ^ -(code & 1); }

// Where one number `rank` of `word` stands.
DEVICE u32 select_one(u32 word, u32 rank) {
    u32 place = 0;
#pragma unroll
    for (u32 step = 16; step > 0; step /= 2) {
        if (u32(__popc(word << (32 - step - place))) <= rank) place += step;
    }
    return place;
}

// Its calls take the whole input that it was parsed from, and set `is_bad` in some lane if the list
// contradicts itself. All lanes hold the same list.
class List {
public:
    static constexpr u32 VARIES = 1, DELTA = 2, ZIGZAG = 4, SPARSE = 8, GOLOMB = 16;

private:
    static constexpr u32 MAX_WIDTH = 31;

    u16 mode, width;
    u32 base;  // the start, or with DELTA the last value read
    u32 step;
    u32 flag, unary, code;  // the places of the next of each, in bits

public:
    // Takes a list of `count` values from `fields`.
    DEVICE static List parse(Fields& fields, const Words& input, u32 count, bool& is_bad) {
        List list{};
        const u32 mode = list.mode = fields.byte();
        list.base = fields.leb();
        if (mode == 0) return list;
        list.step = unzigzag(fields.leb());
        list.width = fields.byte();
        const u32 flags = mode & SPARSE ? count : 0, codes = mode & SPARSE ? fields.leb() : count;
        const u64 extra = mode & GOLOMB ? fields.leb() : 0;
        const u64 widths = mode & GOLOMB ? codes + extra : 0;
        if (!(mode & VARIES) || mode >= 2 * GOLOMB || list.width > MAX_WIDTH || codes > count) {
            is_bad |= !fields.is_cut;
            return {};
        }
        list.flag = fields.bits(flags + widths + u64(codes) * list.width + extra);
        if (fields.is_cut) return {};
        list.unary = list.flag + flags;
        list.code = list.unary + widths;
        if (mode & SPARSE) is_bad |= ones(input, list.flag, flags) != codes;
        if (widths > 0) {
            is_bad |= ones(input, list.unary, widths) != codes;
            is_bad |= input.bits_from(list.code - 1) % 2 == 0;
        }
        return list;
    }

    // Gives the next `count` values to the lowest lanes.
    DEVICE u32 next(const Words& input, u32 count, bool& is_bad) {
        if (mode == 0) return base;
        u32 takers = low_bits(count);
        if (mode & SPARSE) takers &= input.bits_from(flag), flag += count;
        u32 term = next_codes(input, __popc(takers), is_bad);
        if (mode & SPARSE) term = from_lane(term, rank_in(takers));
        term = takers >> lane_id() & 1 ? step + (mode & ZIGZAG ? unzigzag(term) : term) : 0;
        if (!(mode & DELTA)) return base + term;
        const u32 value = base + warp_prefix_sum(term);
        base = from_last_lane(value);
        return value;
    }

    // As `next`, for a list in shared memory.
    DEVICE u32 next_shared(const Words& input, u32 count, bool& is_bad) {
        List own = *this;
        const u32 value = own.next(input, count, is_bad);
        __syncwarp();
        if (lane_id() == 0) *this = own;
        __syncwarp();
        return value;
    }

private:
    DEVICE static u32 ones(const Words& input, u32 from, u32 len) {
        u32 own = 0;
#pragma unroll 1
        for (u32 at = 32 * lane_id(); at < len; at += 32 * WARP) {
            own += __popc(input.bits_from(from + at) & low_bits(len - at));
        }
        return warp_sum(own);
    }

    DEVICE u32 next_codes(const Words& input, u32 count, bool& is_bad) {
        // The extra widths of the codes before this lane's, and of those with it.
        u32 before = 0, so_far = 0;
        if (mode & GOLOMB) {
            so_far = place_of_one(input) - lane_id();
            before = __shfl_up_sync(ALL_LANES, so_far, 1);
            if (lane_id() == 0) before = 0;
        }
        const u32 own_width = width + so_far - before, top = low_bits(own_width);
        is_bad |= lane_id() < count && own_width > MAX_WIDTH;
        const u32 bits = input.bits_from(code + lane_id() * width + before);
        const u32 extra = count > 0 ? from_lane(so_far, count - 1) : 0;
        unary += count + extra;
        code += count * width + extra;
        return (bits & top) + top - low_bits(width);
    }

    // How far this lane's one is from the next width. Those of 32 good codes lie in 32 words.
    DEVICE u32 place_of_one(const Words& input) const {
        const u32 own = input.bits_from(unary + 32 * lane_id());
        const u32 before = warp_prefix_sum<u32>(__popc(own)) - __popc(own);
        u32 holder = 0;
#pragma unroll
        for (u32 step = WARP / 2; step > 0; step /= 2) {
            if (from_lane(before, holder + step) <= lane_id()) holder += step;
        }
        const u32 word = from_lane(own, holder), rank = lane_id() - from_lane(before, holder);
        return rank < u32(__popc(word)) ? 32 * holder + select_one(word, rank) : 2 * 32 * WARP;
    }
};
