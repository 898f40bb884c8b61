//! The judge of a block of bytes.

use crate::dense::cursor::{Cursor, Verdict, require};
use crate::dense::rans;

/// The most that the decoded pieces of a segment of `size` bytes may hold.
pub(super) fn room(size: usize) -> usize {
    (size + size / 64).min(131_072)
}

pub(super) fn block(payload: &[u8], len: usize) -> Verdict<Vec<u8>> {
    if payload.len() == len {
        return Ok(payload.to_vec());
    }
    let (mut cursor, mut out) = (Cursor::new(payload, "Y1"), Vec::new());
    while out.len() < len {
        segment(&mut cursor, &mut out, len)?;
    }
    require(cursor.rest.is_empty(), "Y1").map(|()| out)
}

fn segment(cursor: &mut Cursor<'_>, out: &mut Vec<u8>, len: usize) -> Verdict<()> {
    let mut head = [0; 11];
    for number in &mut head {
        *number = cursor.leb(28)?;
    }
    let [size, literals, distances, lengths, commands, stored @ ..] = head;
    let left = len - out.len();
    require(size == left || (4096..left).contains(&size), "Y2")?;
    require(literals + 3 * distances + lengths + commands <= room(size), "Y3")?;
    require(commands > 0 || [literals, distances, lengths] == [size, 0, 0], "Y4")?;

    let mut pieces: [Vec<u8>; 6] = Default::default();
    let decoded = [literals, distances, distances, distances, lengths, commands];
    for (i, len) in decoded.into_iter().enumerate() {
        require(stored[i] <= len && (stored[i] > 0 || len == 0), "Y5")?;
        pieces[i] = match cursor.take(stored[i])? {
            bytes if bytes.len() == len => bytes.to_vec(),
            &[byte] => vec![byte; len],
            body => coded(body, len)?,
        };
    }
    if commands == 0 {
        out.extend(&pieces[0]);
        return Ok(());
    }
    run(&pieces, out.len() + size, out)
}

fn coded(body: &[u8], len: usize) -> Verdict<Vec<u8>> {
    let mut cursor = Cursor::new(body, "Y6");
    let (slots, states) = (rans::table(&mut cursor, "Y6")?, cursor.take(128)?);
    require(2 * cursor.int(4)? == cursor.rest.len(), "Y6")?;
    rans::decode(&slots, states, cursor.rest, len, "Y6")
}

/// Runs the commands until `out` has `end` bytes.
fn run(pieces: &[Vec<u8>; 6], end: usize, out: &mut Vec<u8>) -> Verdict<()> {
    let [mut lit, mut low, mut middle, mut high, mut len, mut cmd] =
        pieces.each_ref().map(|piece| Cursor::new(piece, "Y7"));
    let mut remembered = vec![1, 2, 4, 8];
    while out.len() < end {
        let command = cmd.int(1)?;
        let (distance, length) = match command {
            0x00..=0x7F => {
                out.extend(lit.take(command + 1)?);
                continue;
            }
            0xFF => {
                remembered = vec![1, 2, 4, 8];
                continue;
            }
            0x80..=0xBF => {
                let more = if command % 16 == 15 { len.leb(31)? } else { 0 };
                (remembered.remove(command / 16 % 4), 6 + command % 16 + more)
            }
            _ => {
                let more = if command == 0xFE { len.leb(31)? } else { command - 0xC0 };
                (low.int(1)? + 256 * middle.int(1)? + 65536 * high.int(1)?, 6 + more)
            }
        };
        remembered.insert(0, distance);
        remembered.truncate(4);
        require((1..=out.len()).contains(&distance) && out.len() + length <= end, "Y7")?;
        (0..length).for_each(|_| out.push(out[out.len() - distance]));
    }
    require(out.len() == end, "Y7")
}
