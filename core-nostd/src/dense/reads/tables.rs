//! The tables record, as it is stored.

use super::limits::*;
use crate::dense::Rule;
use crate::entropy::fields::Fields;
use crate::entropy::list::List;
use crate::macros::getters;

/// How a track stores its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// Two bits each.
    Packed = 0,
    /// With rANS, one to a symbol.
    Singles = 1,
    /// With rANS, two to a symbol.
    Pairs = 2,
}

impl Coding {
    pub(super) const ALL: [Self; 3] = [Self::Packed, Self::Singles, Self::Pairs];

    /// The values in a symbol, or 0 if there are no symbols.
    pub const fn width(self) -> usize {
        self as usize
    }
}

/// The model of one track.
pub struct TrackTables<'a> {
    coding: Coding,
    letters: &'a [u8],
    automaton: Option<Automaton<'a>>,
}

/// What chooses the table of each symbol, and those tables.
pub struct Automaton<'a> {
    tables: usize,
    symbols: usize,
    contexts: usize,
    classes: usize,
    class: [u8; COLUMNS],
    map: [u8; MAP_LEN],
    frequencies: List<'a>,
    next: List<'a>,
}

/// The models of the bases and of the qualities. [`Automaton::rows`] checks the rest of the record.
pub fn parse_tables(stored: &[u8]) -> Result<[TrackTables<'_>; 2], Rule> {
    Rule::N3.require(stored.len() <= MAX_TABLES_LEN)?;
    let mut fields = Fields(stored);
    let both = [TrackTables::parse(&mut fields)?, TrackTables::parse(&mut fields)?];
    Rule::N1.require(fields.0.is_empty()).map(|()| both)
}

impl<'a> TrackTables<'a> {
    fn parse(fields: &mut Fields<'a>) -> Result<Self, Rule> {
        let coding = *Coding::ALL.get(usize::from(fields.byte()?)).ok_or(Rule::N3)?;
        let count = usize::from(fields.byte()?);
        Rule::N3.require(match coding {
            Coding::Packed => count == 4,
            Coding::Singles => (2..=MAX_SYMBOLS).contains(&count),
            Coding::Pairs => (2..=MAX_PAIR_LETTERS).contains(&count),
        })?;
        let letters = fields.bytes(count)?;
        Rule::N3.require(letters.is_ascii())?;
        let automaton = match coding {
            Coding::Packed => None,
            _ => Some(Automaton::parse(fields, count.pow(coding.width() as u32))?),
        };
        Ok(Self { coding, letters, automaton })
    }

    getters! {
        /// How the track stores its values.
        coding: Coding,
        /// The values that need no run.
        letters: &'a [u8],
    }

    /// The tables, unless the track is packed.
    pub fn automaton(&self) -> Option<&Automaton<'a>> {
        self.automaton.as_ref()
    }
}

impl<'a> Automaton<'a> {
    fn parse(fields: &mut Fields<'a>, symbols: usize) -> Result<Self, Rule> {
        let mut count = |most: usize| {
            let count = usize::from(fields.byte()?);
            Rule::N3.require((1..=most).contains(&count)).map(|()| count)
        };
        let (tables, contexts) = (count(MAX_TABLES)?, count(MAX_TABLES)?);
        let classes = count(MAP_LEN / contexts)?;
        let (mut class, mut map) = ([0; COLUMNS], [0; MAP_LEN]);
        read_bytes(fields, classes, &mut class)?;
        read_bytes(fields, tables, &mut map[..classes * contexts])?;
        let frequencies = List::parse(fields, tables * symbols)?;
        let next = List::parse(fields, tables * symbols)?;
        Ok(Self { tables, symbols, contexts, classes, class, map, frequencies, next })
    }

    getters! {
        /// The number of tables.
        tables: usize,
        /// The number of symbols.
        symbols: usize,
        /// The number of contexts.
        contexts: usize,
        /// The number of classes.
        classes: usize,
        /// The table for each class and context. The unused end is 0.
        map: [u8; MAP_LEN],
    }

    /// For each column, where its class starts in the map.
    pub fn class_starts(&self) -> [u8; COLUMNS] {
        self.class.map(|class| class * self.contexts as u8)
    }

    /// Checks each table, and calls `visit` with its number, its frequencies and its next contexts.
    pub fn rows(&self, mut visit: impl FnMut(usize, &[u32], &[u32])) -> Result<(), Rule> {
        let mut lists = [(self.frequencies, SLOTS), (self.next, self.contexts)];
        let mut rows = [[0; MAX_SYMBOLS]; 2];
        for table in 0..self.tables {
            for ((list, limit), row) in lists.iter_mut().zip(&mut rows) {
                read_under(list, *limit, &mut row[..self.symbols])?;
            }
            Rule::N3.require(rows[0].iter().sum::<u32>() == SLOTS as u32)?;
            visit(table, &rows[0][..self.symbols], &rows[1][..self.symbols]);
        }
        Ok(())
    }
}

/// Fills `out` with a list of values under `limit`.
fn read_bytes(fields: &mut Fields<'_>, limit: usize, out: &mut [u8]) -> Result<(), Rule> {
    let mut list = List::parse(fields, out.len())?;
    let mut values = [0; MAP_LEN];
    for bytes in out.chunks_mut(MAP_LEN) {
        read_under(&mut list, limit, &mut values[..bytes.len()])?;
        bytes.iter_mut().zip(&values).for_each(|(byte, &value)| *byte = value as u8);
    }
    Ok(())
}

fn read_under(list: &mut List<'_>, limit: usize, out: &mut [u32]) -> Result<(), Rule> {
    list.read(out)?;
    Rule::N3.require(out.iter().all(|&value| value < limit as u32))
}
