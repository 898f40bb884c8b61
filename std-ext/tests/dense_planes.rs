//! Tensors in `.apz`.

#[path = "common/tensors.rs"]
mod tensors;

use apexz::dense::{Tensor, Writer, decompress_stream};
use apexz::lossless::{Archive, Options};
use apexz::low_level::{Isa, WithIsa};
use apexz::{Error, ReadOptions};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use tensors::{Sample, archive, original, samples, smooth, tensor, weights};

fn share(sample: Sample) -> f64 {
    let size = sample.1.len() as f64;
    archive(&[sample], &Options::new()).len() as f64 / size
}

#[test]
fn every_unit_and_thread_count_writes_the_same_bytes_and_reads_them_back() {
    let samples = samples();
    for options in [Options::new(), Options::new().block_size(5001)] {
        let file = archive(&samples, &options.clone().threads(3));
        for isa in Isa::available() {
            assert!(archive(&samples, &options.clone().threads(1).with_isa(isa)) == file);
            let opened = Archive::with_options(&file[..], &ReadOptions::new().with_isa(isa));
            assert!(opened.unwrap().decompress().unwrap() == original(&samples), "{}", isa.name());
        }
        let mut piped = Vec::new();
        decompress_stream(&file[..], &mut piped, &ReadOptions::new()).unwrap();
        assert!(piped == original(&samples));
    }
}

#[test]
fn every_unit_finds_each_of_few_symbols_however_rare() {
    let mut rng = SmallRng::seed_from_u64(0);
    for symbols in 2..=34 {
        // Ever rarer on both sides of a peak, or all alike. The lengths give one to four segments.
        let (peak, len) = (rng.random_range(0..symbols), 9000 * (2 + symbols % 6));
        let sample = [tensor(("few", "U8"), &[len], |i| {
            let away = u64::from(rng.random::<u32>().trailing_zeros());
            let rank = match symbols % 4 {
                _ if i % 500 == 0 => i / 500,
                0 => rng.random_range(0..symbols),
                _ if rng.random() => peak + away,
                _ => peak + 32 * symbols - away,
            };
            7 * (rank % symbols)
        })];
        let file = archive(&sample, &Options::new());
        assert!(file.len() < len as usize * 3 / 4, "{symbols} symbols were not coded");
        for isa in Isa::available() {
            let opened = Archive::with_options(&file[..], &ReadOptions::new().with_isa(isa));
            assert!(opened.unwrap().decompress().unwrap() == sample[0].1, "{symbols}, {isa:?}");
        }
    }
}

#[test]
fn any_range_of_a_tensor_reads_alone() {
    let (samples, mut rng) = (samples(), SmallRng::seed_from_u64(0));
    let opened = Archive::new(archive(&samples, &Options::new())).unwrap();
    for ((tensor, bytes), member) in samples.iter().zip(opened.members()) {
        assert_eq!(member.shape(), Some(tensor.shape()));
        let one = opened.member(tensor.name()).unwrap();
        for _ in 0..20 {
            let start = rng.random_range(0..=bytes.len());
            let mut out =
                vec![0; rng.random_range(0..=bytes.len() - start) >> rng.random_range(0..12)];
            one.read_at(&mut out, start as u64).unwrap();
            assert!(out == bytes[start..][..out.len()], "{} at {start}", tensor.name());
        }
    }
}

#[test]
fn a_reader_gives_the_same_archive_and_is_read_no_further() {
    let (samples, mut file) = (samples(), Vec::new());
    let tensors = Vec::from_iter(samples.iter().map(|sample| sample.0.clone()));
    let bytes = [original(&samples), b"rest".to_vec()].concat();
    let (mut writer, mut input) = (Writer::new(&mut file, &Options::new()).unwrap(), &bytes[..]);
    writer.add_tensors_from(&tensors, std::io::Read::by_ref(&mut input)).unwrap();
    writer.finish().unwrap();
    assert_eq!(input, b"rest");
    assert!(file == archive(&samples, &Options::new()));
}

#[test]
fn weights_come_within_a_hundredth_of_the_entropy_of_their_exponents() {
    let bits = Vec::from_iter((0..1 << 18).map(weights(7)).map(|it| u64::from(it.to_bits() >> 16)));
    let mut counts = [0.0; 256];
    bits.iter().for_each(|&value| counts[(value >> 7) as usize % 256] += 1.0);
    let shares = counts.iter().filter(|&&count| count > 0.0).map(|count| count / bits.len() as f64);
    let ideal = (8.0 - shares.map(|p| p * p.log2()).sum::<f64>()) / 16.0;
    let share = share(tensor(("w", "BF16"), &[512, 512], |i| bits[i as usize]));
    assert!((ideal..ideal * 1.01).contains(&share), "{share} for {ideal}");
}

#[test]
fn deltas_follow_the_shape_and_noise_barely_grows() {
    let map = |shape: &[u64]| {
        let mut rng = SmallRng::seed_from_u64(0);
        let columns: [u16; 300] = rng.random();
        share(tensor(("m", "U16"), shape, |i| u64::from(columns[i as usize % 300]) + i / 300))
    };
    assert!(map(&[400, 300]) < 0.05 && map(&[120_000]) > 0.8);
    assert!(
        share(tensor(("s", "F32"), &[400, 300], |i| (smooth(i) as f32).to_bits().into())) < 0.2
    );
    let mut rng = SmallRng::seed_from_u64(0);
    assert!(share(tensor(("n", "F64"), &[100_000], |_| rng.random())) < 1.001);
}

#[test]
fn a_tensor_that_cannot_be_is_refused_by_name() {
    let cases: [(_, &[u64], _); 3] = [
        ("F33", &[1], "unknown type"),
        ("F32", &[u64::MAX, 2], "too large"),
        ("F4", &[3], "whole byte"),
    ];
    for (element_type, shape, why) in cases {
        let message = Tensor::new("w", element_type, shape).unwrap_err().to_string();
        assert!(message.contains(why) && message.contains('w'), "{message}");
    }
    let four = Tensor::new("w", "F32", &[4]).unwrap();
    let mut writer = Writer::new(Vec::new(), &Options::new()).unwrap();
    assert!(matches!(writer.add_tensors(&[(four.clone(), &[0; 15])]), Err(Error::Invalid(_))));
    let message = writer.add_tensors_from(&[four], &[0; 15][..]).unwrap_err().to_string();
    assert!(message.contains("has 15 bytes, and its shape needs 16"), "{message}");
    assert!(writer.finish().is_err());
}
