//! How the names of two mates belong together.

use std::cmp::Ordering;

/// What may stand before the digit that tells mates apart: `/1` is Illumina's old style, `.1` is
/// SRA's, and `_1` is that of several simulators.
const SEPARATORS: &[u8] = b"/._";

/// A name without the ending that would number a mate, and that ending.
fn split(name: &[u8]) -> (&[u8], &[u8]) {
    match name {
        // Where index reads are counted too, the second mate is the third or fourth.
        [stem @ .., separator, b'1'..=b'4'] if SEPARATORS.contains(separator) => {
            name.split_at(stem.len())
        }
        _ => (name, &[]),
    }
}

/// A name without a last `/1` or `/2`, which users add to names that do not have it.
pub(super) fn without_number(name: &[u8]) -> &[u8] {
    match split(name) {
        (stem, [b'/', _]) => stem,
        _ => name,
    }
}

/// A header line, or the start of one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label<'a> {
    pub(super) name: &'a [u8],
    pub(super) description: &'a [u8],
}

impl<'a> Label<'a> {
    /// That of a `header` from its name on.
    pub(super) fn of(header: &'a [u8]) -> Self {
        let end = header.iter().position(u8::is_ascii_whitespace).unwrap_or(header.len());
        Self { name: &header[..end], description: header[end..].trim_ascii() }
    }

    /// That of a text which may have been copied with its `@`.
    pub(super) fn typed(text: &'a [u8]) -> Self {
        Self::of(text.strip_prefix(b"@").unwrap_or(text))
    }

    /// The mate's number, if it is stated: as `r7/2` by old Illumina software, as `r7 2:N:0:ACGT`
    /// since Casava 1.8, or as `ERR1.7 HWI:7/2` by ENA.
    pub(super) fn mate(&self) -> Option<u8> {
        let slashed = |word: &[u8]| match split(word).1 {
            [b'/', digit] => Some(digit - b'0'),
            _ => None,
        };
        let stated = |word: &[u8]| match word {
            [digit @ b'1'..=b'4', b':', b'Y' | b'N', b':', ..] => Some(digit - b'0'),
            // A tag such as `lane=1/2` is no read's name.
            _ => slashed(word).filter(|_| !word.contains(&b'=')),
        };
        slashed(self.name)
            .or_else(|| self.description.split(u8::is_ascii_whitespace).find_map(stated))
    }
}

/// How the numbers of two mates compare, if their headers tell.
pub(super) fn order(first: Label<'_>, second: Label<'_>) -> Option<Ordering> {
    if first.name != second.name {
        return Some(first.name.last().cmp(&second.name.last()));
    }
    Some(first.mate()?.cmp(&second.mate()?))
}

/// Whether `stem` is a run of SRA, ENA or DDBJ, such as `SRR1`. What follows it numbers the spot.
fn is_accession(stem: &[u8]) -> bool {
    let [b'S' | b'E' | b'D', b'R', b'R', digits @ ..] = stem else { return false };
    digits.iter().all(u8::is_ascii_digit)
}

/// Whether the names are equal, as Casava and SRA leave them, or differ only in the mate's number.
pub(super) fn are_mates(first: &[u8], second: &[u8]) -> bool {
    let [(stem, ending), (other_stem, other_ending)] = [first, second].map(split);
    if first == second {
        // Two reads named `x/1` are one read twice. `SRR1.1` is the first spot of a run.
        return !matches!(ending, b"/1" | b"/2");
    }
    let are_spots = ending.starts_with(b".") && is_accession(stem);
    stem == other_stem && ending.first() == other_ending.first() && !are_spots
}

/// Whether a file that starts with these `names` has each read followed by its mate.
pub(super) fn are_interleaved(names: &[&[u8]]) -> bool {
    let is_numbered = |name: &&[u8]| split(name).0 == split(names[0]).0;
    // `run.1`, `run.2`, `run.3` are single reads, although the first two look like mates.
    let are_single = names.len() > 2 && names[0] != names[1] && names[1..3].iter().all(is_numbered);
    // A third read of one name is an index read.
    let are_more = names.len() > 2 && names[1] == names[2];
    names.len() >= 2
        && !are_single
        && !are_more
        && names.as_chunks().0.iter().all(|[a, b]| are_mates(a, b))
}

/// The ending that tells the `first` mate from the `second`, which is empty if their names are equal.
pub(super) fn ending<'a>(first: &'a [u8], second: &[u8]) -> &'a [u8] {
    if first == second { &[] } else { split(first).1 }
}

/// What a name may stand for in a file whose first mates have an [`ending`].
type Spelling = fn(name: &[u8], ending: &[u8]) -> Option<Vec<u8>>;

/// Without its ending, SRA's `run.7.1` is `run.7`, and `run.1.1` is `run.1`. So a name is first
/// taken as one that has lost its ending, then as that of either mate, and last as it is.
pub(super) const SPELLINGS: [Spelling; 3] = [
    |name, ending| Some([name, ending].concat()),
    |name, ending| match split(name) {
        (stem, [mark, _]) if *mark == b'/' || ending.first() == Some(mark) => {
            Some([stem, ending].concat())
        }
        _ => None,
    },
    |name, ending| (!ending.is_empty()).then(|| name.to_vec()),
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mates_share_all_but_their_number() {
        let are_mates = |names: &str| {
            let (first, second) = names.split_once(' ').unwrap();
            are_mates(first.as_bytes(), second.as_bytes())
        };
        for names in ["a a", "a/1 a/2", "a/2 a/1", "a/1 a/3", "S.1 S.1", "S.7.1 S.7.2", "a_1 a_2"] {
            assert!(are_mates(names), "{names}");
        }
        for names in
            ["a b", "a/1 b/2", "a/1 a/1", "a/1 a", "a/1 a.2", "a1 a2", "S.11 S.12", "SRR1.1 SRR1.2"]
        {
            assert!(!are_mates(names), "{names}");
        }
    }
}
