// The sequences of a zstd block (RFC 8878, 3.1.1.3.2), 32 at a time. Only the walk through the
// three state tables is serial: each lane keeps one step of it, and works out that sequence.
#pragma once

#include "lossless/streams/zstd/fse.cuh"
#include "lossless/streams/zstd/offsets.cuh"
#include "lz/executor.cuh"

enum Field : u32 { LITERAL_LENGTH, OFFSET, MATCH_LENGTH, FIELDS };

// The least length of each code, and one past the greatest of the last.
__device__ const u32 LITERAL_LENGTHS[37] = {
    0,   1,   2,   3,    4,    5,    6,    7,     8,     9,     10,    11, 12,
    13,  14,  15,  16,   18,   20,   22,   24,    28,    32,    40,    48, 64,
    128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072};
__device__ const u32 MATCH_LENGTHS[54] = {
    3,  4,  5,  6,  7,  8,  9,  10,  11,  12,  13,   14,   15,   16,   17,    18,    19,    20,
    21, 22, 23, 24, 25, 26, 27, 28,  29,  30,  31,   32,   33,   34,   35,    37,    39,    41,
    43, 47, 51, 59, 67, 83, 99, 131, 259, 515, 1027, 2051, 4099, 8195, 16387, 32771, 65539, 131075};

struct FieldCoding {
    u32 symbols, max_log, table_at, default_log;
    signed char default_shares[2 * WARP];
};

__device__ const FieldCoding FIELD_CODINGS[FIELDS] = {
    {36, 9, 0, 6, {4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1,  1,  2,  2,
                   2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}},
    {32, 8, 512, 5, {1, 1, 1, 1, 1, 1, 2, 2, 2, 1,  1,  1,  1,  1, 1,
                     1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}},
    {53, 9, 768, 6, {1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1,  1,  1,  1,  1,  1,  1, 1,
                     1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  1,  1,  1,  1, 1,
                     1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}},
};

class Sequences {
    static constexpr u32 OFFSETS_AT = 512, MATCH_LENGTHS_AT = 768, STATES = 1280;
    static constexpr u32 MAX_BITS = (16 + 31 + 16) + (9 + 8 + 9), STAGED = 3 * WARP;
    static constexpr u32 NO_TABLE = 0xFF;

    using Bits = BackwardBits<STAGED, WARP>;

public:
    struct Tables {
        FseState states[STATES];
    };

    struct Work {
        Executor<1>::Shared tile;
        union {
            FseWork fse;
            u32 staged[STAGED];
        };
    };

    // The part of a frame's output that a block may fill. Its literals wait at the end of it.
    struct Room {
        u8* out;
        u32 before, len, literals;
    };

    DEVICE Sequences(Tables& tables, Work& work) : tables(tables), work(work) {}

    // Takes the number of sequences from the front of `input`, or returns NONE.
    DEVICE static u32 read_count(Slice& input) {
        const u32 first = input.len == 0 ? 0 : input.bytes[0];
        const u32 len = first < 128 ? 1 : first < 255 ? 2 : 3;
        if (len > input.len) return NONE;
        const u32 more = load_le(input.bytes + 1, len - 1);
        input.skip(len);
        return len == 1 ? first : len == 2 ? (first - 128) << 8 | more : more + 0x7F00;
    }

    // Returns the bytes of the block, or NONE.
    DEVICE u32 decode(Slice input, u32 count, const Room& room) {
        if (input.len == 0 || input.bytes[0] & 3) return NONE;
        const u32 modes = input.bytes[0];
        input.skip(1);
#pragma unroll 1
        for (u32 field = 0; field < FIELDS; field++) {
            if (!read_table(input, Field(field), modes >> (6 - 2 * field) & 3)) return NONE;
        }
        return input.len == 0 ? NONE : run(Bits(input, work.staged), count, room);
    }

private:
    Tables& tables;
    Work& work;
    RepeatOffsets recent;
    u32 logs = NO_TABLE * 0x010101;  // a byte for each field

    struct Step {
        FseState literals, offset, match;
        i32 left;
    };

    struct Sequence {
        u32 literals, length, distance;
    };

    DEVICE u32 log_of(Field field) const { return logs >> 8 * field & 0xFF; }

