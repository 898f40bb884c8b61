//! Why a decode failed. Errors carry numbers, never allocated text.

use core::fmt;

use crate::{float, lossless, trailer};

/// The result of a core call.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why a decode failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A lossless archive breaks a rule of its format.
    Lossless(lossless::Rule),
    /// The same, in an archive of an early ACEAPEX that did not record its chunk size. It may be
    /// intact, and written with another size than the usual 512 KiB.
    EarlyArchive(lossless::Rule),
    /// A float file breaks a rule of its format.
    Float(float::Rule),
    /// The trailer breaks a rule of its format.
    Trailer(trailer::Rule),
    /// The archive holds zstd frames and this build has no zstd decoder.
    NeedsZstd,
    /// The zstd decoder could not allocate its memory.
    ZstdMemory,
    /// The [`Source`](crate::Source) failed to deliver bytes.
    Read,
    /// The data for original bytes `start..end` does not match its checksum.
    Checksum {
        /// The first byte that cannot be trusted.
        start: u64,
        /// One past the last.
        end: u64,
    },
    /// The requested range passes the end of the data. Units are those of the request.
    OutOfRange {
        /// Where the request starts.
        offset: u64,
        /// How much it asks for.
        len: u64,
        /// How much there is.
        size: u64,
    },
    /// The output buffer has the wrong length. Units are the buffer's elements.
    OutputSize {
        /// The length that the call needs.
        needed: u64,
        /// The length that it was given.
        given: u64,
    },
    /// The scratch buffer is too short.
    ScratchSize {
        /// The bytes that the call needs.
        needed: u64,
        /// The bytes that it was given.
        given: u64,
    },
    /// The selection was made for another shape or axis order than the array's.
    OtherShape,
    /// The file holds another type of float than was asked for.
    ElementType,
    /// A [`FastArchive`](lossless::FastArchive) was given an archive of another profile.
    NotFast,
    /// An `.apz` archive breaks a rule of its format.
    #[cfg(feature = "bytes")]
    Dense(crate::dense::Rule),
    /// A block of an `.apz` archive has this kind, which a newer version of apexz may know.
    #[cfg(feature = "bytes")]
    UnknownKind(u8),
    /// A block is of a kind that this build lacks. The Cargo feature of this name adds it.
    #[cfg(feature = "bytes")]
    NeedsKind(&'static str),
    /// Several members have the name that was asked for, as archives that were joined may.
    #[cfg(feature = "bytes")]
    AmbiguousMember,
    /// A field was asked for, and the file or the member holds something else, or more.
    #[cfg(feature = "field")]
    NotField,
}

impl Error {
    /// The name that the specification gives the broken rule, such as `"H3"`.
    pub fn rule(&self) -> Option<&'static str> {
        match self {
            Self::Lossless(rule) | Self::EarlyArchive(rule) => Some(rule.name()),
            Self::Float(rule) => Some(rule.name()),
            Self::Trailer(rule) => Some(rule.name()),
            #[cfg(feature = "bytes")]
            Self::Dense(rule) => Some(rule.name()),
            #[cfg(feature = "bytes")]
            Self::UnknownKind(_) => Some(crate::dense::Rule::C7.name()),
            _ => None,
        }
    }

    /// Whether the file is at fault, rather than the call or the source.
    pub fn is_damage(&self) -> bool {
        self.rule().is_some() || matches!(self, Self::Checksum { .. })
    }
}

/// Refuses an output buffer of another length than is needed.
#[inline]
pub fn check_output(needed: u64, given: usize) -> Result<()> {
    let given = given as u64;
    if given == needed { Ok(()) } else { Err(Error::OutputSize { needed, given }) }
}

