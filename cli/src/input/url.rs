//! Turns the flags for a URL into its options.

use std::io;
use std::path::Path;

use apexz::io::HttpOptions;

use super::origin::Origin;
use super::text::as_text;
use crate::args::network::Network;
use crate::failure::About;
use crate::{Failure, Result};

pub(super) fn http_options(network: &Network) -> Result<HttpOptions> {
    let options = network.timeout.into_iter().fold(HttpOptions::new(), HttpOptions::timeout);
    let mut options = network.retries.into_iter().fold(options, HttpOptions::retries);
    for header in &network.headers {
        let Some(path) = header.strip_prefix('@') else {
            options = with_header(options, header, "--header")?;
            continue;
        };
        let (Origin { name, .. }, file) = Origin::open(Path::new(path))?;
        let text = io::read_to_string(as_text(file)).about(&name)?;
        for (line, number) in text.lines().zip(1..).filter(|it| !it.0.trim().is_empty()) {
            options = with_header(options, line, &format!("{name}, line {number}"))?;
        }
    }
    Ok(options)
}

/// A message gives the header's `place`, since its text may be a secret.
fn with_header(options: HttpOptions, header: &str, place: &str) -> Result<HttpOptions> {
    let refusal = || Failure::usage(format!("{place}: expected NAME: VALUE"));
    let (name, value) = header.split_once(':').ok_or_else(refusal)?;
    options.header(name, value).about(place)
}
