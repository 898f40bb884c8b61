//! The `.apz` container (`spec/apz.md`). The readers in [`lossless`](crate::lossless) open it too.
//
// A read takes this path:
//
//   container::chain → directory → member      once, to find the member
//   reader (scratch) → container::index → record → block → bytes or reads

pub(crate) mod block;
pub(crate) mod bytes;
pub(crate) mod container;
pub(crate) mod kind;
pub(crate) mod reader;
#[cfg(feature = "reads")]
pub(crate) mod reads;
mod rule;
pub(crate) mod scratch;

pub use rule::Rule;
