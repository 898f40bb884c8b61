//! The files that commands read: originals as streams, compressed files at offsets.

mod compressed;
mod origin;
mod original;

pub(crate) use compressed::{Compressed, Piped, Stored};
pub(crate) use origin::{Origin, as_file};
pub(crate) use original::{Original, Wrapping};
