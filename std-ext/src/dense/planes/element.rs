//! The types of a tensor's elements.

/// What the encoder needs to know of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub(super) bits: u64,
    /// The numbers that it is made of: two if it is complex.
    pub(super) parts: usize,
    /// Whether those have a sign in front of an exponent that should start a plane.
    pub(super) is_rotated: bool,
}

impl Element {
    /// The type with this name in safetensors, or `C128`. The suffix `_BE` marks big-endian values.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let big_endian = name.strip_suffix("_BE");
        let (bits, parts, is_float) = match big_endian.unwrap_or(name) {
            "F4" => (4, 1, false),
            "F6_E2M3" | "F6_E3M2" => (6, 1, false),
            "BOOL" | "U8" | "I8" | "F8_E4M3" | "F8_E5M2" | "F8_E8M0" => (8, 1, false),
            "F8_E4M3FNUZ" | "F8_E5M2FNUZ" => (8, 1, false),
            "U16" | "I16" => (16, 1, false),
            "U32" | "I32" => (32, 1, false),
            "U64" | "I64" => (64, 1, false),
            "F16" | "BF16" => (16, 1, true),
            "F32" => (32, 1, true),
            "F64" => (64, 1, true),
            "C64" => (64, 2, true),
            "C128" => (128, 2, true),
            _ => return None,
        };
        Some(Self { bits, parts, is_rotated: is_float && big_endian.is_none() })
    }

    /// Its bytes, unless several share one.
    pub(crate) fn len(self) -> Option<usize> {
        self.bits.is_multiple_of(8).then_some(self.bits as usize / 8)
    }

    /// The bytes of each number that a block holds.
    pub(super) fn width(self) -> usize {
        self.len().map_or(1, |len| len / self.parts)
    }
}
