//! The trailer: tagged sections behind the last byte that ACEAPEX and FSZ read
//! (`spec/trailer.md`).
//!
//! ```text
//! archive | head | section … | directory | footer
//! ```
//!
//! This module knows the envelope, and the [`Rule`]s that a damaged trailer breaks. Each codec
//! defines its own sections.

pub(crate) mod envelope;
mod rule;
mod verify;
pub(crate) mod write;

pub(crate) use envelope::Trailer;
pub use rule::Rule;
