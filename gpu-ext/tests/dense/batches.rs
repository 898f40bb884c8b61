//! Batches of reads by number, beside those that the CPU finds.

use apexz::lossless::{Archive, Profile};
use apexz_gpu::lossless::{ReadBatch, ReadIndex};
use apexz_gpu::{Result, Stream};
use rand::Rng;

use crate::common::Test;
use crate::data::{of_members, options, rng, text};
use crate::harness::{Loaded, Outcome, Sample, assert_same, dirty};
use crate::samples::{STYLES, dense, reads};

pub(crate) const TESTS: &[Test] = &[
    ("batches_match_the_reads_of_the_cpu", batches_match_the_reads_of_the_cpu),
    ("bad_batches_are_errors", bad_batches_are_errors),
];

/// The rows of bases and then of qualities, the lengths, and the verdict.
fn batch(
    (stream, loaded): (&Stream, &Loaded<'_>),
    index: &ReadIndex,
    numbers: &[u64],
    width: usize,
) -> Result<(Vec<u8>, Vec<u32>, Result<()>)> {
    let (len, on_device) = (numbers.len() * width, stream.to_device(numbers)?);
    let mut lengths = dirty(stream, 4 * numbers.len())?;
    let scratch_len = loaded.plan.reads_scratch_len(index, numbers.len());
    let (rows, verdict) = loaded.call(2 * len, scratch_len, |archive, out, scratch| {
        let ((bases, qualities), lengths) = (out.split_at(len), lengths.as_mut_slice().cast());
        let out = ReadBatch { bases, qualities, lengths, width: width as u32 };
        archive.read_batch(stream, out, index, on_device.as_slice(), scratch)
    })?;
    Ok((rows, stream.to_host(lengths.as_slice().cast())?, verdict))
}

fn batches_match_the_reads_of_the_cpu(stream: &Stream) -> Outcome {
    let fastq = |style: usize| STYLES[style].1.fastq(50_000);
    let (bytes, original) = of_members(&[("a", fastq(0)), ("notes", text(999)), ("b", fastq(3))]);
    let untidy = b"\xEF\xBB\xBF@a\rAC GT\r+\r@I+I\r\n\n  @b\n\n+\n\n@c\nA\nC\n+c\n@\n+".to_vec();
    let mut samples = reads(100_000, &dense(16 << 10));
    samples.push(Sample { name: "members".into(), original, bytes });
    samples.push(Sample::new("untidy", untidy, &dense(4096)));
    samples.push(Sample::new("no index", fastq(1), &options(Profile::Fast).sequence_index(false)));
    let mut rng = rng(8);
    for (i, Sample { name, bytes, .. }) in samples.iter().enumerate() {
        let (archive, loaded) = (Archive::new(bytes)?, Loaded::new(stream, bytes, true, i % 4)?);
        let sequences = archive.sequences()?;
        let (index, count) = (ReadIndex::new(stream, &sequences)?, sequences.count());
        assert_eq!(index.count(), count);
        let numbers =
            Vec::from_iter((0..20).map(|_| rng.random_range(0..count)).chain([0, count - 1]));
        let records = numbers.iter().map(|&number| sequences.record(number).unwrap().unwrap());
        let expected = sequences.load(&Vec::from_iter(records))?;
        let expected = Vec::from_iter(expected.iter());
        for width in [0, 64, 401] {
            let (rows, lengths, verdict) = batch((stream, &loaded), &index, &numbers, width)?;
            verdict?;
            let bases = expected.iter().map(|read| read.bases);
            let letters = bases.clone().chain(expected.iter().map(|read| read.qualities.unwrap()));
            let padded = letters.flat_map(|it| it.iter().copied().chain([0; 401]).take(width));
            assert_same(&rows, &Vec::from_iter(padded), name);
            assert_eq!(lengths, Vec::from_iter(bases.map(|bases| bases.len() as u32)), "{name}");
        }
    }
    Ok(())
}

fn bad_batches_are_errors(stream: &Stream) -> Outcome {
    let load = |original| -> Result<_> {
        let Sample { bytes, .. } = Sample::new("", original, &dense(4096));
        let index = ReadIndex::new(stream, &Archive::new(&bytes)?.sequences()?);
        Ok((Loaded::new(stream, &bytes, true, 0)?, index))
    };
    let protein = |len: usize| [&b">p\n"[..], &b"MKVLAAGIVGLLLAQ\n".repeat(len / 16)].concat();
    let (fasta, refused) = load(protein(30_000))?;
    assert!(refused.unwrap_err().to_string().contains("FASTA"));

    let (fastq, index) = load(STYLES[0].1.fastq(20_000))?;
    let index = index?;
    batch((stream, &fastq), &index, &[], 10)?.2?;
    let (rows, lengths, verdict) = batch((stream, &fastq), &index, &[3, index.count()], 10)?;
    assert_eq!((&rows[10..20], lengths), (&[0; 10][..], vec![100, 0]));
    assert!(verdict.unwrap_err().to_string().starts_with("row 1 of the batch"));

    // The index of another archive finds no reads, and stays inside this one.
    assert!(batch((stream, &fasta), &index, &[3], 10)?.2.unwrap_err().is_damage());
    assert!(batch((stream, &load(protein(100))?.0), &index, &[3], 10).is_err());
    Ok(())
}
