//! How to fetch from a URL.

use std::time::Duration;

use ureq::http::header::{ACCEPT_ENCODING, RANGE};
use ureq::http::{HeaderMap, HeaderName, HeaderValue};

use crate::{Error, Result};

/// How to fetch from a URL.
///
/// Proxies come from `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy`, in either case.
/// Certificates are the system's, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
#[derive(Clone, Debug)]
pub struct HttpOptions {
    pub(super) headers: HeaderMap,
    pub(super) timeout: Duration,
    pub(super) retries: u32,
}

impl Default for HttpOptions {
    fn default() -> Self {
        Self { headers: HeaderMap::new(), timeout: Duration::from_secs(30), retries: 3 }
    }
}

impl HttpOptions {
    /// No headers, a timeout of 30 seconds, and 3 retries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a header, such as `Authorization`. A redirect to another scheme, host or port gets none
    /// of them, and no message shows their values.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self> {
        // What is no name may well be a token in the wrong place.
        let name = HeaderName::try_from(name.trim()).map_err(|_| {
            Error::Invalid("a header's name must be one word, such as Authorization".into())
        })?;
        let refusal = |why| Error::Invalid(format!("the header {name} {why}"));
        if name == RANGE || name == ACCEPT_ENCODING {
            return Err(refusal("is set by apexz itself"));
        }
        let mut value = match HeaderValue::try_from(value.trim()) {
            Ok(value) if value.is_empty() => return Err(refusal("has no value")),
            value => value.map_err(|_| refusal("has a control character in its value"))?,
        };
        value.set_sensitive(true);
        self.headers.try_append(&name, value).map_err(|_| refusal("is one too many"))?;
        Ok(self)
    }

    /// How long a request may go without a byte. Zero waits for ever.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// How often a request is repeated after a passing fault, such as a timeout or a 503.
    #[must_use]
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }
}
