//! The GPU's routes through the float codec. Without a card their tests are reported as ignored.

use std::path::Path;
use std::sync::LazyLock;

use apexz::float::{Array, Element, Input, Mode, Options, max_compressed_len};
use apexz::with_element;
use apexz_gpu::float::{self as gpu, DeviceArray, DeviceInput, HostCodec};
use apexz_gpu::{Device, DeviceBuffer, Result, Stream};
use libtest_mimic::Trial;

use crate::float::recipes;
use crate::{Decoder, Task};

/// One handle for all tests, so that the kernels are loaded once.
static CARD: LazyLock<Option<Device>> = LazyLock::new(|| Device::open(0).ok());

fn card() -> Result<Device> {
    CARD.clone().map_or_else(|| Device::open(0), Ok)
}

pub(crate) fn decoders() -> Vec<Decoder> {
    let card = card().map_err(|error| error.to_string());
    vec![
        Decoder::with(Task::Float, "gpu, resident", &card, |device, file| {
            Ok(decode_resident(device, file)?)
        }),
        Decoder::with(Task::Float, "gpu, host", &card, |device, file| {
            let mut out = Vec::new();
            HostCodec::new(device).write_raw(&Array::new(file)?, &mut out)?;
            Ok(out)
        }),
    ]
}

/// Both encoders against the recipes of a folder.
pub(crate) fn encoder_trials(group: &str, folder: &Path) -> Vec<Trial> {
    type Compress = fn(Input<'_>, &Options) -> Result<Vec<u8>>;
    let routes: [(&str, Compress); 2] = [
        (
            "resident",
            |input, options| with_element!(input.element(), F => encode_resident::<F>(input, options)),
        ),
        ("host", |input, options| HostCodec::new(&card()?).compress(input, options)),
    ];
    let trial = |(route, compress): (&str, Compress)| {
        let recipes = recipes(folder);
        let name = format!("float::encoder, gpu, {route}::{group} ({} cases)", recipes.len());
        let has_cases = !recipes.is_empty();
        let run = move || Ok(recipes.iter().try_for_each(|recipe| recipe.check(compress))?);
        has_cases.then(|| Trial::test(name, run).with_ignored_flag(CARD.is_none()))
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
    let values = stream.to_device(input.fetch::<F>(0, shape.len() as usize, &mut Vec::new())?)?;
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
