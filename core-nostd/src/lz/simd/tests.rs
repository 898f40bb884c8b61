//! Each kernel against the plain loop, on random commands.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::Isa;
use crate::lz::commands::{
    Error, Input, LONG_MATCH, LONG_REPEAT, MATCH, MAX_LITERALS, PADDING, Progress, REPEAT, RESET,
};

const OUT_LEN: usize = 60_000;

fn push_leb(stream: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        stream.push(value as u8 | 0x80);
        value >>= 7;
    }
    stream.push(value as u8);
}

/// The four streams of valid commands that produce more than `OUT_LEN` bytes.
fn streams(rng: &mut SmallRng) -> [Vec<u8>; 4] {
    let (mut off, mut len, mut cmd) = (Vec::new(), Vec::new(), vec![REPEAT - 1; 16]);
    let longest = *[24, 64].choose(rng).unwrap();
    for i in 0..OUT_LEN as u32 / 4 {
        let byte = match rng.random_range(0..20) {
            0 => rng.random(),
            1..8 => rng.random_range(0..longest),
            8..13 => rng.random_range(REPEAT..MATCH),
            _ => MATCH + rng.random_range(0..longest),
        };
        cmd.push(byte);
        if (MATCH..RESET).contains(&byte) {
            let farthest = *[8, 100, 16 * MAX_LITERALS as u32 + i].choose(rng).unwrap();
            push_leb(&mut off, rng.random_range(1..=farthest));
        }
        if byte == LONG_MATCH
            || (REPEAT..MATCH).contains(&byte) && byte & LONG_REPEAT == LONG_REPEAT
        {
            push_leb(&mut len, rng.random_range(0..160));
        }
    }
    [rng.random_iter().take(2 * OUT_LEN).collect(), off, len, cmd]
}

/// The output, and how much of it the kernel produced.
fn decode(isa: Isa, streams: &[Vec<u8>; 4]) -> (Result<Vec<u8>, Error>, usize) {
    let padded = streams.each_ref().map(|stream| [stream, &[1; PADDING][..]].concat());
    let mut inputs = padded.each_ref().map(|padded| Input {
        padded,
        len: padded.len() - PADDING,
        used: 0,
        has_more: false,
    });
    let (mut progress, mut out) = (Progress::default(), vec![0; OUT_LEN]);
    super::commands(isa, &mut progress, &mut inputs, &mut out);
    let by_kernel = progress.produced;
    // The last command seldom ends with the output, and all before it count.
    let result = match progress.run(&mut inputs, &mut out, Input::number) {
        Ok(()) | Err(Error::Overrun) => Ok(out[..progress.produced].to_vec()),
        Err(error) => Err(error),
    };
    (result, by_kernel)
}

#[test]
fn kernels_agree_with_the_plain_loop() {
    for seed in 0..100 {
        let rng = &mut SmallRng::seed_from_u64(seed);
        let mut streams = streams(rng);
        for isa in Isa::available().skip(1) {
            let (result, by_kernel) = decode(isa, &streams);
            assert!(
                result.is_ok() && result == decode(Isa::PORTABLE, &streams).0,
                "{isa:?}, seed {seed}"
            );
            assert!(by_kernel > OUT_LEN - 4 * MAX_LITERALS, "{isa:?} gave up, seed {seed}");
        }
        for stream in [1, 2, 3, 0] {
            let at = rng.random_range(0..streams[stream].len() / 8);
            if rng.random() {
                streams[stream].truncate(at);
            } else {
                streams[stream][at] = rng.random();
            }
            let expected = decode(Isa::PORTABLE, &streams).0;
            for isa in Isa::available() {
                assert!(decode(isa, &streams).0 == expected, "{isa:?}, damaged, seed {seed}");
            }
        }
    }
}
