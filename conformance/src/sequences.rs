//! The cases of the sequence index, and the reader that lists its records.

use std::path::Path;

use apexz::lossless::Archive;
use apexz::sequence::Format;

use crate::decoder::Answer;
use crate::{Case, Decoder, Task, lossless};

/// Bases are read this many at a time, so that a long record needs its marks.
const STEP: u64 = 4096;

/// The cases in `folder/sequences`.
pub(crate) fn cases(folder: &Path) -> Vec<Case> {
    lossless::listed(folder, "sequences", Task::Sequences)
}

pub(crate) fn decoders() -> Vec<Decoder> {
    vec![Decoder::new(Task::Sequences, "std", list)]
}

/// A line for each record: its name, the number of the first record of that name, its bases, and
/// in FASTQ its scores, with tabs between.
fn list(file: &[u8]) -> Answer {
    let (archive, mut out) = (Archive::new(file)?, Vec::new());
    assert!(archive.has_sequence_index()?, "the case would test nothing");
    let sequences = archive.sequences()?;
    for record in sequences.records(..) {
        let record = record?;
        let first = sequences.find(record.name())?.map(|first| first.number().to_string());
        let mut fields = vec![record.name().to_vec(), first.unwrap_or_default().into(), Vec::new()];
        let mut scores = (sequences.format() == Format::Fastq).then(Vec::new);
        for start in (0..record.len()).step_by(STEP as usize) {
            let range = start..record.len().min(start + STEP);
            fields[2].extend(sequences.bases(&record, range.clone())?);
            if let Some(scores) = &mut scores {
                scores.extend(sequences.qualities(&record, range)?);
            }
        }
        fields.extend(scores);
        out.extend(fields.join(&b'\t'));
        out.push(b'\n');
    }
    Ok(out)
}
