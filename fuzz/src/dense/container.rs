//! Raw bytes as an `.apz` file.

use apexz::lossless::Archive;
use apexz::low_level::Container;
use apexz_conformance::Task;
use apexz_conformance::dense::{Contents, generate, seal};
use rand::Rng;

use super::read;
use crate::reading::{Storage, assert_same};
use crate::{MAX_SEED_LEN, Target, clauses, draw, files};

/// Every reader says of any bytes what the judge says. Most get right checksums first.
pub const APZ: Target = Target { name: "apz", check, seeds };

fn check(input: &[u8]) {
    // The readers know the other containers, and those have their own judges and targets.
    if Container::detect(input).is_some_and(|container| container != Container::Dense) {
        return;
    }
    let mut file = input.to_vec();
    if !draw::dice(input).random_ratio(1, 8) {
        seal(&mut file);
    }
    let (contents, salvaged) = (read::check(&file), read::salvaged(&file));
    let Some(contents) = contents else { return };
    check_members(&file, &contents);
    if let Some((out, report)) = salvaged {
        assert_same("salvage", &out, &contents.original);
        assert!(report.lost.is_empty() && report.cause.is_none(), "{report:?}");
    }
}

/// The library lists the files and the members that have a name as the judge does, and warns of a rest.
fn check_members(file: &[u8], Contents { members, rest, .. }: &Contents) {
    let archive = Archive::new(Storage::Memory(file)).expect("a valid file opens");
    let place = |it: &apexz::dense::Member| it.range().start as usize..it.range().end as usize;
    let (mut files, mut listed) = (archive.files().iter(), archive.members().iter());
    for stored in members.chunk_by(|_, next| next.is_part) {
        let (first, whole) = (&stored[0], files.next().expect("a file for each"));
        let range = first.range.start..stored[stored.len() - 1].range.end;
        assert_eq!((whole.name(), place(whole)), (&first.name[..], range));
        let mut named = stored[1..].iter().filter(|it| !it.name.is_empty()).peekable();
        if named.peek().is_none() && !first.name.is_empty() {
            assert_eq!(listed.next(), Some(whole));
        }
        let alone = (stored.len() == 1).then_some((first, whole));
        for (expected, found) in named.zip(&mut listed).chain(alone) {
            let names = [expected.name.clone(), format!("{}/{}", first.name, expected.name)];
            assert!(names.contains(&found.name().into()) && place(found) == expected.range);
            let array = expected.array.as_ref().map(|(element, shape)| (&element[..], &shape[..]));
            assert_eq!(found.element_type().zip(found.shape()), array);
        }
    }
    assert_eq!((files.next(), listed.next()), (None, None));
    assert_eq!(archive.warning().is_some(), *rest > 0);
}

pub(super) fn seeds() -> Vec<Vec<u8>> {
    let generated = (0..80).map(|seed| generate(seed, [20, 300, 1500, 6000][seed as usize % 4]));
    let all = files("spec/fixtures/apz", "apz").into_iter().chain(clauses(Task::Dense));
    all.chain(generated).filter(|file| file.len() < MAX_SEED_LEN).collect()
}
