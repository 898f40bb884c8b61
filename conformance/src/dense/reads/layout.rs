//! What the fields of a block and of its tables mean, for the judge and for the writers of cases.

pub(super) const CRLF: u32 = 1;
pub(super) const REPEAT: u32 = 2;

pub(super) const PACKED: u8 = 0;
pub(super) const SINGLES: u8 = 1;
pub(super) const PAIRS: u8 = 2;

/// The model of a track. If that is packed, it has only letters.
#[derive(Clone, Default)]
pub(super) struct Model {
    /// For a coded track this is also *w*.
    pub(super) coding: u8,
    pub(super) letters: Vec<u8>,
    pub(super) tables: usize,
    pub(super) contexts: usize,
    pub(super) classes: usize,
    pub(super) class: Vec<u32>,
    pub(super) map: Vec<u32>,
    pub(super) freq: Vec<u32>,
    pub(super) next: Vec<u32>,
}

/// The symbol that owns a slot.
pub(super) struct Owner {
    pub(super) symbol: usize,
    pub(super) below: usize,
    pub(super) freq: usize,
    pub(super) next: usize,
}

impl Model {
    /// *S*.
    pub(super) fn symbols(&self) -> usize {
        self.letters.len().pow(self.coding.into())
    }

    pub(super) fn owner(&self, class: usize, context: usize, slot: usize) -> Owner {
        let row = self.map[class * self.contexts + context] as usize * self.symbols();
        let (mut symbol, mut below) = (0, 0);
        while below + self.freq[row + symbol] as usize <= slot {
            below += self.freq[row + symbol] as usize;
            symbol += 1;
        }
        let [freq, next] = [&self.freq, &self.next].map(|list| list[row + symbol] as usize);
        Owner { symbol, below, freq, next }
    }

    /// The class of each symbol of `track`, padding included.
    pub(super) fn classes_of(&self, track: &Track) -> Vec<usize> {
        let (w, mut classes) = (usize::from(self.coding), Vec::new());
        let (mut current, mut column) = (0, track.hidden / w);
        for &record in track.records.iter().step_by(w) {
            if record != current {
                (current, column) = (record, 0);
            }
            classes.push(self.class[column.min(511)] as usize);
            column += 1;
        }
        classes.resize(classes.len().next_multiple_of(128), 0);
        classes
    }
}

/// The symbols of a track in the order in which they are decoded, each with its lane.
pub(super) fn turns(symbols: usize) -> impl Iterator<Item = (usize, usize)> {
    let z = symbols / 32;
    (0..z).flat_map(move |i| (0..32).map(move |lane| (lane * z + i, lane)))
}

/// A field of the names.
#[derive(Clone)]
pub(super) enum Field {
    Number { digits: u8, values: Vec<u32> },
    Text { letters: Vec<u8>, pool: Vec<u32>, offsets: Vec<u32>, sizes: Vec<u32> },
}

/// The bits of a rank in a pool with this many letters.
pub(super) fn rank_bits(letters: usize) -> usize {
    letters.next_power_of_two().ilog2() as usize
}

/// The fields of a block before its tracks.
#[derive(Clone, Default)]
pub(super) struct Head {
    pub(super) skip: usize,
    pub(super) first_name: Vec<u8>,
    pub(super) tail: Vec<u8>,
    /// Of the first record, and then of the later ones.
    pub(super) lengths: Vec<u32>,
    pub(super) styles: Vec<u32>,
    /// Each field, and the literal before it.
    pub(super) template: Vec<(Vec<u8>, Field)>,
    pub(super) last_literal: Vec<u8>,
}

/// A byte of a record's text.
#[derive(Clone, Copy)]
pub(super) enum Cell {
    Byte(u8),
    /// The next value of track 0, the bases, or 1, the qualities.
    Value(usize),
}

/// The values of a track that lie in the window.
#[derive(Default)]
pub(super) struct Track {
    /// The first record's values before the window.
    hidden: usize,
    /// The record of each value.
    pub(super) records: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Window {
    pub(super) cells: Vec<Cell>,
    pub(super) tracks: [Track; 2],
    /// The records of its first and last byte.
    pub(super) ends: [Option<usize>; 2],
}

impl Head {
    fn name(&self, record: usize) -> Vec<u8> {
        let Some(later) = record.checked_sub(1) else { return self.first_name.clone() };
        let mut name = Vec::new();
        for (literal, field) in &self.template {
            name.extend(literal);
            match field {
                Field::Number { digits, values } => {
                    name.extend(format!("{:01$}", values[later], usize::from(*digits)).bytes());
                }
                Field::Text { letters, pool, offsets, sizes } => {
                    let ranks =
                        pool.iter().skip(offsets[later] as usize).take(sizes[later] as usize);
                    name.extend(ranks.map(|&rank| letters[(rank as usize).min(letters.len() - 1)]));
                }
            }
        }
        [&name[..], &self.last_literal].concat()
    }

    /// Gives `put` each byte of the text of a record.
    pub(super) fn text(&self, record: usize, mut put: impl FnMut(Cell)) {
        let (name, length, style) = (self.name(record), self.lengths[record], self.styles[record]);
        let eol: &[u8] = if style & CRLF != 0 { b"\r\n" } else { b"\n" };
        let again = name.get(1..).filter(|_| style & REPEAT != 0).unwrap_or_default();
        for (track, line) in
            [[&name[..], eol].concat(), [b"+", again, eol].concat()].iter().enumerate()
        {
            line.iter().for_each(|&byte| put(Cell::Byte(byte)));
            for i in 0..length {
                if i > 0 && i.is_multiple_of(style / 4) {
                    eol.iter().for_each(|&byte| put(Cell::Byte(byte)));
                }
                put(Cell::Value(track));
            }
            eol.iter().for_each(|&byte| put(Cell::Byte(byte)));
        }
    }

    /// The window of a block of `len` bytes, as far as the records reach.
    pub(super) fn window(&self, len: usize) -> Window {
        let (mut window, mut at) = (Window::default(), 0);
        let end = self.skip + len - self.tail.len();
        for record in 0..self.lengths.len() {
            if at >= end {
                break;
            }
            self.text(record, |cell| {
                if let Cell::Value(track) = cell {
                    window.tracks[track].hidden += usize::from(at < self.skip && record == 0);
                    window.tracks[track]
                        .records
                        .extend((self.skip..end).contains(&at).then_some(record));
                }
                window.cells.extend((self.skip..end).contains(&at).then_some(cell));
                for (found, place) in window.ends.iter_mut().zip([self.skip + 1, end]) {
                    *found = found.or((at + 1 == place).then_some(record));
                }
                at += 1;
            });
        }
        window
    }
}
