//! The decoder of each kind of block.

use apexz_core::low_level::dense::Kind;

use super::kind::KindDecoder;
use super::shared::SharedRecords;
use super::{bases, bytes, reads};
use crate::{Error, Result, Stream};

/// Loads the kernels of `kind`, and uploads what they need of `shared`.
pub(super) fn load(
    kind: Kind,
    stream: &Stream,
    shared: &SharedRecords<'_>,
) -> Result<Box<dyn KindDecoder>> {
    Ok(match kind {
        Kind::Bytes => Box::new(bytes::Decoder::new(stream.device())?),
        Kind::Reads => Box::new(reads::Decoder::new(stream, shared)?),
        Kind::Bases | Kind::Copies => Box::new(bases::Decoder::new(kind, stream, shared)?),
        Kind::Field => {
            return Err(Error::invalid("the GPU does not decode blocks of the kind field"));
        }
    })
}
