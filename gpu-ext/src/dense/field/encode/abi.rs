//! What the host and the kernels in `kernels/dense/field/encode` share.

use apexz::low_level::dense::field as encoder;
use apexz_core::low_level::dense::field as format;

use crate::cuda::{ConstPtr, Ptr, abi};
use crate::dense::field::abi::{FloatType, Model};

abi! {
    folder "dense/field/encode" uses "dense/field";

    const RANGE_THREADS: u32 = 512;
    const TABLE_BITS: u32 = format::TABLE_BITS;
    const MASK_ORDERS: u32 = encoder::MASK_ORDERS;
    const STATES_LEN: usize = 4 * format::LANE_COUNTS[3];
    const NO_TOKEN: i32 = -128; // stands for that of an exception, between the kernels
    // What the passes find in a tile.
    const HAS_EXCEPTIONS: u32 = 1;
    const MISSES: u32 = 2; // a value misses the limit
    const CODE_IS_LARGE: u32 = 1 << 15; // is added to a code's `first`

    // The values that are no exceptions: magnitudes from `low` to `high`, but for two values.
    struct Window { low: f64, high: f64, except: [f64; 2], }
    struct Extremes { min: f64, max: f64, least: f64, } // the last is a magnitude
    struct Quantiser {
        window: Window,
        per_unit: f64,
        bound: f64, // an error must stay below this plus `share` of the value
        share: f64,
    }
    // The slots of a token in a table. The tables follow the choices, with 256 of these each.
    struct Code { first: u16, count: u16, inverse: u32, }
    struct Piece { at: u32, len: u32, } // in a tile's scratch
    // A tile as it is being coded.
    struct Draft { root: i64, findings: u32, unused: u32, pieces: [Piece; 3], }
    // Some blocks, whose tiles are the jobs.
    struct Batch {
        quantiser: Quantiser,
        values: ConstPtr<u8>,
        tables: ConstPtr<u8>,
        work: Ptr<u8>,
        drafts: Ptr<Draft>,
        lens: Ptr<u32>, // of the tiles, with their checksums
        count: u32,
        each: u32, // the tiles of a block but the last
        blocks: u32,
        rows: u32,
        last_rows: u32,
        work_len: u32, // of a tile. Behind the model's room it has these two arrays
        symbols: u32,
        front: u32,
        front_len: u32,
        lane_limits: [u32; 3],
    }

    kernel FindExtremes(
        values: ConstPtr<u8>, count: u64, window: Window, found: Ptr<Extremes>, element: FloatType
    ) = find_extremes in ("dense/field/encode/range");
    kernel PickResiduals(model: Model, batch: Batch, coarse: u32, fine: u32)
        = pick_short_residuals, pick_f32_residuals, pick_f64_residuals, pick_residuals,
        pick_spilled_residuals
        in ("dense/field/encode/residuals");
    kernel CodeTiles(model: Model, batch: Batch)
        = code_tiles in ("dense/field/encode/symbols", 75, 90);
    kernel PlaceTiles(model: Model, batch: Batch, places: ConstPtr<u64>, out: Ptr<u8>)
        = place_tiles in ("dense/field/encode/records");
}
