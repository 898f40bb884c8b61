//! The judge of a block of planes.

use super::parts::{MAX_VALUES, ROTATED, SEGMENT_LEN};
use crate::dense::cursor::{Cursor, Verdict, require};
use crate::dense::rans;

pub(super) fn block(payload: &[u8], len: usize) -> Verdict<Vec<u8>> {
    let mut cursor = Cursor::new(payload, "J1");
    let layout = cursor.int(1)? as u8;
    let (width, deltas, is_rotated) = (1 << (layout % 4), layout / 4 % 4, layout & ROTATED != 0);
    let n = len / width;
    require(layout < 32 && !(is_rotated && deltas > 0), "J2")?;
    require(n * width == len && n <= MAX_VALUES, "J2")?;
    let strides = (0..deltas).map(|_| cursor.leb(32)).collect::<Verdict<Vec<_>>>()?;
    require(strides.iter().all(|stride| (1..n).contains(stride)), "J2")?;

    let mut numbers = vec![0u64; n];
    for p in 0..width {
        let bytes = plane(cursor.sized(32)?, n)?;
        (0..n).for_each(|i| numbers[i] |= u64::from(bytes[i]) << (8 * p));
    }
    require(cursor.rest.is_empty(), "J1")?;

    // What a sum leaves above the width never reaches the bytes below, and is dropped at the end.
    for number in &mut numbers {
        if is_rotated {
            *number = *number >> 1 | (*number & 1) << (8 * width - 1);
        } else if deltas > 0 {
            *number = number.wrapping_sub(0x8080_8080_8080_8080);
        }
    }
    for stride in strides {
        (stride..n).for_each(|i| numbers[i] = numbers[i].wrapping_add(numbers[i - stride]));
    }
    Ok(numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(width)).collect())
}

fn plane(stored: &[u8], n: usize) -> Verdict<Vec<u8>> {
    require((1..=n).contains(&stored.len()), "J1")?;
    match stored {
        _ if stored.len() == n => Ok(stored.to_vec()),
        &[byte] => Ok(vec![byte; n]),
        _ => coded(stored, n),
    }
}

fn coded(stored: &[u8], n: usize) -> Verdict<Vec<u8>> {
    let mut cursor = Cursor::new(stored, "J3");
    let slots = rans::table(&mut cursor, "J3")?;
    require(!rans::has_one_symbol(&slots), "J3")?;

    let (mut cursor, mut out) = (Cursor::new(cursor.rest, "J4"), Vec::new());
    let counts = (0..n.div_ceil(SEGMENT_LEN)).map(|_| cursor.int(2));
    for count in counts.collect::<Verdict<Vec<_>>>()? {
        let (states, words) = (cursor.take(128)?, cursor.take(2 * count)?);
        out.extend(rans::decode(&slots, states, words, SEGMENT_LEN.min(n - out.len()), "J4")?);
    }
    require(cursor.rest.is_empty(), "J4").map(|()| out)
}
