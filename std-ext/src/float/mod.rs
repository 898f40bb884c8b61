//! The error-bounded codec: `.fsz` arrays of `f32` or `f64` values.
//!
//! Every finite value returns within the bound, and NaN, infinities and a declared fill value return
//! bit for bit. The encoder checks each value as the decoder will rebuild it.
//!
//! ```
//! use apexz::float::{self, Array, Bound, Input, Options, Selection};
//!
//! let field: Vec<f32> = (0..60_000).map(|i| (i as f32 / 500.0).sin()).collect();
//! let input = Input::from(&field).dims(&[200, 300])?;
//! let file = float::compress(input, &Options::new(Bound::Absolute(1e-3)))?;
//!
//! let array = Array::new(&file)?;
//! let column = Selection::parse(&array.header().shape, ":, 7")?;
//! let mut values = vec![0f32; 200];
//! array.read_selection(&column, &mut values)?;
//! assert!((values[1] - field[307]).abs() <= 1e-3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod array;
mod compress;
mod encode;
mod fill;
mod input;
#[doc(hidden)]
pub mod npy;
mod options;
mod plan;
mod quality;
mod range;
mod slack;
mod store;
mod transpose;

pub use apexz_core::float::{
    Element, ElementType, Header, Index, MAX_RANK, Promise, Selection, SelectionError, Shape,
};
#[doc(hidden)]
pub use apexz_core::low_level::float::HeaderExt;
pub use array::{Array, decompress};
pub use compress::{
    Summary, compress, compress_into, compress_to_file, compress_to_writer, compress_with_summary,
    max_compressed_len,
};
pub use fill::SuspectedFill;
#[doc(hidden)]
pub use fill::as_typed;
pub use input::Input;
pub use options::{Bound, Mode, Options};
#[doc(hidden)]
pub use quality::{Quality, ssim};
#[doc(hidden)]
pub use slack::without_slack;

/// What another device needs to write the same bytes.
#[doc(hidden)]
pub mod engine {
    pub use super::compress::{Engine, Outcome, Piece, compress_with, write_through};
    pub use super::plan::{Attempt, Plan};
    pub use super::range::Range;
    pub use super::store::Store;
}

/// The values that a thread takes at a time: whole groups, few enough to stay in its cache.
const JOB: usize =
    4 * apexz_core::low_level::float::MAX_GROUP_TILES * apexz_core::low_level::float::TILE;

/// Evaluates `$body` with `$F` standing for the Rust type of an [`ElementType`].
#[doc(hidden)]
#[macro_export]
macro_rules! with_element {
    ($element:expr, $F:ident => $body:expr) => {
        match $element {
            $crate::float::ElementType::F32 => {
                type $F = f32;
                $body
            }
            $crate::float::ElementType::F64 => {
                type $F = f64;
                $body
            }
        }
    };
}
