//! Why a GPU call failed.

use std::{fmt, io};

/// The result of a GPU call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a GPU call failed.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// There is no driver, no such card, or one that is too old. The text says which.
    Unavailable(String),
    /// The card has too little memory.
    DeviceMemory {
        /// The size of the buffer that was refused, in bytes.
        needed: u64,
        /// The bytes that were free.
        free: u64,
    },
    /// The driver reported a failure.
    Driver {
        /// The driver function.
        call: &'static str,
        /// Its `CUresult`.
        code: u32,
        /// The driver's words for the code.
        message: String,
    },
    /// A failure that the CPU would report too: a damaged file, a bad argument, I/O.
    Codec(apexz::Error),
}

impl Error {
    /// Whether the file is damaged or foreign, rather than the call or the system at fault.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Codec(error) if error.is_damage())
    }

    pub(crate) fn invalid(why: impl Into<String>) -> Self {
        Self::Codec(apexz::Error::Invalid(why.into()))
    }

    /// The form in which it passes through a call of `apexz` that has called back.
    pub(crate) fn wrapped(self) -> apexz::Error {
        match self {
            Self::Codec(error) => error,
            other => apexz::Error::Read(io::Error::other(other)),
        }
    }

    /// Undoes [`wrapped`](Self::wrapped).
    pub(crate) fn unwrapped(error: apexz::Error) -> Self {
        match error {
            apexz::Error::Read(error) => {
                error.downcast().unwrap_or_else(|it| apexz::Error::Read(it).into())
            }
            other => other.into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unavailable(why) => write!(f, "no usable GPU: {why}"),
            Self::DeviceMemory { needed, free } => {
                write!(f, "the GPU has {free} bytes of memory free, but {needed} are needed")
            }
            Self::Driver { call, code, message } => {
                write!(f, "CUDA error {code} in {call}: {message}")
            }
            Self::Codec(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl<E: Into<apexz::Error>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Codec(error.into())
    }
}
