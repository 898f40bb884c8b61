//! What is the same for all blocks of a tensor.

use apexz_core::low_level::dense::planes::MAX_VALUES;

use super::tensor::Tensor;
use crate::Result;
use crate::lossless::Options;

/// The axes, from the fastest on, along which a delta is tried.
pub const MAX_AXES: usize = 4;

/// How a tensor is cut into blocks, and what each may choose from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plan {
    /// The bytes of a value.
    pub width: usize,
    /// Whether values without deltas are rotated.
    pub is_rotated: bool,
    /// The stride of each axis in values, and then zeros.
    pub strides: [usize; MAX_AXES],
    /// In bytes.
    pub block_size: u32,
}

impl Plan {
    /// The plan for `tensor`, unless its values of `size` bytes do not fit its shape.
    pub fn for_values(tensor: &Tensor, size: u64, options: &Options) -> Result<Self> {
        tensor.check_size(size).map(|()| Self::new(tensor, options))
    }

    /// The plan for `tensor`.
    pub(crate) fn new(tensor: &Tensor, options: &Options) -> Self {
        let (element, width) = (tensor.element, tensor.element.width());
        let asked = options.block_size.map_or(usize::MAX, |size| size as usize / width);
        // Whole complex numbers keep a block's real and imaginary parts in their places.
        let values = asked.min(MAX_VALUES) / element.parts * element.parts;
        let (mut strides, mut stride) = ([0; MAX_AXES], element.parts as u64);
        let axes = tensor.shape().iter().rev().filter(|&&len| len > 1 && element.len().is_some());
        for (slot, &len) in strides.iter_mut().zip(axes) {
            // A longer one would leave most of a block without a prediction.
            *slot = if stride <= values as u64 / 2 { stride as usize } else { 0 };
            stride = stride.saturating_mul(len);
        }
        Self { width, is_rotated: element.is_rotated, strides, block_size: (values * width) as u32 }
    }
}
