//! A float payload past 4 GiB, which only version 2 can hold. Run with `--ignored`.

use std::io;

use apexz::ReadAt;
use apexz::float::{self, Array, Bound, ElementType, Input, Mode, Options};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const COUNT: u64 = 1_700_000_000;

/// `COUNT` values that repeat a pattern.
struct Repeated(Vec<u8>);

impl ReadAt for Repeated {
    fn size(&self) -> io::Result<u64> {
        Ok(4 * COUNT)
    }

    fn read_exact_at(&self, mut buf: &mut [u8], offset: u64) -> io::Result<()> {
        let mut at = (offset % self.0.len() as u64) as usize;
        while !buf.is_empty() {
            io::Write::write(&mut buf, &self.0[std::mem::take(&mut at)..])?;
        }
        Ok(())
    }
}

#[test]
#[ignore = "writes 5 GB"]
fn a_payload_past_4_gib() {
    let rng = &mut SmallRng::seed_from_u64(1);
    let noise: Vec<f32> = (0..100_003).map(|_| rng.random_range(-1.0..1.0)).collect();
    let storage = Repeated(noise.iter().flat_map(|value| value.to_le_bytes()).collect());
    let input = Input::raw(&storage, ElementType::F32).unwrap();
    let options = Options::new(Bound::Absolute(1e-6));

    let refusal =
        float::compress_into(input, &options.mode(Mode::Compatible), &mut []).unwrap_err();
    assert!(refusal.to_string().contains("4 GiB"), "{refusal}");

    let file = tempfile::tempfile().unwrap();
    let header = float::compress_to_file(input, &options, &file).unwrap().header;
    assert!(header.format_version() == 2 && header.payload_len > 1 << 32);
    let array = Array::new(file).unwrap();
    array.verify().unwrap();
    let (start, mut last) = (COUNT - 50_000, vec![0f32; 50_000]);
    array.read(start, &mut last).unwrap();
    let originals = noise.iter().cycle().skip(start as usize % noise.len());
    assert!(originals.zip(last).all(|(x, y)| (x - y).abs() <= 1e-6));
}
