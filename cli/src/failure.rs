//! Why a command stops: one line of text and an exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use apexz::{DecodeError, Error};

/// How the advice at the end of a message about damage starts.
pub(crate) const ADVICE: &str = "; apexz decompress";
pub(crate) const SALVAGE: &str = "--salvage writes what is left";

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub(crate) enum Failure {
    /// Damaged data or a missed bound.
    Damage(String),
    /// A usage or file error.
    Usage(String),
    /// Whoever read standard output has seen enough, where the command allows that.
    ClosedPipe,
}

impl Failure {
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

    pub(crate) fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::ClosedPipe => 0,
            Self::Damage(_) => 1,
            Self::Usage(_) => 2,
        })
    }

    pub(crate) fn print(&self, program: &str) {
        if let Self::Damage(message) | Self::Usage(message) = self {
            say(format_args!("{program}: {message}"));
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
        self.map_err(|error| match error {
            Error::Write(error) => Failure::write(error),
            Error::Spill(_) => {
                let folder = std::env::temp_dir();
                Failure::Usage(format!("{error}; TMPDIR moves it out of {}", folder.display()))
            }
            Error::Read(error) if error.kind() == io::ErrorKind::InvalidData => {
                Failure::Damage(format!("{input}: {error}"))
            }
            Error::Decode(cause @ DecodeError::Trailer(_)) if cause.rule() != Some("A6") => {
                Failure::Damage(format!(
                    "{input}: {error}{ADVICE} --no-verify reads without the trailer"
                ))
            }
            Error::Memory { limit: Some(_), .. } => Failure::Usage(format!(
                "{input}: {error}; the --memory-limit flag of apexz changes it"
            )),
            Error::Decode(cause) if matches!(cause.rule(), Some("H6" | "F2" | "S8")) => {
                Failure::Damage(format!("{input}: {error}{ADVICE} {SALVAGE}"))
            }
            _ if error.is_damage() => Failure::Damage(format!("{input}: {error}")),
            _ => Failure::Usage(format!("{input}: {error}")),
        })
    }
}

impl<T> About<T> for apexz_gpu::Result<T> {
    fn about(self, input: &str) -> Result<T> {
        self.or_else(|error| match error {
            apexz_gpu::Error::Codec(error) => Err::<T, _>(error).about(input),
            other => Err(Failure::Usage(other.to_string())),
        })
    }
}

impl<T> About<T> for io::Result<T> {
    fn about(self, input: &str) -> Result<T> {
        self.map_err(Error::Read).about(input)
    }
}
