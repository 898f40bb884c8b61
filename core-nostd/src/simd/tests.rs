//! Every operation of every vector unit against the portable one.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::{Floats, Kernel, Lanes, run};
use crate::Isa;
use crate::array::element::Element;

/// Applies each operation to values drawn from a seed, and lists the bits of the results.
struct Everything(u64);

impl Kernel for Everything {
    type Output = Vec<(&'static str, [u64; 8])>;

    fn run<V: Lanes>(self) -> Self::Output {
        let rng = &mut SmallRng::seed_from_u64(self.0);
        let edges = [0, -1, i32::MIN, i32::MAX, (1 << 25) - 1];
        let mut lane = |()| {
            edges
                .get(rng.random_range(0..20))
                .map_or(rng.random::<i32>() >> rng.random_range(0..32), |&edge| edge)
        };
        let rows = [(); 8].map(|()| V::new([(); 8].map(&mut lane)));
        let ([a, b, ..], count) = (rows, rng.random_range(0..32));
        let mut results = vec![
            ("operators", (a + b) ^ (a - b) ^ (a & b).shl(1) ^ (a | b)),
            ("shl", a.shl(count)),
            ("shr", a.shr(count)),
            ("abs", a.abs()),
            ("above", a.above(b)),
            ("bit_length", (a & V::splat(i32::MAX)).bit_length()),
            ("signs", V::splat(a.signs().into())),
            ("from_bytes", V::from_bytes(rng.random())),
            ("to_bytes", V::new((a & V::splat(127)).to_bytes().map(i32::from))),
            ("permute", a.permute(b)),
            ("running_sum", a.running_sum()),
        ];
        results.extend(V::transpose(rows).map(|column| ("transpose", column)));
        let mut results = results.into_iter().map(|(name, lanes)| (name, bits(lanes))).collect();
        floats::<V, f32>(rows, &mut results);
        floats::<V, f64>(rows, &mut results);
        results
    }
}

fn bits<V: Lanes>(lanes: V) -> [u64; 8] {
    lanes.get().map(|lane| lane as u64)
}

fn floats<V: Lanes, F: Element>([a, b, c, ..]: [V; 8], results: &mut Vec<(&str, [u64; 8])>) {
    // Quarters, so that there are ties to round.
    let [x, y, z] =
        [a, b, c].map(|lanes| V::Floats::<F>::from_lanes(lanes) * Floats::splat(F::from_f64(0.25)));
    let nan = Floats::splat(F::from_f64(f64::NAN));
    let reals =
        [("from_lanes", x), ("operators", (x + y) * z - x), ("abs", x.abs()), ("fma", x.fma(y, z))];
    results.extend(reals.map(|(name, values)| (name, values.get().map(F::bits))));
    let integers = [
        ("round", x.round()),
        ("truncate", x.truncate()),
        ("below", x.below(y) | x.below(nan) | nan.below(x)),
        ("equals", x.equals(x.abs()) | nan.equals(nan)),
    ];
    results.extend(integers.map(|(name, lanes)| (name, bits(lanes))));
}

#[test]
fn every_unit_agrees_with_plain_arrays() {
    for seed in 0..2000 {
        for isa in Isa::available() {
            assert_eq!(run(isa, Everything(seed)), run(Isa::PORTABLE, Everything(seed)), "{isa:?}");
        }
    }
}
