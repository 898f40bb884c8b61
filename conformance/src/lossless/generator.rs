//! Writes valid archives that our encoders would never write: every choice of the format is drawn
//! at random. It shares no code with the product.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use super::parts::{self, RANS, RAW, Rans};
use crate::bytes::{ints, leb};
use crate::draw::Draw;

/// The parts of the format to draw from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// All of version 2.
    Default,
    /// Version 2 without zstd frames.
    Open,
    /// Version 3.
    Fast,
}

/// An archive of about `size` bytes, and its original.
pub fn generate(seed: u64, kind: Kind, size: usize) -> (Vec<u8>, Vec<u8>) {
    let mut rng = SmallRng::seed_from_u64(seed);
    let alphabets: [&[u8]; 4] = [b"ACGT", b"AAACCGGTTacgtN\n", b"N", b"etaoin shrdlu\0\xFF"];
    let alphabet = alphabets[rng.random_range(0..4)];
    let mut generator = Generator { rng, kind, alphabet };
    let (size, block_size) =
        (size / 2 + generator.below(size) + 1, size / 8 + generator.below(size) + 1);
    let lens: Vec<usize> =
        (0..size).step_by(block_size).map(|at| block_size.min(size - at)).collect();
    let mut original = Vec::new();
    let rest = match kind {
        Kind::Fast => generator.fast(&lens, &mut original),
        _ => generator.streams(&lens, &mut original),
    };
    let version = if kind == Kind::Fast { 3 } else { 2 };
    ([parts::header(version, &original, block_size), rest].concat(), original)
}

fn repeat(out: &mut Vec<u8>, distance: usize, length: usize) {
    (0..length).for_each(|_| out.push(out[out.len() - distance]));
}

