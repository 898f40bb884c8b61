//! Sample archives, and one that is resident with dirty buffers for each call.

use std::path::{Path, PathBuf};
use std::{env, fs};

use apexz::lossless::{Archive, Options, Profile, ReadOptions, compress};
use apexz::low_level::lossless::Tuning;
use apexz_gpu::lossless::{Plan, Resident};
use apexz_gpu::{DeviceBuffer, DeviceSliceMut, Result, Stream};

use crate::data::{PROFILES, genome, noise, options, text};

pub(crate) type Outcome = std::result::Result<(), libtest_mimic::Failed>;

pub(crate) struct Sample {
    pub(crate) name: String,
    pub(crate) original: Vec<u8>,
    pub(crate) bytes: Vec<u8>,
}

impl Sample {
    pub(crate) fn new(name: &str, original: Vec<u8>, options: &Options) -> Self {
        let bytes = compress(&original, options).unwrap();
        Self { name: name.into(), original, bytes }
    }
}

/// Each kind of data in each profile, and four-part literals.
pub(crate) fn samples(len: usize, options: impl Fn(Profile) -> Options) -> Vec<Sample> {
    let mixed = [genome(len / 2), noise(len / 4), vec![0; len / 8], text(len / 8)].concat();
    let mut samples = Vec::new();
    for (kind, original) in [("text", text(len)), ("genome", genome(len)), ("mixed", mixed)] {
        for profile in PROFILES {
            samples.push(Sample::new(
                &format!("{profile} {kind}"),
                original.clone(),
                &options(profile),
            ));
        }
    }
    let parts = options(Profile::Default).four_part_literals(true);
    samples.push(Sample::new("four parts", text(len), &parts));
    samples
}

/// Several blocks to a chunk and several chunks to a stream.
pub(crate) fn small_blocks(profile: Profile) -> Options {
    options(profile).block_size(8 << 10).token_chunk(4096).literal_chunk(64 << 10)
}

/// The archives in `APEXZ_FIXTURES`, good and bad, with their names.
pub(crate) fn fixtures(extension: &str) -> Vec<(String, Vec<u8>)> {
    fn collect(path: &Path, found: &mut Vec<PathBuf>) {
        match fs::read_dir(path) {
            Ok(entries) => entries.for_each(|entry| collect(&entry.unwrap().path(), found)),
            Err(_) => found.push(path.into()),
        }
    }
    let mut found = Vec::new();
    let folders = env::var_os("APEXZ_FIXTURES").unwrap_or_default();
    env::split_paths(&folders).for_each(|folder| collect(&folder, &mut found));
    found.retain(|path| path.extension().is_some_and(|its| its == extension));
    found.sort();
    found.iter().map(|path| (path.display().to_string(), fs::read(path).unwrap())).collect()
}

/// A damaged header can ask for any amount of memory.
pub(crate) fn open(bytes: &[u8], verify: bool) -> apexz::Result<Archive<&[u8]>> {
    Archive::with_options(
        bytes,
        &ReadOptions::new().verify(verify).threads(1).memory_limit(1 << 28),
    )
}

/// What fills a buffer before a call.
pub(crate) const DIRT: u8 = 0xA5;

pub(crate) fn dirty(stream: &Stream, len: usize) -> Result<DeviceBuffer> {
    let mut buffer = DeviceBuffer::new(stream.device(), len)?;
    stream.fill(buffer.as_mut_slice(), DIRT)?;
    Ok(buffer)
}

pub(crate) struct Loaded<'a> {
    stream: &'a Stream,
    pub(crate) plan: Plan,
    file: DeviceBuffer,
    /// The file and the output start this far into their buffers.
    skew: usize,
}

impl<'a> Loaded<'a> {
    pub(crate) fn new(stream: &'a Stream, bytes: &[u8], verify: bool, skew: usize) -> Result<Self> {
        let plan = Plan::new(stream, &open(bytes, verify)?)?;
        Ok(Self { stream, plan, file: stream.to_device(&[&vec![0; skew], bytes].concat())?, skew })
    }

