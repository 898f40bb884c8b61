//! The `.apz` cases: fixtures, clauses, generated files, and damaged ones with the judge's verdict.
//!
//! Each kind of block has a folder with its judge, generator and clauses, and a line in [`KINDS`].
//! To add one, work from its page of the specification alone, with `bytes` as the model:
//!
//! 1. In `judge.rs`, decode a payload plainly, or name the broken rule.
//! 2. In `generator.rs`, draw a valid payload of a given length, using every form.
//! 3. In `clauses.rs`, add a case for each clause. A rule's first bad case becomes its fixture.
//! 4. Add its claim to `Feature`, to `dense` in `conformance/run` and to `docs/conformance.md`, and its
//!    Cargo feature to `conformance/adapters/core`. Until the GPU decodes the kind, take the claim back
//!    in `tests/gpu/lossless.rs`.
//! 5. Add a file from the encoder to `freeze.rs`, and freeze the fixtures. The fuzzers start from those.

mod bases;
mod bytes;
mod clauses;
mod cursor;
mod decoders;
mod field;
mod fields;
mod freeze;
mod generator;
mod judge;
mod kind;
mod ledger;
mod list;
mod planes;
mod rans;
mod reads;
mod recipe;
mod record;
mod writer;

use std::path::Path;

pub use cursor::Verdict;
pub(crate) use decoders::decoders;
pub use freeze::freeze;
pub use generator::generate;
pub use judge::{Contents, Member, judge};
use kind::Kind;
use recipe::Step;
use record::{FIELD, SHARED};
pub use record::{Record, archives};

use crate::clauses::{Cases, File};
use crate::group::mutants;
use crate::{Case, Expect, Feature, Task, lossless, sha256};

const KINDS: &[&Kind] =
    &[&bytes::KIND, &reads::KIND, &bases::BASES, &bases::COPIES, &field::KIND, &planes::KIND];

/// The kind that no reader knows.
const RESERVED: u8 = 31;

/// The cases in `folder/apz`.
pub(crate) fn cases(folder: &Path) -> Vec<Case> {
    lossless::listed(folder, "apz", Task::Dense)
}

/// The cases for each clause of the container's rules and of each kind's.
pub(crate) fn clauses() -> Vec<Case> {
    let mut cases = Cases::default();
    clauses::add(&mut cases);
    KINDS.iter().for_each(|kind| (kind.clauses)(&mut cases));
    cases.into()
}

/// Valid files that use the format in ways that no encoder does.
pub(crate) fn generated() -> impl Iterator<Item = Case> {
    let mixed = (0..200).map(|seed| {
        (
            format!("mixed_{seed}"),
            generate(seed, [20, 500, 6000, 20_000, 60_000][seed as usize % 5]),
        )
    });
    let single = KINDS.iter().flat_map(|kind| {
        (0..140).map(|seed| {
            let block_size = if seed % 20 == 0 { 200_000 } else { 300 << (seed % 7) };
            let steps = generator::of_kind(kind, seed, kind.max_len.min(block_size));
            (format!("{}_{seed}", kind.name), recipe::write(&steps))
        })
    });
    mixed.chain(single).map(|(name, bytes)| valid(name, sound(file(bytes))))
}

