//! The description of an array that is stored without loss.

use apexz_core::low_level::dense::OFFSET_LIMIT;

use super::element::Element;
use crate::dense::member::label;
use crate::sequence::record::quoted;
use crate::{Error, Result};

/// The name, type and shape of an array, for [`Writer::add_tensors`](crate::dense::Writer::add_tensors).
///
/// ```
/// use apexz::dense::{Tensor, Writer};
/// use apexz::lossless::{Archive, Options};
///
/// let values: Vec<u8> = (0..6000).flat_map(|i| (i as f32).sin().to_le_bytes()).collect();
/// let mut bytes = Vec::new();
/// let mut writer = Writer::new(&mut bytes, &Options::new())?;
/// writer.add_tensors(&[(Tensor::new("wave", "F32", &[60, 100])?, &values)])?;
/// writer.finish()?;
///
/// assert_eq!(Archive::new(bytes)?.member("wave")?.decompress()?, values);
/// # Ok::<(), apexz::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tensor {
    name: String,
    element_type: String,
    shape: Vec<u64>,
    size: u64,
    pub(super) element: Element,
    pub(in crate::dense) label: Vec<u8>,
}

impl Tensor {
    /// An array with the length of each axis in `shape`, slowest first.
    ///
    /// `element_type` is a name from safetensors, such as `BF16`, `F32`, `I64`, `BOOL`, `F8_E4M3` or `C64`,
    /// or it is `C128`. Values are little-endian, unless the name ends in `_BE`.
    pub fn new(name: &str, element_type: &str, shape: &[u64]) -> Result<Self> {
        let refuse =
            |why: &str| Error::Invalid(format!("tensor {} {why}", quoted(name.as_bytes())));
        let element = Element::named(element_type).ok_or_else(|| {
            refuse(&format!("has the unknown type {}", quoted(element_type.as_bytes())))
        })?;
        let bits = shape.iter().fold(element.bits, |bits, &len| bits.saturating_mul(len));
        if bits / 8 >= OFFSET_LIMIT {
            return Err(refuse("is too large"));
        }
        if !bits.is_multiple_of(8) {
            return Err(refuse("does not end with a whole byte"));
        }
        let label = label(name, Some((element_type, shape)))?;
        let (name, element_type, shape) = (name.into(), element_type.into(), shape.into());
        Ok(Self { name, element_type, shape, size: bits / 8, element, label })
    }

    /// The name of its member.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of its elements.
    pub fn element_type(&self) -> &str {
        &self.element_type
    }

    /// The length of each axis, slowest first.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The bytes of its values.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Refuses values of any other size.
    pub(crate) fn check_size(&self, given: u64) -> Result<()> {
        if given == self.size {
            return Ok(());
        }
        let (name, size) = (quoted(self.name.as_bytes()), self.size);
        Err(Error::Invalid(format!("tensor {name} has {given} bytes, and its shape needs {size}")))
    }
}
