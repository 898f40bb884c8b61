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
//! `group`, `entry`, `sequence` and `holes`.

mod array;
mod element;
mod entry;
mod group;
mod header;
mod holes;
mod layout;
mod rule;
mod runs;
mod select;
mod sequence;
mod shape;
#[cfg(feature = "simd")]
#[doc(hidden)]
pub mod simd;

pub use array::Array;
pub use element::{Element, ElementType};
pub use header::Header;
pub use layout::Promise;
pub use rule::Rule;
pub use select::{Index, Selection, SelectionError};
pub use shape::{MAX_RANK, Shape};
#[doc(hidden)]
pub use {
    entry::{Entry, Holes},
    group::group_checksum,
    header::Version,
    layout::{INDEX_ENTRY_LEN, INDEX_TAG, Layout, PROMISE_TAG},
};

/// The first bytes of every float file.
#[doc(hidden)]
pub const MAGIC: [u8; 4] = *b"FSZ1";
/// The values in a block.
#[doc(hidden)]
pub const BLOCK: usize = 32;
/// The blocks in a tile.
#[doc(hidden)]
pub const BLOCKS: usize = 8;
/// The values in a tile.
#[doc(hidden)]
pub const TILE: usize = BLOCKS * BLOCK;
/// The bytes of a tile's entry in the table.
#[doc(hidden)]
pub const ENTRY_LEN: usize = 8;
/// The tiles whose records version 1 interleaves. A group has one or four such slots.
#[doc(hidden)]
pub const SLOT_TILES: usize = 32;
/// The tiles in the largest group.
#[doc(hidden)]
pub const MAX_GROUP_TILES: usize = 4 * SLOT_TILES;
