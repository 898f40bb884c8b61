// Finds the stretches and the breaks of a block, as std-ext/src/dense/bases/lines.rs does. It gives
// up at comments, at letters that are not alphabetic, and at lines that are too long for their
// stretch.
#pragma once

#include "dense/bases/encode/letters.cuh"

class Lines {
    const Text text;
    bool is_plain = true;

    // A line, as far as it lies before the next header and the end of the block.
    struct Line {
        bool has_end;
        Style style;
    };

    DEVICE Line line_at(u32 start) {
        const u32 end = text.end_of_letters(start), byte = text[end], width = end - start;
        if (byte == '\n') return {true, {2 * width}};
        if (byte == '\r' && text[end + 1] == '\n') return {true, {2 * width + 1}};
        const bool is_cut = byte == '\r' && end + 1 == text.len;
        is_plain &= is_cut || byte == '>' || end == text.len;
        return {false, {2 * (width + is_cut)}};
    }

    // Sets the style and the column of the first stretch, which may start inside a line.
    DEVICE void begin() {
        const Line line = line_at(0);
        if (!line.has_end) return;
        const u32 stride = line.style.stride();
        const Line second = line_at(stride);
        const bool goes_on = second.has_end &&
                             second.style.width() >= max(line.style.width(), 1u) &&
                             (second.style.is_crlf() == line.style.is_crlf() || stride == 1);
        const Style style = goes_on ? second.style : line.style;
        if (style.width() > 0) first = style, column = style.stride() - stride;
    }

    // The style of the stretch at `start`, behind a break. A record of one line fits the style
    // before, unless it is longer.
    DEVICE Style style_at(u32 start, Style before) {
        const Line line = line_at(start);
        const u32 next = start + line.style.stride();
        if (line.has_end && next < text.len && text[next] != '>') return line.style;
        return line.style.width() <= before.width() ? before : Style{};
    }

    // Where a stretch ends whose first misfit is at `stop`, so many bytes behind the start of a
    // line.
    DEVICE u32 end_of_stretch(u32 stop, u32 distance, Style style) {
        const u32 byte = text[stop], x = style.width() > 0 ? distance % style.stride() : 0;
        const bool is_in_line_end = x > style.width();
        if (stop == text.len) return stop - is_in_line_end;
        is_plain &= !is_in_line_end && (is_line_end(byte) || byte == '>');
        // The CPU takes short lines for one if the last of them ends where a whole line would.
        const u32 next = stop - x + style.stride();
        if (style.width() > 0 && text[next - 1] == '\n' &&
            (!style.is_crlf() || text[next - 2] == '\r')) {
            is_plain &= text.find(stop, next, [](u32 it) { return it == '>'; }) < next;
        }
        return stop;
    }

    DEVICE u32 end_of_break(u32 at) const {
#pragma unroll 1
        for (;;) {
            at = text.find(at, text.len, [](u32 byte) { return !is_line_end(byte); });
            if (text[at] != '>') return at;
            at = text.find(at, text.len, is_line_end);
        }
    }

public:
    Style first{};
    u32 column = 0, raw_len = 0;
    Table breaks;

    DEVICE Lines(Text text, Table breaks) : text(text), breaks(breaks) {}

    // Gives `letters` those of each stretch. Returns whether the block is plain enough.
    DEVICE bool split(Letters& letters) {
        begin();
        Style style = first;
#pragma unroll 1
        for (u32 start = 0, x = column; is_plain && breaks.len <= breaks.room; x = 0) {
            const u32 stop = letters.take(text, start, style, x);
            const u32 end = end_of_stretch(stop, stop - start + x, style);
            if (end == text.len || !is_plain) return is_plain;
            const u32 next = end_of_break(end), row = breaks.len++;
            style = style_at(next, style);
            if (lane_id() == 0) {
                breaks.set(0, row, end - start), breaks.set(1, row, next - end);
                breaks.set(2, row, style.code);
            }
            raw_len += next - end, start = next;
        }
        return false;
    }

    // Copies the table of breaks to `rows`, row by row, and their text to `raw`.
    DEVICE void note(u32* rows, u8* raw) const {
#pragma unroll 1
        for (u32 row = 0, at = 0; row < breaks.len; row++) {
            if (lane_id() < 3) rows[3 * row + lane_id()] = breaks.column(lane_id())[row];
            const u32 size = breaks.column(1)[row];
            at += breaks.column(0)[row];
#pragma unroll 1
            for (u32 i = lane_id(); i < size; i += WARP) raw[i] = text[at + i];
            raw += size, at += size;
        }
    }
};
