// Decodes a coded track. Each lane has a slice of its symbols, and a context that picks their
// tables.
#pragma once

#include "dense/reads/block.cuh"
#include "entropy/refills.cuh"

DEVICE uint2 letters_of(const TrackModel& model) {
    return make_uint2(model.letters[0], model.letters[1]);
}

// The four letters that the four low nibbles of `ranks` choose.
DEVICE u32 spell(uint2 letters, u32 ranks) { return __byte_perm(letters.x, letters.y, ranks); }

// The column of each symbol of this lane, from a bit for each symbol that starts a record.
class Columns {
    Words starts;
    u32 symbol, count;
    u32 column = 0;  // of `symbol`, unless that starts a record
    u32 bits = 0;
    uint2 ahead{};  // the words with the next bits

public:
    // The first symbol is in column `first` if it does not start a record.
    DEVICE Columns(const u32* marks, u32 count, u32 lane_len, u32 first)
        : starts(reinterpret_cast<const u8*>(marks), count / 8 + 1),
          symbol(lane_id() * lane_len),
          count(count) {
        if (!marks) return;
        ahead = starts.load(symbol / 32);
        if (symbol >= count) return;
        column = first + symbol;
        u32 word = symbol / 32, earlier = marks[word] & low_bits(symbol % 32);
        while (earlier == 0 && word > 0 && symbol - 32 * word < COLUMNS) earlier = marks[--word];
        if (earlier != 0) column = symbol - 32 * word - highest_bit(earlier);
    }

    // Provides for 32 symbols.
    DEVICE void top_up() {
        bits = __funnelshift_r(ahead.x, ahead.y, symbol);
        ahead = starts.load(symbol / 32 + 1);
    }

    // Where the classes of the next symbols start in the map.
    DEVICE void next(const TrackModel& model, u32 (&classes)[STEPS]) {
        column = min(column, COLUMNS - 1);
#pragma unroll
        for (u32 i = 0; i < STEPS; i++) {
            if (bits >> i & 1) column = 0;
            classes[i] = symbol + i < count ? model.class_starts[column] : 0;
            column++;
        }
        bits >>= STEPS, symbol += STEPS;
    }
};

// The states and words of a block, which carry on from one track to the next.
class SymbolStream {
    // A row has the last symbols of a lane, which leave together. Its odd word spares bank
    // conflicts.
    static constexpr u32 ROW_WORDS = 16;

public:
    static constexpr u32 STATES_LEN = 4 * WARP;

    struct Shared {
        Refills::Shared ring;
        u32 rows[WARP][ROW_WORDS + 1];
    };

    // `stored` has at least the states.
    DEVICE SymbolStream(Shared& shared, Slice stored)
        : shared(shared),
          refills(shared.ring, {stored.bytes + STATES_LEN - 4, stored.len - STATES_LEN + 4}),
          state(Words(stored.bytes, stored.len)[lane_id()]),
          words_len(stored.len - STATES_LEN) {}

    DEVICE bool has_low_state() const { return any_lane(state < LOWEST_STATE); }

    DEVICE bool is_spent() const {
        return !any_lane(state != LOWEST_STATE) && 2 * refills.used() == words_len;
    }

    // Writes the values of `lane_len` symbols of each lane. `tables` are those of `model`.
    DEVICE void decode(const TrackModel& model, const u32* tables, Columns columns, u32 lane_len,
                       u8* values) {
        const u32 lane_words = lane_len / STEPS;
        const bool has_classes = model.has_classes;
        u32 context = 0;
        for (u32 first = 0; first < lane_words; first += ROW_WORDS) {
            const u32 count = min(ROW_WORDS, lane_words - first);
#pragma unroll 1
            for (u32 word = 0; word < count; word++) {
                if (word % (Refills::STEPS / STEPS) == 0) refills.top_up();
                u32 classes[STEPS] = {}, symbols = 0;
                if (has_classes) {
                    if (word % (32 / STEPS) == 0) columns.top_up();
                    columns.next(model, classes);
                }
#pragma unroll
                for (const u32 class_start : classes) {
                    const u32 entry = step(tables, model.map[class_start + context]);
                    context = entry % (1 << SYMBOL_SHIFT);
                    symbols = __funnelshift_r(symbols, entry >> SYMBOL_SHIFT, 8);
                }
                shared.rows[lane_id()][word] = symbols & 0x7F7F7F7F;
            }
            store_rows(model, values, first, count, lane_words);
        }
    }

private:
    Shared& shared;
    Refills refills;
    u32 state, words_len;

    // Decodes a symbol with the table whose index starts at word `table`, and returns its entry.
    DEVICE u32 step(const u32* tables, u32 table) {
        const u32 slot = state % (1 << SLOT_BITS), index = tables[table + slot / INDEX_SLOTS];
        const u32 entry =
            tables[(index >> INDEX_SLOTS) + __popc(index << (31 - slot % INDEX_SLOTS))];
        const u32 offset = slot - (entry >> SLOT_SHIFT) % (1 << SLOT_BITS);
        state = (entry >> FREQUENCY_SHIFT) * (state >> SLOT_BITS) + offset;
        state = refills.refill(state, state < LOWEST_STATE);
        return entry;
    }

    // Stores `count` words of each row, which are those from `first` on of its lane.
    DEVICE void store_rows(const TrackModel& model, u8* values, u32 first, u32 count,
                           u32 lane_words) {
        __syncwarp();
        const u32 word = lane_id() % ROW_WORDS;
        const uint2 letters = letters_of(model);
        const bool is_pairs = model.width == 2;
#pragma unroll 4
        for (u32 row = lane_id() / ROW_WORDS; row < WARP && word < count; row += WARP / ROW_WORDS) {
            const u32 symbols = shared.rows[row][word], at = row * lane_words + first + word;
            if (is_pairs) {
                reinterpret_cast<uint2*>(values)[at] =
                    make_uint2(spell(letters, symbols), spell(letters, symbols >> 16));
            } else {
                reinterpret_cast<u32*>(values)[at] = symbols;
            }
        }
        __syncwarp();
    }
};
