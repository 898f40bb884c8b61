//! Tensors as Python describes them.

use apexz::dense::Tensor;
use apexz::low_level::dense::tensors;

use crate::error::Result;

/// A name, a type and a shape.
pub type Label = tensors::Entry;

/// Each tensor's checked label, and what `bytes` gives for its memory.
pub fn described<'a, T, Bytes>(
    tensors: &'a [(Label, T)],
    bytes: impl Fn(&'a T) -> Result<Bytes>,
) -> Result<Vec<(Tensor, Bytes)>> {
    let describe = |((name, element, shape), memory): &'a (Label, T)| {
        Ok((Tensor::new(name, element, shape)?, bytes(memory)?))
    };
    tensors.iter().map(describe).collect()
}
