//! What the host shares with the kernels of every kind, in `kernels/dense`.

use apexz_core::dense::Rule as Spec;
use apexz_core::low_level::dense::{self as format, Kind};

use crate::call::abi::{Marks, Rule, Selection, Status, Windows};
use crate::cuda::{ConstPtr, Ptr, abi};

abi! {
    folder "dense" uses "call";

    const KIND_LIMIT: u32 = 32; // the ids of blocks are under this
    const LEB_LEN: usize = (format::MAX_HEAD_LEN - 1) / 3;
    const CHECK_LEN: usize = format::CHECK_LEN;
    const FIELD: u32 = Kind::Field as u32;
    // The payload of these kinds may exceed its span by one byte in this many, and by the margin.
    const GROWING: u32 = Kind::GROWING;
    const GROWTH: u32 = (1 << 20) / (excess(1 << 20) - GROWTH_MARGIN);
    const GROWTH_MARGIN: u32 = excess(0);
    const C6: Rule = code(Spec::C6);
    const C8: Rule = code(Spec::C8);
    const C9: Rule = code(Spec::C9);

    // A member that is not empty. Blocks and shared records are numbered through the whole file.
    struct Member {
        origin: u64, // where it starts in the original
        size: u64,
        seed: u64, // the seed of a block's checksum, less the block's place in the file
        first_block: u32,
        block_size: u32, // at most `size`
        kinds: u32,
        first_shared: u32, // of its archive
        shared_count: u32,
        unused: u32,
    }
    // What the index says of a block.
    struct Place {
        at: u64, // in the file
        room: u32, // the most that its record takes, or 0 if the index points outside the archive
        tag: u32,
    }
    // The blocks of a call. Each has a slot, which is its place in the selection.
    struct Blocks {
        selection: Selection,
        members: ConstPtr<Member>,
        places: ConstPtr<Place>,
        file: ConstPtr<u8>, // where the file's first byte would be
        out: Ptr<u8>, // original bytes `start..end`, or with a list `block_size` for each slot
        edges: Ptr<u8>, // room for the two blocks that the range may cut
        work: Ptr<u8>, // `work_len` bytes for each slot, aligned to 16
        work_len: u64,
        start: u64,
        end: u64,
        member_count: u32,
        block_size: u32, // the largest
    }
    // How to check records. All zeros say that they need no more checking.
    struct Checks {
        known: u32, // a bit for each kind that there is a decoder for
        verifies: u32, // whether checksums count
    }

    kernel CheckRecords(blocks: Blocks, checks: Checks, status: Ptr<Status>)
        = check_records in ("dense/records");
    kernel MarkBlocks(windows: Windows, blocks: Blocks, marks: Marks, status: Ptr<Status>)
        = mark_blocks in ("dense/windows");
    kernel CutBlocks(windows: Windows, blocks: Blocks) = cut_blocks in ("dense/windows");
}

const fn excess(span: u32) -> u32 {
    Kind::max_payload_among(Kind::GROWING, span) as u32 - span
}

/// The code of a rule of the container or of a kind.
pub(super) const fn code(rule: Spec) -> Rule {
    Rule::named(rule.name())
}
