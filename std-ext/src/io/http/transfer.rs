//! One exchange with a server.
//!
//! It runs on a thread of its own, because a blocked socket cannot be asked whether the caller wants
//! to stop. If nobody listens any more, that thread ends with its next bytes or at its timeout.

use std::io::{Cursor, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;

use ureq::Agent;
use ureq::http::Request;
use ureq::http::response::Parts;

use super::fault::Fault;
use crate::interrupt;

const CHUNK_LEN: usize = 128 << 10;
/// The chunks that may have arrived before they are read.
const QUEUE_LEN: usize = 64;

/// The body of an answer, as it arrives.
pub(super) struct Body {
    /// They end with an empty one, or with a fault.
    chunks: Receiver<Result<Vec<u8>, Fault>>,
    chunk: Cursor<Vec<u8>>,
    has_ended: bool,
}

/// Sends `request`, and waits for the head of the answer.
pub(super) fn send(
    agent: &Agent,
    server: &str,
    request: Request<()>,
) -> Result<(Parts, Body), Fault> {
    let (agent, server) = (agent.clone(), server.to_owned());
    let ((to_head, head), (to_body, chunks)) = (mpsc::channel(), mpsc::sync_channel(QUEUE_LEN));
    let exchange = move || {
        let timeout = agent.config().timeout_per_read().unwrap_or_default();
        let fault = |error| Fault::of(error, &server, timeout);
        let (head, body) = match agent.run(request) {
            Ok(response) => response.into_parts(),
            Err(error) => return to_head.send(Err(fault(error))).ok(),
        };
        to_head.send(Ok(head)).ok()?;
        let (mut body, mut buf) = (body.into_reader(), vec![0; CHUNK_LEN]);
        loop {
            let chunk = body.read(&mut buf).map(|len| buf[..len].to_vec());
            let goes_on = chunk.as_ref().is_ok_and(|chunk| !chunk.is_empty());
            to_body.send(chunk.map_err(|error| fault(error.into()))).ok().filter(|()| goes_on)?;
        }
    };
    let started = thread::Builder::new().spawn(exchange);
    started.map_err(|error| Fault::other(format!("cannot start a thread: {error}")))?;
    Ok((receive(&head)?, Body { chunks, chunk: Cursor::default(), has_ended: false }))
}

impl Body {
    /// Fills the start of `buf`, and returns how much of it: 0 at the end.
    pub(super) fn read(&mut self, buf: &mut [u8]) -> Result<usize, Fault> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 && !self.has_ended {
            self.chunk = Cursor::new(receive(&self.chunks)?);
            self.has_ended = self.chunk.get_ref().is_empty();
        }
        Ok(self.chunk.read(buf).expect("memory can be read"))
    }

    /// Reads into `buf` from `filled` on, until it is full or the body ends or fails.
    pub(super) fn fill(&mut self, buf: &mut [u8], filled: &mut usize) -> Result<(), Fault> {
        while *filled < buf.len() && !self.has_ended {
            *filled += self.read(&mut buf[*filled..])?;
        }
        Ok(())
    }
}

fn receive<T>(from: &Receiver<Result<T, Fault>>) -> Result<T, Fault> {
    loop {
        interrupt::check()?;
        match from.recv_timeout(interrupt::PERIOD) {
            Ok(message) => return message,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err(Fault::other("the transfer failed")),
        }
    }
}
