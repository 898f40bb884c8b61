//! Fields in `.apz`, from files that are repeated along their slowest axis.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use apexz::dense::field::{self, Bound, FloatType, Input, Options};
use apexz::float::{Index, Selection, Shape};
use apexz::lossless::Archive;
use apexz_bench::{fill_value, is_f64, read, report, report_time};
use apexz_gpu::field::{DeviceInput, Encoder, max_compressed_len};
use apexz_gpu::lossless::Plan;
use apexz_gpu::low_level::StreamExt;
use apexz_gpu::{DeviceBuffer, Stream};

/// The repeated field on the host and on the card, and the room for the results.
struct Rig<'a> {
    stream: &'a Stream,
    input: Input<'a>,
    on_card: DeviceInput<'a>,
    runs: usize,
    encoder: Encoder,
    file: DeviceBuffer,
    decoded: DeviceBuffer,
    /// What the CPU decodes.
    expected: Vec<u8>,
}

/// Measures `path` at each relative bound of `cases`, in about `size` bytes.
pub fn run(stream: &Stream, path: &Path, cases: &[String], size: usize, runs: usize) -> Result<()> {
    let (once, device) = (read(path)?, stream.device());
    let (element, fill) = match is_f64(path) {
        true => (FloatType::F64, fill_value::<f64>(&bytemuck::pod_collect_to_vec(&once))),
        false => (FloatType::F32, fill_value::<f32>(&bytemuck::pod_collect_to_vec(&once))),
    };
    let alone = Input::raw(&once, element)?;
    let alone = dims_in_name(path).map_or(Ok(alone), |dims| alone.dims(&dims))?;
    let (copies, mut dims) = ((size / once.len()).max(1), alone.shape().dims().to_vec());
    dims[0] *= copies as u64;
    let (values, shape) = (once.repeat(copies), Shape::new(&dims).context("too many values")?);
    let uploaded = stream.to_device(&values)?;
    let mut rig = Rig {
        stream,
        input: Input::raw(&values, element)?.reshape(shape)?,
        on_card: DeviceInput::new(uploaded.as_slice(), element, shape)?,
        runs,
        encoder: Encoder::new(device)?,
        file: DeviceBuffer::new(device, max_compressed_len(element, shape.len()) as usize)?,
        decoded: DeviceBuffer::new(device, values.len())?,
        expected: vec![0; values.len()],
    };
    cases.iter().try_for_each(|case| {
        let options = Options::new(Bound::Relative(case.parse()?));
        let options = fill.into_iter().fold(options, Options::fill);
        // The ratio is that of the field as it is.
        report(case, "once", once.len());
        report(case, "once-stored", field::compress(alone, &options)?.len());
        report(case, "original", values.len());
        rig.measure(case, &options)
    })
}

/// Those of `temperature_8x48x96.f32`.
fn dims_in_name(path: &Path) -> Option<Vec<u64>> {
    let (_, dims) = path.file_stem()?.to_str()?.rsplit_once('_')?;
    dims.split('x').map(|len| len.parse().ok()).collect()
}

impl Rig<'_> {
    fn measure(&mut self, case: &str, options: &Options) -> Result<()> {
        let (expected, summary) = field::compress_with_summary(self.input, options)?;
        report(case, "stored", expected.len());
        self.decode(case, &expected)?;

        let (stream, on_card) = (self.stream, self.on_card);
        let mut compress = |options: &Options| {
            self.encoder.compress(stream, on_card, options, self.file.as_mut_slice())
        };
        let reused = options.clone().model(&summary.model.context("the field is empty")?);
        let time = stream.median_time(self.runs, || compress(&reused).map(drop))?;
        report_time(case, "compress", time);
        for (name, options) in
            [("compress-fixed", &options.clone().level(1)), ("compress-fitted", options)]
        {
            let start = Instant::now();
            compress(options)?;
            report_time(case, name, start.elapsed());
        }
        let len = compress(&reused)?.len as usize;
        let file = stream.to_host(self.file.as_slice().slice(0..len))?;
        ensure!(file == expected, "the card wrote other bytes than the CPU");
        Ok(())
    }

    /// Times a whole decode, and a slice that is one step along the slowest axis.
    fn decode(&mut self, case: &str, file: &[u8]) -> Result<()> {
        let (stream, archive) = (self.stream, Archive::new(file)?);
        let (plan, file) = (Plan::new(stream, &archive)?, stream.to_device(file)?);
        let mut scratch = DeviceBuffer::new(stream.device(), plan.scratch_len(plan.size()))?;
        let (resident, mut out) = (plan.resident(file.as_slice()), self.decoded.as_mut_slice());
        stream.fill(out.reborrow(), 0)?;
        let whole = stream.median_time(self.runs, || {
            resident.decompress(stream, out.reborrow(), scratch.as_mut_slice())
        })?;
        plan.verdict(stream, scratch.as_slice())?;
        archive.decompress_into(&mut self.expected)?;
        let mut buf = vec![0; 16 << 20];
        for (number, expected) in self.expected.chunks(buf.len()).enumerate() {
            let at = number * buf.len();
            let found = &mut buf[..expected.len()];
            stream.download(out.as_slice().slice(at..at + found.len()), found)?;
            ensure!(found == expected, "the card decoded other values than the CPU");
        }
        report_time(case, "decompress", whole);
        report(case, "scratch", scratch.len());

        let steps = self.input.shape().dims()[0] as usize;
        let step = Selection::new(self.input.shape(), &[Index::At(steps as i64 / 2)])?;
        let len = out.len() / steps;
        let mut out = out.slice(0..len);
        stream.fill(out.reborrow(), 0)?;
        let slice = stream.median_time(self.runs, || {
            resident.read_selection(stream, out.reborrow(), &step, scratch.as_mut_slice())
        })?;
        plan.verdict(stream, scratch.as_slice())?;
        let expected = &self.expected[steps / 2 * len..][..len];
        ensure!(stream.to_host(out.as_slice())? == expected, "the slice is not the CPU's");
        report_time(case, "slice", slice);
        Ok(())
    }
}
