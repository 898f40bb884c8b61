//! What the host and the kernels in `kernels/float` share.
//!
//! A *unit* is the work of one CUDA block: the 32 tiles of one slot of one group, with a thread for
//! each block of values. A *job* is one array of a launch.

use apexz_core::float::Header;
use apexz_core::low_level::float::{self as format, HeaderExt};
use apexz_core::low_level::trailer;

use crate::cuda::{ConstPtr, Ptr, abi};

abi! {
    folder "float";

    const BLOCK_VALUES: u32 = format::BLOCK as u32;
    const TILE_BLOCKS: u32 = format::BLOCKS as u32;
    const TILE_VALUES: u32 = format::TILE as u32;
    const UNIT_TILES: u32 = format::SLOT_TILES as u32;
    const UNIT_THREADS: u32 = UNIT_TILES * TILE_BLOCKS;
    const UNIT_VALUES: u32 = UNIT_TILES * TILE_VALUES;
    const ENTRY_BYTES: usize = format::ENTRY_LEN;

    // The trailer: its head, two sections, and then the directory and the footer.
    const HEAD_BYTES: usize = trailer::HEAD_LEN;
    const SECTIONS: usize = 2;
    const FIDX: u32 = u32::from_le_bytes(format::INDEX_TAG);
    const FINF: u32 = u32::from_le_bytes(format::PROMISE_TAG);
    const INDEX_ENTRY_BYTES: usize = format::INDEX_ENTRY_LEN;
    const INFO_BYTES: usize = 16;
    const TAIL_BYTES: usize = trailer::envelope_len(SECTIONS) as usize - HEAD_BYTES;
    const MAX_HEADER_WORDS: usize = Header::MAX_LEN / 4;

    // Three ever tighter bounds in version 1, and then version 2. FSZ's encoder makes the first.
    const ATTEMPTS: usize = 4;
    const V2_ATTEMPT: usize = 3;
    // What `seal` reports while no attempt has succeeded, plus a bit for each that failed.
    const UNFINISHED: u64 = 1 << 63;

    const JOB_WORDS: usize = 80; // the room that `begin` has for a job
    const MESSAGE_BYTES: u32 = 384; // in which the threads of a unit talk to each other
    const RANGE_THREADS: u32 = 256; // of a CUDA block of `range_*`
    const SUM_THREADS: u32 = 128; // that take the checksum of one group
    const SPAN_UNITS: u32 = 64; // that one CUDA block of `measure` takes

    // The highest fault of a job is the one that is named. Group `g` has `DAMAGED_GROUP_0 - g`.
    enum Fault: u64 { SOUND = 0, S11 = 1, S9 = 2, S10 = 3, DAMAGED_GROUP_0 = u64::MAX, }

    struct JobWords { words: [u64; JOB_WORDS], }
    // A number of the array's type, in the low bytes.
    struct Scalar { bits: u64, }
    struct Array {
        values: Ptr<u8>,
        count: u64,
        first_unit: u32, // the units of a launch's arrays are numbered through
        units: u32, // at least 1; those past the last tile are empty
    }

    struct RangeJob {
        array: Array, // its units are spans of values
        fill: Scalar,
        reach: Scalar, // a value counts if it is not `fill` and its magnitude is at most this
    }
    // Starts as zeros, which is below every key.
    struct ValueRange {
        highest: u64, // the key of the maximum
        lowest: u64, // the key of the minimum, negated
        skips_any: u32,
        skips_first: u32,
    }

    struct Attempt {
        step: Scalar,
        inv: Scalar,
        header_bytes: u64, // 0 for a payload alone
        header: [u32; MAX_HEADER_WORDS],
    }
    struct EncodeJob {
        array: Array,
        file: Ptr<u8>,
        capacity: u64,
        slots: u32, // in version 1
        skipped: u32, // a bit for each attempt that is not to be made
        limit: Scalar,
        fill: Scalar,
        v1_words_limit: u64,
        has_trailer: u64,
        first_group: u64, // where the array is a piece of a larger one
        info: [u64; INFO_BYTES / 8], // the trailer's FINF
        attempts: [Attempt; ATTEMPTS],
    }
    // Starts as zeros.
    struct Progress {
        failed: u32, // a bit for each attempt
        is_sealed: u32,
        index_sum: u64,
    }
    struct EncodeWork {
        jobs: ConstPtr<EncodeJob>,
        progress: Ptr<Progress>, // one for each job
        links: Ptr<u64>, // one for each unit
        tickets: Ptr<u32>, // one for each attempt
        messages: Ptr<u8>, // MESSAGE_BYTES for each CUDA block, where shared memory is full
        job_count: u32,
        units: u32,
    }
    // What differs between the launches of one call.
    struct EncodePass {
        attempt: u32,
        spare_bytes: u32, // of shared memory, for records
        ahead: u32, // how many units ahead to warm L2
    }

    struct DecodeJob {
        array: Array,
        table: ConstPtr<u8>, // the host has checked that it is there in full
        records: ConstPtr<u8>,
        record_bytes: u64,
        index: ConstPtr<u8>, // FIDX, or null
        first_group: u64, // this and the next: where the array is a piece of a larger one
        first_offset: u64,
        eb: Scalar,
        has_slack: u64, // whether the records may end before `record_bytes`
        slots: u32,
        is_v2: u32,
    }
    struct DecodeWork {
        jobs: ConstPtr<DecodeJob>,
        faults: Ptr<u64>, // a `Fault` for each job
        links: Ptr<u64>, // one for each CUDA block of `measure`
        ticket: Ptr<u32>,
        starts: Ptr<u64>, // the words before each unit, over all jobs, and then their total
        job_count: u32,
        units: u32,
    }

    kernel Begin(job: JobWords, jobs: Ptr<u64>, job_words: u32, zeros: Ptr<u64>, count: u64)
        = begin in ("float/begin");
    kernel FindRange(jobs: ConstPtr<RangeJob>, job_count: u32, span: u32, ranges: Ptr<ValueRange>)
        = range_f32, range_f64 in ("float/range");
    kernel Encode(work: EncodeWork, pass: EncodePass)
        = encode_compatible_f32, encode_compatible_f64 in ("float/encode_compatible", 75, 80)
        = encode_strict_f32, encode_strict_f64 in ("float/encode_strict", 75, 80)
        = encode_holes_f32, encode_holes_f64 in ("float/encode_holes", 75, 80);
    kernel IndexGroups(work: EncodeWork, last_attempt: u32) = index_groups in ("float/seal");
    kernel Seal(work: EncodeWork, last_attempt: u32, lengths: Ptr<u8>) = seal in ("float/seal");
    kernel Measure(work: DecodeWork, value_words: u32) = measure in ("float/measure");
    kernel Decode(work: DecodeWork)
        = decode_v1_f32, decode_v1_f64, decode_v2_f32, decode_v2_f64 in ("float/decode", 75, 80);
}
