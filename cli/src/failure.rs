//! Why a command stops: one line of text and an exit status.

use std::fmt::Display;
use std::io::{self, Write};

use apexz::{DecodeError, Error};

pub(crate) const SALVAGE: &str = "; apexz decompress --salvage writes what is left";
const NO_VERIFY: &str = "; apexz decompress --no-verify reads without the trailer";
const NO_INDEX: &str = "; apexz decompress --no-verify reads without it";
/// The rules whose breach stops a whole read, but not a salvage.
const SALVAGEABLE: [&str; 10] = ["H6", "F2", "S8", "C1", "C3", "C4", "C5", "C8", "C9", "C10"];

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) enum Failure {
    /// Damaged data or a missed bound. The message ends with the `advice`, which may be empty.
    Damage { cause: String, advice: &'static str },
    /// A usage or file error.
    Usage(String),
    /// Whoever read standard output has seen enough, where the command allows that.
    ClosedPipe,
}

impl Failure {
    pub(crate) fn damage(cause: String) -> Self {
        Self::Damage { cause, advice: "" }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    /// A failed write to an [`Output`](crate::output::Output), whose errors name the file.
    pub(crate) fn write(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Usage(format!("cannot write {error}")),
        }
    }

    /// Prints it, and returns its exit status.
    pub(crate) fn report(&self, program: &str) -> u8 {
        self.print(program);
        match self {
            Self::ClosedPipe => 0,
            Self::Damage { .. } => 1,
            Self::Usage(_) => 2,
        }
    }

    pub(crate) fn print(&self, program: &str) {
        match self {
            Self::Damage { cause, advice } => say(format_args!("{program}: {cause}{advice}")),
            Self::Usage(message) => say(format_args!("{program}: {message}")),
            Self::ClosedPipe => {}
        }
    }
}

/// Prints lines on standard error. Unlike `eprintln!`, it survives a closed one.
pub(crate) fn say(lines: impl Display) {
    for line in lines.to_string().split('\n') {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

/// Prints each warning about the file `name`.
pub(crate) fn warn(name: &str, warnings: impl IntoIterator<Item: Display>) {
    warnings.into_iter().for_each(|warning| say(format_args!("apexz: {name}: {warning}")));
}

/// `text` with its control characters escaped, so that a file's name cannot command a terminal.
pub(crate) fn printable(text: impl Display) -> String {
    let escaped = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
    text.to_string().chars().map(escaped).collect()
}

/// Turns a library's error into a failure that names the input.
pub(crate) trait About<T> {
    fn about(self, input: &str) -> Result<T>;
}

impl<T> About<T> for apexz::Result<T> {
    fn about(self, input: &str) -> Result<T> {
        self.map_err(|error| explained(error, input))
    }
}

pub(crate) fn explained(error: Error, input: &str) -> Failure {
    let cause = format!("{input}: {error}");
    match error {
        Error::Write(error) => Failure::write(error),
        Error::Spill(_) => {
            let folder = std::env::temp_dir();
            Failure::Usage(format!("{error}; TMPDIR moves it out of {}", folder.display()))
        }
        Error::Read(error) if error.kind() == io::ErrorKind::InvalidData => Failure::damage(cause),
        Error::Decode(fault @ DecodeError::Trailer(_)) if fault.rule() != Some("A6") => {
            // An `.apz` archive has a sequence index, but no trailer.
            let is_index = fault.rule().is_some_and(|rule| rule.starts_with('Q'));
            Failure::Damage { cause, advice: if is_index { NO_INDEX } else { NO_VERIFY } }
        }
        Error::Memory { limit: Some(_), .. } => {
            Failure::Usage(format!("{cause}; the --memory-limit flag of apexz changes it"))
        }
        Error::Decode(fault) if fault.rule().is_some_and(|rule| SALVAGEABLE.contains(&rule)) => {
            Failure::Damage { cause, advice: SALVAGE }
        }
        _ if error.is_damage() => Failure::damage(cause),
        _ => Failure::Usage(cause),
    }
}

impl<T> About<T> for apexz_gpu::Result<T> {
    fn about(self, input: &str) -> Result<T> {
        self.map_err(|error| blamed(error, |error| explained(error, input)))
    }
}

impl<T> About<T> for io::Result<T> {
    fn about(self, input: &str) -> Result<T> {
        self.map_err(|error| explained(Error::Read(error), input))
    }
}

/// The failure for an error of a card, or else the one that `blame` words for that of the codec.
pub(crate) fn blamed(
    error: apexz_gpu::Error,
    blame: impl FnOnce(apexz::Error) -> Failure,
) -> Failure {
    match error {
        apexz_gpu::Error::Codec(error) => blame(error),
        other => Failure::usage(other.to_string()),
    }
}
