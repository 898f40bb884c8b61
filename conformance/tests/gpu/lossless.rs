//! Every GPU route through the lossless decoder.

use apexz::lossless::Archive;
use apexz_conformance::{Decoder, Feature, Task};
use apexz_gpu::lossless::{Pipeline, Plan, Resident};
use apexz_gpu::{DeviceBuffer, DeviceSliceMut, Result, Stream};

use crate::{CARD, failure};

/// The routes open both `.aet` and `.apz` files. These take the cases of `task`.
pub(crate) fn decoders(task: Task) -> Vec<Decoder> {
    let decoder = |name: &str, decode: fn(&Stream, &[u8]) -> Result<Vec<u8>>| {
        Decoder::with(task, name, &CARD, move |device, bytes| {
            Stream::new(device).and_then(|stream| decode(&stream, bytes)).map_err(failure)
        })
        .except("G9")
    };
    vec![
        decoder("gpu, resident", whole),
        decoder("gpu, regions", regions).without(Feature::Hash),
        decoder("gpu, windows", windows).without(Feature::Hash),
        decoder("gpu, pipeline", |stream, bytes| {
            let (archive, mut out) = (Archive::new(bytes)?, Vec::new());
            Pipeline::new(stream.device(), &archive)?.decompress_to(&mut out)?;
            Ok(out)
        }),
    ]
}

struct Loaded<'a> {
    stream: &'a Stream,
    plan: Plan,
    file: DeviceBuffer,
}

impl<'a> Loaded<'a> {
    fn new(stream: &'a Stream, bytes: &[u8]) -> Result<Self> {
        Ok(Self {
            stream,
            plan: Plan::new(stream, &Archive::new(bytes)?)?,
            file: stream.to_device(bytes)?,
        })
    }

    /// The output of `call`, whose buffers start dirty.
    fn call(
        &self,
        len: usize,
        scratch_len: usize,
        call: impl FnOnce(Resident<'_>, DeviceSliceMut<'_>, DeviceSliceMut<'_>) -> Result<()>,
    ) -> Result<Vec<u8>> {
        let dirty = |len| self.stream.to_device(&vec![0xA5; len]);
        let (mut out, mut scratch) = (dirty(len)?, dirty(scratch_len)?);
        call(self.plan.resident(self.file.as_slice()), out.as_mut_slice(), scratch.as_mut_slice())?;
        self.plan.verdict(self.stream, scratch.as_slice())?;
        self.stream.to_host(out.as_slice())
    }
}

fn whole(stream: &Stream, bytes: &[u8]) -> Result<Vec<u8>> {
    let loaded = Loaded::new(stream, bytes)?;
    loaded.call(
        loaded.plan.size() as usize,
        loaded.plan.min_scratch_len(),
        |archive, out, scratch| archive.decompress_and_hash(stream, out, scratch),
    )
}

fn regions(stream: &Stream, bytes: &[u8]) -> Result<Vec<u8>> {
    let loaded = Loaded::new(stream, bytes)?;
    let size = loaded.plan.size();
    let (step, mut all) = (size / 3 + 1, Vec::new());
    for offset in (0..size).step_by(step as usize) {
        let len = step.min(size - offset);
        all.extend(loaded.call(
            len as usize,
            loaded.plan.scratch_len(len),
            |archive, out, scratch| archive.read_at(stream, out, offset, scratch),
        )?);
    }
    Ok(all)
}

/// Windows that cover the original, the last of them overlapping the one before.
fn windows(stream: &Stream, bytes: &[u8]) -> Result<Vec<u8>> {
    let loaded = Loaded::new(stream, bytes)?;
    let size = loaded.plan.size() as usize;
    let len = size.div_ceil(13);
    let starts: Vec<u64> =
        (0..size).step_by(len.max(1)).map(|at| at.min(size - len) as u64).collect();
    let (offsets, scratch_len) =
        (stream.to_device(&starts)?, loaded.plan.windows_scratch_len(starts.len(), len as u32));
    let mut out = loaded.call(starts.len() * len, scratch_len, |archive, out, scratch| {
        archive.read_windows(stream, out, offsets.as_slice(), len as u32, scratch)
    })?;
    let (last, overlap) = (out.len() - len, out.len() - size);
    out.drain(last..last + overlap);
    Ok(out)
}
