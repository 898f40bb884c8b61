//! What the host and the kernel in `kernels/dense/bytes` share.

use apexz_core::dense::Rule as Spec;
use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::bytes::segment;

use crate::call::abi::{Rule, Status};
use crate::cuda::{Ptr, abi};
use crate::dense::abi::{Blocks, code};

abi! {
    folder "dense/bytes" uses "dense";

    const BYTES: u32 = Kind::Bytes as u32;
    const MIN_SIZE: usize = segment::MIN_SIZE;
    const MAX_DECODED: usize = segment::MAX_DECODED;
    const LITERALS_AT: usize = 16; // in a block's scratch, behind the bytes that are written again
    const Y1: Rule = code(Spec::Y1);
    const Y2: Rule = code(Spec::Y2);
    const Y3: Rule = code(Spec::Y3);
    const Y4: Rule = code(Spec::Y4);
    const Y5: Rule = code(Spec::Y5);
    const Y6: Rule = code(Spec::Y6);
    const Y7: Rule = code(Spec::Y7);

    kernel DecodeSegments(blocks: Blocks, status: Ptr<Status>)
        = decode_segments, share_segments in ("dense/bytes/segments", 75, 90);
}
