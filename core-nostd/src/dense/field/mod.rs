//! The `field` kind: arrays of floats, within an error bound (`spec/apz-field.md`).
//
// A read takes this path:
//
//   array → cover → member              to find and fetch the tiles of a slice
//   block                               or those of a range of bytes
//   tile → mask                         for the exceptions and the signs
//        → passes → context, symbols    for the tokens of each pass
//                 → token, or small     to make residuals of those
//                 → decodes → lattice   to add them to their predictions
//        → scale                        to make values of the integers
//
//   lattice → reach, ghosts             to find the cells that taps read, and extend them past the edges
//           → predict, or short         to run a filter in words of 32 or 64 bits, or of 16

pub(crate) mod array;
pub(crate) mod bits;
pub(crate) mod block;
mod context;
pub(crate) mod cover;
mod decodes;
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
mod passes;
pub(crate) mod predict;
pub(crate) mod promise;
pub(crate) mod reach;
mod rows;
pub(crate) mod scale;
mod short;
mod small;
mod symbols;
pub(crate) mod tile;
pub(crate) mod token;
pub(crate) mod word;

pub use array::Array;
pub use float_type::{FloatType, Value};
pub use model::Header;
pub use promise::{Bound, Promise};
