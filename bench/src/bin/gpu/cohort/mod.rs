//! A cohort of large genomes: compressed from a stream, made resident, and held against its source.

mod source;

use std::fs::{self, File};
use std::io::Read;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use apexz::dense::Writer;
use apexz::lossless::{Archive, Options};
use apexz::sequence::{Encoding, Rows, Sampling};
use apexz_bench::{report, report_time};
use apexz_gpu::lossless::{ContigIndex, Plan, SampleBatch};
use apexz_gpu::{Device, DeviceBuffer, PinnedBuffer, Stream};

use self::source::Genome;
use crate::RUNS;

const CASE: &str = "scale";
const WINDOWS: usize = 1024;
const WINDOW: usize = 8192;
/// The bytes that are decoded and compared at a time.
const PIECE: usize = 32 << 20;

pub fn run(bases: u64, haplotypes: u64) -> Result<()> {
    let genomes = Vec::from_iter((0..=haplotypes).map(|member| Genome::new(member, bases)));
    let (stored, start) = (tempfile::NamedTempFile::new()?, Instant::now());
    compress(&genomes, stored.reopen()?)?;
    report_time(CASE, "compress", start.elapsed());
    report(CASE, "peak", peak_memory()?);
    report(CASE, "bases", genomes[0].bases());

    let bytes = fs::read(stored.path())?;
    let archive = Archive::new(&bytes)?;
    report(CASE, "original", archive.size());
    report(CASE, "stored", bytes.len());

    let device = Device::open(0)?;
    let (stream, start) = (Stream::new(&device)?, Instant::now());
    let (plan, file) = (Plan::new(&stream, &archive)?, stream.to_device(&bytes)?);
    let index = ContigIndex::new(&stream, &archive.contigs()?)?;
    report_time(CASE, "open", start.elapsed());

    let cohort = Cohort { device: &device, genomes: &genomes, plan, file };
    cohort.sample(&stream, &index)?;
    thread::scope(|scope| {
        let checks = Vec::from_iter(genomes.iter().map(|it| scope.spawn(|| cohort.check(*it))));
        checks.into_iter().try_for_each(|check| check.join().expect("a check panicked"))
    })
}

fn compress(genomes: &[Genome], file: File) -> Result<()> {
    let mut writer = Writer::new(file, &Options::new())?;
    for genome in genomes {
        writer.add(&format!("{}.fa", genome.member), genome.fasta())?;
    }
    Ok(writer.finish()?)
}

/// The most bytes that this process has held.
fn peak_memory() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kib = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    Ok(kib.context("the system gives no peak of memory")?.parse::<u64>()? << 10)
}

struct Cohort<'a> {
    device: &'a Device,
    genomes: &'a [Genome],
    plan: Plan,
    file: DeviceBuffer,
}

impl Cohort<'_> {
    /// Times batches of new windows by the host's clock, and checks each against the source.
    fn sample(&self, stream: &Stream, index: &ContigIndex) -> Result<()> {
        let (device, plan) = (self.device, &self.plan);
        let mut out = DeviceBuffer::new(device, WINDOWS * WINDOW)?;
        let column = || DeviceBuffer::<i64>::new(device, WINDOWS);
        let mut places = [column()?, column()?, column()?];
        let mut scratch =
            DeviceBuffer::new(device, plan.contigs_scratch_len(index, WINDOWS, WINDOW))?;
        let (rows, mut times) = (Rows::new(WINDOW).encoding(Encoding::Tokens), Vec::new());
        for seed in 0..RUNS as u64 {
            let mut batch = SampleBatch::from(out.as_mut_slice());
            batch.places = Some(places.each_mut().map(DeviceBuffer::as_mut_slice));
            let (draw, start) = ((&Sampling::new(seed), 0..WINDOWS as u64), Instant::now());
            let archive = plan.resident(self.file.as_slice());
            archive.sample_contigs(stream, batch, (index, &rows), draw, scratch.as_mut_slice())?;
            plan.verdict(stream, scratch.as_slice())?;
            times.push(start.elapsed());

            let [members, contigs, starts] =
                places.each_ref().map(|it| stream.to_host(it.as_slice()));
            let (members, contigs, starts) = (members?, contigs?, starts?);
            for (i, tokens) in stream.to_host(out.as_slice())?.chunks(WINDOW).enumerate() {
                let genome = self.genomes[members[i] as usize];
                let letters = genome.letters(contigs[i] as u64, starts[i] as usize, WINDOW);
                let spelt = tokens.iter().map(|&token| b"ACGT".get(usize::from(token)));
                ensure!(spelt.eq(letters.iter().map(Some)), "window {i} of seed {seed} is wrong");
            }
        }
        report(CASE, "windows", WINDOWS);
        report_time(CASE, "sample", *times.select_nth_unstable(RUNS / 2).1);
        Ok(())
    }

    /// Decodes a whole member on the card, and compares it with the source.
    fn check(&self, genome: Genome) -> Result<()> {
        let (device, plan) = (self.device, &self.plan);
        let (stream, mut source) = (Stream::new(device)?, genome.fasta());
        let (mut out, mut found) =
            (DeviceBuffer::new(device, PIECE)?, PinnedBuffer::new(device, PIECE)?);
        let mut scratch = DeviceBuffer::new(device, plan.scratch_len(PIECE as u64))?;
        // All members are equally long.
        let (size, mut expected) = (plan.size() / self.genomes.len() as u64, vec![0; PIECE]);
        for at in (0..size).step_by(PIECE) {
            let (len, offset) = (PIECE.min((size - at) as usize), genome.member * size + at);
            let (archive, to) = (plan.resident(self.file.as_slice()), out.as_mut_slice());
            archive.read_at(&stream, to.slice(0..len), offset, scratch.as_mut_slice())?;
            source.read_exact(&mut expected[..len])?;
            plan.verdict(&stream, scratch.as_slice())?;
            stream.download(out.as_slice().slice(0..len), &mut found[..len])?;
            ensure!(found[..len] == expected[..len], "the output is wrong after byte {offset}");
        }
        ensure!(source.read(&mut expected)? == 0, "member {} is cut short", genome.member);
        Ok(())
    }
}
