//! The seam behind which any zstd decoder does its work.

mod default;
#[cfg(feature = "libzstd")]
mod libzstd;

pub use default::DefaultZstd;
#[cfg(feature = "libzstd")]
pub use libzstd::Libzstd;

/// A frame's window exponent counts from this.
pub(crate) const MIN_WINDOW_LOG: u8 = 10;

/// A zstd decoder: a library, or hardware.
pub trait Zstd {
    /// Fills `out` from `frame`, which is one whole frame without a dictionary.
    ///
    /// A frame that gives more or fewer bytes is invalid. It may declare a window of up to 2³¹
    /// bytes, but `out` is all the window that it needs.
    fn decode(&mut self, frame: &[u8], out: &mut [u8]) -> Result<(), ZstdError>;
}

/// Why a frame was not decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ZstdError {
    /// The frame is damaged.
    Invalid,
    /// The decoder could not allocate its memory.
    Memory,
}
