//! What the host and the kernel in `kernels/dense/planes/encode` share.

use apexz::low_level::dense::planes as encoder;

use crate::cuda::{ConstPtr, Ptr, WARP, abi};
use crate::dense::planes::abi::MAX_SEGMENTS;
use crate::dense::write::Part;

abi! {
    folder "dense/planes/encode" uses "dense/planes" "dense/write";

    const ENCODER_THREADS: u32 = 2 * MAX_SEGMENTS * WARP;
    const MAX_AXES: usize = encoder::MAX_AXES;
    const SAMPLE_VALUES: usize = encoder::SAMPLE_VALUES;
    const RUN_LEN: usize = encoder::RUN_LEN;
    const SKEW: usize = encoder::SKEW;
    const DELTA_GAIN: usize = encoder::DELTA_GAIN;
    const SAMPLE_GAIN: usize = encoder::SAMPLE_GAIN;
    const RANS_GAIN: usize = encoder::RANS_GAIN;
    const LOG_BITS: u32 = encoder::LOG_BITS;
    // A plane is its head, which holds all that comes before its bytes or its segments, and those.
    const PLANE_PARTS: u32 = 1 + MAX_SEGMENTS;
    const TABLE_AT: u32 = 16; // in the room for a head; the fields before the table end here
    const HEAD_ROOM: u32 = 576;
    // A warp takes this many steps before it asks whether its segment has grown too long.
    const STEPS: u32 = 8;
    const SEGMENT_MARGIN: u32 = (4 + 2 * STEPS) * WARP; // for the states, and the words of those steps

    // The blocks of one tensor that are in a batch.
    struct Run {
        values: ConstPtr<u8>,
        size: u64,
        work_at: u64,
        first_block: u32,
        first_part: u32,
        block_size: u32,
        width: u32,
        is_rotated: u32,
        segment_room: u32,
        plane_room: u32,
        block_room: u32,
        strides: [u32; MAX_AXES],
    }
    struct Batch {
        runs: ConstPtr<Run>,
        weights: ConstPtr<u32>, // each count in a sample, times its logarithm
        work: Ptr<u8>,
        parts: Ptr<Part>,
        stored: Ptr<u64>, // a mailbox for the length of each payload
        run_count: u64,
    }

    kernel EncodePlanes(batch: Batch) = encode_planes in ("dense/planes/encode/blocks", 75, 80);
}
