//! A scratch folder to run commands in.

#![allow(dead_code, reason = "each test file uses its own part")]

use std::path::PathBuf;
use std::process::Command;

pub(crate) const APEXZ: &str = env!("CARGO_BIN_EXE_apexz");
pub(crate) const ACEAPEX: &str = env!("CARGO_BIN_EXE_aceapex");

/// What a command did.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Ran {
    /// The output of a command that must have succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}", self.err);
        self.out
    }
}

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    /// A folder with `text` as the file `in`, and its archive `in.aet`.
    pub(crate) fn with(text: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("in", text);
        folder.run(APEXZ, &["compress", "in"]).ok();
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn run(&self, program: &str, args: &[&str]) -> Ran {
        let output = Command::new(program).args(args).current_dir(&self.0).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
        Ran { status: output.status.code().unwrap(), out, err }
    }

    /// `apexz get in.aet`, then `args`.
    pub(crate) fn get(&self, args: &[&str]) -> Ran {
        self.run(APEXZ, &[&["get", "in.aet"], args].concat())
    }
}