/// Generated files with a byte or two of a payload changed, or that payload cut short. Their
/// checksums are right, so that the kind's own rules decide.
pub(crate) fn mutated() -> impl Iterator<Item = Case> {
    let of = |kind: &'static Kind, seed: u64| {
        let mut steps = generator::of_kind(kind, seed, [600, 1500, 5000][seed as usize % 3]);
        steps.retain(|step| !matches!(step, Step::Spare));
        let payloads = steps.iter().enumerate().filter_map(|(place, step)| match step {
            Step::Shared { kind: id, payload } | Step::Block { kind: id, payload, .. } => {
                (*id == kind.id && !payload.is_empty()).then(|| (place, payload.clone()))
            }
            _ => None,
        });
        let payloads: Vec<_> = payloads.collect();
        let chosen = payloads.iter().rev().take(2).cycle().nth(seed as usize).cloned();
        let changed = chosen.into_iter().flat_map(move |(place, payload)| {
            mutants(payload, seed).map(move |(number, payload)| (place, number, payload))
        });
        changed.map(move |(place, number, payload)| {
            let mut edited = steps.clone();
            if let Step::Shared { payload: own, .. } | Step::Block { payload: own, .. } =
                &mut edited[place]
            {
                *own = payload;
            }
            let mut model = Vec::new();
            for step in &mut edited {
                match step {
                    Step::Shared { payload, .. } => model.clone_from(payload),
                    Step::Block { kind: FIELD, span, payload } => {
                        seal_tiles(&model, payload, *span)
                    }
                    _ => {}
                }
            }
            let bytes = recipe::write(&edited);
            // With an end in the header, no rule of a kind is left to a check of the whole file.
            let bytes = recipe::with_end(&bytes, bytes.len());
            let expect = match judge(&bytes) {
                Ok(contents) => Expect::Decodes(sha256(&contents.original)),
                Err(rule) => Expect::Damaged(rule.into()),
            };
            case(format!("{}_{seed}_{number}", kind.name), bytes, expect)
        })
    };
    KINDS.iter().flat_map(move |kind| (0..60).flat_map(move |seed| of(kind, seed)))
}

/// Valid files at the limits that take many megabytes.
pub(crate) fn large() -> [Case; 2] {
    [
        valid("longest_block".into(), bytes::longest()),
        valid("widest_index".into(), clauses::widest()),
    ]
}

/// Whether `file` has a block of the kind that `feature` claims.
pub(crate) fn has_kind(file: &[u8], feature: Feature) -> bool {
    let mut ids = archives(file).into_iter().flat_map(|archive| archive.1).map(|record| record.id);
    ids.any(|id| kind_of(id).is_some_and(|kind| kind.feature == feature))
}

fn kind_of(id: u8) -> Option<&'static Kind> {
    KINDS.iter().copied().find(|kind| kind.id == id)
}

/// An archive that ends with a member of one block, behind any that its kind may draw on. A `shared`
/// record goes before the block, and its number before the payload.
pub fn one_block(kind: u8, shared: Option<&[u8]>, payload: &[u8], span: usize) -> Vec<u8> {
    let number = if shared.is_some() { &[0][..] } else { &[] };
    let mut member = Step::member(kind, span, [number, payload].concat());
    member.splice(1..1, shared.map(|shared| Step::Shared { kind, payload: shared.to_vec() }));
    let prelude = kind_of(kind).map(|kind| (kind.prelude)()).unwrap_or_default();
    recipe::write(&[prelude, member, vec![Step::Directory]].concat())
}

/// Gives each header, record and tile that [`archives`] finds the checksum of what it now holds.
pub fn seal(file: &mut [u8]) {
    for (start, records) in archives(file) {
        let (archive, mut model) = (&mut file[start..], Vec::new());
        for Record { id, span, payload, .. } in records {
            if id == SHARED + FIELD {
                model = archive[payload].to_vec();
            } else if id == FIELD {
                seal_tiles(&model, &mut archive[payload], span);
            }
        }
    }
    record::seal(file);
}

/// The same for a `payload` of a field, which starts with the number of its `model`.
pub fn seal_tiles(model: &[u8], payload: &mut [u8], span: usize) {
    let number_len = payload.iter().position(|&byte| byte < 128).map_or(0, |last| last + 1);
    // A larger block has too many tiles to list for every mutation.
    if span <= 1 << 20 {
        field::seal(model, &mut payload[number_len..], span);
    }
}

/// A case in the making, which stands for no bytes until it is given some.
fn file(bytes: Vec<u8>) -> File {
    File { task: Task::Dense, bytes, output: Vec::new() }
}

/// `file`, standing for what the judge reads in it.
#[track_caller]
fn sound(file: File) -> File {
    let output = judge(&file.bytes).expect("the judge accepts the file").original;
    File { output, ..file }
}

fn valid(name: String, file: File) -> Case {
    case(name, file.bytes, Expect::Decodes(sha256(&file.output)))
}

fn case(name: String, bytes: Vec<u8>, expect: Expect) -> Case {
    Case { name: name + ".apz", task: Task::Dense, bytes, expect }
}
