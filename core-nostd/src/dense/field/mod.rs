//! The `field` kind: arrays of floats, within an error bound (`spec/apz-field.md`).
//
// A read takes this path:
//
//   array → cover → member         to find and fetch the tiles of a slice
//   block                          or those of a range of bytes
//   tile → mask, symbols, token    for the residuals of each pass
//        → lattice → predict       to add them to their predictions
//                  → ghosts        to extend them past the edges
//        → scale                   to make values of the integers

pub(crate) mod array;
pub(crate) mod bits;
pub(crate) mod block;
pub(crate) mod cover;
pub(crate) mod filter;
pub(crate) mod float_type;
mod ghosts;
pub(crate) mod grid;
pub(crate) mod lattice;
pub(crate) mod level;
pub(crate) mod lines;
pub(crate) mod mask;
pub(crate) mod member;
pub(crate) mod model;
pub(crate) mod predict;
pub(crate) mod promise;
pub(crate) mod scale;
mod symbols;
pub(crate) mod tile;
pub(crate) mod token;
pub(crate) mod word;

pub use array::Array;
pub use float_type::{FloatType, Value};
pub use model::Header;
pub use promise::{Bound, Promise};
