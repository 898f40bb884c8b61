//! Tells the kinds of file apart.

/// The first bytes of every lossless archive.
pub const LOSSLESS_MAGIC: [u8; 8] = *b"ACEPX2\0\0";
/// The first bytes of every float file.
pub const FLOAT_MAGIC: [u8; 4] = *b"FSZ1";
/// The first bytes of every `.apz` archive.
#[cfg_attr(not(feature = "bytes"), allow(unreachable_pub, reason = "that feature exports it"))]
pub const DENSE_MAGIC: [u8; 4] = *b"\x89APZ";

/// The two ways to read a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// An `.aet` or `.apz` archive.
    Lossless,
    /// An `.fsz` array.
    Float,
}

impl Codec {
    /// Tells the codec from the first bytes of a file. Eight are enough.
    pub fn detect(head: &[u8]) -> Option<Self> {
        Container::detect(head).map(|container| match container {
            Container::Lossless | Container::Dense => Self::Lossless,
            Container::Float => Self::Float,
        })
    }
}

/// The kinds of file, for our own crates. It is exhaustive, so a new container breaks every `match` on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// An `.aet` archive.
    Lossless,
    /// An `.fsz` array.
    Float,
    /// An `.apz` archive.
    Dense,
}

impl Container {
    /// As [`Codec::detect`].
    pub fn detect(head: &[u8]) -> Option<Self> {
        if head.first_chunk() == Some(&LOSSLESS_MAGIC) {
            Some(Self::Lossless)
        } else if head.first_chunk() == Some(&FLOAT_MAGIC) {
            Some(Self::Float)
        } else if head.first_chunk() == Some(&DENSE_MAGIC) {
            Some(Self::Dense)
        } else {
            None
        }
    }
}
