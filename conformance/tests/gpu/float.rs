//! The GPU's routes through the float codec.

use apexz::float::{Array, Element, Input, Mode, Options, max_compressed_len};
use apexz::low_level::float::{OptionsExt, values_of, with_element};
use apexz_conformance::float::recipes;
use apexz_conformance::{Decoder, Group, Task};
use apexz_gpu::float::{self as gpu, DeviceArray, DeviceInput, HostCodec};
use apexz_gpu::{Device, DeviceBuffer, Result, Stream};
use libtest_mimic::Trial;

use crate::{CARD, failure};

fn card() -> Result<Device> {
    CARD.clone().or_else(|_| Device::open(0))
}

pub(crate) fn decoders() -> Vec<Decoder> {
    vec![
        Decoder::with(Task::Float, "gpu, resident", &CARD, |device, file| {
            decode_resident(device, file).map_err(failure)
        }),
        Decoder::with(Task::Float, "gpu, host", &CARD, |device, file| {
            let mut out = Vec::new();
            HostCodec::new(device).write_raw(&Array::new(file)?, &mut out).map_err(failure)?;
            Ok(out)
        }),
    ]
}

/// Both encoders against the recipes of a group.
pub(crate) fn encoder_trials(group: &Group) -> Vec<Trial> {
    type Compress = fn(Input<'_>, &Options) -> Result<Vec<u8>>;
    let routes: [(&str, Compress); 2] = [
        (
            "resident",
            |input, options| with_element!(input.element(), F => encode_resident::<F>(input, options)),
        ),
        ("host", |input, options| HostCodec::new(&card()?).compress(input, options)),
    ];
    let trial = |(route, compress): (&str, Compress)| {
        let recipes = recipes(group);
        let name =
            format!("float::encoder, gpu, {route}::{} ({} cases)", group.name(), recipes.len());
        let has_cases = !recipes.is_empty();
        let run = move || Ok(recipes.iter().try_for_each(|recipe| recipe.check(compress))?);
        has_cases.then(|| Trial::test(name, run).with_ignored_flag(CARD.is_err()))
    };
    routes.into_iter().filter_map(trial).collect()
}

fn decode_resident(device: &Device, file: &[u8]) -> Result<Vec<u8>> {
    let stream = &Stream::new(device)?;
    let file = stream.to_device(file)?;
    decode_opened(stream, &DeviceArray::open(stream, file.as_slice())?)
}

fn decode_opened(stream: &Stream, array: &DeviceArray<'_>) -> Result<Vec<u8>> {
    let (device, header) = (stream.device(), array.header());
    let mut out =
        DeviceBuffer::<u8>::new(device, header.shape.len() as usize * header.element.size())?;
    stream.fill(out.as_mut_slice(), 0xA5)?;
    let mut decoder = gpu::Decoder::new(device)?;
    with_element!(header.element, F => decoder.decompress(stream, array, out.as_mut_slice().cast::<F>()))?;
    stream.to_host(out.as_slice())
}

/// It decodes the result too, since large files and bare streams are no cases of the decoders.
fn encode_resident<F: Element>(input: Input<'_>, options: &Options) -> Result<Vec<u8>> {
    let (stream, shape) = (&Stream::new(&card()?)?, *input.shape());
    let values = stream.to_device(values_of::<F>(&input, &mut Vec::new())?)?;
    let resident = DeviceInput::new(values.as_slice(), shape)?;
    let mut out =
        DeviceBuffer::new(stream.device(), max_compressed_len(F::TYPE, shape.len()) as usize)?;
    let len = gpu::Encoder::new(stream.device())?.compress(
        stream,
        resident,
        options,
        out.as_mut_slice(),
    )?;
    let written = out.as_slice().slice(0..len);
    let file = stream.to_host(written)?;

    let mut expected = Vec::new();
    let array = if options.mode_and_fill().0 == Mode::Bare {
        let whole = Array::new(apexz::float::compress(input, &options.mode(Mode::Compatible))?)?;
        whole.write_raw(&mut expected)?;
        DeviceArray::bare(written, F::TYPE, shape.len(), whole.header().stored_bound)?
    } else {
        Array::new(&file)?.write_raw(&mut expected)?;
        DeviceArray::open(stream, written)?
    };
    assert!(decode_opened(stream, &array)? == expected, "the GPU decodes its own file differently");
    Ok(file)
}
