//! Writes a parsed block as version 2 commands or version 3 tokens.

use apexz_core::lossless::format::commands::{LONG_MATCH, MATCH, MAX_LITERALS, MIN_MATCH};
use apexz_core::lossless::format::fast;

/// Some literals, then a match.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sequence {
    pub(super) literals: u32,
    pub(super) len: u32,
    pub(super) distance: u32,
}

pub(super) fn push_leb(out: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

pub(super) fn commands(mut block: &[u8], sequences: &[Sequence], streams: &mut [Vec<u8>; 4]) {
    let [lit, off, len, cmd] = streams;
    let mut literals = |bytes: &[u8], cmd: &mut Vec<u8>| {
        lit.extend_from_slice(bytes);
        cmd.extend(bytes.chunks(MAX_LITERALS).map(|run| (run.len() - 1) as u8));
    };
    for sequence in sequences {
        literals(&block[..sequence.literals as usize], cmd);
        block = &block[(sequence.literals + sequence.len) as usize..];
        push_leb(off, sequence.distance);
        let extra = sequence.len - MIN_MATCH as u32;
        if extra < u32::from(LONG_MATCH - MATCH) {
            cmd.push(MATCH + extra as u8);
        } else {
            cmd.push(LONG_MATCH);
            push_leb(len, extra);
        }
    }
    literals(block, cmd);
}

pub(super) fn tokens(
    mut block: &[u8],
    sequences: &[Sequence],
    min_match: usize,
    out: &mut Vec<u8>,
) {
    let (mut tokens, mut extensions, mut literals) = (Vec::new(), Vec::new(), Vec::new());
    let mut field = |short: usize, extension: usize| {
        if short >= fast::ESCAPE {
            extensions.resize(extensions.len() + extension / 255, u8::MAX);
            extensions.push((extension % 255) as u8);
        }
        short.min(fast::ESCAPE) as u32
    };
    for sequence in sequences {
        let (count, len) = (sequence.literals as usize, sequence.len as usize);
        literals.extend_from_slice(&block[..count]);
        block = &block[count + len..];
        let token = field(count, count.saturating_sub(fast::ESCAPE))
            | field(len - min_match, len.saturating_sub(fast::LONG_MATCH)) << 6
            | (sequence.distance - fast::MIN_DISTANCE as u32) << 12;
        tokens.extend(token.to_le_bytes());
    }
    let head = [sequences.len(), extensions.len(), block.len()].map(|n| (n as u32).to_le_bytes());
    for part in [head.as_flattened(), &tokens, &extensions, &literals, block, &[0; fast::PADDING]] {
        out.extend_from_slice(part);
    }
}
