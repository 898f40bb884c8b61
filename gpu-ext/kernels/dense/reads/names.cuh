// The names of a batch of records, one to a lane.
#pragma once

#include "dense/reads/block.cuh"
#include "dense/reads/tile.cuh"

class Names {
    const u8* payload;
    Words words;
    NameField* fields;
    u32 field_count = 0;
    Span last_literal;

public:
    // For each field: this lane's number or offset in the pool, and its characters.
    using Parts = uint2[MAX_FIELDS];

    // It starts out with the name of the first record, which is one literal.
    DEVICE Names(const BlockParser& block, NameField* fields)
        : payload(block.payload.bytes),
          words(block.words),
          fields(fields),
          last_literal(block.first_name) {}

    // Moves on to the next `count` names, and gives their lengths.
    DEVICE Rule read(const BlockParser& block, u32 count, Parts& parts, u32& len) {
        field_count = block.field_count, last_literal = block.last_literal;
        len = last_literal.len;
        bool has_bad_list = false, is_too_large = false;
        for (u32 i = 0; i < field_count; i++) {
            NameField& field = fields[i];
            const bool is_text = field.least_digits == 0;
            u32 value = 0, size = 0;
#pragma unroll 1
            for (u32 which = 0; which <= is_text; which++) {
                size = field.lists[which].next_shared(words, count, has_bad_list);
                if (which == 0) value = size;
            }
            if (is_text) {
                is_too_large |= u64(value) + size > field.pool_len;
            } else {
                is_too_large |= value >= 100'000'000;
                size = max(digits_of(value), field.least_digits);
            }
            parts[i] = make_uint2(value, size);
            len += field.literal.len + size;
        }
        return any_lane(has_bad_list) ? N2 : any_lane(is_too_large && lane_id() < count) ? N8 : OK;
    }

    // Has this lane alone put its name at `place`.
    DEVICE void write(Tile& tile, const Parts& parts, i32 place) const {
        for (u32 i = 0;; i++) {
            const Span literal = i < field_count ? fields[i].literal : last_literal;
            tile.put_words(place, literal.len,
                           [&](u32 at) { return words.bits_from(8 * (literal.at + at)); });
            if (i == field_count) return;
            const auto [value, size] = parts[i];
            place += literal.len;
            if (fields[i].least_digits == 0) {
                write_text(tile, fields[i], place, value, size);
            } else {
                for (u32 left = size, rest = value; left > 0; left--, rest /= 10) {
                    tile.put(place + left - 1, '0' + rest % 10);
                }
            }
            place += size;
        }
    }

private:
    DEVICE static u32 digits_of(u32 number) {
        u32 digits = 1;
#pragma unroll
        for (u32 power = 10; power < 100'000'000; power *= 10) digits += number >= power;
        return digits;
    }

    DEVICE void write_text(Tile& tile, const NameField& field, i32 place, u32 offset,
                           u32 size) const {
        const Span letters = field.letters;
        const u32 bits = rank_bits(letters), first = field.pool_at + offset * bits;
        tile.put_each(place, size, [&](u32 at) {
            const u32 rank = words.bits_from(first + at * bits) & low_bits(bits);
            return payload[letters.at + min(rank, letters.len - 1)];
        });
    }
};
