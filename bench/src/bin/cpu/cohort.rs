//! Genomes in one archive in memory: its size, and the time to write it and to read it in each way.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use apexz::dense::Writer;
use apexz::lossless::{Archive, Options, ReadOptions};
use apexz::sequence::{Encoding, Rows, Sampling, Window};
use apexz_bench::{read, report, report_time};

use crate::codec::{Codec, Spec};
use crate::timed;

/// Each way is tried again for this long, and the best time counts.
const BUDGET: Duration = Duration::from_millis(500);
const WINDOW_LEN: usize = 4096;
const BATCH: u64 = 1024;

/// A name and a FASTA file.
type Member = (String, Vec<u8>);

pub fn measure(path: &Path, specs: &[Spec]) -> Result<()> {
    let members = members(path)?;
    let original: usize = members.iter().map(|member| member.1.len()).sum();
    for Spec { name, codec } in specs {
        let Codec::Apexz { options, .. } = codec else { bail!("{name} has no cohorts") };
        let options = options.clone().sequence_index(true).threads(1);
        let (packed, compress) = best(|_| pack(&members, &options))?;
        report(name, "original", original);
        report(name, "stored", packed.len());
        report_time(name, "compress", compress);

        let archive = Archive::with_options(packed, &ReadOptions::new().threads(1))?;
        let mut offset = 0;
        for (name, text) in &members {
            let mut out = vec![0; text.len()];
            archive.read_at(&mut out, offset)?;
            ensure!(out == *text, "{name} came back as other bytes");
            offset += text.len() as u64;
        }
        let ((), decompress) = best(|_| Ok(archive.decompress_to(std::io::sink())?))?;
        report_time(name, "decompress", decompress);
        report(name, "bases", archive.contigs()?.iter().map(|contig| contig.len).sum::<u64>());
        report(name, "windows", BATCH);
        report_time(name, "sample", sample(&archive, &members)?);
    }
    Ok(())
}

/// The files of a folder by name, or a single genome, which has none.
fn members(path: &Path) -> Result<Vec<Member>> {
    if !path.is_dir() {
        return Ok(vec![(String::new(), read(path)?)]);
    }
    let mut members = Vec::new();
    for entry in path.read_dir()? {
        let entry = entry?;
        members.push((entry.file_name().to_string_lossy().into(), read(&entry.path())?));
    }
    members.sort();
    Ok(members)
}

fn pack(members: &[Member], options: &Options) -> Result<Vec<u8>> {
    let mut packed = Vec::new();
    let mut writer = Writer::new(&mut packed, options)?;
    writer.add_all(members.iter().map(|(name, text)| (name, &text[..])), drop)?;
    writer.finish()?;
    Ok(packed)
}

/// The time for a batch of tokens, of which half are on the other strand. Each has other windows.
fn sample(archive: &Archive<Vec<u8>>, members: &[Member]) -> Result<Duration> {
    let (contigs, rows) = (archive.contigs()?, Rows::new(WINDOW_LEN).encoding(Encoding::Tokens));
    let mut out = vec![0; BATCH as usize * WINDOW_LEN];
    let (windows, time) = best(|seed| {
        let sampling = Sampling::new(seed).reverse_complement(0.5);
        Ok(contigs.sample(&sampling, 0..BATCH, &rows, &mut out)?)
    })?;
    for (window, row) in windows.iter().zip(out.chunks(WINDOW_LEN)).take(16) {
        ensure!(row == tokens(&members[window.member as usize].1, window), "{window:?} is wrong");
    }
    Ok(time)
}

/// The tokens of `window`, taken from the text of its member.
fn tokens(text: &[u8], window: &Window) -> Vec<u8> {
    let record = text.split(|&byte| byte == b'>').nth(window.contig as usize + 1);
    let letters = record.unwrap_or_default().split(|&byte| byte == b'\n').skip(1);
    let letters = letters.flat_map(<[u8]>::trim_ascii).skip(window.start as usize).take(WINDOW_LEN);
    let order = if window.is_reverse { b"TGCA" } else { b"ACGT" };
    let token = |letter: &u8| order.iter().position(|it| it.eq_ignore_ascii_case(letter));
    let mut tokens: Vec<_> = letters.map(|letter| token(letter).unwrap_or(4) as u8).collect();
    if window.is_reverse {
        tokens.reverse();
    }
    tokens
}

/// The last result and the best time of `work`, which is given the number of each run.
fn best<T>(mut work: impl FnMut(u64) -> Result<T>) -> Result<(T, Duration)> {
    let (start, mut least, mut number) = (Instant::now(), Duration::MAX, 0);
    loop {
        let result = timed(&mut least, || work(number))?;
        if start.elapsed() >= BUDGET {
            return Ok((result, least));
        }
        number += 1;
    }
}
