//! The rANS encoder.

use apexz_core::lossless::format::rans::{LANES, MIN_STATE, SCALE_BITS, SLOTS};

use super::emit::push_leb;

/// Appends the body for `data`, which is not empty.
pub(super) fn encode(data: &[u8], out: &mut Vec<u8>) {
    let mut counts = [0u64; 256];
    data.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let spare = (SLOTS - counts.iter().filter(|&&count| count > 0).count()) as u64;
    let mut slots = counts.map(|n| (n.min(1) + n * spare / data.len() as u64) as u32);
    let commonest = (0..256).max_by_key(|&symbol| counts[symbol]).unwrap_or(0);
    slots[commonest] += SLOTS as u32 - slots.iter().sum::<u32>();

    out.extend(slots.chunks(8).map(|s| s.iter().rfold(0, |bits, &n| bits << 1 | u8::from(n > 0))));
    slots.iter().filter(|&&n| n > 0).for_each(|&n| push_leb(out, n));
    let bases: [u32; 256] = std::array::from_fn(|symbol| slots[..symbol].iter().sum());
    let (mut states, mut words) = ([MIN_STATE; LANES], Vec::new());
    for (i, &byte) in data.iter().enumerate().rev() {
        let (state, frequency) = (&mut states[i % LANES], slots[usize::from(byte)]);
        if *state >> 20 >= frequency {
            words.push(*state as u16);
            *state >>= 16;
        }
        *state = ((*state / frequency) << SCALE_BITS) + *state % frequency + bases[byte as usize];
    }
    out.extend(states.iter().flat_map(|state| state.to_le_bytes()));
    out.extend((words.len() as u32).to_le_bytes());
    out.extend(words.iter().rev().flat_map(|word| word.to_le_bytes()));
}
