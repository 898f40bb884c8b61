//! The tables that blocks share, as the encoder uses them and as they are stored.

use apexz_core::low_level::dense::reads::*;

use crate::entropy::push_list;
use crate::entropy::rans::normalise_to;

/// The rank of a byte that is not a letter.
pub(super) const FOREIGN: u8 = 0x80;

/// The letters of a track, and how they make symbols.
#[derive(Clone)]
pub(super) struct Alphabet {
    pub(super) coding: Coding,
    /// The commonest first.
    pub(super) letters: Vec<u8>,
    pub(super) ranks: [u8; 256],
}

impl Alphabet {
    pub(super) fn new(coding: Coding, letters: Vec<u8>) -> Self {
        let mut ranks = [FOREIGN; 256];
        letters.iter().zip(0..).for_each(|(&letter, rank)| ranks[usize::from(letter)] = rank);
        Self { coding, letters, ranks }
    }

    /// The number of symbols of a coded track.
    pub(super) fn symbols(&self) -> usize {
        self.letters.len().pow(self.coding.width() as u32)
    }
}

/// What chooses the table of each symbol.
#[derive(Clone)]
pub(super) struct Chooser {
    pub(super) symbols: usize,
    pub(super) contexts: usize,
    /// For each column, where its class starts in the map.
    pub(super) class_starts: ByColumn,
    /// For each class and context, a table.
    pub(super) map: Vec<u8>,
    /// For each table and symbol, a context.
    pub(super) next: Vec<u8>,
}

/// For each table and each of [`MAX_SYMBOLS`], the frequency in the low 10 bits, the next context above
/// that, and the first slot in the high half.
pub(super) type Codes = [u32; MAX_TABLES * MAX_SYMBOLS];

/// The tables of a coded track. Every symbol has a slot in each.
#[derive(Clone)]
pub(super) struct Coder {
    pub(super) chooser: Chooser,
    /// For each table and symbol.
    pub(super) frequencies: Vec<u32>,
    pub(super) codes: Box<Codes>,
}

impl Coder {
    /// Fits the tables to `counts`, which are by table and symbol.
    pub(super) fn new(chooser: Chooser, counts: &[u32]) -> Self {
        let (mut frequencies, mut codes) = (Vec::new(), Box::new([0; MAX_TABLES * MAX_SYMBOLS]));
        let rows = counts.chunks(chooser.symbols).zip(chooser.next.chunks(chooser.symbols));
        for ((counts, next), codes) in rows.zip(codes.chunks_mut(MAX_SYMBOLS)) {
            let mut weights = [0; 256];
            weights.iter_mut().zip(counts).for_each(|(weight, count)| *weight = 4 * count + 1);
            let row = &normalise_to(&weights, SLOTS)[..counts.len()];
            let mut slot = 0;
            for ((code, frequency), &next) in codes.iter_mut().zip(row).zip(next) {
                (*code, slot) =
                    (slot << 16 | u32::from(next) << SLOT_BITS | frequency, slot + frequency);
            }
            frequencies.extend_from_slice(row);
        }
        Self { chooser, frequencies, codes }
    }

    fn write(&self, out: &mut Vec<u8>) {
        let Chooser { symbols, contexts, class_starts, map, next } = &self.chooser;
        out.extend(
            [next.len() / symbols, *contexts, map.len() / contexts].map(|count| count as u8),
        );
        let widen = |bytes: &[u8], unit: usize| -> Vec<u32> {
            bytes.iter().map(|&byte| u32::from(byte) / unit as u32).collect()
        };
        push_list(out, &widen(&class_starts[..COLUMNS], *contexts));
        push_list(out, &widen(map, 1));
        push_list(out, &self.frequencies);
        push_list(out, &widen(next, 1));
    }
}

/// How one track is stored.
#[derive(Clone)]
pub(super) struct TrackModel {
    pub(super) alphabet: Alphabet,
    /// None if the track is packed.
    pub(super) coder: Option<Coder>,
}

/// The tables that blocks share.
pub(in crate::dense) struct Model {
    pub(super) tracks: [TrackModel; 2],
    stored: Vec<u8>,
}

impl Model {
    pub(super) fn new(tracks: [TrackModel; 2]) -> Self {
        let mut stored = Vec::new();
        for TrackModel { alphabet, coder } in &tracks {
            stored.extend([alphabet.coding as u8, alphabet.letters.len() as u8]);
            stored.extend_from_slice(&alphabet.letters);
            coder.iter().for_each(|coder| coder.write(&mut stored));
        }
        Self { tracks, stored }
    }

    /// The payload of its record.
    pub(in crate::dense) fn stored(&self) -> &[u8] {
        &self.stored
    }
}
