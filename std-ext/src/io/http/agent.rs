//! The connections to one server, with the proxy and the certificates that the environment gives.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy, ProxyProtocol};

use super::fault::Fault;
use super::url::Url;

/// The most requests of one call that are under way at once.
pub(super) const CONNECTIONS: usize = 8;

/// A pool of connections to the server of `url`, and what messages call that.
pub(super) fn connect(url: &Url, timeout: Duration) -> Result<(Agent, String), Fault> {
    let (proxy, timeout) = (proxy_for(url)?, Some(timeout).filter(|it| !it.is_zero()));
    let server = match &proxy {
        Some(proxy) => format!("{} (by the proxy {}:{})", url.server(), proxy.host(), proxy.port()),
        None => url.server().into(),
    };
    let has_tls = url.is_secure() || proxy.iter().any(|it| it.protocol() == ProxyProtocol::Https);
    let config = Agent::config_builder()
        .user_agent(concat!("apexz/", env!("CARGO_PKG_VERSION")))
        .accept_encoding("identity")
        .http_status_as_error(false)
        .max_redirects(0)
        .max_idle_connections_per_host(CONNECTIONS)
        .timeout_resolve(timeout)
        .timeout_connect(timeout)
        .timeout_per_read(timeout)
        .timeout_per_write(timeout)
        .proxy(proxy);
    let config = if has_tls { config.tls_config(tls()?) } else { config };
    Ok((config.build().new_agent(), server))
}

#[allow(deprecated, reason = "ring has no post-quantum key exchange, but aws-lc is slow to build")]
fn tls() -> Result<TlsConfig, Fault> {
    let found = rustls_native_certs::load_native_certs().certs;
    if found.is_empty() {
        return Err(Fault::other("no certificates were found: SSL_CERT_FILE names a file of them"));
    }
    let roots = found.iter().map(|der| Certificate::from_der(der).to_owned());
    Ok(TlsConfig::builder()
        .root_certs(RootCerts::Specific(Arc::new(roots.collect())))
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
        .build())
}

/// Reads the variables as curl does. ureq would take one proxy for both schemes, and go without one
/// that it cannot parse.
fn proxy_for(url: &Url) -> Result<Option<Proxy>, Fault> {
    let variable = |scheme: &str| {
        let name = format!("{scheme}_proxy");
        [name.clone(), name.to_uppercase()].into_iter().find_map(|name| {
            std::env::var(&name).ok().filter(|value| !value.is_empty()).map(|value| (name, value))
        })
    };
    if variable("no").is_some_and(|(_, list)| list.split(',').any(|it| covers(it, url.host()))) {
        return Ok(None);
    }
    let proxy = variable(url.scheme()).or_else(|| variable("all")).map(|(name, value)| {
        Proxy::new(value.trim()).map_err(|_| Fault::other(format!("{name} is not a proxy's URL")))
    });
    proxy.transpose()
}

/// Whether an entry of `no_proxy` stands for `host`: all, a domain, an address or a network.
fn covers(entry: &str, host: &str) -> bool {
    let [entry, host] = [entry, host].map(|it| it.trim_matches([' ', '[', ']']).to_lowercase());
    let (network, bits) = entry.split_once('/').unwrap_or((&entry, "128"));
    let bits = bits.parse().unwrap_or(u32::MAX);
    match (network.parse(), host.parse()) {
        (Ok(IpAddr::V4(a)), Ok(IpAddr::V4(b))) => {
            a == b || (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits
        }
        (Ok(IpAddr::V6(a)), Ok(IpAddr::V6(b))) => {
            (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits
        }
        (_, Ok(_)) => entry == "*",
        (_, Err(_)) => {
            let domain = entry.trim_start_matches(['*', '.']);
            entry == "*" || host == domain || host.ends_with(&format!(".{domain}"))
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_proxy_covers_domains_and_networks() {
        for (entry, inside, outside) in [
            (" Example.org", "data.example.org", "badexample.org"),
            (".example.org", "example.org", "example.org.uk"),
            ("10.0.0.0/8", "10.1.2.3", "11.0.0.0"),
            ("127.0.0.1", "127.0.0.1", "127.0.0.2"),
            ("::1", "[::1]", "[::2]"),
        ] {
            assert!(super::covers(entry, inside) && super::covers("*", outside), "{entry}");
            assert!(!super::covers(entry, outside) && !super::covers("", inside), "{entry}");
        }
    }
}
