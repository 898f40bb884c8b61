//! The header of a safetensors file: its length in eight bytes, and then JSON.

use crate::io::Signature;
use crate::{Error, Result};

/// The bytes before the JSON.
const PREFIX_LEN: usize = 8;

/// The name, type and shape of a tensor.
pub(super) type Entry = (String, String, Vec<u64>);

/// The bytes before the values of a file that starts with `head`, if that looks like safetensors.
pub(super) fn header_len(head: &[u8]) -> Option<u64> {
    let len = u64::from_le_bytes(*head.first_chunk()?);
    (Signature::detect(head) == Some(Signature::Safetensors)).then(|| PREFIX_LEN as u64 + len)
}

/// The tensors in the order of their values, between which there is neither gap nor overlap.
#[cfg(feature = "safetensors")]
pub(super) fn entries(header: &[u8]) -> Result<Vec<Entry>> {
    // The parser cannot fail gracefully, and may make 32 bytes of each `0,` and then double a list.
    crate::memory::require_headroom(32 * header.len())?;
    let metadata: safetensors::tensor::Metadata = serde_json::from_slice(&header[PREFIX_LEN..])
        .map_err(|error| {
            // The message may quote any amount of the file.
            let why = error.to_string();
            Error::Invalid(why[..why.floor_char_boundary(100)].escape_debug().collect())
        })?;
    let mut tensors = Vec::from_iter(metadata.tensors());
    // Empty tensors share their offsets, and the library's order of those changes from run to run.
    tensors.sort_unstable_by(|a, b| (a.1.data_offsets, &a.0).cmp(&(b.1.data_offsets, &b.0)));
    let entry = |(name, info): (String, &safetensors::tensor::TensorInfo)| {
        (name, info.dtype.to_string(), info.shape.iter().map(|&len| len as u64).collect())
    };
    Ok(tensors.into_iter().map(entry).collect())
}

#[cfg(not(feature = "safetensors"))]
pub(super) fn entries(_: &[u8]) -> Result<Vec<Entry>> {
    Err(Error::Invalid("this build lacks the feature `safetensors`".into()))
}
