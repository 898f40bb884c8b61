// The fields of a `bases` or `copies` block (spec/apz-bases.md), and readers of its lists.
#pragma once

#include "abi/dense/bases.cuh"
#include "dense/blocks.cuh"
#include "entropy/list.cuh"

// A list of which a known number of values are left. It lies in shared memory.
struct Column {
    List list;
    u32 left;
};

// The next values of a column, one in each of the lowest `count` lanes. The others have 0.
struct Batch {
    u32 value, count;
    bool is_bad;
};

// All columns share one copy of these two.
static __device__ __noinline__ Fields parse_column(Column* column, Fields fields, Words input,
                                                   u32 count) {
    __builtin_assume(__isShared(column));
    bool is_bad = false;
    const List list = count > 0 ? List::parse(fields, input, count, is_bad) : List{};
    if (lane_id() == 0) *column = {list, count};
    fields.is_cut |= is_bad;
    return fields;
}

static __device__ __noinline__ Batch read_column(Column* column, Words input) {
    __builtin_assume(__isShared(column));
    const u32 left = column->left, count = min(left, WARP);
    if (count == 0) return {};
    bool is_bad = false;
    const u32 value = column->list.next_shared(input, count, is_bad);
    if (lane_id() == 0) column->left = left - count;
    __syncwarp();
    return {lane_id() < count ? value : 0, count, any_lane(is_bad)};
}

struct Columns {
    Column moves, lengths, patches, changes_of_case, runs[3], breaks[3];
};

// All lanes hold the same. Once a rule is broken, the lists seem to end, so that every loop does.
struct Payload {
    Rule broken = OK;
    Slice input;
    u32 span, flags;
    bool has_script;
    u32 literals_at, literal_count, base_count;
    u32 addresses_at = 0, address_bits = 0, jump_count = 0;
    u32 style, column;
    Slice raw;

    DEVICE Payload(Slice input, u32 span, bool has_script, Columns& columns)
        : input(input), span(span), has_script(has_script) {
        Fields fields(input);
        // A field that is cut reads as 0, which must not pass for the cause.
        const auto check = [&](bool holds, Rule rule) {
            require(!fields.is_cut, G1);
            require(holds, rule);
        };
        const auto take = [&](Column& column, u32 count) {
            if (broken != OK) count = 0;
            if (count > 0) fields = parse_column(&column, fields, words(), count);
            if (count == 0 && lane_id() == 0) column.left = 0;
        };
        const auto take_table = [&](u32 flag, Column* table, u32 width) {
            const u32 count = flags & flag ? fields.leb() : 0;
            check(!(flags & flag) || count - 1 < span, G2);
            for (u32 i = 0; i < width; i++) take(table[i], count);
        };

        flags = fields.byte();
        base_count = literal_count = fields.leb();
        const bool is_allowed =
            has_script ? span <= MAX_COPIES_LEN : !(flags & (FOUNDER | PATCHES));
        check(is_allowed && flags < 2 * BREAKS && literal_count <= span, G2);
        literals_at = fields.bytes((u64(literal_count) + 3) / 4).at;
        __syncwarp();
        if (has_script) {
            base_count = fields.leb();
            const u32 steps = fields.leb();
            check(base_count <= span && steps - 1 < base_count / BASES_PER_STEP + FREE_STEPS, G6);
            take(columns.moves, steps);
            take(columns.lengths, steps - 1);
            jump_count = fields.leb(), address_bits = fields.byte();
            check(jump_count <= steps && address_bits <= MAX_ADDRESS_BITS, G6);
            addresses_at = fields.bits(u64(jump_count) * address_bits);
            take_table(PATCHES, &columns.patches, 1);
        }
        take_table(CASE, &columns.changes_of_case, 1);
        take_table(OTHERS, columns.runs, 3);
        style = fields.leb(), column = fields.leb();
        take_table(BREAKS, columns.breaks, 3);
        require(!fields.is_cut, G1);
        raw = fields.rest();
        __syncwarp();
    }

    DEVICE Words words() const { return Words(in_global(input.bytes), input.len); }

    // All lanes must agree on `holds`.
    DEVICE void require(bool holds, Rule rule) {
        if (!holds && broken == OK) broken = rule;
    }

    DEVICE Batch read(Column& column) {
        const Batch batch = read_column(&column, words());
        require(!batch.is_bad, G1);
        return broken == OK ? batch : Batch{};
    }
};

// Three lists of one length, a row at a time.
class Table {
public:
    using Shared = u32[3][WARP];

    DEVICE Table(Column* columns, Shared& rows) : columns(columns), rows(rows) {}

    // Moves to the next row, if there is one.
    DEVICE bool advance(Payload& payload) {
        if (++row >= count && columns[0].left > 0) {
            __syncwarp();
            for (u32 i = 0; i < 3; i++) {
                const Batch batch = payload.read(columns[i]);
                rows[i][lane_id()] = batch.value, count = batch.count;
            }
            row = 0;
            __syncwarp();
        }
        return row < count;
    }

    DEVICE u32 operator[](u32 column) const { return rows[column][row]; }

private:
    Column* columns;
    Shared& rows;
    u32 row = 0, count = 0;
};

// The changes of case or the patches: a list of gaps, whose sums are places among the bases.
template <bool ARE_PATCHES>
class Places {
    Column& column;
    u32 own = NONE, value = 0;  // this lane's next place, and what the list says of it
    u32 sum = 0;

public:
    u32 passed = 0;

    DEVICE explicit Places(Column& column) : column(column) {}

    // Passes the places under `end`, each of which some lane shows to `visit` with its value.
    template <typename Visit>
    DEVICE void pass(Payload& payload, u32 end, Visit visit) {
        for (;;) {
            passed += __popc(lanes_with(own < end));
            if (own < end) visit(own, value), own = NONE;
            if (any_lane(own != NONE) || column.left == 0) return;
            const Batch batch = payload.read(column);
            const u32 gap = ARE_PATCHES ? batch.value / 3 + 1 : batch.value;
            const bool exists = lane_id() < batch.count;
            const u32 place = sum + warp_prefix_sum(exists ? min(gap, payload.base_count + 1) : 0);
            sum = from_last_lane(place);
            payload.require(sum <= payload.base_count, ARE_PATCHES ? G7 : G3);
            if (payload.broken != OK) return;
            own = exists ? place - ARE_PATCHES : NONE, value = batch.value;
        }
    }

    DEVICE void skip(Payload& payload, u32 end) {
        pass(payload, end, [](u32, u32) {});
    }
};
