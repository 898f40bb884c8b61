//! Tells the kinds of file apart.

/// The first bytes of every lossless archive.
pub const LOSSLESS_MAGIC: [u8; 8] = *b"ACEPX2\0\0";
/// The first bytes of every float file.
pub const FLOAT_MAGIC: [u8; 4] = *b"FSZ1";

/// The two kinds of file that apexz reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Codec {
    /// An `.aet` archive.
    Lossless,
    /// An `.fsz` array.
    Float,
}

impl Codec {
    /// Tells the codec from the first bytes of a file. Eight are enough.
    pub fn detect(head: &[u8]) -> Option<Self> {
        Container::detect(head).map(|container| match container {
            Container::Lossless => Self::Lossless,
            Container::Float => Self::Float,
        })
    }
}

/// [`Codec`] for our own crates. It is exhaustive, so a new container breaks every `match` on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// An `.aet` archive.
    Lossless,
    /// An `.fsz` array.
    Float,
}

impl Container {
    /// As [`Codec::detect`].
    pub fn detect(head: &[u8]) -> Option<Self> {
        if head.first_chunk() == Some(&LOSSLESS_MAGIC) {
            Some(Self::Lossless)
        } else if head.first_chunk() == Some(&FLOAT_MAGIC) {
            Some(Self::Float)
        } else {
            None
        }
    }
}