/// Refuses a range that passes the end of data of this `size`.
#[inline]
pub fn check_range(offset: u64, len: u64, size: u64) -> Result<()> {
    let is_inside = offset <= size && len <= size - offset;
    if is_inside { Ok(()) } else { Err(Error::OutOfRange { offset, len, size }) }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            // Telling an `.apz` file from any other would cost every firmware some code.
            #[cfg(not(feature = "bytes"))]
            Self::Lossless(rule @ lossless::Rule::H1) => {
                write!(f, "{rule}; an .apz archive needs the `bytes` feature of apexz-core")
            }
            Self::Lossless(rule) => rule.fmt(f),
            Self::EarlyArchive(rule) => write!(
                f,
                "{rule}; this early archive does not record its chunk size, so if it was written \
                 with FSE_CHUNK set, decode it with `aceapex d` and the same FSE_CHUNK"
            ),
            Self::Float(rule) => rule.fmt(f),
            Self::Trailer(rule) => rule.fmt(f),
            Self::Checksum { start, end } => {
                write!(f, "original bytes {start}..{end} are damaged: checksum mismatch")
            }
            Self::OutOfRange { offset, len, size } => {
                write!(f, "range {offset}:{len} passes the end of the data at {size}")
            }
            Self::OutputSize { needed, given } => {
                write!(f, "the output buffer has length {given}, but {needed} is needed")
            }
            Self::ScratchSize { needed, given } => {
                write!(f, "the scratch buffer has {given} bytes, but {needed} are needed")
            }
            Self::OtherShape => f.write_str("the selection was made for an array of another shape"),
            Self::ElementType => f.write_str("the file holds another float type"),
            Self::NeedsZstd => f.write_str(
                "the archive has zstd frames: enable the `zstd` feature, \
                 or compress with `--profile open`",
            ),
            Self::ZstdMemory => f.write_str("there is no memory for the zstd decoder"),
            Self::NotFast => {
                f.write_str("this decoder needs an archive made with `--profile fast`")
            }
            Self::Read => f.write_str("reading the archive failed"),
            // The npm package's module for `.aet` has no room for these messages.
            #[cfg(all(feature = "bytes", apexz_only = "aet"))]
            Self::Dense(_) => unreachable!(),
            #[cfg(all(feature = "bytes", not(apexz_only = "aet")))]
            Self::Dense(rule) => rule.fmt(f),
            #[cfg(feature = "bytes")]
            Self::UnknownKind(id) => {
                write!(f, "a block is of kind {id}, which needs a newer version of apexz (rule C7)")
            }
            #[cfg(feature = "bytes")]
            Self::NeedsKind(kind) => {
                write!(f, "the archive has blocks of {kind}: enable the `{kind}` feature")
            }
            #[cfg(feature = "bytes")]
            Self::AmbiguousMember => f.write_str("several members have that name"),
            #[cfg(feature = "field")]
            Self::NotField => {
                f.write_str("this is not one array that was compressed with an error bound")
            }
        }
    }
}

impl core::error::Error for Error {}

/// The errors that carry no numbers. Passing an [`Error`] up costs a 32-bit target some hundred
/// bytes of code at every `?`, so inner functions return this instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// [`Error::Lossless`].
    Lossless(lossless::Rule),
    /// [`Error::EarlyArchive`].
    EarlyArchive(lossless::Rule),
    /// [`Error::Float`].
    Float(float::Rule),
    /// [`Error::Trailer`].
    Trailer(trailer::Rule),
    /// [`Error::NeedsZstd`].
    NeedsZstd,
    /// [`Error::ZstdMemory`].
    ZstdMemory,
    /// [`Error::Read`].
    Read,
}

impl Fault {
    pub(crate) fn is_damage(self) -> bool {
        !matches!(self, Self::NeedsZstd | Self::ZstdMemory | Self::Read)
    }
}

impl From<Fault> for Error {
    #[inline]
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Lossless(rule) => Self::Lossless(rule),
            Fault::EarlyArchive(rule) => Self::EarlyArchive(rule),
            Fault::ZstdMemory => Self::ZstdMemory,
            Fault::Float(rule) => Self::Float(rule),
            Fault::Trailer(rule) => Self::Trailer(rule),
            Fault::NeedsZstd => Self::NeedsZstd,
            Fault::Read => Self::Read,
        }
    }
}

macro_rules! from_rule {
    ($($format:ident => $variant:ident),*) => {$(
        impl From<$format::Rule> for Error {
            fn from(rule: $format::Rule) -> Self {
                Self::$variant(rule)
            }
        }

        impl From<$format::Rule> for Fault {
            fn from(rule: $format::Rule) -> Self {
                Self::$variant(rule)
            }
        }
    )*};
}
from_rule!(lossless => Lossless, float => Float, trailer => Trailer);

#[cfg(feature = "bytes")]
impl From<crate::dense::Rule> for Error {
    fn from(rule: crate::dense::Rule) -> Self {
        Self::Dense(rule)
    }
}
