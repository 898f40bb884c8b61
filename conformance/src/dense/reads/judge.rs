//! The judge of a block of reads and of its tables.

use super::layout::{self, Cell, Field, Head, Model, PACKED, PAIRS, SINGLES, Track};
use crate::dense::cursor::{Cursor, Verdict, require};
use crate::dense::list::{self, read_bits, value_of};

pub(super) fn tables(payload: &[u8]) -> Verdict<[Model; 2]> {
    let cursor = &mut Cursor::new(payload, "N1");
    let models = [model(cursor)?, model(cursor)?];
    require(cursor.rest.is_empty(), "N1").map(|()| models)
}

fn model(cursor: &mut Cursor<'_>) -> Verdict<Model> {
    let (coding, count) = (cursor.int(1)? as u8, cursor.int(1)?);
    require(matches!((coding, count), (PACKED, 4) | (SINGLES, 2..=128) | (PAIRS, 2..=8)), "N3")?;
    let mut model = Model { coding, letters: cursor.take(count)?.to_vec(), ..Model::default() };
    require(model.letters.is_ascii(), "N3")?;
    if coding == PACKED {
        return Ok(model);
    }
    let [tables, contexts, classes] = [cursor.int(1)?, cursor.int(1)?, cursor.int(1)?];
    require((1..=32).contains(&tables) && (1..=32).contains(&contexts), "N3")?;
    require((1..=128).contains(&(classes * contexts)), "N3")?;
    let mut under = |limit: usize, n: usize| {
        let values = list::read(cursor, n)?;
        require(values.iter().all(|&value| (value as usize) < limit), "N3").map(|()| values)
    };
    model.class = under(classes, 512)?;
    model.map = under(tables, classes * contexts)?;
    model.freq = under(1024, tables * model.symbols())?;
    model.next = under(contexts, tables * model.symbols())?;
    let mut rows = model.freq.chunks(model.symbols());
    require(rows.all(|row| row.iter().sum::<u32>() == 1024), "N3")?;
    Ok(Model { tables, contexts, classes, ..model })
}

pub(super) fn block(shared: &[u8], payload: &[u8], len: usize) -> Verdict<Vec<u8>> {
    let (models, cursor) = (tables(shared)?, &mut Cursor::new(payload, "N1"));
    let head = head(cursor, len)?;
    let stored = [track(cursor, &models[0], len)?, track(cursor, &models[1], len)?];
    require(stored[0].count + stored[1].count <= len, "N4")?;
    let window = head.window(len);
    require(window.ends == [Some(0), Some(head.lengths.len() - 1)], "N5")?;
    require((0..2).all(|i| stored[i].count == window.tracks[i].records.len()), "N6")?;

    let is_coded = models.iter().any(|model| model.coding != PACKED);
    let states = (0..if is_coded { 32 } else { 0 }).map(|_| cursor.int(4));
    let mut states = states.collect::<Verdict<Vec<_>>>()?;
    require(states.iter().all(|&state| state >= 65536), "N10")?;
    let (words, mut tracks) = (&mut Cursor::new(cursor.rest, "N10"), Vec::new());
    for ((model, stored), track) in models.iter().zip(stored).zip(&window.tracks) {
        let mut values = match model.coding {
            PACKED => {
                stored.ranks.chunks(2).map(|it| model.letters[value_of(it) as usize]).collect()
            }
            _ => symbols(model, track, &mut states, words)?,
        };
        stored.runs.into_iter().for_each(|(place, byte)| values[place].fill(byte));
        tracks.push(values.into_iter());
    }
    require(words.rest.is_empty(), if is_coded { "N10" } else { "N1" })?;
    require(states.iter().all(|&state| state == 65536), "N10")?;

    let byte = |cell| match cell {
        Cell::Byte(byte) => byte,
        Cell::Value(track) => tracks[track].next().expect("the counts are equal"),
    };
    Ok(window.cells.into_iter().map(byte).chain(head.tail).collect())
}

