//! What the host and the kernel in `kernels/dense/bases/encode` share.

use apexz::low_level::dense::genome as encoder;

use crate::cuda::{ConstPtr, Ptr, abi};
use crate::dense::write::Part;

abi! {
    folder "dense/bases/encode" uses "dense/bases" "dense/write";

    const PROBES: usize = encoder::PROBES;
    const PROBE_LEN: usize = encoder::PROBE_LEN;
    const EXTRA_SHARE: usize = encoder::EXTRA_SHARE;
    const EXTRA_LEN: usize = encoder::EXTRA_LEN;
    // The card takes a block with one run for so many letters, and one break for so many bytes, and
    // one more of each. The CPU takes many more.
    const ROW_SHARE: u32 = 256;
    // A payload is its flags and literals, its lists, and its raw bytes.
    const PARTS: u32 = 3;
    // The room before the literals, for the flags and their number.
    const FRONT_LEN: u32 = 32;

    // Where the arrays of a block lie in its workspace, behind the literals, and their room.
    struct Layout {
        lists: u32,
        lists_len: u32,
        changes: u32,
        terms: u32,
        most_changes: u32,
        rows: u32, // three columns for the runs, and three for the breaks
        most_rows: u32,
        len: u32,
    }
    // With `stored` 0, the block is left to the CPU. Its notes are three words for each break, as in
    // the payload's lists, and then the raw bytes.
    struct Finding { stored: u32, style: u32, column: u32, breaks: u32, notes: u32, }
    struct Batch {
        text: ConstPtr<u8>,
        len: u64,
        work: Ptr<u8>,
        parts: Ptr<Part>,
        findings: Ptr<Finding>,
        notes: Ptr<u32>,
        notes_len: Ptr<u32>,
        layout: Layout,
        block_size: u32,
        flags: u32,
        least_repeats: u32,
        unused: u32,
    }

    kernel EncodeBases(batch: Batch) = encode_bases in ("dense/bases/encode/blocks", 75, 90);
}