    DEVICE bool read_table(Slice& input, Field field, u32 mode) {
        enum { PREDEFINED, SINGLE, DESCRIBED, REPEATED };
        if (mode == REPEATED) return log_of(field) != NO_TABLE;
        const FieldCoding& coding = FIELD_CODINGS[field];
        const u32* lengths = field == LITERAL_LENGTH ? LITERAL_LENGTHS : MATCH_LENGTHS;
        const auto extra_bits = [&](u32 code) {
            return field == OFFSET ? code : highest_bit(lengths[code + 1] - lengths[code]);
        };
        FseState* table = tables.states + coding.table_at;
        Distribution distribution;
        if (mode == SINGLE) {
            if (input.len == 0 || input.bytes[0] >= coding.symbols) return false;
            const u32 code = input.bytes[0];
            if (lane_id() == 0) table[0] = FseState::of(code, extra_bits(code), 0, 0);
            input.skip(1);
        } else {
            if (mode == PREDEFINED) {
                const signed char* shares = coding.default_shares + lane_id();
                distribution = {{shares[0], shares[WARP]}, coding.default_log};
            } else if (!distribution.read(input, coding.symbols, coding.max_log)) {
                return false;
            }
            build_fse(distribution, table, work.fse, extra_bits);
        }
        logs = (logs & ~(0xFF << 8 * field)) | distribution.log << 8 * field;
        return true;
    }

    // Walks `count` sequences on from `states`, and returns this lane's step.
    DEVICE Step walk(Bits& bits, u32 (&states)[FIELDS], u32 count) const {
        Step own{{}, {}, {}, bits.left};
#pragma unroll 4
        for (u32 i = 0; i < count; i++) {
            const Step step{tables.states[states[LITERAL_LENGTH]],
                            tables.states[OFFSETS_AT + states[OFFSET]],
                            tables.states[MATCH_LENGTHS_AT + states[MATCH_LENGTH]], bits.left};
            if (i == lane_id()) own = step;
            const u32 two = step.offset.packed + step.match.packed;
            bits.left -= __dp4a(two + step.literals.packed, 0x0101u, 0u);
            const u32 word = bits.bits_from(bits.left);
            states[OFFSET] = step.offset.next(word);
            states[MATCH_LENGTH] = step.match.next(word >> (step.offset.packed & 31));
            states[LITERAL_LENGTH] = step.literals.next(word >> (two & 31));
        }
        return own;
    }

    DEVICE Sequence work_out(const Bits& bits, Step step, bool exists) {
        const auto take = [&](FseState state) {
            return low_bits(bits.bits_from(step.left -= state.extra_bits()), state.extra_bits());
        };
        const u32 offset = (1u << step.offset.symbol()) + take(step.offset);
        const u32 length = MATCH_LENGTHS[step.match.symbol()] + take(step.match);
        const u32 literals = LITERAL_LENGTHS[step.literals.symbol()] + take(step.literals);

        // Offsets 1 to 3 name a remembered distance. Without literals each names the next one, and
        // the last the latest distance less one.
        const u32 slot = offset - 1 + (literals == 0);
        const u32 change = slot < 3 ? SlotMap::move_to_front(slot) : SlotMap::PUSH;
        const SlotMap map =
            SlotMap{}.after(exists ? change : SlotMap::KEEP, SlotMap::FRESH + lane_id());
        const u32 decrements = lanes_with(exists && offset == 3 && literals == 0);
        return {literals, exists ? length : 0, recent.resolve(map, offset - 3, decrements)};
    }

    DEVICE u32 run(Bits bits, u32 count, const Room& room) {
        Executor<1> executor(work.tile, {room.out, false}, room.out + (room.len - room.literals));
        bits.ensure(MAX_BITS);
        u32 states[FIELDS];
#pragma unroll
        for (u32 field = 0; field < FIELDS; field++)
            states[field] = bits.take(log_of(Field(field)));

        u32 written = 0, literals_used = 0;
        // The last literals are taken as one more sequence, without a match.
        for (u32 first = 0; first <= count; first += WARP) {
            const u32 index = first + lane_id();
            bits.ensure(WARP * MAX_BITS);
            const Step step = walk(bits, states, min(count - first, WARP));
            const Sequence sequence = work_out(bits, step, index < count);
            const Totals totals =
                Totals::scan(sequence.literals, sequence.literals + sequence.length);
            const u32 end = written + totals.output, match_start = end - sequence.length;
            const u32 literals_end = literals_used + totals.literals;
            // No state follows the last sequence, so its extra bits end the stream.
            const u32 extra_bits =
                FseState{step.literals.packed + step.offset.packed + step.match.packed}
                    .extra_bits();
            const bool is_bad = sequence.distance - 1 >= room.before + match_start ||
                                literals_end > room.literals ||
                                end - literals_end > room.len - room.literals ||
                                (index + 1 == count && step.left != i32(extra_bits));
            if (any_lane(index < count && is_bad)) return NONE;

            const u32 tail = index == count ? room.literals - literals_end : 0;
            const Run runs[] = {
                Run::literals(sequence.literals + tail > 0, match_start - sequence.literals,
                              literals_end - sequence.literals),
                Run::match(index < count, match_start, sequence.distance),
            };
            const bool is_last = first + WARP > count;
            literals_used = from_last_lane(literals_end);
            written = from_last_lane(end) + (is_last ? room.literals - literals_used : 0);
            executor.append(runs, written, is_last);
        }
        return written;
    }
};
