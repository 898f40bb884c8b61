//! Times a model's weights from device memory to device memory, beside nvCOMP.

use anyhow::{Result, bail, ensure};
use apexz::dense::{Tensor, Writer};
use apexz::lossless::{Archive, Options};
use apexz::low_level::dense::tensors::Layout;
use apexz_bench::{report, report_time};
use apexz_gpu::lossless::Plan;
use apexz_gpu::low_level::StreamExt;
use apexz_gpu::planes::Encoder;
use apexz_gpu::{DeviceBuffer, Stream};

use crate::lossless::{check, rivals};
use crate::{GIB, RUNS};

pub fn run(stream: &Stream, file: &[u8], cases: &[String]) -> Result<()> {
    let layout = Layout::of(&file)?;
    let once = &file[layout.header.len()..];
    ensure!(!once.is_empty(), "the file has no values");
    let copies = GIB.div_ceil(once.len());
    let renamed = (0..copies).flat_map(|copy| {
        (layout.tensors.iter()).map(move |it| {
            Tensor::new(&format!("{copy}.{}", it.name()), it.element_type(), it.shape())
        })
    });
    let (tensors, values) = (renamed.collect::<Result<Vec<_>, _>>()?, once.repeat(copies));
    cases.iter().try_for_each(|case| match case.as_str() {
        "tensors" => ours(stream, case, &tensors, &values),
        "flat" => ours(stream, case, &[flattened(&tensors)?], &values),
        "nvcomp" => rivals::half_floats(stream, &values),
        _ => bail!("no such case: {case}"),
    })
}

/// One tensor with all their values, which is how nvCOMP gets them.
fn flattened(tensors: &[Tensor]) -> Result<Tensor> {
    let element_type = tensors[0].element_type();
    ensure!(tensors.iter().all(|it| it.element_type() == element_type), "the types differ");
    let len = tensors.iter().map(|it| it.shape().iter().product::<u64>()).sum();
    Ok(Tensor::new("all", element_type, &[len])?)
}

/// Compression is timed as a whole call, with the host's work on the archive's indexes.
fn ours(stream: &Stream, case: &str, tensors: &[Tensor], values: &[u8]) -> Result<()> {
    let (device, options, mut expected) = (stream.device(), Options::new(), Vec::new());
    let mut writer = Writer::new(&mut expected, &options)?;
    writer.add_tensors_from(tensors, values)?;
    writer.finish()?;
    report(case, "original", values.len());
    report(case, "stored", expected.len());

    let (mut on_card, mut end) = (stream.to_device(values)?, 0);
    let placed = Vec::from_iter(tensors.iter().map(|tensor| {
        let start = end;
        end += tensor.size() as usize;
        (tensor.clone(), on_card.as_slice().slice(start..end))
    }));
    let (mut encoder, mut file) =
        (Encoder::new(device)?, DeviceBuffer::new(device, expected.len())?);
    let time = stream.median_time(RUNS, || {
        encoder.compress(stream, &[], &placed, &options, file.as_mut_slice()).map(drop)
    })?;
    ensure!(stream.to_host(file.as_slice())? == expected, "the bytes differ from the CPU's");
    report_time(case, "compress", time);

    let plan = Plan::new(stream, &Archive::new(&expected)?)?;
    let mut scratch = DeviceBuffer::new(device, plan.scratch_len(plan.size()))?;
    stream.fill(on_card.as_mut_slice(), 0xA5)?;
    let archive = plan.resident(file.as_slice());
    let time = stream.median_time(RUNS, || {
        archive.decompress(stream, on_card.as_mut_slice(), scratch.as_mut_slice())
    })?;
    plan.verdict(stream, scratch.as_slice())?;
    check(stream, on_card.as_slice(), values)?;
    report_time(case, "decompress", time);
    Ok(())
}
