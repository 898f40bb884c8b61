//! Holds every route through an `.apz` file against the judge, and against each other.

use apexz::dense::decompress_stream;
use apexz::lossless::Archive;
use apexz::low_level::Isa;
use apexz::{ReadOptions, Result, Salvage};
use apexz_conformance::dense::{Contents, archives, judge};

use crate::draw;
use crate::lossless::read::{MAX_JUDGED, Routes, agree};
use crate::reading::Storage::{Disk, Memory};
use crate::reading::{MEMORY_LIMIT, Reading, allow_refusal};

/// Checks the readers on `file`, and returns the judge's contents if it is valid and not too large.
pub(super) fn check(file: &[u8]) -> Option<Contents> {
    let claimed = archives(file).iter().flat_map(|it| &it.1).map(|it| it.span).sum::<usize>();
    let verdict = (claimed <= MAX_JUDGED).then(|| judge(file));
    let (mut routes, mut dice) = (Routes::new(file, true), draw::dice(file));
    let opened = routes.open(Memory(file), Isa::best());
    let size = allow_refusal(opened.as_ref()).map_or(0, |archive| archive.size());
    let part = draw::range(&mut dice, size, 1 << 14);
    let parts = routes.read(part.clone());
    agree(&parts);

    let contents = verdict?.ok();
    let original = contents.as_ref().map(|contents| &contents.original[..]);
    Reading::new("a pipe", || piped(file)).expect(original);
    let verified = || {
        let archive = opened?;
        archive.verify().and_then(|()| archive.decompress())
    };
    Reading::new("verify", verified).expect(original);
    let wholes = routes.read(0..size.min(MAX_JUDGED as u64));
    let Some(original) = original else {
        agree(&wholes);
        return None;
    };
    // Nothing was read if the memory limit kept the file shut.
    if size == original.len() as u64 {
        let expected = &original[part.start as usize..part.end as usize];
        wholes.iter().for_each(|whole| whole.expect(Some(original)));
        parts.iter().for_each(|part| part.expect(Some(expected)));
    }
    contents
}

fn options() -> ReadOptions {
    ReadOptions::new().memory_limit(MEMORY_LIMIT).threads(1)
}

pub(super) fn piped(file: &[u8]) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    decompress_stream(file, &mut out, &options()).map(|_| out)
}

/// What a salvage gives and reports, unless it refuses or would give more than there is time for.
pub(super) fn salvaged(file: &[u8]) -> Option<(Vec<u8>, Salvage)> {
    let archive = allow_refusal(Archive::with_options(Disk(file), &options().salvage(true)))?;
    let mut out = Vec::new();
    let report = (archive.size() <= MAX_JUDGED as u64).then(|| archive.salvage_to(&mut out))?;
    allow_refusal(report).map(|report| (out, report))
}
