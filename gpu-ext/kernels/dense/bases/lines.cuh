// Breaks letters into lines.
#pragma once

#include "common/divisor.cuh"
#include "dense/bases/letters.cuh"

// The lines of a stretch. A *place* counts bytes from the start of its first line.
class Ruler {
    // One endless line is wider than any block.
    static constexpr u32 ENDLESS = 1 << 30;
    static constexpr u32 CAPITALS = 'A' | 'C' << 8 | 'G' << 16 | 'T' << 24, LOWER_CASE = 0x20;
    static constexpr u32 LINE_ENDS = '\n' | '\r' << 8;

    u32 width;
    Divisor stride;

public:
    DEVICE explicit Ruler(u32 style)
        : width(style / 2 - 1 < MAX_WIDTH ? style / 2 : ENDLESS), stride(width + 1 + style % 2) {}

    // Rule G4.
    DEVICE static bool is_valid(u32 style, u32 column) {
        return style / 2 <= MAX_WIDTH && column <= (style < 2 ? 0 : style / 2 + style % 2);
    }

    DEVICE u32 letters_before(u32 place) const {
        const auto [line, column] = stride.divide(place);
        return line * width + min(column, width);
    }

    DEVICE u32 place_of(u32 letter) const { return letter / width * stride.value + letter % width; }

    // Writes the `len` bytes from `place` on, whose letters are those of `stroke`.
    DEVICE void write(u8* out, u32 place, u32 len, const Stroke& stroke, const Tile& tile) const {
        const u32 origin = stroke.at - letters_before(place);
        const auto byte = [&](u32 i) -> u8 {
            const auto [line, column] = stride.divide(place + i);
            if (column >= width) return column + 1 == stride.value ? '\n' : '\r';
            if (stroke.byte != NONE) return stroke.byte;
            const u32 at = origin + line * width + column;
            const bool is_lower = stroke.has_case && tile.lower_from(at) % 2;
            return CAPITALS >> tile.bases_from(at) % 4 * 8 | is_lower * LOWER_CASE;
        };
        if (width < 16) {
            for (u32 i = lane_id(); i < len; i += WARP) out[i] = byte(i);
            return;
        }
        write_bytes(out, len, byte, [&](u32 i) { return vector(place + i, origin, stroke, tile); });
    }

private:
    // The 16 bytes from `place` on, among which at most one line ends.
    DEVICE uint4 vector(u32 place, u32 origin, const Stroke& stroke, const Tile& tile) const {
        const auto [line, column] = stride.divide(place);
        const u32 before = min(width - min(column, width), 16u);
        const u32 gap = stride.value - max(column, width);
        const u32 at = origin + line * width + min(column, width);
        // The letters behind the line's end move up, and leave zeros in its place.
        const auto opened = [](u32 bits, u32 at, u32 by) {
            const u32 kept = bits & low_bits(at);
            return kept | (bits ^ kept) << by;
        };

        // Each byte has two bits in both of these, and they pick it from `letters` or `LINE_ENDS`.
        const bool is_run = stroke.byte != NONE;
        const u32 codes = opened(is_run ? 0 : tile.bases_from(at), 2 * before, 2 * gap) |
                          __funnelshift_lc(0, gap == 2, 2 * before);
        const u32 ends = __funnelshift_lc(0, gap == 2 ? 0b0101 : 0b01, 2 * before);
        const u32 letters = is_run ? stroke.byte * 0x01010101 : CAPITALS;
        const u32 even_picks = (codes & 0x33333333) | (ends << 2 & 0x44444444);
        const u32 odd_picks = (codes >> 2 & 0x33333333) | (ends & 0x44444444);
        u32 words[4];
#pragma unroll
        for (u32 half = 0; half < 2; half++) {
            const u32 even = __byte_perm(letters, LINE_ENDS, even_picks >> 16 * half);
            const u32 odd = __byte_perm(letters, LINE_ENDS, odd_picks >> 16 * half);
            words[2 * half] = __byte_perm(even, odd, 0x5140);
            words[2 * half + 1] = __byte_perm(even, odd, 0x7362);
        }
        if (stroke.has_case) {
            const u32 lower = opened(tile.lower_from(at), before, gap);
#pragma unroll
            for (u32 i = 0; i < 4; i++) words[i] += spread_nibble(lower >> 4 * i) * LOWER_CASE;
        }
        return make_uint4(words[0], words[1], words[2], words[3]);
    }
};
