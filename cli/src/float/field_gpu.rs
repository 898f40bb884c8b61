//! The work on fields that `--device gpu` moves to a card.

use std::io::Write;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use apexz::dense::Writer;
use apexz::dense::field::{FloatType, Header, Input, Options, Summary};
use apexz::float::Selection;
use apexz::lossless::Archive;
use apexz::low_level::lossless::ArchiveExt;
use apexz::{DecodeError, Error, ReadAt};
use apexz_gpu::field::{DeviceInput, Encoder, max_compressed_len};
use apexz_gpu::lossless::Plan;
use apexz_gpu::low_level::{PlanExt, StreamExt};
use apexz_gpu::{DeviceBuffer, Result, Stream};

use super::device::GPU_RUNS;

/// The bytes of a slice that pass through the host at a time.
const PIECE: usize = 16 << 20;

/// An encoder with its stream.
pub(super) struct Packer(Stream, Mutex<Encoder>);

impl Packer {
    pub(super) fn new(stream: Stream) -> Result<Self> {
        let encoder = Encoder::new(stream.device())?;
        Ok(Self(stream, encoder.into()))
    }

    pub(super) fn add(
        &self,
        writer: &mut Writer<impl Write + Send>,
        member: &str,
        input: Input<'_>,
        options: &Options,
    ) -> Result<Summary> {
        let mut encoder = self.1.lock().unwrap_or_else(PoisonError::into_inner);
        encoder.add_field(&self.0, writer, member, input, options)
    }
}

/// The time to compress an array with both ends on the card. Fitting is the host's work, so `options`
/// should have a model.
///
/// `file` is an archive of the array, and is replaced by the card's. `original` ends with the values.
pub(super) fn time_compress(
    stream: &Stream,
    original: &[u8],
    options: &Options,
    file: &mut Vec<u8>,
) -> Result<Duration> {
    let archive = Archive::new(&file[..])?;
    let Header { element, shape, big_endian, .. } =
        *archive.field()?.ok_or(DecodeError::NotField)?.header();
    let mut values = original[original.len() - archive.size() as usize..].to_vec();
    if big_endian {
        values.chunks_mut(element.size()).for_each(<[u8]>::reverse);
    }
    let values = stream.to_device(&values)?;
    let input = DeviceInput::new(values.as_slice(), element, shape)?;
    let room = max_compressed_len(element, shape.len()) as usize;
    let mut out = DeviceBuffer::new(stream.device(), room)?;
    let (mut encoder, mut len) = (Encoder::new(stream.device())?, 0);
    let time = stream.median_time(GPU_RUNS, || {
        len = encoder.compress(stream, input, options, out.as_mut_slice())?.len as usize;
        Ok(())
    })?;
    *file = stream.to_host(out.as_slice().slice(0..len))?;
    Ok(time)
}

/// Writes `selection` of the field that `archive` is. The card must have room for both.
pub(super) fn write_selection(
    stream: &Stream,
    archive: &Archive<impl ReadAt>,
    (element, selection): (FloatType, &Selection),
    output: &mut dyn Write,
) -> Result<()> {
    let (device, plan) = (stream.device(), Plan::new(stream, archive)?);
    let stored = plan.input_range(0, plan.size())?;
    let mut file = DeviceBuffer::new(device, (stored.end - stored.start) as usize)?;
    stream.upload_from(archive.input(), stored.start, file.as_mut_slice())?;
    let scratch_len = plan.modest_scratch_len(plan.selection_scratch_len(selection)?);
    let mut scratch = DeviceBuffer::new(device, scratch_len)?;
    let mut out = DeviceBuffer::new(device, selection.shape().len() as usize * element.size())?;
    let resident = plan.resident_from(stored.start, file.as_slice());
    resident.read_selection(stream, out.as_mut_slice(), selection, scratch.as_mut_slice())?;
    plan.verdict(stream, scratch.as_slice())?;
    let mut buf = vec![0; PIECE.min(out.len())];
    (0..out.len()).step_by(PIECE).try_for_each(|at| {
        let buf = &mut buf[..PIECE.min(out.len() - at)];
        stream.download(out.as_slice().slice(at..at + buf.len()), buf)?;
        Ok(output.write_all(buf).map_err(Error::Write)?)
    })
}
