//! A process that answers case after case, for decoders that are slow to start.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Instant;

use super::{MAX_OUTPUT, Outside, Process};
use crate::decoder::Answer;
use crate::{Case, Failure};

/// Asks one of the `idle` sessions, or a new one. A session that misbehaves is not asked again.
pub(super) fn ask(
    outside: &Outside,
    idle: &Mutex<Vec<Session>>,
    case: &Case,
) -> io::Result<Answer> {
    let idle = || idle.lock().expect("no panic under the lock");
    let session = idle().pop();
    let mut session = session.map_or_else(|| Session::start(outside), Ok)?;
    let deadline = Instant::now() + outside.timeout;
    // If this fails, so does the wait for the answer.
    let _ = session.files.send(case.bytes.clone());
    let answer = match session.answers.recv_timeout(outside.timeout) {
        Ok(answer) => answer,
        Err(RecvTimeoutError::Timeout) => Err(Failure::Hung),
        Err(RecvTimeoutError::Disconnected) => match session.process.wait(deadline, || false)? {
            Some(status) => Err(session.process.crash(status)?),
            None => Err(Failure::Hung),
        },
    };
    if matches!(answer, Ok(_) | Err(Failure::Refused(_))) {
        idle().push(session);
    }
    Ok(answer)
}

/// A process and the thread that talks to it. Pipes have no timeout, but a channel does.
pub(super) struct Session {
    process: Process,
    files: Sender<Vec<u8>>,
    answers: Receiver<Answer>,
}

impl Session {
    fn start(outside: &Outside) -> io::Result<Self> {
        let mut command = Command::new(&outside.command[0]);
        command.args(&outside.command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Process::start(&mut command)?;
        let mut to = process.child.stdin.take().expect("it is piped");
        let mut from = BufReader::new(process.child.stdout.take().expect("it is piped"));
        let ((files, asked), (answered, answers)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
        thread::spawn(move || {
            asked.iter().try_for_each(|file| {
                to.write_all(&[format!("{}\n", file.len()).into_bytes(), file].concat()).ok()?;
                answered.send(read_answer(&mut from)?).ok()
            })
        });
        Ok(Self { process, files, answers })
    }
}

/// The next answer, unless the output ends first.
fn read_answer(from: &mut impl BufRead) -> Option<Answer> {
    let mut line = Vec::new();
    from.take(4096).read_until(b'\n', &mut line).ok().filter(|&len| len > 0)?;
    let line = String::from_utf8_lossy(&line);
    let len = line.strip_prefix("ok ").and_then(|len| len.trim_end().parse().ok());
    Some(match len.filter(|&len| len <= MAX_OUTPUT) {
        Some(len) => {
            let mut bytes = Vec::new();
            from.take(len).read_to_end(&mut bytes).ok().filter(|&read| read as u64 == len)?;
            Ok(bytes)
        }
        None if line.starts_with("refused") && line.ends_with('\n') => Err(Failure::refusal(&line)),
        None => Err(Failure::Broken(format!("answered {:?}", format!("{line:.80}")))),
    })
}
