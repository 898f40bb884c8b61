//! The refusal rules of `spec/trailer.md` and `spec/sequences.md`.

crate::macros::rules! {
    /// The reasons to refuse a trailer, or the sequence index in it (`spec/sequences.md`).
    Rule {
        A1 => "the archive announces a trailer of checksums, but it is missing or cut short",
        A2 => "the header or the trailer's directory is damaged",
        A3 => "the trailer was written by a newer version of apexz",
        A4 => "a section of the trailer is damaged",
        A5 => "a table of the archive does not match its checksum",
        A6 => "a second archive follows the first: split the file, or join the originals instead",
        Q1 => "damaged sequence index: bad summary",
        Q2 => "damaged sequence index: a page is missing, misplaced or fails its checksum",
        Q3 => "damaged sequence index: its groups do not follow the text",
        Q4 => "damaged sequence index: a run does not hold its records",
        Q5 => "damaged sequence index: a long record has a bad name or track",
        Q6 => "damaged sequence index: bases are not where it says",
        Q7 => "damaged sequence index: bad name table",
    }
}
