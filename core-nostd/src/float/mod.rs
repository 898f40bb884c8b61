//! The error-bounded codec: FSZ files of `f32` or `f64` values.

crate::error::rules! {
    /// The reasons to refuse a float file.
    Float {
        S1 => "not an FSZ file",
    }
}

/// The first bytes of every float file.
#[doc(hidden)]
pub const MAGIC: [u8; 4] = *b"FSZ1";
