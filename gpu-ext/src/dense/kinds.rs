//! The decoder of each kind of block.
//!
//! A new kind gets a folder in `kernels/dense`, where `BlockJob` gives each warp its payload, output and
//! scratch. A folder of the same name here declares the kernels in `abi.rs` and implements
//! [`KindDecoder`]. Once it has an arm below, ranges, windows and `Pipeline` all read it.

use apexz_core::low_level::dense::Kind;

use super::kind::KindDecoder;
use super::shared::SharedRecords;
use super::{bases, bytes, field, planes, reads};
use crate::{Result, Stream};

/// Loads the kernels for blocks of `kind` of up to `block_size`, and uploads what they need of `shared`.
pub(super) fn load(
    (kind, block_size): (Kind, u32),
    stream: &Stream,
    shared: &SharedRecords<'_>,
) -> Result<Box<dyn KindDecoder>> {
    Ok(match kind {
        Kind::Bytes => Box::new(bytes::Decoder::new(stream.device())?),
        Kind::Reads => Box::new(reads::Decoder::new(stream, shared)?),
        Kind::Bases | Kind::Copies => Box::new(bases::Decoder::new(kind, stream, shared)?),
        Kind::Field => Box::new(field::Decoder::new(stream, shared, block_size)?),
        Kind::Planes => Box::new(planes::Decoder::new(stream.device())?),
    })
}
