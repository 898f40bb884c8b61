//! Writes an archive from a list of its records. Nothing here checks a rule.

use super::fields::Fields;
use super::ledger::Ledger;
use super::record::{self, DIRECTORY, INDEX, SEQUENCES, SHARED, START, size_code};
use crate::bytes::{ints, leb};

/// A record, less all that follows from the records before it.
#[derive(Clone)]
pub(super) enum Step {
    Start {
        block_size: usize,
        label: Vec<u8>,
    },
    Shared {
        kind: u8,
        payload: Vec<u8>,
    },
    /// A spare copy of the latest shared record.
    Spare,
    Block {
        kind: u8,
        span: usize,
        payload: Vec<u8>,
    },
    Index,
    Sequences(Vec<u8>),
    Directory,
}

impl Step {
    /// A member without a name, of one block.
    pub(super) fn member(kind: u8, span: usize, payload: Vec<u8>) -> Vec<Self> {
        let start = Self::Start { block_size: span, label: Vec::new() };
        vec![start, Self::Block { kind, span, payload }, Self::Index]
    }
}

/// A record that is about to be written.
pub(super) struct Draft {
    pub(super) id: u8,
    pub(super) number: Vec<u8>,
    pub(super) span: Vec<u8>,
    /// What to write in place of the payload's length.
    pub(super) stored: Option<Vec<u8>>,
    pub(super) payload: Fields,
}

impl Draft {
    fn new(id: u8, number: usize, payload: Fields) -> Self {
        Self { id, number: leb(number, 1), span: Vec::new(), stored: None, payload }
    }

    fn head(&self) -> Vec<u8> {
        let stored = self.stored.clone().unwrap_or_else(|| leb(self.payload.bytes().len(), 1));
        [&[self.id], &self.number[..], &self.span, &stored].concat()
    }
}

/// The archive of these records. It has an `end` if it has several directories.
pub(super) fn write(steps: &[Step]) -> Vec<u8> {
    write_edited(steps, |_, _| {})
}

/// The same, but `edit` may first change each record, which it gets with its place among the steps.
/// Checksums, offsets and footers then follow what was written.
pub(super) fn write_edited(steps: &[Step], mut edit: impl FnMut(usize, &mut Draft)) -> Vec<u8> {
    let (mut archive, mut ledger) = (record::header(0), Ledger::default());
    for (number, step) in steps.iter().enumerate() {
        let (mut draft, start) = (draft(step, &steps[..number], &mut ledger), archive.len());
        edit(number, &mut draft);
        archive.extend(draft.head());
        let payload = archive.len()..archive.len() + draft.payload.bytes().len();
        let (place, mut seed) = (start..payload.end + 4, start);
        match step {
            Step::Block { .. } => seed += ledger.member().start,
            Step::Directory => {
                *draft.payload.field("archive length") = ints(6, [place.end]);
                *draft.payload.field("record length") = ints(4, [place.len()]);
            }
            _ => {}
        }
        archive.extend(draft.payload.bytes());
        archive.extend(record::check(seed, &archive[start..]));

        match step {
            Step::Start { block_size, label } => ledger.start_member(*block_size, label),
            Step::Shared { .. } => ledger.shared.push(place),
            Step::Spare => {}
            Step::Block { span, .. } => ledger.member().add_block(&archive, place, *span),
            Step::Index => ledger.member().index = payload.start,
            Step::Sequences(_) => ledger.member().sequences = payload,
            Step::Directory => ledger.directories += 1,
        }
    }
    if ledger.directories > 1 { with_end(&archive, archive.len()) } else { archive }
}

fn draft(step: &Step, before: &[Step], ledger: &mut Ledger) -> Draft {
    let whole = |payload: &[u8]| Fields::of("payload", payload);
    match step {
        Step::Start { block_size, label } => {
            let mut payload = Fields::of("block size", leb(size_code(*block_size), 1));
            payload.push("label", &label[..]);
            Draft::new(START, ledger.size(), payload)
        }
        Step::Shared { kind, payload } => {
            Draft::new(SHARED + kind, ledger.shared.len(), whole(payload))
        }
        Step::Spare => {
            let latest = before.iter().rfind(|step| matches!(step, Step::Shared { .. }));
            let copy = draft(latest.expect("there is a shared record"), &[], ledger);
            Draft { number: leb(ledger.shared.len() - 1, 1), ..copy }
        }
        Step::Block { kind, span, payload } => {
            let draft = Draft::new(*kind, ledger.member().blocks.len(), whole(payload));
            Draft { span: leb(size_code(*span), 1), ..draft }
        }
        Step::Index => Draft::new(INDEX, ledger.member().width(), ledger.member().pages()),
        Step::Sequences(payload) => Draft::new(SEQUENCES, 0, whole(payload)),
        Step::Directory => Draft::new(DIRECTORY, ledger.directories, ledger.directory(0..0)),
    }
}

/// `archive` with another `end` in its header.
pub(super) fn with_end(archive: &[u8], end: usize) -> Vec<u8> {
    [&record::header(end), &archive[record::HEADER_LEN..]].concat()
}

/// A text of a label.
pub(super) fn text(text: impl AsRef<[u8]>) -> Vec<u8> {
    [&leb(text.as_ref().len(), 1), text.as_ref()].concat()
}
