//! A decoder that is given as a command line. `docs/conformance.md` has the contract.

mod batch;
mod once;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, ExitStatus};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::{Claims, Decoder, Failure};

/// No case decodes to this much, so a decoder that writes more is stopped.
const MAX_OUTPUT: u64 = 1 << 30;

/// How to run a decoder, and what to hold it to.
#[derive(Clone, Debug, clap::Args)]
pub struct Outside {
    /// What the report calls it [default: the program]
    #[arg(long)]
    pub name: Option<String>,
    #[command(flatten)]
    #[allow(missing_docs)]
    pub claims: Claims,
    /// The exit statuses that mean a refusal
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "1")]
    pub refusal: Vec<i32>,
    /// One process takes many files: each as "LENGTH\n" and the bytes on standard input. It answers
    /// "ok LENGTH\n" and the bytes, or "refused MESSAGE\n"
    #[arg(long, conflicts_with = "refusal")]
    pub batch: bool,
    /// The seconds after which a case counts as a hang
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
    /// The command. {in} and {out} stand for files; without them it uses standard input and output
    #[arg(last = true, required = true)]
    pub command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds < 1e9);
    seconds.map(Duration::from_secs_f64).ok_or("it needs a number above 0 and below 1e9")
}

impl Outside {
    /// The decoder that runs the command.
    pub fn decoder(self) -> Decoder {
        let name = self.name.clone().unwrap_or_else(|| self.command[0].display().to_string());
        let (claims, idle) = (self.claims.clone(), Mutex::default());
        let decode = move |case: &_| {
            let answer =
                if self.batch { batch::ask(&self, &idle, case) } else { once::ask(&self, case) };
            answer.unwrap_or_else(|error| Err(Failure::Broken(format!("cannot be run: {error}"))))
        };
        Decoder::claiming(name, claims, Box::new(decode))
    }
}

/// A running decoder, which is killed when it is dropped.
struct Process {
    child: Child,
    stderr: File,
}

impl Process {
    fn start(command: &mut Command) -> io::Result<Self> {
        let stderr = tempfile::tempfile()?;
        Ok(Self { child: command.stderr(stderr.try_clone()?).spawn()?, stderr })
    }

    /// Its status, unless `deadline` passes or `is_runaway` says so before it ends.
    fn wait(
        &mut self,
        deadline: Instant,
        is_runaway: impl Fn() -> bool,
    ) -> io::Result<Option<ExitStatus>> {
        let start = Instant::now();
        loop {
            let status = self.child.try_wait()?;
            let is_flooding = self.stderr.metadata()?.len() > MAX_OUTPUT || is_runaway();
            if status.is_some() || is_flooding || Instant::now() > deadline {
                return Ok(status);
            }
            std::thread::sleep((start.elapsed() / 8).min(Duration::from_millis(20)));
        }
    }

    /// The end of what it wrote to standard error, on one line.
    fn message(&mut self) -> io::Result<String> {
        let (len, mut bytes) = (self.stderr.metadata()?.len(), Vec::new());
        self.stderr.seek(io::SeekFrom::Start(len.saturating_sub(500)))?;
        (&self.stderr).take(500).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes).replace(char::is_control, " ");
        Ok(text.trim().to_owned())
    }

    fn crash(&mut self, status: ExitStatus) -> io::Result<Failure> {
        Ok(Failure::Broken(format!("ended with {status} {}", self.message()?).trim_end().into()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if it is gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
