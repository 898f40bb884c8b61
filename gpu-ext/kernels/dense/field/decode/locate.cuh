// Finds the tile of a job, in the array and in the file (spec/apz-field.md, section 3).
#pragma once

#include "common/checksum.cuh"
#include "dense/blocks.cuh"
#include "dense/field/decode/destination.cuh"
#include "dense/field/grid.cuh"

// A tile that a slice may touch.
struct Candidate {
    u32 block = 0, number = 0;
    bool is_touched = true;

    // Every lane makes the call. It fills `placement`.
    DEVICE Candidate(const Cut& cut, const Model& model, u64 index, Placement& placement) {
        u32 weight = 1;
#pragma unroll 1
        for (u32 i = model.rank; i-- > 0 && is_touched;) {
            const Axis axis = model.axes[i];
            const Walk& walk = cut.walks[i];
            // Tiles start over in each block, which only the slowest axis has several of.
            const u32 period = i == 0 ? cut.block_rows : axis.len;
            const u32 each = (period - 1) / axis.extent + 1;
            u64 tile = walk.first + index % walk.count * max(walk.step, u64(1));
            if (walk.step > 0) tile = tile / period * each + tile % period / axis.extent;
            const u32 own = tile % each, len = min(axis.extent, period - own * axis.extent);
            block = tile / each, number += own * weight, weight *= each, index /= walk.count;
            const u64 start = u64(block) * period + own * axis.extent;

            bool is_picked = false;
            for (u32 at = lane_id(); at < len && !is_picked; at += WARP) {
                is_picked = picked_place(cut, i, start + at) != NOT_PICKED;
            }
            is_touched = any_lane(is_picked);
            if (axis.role == NO_ROLE) placement.first += picked_place(cut, i, start);
            for_each_axis([&](u32 role) {
                if (role == axis.role) placement.start[role] = start;
            });
        }
    }
};

// The job of one warp.
struct TileJob {
    u32 block = NONE;  // among the file's
    u32 model = NONE;  // stays so unless there is a tile to decode
    Xyz size;
    Placement placement{};
    Slice body;

    // Returns the rule that the tile breaks, if it is the one to say so.
    DEVICE Rule locate(const Blocks& blocks, const Tiles& tiles, u32 job) {
        u32 slot = job / tiles.each, number = job % tiles.each;
        if (tiles.cut.is_used) {
            const Candidate tile(tiles.cut, *tiles.models, tiles.cut.first + job, placement);
            if (!tile.is_touched) return OK;
            slot = tile.block, number = tile.number;
        }
        BlockJob found(blocks, slot);
        block = found.index;
        if (!found.is_of(FIELD)) return tiles.cut.is_used ? V9 : OK;
        // A slice is of one field, and goes by its model whatever a block names.
        const u32 named = found.take_shared(), own = tiles.cut.is_used ? 0 : named;
        if (own == NONE) return C8;
        const Model& its = tiles.models[own];
        if (its.broken != OK) return its.broken;
        const u32 rows = found.len / its.axes[0].stride;
        if (rows * its.axes[0].stride != found.len || rows > its.axes[0].len) return V8;

        const Box box(its, rows, number);
        if (number >= box.tiles) return OK;
        size = box.size;
        if (!tiles.cut.is_used) {
            placement.first = box.first + (blocks.selection.list ? u64(slot) * blocks.block_size
                                                                 : found.start - blocks.start);
            const Xyz last = Xyz::from([&](u32 axis) { return size[axis] - 1; });
            const u32 span = last.dot(xyz(its.strides)) + size_of(its.scale.element);
            const bool is_before = placement.first + span <= 0;
            if (is_before || placement.first >= i64(tiles.out_len)) return OK;
        }
        if (!find_body(found.payload, box.tiles, number) || body.len > its.longest_body) return V9;
        const u32 check = load_le(body.bytes + body.len);
        if (tiles.verifies && u32(warp_checksum(body, its.seed + number)) != check) return V9;
        model = own;
        return OK;
    }

private:
    DEVICE bool find_body(Slice stored, u32 count, u32 number) {
        const u32 width = highest_bit(max(stored.len, 1)) / 8 + 1, first = count * width;
        if (first > stored.len) return false;
        const u8* entry = stored.bytes + number * width;
        const u32 start = number == 0 ? first : load_le(entry - width, width);
        const u32 end = load_le(entry, width);
        body = {stored.bytes + start, end - start - CHECK_LEN};
        const bool is_inside = first <= start && u64(start) + CHECK_LEN < end && end <= stored.len;
        return is_inside && (number + 1 < count || end == stored.len);
    }
};
