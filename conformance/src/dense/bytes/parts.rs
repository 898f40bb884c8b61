//! Writes a segment as `spec/apz-bytes.md` lays it out. Nothing here checks a rule.

use crate::bytes::leb;
use crate::dense::fields::Fields;
use crate::lossless::parts::Rans;

/// The names of the pieces, and of their stored sizes.
pub(super) const PIECES: [(&str, &str); 6] = [
    ("lit", "stored lit"),
    ("low", "stored low"),
    ("middle", "stored middle"),
    ("high", "stored high"),
    ("len", "stored len"),
    ("cmd", "stored cmd"),
];

/// A segment with its pieces decoded.
#[derive(Clone, Default)]
pub(super) struct Segment {
    pub(super) size: usize,
    pub(super) lit: Vec<u8>,
    pub(super) distances: Vec<usize>,
    pub(super) len: Vec<u8>,
    pub(super) cmd: Vec<u8>,
}

impl Segment {
    /// The sum that rule Y3 limits.
    pub(super) fn load(&self) -> usize {
        self.lit.len() + 3 * self.distances.len() + self.len.len() + self.cmd.len()
    }

    /// Its fields, with each piece stored as `code` says.
    pub(super) fn fields(&self, mut code: impl FnMut(&[u8]) -> Vec<u8>) -> Fields {
        let plane = |shift: usize| self.distances.iter().map(|d| (d >> shift) as u8).collect();
        let [low, middle, high]: [Vec<u8>; 3] = [0, 8, 16].map(plane);
        let stored = [&self.lit, &low, &middle, &high, &self.len, &self.cmd].map(|it| code(it));

        let mut fields = Fields::of("size", leb(self.size, 1));
        for (name, piece) in [("L", &self.lit), ("D", &low), ("N", &self.len), ("C", &self.cmd)] {
            fields.push(name, leb(piece.len(), 1));
        }
        (0..6).for_each(|i| fields.push(PIECES[i].1, leb(stored[i].len(), 1)));
        (0..6).for_each(|i| fields.push(PIECES[i].0, &stored[i][..]));
        fields
    }
}

/// `piece` as one byte if that repeats, and otherwise as it is.
pub(super) fn plain(piece: &[u8]) -> Vec<u8> {
    let is_run = piece.len() > 1 && piece.iter().all(|&byte| byte == piece[0]);
    if is_run { &piece[..1] } else { piece }.to_vec()
}

/// A rANS body for `data`. The symbols that occur in `sample` share the slots by their counts there.
pub(super) fn rans(data: &[u8], sample: &[u8]) -> Rans {
    let mut counts = [0; 256];
    sample.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let occurring = (0..=255).zip(counts).filter(|&(_, count)| count > 0);
    let mut table: Vec<_> = occurring.map(|(s, n)| (s, 1 + n * 3840 / sample.len())).collect();
    table[0].1 += 4096 - table.iter().map(|entry| entry.1).sum::<usize>();
    Rans::new(data, &table)
}
