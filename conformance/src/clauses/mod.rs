//! A case for each clause of each rule, and a valid one on the accepting side of each limit.
//!
//! A bad case breaks its clause alone. Its hash and checksums are those of what a decoder without
//! that check would give, so nothing else gives it away. Some clauses follow from others, and cannot
//! be broken alone. Then the case's name lists each rule that it breaks, such as `O1+O3`.

mod archive;
mod blocks;
mod chunks;
mod fast;
mod fsz;
mod header;
mod packs;
mod sequences;
mod streams;
mod trailer;

use std::fmt::Display;

pub use streams::with_literal_chunks;

use crate::bytes::{ints, number};
use crate::{Case, Expect, Task, sha256};

pub(crate) fn cases() -> Vec<Case> {
    let mut cases = Cases::default();
    let lossless = [header::add, blocks::add, streams::add, chunks::add, packs::add, fast::add];
    lossless.iter().for_each(|add| add(&mut cases));
    fsz::add(&mut cases);
    trailer::add(&mut cases);
    sequences::add(&mut cases);
    cases.0
}

/// The cases so far. A name starts with the rule whose clause it tries.
#[derive(Default)]
pub(crate) struct Cases(Vec<Case>);

impl From<Cases> for Vec<Case> {
    fn from(cases: Cases) -> Self {
        cases.0
    }
}

impl Cases {
    pub(crate) fn valid(&mut self, name: impl Display, file: File) {
        self.push(format!("valid/{name}"), Expect::Decodes(sha256(&file.output)), file);
    }

    pub(crate) fn bad(&mut self, name: impl Display, file: File) {
        self.push(format!("bad/{name}"), Expect::Refused(broken_rules(&name)), file);
    }

    /// A bad case whose fault lies where no read has to look.
    pub(crate) fn latent(&mut self, name: impl Display, file: File) {
        let expect = Expect::Latent { rules: broken_rules(&name), hash: sha256(&file.output) };
        self.push(format!("latent/{name}"), expect, file);
    }

    fn push(&mut self, name: String, expect: Expect, File { task, bytes, .. }: File) {
        let name = format!("{}.{}", name.replace(' ', "_"), task.extension());
        self.0.push(Case { name, task, bytes, expect });
    }
}

fn broken_rules(name: &impl Display) -> Vec<String> {
    let name = name.to_string();
    let (rules, _) = name.split_once('_').expect("a name starts with its rules");
    rules.split('+').map(str::to_owned).collect()
}

/// A file in the making, and what a decoder should give for it. Each method gives a changed copy.
#[derive(Clone)]
pub(crate) struct File {
    pub(crate) task: Task,
    pub(crate) bytes: Vec<u8>,
    pub(crate) output: Vec<u8>,
}

impl File {
    /// With `output` as what a decoder should give.
    pub(crate) fn giving(&self, output: &[u8]) -> Self {
        Self { output: output.to_vec(), ..self.clone() }
    }

    fn get(&self, at: usize, len: usize) -> usize {
        number(&self.bytes[at..at + len]) as usize
    }

    /// With `value` in the field of `len` bytes at `at`.
    pub(crate) fn put(&self, at: usize, len: usize, value: usize) -> Self {
        self.with_bytes(put(&self.bytes, at, len, value))
    }

    /// With `step` added to that field, which wraps.
    pub(crate) fn add(&self, at: usize, len: usize, step: isize) -> Self {
        self.put(at, len, self.get(at, len).wrapping_add_signed(step))
    }

    /// Without its last `count` bytes.
    pub(crate) fn cut(&self, count: usize) -> Self {
        self.with_bytes(cut(&self.bytes, count))
    }

    /// With `more` at its end.
    pub(crate) fn then(&self, more: &[u8]) -> Self {
        self.with_bytes(join(&self.bytes, more))
    }

    fn with_bytes(&self, bytes: Vec<u8>) -> Self {
        Self { task: self.task, bytes, output: self.output.clone() }
    }
}

fn put(bytes: &[u8], at: usize, len: usize, value: usize) -> Vec<u8> {
    [&bytes[..at], &ints(len, [value]), &bytes[at + len..]].concat()
}

fn cut(bytes: &[u8], count: usize) -> Vec<u8> {
    bytes[..bytes.len() - count].to_vec()
}

pub(crate) fn join(front: &[u8], back: &[u8]) -> Vec<u8> {
    [front, back].concat()
}
