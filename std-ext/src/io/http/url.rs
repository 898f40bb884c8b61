//! URLs as users paste them, and as messages may show them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use ureq::http::{HeaderValue, Uri};

/// What a browser escapes when it is pasted, besides all that is not ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// Whether `text` starts with `http://` or `https://`.
pub fn is_url(text: &str) -> bool {
    let scheme = text.split_once("://").unwrap_or_default().0;
    scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
}

/// A URL of any scheme without its user, password and query, which may be secret. Other text stays.
pub fn redact(text: &str) -> String {
    match Parts::of(text) {
        // A password with a slash in it ends the host early, and would show as the port and the path.
        Some(parts) if parts.port().is_err() => format!("{}://...", parts.scheme),
        Some(Parts { scheme, authority, path, .. }) => format!("{scheme}://{authority}{path}"),
        None => text.into(),
    }
}

/// The last part of a URL's path, without escapes. It may be empty.
pub fn file_name(url: &str) -> String {
    let path = percent_decode_str(Parts::of(url).map_or("", |parts| parts.path));
    path.decode_utf8_lossy().rsplit(['/', '\\', ':']).next().unwrap_or_default().into()
}

/// `scheme://login@authority/path?query`. The path and the query start with their marks.
struct Parts<'a> {
    scheme: &'a str,
    login: Option<&'a str>,
    authority: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        let (rest, query) = split_before(split_before(rest, '#').0, '?');
        let (authority, path) = split_before(rest, '/');
        let (login, authority) = match authority.rsplit_once('@') {
            Some((login, authority)) => (Some(login), authority),
            None => (None, authority),
        };
        Some(Self { scheme, login, authority, path, query })
    }

    fn port(&self) -> Result<Option<u16>, std::num::ParseIntError> {
        let behind_ipv6 = self.authority.rsplit(']').next().unwrap_or_default();
        behind_ipv6.split_once(':').map(|(_, port)| port.parse()).transpose()
    }
}

fn split_before(text: &str, mark: char) -> (&str, &str) {
    text.split_at(text.find(mark).unwrap_or(text.len()))
}

/// A checked `http` or `https` URL. It has no `Debug`, which would show its secrets.
#[derive(Clone)]
pub(super) struct Url {
    /// Without the user and the password.
    pub(super) uri: Uri,
    /// Those, as the value of `Authorization`.
    pub(super) login: Option<HeaderValue>,
}

impl Url {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let parts = Parts::of(text.trim_end()).filter(|it| is_url(text) && it.port().is_ok())?;
        let Parts { scheme, login, authority, path, query } = parts;
        let rest = format!("/{}{query}", without_dots(path));
        let rest = percent_encode(rest.as_bytes(), ESCAPED);
        let uri: Uri = format!("{scheme}://{authority}{rest}").parse().ok()?;
        let login = login.and_then(|login| {
            let colon = if login.contains(':') { "" } else { ":" };
            let login = Vec::from_iter(percent_decode_str(login).chain(colon.bytes()));
            format!("Basic {}", BASE64_STANDARD.encode(login)).parse().ok()
        });
        uri.host().is_some_and(|host| !host.is_empty()).then_some(Self { uri, login })
    }

    /// Where a redirect from here to `location` leads.
    pub(super) fn join(&self, location: &str) -> Option<Self> {
        let (scheme, server, path) = (self.scheme(), self.server(), self.uri.path());
        let folder = &path[..=path.rfind('/')?];
        let has_scheme = location.split(['/', '?', '#']).next()?.contains(':');
        Self::parse(&match location.as_bytes() {
            _ if has_scheme => location.into(),
            [b'/', b'/', ..] => format!("{scheme}:{location}"),
            [b'/', ..] => format!("{scheme}://{server}{location}"),
            [b'?', ..] => format!("{scheme}://{server}{path}{location}"),
            _ => format!("{scheme}://{server}{folder}{location}"),
        })
    }

    pub(super) fn scheme(&self) -> &str {
        self.uri.scheme_str().unwrap_or_default()
    }

    pub(super) fn is_secure(&self) -> bool {
        self.scheme() == "https"
    }

    pub(super) fn host(&self) -> &str {
        self.uri.host().unwrap_or_default()
    }

    /// The host, with the port if one is given.
    pub(super) fn server(&self) -> &str {
        self.uri.authority().map_or("", |authority| authority.as_str())
    }

    /// Whether both have the same scheme, host and port.
    pub(super) fn has_origin_of(&self, other: &Self) -> bool {
        let origin = |url: &Self| {
            let port = url.uri.port_u16().unwrap_or(if url.is_secure() { 443 } else { 80 });
            (url.is_secure(), url.host().to_ascii_lowercase(), port)
        };
        origin(self) == origin(other)
    }
}

/// `path` without its first slash, and with `.` and `..` resolved.
fn without_dots(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_left_out() {
        for (url, shown) in [
            ("https://me:secret@host:8/a@b.apz?sig=secret#secret", "https://host:8/a@b.apz"),
            ("https://me:sec@ret@[::1]?mail=a@b&secret", "https://[::1]"),
            ("https://me:sec/ret@host/a", "https://..."),
            ("https://me:sec#ret@host/a", "https://..."),
            ("s3://key:secret@bucket/a", "s3://bucket/a"),
            ("what?.apz", "what?.apz"),
        ] {
            assert_eq!(redact(url), shown);
        }
    }

    #[test]
    fn a_redirect_is_resolved_against_the_url() {
        let url = Url::parse("HTTP://me:pw@host:8/a/b/c.apz?x").unwrap();
        for (location, target) in [
            ("https://other/d?to=http://x", "https://other/d?to=http://x"),
            ("//other", "http://other/"),
            ("/d e/é%20", "http://host:8/d%20e/%C3%A9%20"),
            ("../d?at=1:2#part", "http://host:8/a/d?at=1:2"),
            ("?y", "http://host:8/a/b/c.apz?y"),
        ] {
            assert_eq!(url.join(location).unwrap().uri.to_string(), target);
        }
        assert!(url.join("file:///etc/passwd").is_none() && url.join("http:///a").is_none());
    }

    #[test]
    fn a_file_name_has_no_folder() {
        assert_eq!(file_name("http://host/a/..%2F..%2Fmy%20genome.apz?b/c"), "my genome.apz");
        assert_eq!(file_name("http://host"), "");
    }
}
