//! Finds the template of a block's names, and stores its fields.
//!
//! The names are consumed together from the left: what they all start with is a literal, and what comes
//! next is a field.

use apexz_core::low_level::dense::reads::{MAX_DIGITS, MAX_FIELDS};

use crate::entropy::{BitWriter, push_leb, push_list};

/// Appends `bytes` with their size.
pub(super) fn push_string(out: &mut Vec<u8>, bytes: &[u8]) {
    push_leb(out, bytes.len() as u32);
    out.extend_from_slice(bytes);
}

/// Buffers for one field at a time.
#[derive(Default)]
pub(super) struct NameWriter {
    /// The numbers, or the offsets in the pool.
    values: Vec<u32>,
    /// The characters that the field takes of each name.
    sizes: Vec<u32>,
    pool: Vec<u8>,
    /// A hash table of the names, by the text of their field.
    seen: Vec<u32>,
}

impl NameWriter {
    /// Appends `names`, of which there is at least one. It uses them up.
    pub(super) fn write(&mut self, names: &mut [&[u8]], out: &mut Vec<u8>) {
        let last_literal = take_suffix(names);
        let count_at = out.len();
        out.push(0);
        loop {
            let literal = take_prefix(names);
            if names.iter().all(|name| name.is_empty()) {
                return push_string(out, &[literal, last_literal].concat());
            }
            push_string(out, literal);
            out[count_at] += 1;
            let is_last = usize::from(out[count_at]) == MAX_FIELDS;
            if !is_last && let Some(least_digits) = self.find_numbers(names) {
                out.push(least_digits);
                push_list(out, &self.values);
            } else {
                self.find_text(names, is_last);
                self.write_text(names, out);
            }
            names
                .iter_mut()
                .zip(&self.sizes)
                .for_each(|(name, &size)| *name = &name[size as usize..]);
        }
    }

    /// If each name starts with a number, and one form writes them all, notes them and returns it.
    fn find_numbers(&mut self, names: &[&[u8]]) -> Option<u8> {
        self.values.clear();
        self.sizes.clear();
        let (mut fewest, mut most_padded) = (usize::MAX, 0);
        for name in names {
            let (mut value, mut size) = (0u32, 0);
            while let Some(digit @ 0..10) = name.get(size).map(|char| char.wrapping_sub(b'0')) {
                (value, size) = (value.wrapping_mul(10).wrapping_add(digit.into()), size + 1);
            }
            if size > MAX_DIGITS {
                // A long number is cut so that its last field is full.
                size = (size - 1) % MAX_DIGITS + 1;
                value = name[..size]
                    .iter()
                    .fold(0, |value, digit| 10 * value + u32::from(digit - b'0'));
            } else if size == 0
                || name.get(size).is_some_and(|&char| is_hex_letter(char)) && names.len() < 16
            {
                return None;
            }
            fewest = fewest.min(size);
            most_padded = most_padded.max(if name[0] == b'0' { size } else { 0 });
            self.values.push(value);
            self.sizes.push(size as u32);
        }
        (most_padded <= fewest).then_some(fewest as u8)
    }

    /// Notes the word that each name starts with. If what follows differs, the field takes the rest.
    fn find_text(&mut self, names: &[&[u8]], is_last: bool) {
        let word_len =
            |name: &&[u8]| name.iter().take_while(|char| char.is_ascii_alphanumeric()).count();
        self.sizes.clear();
        self.sizes.extend(names.iter().map(|name| word_len(name) as u32));
        let separator = names[0].get(self.sizes[0] as usize);
        if is_last
            || names
                .iter()
                .zip(&self.sizes)
                .any(|(name, &size)| name.get(size as usize) != separator)
        {
            self.sizes.iter_mut().zip(names).for_each(|(size, name)| *size = name.len() as u32);
        }
    }

    fn write_text(&mut self, names: &[&[u8]], out: &mut Vec<u8>) {
        self.fill_pool(names);
        let mut ranks = [0; 256];
        self.pool.iter().for_each(|&char| ranks[usize::from(char)] = 1);
        let letters: Vec<u8> =
            (0..=u8::MAX).filter(|&char| ranks[usize::from(char)] != 0).collect();
        letters.iter().zip(0..=u8::MAX).for_each(|(&char, rank)| ranks[usize::from(char)] = rank);
        out.push(0);
        push_leb(out, self.pool.len() as u32);
        out.push((letters.len() - 1) as u8);
        out.extend_from_slice(&letters);
        let (mut bits, width) = (BitWriter::new(out), letters.len().next_power_of_two().ilog2());
        self.pool.iter().for_each(|&char| bits.push(ranks[usize::from(char)].into(), width));
        bits.finish();
        push_list(out, &self.values);
        push_list(out, &self.sizes);
    }

    /// Puts the texts in the pool, most of them once, and notes their offsets.
    fn fill_pool(&mut self, names: &[&[u8]]) {
        let text = |i: usize| &names[i][..self.sizes[i] as usize];
        let slots = (4 * names.len()).next_power_of_two();
        self.seen.clear();
        self.seen.resize(slots, 0);
        self.pool.clear();
        self.values.clear();
        for i in 0..names.len() {
            let hash = twox_hash::XxHash3_64::oneshot(text(i)) as usize;
            let earlier = std::mem::replace(&mut self.seen[hash & (slots - 1)], i as u32) as usize;
            if earlier < i && text(earlier) == text(i) {
                self.values.push(self.values[earlier]);
            } else {
                self.values.push(self.pool.len() as u32);
                self.pool.extend_from_slice(text(i));
            }
        }
    }
}

/// Among few names, a hexadecimal word may well start with a digit in all.
fn is_hex_letter(char: u8) -> bool {
    matches!(char, b'a'..=b'f')
}

/// Takes off what all `names` start with, short of a number that goes on differently.
fn take_prefix<'a>(names: &mut [&'a [u8]]) -> &'a [u8] {
    let mut prefix = names[0];
    for name in &names[1..] {
        if !name.starts_with(prefix) {
            prefix = &prefix[..prefix.iter().zip(*name).take_while(|(a, b)| a == b).count()];
        }
    }
    if names.iter().any(|name| name.get(prefix.len()).is_some_and(u8::is_ascii_digit)) {
        prefix = &prefix
            [..prefix.len() - prefix.iter().rev().take_while(|char| char.is_ascii_digit()).count()];
    }
    names.iter_mut().for_each(|name| *name = &name[prefix.len()..]);
    prefix
}

/// Takes off what all `names` end with, from its first separator on.
fn take_suffix<'a>(names: &mut [&'a [u8]]) -> &'a [u8] {
    let mut suffix = names[0];
    for name in &names[1..] {
        if !name.ends_with(suffix) {
            let same =
                suffix.iter().rev().zip(name.iter().rev()).take_while(|(a, b)| a == b).count();
            suffix = &suffix[suffix.len() - same..];
        }
    }
    suffix = &suffix[suffix.iter().take_while(|char| char.is_ascii_alphanumeric()).count()..];
    names.iter_mut().for_each(|name| *name = &name[..name.len() - suffix.len()]);
    suffix
}
