//! Seeded arrays and options that reach every branch of the encoders.

use apexz::float::{Bound, Element, Mode, Options};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

pub(crate) const FILL: f64 = -1e34;

/// A length at or near the end of a block, a tile, a warp's tiles or a unit.
pub(crate) fn length(rng: &mut SmallRng) -> usize {
    let edge = [0, 32, 256, 1024, 8192, 3 * 8192].choose(rng).unwrap();
    match rng.random_range(0..4) {
        0 => *edge,
        1 => edge + 1,
        2 => edge.saturating_sub(1),
        _ => rng.random_range(1..20_000),
    }
}

/// Stretches of different kinds. Half of all arrays are tame enough for version 1.
pub(crate) fn values<F: Element>(rng: &mut SmallRng, len: usize) -> Vec<F> {
    let kinds = *[6, 6, 6, 8, 11, 14].choose(rng).unwrap();
    let scale = *[1.0, 1.0, 1.0, 1.0, 1e-39, 1e-310, 1e37, 1e307].choose(rng).unwrap();
    let mut values = Vec::with_capacity(len);
    while values.len() < len {
        let (kind, share) = (rng.random_range(0..kinds), rng.random::<f64>().powi(3));
        let level = *[0.0, 0.0, 1.0, -300.0].choose(rng).unwrap();
        let slope = f64::from(rng.random_range(-8..8)) / 64.0;
        let stretch = rng.random_range(1..1500).min(len - values.len());
        values.extend((0..stretch).map(|i| {
            let wave = (level + (i as f64 / 50.0).sin()) * scale;
            let is_odd_one = rng.random_bool(share);
            F::from_f64(match kind {
                0 => wave,
                1 => wave + share * scale * rng.random::<f64>(),
                2 => level * scale,
                3 => (level + slope * i as f64) * scale,
                4 => f64::from(rng.random_range(-9..9)) / 2.0,
                5 => slope * (i * i) as f64 / 64.0,
                6 => FILL,
                7 if is_odd_one => FILL,
                8 => f64::NAN,
                9 if is_odd_one => {
                    *[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, FILL].choose(rng).unwrap()
                }
                10 if is_odd_one => 1e12 * wave,
                11 => 1e7 + wave,
                12 => {
                    *[0.0, 0.0, 2f64.powi(31), -2f64.powi(31), 2f64.powi(22)].choose(rng).unwrap()
                }
                13 => return any_bits(rng),
                _ => wave,
            })
        }));
    }
    values
}

fn any_bits<F: Element>(rng: &mut SmallRng) -> F {
    bytemuck::pod_read_unaligned(&rng.random::<[u8; 8]>()[..size_of::<F>()])
}

pub(crate) fn options(rng: &mut SmallRng) -> Options {
    let size = 10f64.powf(rng.random_range(-9.0..0.0));
    let bound = match rng.random_range(0..10) {
        0 => Bound::Absolute(*[5e-324, 1e-42, 1e38, 1e308].choose(rng).unwrap()),
        1 => Bound::Absolute(*[0.5, 1.0 / 128.0, 1.0 / 127.0].choose(rng).unwrap()),
        2..6 => Bound::Absolute(size),
        _ => Bound::Relative(size),
    };
    let options = Options::new(bound).threads(1);
    match rng.random_range(0..8) {
        0 | 1 => options.mode(Mode::Compatible),
        2 => options.mode(Mode::Bare),
        3 => options.trailer(false),
        4 | 5 => options.fill(FILL),
        _ => options,
    }
}

/// A noisy wave with flat stretches.
pub(crate) fn field<F: Element>(len: usize) -> Vec<F> {
    let value = |i: usize| {
        let noise = (i.wrapping_mul(2_654_435_761) % 1024) as f64 / 1e5;
        if i / 5000 % 7 == 3 { 0.5 } else { (i as f64 / 300.0).sin() + noise }
    };
    (0..len).map(|i| F::from_f64(value(i))).collect()
}
