//! The error-bounded codec: FSZ files of `f32` or `f64` values (`spec/fsz.md`).
//!
//! ```
//! use apexz_core::float::{Array, ElementType};
//!
//! // A bare stream of four values with the bound 0.25.
//! let stream = [3, 0, 0, 0, 0, 0, 0, 0, 24, 0, 0, 0, 24, 0, 0, 0, 224, 0, 0, 0, 8, 0, 0, 0];
//! let array = Array::bare(&stream[..], ElementType::F32, 4, 0.25)?;
//! let mut values = [0f32; 3];
//! array.read(1, &mut values, &mut [])?;
//! assert_eq!(values, [2.0, 3.0, 2.5]);
//! # Ok::<(), apexz_core::Error>(())
//! ```
//!
//! The plain path, from the first byte to the last value, runs through `header`, `layout`, `array`,
//! `group`, `tile`, `sequence` and `holes`.

pub(crate) mod array;
pub(crate) mod group;
pub(crate) mod header;
mod holes;
pub(crate) mod layout;
mod rule;
mod sequence;
#[cfg(feature = "simd")]
pub(crate) mod simd;
pub(crate) mod tile;

pub use array::Array;
pub use header::Header;
pub use layout::Promise;
pub use rule::Rule;

pub use crate::array::element::{Element, ElementType};
pub use crate::array::select::{Index, Selection, SelectionError};
pub use crate::array::shape::{MAX_RANK, Shape};