struct Generator {
    rng: SmallRng,
    kind: Kind,
    alphabet: &'static [u8],
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.rng.below(limit)
    }

    fn up_to(&mut self, most: usize) -> usize {
        self.rng.up_to(most)
    }

    fn letters(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| *self.alphabet.choose(&mut self.rng).expect("not empty")).collect()
    }

    /// Bytes that readers must ignore; mostly none.
    fn slack(&mut self) -> Vec<u8> {
        let count = if self.below(4) == 0 { self.below(20) } else { 0 };
        (0..count).map(|_| self.rng.random()).collect()
    }

    /// Appends a LEB, now and then padded.
    fn leb(&mut self, out: &mut Vec<u8>, value: usize, most_bytes: usize) {
        let least_len = if self.below(50) == 0 { 1 + self.below(most_bytes) } else { 1 };
        out.extend(leb(value, least_len));
    }

    /// Version 2 from byte 36.
    fn streams(&mut self, lens: &[usize], original: &mut Vec<u8>) -> Vec<u8> {
        let (mut streams, mut table): ([Vec<u8>; 4], _) = (Default::default(), Vec::new());
        for &len in lens {
            let starts = streams.each_ref().map(Vec::len);
            original.extend(self.block(len, &mut streams));
            streams[1..].iter_mut().for_each(|stream| stream.extend(self.slack()));
            table.extend(ints(
                8,
                starts.into_iter().chain((0..4).map(|i| streams[i].len() - starts[i])),
            ));
        }
        let stored = [0, 1, 2, 3].map(|i| {
            let stream =
                if i == 0 { self.literals(&streams[i]) } else { self.tokens(&streams[i], false) };
            [stream, self.slack()].concat()
        });
        [ints(8, stored.each_ref().map(Vec::len)), table, stored.concat()].concat()
    }

    fn block(&mut self, len: usize, [lit, off, lens, cmd]: &mut [Vec<u8>; 4]) -> Vec<u8> {
        let (mut out, mut remembered) = (Vec::new(), vec![1, 2, 4, 8]);
        let literal_share = [3, 6, 98][self.below(3)];
        while out.len() < len {
            let (left, number) = (len - out.len(), self.below(4));
            if self.below(200) == 0 {
                cmd.push(0xFF);
                remembered = vec![1, 2, 4, 8];
            } else if left < 6 || out.is_empty() || self.below(literal_share + 6) < literal_share {
                let count = 1 + self.up_to(left.min(128) - 1);
                let letters = self.letters(count);
                cmd.push(count as u8 - 1);
                lit.extend(&letters);
                out.extend(letters);
            } else {
                let longest = if self.below(40) == 0 { 3000 } else { 70 };
                let extra = self.up_to((left - 6).min(longest));
                let is_repeat = remembered[number] <= out.len() && self.below(3) == 0;
                let distance = if is_repeat {
                    remembered.remove(number)
                } else {
                    1 + self.up_to(out.len() - 1)
                };
                remembered.insert(0, distance);
                remembered.truncate(4);
                let (command, long) = match is_repeat {
                    true => (0x80 + 16 * number + extra.min(15), extra.checked_sub(15)),
                    false if extra < 62 && self.below(20) != 0 => (0xC0 + extra, None),
                    false => (0xFE, Some(extra)),
                };
                cmd.push(command as u8);
                long.into_iter().for_each(|long| self.leb(lens, long, 5));
                if !is_repeat {
                    self.leb(off, distance, 5);
                }
                repeat(&mut out, distance, 6 + extra);
            }
        }
        out
    }

    fn tokens(&mut self, data: &[u8], is_old: bool) -> Vec<u8> {
        let units = if is_old { 0 } else { self.below(4) };
        let coded = |chunk: &[u8]| match self.below(if self.kind == Kind::Open { 2 } else { 3 }) {
            0 => (RAW, chunk.to_vec()),
            1 => (RANS, self.rans(chunk)),
            _ => (0, self.frame(chunk)),
        };
        let chunks = data.chunks(if units == 0 { 512 << 10 } else { units * 4096 }).map(coded);
        parts::token_stream(data.len(), units, &chunks.collect::<Vec<_>>())
    }

    fn literals(&mut self, data: &[u8]) -> Vec<u8> {
        let layout = if self.kind == Kind::Open { 7 } else { [0, 4, 6, 7, 7, 7][self.below(6)] };
        let chunk_len = match layout {
            0 => return self.tokens(data, true),
            4 => data.len().div_ceil(4),
            _ => 65536 + 4096 * self.below(3),
        };
        let body = |chunk| if layout == 7 { self.tagged(chunk) } else { self.frame(chunk) };
        let mut bodies: Vec<_> = data.chunks(chunk_len).map(body).collect();
        if layout == 4 {
            bodies.resize(4, Vec::new());
        }
        parts::literal_stream(layout, data.len(), chunk_len, &bodies)
    }

    fn tagged(&mut self, chunk: &[u8]) -> Vec<u8> {
        let mode = if self.kind == Kind::Open {
            2 + self.below(2)
        } else {
            [0, 1, 1, 2, 3, 200][self.below(6)]
        };
        let body = match mode {
            1 | 2 => self.pack(chunk, mode == 2),
            3 => self.piece(chunk),
            _ => self.frame(chunk),
        };
        [vec![mode as u8], body].concat()
    }

    fn pack(&mut self, chunk: &[u8], is_open: bool) -> Vec<u8> {
        let (mut bases, mut case) =
            (vec![0; chunk.len().div_ceil(4)], vec![0; chunk.len().div_ceil(8)]);
        let (mut runs, mut gaps, mut values, mut last) = (vec![0], Vec::new(), Vec::new(), 0);
        for (i, &byte) in chunk.iter().enumerate() {
            let code =
                b"ACGTacgt".iter().position(|&base| base == byte).filter(|_| self.below(500) != 0);
            if code.is_none() {
                if is_open {
                    self.leb(&mut gaps, i - last, 5)
                } else {
                    gaps.extend(ints(4, [i - last]))
                }
                values.push(byte);
                last = i;
            }
            let code = code.unwrap_or_else(|| self.below(8));
            bases[i / 4] |= (code as u8 & 3) << (6 - i % 4 * 2);
            case[i / 8] |= (code as u8 / 4) << (7 - i % 8);
            if runs.len() % 2 == code / 4 {
                runs.push(0);
            }
            *runs.last_mut().expect("not empty") += 1;
        }
        let mut head = vec![values.len()];
        if is_open {
            case.clear();
            runs.into_iter().for_each(|run| self.leb(&mut case, run, 5));
            head.extend([case.len(), gaps.len()]);
        }
        let coded = [bases, case, gaps, values].map(|part| match is_open || part.is_empty() {
            true => self.piece(&part),
            false => self.frame(&part),
        });
        let slack = if is_open { Vec::new() } else { self.slack() };
        [parts::pack(&head, &coded), slack].concat()
    }

    fn piece(&mut self, data: &[u8]) -> Vec<u8> {
        match self.below(2) {
            _ if data.is_empty() => Vec::new(),
            0 => [&[0], data].concat(),
            _ => [vec![1], self.rans(data)].concat(),
        }
    }

    fn frame(&mut self, data: &[u8]) -> Vec<u8> {
        use zstd_safe::CParameter::{ChecksumFlag, CompressionLevel, ContentSizeFlag};
        let (mut context, level) = (zstd_safe::CCtx::create(), self.rng.random_range(-3..13));
        for parameter in [
            CompressionLevel(level),
            ChecksumFlag(self.rng.random()),
            ContentSizeFlag(self.rng.random()),
        ] {
            context.set_parameter(parameter).expect("a valid parameter");
        }
        let mut frame = Vec::with_capacity(zstd_safe::compress_bound(data.len()));
        context.compress2(&mut frame, data).expect("room for any frame");
        frame
    }

    fn rans(&mut self, data: &[u8]) -> Vec<u8> {
        let mut frequency = [0; 256];
        data.iter().for_each(|&byte| frequency[usize::from(byte)] = 1);
        while let left @ 1.. = 4096 - frequency.iter().sum::<usize>() {
            frequency[usize::from(data[self.below(data.len())])] += 1 + self.up_to(left - 1);
        }
        let occurring: Vec<_> = (0..=255).zip(frequency).filter(|&(_, f)| f > 0).collect();
        let mut body = Rans::new(data, &occurring);
        for ((_, stored), (_, frequency)) in body.table.iter_mut().zip(occurring) {
            stored.clear();
            self.leb(stored, frequency, 3);
        }
        body.bytes()
    }

    /// Version 3 from byte 36.
    fn fast(&mut self, lens: &[usize], original: &mut Vec<u8>) -> Vec<u8> {
        let (min_match, mut blocks) = (4 + self.up_to(28), Vec::new());
        for &len in lens {
            let (mut out, mut tokens, mut extensions, mut literals) =
                (vec![], vec![], vec![], vec![]);
            let mut extend = |sum: usize| {
                extensions.extend([vec![255; sum / 255], vec![(sum % 255) as u8]].concat())
            };
            while let Some(room) = len.checked_sub(out.len().max(64) + min_match)
                && self.below(1000) != 0
            {
                let longest = if self.below(20) == 0 { 600 } else { 70 };
                let count = 64usize.saturating_sub(out.len()) + self.up_to(room.min(longest));
                literals.extend(self.letters(count));
                out.extend(&literals[literals.len() - count..]);
                let length = min_match + self.up_to((len - out.len() - min_match).min(longest));
                let distance = self.up_to(out.len() - 64);
                let is_long = length >= 63 + min_match || length >= 65 && self.below(2) == 0;
                count
                    .checked_sub(63)
                    .into_iter()
                    .chain(is_long.then(|| length - 65))
                    .for_each(&mut extend);
                tokens.push(
                    distance << 12
                        | if is_long { 63 } else { length - min_match } << 6
                        | count.min(63),
                );
                repeat(&mut out, distance + 64, length);
            }
            let tail = self.letters(len - out.len());
            extensions.extend(self.slack());
            let head = ints(4, [tokens.len(), extensions.len(), tail.len()]);
            blocks.push(
                [head, ints(4, tokens), extensions, literals, tail.clone(), self.letters(64)]
                    .concat(),
            );
            original.extend([out, tail].concat());
        }
        parts::fast_body(min_match, &blocks)
    }
}
