// The activities of a tile (spec/apz-field.md, section 6), as a warp keeps them in scratch.
//
// An activity is a byte, and so is a sum of six. So all work is on *groups* of eight bytes. Each
// class of a level is an array of its own. A row of it is whole groups, in which a ghost precedes
// the points and two follow them. Along y and z there are no ghosts: a place is clamped.
#pragma once

#include "common/bytes.cuh"
#include "dense/field/grid.cuh"

constexpr u32 EACH_BYTE = 0x01010101;

// All ones in each byte that is at least `least`. All are below 128.
DEVICE u32 at_least(u32 bytes, u32 least) { return high_bytes(bytes + (128 - least) * EACH_BYTE); }

// Those of four tokens. -128 gives 0.
DEVICE u32 magnitudes_of(u32 tokens) {
    const u32 negative = high_bytes(tokens);
    return ((tokens ^ negative) + (negative & EACH_BYTE)) & 127 * EACH_BYTE;
}

// The three lines of which an activity is made meet at the magnitudes 8, 32 and 60. Every lane
// makes the call.
DEVICE uint2 activities_of(uint2 tokens) {
    const auto gentle = [](u32 all) {
        return blend(at_least(all, 8), (all >> 2 & 31 * EACH_BYTE) + 6 * EACH_BYTE, all);
    };
    const auto steep = [](u32 all, u32 gentle) {
        const u32 is_steep = at_least(all, 32), line = all - (is_steep & 18 * EACH_BYTE);
        return blend(is_steep, blend(at_least(all, 60), 42 * EACH_BYTE, line), gentle);
    };
    const u32 low = magnitudes_of(tokens.x), high = magnitudes_of(tokens.y);
    const uint2 found = make_uint2(gentle(low), gentle(high));
    if (!any_lane((low | high) & 96 * EACH_BYTE)) return found;
    return make_uint2(steep(low, found.x), steep(high, found.y));
}

// Where the classes of a level lie, in groups. Even and odd levels each have their own room.
struct Groups {
    Classes classes;
    u32 first;

    DEVICE Groups(const Room& room, Xyz len, u32 level)
        : classes({{(len[0] / 2 + 2) / GROUP + 1, (len[1] + 1) / 2, (len[2] + 1) / 2}}, len),
          first(level % 2 * room.odd_activities / GROUP) {}

    DEVICE u32 origin(u32 parities) const { return first + classes.start(parities); }
};

// The activities of one class.
struct ClassGroups {
    Divisor width, height;  // in points
    Divisor row_len;        // in groups, with the ghosts
    u16 plane_len, origin;
    u16 rows;  // of all planes

    // The class has `count` points along each axis.
    DEVICE ClassGroups(const Groups& level, u32 parities, Xyz count)
        : width(count[0]),
          height(count[1]),
          row_len(level.classes.pitch[1]),
          plane_len(level.classes.pitch[2]),
          origin(level.origin(parities)),
          rows(count[1] * count[2]) {}

    // Writes them to `groups`.
    //
    // `load(x, y, z, row)` starts to load a group, and `finish(loaded)` gives its bytes. Any ghosts
    // among them are replaced. If the row's last point is one place before the group, byte 1
    // must repeat it, and byte 0 if it is two.
    template <typename Load, typename Finish>
    DEVICE void fill(uint2* groups, Load load, Finish finish) const {
        struct Started {
            decltype(load(0, 0, 0, 0)) loaded;
            u32 x, place;
        };
        const u32 last = rows * row_len.value - 1;
        const u32 gap = plane_len - height.value * row_len.value;
        // Lanes that are left over repeat the last group.
        const auto start = [&](u32 at) {
            const u32 own = min(at + lane_id(), last);
            const u32 row = row_len.short_quotient(own), z = height.short_quotient(row);
            const u32 x = own - row * row_len.value;
            return Started{load(x, row - z * height.value, z, row), x, origin + own + z * gap};
        };
        const u32 orders = ghost_order(lane_id() - 2);
        Started next = start(0);
#pragma unroll 1
        for (u32 at = 0; at <= last; at += WARP) {
            const auto [loaded, x, place] = next;
            if (at + WARP <= last) next = start(at + WARP);
            const uint2 bytes = finish(loaded);
            const u32 order = from_lane(orders, min(width.value + 2 - GROUP * x, 9)) + (x == 0);
            groups[place] = make_uint2(permute(bytes.x, bytes.y, order),
                                       permute(bytes.x, bytes.y, order >> 16));
        }
    }

    // Makes them of the class's `tokens`, which are aligned, and have some bytes on either side.
    DEVICE void measure(uint2* groups, const i8* tokens) const {
        const auto load = [&](u32 x, u32, u32, u32 row) {
            const i32 first = row * width.value + GROUP * x - (GROUP * x > width.value ? 3 : 1);
            const u32* words = reinterpret_cast<const u32*>(tokens) + (first >> 2);
            return make_uint4(words[0], words[1], words[2], 8 * first);
        };
        fill(groups, load, [](uint4 loaded) {
            return activities_of(make_uint2(__funnelshift_r(loaded.x, loaded.y, loaded.w),
                                            __funnelshift_r(loaded.y, loaded.z, loaded.w)));
        });
    }

    // Takes them from the level before, if the class has these `parities` and is not a pass.
    DEVICE void inherit(uint2* groups, const Groups& coarser, u32 refined, u32 parities) const {
        const auto load = [&](u32 x, u32 y, u32 z, u32) {
            const Xyz point{{parities & 1, refined & 2 ? y : 2 * y + (parities >> 1 & 1),
                             refined & 4 ? z : 2 * z + (parities >> 2)}};
            const u32 row = 2 * (coarser.first + coarser.classes.cell(point));
            const u32* even =
                reinterpret_cast<const u32*>(groups) + row + (refined & 1 ? x : 2 * x);
            return make_uint3(even[0], even[1], even[2 * coarser.classes.apart[0] * (refined & 1)]);
        };
        fill(groups, load, [&](uint3 loaded) {
            if (!(refined & 1)) return make_uint2(loaded.x, loaded.y);
            const u32 even = __funnelshift_r(loaded.x, loaded.y, 8), odd = loaded.z;
            return make_uint2(__byte_perm(odd, even, 0x5140), __byte_perm(odd, even, 0x7362));
        });
    }

private:
    // For `permute`, where the row's last point is this byte of a group, from -2 to 7.
    DEVICE static u32 ghost_order(i32 last) {
        if (last < 0) return (last & 1) * 0x11111111;
        return blend(~0u << 4 * (last % 8), last * 0x11111111, 0x76543210);
    }
};
static_assert(GROUP == sizeof(uint2));
