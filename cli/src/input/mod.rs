//! The files that commands read: originals as streams, compressed files at offsets.

mod compressed;
mod origin;
mod original;
mod text;
mod url;

pub(crate) use compressed::{Archive, Array, Compressed, Piped, Storage, Stored};
pub(crate) use origin::{Origin, as_file};
pub(crate) use original::{Original, Wrapping};
pub(crate) use text::as_text;
