//! The commands on `.apz` archives, where they differ from those on `.aet`.

mod compare;
mod folder;
mod gpu;
mod pack;
mod restore;
pub(crate) mod tensors;
mod verify;

pub(crate) use compare::verify_against;
pub(crate) use pack::{Input, Packer, compress, origins};
pub(crate) use restore::{decompress, decompress_piped, files_in, named_files};
pub(crate) use verify::{verify, verify_piped};
