// What the kernels of every kind share: a block's record, and where its bytes go.
#pragma once

#include "abi/dense.cuh"
#include "call/jobs.cuh"
#include "common/fields.cuh"

// The last member whose `field` is at most `value`.
template <typename T>
DEVICE const Member& member_with(const Blocks& blocks, T Member::*field, T value) {
    u32 first = 0;
    for (u32 count = blocks.member_count; count > 1; count -= count / 2) {
        if (blocks.members[first + count / 2].*field <= value) first += count / 2;
    }
    return blocks.members[first];
}

// One block of a call, which is the job of one warp or of a team.
struct BlockJob {
    u32 index;  // NONE if the slot has no block
    u32 len;
    u64 start;  // in the original
    const Member* member;
    u32 kind;  // is 0 unless the record's head is that of this block
    Slice payload;
    u8 *out, *work;
    bool is_edge;

    BlockJob() = default;

    DEVICE BlockJob(const Blocks& blocks, u32 slot)
        : index(slot < blocks.selection.count ? unit_in(blocks.selection, slot) : NONE), kind(0) {
        if (index == NONE) return;
        member = &member_with(blocks, &Member::first_block, index);
        const u64 in_member = u64(index - member->first_block) * member->block_size;
        start = member->origin + in_member;
        len = min(u64(member->block_size), member->size - in_member);
        is_edge = start < blocks.start || start + len > blocks.end;
        if (blocks.selection.list) {
            out = blocks.out + u64(slot) * blocks.block_size;
        } else if (is_edge) {
            out = blocks.edges + (start < blocks.start ? 0 : blocks.block_size);
        } else {
            out = blocks.out + (start - blocks.start);
        }
        work = blocks.work + slot * blocks.work_len;
        const Place& place = blocks.places[index];
        read_head({blocks.file + place.at, place.room});
    }

    // Whether the kernels of this kind may decode it. Its scratch suits the kinds of its member.
    DEVICE bool is_of(u32 wanted) const { return kind == wanted && member->kinds >> kind & 1; }

    // Takes the number of a shared record off the payload, and returns that record's place among
    // all of the file's, or NONE.
    DEVICE u32 take_shared() {
        Fields fields(payload);
        const u64 number = fields.leb<u64>(LEB_LEN);
        payload = fields.rest();
        return fields.is_cut || number >= member->shared_count ? NONE
                                                               : member->first_shared + number;
    }

    DEVICE void refuse(Rule broken, Status* status) const {
        if (lane_id() == 0) report(status, Stage::BLOCK, index, broken);
    }

    // Ends the job: `out` holds the block unless a rule is broken.
    template <u32 WARPS = 1>
    DEVICE void finish(const Blocks& blocks, Rule broken, Status* status) const {
        if (index == NONE) return;
        if (broken != OK) return refuse(broken, status);
        if (!is_edge) return;
        Team<WARPS>::sync();
        const u64 from = max(start, blocks.start), to = min(start + len, blocks.end);
        Team<WARPS>::copy(blocks.out + (from - blocks.start), out + (from - start), to - from);
    }

private:
    DEVICE void read_head(Slice record) {
        Fields fields(record);
        const u32 id = fields.byte();
        const u64 number = fields.leb<u64>(LEB_LEN), span = fields.leb<u64>(LEB_LEN);
        const Span stored = fields.bytes(fields.leb<u64>(LEB_LEN));
        fields.bytes(CHECK_LEN);
        payload = {record.bytes + stored.at, stored.len};
        const bool has_len = span == 2 * len + 1 || (len % 4096 == 0 && span == len / 2048);
        const bool may_grow = GROWING >> id % KIND_LIMIT & 1;
        const u32 longest = may_grow ? len + len / GROWTH + GROWTH_MARGIN : len;
        const bool is_mine =
            number == index - member->first_block && has_len && stored.len <= longest;
        if (!fields.is_cut && id < KIND_LIMIT && is_mine) kind = id;
    }
};