    pub(crate) fn resident(&self) -> Resident<'_> {
        self.plan.resident(self.file.as_slice().slice(self.skew..self.file.len()))
    }

    /// Runs `call` with `len` bytes of output and `scratch_len` of scratch. Returns the output and
    /// the verdict, having checked that the bytes around the output are untouched.
    pub(crate) fn call(
        &self,
        len: usize,
        scratch_len: usize,
        call: impl FnOnce(Resident<'_>, DeviceSliceMut<'_>, DeviceSliceMut<'_>) -> Result<()>,
    ) -> Result<(Vec<u8>, Result<()>)> {
        let (stream, place) = (self.stream, self.skew..self.skew + len);
        let (mut out, mut scratch) = (dirty(stream, place.end + 32)?, dirty(stream, scratch_len)?);
        call(self.resident(), out.as_mut_slice().slice(place.clone()), scratch.as_mut_slice())?;
        let verdict = self.plan.verdict(stream, scratch.as_slice());
        let mut around = stream.to_host(out.as_slice())?;
        let bytes = around.drain(place).collect();
        assert!(around.iter().all(|&byte| byte == DIRT), "the call wrote outside its output");
        Ok((bytes, verdict))
    }

    pub(crate) fn decompress_with(&self, scratch_len: usize) -> Result<Vec<u8>> {
        let (bytes, verdict) =
            self.call(self.plan.size() as usize, scratch_len, |archive, out, scratch| {
                archive.decompress(self.stream, out, scratch)
            })?;
        verdict.map(|()| bytes)
    }

    pub(crate) fn decompress(&self) -> Result<Vec<u8>> {
        self.decompress_with(self.plan.scratch_len(self.plan.size()))
    }

    pub(crate) fn read(&self, offset: usize, len: usize) -> Result<Vec<u8>> {
        let (bytes, verdict) =
            self.call(len, self.plan.scratch_len(len as u64), |archive, out, scratch| {
                archive.read_at(self.stream, out, offset as u64, scratch)
            })?;
        verdict.map(|()| bytes)
    }

    pub(crate) fn windows(&self, offsets: &[u64], len: u32) -> Result<(Vec<u8>, Result<()>)> {
        let on_device = self.stream.to_device(offsets)?;
        let scratch_len = self.plan.windows_scratch_len(offsets.len(), len);
        self.call(offsets.len() * len as usize, scratch_len, |archive, out, scratch| {
            archive.read_windows(self.stream, out, on_device.as_slice(), len, scratch)
        })
    }
}

/// Overwrites the scratch from another stream while windows are read. It needs a sample of 200 kB.
pub(crate) fn race_for_the_scratch(stream: &Stream, sample: &Sample) -> Outcome {
    let (loaded, other) =
        (Loaded::new(stream, &sample.bytes, true, 0)?, Stream::new(stream.device())?);
    let (mut out, offsets) = (dirty(stream, 200)?, stream.to_device(&[5, 150_000u64])?);
    let mut scratch = dirty(stream, loaded.plan.windows_scratch_len(2, 100))?;
    for byte in 0..=255 {
        let (out, room) = (out.as_mut_slice(), scratch.as_mut_slice());
        loaded.resident().read_windows(stream, out, offsets.as_slice(), 100, room)?;
        other.fill(scratch.as_mut_slice(), byte)?;
    }
    // A stray access would fail these waits, and every call after them.
    other.synchronize()?;
    stream.synchronize()?;
    assert_same(&loaded.read(5, 100)?, &sample.original[5..105], &sample.name);
    Ok(())
}

/// The bytes, or the error's text.
type Verdict = std::result::Result<Vec<u8>, String>;

pub(crate) fn on_cpu(bytes: &[u8], verify: bool) -> Verdict {
    open(bytes, verify).and_then(|archive| archive.decompress()).map_err(|error| error.to_string())
}

pub(crate) fn on_gpu(stream: &Stream, bytes: &[u8], verify: bool, skew: usize) -> Verdict {
    let decoded = Loaded::new(stream, bytes, verify, skew).and_then(|loaded| loaded.decompress());
    decoded.map_err(|error| {
        assert!(matches!(error, apexz_gpu::Error::Codec(_)), "{error}");
        error.to_string()
    })
}

/// How many damaged archives a test tries.
pub(crate) fn mutations() -> usize {
    env::var("APEXZ_MUTATIONS").map_or(10_000, |count| count.parse().unwrap())
}

/// Compares without printing megabytes.
#[track_caller]
pub(crate) fn assert_same(actual: &[u8], expected: &[u8], name: &str) {
    assert_eq!(actual.len(), expected.len(), "{name}: length");
    let difference = actual.iter().zip(expected).position(|(a, b)| a != b);
    assert_eq!(difference, None, "{name}: first difference");
}
