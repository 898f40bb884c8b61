//! A random reference and haplotypes of it, of which any part can be made again.
//!
//! Member 0 is the reference. A haplotype differs from it about once in 1,000 bases, at sites that
//! the haplotypes share. Each stretch is cut or filled to the reference's length, so that a base is
//! found without making those before it.

use std::io::{self, Read};

use rand::rngs::SmallRng;
use rand::{Rng, RngCore, SeedableRng};

const CONTIGS: u64 = 24;
const WIDTH: usize = 60;
const STRETCH: usize = 1024 * WIDTH;
const MEAN_GAP: usize = 250;
const CARRIERS: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct Genome {
    pub member: u64,
    /// The stretches of each contig.
    stretches: u64,
}

impl Genome {
    pub fn new(member: u64, bases: u64) -> Self {
        Self { member, stretches: bases.div_ceil(CONTIGS * STRETCH as u64) }
    }

    pub fn bases(self) -> u64 {
        CONTIGS * self.stretches * STRETCH as u64
    }

    /// `len` letters of a contig, from `start` on.
    pub fn letters(self, contig: u64, start: usize, len: usize) -> Vec<u8> {
        let first = contig * self.stretches + (start / STRETCH) as u64;
        let letters = (first..).flat_map(|number| self.stretch(number));
        letters.skip(start % STRETCH).take(len).collect()
    }

    pub fn fasta(self) -> Fasta {
        Fasta { genome: self, next: 0, text: io::Cursor::default() }
    }

    fn stretch(self, number: u64) -> Vec<u8> {
        let mut shared = SmallRng::seed_from_u64(number);
        let mut reference = vec![0; STRETCH];
        for letters in reference.as_chunks_mut::<32>().0 {
            let fours = shared.next_u64().to_le_bytes().map(|byte| FOURS[usize::from(byte)]);
            *letters = bytemuck::cast(fours);
        }
        if self.member == 0 {
            return reference;
        }
        let mut own = SmallRng::seed_from_u64(number | self.member << 40);
        let (mut letters, mut rest) = (Vec::with_capacity(2 * STRETCH), &reference[..]);
        while let Some((same, behind)) = rest.split_at_checked(shared.random_range(1..2 * MEAN_GAP))
        {
            letters.extend_from_slice(same);
            let other = FOURS[usize::from(shared.random::<u8>())];
            let (removed, added) = match shared.random_range(0..12) {
                0 => (shared.random_range(1..10), &other[..0]),
                1 => (0, &other[..]),
                _ => (1, &other[..1]),
            };
            rest = behind;
            if own.random_bool(CARRIERS) {
                letters.extend_from_slice(added);
                rest = behind.get(removed..).unwrap_or_default();
            }
        }
        letters.extend_from_slice(rest);
        letters.resize(STRETCH, b'A');
        letters
    }
}

/// The four letters that each byte stands for.
const FOURS: [[u8; 4]; 256] = {
    let (mut fours, mut i) = ([[0; 4]; 256], 0);
    while i < 1024 {
        fours[i / 4][i % 4] = b"ACGT"[(i / 4) >> (i % 4 * 2) & 3];
        i += 1;
    }
    fours
};

/// A genome's text, made as it is read.
pub struct Fasta {
    genome: Genome,
    /// The stretch that follows `text`.
    next: u64,
    text: io::Cursor<Vec<u8>>,
}

impl Read for Fasta {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        let (is_spent, each) =
            (self.text.position() == self.text.get_ref().len() as u64, self.genome.stretches);
        if is_spent && self.next < CONTIGS * each {
            self.text.set_position(0);
            let text = self.text.get_mut();
            text.clear();
            if self.next.is_multiple_of(each) {
                text.extend(format!(">chr{}\n", self.next / each + 1).bytes());
            }
            for line in self.genome.stretch(self.next).as_chunks::<WIDTH>().0 {
                text.extend_from_slice(line);
                text.push(b'\n');
            }
            self.next += 1;
        }
        self.text.read(buf)
    }
}
