//! Arrays of floats in `.apz`: the steps that differ from those for `.fsz`.

use std::io::Write;

use apexz::dense::field::{self, Array, Bound, Comparison, Header, Input, Options, Promise};
use apexz::dense::{Tensor, Writer};
use apexz::low_level::dense::field::guess_dims;
use apexz::low_level::dense::tensors::{add_safetensors_with, npy_header};
use apexz::low_level::io::Signature;
use apexz::{DecodeError, ReadAt, ReadOptions};

use super::inspect::{describe_array, fill_as_typed};
use super::original::{Original, has_own_shapes, is_npy, named_type};
use super::{field_gpu, slice, warnings};
use crate::args::float::CompressArgs;
use crate::args::{Bench, Get, Run};
use crate::failure::{About, blamed, explained, warn};
use crate::input::{self, Archive, Origin, Storage};
use crate::lossless::gpu;
use crate::report::{Report, best_time, rounded};
use crate::{Failure, Result};

/// How the inputs of one command become arrays: fields, or without a bound tensors.
pub(crate) struct Packing<'a> {
    args: &'a CompressArgs,
    options: Option<Options>,
    is_gzip: bool,
    gpu: Option<field_gpu::Packer>,
}

impl<'a> Packing<'a> {
    /// `None` unless `args` ask for floats.
    pub(crate) fn new(
        args: &'a CompressArgs,
        level: Option<u8>,
        run: &Run,
        is_gzip: bool,
    ) -> Result<Option<Self>> {
        if !args.is_selected() {
            return Ok(None);
        }
        let options =
            args.is_lossy().then(|| args.field_options(level, run.threads)).transpose()?;
        let stream = if options.is_some() { run.device.open(false)? } else { None };
        let gpu = stream.map(field_gpu::Packer::new).transpose().about("the GPU")?;
        Ok(Some(Self { args, options, is_gzip, gpu }))
    }

    /// Those of the fields, if there is a bound.
    pub(crate) fn options(&self) -> Option<&Options> {
        self.options.as_ref()
    }

    /// The raw values of `stream`, as a tensor that is called `member`.
    pub(crate) fn as_tensor(
        &self,
        member: &str,
        stream: input::Original,
    ) -> Result<(Tensor, Box<dyn ReadAt>)> {
        if matches!(stream.signature, Some(Signature::Npy | Signature::Safetensors)) {
            return Err(has_own_shapes(&stream.origin.name));
        }
        let original = Original::new(stream, self.is_gzip, self.args)?;
        let input = original.any_input(&original.file, self.args)?;
        let tensor = Tensor::new(member, input.element().label(), input.shape().dims());
        Ok((tensor.about(&original.name)?, original.file))
    }

    /// Adds `stream` as a member, and returns what its user should be told. `blame` words an error.
    pub(crate) fn add(
        &self,
        writer: &mut Writer<impl Write + Send>,
        (member, stream): (&str, input::Original),
        options: &Options,
        is_quiet: bool,
        blame: impl Fn(apexz::Error) -> Failure,
    ) -> Result<Vec<String>> {
        let name = stream.origin.name.clone();
        let add = |writer: &mut _, member: &str, input: Input<'_>| match &self.gpu {
            Some(gpu) => gpu.add(writer, member, input, options),
            None => Ok(Writer::add_field(writer, member, input, options)?),
        };
        let blame = |error| blamed(error, &blame);
        if stream.signature == Some(Signature::Safetensors) && self.args.element.is_none() {
            if self.args.dims.is_some() {
                return Err(has_own_shapes(&name));
            }
            let file = stream.into_storage()?;
            let added = add_safetensors_with(writer, (member, &*file), options, add);
            return Ok(added.map_err(blame)?.warnings);
        }
        let original = Original::new(stream, self.is_gzip, self.args)?;
        let input = original.any_input(&original.file, self.args)?;
        let summary = add(writer, member, input).map_err(blame)?;
        let lacks_shape = !is_quiet && !original.is_npy && self.args.dims.is_none();
        let guess = lacks_shape.then(|| guess_dims(input, options, summary.promise));
        let guess = guess.transpose().about(&original.name)?;
        let named = original.named_dims(input.shape().len());
        let hint = guess.map(|guess| warnings::of_shape(guess, named));
        Ok(warnings::after_field(self.args, &original, &summary).chain(hint).collect())
    }
}

/// Whether the content of `stream`, or the name of its `member`, says that it holds arrays.
pub(crate) fn holds_arrays(member: &str, stream: &input::Original) -> bool {
    matches!(stream.signature, Some(Signature::Npy | Signature::Safetensors))
        || named_type(member.as_ref()).is_some()
}

/// The array of `archive`, for an option that needs one.
fn require<'a>(archive: &'a Archive, name: &str, option: &str) -> Result<Array<'a, Storage>> {
    archive.field().about(name)?.ok_or_else(|| {
        let advice = if archive.members().len() > 1 { ": choose one with --member" } else { "" };
        Failure::usage(format!("{name} is not one array that was compressed with an error bound, which {option} needs{advice}"))
    })
}

/// What makes a `.npy` file of the values of the member with this name, if it is an array that was one.
pub(crate) fn npy_header_for(archive: &Archive, member: &str, name: &str) -> Result<Vec<u8>> {
    if !is_npy(member.as_ref()) {
        return Ok(Vec::new());
    }
    let member = archive.member(member).about(name)?;
    let header = member.field().about(name)?.map(|array| *array.header());
    header.map_or(Ok(Vec::new()), |it| npy_header(it.element.label(), &it.shape)).about(name)
}

