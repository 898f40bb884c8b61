//! A folder to run a command in, and arrays as bytes.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

pub(crate) struct Folder {
    folder: tempfile::TempDir,
    program: &'static str,
}

pub(crate) struct Outcome {
    pub(crate) code: i32,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
}

impl Outcome {
    pub(crate) fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }
}

impl Folder {
    pub(crate) fn new(program: &'static str) -> Self {
        Self { folder: tempfile::tempdir().unwrap(), program }
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.folder.path().join(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.folder.path().join(name)).ok()
    }

    /// Runs the program with `stdin` on a pipe.
    pub(crate) fn run(&self, args: &str, stdin: &[u8]) -> Outcome {
        let mut command = Command::new(self.program);
        command.args(args.split_whitespace()).current_dir(&self.folder);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command that refuses its arguments reads nothing.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Outcome { code: output.status.code().unwrap(), stdout: output.stdout, stderr }
    }

    /// Runs the program, which must succeed.
    pub(crate) fn ok(&self, args: &str) -> Outcome {
        let outcome = self.run(args, &[]);
        assert_eq!(outcome.code, 0, "{args}: {}", outcome.stderr);
        outcome
    }
}

/// 30,000 smooth values.
pub(crate) fn wave() -> Vec<f32> {
    (0..30_000).map(|i| 20.0 + (i as f32 / 200.0).sin()).collect()
}

pub(crate) fn raw(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
