// The parts of the payload of a `reads` block (spec/apz-reads.md), and of its scratch.
#pragma once

#include "abi/dense/reads.cuh"
#include "dense/blocks.cuh"
#include "dense/reads/shape.cuh"
#include "entropy/list.cuh"

// A part of the names, with the literal before it.
struct NameField {
    Span literal;
    u32 least_digits;  // 0 for text
    Span letters;
    u32 pool_at, pool_len;  // in bits, and in characters
    List lists[2];          // the numbers, or the offsets and the sizes
};

// The bits of a rank in a pool.
DEVICE u32 rank_bits(Span letters) { return 32 - __clz(letters.len - 1); }

// What a block stores of a track, outside the stream.
struct Track {
    u32 len, runs;
    List lists[3];  // the gaps, sizes and bytes of the runs
    u32 ranks_at;   // in bits
};

// Takes the parts in their order. All places in them count from the start of `payload`.
class BlockParser {
    bool has_bad_list = false;
    Rule first_broken = OK;
    u32 block_len;

public:
    Slice payload;
    Fields fields;
    Words words;

    u32 skip;
    Shape first;
    Span first_name, tail;
    u32 later;  // the records after the first
    List lengths{}, styles{};
    u32 field_count = 0;
    Span last_literal{};

    // Parses all before the tracks, and stores the fields of the names unless that is null. The
    // payload is not empty.
    DEVICE BlockParser(const BlockJob& job, NameField* names)
        : block_len(job.len),
          payload(job.payload),
          fields(payload),
          words(payload.bytes, payload.len) {
        skip = fields.leb();
        first.length = fields.leb();
        first.style = fields.leb();
        first_name = fields.string();
        first.name_len = first_name.len;
        tail = fields.string();
        later = fields.leb();
        require(N4, max(later, first_name.len) <= block_len && tail.len < block_len);
        require(N4, first.is_in_range());
        require(N5, skip < first.size());
        if (later == 0 || first_broken != OK) return;
#pragma unroll 1
        for (u32 i = 0; i < 2; i++) lengths = styles, styles = list(later);
        parse_names(names);
    }

    // The next track, which may have `most` values.
    DEVICE Track track(const TrackModel& model, u32 most) {
        Track track{fields.leb(), fields.leb()};
        require(N4, track.len <= most);
        require(N9, track.runs <= track.len);
        auto& [gaps, sizes, bytes] = track.lists;
#pragma unroll 1
        for (u32 i = 0; i < 3 && track.runs > 0; i++) {
            gaps = sizes, sizes = bytes, bytes = list(track.runs);
        }
        track.ranks_at = fields.bits(model.width == 0 ? 2 * u64(track.len) : 0);
        return track;
    }

    // The first rule that the parts so far break. Until that is OK, none of them may be used.
    DEVICE Rule broken() {
        require(OK, true);
        return first_broken;
    }

private:
    DEVICE void require(Rule rule, bool holds) {
        if (first_broken != OK) return;
        first_broken = has_bad_list ? N2 : fields.is_cut ? N1 : holds ? OK : rule;
    }

    DEVICE List list(u32 count) { return List::parse(fields, words, count, has_bad_list); }

    DEVICE void parse_names(NameField* names) {
        field_count = fields.byte();
        require(N7, field_count <= MAX_FIELDS);
        u64 characters = 0;
        for (u32 i = 0; i < field_count && first_broken == OK; i++) {
            NameField field{fields.string(), fields.byte()};
            require(N7, field.least_digits <= MAX_DIGITS);
            if (field.least_digits == 0) {
                field.pool_len = fields.leb();
                field.letters = fields.bytes(fields.byte() + 1);
                field.pool_at = fields.bits(u64(field.pool_len) * rank_bits(field.letters));
            }
            characters += u64(field.literal.len) + field.pool_len;
            if (names && lane_id() == 0) names[i] = field;
#pragma unroll 1
            for (u32 which = 0; which < (field.least_digits == 0 ? 2 : 1); which++) {
                const List parsed = list(later);
                if (names && lane_id() == 0) names[i].lists[which] = parsed;
            }
        }
        last_literal = fields.string();
        require(N7, characters + last_literal.len <= block_len);
        __syncwarp();
    }
};

// Takes the number of the tables off a block's payload, and finds them.
DEVICE ModelPlace find_model(BlockJob& job, const Models& models) {
    const u32 number = job.take_shared();
    if (number == NONE) return {0, 0, C8};
    const ModelPlace place = models.places[number];
    if (place.broken != OK) return place;
    if (job.len > MAX_BLOCK_LEN) return {0, 0, C6};
    return job.payload.len == 0 ? ModelPlace{0, 0, N1} : place;
}

// A block's scratch has the bases, then the qualities, and at its end the marks of `Columns`.
DEVICE u8* base_values(const BlockJob& job) { return job.work + VALUES_AT; }
DEVICE u8* values_after(u8* values, u32 len) { return values + (len + TRACK_SLACK) / 16 * 16; }
DEVICE u32* column_marks(const BlockJob& job) {
    return reinterpret_cast<u32*>(values_after(base_values(job) + TRACK_SLACK, job.len));
}
