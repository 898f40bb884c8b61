//! Why a call failed.

use std::{fmt, io};

use crate::DecodeError;

/// The result of an apexz call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The decoder refused the file or the request.
    Decode(DecodeError),
    /// An option or argument cannot be used. The text says which, and why.
    Invalid(String),
    /// The job needs more memory than its limit allows or the system has.
    Memory {
        /// The size of the buffer that was refused, in bytes.
        needed: u64,
        /// The limit that refused it, or `None` if the system did.
        limit: Option<u64>,
    },
    /// Reading the input failed.
    Read(io::Error),
    /// Writing the output failed.
    Write(io::Error),
    /// A temporary file failed.
    Spill(io::Error),
    /// The caller asked to stop: see [`interruptible`](crate::interruptible).
    Interrupted,
}

impl Error {
    /// Whether the file is damaged or foreign, rather than the call or the system at fault.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Decode(error) if error.is_damage())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Decode(error) => error.fmt(f),
            Self::Invalid(why) => f.write_str(why),
            Self::Memory { needed, limit: Some(limit) } => {
                write!(f, "a buffer of {needed} bytes is above the memory limit of {limit}")
            }
            Self::Memory { needed, limit: None } => {
                write!(f, "there is no memory for a buffer of {needed} bytes")
            }
            // The npm package words these itself, and has no room for the messages of `std::io`.
            Self::Read(_) | Self::Write(_) | Self::Spill(_) if cfg!(apexz_only = "aet") => {
                DecodeError::Read.fmt(f)
            }
            Self::Read(error) => write!(f, "cannot read: {error}"),
            Self::Write(error) => write!(f, "cannot write: {error}"),
            Self::Spill(error) => write!(f, "cannot use a temporary file: {error}"),
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}

impl std::error::Error for Error {}

impl<E: Into<DecodeError>> From<E> for Error {
    fn from(error: E) -> Self {
        match error.into() {
            // This is about what libzstd's tables take.
            DecodeError::ZstdMemory => Self::Memory { needed: 96 << 10, limit: None },
            error => Self::Decode(error),
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Read(error) | Error::Write(error) | Error::Spill(error) => return error,
            Error::Memory { .. } | Error::Decode(DecodeError::ZstdMemory) => {
                io::ErrorKind::OutOfMemory
            }
            // Readers try again after `ErrorKind::Interrupted`.
            Error::Interrupted => io::ErrorKind::Other,
            _ if error.is_damage() => io::ErrorKind::InvalidData,
            _ => io::ErrorKind::InvalidInput,
        };
        Self::new(kind, error)
    }
}
