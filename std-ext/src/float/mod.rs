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

pub(crate) mod array;
pub(crate) mod compress;
pub(crate) mod element;
pub(crate) mod encode;
pub(crate) mod fill;
pub(crate) mod input;
pub(crate) mod npy;
pub(crate) mod options;
pub(crate) mod plan;
pub(crate) mod quality;
pub(crate) mod range;
mod read_ahead;
pub(crate) mod slack;
pub(crate) mod store;
pub(crate) mod stream;
pub(crate) mod transpose;
pub(crate) mod view;

pub use apexz_core::float::{
    Element, ElementType, Header, Index, MAX_RANK, Promise, Selection, SelectionError, Shape,
};
pub use array::{Array, decompress};
pub use compress::{
    Summary, compress, compress_into, compress_to_file, compress_to_writer, compress_with_summary,
    max_compressed_len,
};
pub use fill::SuspectedFill;
pub use input::Input;
pub use options::{Bound, Mode, Options};
