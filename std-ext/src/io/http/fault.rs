//! Why a request failed, and whether to try it again.

use std::io::{self, ErrorKind};
use std::time::Duration;

use crate::Error;
use crate::io::remote::NetworkError;

/// Its text names a server at most, and never a whole URL.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub(super) kind: ErrorKind,
    pub(super) why: String,
    /// If it may pass, the least time to wait for that.
    pub(super) pause: Option<Duration>,
}

impl Fault {
    pub(super) fn lasting(kind: ErrorKind, why: impl Into<String>) -> Self {
        Self { kind, why: why.into(), pause: None }
    }

    pub(super) fn other(why: impl Into<String>) -> Self {
        Self::lasting(ErrorKind::Other, why)
    }

    pub(super) fn passing(kind: ErrorKind, why: impl Into<String>) -> Self {
        Self { kind, why: why.into(), pause: Some(Duration::ZERO) }
    }

    pub(super) fn cut_short(server: &str) -> Self {
        Self::passing(ErrorKind::ConnectionAborted, format!("{server} broke off its answer"))
    }

    /// What the client library has reported about an exchange with `server`.
    pub(super) fn of(error: ureq::Error, server: &str, timeout: Duration) -> Self {
        let unreachable = |why: &dyn std::fmt::Display| format!("cannot reach {server}: {why}");
        match error {
            ureq::Error::Timeout(_) => {
                let why = format!("{server} sent nothing for {} s", timeout.as_secs_f64());
                Self::passing(ErrorKind::TimedOut, why)
            }
            ureq::Error::Io(error) => match error.kind() {
                ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => Self::cut_short(server),
                _ if has_unknown_issuer(&error) => Self::other(unreachable(
                    &"its certificate has an unknown issuer: SSL_CERT_FILE names those to trust",
                )),
                // This is how TLS refuses a server.
                ErrorKind::InvalidData => Self::other(unreachable(&error)),
                kind => Self::passing(kind, unreachable(&error)),
            },
            ureq::Error::HostNotFound | ureq::Error::ConnectionFailed => {
                Self::passing(ErrorKind::Other, unreachable(&error))
            }
            // Its text may quote the URL.
            ureq::Error::BadUri(_) => Self::other(unreachable(&"the URL is malformed")),
            _ => Self::other(unreachable(&error)),
        }
    }

    pub(super) fn is_interruption(&self) -> bool {
        self.kind == ErrorKind::Interrupted
    }
}

fn has_unknown_issuer(error: &io::Error) -> bool {
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref::<rustls::Error>());
    cause == Some(&rustls::CertificateError::UnknownIssuer.into())
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Interrupted => ErrorKind::Interrupted,
            Error::Memory { .. } => ErrorKind::OutOfMemory,
            _ => ErrorKind::Other,
        };
        Self::lasting(kind, error.to_string())
    }
}

impl From<Fault> for io::Error {
    fn from(fault: Fault) -> Self {
        // Readers try again after `ErrorKind::Interrupted`.
        let kind = if fault.is_interruption() { ErrorKind::Other } else { fault.kind };
        Self::new(kind, NetworkError(fault.why))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        if fault.is_interruption() { Self::Interrupted } else { Self::Read(fault.into()) }
    }
}