fn head(cursor: &mut Cursor<'_>, len: usize) -> Verdict<Head> {
    let mut head = Head {
        skip: cursor.leb(32)?,
        lengths: vec![cursor.leb(32)? as u32],
        styles: vec![cursor.leb(32)? as u32],
        first_name: cursor.sized(32)?.to_vec(),
        tail: cursor.sized(32)?.to_vec(),
        ..Head::default()
    };
    let later = cursor.leb(32)?;
    require(later <= len && head.first_name.len() <= len && head.tail.len() < len, "N4")?;
    if later > 0 {
        head.lengths.extend(list::read(cursor, later)?);
        head.styles.extend(list::read(cursor, later)?);
        names(cursor, &mut head, later, len)?;
    }
    require(head.lengths.iter().all(|&length| length < 1 << 20), "N4")?;
    require(head.styles.iter().all(|&style| style < 1 << 22), "N4")?;
    Ok(head)
}

fn names(cursor: &mut Cursor<'_>, head: &mut Head, later: usize, len: usize) -> Verdict<()> {
    let (fields, mut room) = (cursor.int(1)?, len);
    require(fields <= 32, "N7")?;
    let mut spend = |size: usize| room.checked_sub(size).map(|left| room = left).ok_or("N7");
    for _ in 0..fields {
        let literal = cursor.sized(32)?.to_vec();
        spend(literal.len())?;
        let field = match cursor.int(1)? as u8 {
            0 => {
                let (size, highest) = (cursor.leb(32)?, cursor.int(1)?);
                spend(size)?;
                let (letters, b) =
                    (cursor.take(highest + 1)?.to_vec(), layout::rank_bits(highest + 1));
                let bits = read_bits(cursor, size * b)?;
                let pool = (0..size).map(|i| value_of(&bits[i * b..][..b])).collect();
                let [offsets, sizes] = [list::read(cursor, later)?, list::read(cursor, later)?];
                require((0..later).all(|i| offsets[i] as usize + sizes[i] as usize <= size), "N8")?;
                Field::Text { letters, pool, offsets, sizes }
            }
            digits @ 1..=8 => {
                let values = list::read(cursor, later)?;
                require(values.iter().all(|&value| value < 100_000_000), "N8")?;
                Field::Number { digits, values }
            }
            _ => return Err("N7"),
        };
        head.template.push((literal, field));
    }
    head.last_literal = cursor.sized(32)?.to_vec();
    spend(head.last_literal.len())
}

/// The fields of a track.
struct Stored {
    count: usize,
    runs: Vec<(std::ops::Range<usize>, u8)>,
    ranks: Vec<bool>,
}

fn track(cursor: &mut Cursor<'_>, model: &Model, len: usize) -> Verdict<Stored> {
    let (count, run_count, mut runs) = (cursor.leb(32)?, cursor.leb(32)?, Vec::new());
    require(count <= len, "N4")?;
    require(run_count <= count, "N9")?;
    if run_count > 0 {
        let mut list = || list::read(cursor, run_count);
        let ([gaps, sizes, bytes], mut end) = ([list()?, list()?, list()?], 0);
        for i in 0..run_count {
            let start = end + gaps[i] as usize;
            end = start + sizes[i] as usize;
            require(end <= count && bytes[i] < 256, "N9")?;
            runs.push((start..end, bytes[i] as u8));
        }
    }
    let ranks = read_bits(cursor, if model.coding == PACKED { 2 * count } else { 0 })?;
    Ok(Stored { count, runs, ranks })
}

/// The values of a coded track, and those of its padding.
fn symbols(
    model: &Model,
    track: &Track,
    states: &mut [usize],
    words: &mut Cursor<'_>,
) -> Verdict<Vec<u8>> {
    let classes = model.classes_of(track);
    let (mut symbols, mut contexts) = (vec![0; classes.len()], [0; 32]);
    for (place, lane) in layout::turns(classes.len()) {
        let (state, slot) = (states[lane], states[lane] % 1024);
        let owner = model.owner(classes[place], contexts[lane], slot);
        let state = owner.freq * (state >> 10) + slot - owner.below;
        states[lane] = if state < 65536 { state << 16 | words.int(2)? } else { state };
        (symbols[place], contexts[lane]) = (owner.symbol, owner.next);
    }
    let (letters, w) = (&model.letters, usize::from(model.coding));
    let values =
        |s: usize| [letters[s % letters.len()], letters[s / letters.len()]].into_iter().take(w);
    Ok(symbols.into_iter().flat_map(values).collect())
}
