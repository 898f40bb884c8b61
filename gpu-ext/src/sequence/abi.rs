//! What the host and the kernels in `kernels/sequence` share.

use crate::call::abi::Status;
use crate::cuda::{ConstPtr, Ptr, abi};

abi! {
    folder "sequence" uses "call";

    // A group of the sequence index: some whole reads.
    struct Group { first_read: u64, start: u64, len: u64, }
    // A batch. Each row is fetched as a window of the original that holds its read's group.
    struct Reads {
        groups: ConstPtr<Group>,
        numbers: ConstPtr<u64>,
        count: u64, // of the archive's reads
        last_offset: u64, // of a window
        group_count: u32,
        window_len: u32,
        rows: u32,
        width: u32,
    }

    kernel FindReads(reads: Reads, offsets: Ptr<u64>, status: Ptr<Status>)
        = find_reads in ("sequence/reads");
    kernel CutReads(
        reads: Reads, windows: ConstPtr<u8>, bases: Ptr<u8>, qualities: Ptr<u8>, lengths: Ptr<u32>,
        status: Ptr<Status>
    ) = cut_reads in ("sequence/reads");
}
