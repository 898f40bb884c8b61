//! What the host and the kernels in `kernels/dense/write` share.

use crate::cuda::{ConstPtr, Ptr, abi};

abi! {
    folder "dense/write" uses "dense";

    // The bytes of a record that a warp writes at a time.
    const STRIP_LEN: u32 = 4096;
    const RECORD_WARPS: u32 = 8; // the most that share a record

    // Some bytes of a payload. Without an address, another kernel has put them in their place.
    struct Part { from: ConstPtr<u8>, len: u64, }
    // The record of a block. Its payload is `parts` of those from number `first_part` on.
    struct Frame {
        offset: u64,
        seed: u64,
        head: [u8; 16],
        head_len: u32,
        stored: u32,
        first_part: u32,
        parts: u32,
    }
    struct Transfer { from: ConstPtr<u8>, to: Ptr<u8>, len: u64, }

    kernel WriteRecords(
        frames: ConstPtr<Frame>, parts: ConstPtr<Part>, origin: Ptr<u8>, checks: Ptr<u64>
    ) = write_records in ("dense/write/records");
    kernel CopyAll(transfers: ConstPtr<Transfer>) = copy_all in ("dense/write/records");
}
