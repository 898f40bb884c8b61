//! *Fields*: arrays of floats in `.apz`, each value within an error bound.
//!
//! They are several times smaller than the `.fsz` files of [`float`](crate::float), and slower. NaN,
//! infinities and a declared fill value return bit for bit. No value leaves the original's range, and
//! the least value returns exactly. The encoder checks each value as the decoder will restore it.
//!
//! ```
//! use apexz::dense::field::{self, Bound, Input, Options};
//! use apexz::float::Selection;
//! use apexz::lossless::Archive;
//!
//! let values: Vec<f32> = (0..60_000).map(|i| (i as f32 / 500.0).sin()).collect();
//! let input = Input::from(&values).dims(&[200, 300])?;
//! let archive = Archive::new(field::compress(input, &Options::new(Bound::Absolute(1e-3)))?)?;
//!
//! let array = archive.field()?.expect("one array");
//! let mut column = vec![0f32; 200];
//! array.read_selection(&Selection::parse(&array.header().shape, ":, 7")?, &mut column)?;
//! assert!((column[1] - values[307]).abs() <= 1e-3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//
//   writing:   compress → plan (range, quantiser, roughness, tiling, fit, store) → blocks → encode
//   advice:    guess → compress
//   chunks:     chunk (rounding) → compress
//   reading:   array (compare), rescue → the core

pub(crate) mod any;
pub(crate) mod array;
mod blocks;
mod chunk;
mod compare;
pub(crate) mod compress;
pub(crate) mod encode;
pub(crate) mod engine;
mod fit;
pub(crate) mod guess;
pub(crate) mod input;
mod options;
mod plan;
mod quantiser;
mod range;
pub(crate) mod rescue;
mod roughness;
mod rounding;
mod sample;
mod store;
mod tiling;
mod window;

pub use apexz_core::dense::field::{Bound, FloatType, Header, Promise, Value};
pub use array::{Array, decompress};
pub use chunk::{ChunkFormat, compress_chunk};
pub use compare::Comparison;
pub use compress::{Summary, compress, compress_to_writer, compress_with_summary};
pub use input::Input;
pub use options::{Model, Options};
