//! A process for each case.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use super::{MAX_OUTPUT, Outside, Process};
use crate::decoder::Answer;
use crate::{Case, Failure};

pub(super) fn ask(outside: &Outside, case: &Case) -> io::Result<Answer> {
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("in").with_extension(case.task.extension());
    let output = folder.path().join("out");
    fs::write(&input, &case.bytes)?;

    let mut words = outside.command.clone();
    let [names_input, names_output] =
        [("{in}", &input), ("{out}", &output)].map(|(mark, path)| fill_in(&mut words, mark, path));
    let mut process = Process::start(
        Command::new(&words[0])
            .args(&words[1..])
            .stdin(if names_input { Stdio::null() } else { File::open(&input)?.into() })
            .stdout(if names_output { Stdio::null() } else { File::create(&output)?.into() }),
    )?;

    let is_runaway = || output.metadata().is_ok_and(|file| file.len() > MAX_OUTPUT);
    Ok(match process.wait(Instant::now() + outside.timeout, is_runaway)? {
        None => Err(Failure::Hung),
        Some(_) if is_runaway() => Err(Failure::Broken("wrote far too much".into())),
        Some(status) if status.success() => {
            fs::read(&output).map_err(|error| Failure::Broken(format!("left no output: {error}")))
        }
        Some(status) if status.code().is_some_and(|code| outside.refusal.contains(&code)) => {
            Err(Failure::refusal(&process.message()?))
        }
        Some(status) => Err(process.crash(status)?),
    })
}

/// Puts `path` wherever `mark` stands, and says whether it stood anywhere.
fn fill_in(words: &mut [OsString], mark: &str, path: &Path) -> bool {
    let mut is_found = false;
    for word in words {
        if let Some(text) = word.to_str().filter(|text| text.contains(mark)) {
            let parts: Vec<_> = text.split(mark).map(std::ffi::OsStr::new).collect();
            (*word, is_found) = (parts.join(path.as_os_str()), true);
        }
    }
    is_found
}
