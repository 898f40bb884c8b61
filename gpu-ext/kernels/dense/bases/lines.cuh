// Breaks letters into lines.
#pragma once

#include "common/divisor.cuh"
#include "dense/bases/letters.cuh"

// The lines of a stretch. A *place* counts bytes from the start of its first line.
class Ruler {
    // One endless line is wider than any block.
    static constexpr u32 ENDLESS = 1 << 30;
    static constexpr u32 CAPITALS = 'A' | 'C' << 8 | 'G' << 16 | 'T' << 24, LOWER_CASE = 0x20;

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
            return CAPITALS >> tile.bases_from(at) % 4 * 8 | tile.lower_from(at) % 2 * LOWER_CASE;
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
        u32 words[4];
        if (stroke.byte == NONE) {
            // The letters behind the line's end move up to make room for it.
            const auto opened = [](u32 bits, u32 at, u32 by) {
                return (bits & low_bits(at)) | (bits << by & ~low_bits(at));
            };
            const u32 at = origin + line * width + min(column, width);
            const u32 bases = opened(tile.bases_from(at), 2 * before, 2 * gap);
            const u32 lower = opened(tile.lower_from(at), before, gap);
#pragma unroll
            for (u32 half = 0; half < 2; half++) {
                const u32 even = __byte_perm(CAPITALS, 0, bases >> 16 * half & 0x3333);
                const u32 odd = __byte_perm(CAPITALS, 0, bases >> (16 * half + 2) & 0x3333);
                words[2 * half] = __byte_perm(even, odd, 0x5140);
                words[2 * half + 1] = __byte_perm(even, odd, 0x7362);
            }
#pragma unroll
            for (u32 i = 0; i < 4; i++) words[i] += spread_nibble(lower >> 4 * i) * LOWER_CASE;
        } else {
#pragma unroll
            for (u32 i = 0; i < 4; i++) words[i] = stroke.byte * 0x01010101;
        }
        const auto put = [&](u32 at, u32 byte) {
#pragma unroll
            for (u32 i = 0; i < 4; i++) {
                const u32 mask = __funnelshift_lc(0, 0xFF, 8 * at - 32 * i);
                words[i] = (words[i] & ~mask) | (byte * 0x01010101 & mask);
            }
        };
        put(before + gap - 1, '\n');
        if (stride.value - width == 2) put(gap == 2 ? before : 16, '\r');
        return make_uint4(words[0], words[1], words[2], words[3]);
    }
};
