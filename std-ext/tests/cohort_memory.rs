//! The memory of genomes and cohorts. It is one test, since the allocator counts for the whole process.

#[path = "common/cohort.rs"]
mod cohort;
mod heap;

use apexz::dense::Writer;
use apexz::lossless::Options;
use cohort::{bases, mutate, record};
use rand::SeedableRng;
use rand::rngs::SmallRng;

const MI: usize = 1 << 20;

/// The most bytes that are held while these members are written.
fn peak(members: &[(&str, &[u8])]) -> usize {
    heap::take_peak();
    drop(std::hint::black_box(Box::new(0u8)));
    let before = heap::take_peak();
    let mut writer = Writer::new(std::io::sink(), &Options::new().threads(1)).unwrap();
    members.iter().for_each(|(name, data)| drop(writer.add(name, *data).unwrap()));
    writer.finish().unwrap();
    heap::take_peak() - before
}

#[test]
fn a_genome_streams_and_a_cohort_takes_under_three_bytes_for_each_base_of_its_pool() {
    let rng = &mut SmallRng::seed_from_u64(1);
    let letters = bases(rng, 24 * MI);
    let [first, second] =
        [&letters, &mutate(rng, &letters, 1000)].map(|it| record("c", it, 60, "\n"));
    let alone = [8, 24].map(|len| peak(&[("", &first[..len * MI])]));
    assert!(alone[1] < alone[0] + MI / 16, "{alone:?}");

    let cohort = [8, 24].map(|len| {
        let (first, second) = (&first[..len * MI], &second[..len * MI]);
        peak(&[("a", first), ("b", second), ("c", &second[..MI])])
    });
    assert!((16 * MI..3 * 16 * MI).contains(&(cohort[1] - cohort[0])), "{cohort:?}");
}