/// `get --slice`.
pub(crate) fn get(archive: &Archive, origin: &Origin, args: &Get, text: &str) -> Result<()> {
    let array = require(archive, &origin.name, "--slice")?;
    let Header { element, shape, .. } = *array.header();
    let stream = args.run.device.open(false)?;
    slice::write(((element.label(), element.size()), &shape), text, origin, args, |part, out| {
        match &stream {
            Some(stream) => field_gpu::write_selection(stream, archive, (element, part), out),
            None => Ok(array.write_selection(part, out)?),
        }
    })
}

/// Adds what `info` says of an array.
pub(crate) fn describe(report: Report, array: &Array<'_, impl ReadAt>) -> Report {
    let (Header { element, shape, .. }, promise) = (*array.header(), array.promise());
    describe_array(report, element, &shape)
        .with("asked_for", promise.map(|promise| promise.bound.to_string()))
        .with("bound", promise.and_then(|promise| promise.max_error))
        .with(
            "fill",
            promise.and_then(|promise| promise.fill).map(|fill| fill_as_typed(element, fill)),
        )
}

/// `verify --original`: returns the verdict if every value keeps the promise.
pub(crate) fn verify(archive: &Archive, name: &str, stream: input::Original) -> Result<String> {
    let array = require(archive, name, "--original")?;
    let header = array.header();
    let args = CompressArgs::of_type(header.element);
    let original = Original::new(stream, false, &args)?;
    let input = original.any_input(&original.file, &args)?;
    if original.is_npy && *input.shape() != header.shape {
        let why = "has other dims or another axis order than the array in";
        return Err(Failure::usage(format!("{} {why} {name}", original.name)));
    }
    let found = array.compare(input).map_err(|error| match error {
        apexz::Error::Invalid(_) => explained(error, &original.name),
        other => explained(other, name),
    })?;
    verdict(&found, array.promise(), name).map(|errors| format!("ok: {errors}"))
}

/// The errors in words, or the failure if they break the promise.
pub(crate) fn verdict(found: &Comparison, promise: Option<Promise>, name: &str) -> Result<String> {
    let errors = match promise.map(|promise| promise.bound) {
        Some(Bound::Pointwise(_)) => {
            format!("no value is off by more than {:.3e} of itself", found.max_pointwise_error)
        }
        _ => format!(
            "the largest error is {:.3e}, and the PSNR {:.2} dB",
            found.max_error, found.psnr
        ),
    };
    let bound = promise.map_or_else(String::new, |promise| format!(", {}", promise.bound));
    match found.lost {
        _ if found.is_kept => Ok(errors),
        0 => Err(Failure::damage(format!(
            "{name}: the values miss the range or the bound{bound}: {errors}"
        ))),
        lost => Err(Failure::damage(format!("{name}: {lost} NaN, infinite or fill values differ"))),
    }
}

/// `bench`: a round trip in memory.
pub(crate) fn bench(args: &Bench) -> Result<()> {
    let stream = args.run.device.open(false)?;
    let (floats, threads) = (&args.codec.float, args.run.threads);
    let options = floats.field_options(args.codec.level(), threads)?;
    let original = Original::new(
        input::Original::open(&args.input, args.codec.gunzip)?,
        args.codec.gunzip,
        floats,
    )?;
    let (name, mut bytes) =
        (&original.name, apexz::low_level::memory::zeroed(original.size()?).about(&original.name)?);
    original.file.read_exact_at(&mut bytes, 0).about(name)?;
    let input: Input<'_> = original.any_input(&bytes, floats)?;

    let mut file = Vec::new();
    let (summary, mut compress_time) = best_time(|| {
        file.clear();
        field::compress_to_writer(input, &options, &mut file).about(name)
    })?;
    warn(name, summary.suspected_fill.map(|fill| warnings::of_fill(floats, fill)));
    if let Some(stream) = &stream {
        let options = summary.model.iter().fold(options, Options::model);
        compress_time =
            field_gpu::time_compress(stream, &bytes, &options, &mut file).about(name)?;
    }
    let archive =
        apexz::lossless::Archive::with_options(&file, &ReadOptions::new().threads(threads))
            .about(name)?;
    let array =
        archive.field().and_then(|array| Ok(array.ok_or(DecodeError::NotField)?)).about(name)?;
    let mut out = apexz::low_level::memory::zeroed(archive.size()).about(name)?;
    let decompress_time = match &stream {
        Some(stream) => gpu::time_decompress(stream, &file, &mut out).about(name)?,
        None => best_time(|| archive.decompress_into(&mut out).about(name))?.1,
    };

    let found = array.compare(input).about(name)?;
    describe(Report::default().with("codec", "float").with("format", "APZ version 1"), &array)
        .with_sizes(archive.size(), file.len() as u64)
        .with("threads", apexz::low_level::threads::count(threads, u64::MAX))
        .with("run_on", if stream.is_some() { "gpu, resident, with a reused model" } else { "CPU" })
        .with_speed("compress", archive.size(), compress_time)
        .with_speed("decompress", archive.size(), decompress_time)
        .with("max_error", found.max_error)
        .with("psnr", rounded(found.psnr, 2))
        .print(args.json)?;
    verdict(&found, array.promise(), name).map(drop)
}
