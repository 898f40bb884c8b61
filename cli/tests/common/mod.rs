//! A scratch folder to run the commands in, as a user would.

#![allow(dead_code, reason = "each test program uses its own part")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Arguments, Trial};

/// The `main` of tests that need another `program`. They are ignored where it is not installed.
pub(crate) fn run_beside(program: &str, tests: &[(&str, fn())]) {
    let is_missing = Command::new(program).arg("--version").output().is_err();
    let trials = tests.iter().map(|&(name, test)| {
        let run = move || {
            test();
            Ok(())
        };
        Trial::test(name, run).with_ignored_flag(is_missing)
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

/// What a command did.
pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) out: Vec<u8>,
    pub(crate) err: String,
}

impl Ran {
    pub(crate) fn text(&self) -> &str {
        str::from_utf8(&self.out).unwrap()
    }

    /// The output of a command that must have succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}", self.err);
        self.text().to_owned()
    }
}

/// Commands run in it with `apexz`, `aceapex` and `fsz` on the path, and with no GPU or proxy in sight.
pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `text` as the file `in`, and its archive `in.aet`.
    pub(crate) fn with(text: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write("in", text);
        folder.ok("apexz compress in");
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The path and content of every file, at any depth. Only a regular file has content.
    pub(crate) fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let entries = walkdir::WalkDir::new(&self.0).min_depth(1).sort_by_file_name();
        let file = |entry: walkdir::DirEntry| {
            let content = entry.file_type().is_file().then(|| fs::read(entry.path()).unwrap());
            (entry.path().strip_prefix(&self.0).unwrap().into(), content.unwrap_or_default())
        };
        entries.into_iter().map(Result::unwrap).map(file).collect()
    }

    /// The paths of [`files`](Self::files), with spaces between them.
    pub(crate) fn listing(&self) -> String {
        Vec::from_iter(self.files().iter().map(|file| file.0.to_str().unwrap())).join(" ")
    }

    pub(crate) fn command(&self, program: &str, args: &[&str]) -> Command {
        let ours = Path::new(env!("CARGO_BIN_EXE_apexz")).parent().unwrap();
        let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.0);
        command.env("PATH", path).env("TMPDIR", self.0.path()).env("CUDA_VISIBLE_DEVICES", "");
        for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
            command.env_remove(name).env_remove(name.to_uppercase());
        }
        command
    }

    pub(crate) fn run(&self, program: &str, args: &[&str]) -> Ran {
        let output = self.command(program, args).output().unwrap();
        let err = String::from_utf8_lossy(&output.stderr).into_owned();
        let status = output.status.code().unwrap_or_else(|| panic!("{args:?} was killed: {err}"));
        Ran { status, out: output.stdout, err }
    }

    /// `apexz get in.aet`, then `args`.
    pub(crate) fn get(&self, args: &[&str]) -> Ran {
        self.run("apexz", &[&["get", "in.aet"], args].concat())
    }

    pub(crate) fn sh(&self, script: &str) -> Ran {
        self.run("sh", &["-c", script])
    }

    /// Runs a script that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, script: &str) -> Ran {
        let ran = self.sh(script);
        assert_eq!(ran.status, 0, "{script}: {}", ran.err);
        ran
    }

    /// Runs a script that must fail with `status` and one line that holds `cause`, and change no file.
    #[track_caller]
    pub(crate) fn fails(&self, script: &str, status: i32, cause: &str) -> Ran {
        let before = self.files();
        let ran = self.sh(script);
        assert_eq!(ran.status, status, "{script}: {}", ran.err);
        assert!(ran.err.contains(cause) && ran.err.lines().count() == 1, "{script}: {}", ran.err);
        assert!(self.files() == before, "{script} changed the folder");
        ran
    }

    /// What a script prints, as JSON.
    #[track_caller]
    pub(crate) fn json(&self, script: &str) -> serde_json::Value {
        serde_json::from_slice(&self.ok(script).out).unwrap()
    }
}
