//! Windows of contigs, held to the CPU's rows.

use apexz::lossless::{Profile, compress};
use apexz::sequence::{Encoding, Rows, Sampling, Window};
use apexz_gpu::lossless::{ContigIndex, Coordinates, SampleBatch};
use apexz_gpu::{Result, Stream};
use rand::Rng;

use crate::cohort::{archive, cohort, record};
use crate::common::Test;
use crate::data::{options, rng};
use crate::genomes::{layouts, masked};
use crate::harness::{Loaded, Outcome, assert_same, open};
use crate::samples::dense;

pub(crate) const TESTS: &[Test] = &[
    ("windows_by_coordinate_are_those_of_the_cpu", windows_by_coordinate_are_those_of_the_cpu),
    ("a_seed_draws_the_windows_of_the_cpu", a_seed_draws_the_windows_of_the_cpu),
    ("bad_windows_of_contigs_are_refused", bad_windows_of_contigs_are_refused),
];

const ENCODINGS: [Encoding; 3] = [Encoding::Bytes, Encoding::Tokens, Encoding::OneHot];

/// A cohort, and a genome with even and uneven lines in both containers.
fn files() -> [Vec<u8>; 3] {
    let ragged = |seed, len| {
        let parts = [(len, 61), (len / 2, 47)].map(|(len, width)| (masked(seed, len), width));
        let [first, second] = parts.map(|(letters, width)| record("ragged", &letters, width, "\n"));
        [&first, &b" \n"[..], &second[">ragged\n".len()..]].concat()
    };
    let genome = [ragged(1, 200), layouts(9000), ragged(2, 20_000)].concat();
    let indexed = |profile| compress(&genome, &options(profile).sequence_index(true)).unwrap();
    [
        archive(&cohort(12, 40_000), &dense(16 << 10)),
        indexed(Profile::Dense),
        indexed(Profile::Open),
    ]
}

struct Rig<'a> {
    stream: &'a Stream,
    loaded: Loaded<'a>,
    index: ContigIndex,
}

impl<'a> Rig<'a> {
    fn new(stream: &'a Stream, file: &[u8], skew: usize) -> Result<Self> {
        let index = ContigIndex::new(stream, &open(file, true)?.contigs()?)?;
        Ok(Self { stream, loaded: Loaded::new(stream, file, true, skew)?, index })
    }

    fn read(&self, windows: &[Window], length: usize, rows: &Rows) -> Result<Vec<u8>> {
        let (stream, count) = (self.stream, windows.len());
        let column = |field: fn(&Window) -> i64| Vec::from_iter(windows.iter().map(field));
        let columns =
            [column(|it| it.member.into()), column(|it| it.contig.into()), column(|it| it.start)];
        let columns = stream.to_device(&columns.concat())?;
        let [member, contig, start] =
            [0, 1, 2].map(|i| columns.as_slice().slice(i * count..(i + 1) * count));
        let reverse = Vec::from_iter(windows.iter().map(|it| u8::from(it.is_reverse)));
        let reverse = stream.to_device(&reverse)?;
        let at = Coordinates { member, contig, start, reverse: Some(reverse.as_slice()) };
        let scratch_len = self.loaded.plan.contigs_scratch_len(&self.index, count, length);
        let (out, verdict) =
            self.loaded.call(count * rows.size(), scratch_len, |archive, out, scratch| {
                archive.read_contigs(stream, out, (&self.index, rows), at, scratch)
            })?;
        verdict.map(|()| out)
    }

    /// Windows 5 to 45 of `sampling`.
    fn sample(
        &self,
        sampling: &Sampling,
        length: usize,
        rows: &Rows,
    ) -> Result<(Vec<u8>, Vec<Window>)> {
        let stream = self.stream;
        let (mut columns, mut strands) =
            (stream.to_device(&[-1; 120])?, stream.to_device(&[9; 40])?);
        let scratch_len = self.loaded.plan.contigs_scratch_len(&self.index, 40, length);
        let (out, verdict) =
            self.loaded.call(40 * rows.size(), scratch_len, |archive, out, scratch| {
                let (member, rest) = columns.as_mut_slice().split_at(40);
                let (contig, start) = rest.split_at(40);
                let (places, reverse) =
                    (Some([member, contig, start]), Some(strands.as_mut_slice()));
                let out = SampleBatch { rows: out, places, reverse };
                archive.sample_contigs(stream, out, (&self.index, rows), (sampling, 5..45), scratch)
            })?;
        verdict?;
        let (at, strands) =
            (stream.to_host(columns.as_slice())?, stream.to_host(strands.as_slice())?);
        let window = |i: usize| Window {
            member: at[i] as u32,
            contig: at[40 + i] as u32,
            start: at[80 + i],
            is_reverse: strands[i] == 1,
        };
        Ok((out, (0..40).map(window).collect()))
    }
}

