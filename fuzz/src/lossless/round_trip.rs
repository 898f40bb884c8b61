//! Drawn data, compressed with drawn options.

use std::io::Write;

use apexz::lossless::{Encoder, Options, Profile, compress, compress_bound, compress_stream};
use apexz::low_level::lossless::Tuning;
use apexz::low_level::{Isa, WithIsa};
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::read;
use crate::Target;
use crate::draw::{self, Draw};
use crate::reading::assert_same;

/// What is compressed comes back, and the archive depends on nothing but the data and the options.
pub const ROUND_TRIP: Target = Target { name: "round_trip", check, seeds: draw::random_seeds };

/// Past one chunk of literals.
const MAX_LEN: usize = 70_000;
/// Enough for several jobs, and so for threads.
const LARGE_LEN: usize = 5 << 19;

fn check(input: &[u8]) {
    let (draw, mut dice) = (&mut Draw::new(input), draw::dice(input));
    let (options, is_quick) = options(draw);
    let mut data = data(draw, draw::size_limit(&mut dice, 1500, MAX_LEN));
    if is_quick && !data.is_empty() && dice.random_ratio(1, 500) {
        let len = data.len();
        draw::repeat(&mut data, len, LARGE_LEN);
    }

    let file = compress(&data, &options.clone().threads(1)).expect("the options are valid");
    let bound = compress_bound(data.len() as u64, &options).expect("the options are valid");
    assert!(file.len() as u64 <= bound || crate::seal::section(&file, b"SEQI").is_some());
    let judged = apexz_conformance::lossless::judge(&file).expect("the judge accepts it");
    assert_same("the judge", &judged, &data);
    read::check_sound(&file, &data);

    let isa = Isa::available().choose(&mut dice).expect("there is the portable one");
    let (options, mut again) = (options.with_isa(isa).threads(3), Vec::new());
    match dice.random_range(0..8) {
        0 => drop(compress_stream(&data[..], &mut again, &options).expect("a stream")),
        1 => {
            let mut encoder = Encoder::new(&mut again, &options).expect("an encoder");
            let mut pieces = data.chunks(dice.random_range(1..=data.len() + 1));
            pieces.try_for_each(|piece| encoder.write_all(piece)).expect("it takes them");
            encoder.finish().expect("it finishes");
        }
        _ => again = compress(&data, &options).expect("a slice"),
    }
    assert_same(isa.name(), &again, &file);
}

/// Valid options, and whether they are quick enough for a large input.
fn options(draw: &mut Draw<'_>) -> (Options, bool) {
    let profile = draw.pick(&[Profile::Open, Profile::Default, Profile::Fast]);
    let is_fast = profile == Profile::Fast;
    let level = draw.within(1..=if is_fast { 8 } else { 9 });
    let mut options = Options::new().profile(profile).level(level as u8);
    options = options.trailer(draw.any()).sequence_index(draw.any());
    if draw.any() {
        options = options.block_size(4096 + draw.len(18) as u32);
    }
    let settings = draw.pick(&[0, 0, 1, 2, 4]);
    for _ in 0..settings {
        let setting = draw.within(0..=12);
        let mut number = |least, most| draw.within(least..=most) as u32;
        options = match setting {
            0 => options.token_chunk(4096 * number(1, 20)),
            1 => options.literal_chunk(4096 * number(16, 20)),
            2 => options.four_part_literals(true),
            3 => options.rans_tokens(true),
            4 => options.open_literals(true),
            5 => options.zstd_level(number(0, 17) as i32 - 5),
            6 => options.candidates(1 << number(0, 12)),
            7 => options.hash_bits(number(8, 18)),
            8 => options.hash_len(number(4, 32)),
            9 if is_fast => options.min_match(number(4, 32)),
            9 => options.min_match((number(6, 65_535) >> number(0, 12)).max(6)),
            10 => options.max_distance(1 + (number(0, 65_535) >> number(0, 15))),
            11 => options.skip_shift(number(0, 31)),
            _ => options.flatten(true),
        };
    }
    (options, level <= 2 && settings == 0)
}

/// Stretches of what the encoder tells apart: bases, reads, text, noise, runs and repeats.
pub(crate) fn data(draw: &mut Draw<'_>, most: usize) -> Vec<u8> {
    const ALPHABETS: [&[u8]; 6] =
        [b"ACGT", b"acgt", b"AACCGGTTacgtNn", b"FFFF:,#", b"etaoin shrdlu\n", b"\0\0\0\x01"];
    let (mut data, mut noise) = (Vec::new(), draw.noise());
    while !draw.is_spent() && data.len() < most {
        let (kind, len) = (draw.within(0..=7), (draw.len(10) * most / 1500).min(most - data.len()));
        let mut letters = |data: &mut Vec<u8>, alphabet: &[u8], len: usize| {
            data.extend((0..len).map(|_| alphabet.choose(&mut noise).expect("not empty")));
        };
        let end = data.len() + len;
        match kind {
            0 => data.extend(draw.bytes(len % 32)),
            1 => letters(&mut data, draw.pick(&ALPHABETS), len),
            2 => {
                let (alphabet, width) = (draw.pick(&ALPHABETS[..3]), 1 + draw.len(8));
                data.extend(b">chr\n");
                while data.len() < end {
                    letters(&mut data, alphabet, width);
                    data.push(b'\n');
                }
            }
            3 => {
                let width = 1 + draw.len(13).min(len);
                while data.len() < end {
                    data.extend(format!("@read.{}\n", data.len()).bytes());
                    letters(&mut data, ALPHABETS[0], width);
                    data.extend(b"\n+\n");
                    letters(&mut data, ALPHABETS[3], width);
                    data.push(b'\n');
                }
            }
            4 => {
                data.resize(end, 0);
                noise.fill(&mut data[end - len..]);
            }
            _ if data.is_empty() => data.push(draw.any()),
            // Repeats, broken by a changed byte now and then.
            _ => {
                let (distance, piece) = (1 + draw.len(16) % data.len(), 1 + draw.len(12));
                while data.len() < end {
                    let len = piece.min(end - data.len());
                    draw::repeat(&mut data, distance, len);
                    letters(&mut data, ALPHABETS[2], kind - 5);
                }
            }
        }
    }
    data
}
