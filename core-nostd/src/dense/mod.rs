//! The `.apz` container (`spec/apz.md`). The readers in [`lossless`](crate::lossless) open it too.
//
// A read takes this path:
//
//   catalog → container::chain → directory → member      to find the member
//   progress → reader (scratch) → container::index → record → block → bytes or reads

#[cfg(feature = "bases")]
pub(crate) mod bases;
pub(crate) mod block;
pub(crate) mod bytes;
pub(crate) mod catalog;
pub(crate) mod container;
#[cfg(feature = "field")]
pub mod field;
pub(crate) mod kind;
#[cfg(feature = "planes")]
pub(crate) mod planes;
pub(crate) mod progress;
pub(crate) mod reader;
#[cfg(feature = "reads")]
pub(crate) mod reads;
mod rule;
pub(crate) mod scratch;
#[cfg(feature = "bases")]
mod sources;
#[cfg(any(feature = "bases", feature = "reads"))]
mod spell;

pub use rule::Rule;
pub use scratch::bytes_scratch_len;
#[cfg(feature = "planes")]
pub use scratch::planes_scratch_len;
#[cfg(feature = "reads")]
pub use scratch::reads_scratch_len;
#[cfg(feature = "bases")]
pub use scratch::{bases_scratch_len, cohort_scratch_len};