fn windows_by_coordinate_are_those_of_the_cpu(stream: &Stream) -> Outcome {
    let mut rng = rng(3);
    for (skew, file) in files().iter().enumerate() {
        let (rig, archive) = (Rig::new(stream, file, skew)?, open(file, true)?);
        let contigs = archive.contigs()?;
        for (turn, length) in [1, 7, 60, 1000, 8192, 33_333].into_iter().enumerate() {
            let reach = length as i64;
            let mut windows = Vec::from_iter(contigs.iter().map(|contig| Window {
                member: contig.member,
                contig: contig.number,
                start: rng.random_range(-reach..=contig.len as i64),
                is_reverse: rng.random(),
            }));
            windows.retain(|it| length < 2000 || !(19..105).contains(&it.contig));
            windows.extend([i64::MIN, i64::MAX, 0].map(|start| Window { start, ..windows[0] }));
            let rows = Rows::new(length).encoding(ENCODINGS[(turn + skew) % 3]).pad(true);
            let mut expected = vec![0; windows.len() * rows.size()];
            contigs.read(&windows, &rows, &mut expected)?;
            assert_same(
                &rig.read(&windows, length, &rows)?,
                &expected,
                &format!("{skew}: {rows:?}"),
            );
        }
        assert_eq!(rig.read(&[], 9, &Rows::new(9))?, []);
    }
    Ok(())
}

fn a_seed_draws_the_windows_of_the_cpu(stream: &Stream) -> Outcome {
    for (seed, file) in files().iter().enumerate() {
        let (rig, archive) = (Rig::new(stream, file, 0)?, open(file, true)?);
        let cases = [(1, 0.0, 0.0), (300, 0.5, 0.01), (1001, 1.0, 0.0), (9000, 0.3, 1.0)];
        for (turn, (length, reverse, max_n)) in cases.into_iter().enumerate() {
            let sampling =
                Sampling::new(u64::MAX - seed as u64).reverse_complement(reverse).max_n(max_n);
            let rows = Rows::new(length).encoding(ENCODINGS[(turn + seed) % 3]);
            let mut expected = vec![0; 40 * rows.size()];
            let windows = archive.contigs()?.sample(&sampling, 5..45, &rows, &mut expected)?;
            let (out, drawn) = rig.sample(&sampling, length, &rows)?;
            assert_eq!(drawn, windows, "{sampling:?}");
            assert_same(&out, &expected, &format!("{sampling:?}"));
        }
    }
    Ok(())
}

fn bad_windows_of_contigs_are_refused(stream: &Stream) -> Outcome {
    let mut file = archive(&cohort(3, 9000), &dense(4096));
    let (rig, rows, good) = (Rig::new(stream, &file, 0)?, Rows::new(100), Window::default());
    for (bad, words) in [
        (Window { member: 3, ..good }, "window 1 names"),
        (Window { contig: 1, ..good }, "window 1 names"),
        (Window { start: -1, ..good }, "window 1 passes an end"),
        (Window { start: i64::MAX, ..good }, "window 1 passes an end"),
    ] {
        let error = rig.read(&[good, bad], 100, &rows).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }

    let unknown = compress(&record("n", &[b'N'; 20], 60, "\n"), &dense(4096).sequence_index(true))?;
    let (strict, plain) = (Sampling::new(1).max_n(0.5), Sampling::new(1));
    for (sampling, length) in [(strict, 4), (plain, 21), (plain, 0), (plain.max_n(2.0), 4)] {
        let (rows, mut out) = (Rows::new(length), vec![0; 40 * length]);
        let cpu = open(&unknown, true)?.contigs()?.sample(&sampling, 5..45, &rows, &mut out);
        let gpu = Rig::new(stream, &unknown, 0)?.sample(&sampling, length, &rows);
        assert_eq!(gpu.unwrap_err().to_string(), cpu.unwrap_err().to_string());
    }

    // This is in the first page of the pool.
    file[100] ^= 1;
    let copied = Window { member: 2, ..good };
    let cpu = open(&file, true)?.contigs().and_then(|it| it.read(&[copied], &rows, &mut [0; 100]));
    let damaged = Rig { loaded: Loaded::new(stream, &file, true, 0)?, ..rig };
    let error = damaged.read(&[copied], 100, &rows).unwrap_err().to_string();
    assert!(cpu.is_err() && error.contains("checksum"), "{error}");
    Ok(())
}
