//! Every CPU route through an `.apz` file.

use apexz::ReadOptions;
use apexz::dense::{decompress_members, decompress_stream};
use apexz::lossless::Archive;

use super::judge;
use crate::decoder::Answer;
use crate::{Case, Decoder, Failure, Task, lossless};

pub(crate) fn decoders() -> Vec<Decoder> {
    let decoder = |name, decode: fn(&[u8]) -> Answer| Decoder::new(Task::Dense, name, decode);
    let own = [
        decoder("judge", |bytes| match judge(bytes) {
            Ok(contents) => Ok(contents.original),
            Err(rule) => Err(Failure::Refused(Some(rule.into()))),
        })
        .only(has_verdict_of_its_own)
        .verifying(),
        decoder("std, pipe", |bytes| {
            let mut out = Vec::new();
            decompress_stream(bytes, &mut out, &ReadOptions::new().threads(2))?;
            Ok(out)
        })
        .verifying(),
        decoder("std, pipe, by member", |bytes| {
            let mut out = Vec::new();
            decompress_members(bytes, &ReadOptions::new().threads(1), |_, _, piece| {
                out.extend_from_slice(piece);
                Ok(())
            })?;
            Ok(out)
        })
        .verifying(),
        decoder("std, salvage", salvage),
    ];
    own.into_iter().chain(lossless::readers(Task::Dense)).collect()
}

/// The other groups take their verdicts from the judge.
fn has_verdict_of_its_own(case: &Case) -> bool {
    !case.name.starts_with("generated/") && !case.name.starts_with("mutated/")
}

/// A salvage that reports any damage counts as a refusal.
fn salvage(bytes: &[u8]) -> Answer {
    let (options, mut out) = (ReadOptions::new().threads(1).salvage(true), Vec::new());
    let report = Archive::with_options(bytes, &options)?.salvage_to(&mut out)?;
    match report.cause {
        Some(cause) => Err(Failure::refusal(&cause)),
        None if report.lost.is_empty() => Ok(out),
        None => Err(Failure::Broken("lost bytes without a cause".into())),
    }
}
