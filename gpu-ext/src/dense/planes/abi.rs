//! What the host and the decoder in `kernels/dense/planes` share.

use apexz_core::dense::Rule as Spec;
use apexz_core::low_level::dense::{Kind, planes as format};

use crate::call::abi::{Rule, Status};
use crate::cuda::{Ptr, WARP, abi};
use crate::dense::abi::{Blocks, Checks, code};

abi! {
    folder "dense/planes" uses "dense";

    const PLANES: u32 = Kind::Planes as u32;
    const MAX_VALUES: usize = format::MAX_VALUES;
    const SEGMENT_LEN: usize = format::SEGMENT_LEN;
    const MAX_WIDTH: usize = format::MAX_WIDTH;
    const MAX_DELTAS: usize = format::MAX_DELTAS;
    const DELTAS_SHIFT: u32 = format::DELTAS_SHIFT;
    const ROTATED: u32 = format::ROTATED as u32;
    const MAX_SEGMENTS: u32 = (MAX_VALUES / SEGMENT_LEN) as u32;
    const DECODER_THREADS: u32 = MAX_SEGMENTS * WARP;
    const J1: Rule = code(Spec::J1);
    const J2: Rule = code(Spec::J2);
    const J3: Rule = code(Spec::J3);
    const J4: Rule = code(Spec::J4);

    kernel DecodePlanes(blocks: Blocks, checks: Checks, status: Ptr<Status>)
        = decode_planes in ("dense/planes/decode", 75, 90);
}
