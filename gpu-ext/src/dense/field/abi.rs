//! What the host and the kernels in `kernels/dense/field` share.

use apexz_core::dense::Rule as Spec;
use apexz_core::dense::field::FloatType as Element;
use apexz_core::low_level::dense::field as format;
use apexz_core::low_level::rans::MIN_STATE;

use crate::call::abi::{Rule, Status};
use crate::cuda::{ConstPtr, Ptr, WARP, abi};
use crate::dense::abi::{Blocks, code};

abi! {
    folder "dense/field" uses "dense";

    const AXES: usize = format::AXES;
    const NO_ROLE: u32 = 3; // of an axis that tiles do not span
    const TIERS: usize = format::TIERS;
    const CLASS_ORDER: u32 = nibbles(&format::CLASS_ORDER);
    const MAX_TAPS: usize = format::MAX_TAPS;
    const CONTEXT_TAPS: usize = format::CONTEXT_TAPS;
    const WEIGHT_SHIFT: usize = format::WEIGHT_SHIFT;
    const RAW: u32 = format::RAW as u32;
    const RUN: usize = format::RUN;
    const DIRECT: i32 = format::DIRECT as i32;
    const ESCAPE: i32 = format::ESCAPE as i32;
    const ESCAPE_WIDTH_BITS: u32 = format::ESCAPE_WIDTH_BITS;
    const TABLE_SLOTS: usize = format::TABLE_SLOTS;
    const LOWEST_STATE: u32 = MIN_STATE;
    const MAX_GOLOMB_PREFIX: u32 = format::MAX_GOLOMB_PREFIX;

    // A model's tables start with the table that each context leads to, for each pass.
    const CONTEXTS: usize = 256;
    const SLOTS_AT: usize = 8 * TIERS * CONTEXTS;
    // The most slots of a level that hold no token, since each pass starts a round.
    const LEVEL_SLACK: u32 = 8 * WARP;
    const NO_CONTEXT: u32 = CONTEXTS as u32 - 1; // no sum reaches it, and it leads to table 0
    // A slot of a table has its token in bits 0-7, its place among that token's slots in bits 8-18,
    // and then these two.
    const SLOT_IS_LARGE: u32 = 1 << 19;
    const SLOT_COUNT_AT: u32 = 20;

    const TOKEN_WARPS: u32 = 32; // the most in a thread block of the kernels that give each a tile
    const GROUP: usize = 8; // the activities that a lane handles at once
    const BATCH_GROUPS: u32 = 128; // the groups whose contexts a warp finds together
    const WORDS_LEN: u32 = 512; // the bytes of rANS words that it copies at once
    // A warp's shared memory, in the encoder and in the decoder. The kernels assert both.
    const CONTEXTS_LEN: u32 = 8 * BATCH_GROUPS + CONTEXTS as u32 + 896;
    const WARP_SHARED_LEN: u32 = CONTEXTS_LEN + WORDS_LEN + 48;

    const LATTICE_THREADS: u32 = 768; // the most threads that grow a tile
    const SHORT_THREADS: u32 = 576; // the same if its cells are short
    const SHORT_BLOCKS: u32 = 2; // so many tiles with those fit in an H100's shared memory
    const STATIC_SHARED_LEN: u32 = 4096; // the most that a kernel of this kind declares

    const V8: Rule = code(Spec::V8);
    const V9: Rule = code(Spec::V9);
    const V10: Rule = code(Spec::V10);
    const V11: Rule = code(Spec::V11);
    const V12: Rule = code(Spec::V12);
    const V13: Rule = code(Spec::V13);
    const V14: Rule = code(Spec::V14);

    enum FloatType: u32 {
        F16 = Element::F16 as u32, BF16 = Element::Bf16 as u32, F32 = Element::F32 as u32,
        F64 = Element::F64 as u32,
    }
    // The integers of a level: 16 or 32 bits in shared memory, or else words in scratch.
    enum Cells: u32 { SHORT = 0, NARROW = 1, SPILLED = 2, }
    enum Map: u32 { LINEAR = 0, LOG = 1, EXACT = 2, }
    enum MaskCoding: u32 {
        EMPTY = format::MaskCoding::Empty as u32, BITMAP = format::MaskCoding::Bitmap as u32,
        ROWS = format::MaskCoding::Rows as u32, PLANES = format::MaskCoding::Planes as u32,
    }

    struct Scale {
        top: i64,
        origin: u64, // of a log map, the bits of an `f64`
        unit: f64,
        min: f64,
        max: f64,
        map: Map,
        element: FloatType,
    }
    struct Axis {
        len: u32, // of the slowest, at most what a block can have
        extent: u32,
        stride: u32, // in bytes
        role: u32, // 0 for x, 1 for y, 2 for z
    }
    struct Tap { offset: [i8; 3], is_one_sided: u8, }
    struct Filter {
        taps: [Tap; MAX_TAPS],
        weights: [i32; MAX_TAPS], // 0 from `len` on
        context: [Tap; CONTEXT_TAPS],
        len: u32,
    }
    // Where the arrays of a tile start in its scratch, and its length.
    struct Room {
        odd_activities: u32, // those of even levels are at the front
        tokens: u32,
        exceptions: u32,
        signs: u32,
        residuals: u32,
        spilled: u32,
        len: u32,
    }
    struct Model {
        scale: Scale,
        seed: u64,
        tables_at: u64,
        tables_len: u32,
        broken: Rule, // unless it is OK, all else is zeros
        is_wide: u32,
        has_sloped_ghosts: u32,
        longest_body: u32,
        rank: u32, // the axes behind these have length 1
        spanned: [u32; 3],
        size: [u32; 3], // of a whole tile
        strides: [u32; 3],
        lags: [u32; 3],
        steps: [u32; TIERS],
        first_shared: u32, // the finest level whose cells fit in shared memory
        shared_cells: Cells,
        room: Room,
        axes: [Axis; AXES],
        filters: [Filter; 8 * TIERS],
    }

    // What a slice has of one axis of the array.
    struct Picks {
        unit: u64, // the positions of the grid's axis for each of this one
        start: u64,
        step: u64,
        count: u64,
        out_at: i64, // in bytes
        out_step: i64,
    }
    // The tiles along an axis of the grid that a slice may touch: those at the positions that are
    // `step` apart from `first` on, or if `step` is 0 those from number `first` on.
    struct Walk { first: u64, step: u64, count: u64, first_pick: u32, end_pick: u32, }
    struct Cut {
        is_used: u32,
        block_rows: u32,
        first: u64, // the number of the first job's tile, among those that may be touched
        walks: [Walk; AXES],
        picks: [Picks; AXES], // slowest first
    }
    // The jobs of a launch. A slot is a block with `each` jobs, or in a slice a single tile.
    struct Tiles {
        models: ConstPtr<Model>, // one for each shared record, or that of the slice
        tables: ConstPtr<u8>,
        out: Ptr<u8>,
        out_len: u64,
        work: Ptr<u8>,
        work_len: u64, // for each slot
        count: u32,
        each: u32,
        model_count: u32,
        verifies: u32,
        cut: Cut,
    }
    struct Placement {
        first: i64, // the bytes from the output to the tile; in a slice, what its other axes add
        start: [u64; 3], // in a slice, its position along x, y and z
    }
    // What the first kernel has found of a tile.
    struct Summary {
        placement: Placement,
        root: i64,
        exception: u64,
        model: u32, // NONE if nothing is left to do
        mode: u32,
        size: [u16; 3],
        written: u16, // the exceptions before this index are in the output; the rest are `exception`
    }

    kernel ReadTiles(blocks: Blocks, tiles: Tiles, staged_len: u32, status: Ptr<Status>)
        = read_tiles in ("dense/field/decode/tokens", 75, 90);
    kernel GrowTiles(tiles: Tiles, coarse: u32, fine: u32)
        = grow_short_tiles, grow_tiles, grow_spilled_tiles in ("dense/field/decode/values");
}

/// The first of `numbers` is in the lowest bits.
const fn nibbles(numbers: &[u8]) -> u32 {
    match numbers {
        [first, rest @ ..] => *first as u32 | nibbles(rest) << 4,
        [] => 0,
    }
}
