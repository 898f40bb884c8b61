// Finds a byte of the original among the blocks.
#pragma once

#include "dense/blocks.cuh"

struct Spot {
    u32 block;
    u32 before, rest;  // the bytes of the block before it, and from it on

    DEVICE Spot(const Blocks& blocks, u64 offset) {
        const Member& member = member_with(blocks, &Member::origin, offset);
        const u64 in_member = offset - member.origin, number = in_member / member.block_size;
        block = member.first_block + number;
        before = in_member - number * member.block_size;
        rest = min(u64(member.block_size - before), member.size - in_member);
    }
};
