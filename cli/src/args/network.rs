//! The options for an archive at a URL.

use std::time::Duration;

#[derive(clap::Args, Default)]
#[group(id = "network")]
#[command(next_help_heading = "URLs")]
pub(crate) struct Network {
    /// A header for the URL's server, such as 'Authorization: Bearer TOKEN', or @FILE with one on each
    /// line. It may be given several times
    #[arg(short = 'H', long = "header", value_name = "NAME: VALUE")]
    pub(crate) headers: Vec<String>,
    /// How long a request may go without a byte, or 0 for ever [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) timeout: Option<Duration>,
    /// How often a request is repeated after a passing fault [default: 3]
    #[arg(long, value_name = "N")]
    pub(crate) retries: Option<u32>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.trim().parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    time.ok_or("expected a number of seconds")
}
