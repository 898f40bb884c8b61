//! Decodes a block of a field as plainly as its page reads.

use std::ops::Range;

use super::bits::Reader;
use super::model::{ESCAPE, Model, SLOTS};
use super::values::{self, LINEAR, LOG};
use super::walk::{Residuals, integers, passes};
use crate::bytes::number;
use crate::dense::cursor::{Cursor, Verdict, require};
use crate::dense::record::check;

pub(super) const RAW: usize = 0x80;
pub(super) const LANES: [usize; 4] = [0, 8, 16, 32];
pub(super) const LEAST_STATE: usize = 1 << 16;

pub(super) fn block(shared: &[u8], payload: &[u8], len: usize) -> Verdict<Vec<u8>> {
    let model = Model::read(shared)?;
    let (tiles, size, mut out) = (model.tiles(len)?, model.value_len(), vec![0; len]);
    let whole: usize = model.grid().iter().map(|axis| axis.1).product();
    for (number, (body, (tile_size, places))) in
        bodies(payload, tiles.len())?.into_iter().zip(tiles).enumerate()
    {
        let is_intact =
            payload[body.end..][..4] == tile_check(shared, number, &payload[body.clone()]);
        require(is_intact && body.len() <= 1 + whole * size, "V9")?;
        for (place, bits) in places.into_iter().zip(tile(&model, tile_size, &payload[body])?) {
            out[place * size..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
    }
    Ok(out)
}

/// Gives each tile of a block of `len` bytes the checksum of what it now holds, if they can be found.
pub(crate) fn seal(shared: &[u8], payload: &mut [u8], len: usize) {
    let tiles = Model::read(shared).and_then(|model| model.tiles(len));
    for (number, body) in
        tiles.and_then(|it| bodies(payload, it.len())).into_iter().flatten().enumerate()
    {
        let check = tile_check(shared, number, &payload[body.clone()]);
        payload[body.end..][..4].copy_from_slice(&check);
    }
}

pub(super) fn tile_check(shared: &[u8], tile: usize, body: &[u8]) -> [u8; 4] {
    check(number(&check(0, shared)) as usize + tile, body)
}

/// The bytes of an entry in the index of a block of `len` bytes.
pub(super) fn entry_len(len: usize) -> usize {
    (1..).find(|width| len >> (8 * width) == 0).expect("a length has few bytes")
}

/// Where the body of each of so many tiles lies.
fn bodies(payload: &[u8], tiles: usize) -> Verdict<Vec<Range<usize>>> {
    let (mut index, width) = (Cursor::new(payload, "V9"), entry_len(payload.len()));
    let (mut start, mut bodies) = (tiles * width, Vec::new());
    for _ in 0..tiles {
        let end = index.int(width)?;
        require(start + 5 <= end, "V9")?;
        bodies.push(start..end - 4);
        start = end;
    }
    require(start == payload.len(), "V9").map(|()| bodies)
}

/// The bits of each value.
fn tile(model: &Model, size: [usize; 3], body: &[u8]) -> Verdict<Vec<u64>> {
    let (cursor, count, value_len) =
        (&mut Cursor::new(body, "V11"), size.iter().product(), model.value_len());
    let mode = cursor.int(1)?;
    if mode == RAW {
        require(cursor.rest.len() == count * value_len, "V11")?;
        return Ok(cursor.rest.chunks(value_len).map(number).collect());
    }
    require(mode < if model.map == LINEAR { 16 } else { 64 }, "V10")?;
    let (mask, mut exceptions) = (read_mask(cursor, mode / 4 % 4, size)?, Vec::new());
    if !(mode / 4).is_multiple_of(4) {
        let marked = mask.iter().filter(|&&is_set| is_set).count();
        for _ in 0..cursor.leb(32)? {
            let (bits, len) = (cursor.int(value_len)? as u64, cursor.leb(32)? + 1);
            require(exceptions.len() + len <= marked, "V12")?;
            exceptions.extend(vec![bits; len]);
        }
        exceptions.resize(marked, cursor.int(value_len)? as u64);
    }
    let (signs, root) = (read_mask(cursor, mode / 16, size)?, cursor.leb(63)?);
    require(root <= model.top, "V10")?;
    let integers = match LANES[mode % 4] {
        0 => require(cursor.rest.is_empty(), "V11").map(|()| vec![root as i64; count])?,
        lanes => coded(model, (size, &mask), root as i64, lanes, cursor)?,
    };

    let (mut exceptions, sign_bit) = (exceptions.into_iter(), 1 << (8 * value_len - 1));
    let value = |i: usize| {
        let (v, sign) = (integers[i], if signs[i] { sign_bit } else { 0 });
        let y = match model.map {
            _ if mask[i] => return exceptions.next().expect("one for each") ^ sign,
            LINEAR => model.min + v as f64 * model.unit,
            LOG => {
                let z = values::power(model.log_origin + v as f64 * model.unit)
                    * if signs[i] { -1.0 } else { 1.0 };
                if z > model.min { z } else { model.min }
            }
            _ => return model.exact_origin as u64 + v as u64 + sign,
        };
        values::bits(
            model.element,
            values::round(model.element, if y < model.max { y } else { model.max }),
        )
    };
    Ok((0..count).map(value).collect())
}

/// How far back the bit is that bit `i` of a mask is compared with, in coding 2 or 3.
pub(super) fn reference(coding: usize, [x, y, _]: [usize; 3], i: usize) -> Option<usize> {
    i.checked_sub(if coding == 3 && i >= x * y { x * y } else { x })
}

fn read_mask(cursor: &mut Cursor<'_>, coding: usize, size: [usize; 3]) -> Verdict<Vec<bool>> {
    let (bits, count) = (&mut Reader::new(cursor), size.iter().product());
    match coding {
        0 => return Ok(vec![false; count]),
        1 => return (0..count).map(|_| Ok(bits.take(1)? == 1)).collect(),
        _ => {}
    }
    let (orders, mut mask) = ([bits.take(4)?, bits.take(4)?], Vec::new());
    for run in 0.. {
        let len = bits.golomb(orders[run % 2], "V12")? + usize::from(run > 0);
        require(mask.len() + len <= count, "V12")?;
        mask.resize(mask.len() + len, run % 2 == 1);
        if mask.len() == count {
            break;
        }
    }
    for i in 0..count {
        mask[i] ^= reference(coding, size, i).is_some_and(|before| mask[before]);
    }
    Ok(mask)
}

fn coded(
    model: &Model,
    tile: ([usize; 3], &[bool]),
    root: i64,
    lanes: usize,
    cursor: &mut Cursor<'_>,
) -> Verdict<Vec<i64>> {
    let runs: usize = passes(model, tile.0).iter().map(|pass| pass.runs()).sum();
    let flags = &mut Cursor::new(cursor.take(runs.div_ceil(8))?, "V11");
    let extra = &mut Cursor::new(cursor.sized(32)?, "V14");
    let states: Vec<usize> = (0..lanes).map(|_| cursor.int(4)).collect::<Verdict<_>>()?;
    require(states.iter().all(|&state| state >= LEAST_STATE), "V13")?;
    let tables = (0..model.tables.len()).map(|table| model.tokens(table)).collect();
    let words = Cursor::new(cursor.rest, "V13");
    let mut streams =
        Streams { tables, flags: Reader::new(flags), extra: Reader::new(extra), states, words };
    let integers = integers(model, tile, root, &mut streams)?;
    require(
        streams.words.rest.is_empty() && streams.states.iter().all(|&it| it == LEAST_STATE),
        "V13",
    )?;
    require(extra.rest.is_empty(), "V14").map(|()| integers)
}

struct Streams<'a, 'b> {
    tables: Vec<Vec<(i64, usize)>>,
    flags: Reader<'a, 'b>,
    extra: Reader<'a, 'b>,
    states: Vec<usize>,
    words: Cursor<'a>,
}

/// The token that owns `slot`, its first slot and its frequency.
pub(super) fn owner(table: &[(i64, usize)], slot: usize) -> (i64, usize, usize) {
    let mut first = 0;
    for &(token, frequency) in table {
        if slot < first + frequency {
            return (token, first, frequency);
        }
        first += frequency;
    }
    unreachable!("the frequencies add up to the slots")
}

impl Residuals for Streams<'_, '_> {
    fn flag(&mut self) -> Verdict<bool> {
        Ok(self.flags.take(1)? == 1)
    }

    fn next(&mut self, point: usize, table: usize) -> Verdict<(i64, i64)> {
        let lanes = self.states.len();
        let x = &mut self.states[point % lanes];
        let (token, first, frequency) = owner(&self.tables[table], *x % SLOTS);
        *x = frequency * (*x / SLOTS) + *x % SLOTS - first;
        if *x < LEAST_STATE {
            *x = *x * LEAST_STATE + self.words.int(2)?;
        }
        let residual = match token.abs() {
            ..32 => token,
            ESCAPE => {
                let (sign, width) = (1 - 2 * self.extra.take(1)? as i64, self.extra.take(6)?);
                sign * self.extra.take(width)? as i64
            }
            m => {
                let n = 4 + (m as usize - 32) / 2;
                token.signum() * (((2 + m % 2) << n) + self.extra.take(n)? as i64)
            }
        };
        Ok((token, residual))
    }
}
