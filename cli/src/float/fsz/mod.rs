//! The drop-in `fsz` command, with FSZ's habits: it works in memory, overwrites without asking,
//! allows 1% over the bound, and exits with 2 for every error.

mod c_numbers;
mod flags;
mod report;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use apexz::Codec;
use apexz::float::{Array, Bound, Element, ElementType, Header, Input, Mode, Options};
use apexz::low_level::float::{
    HeaderExt, Quality, absolute_bound, bytes_of, ssim, values_of, with_element,
};

use self::flags::{Action, Flags, USAGE};
use self::report::{RoundTrip, Run};
use super::device::{Device, Purpose};
use crate::failure::{About, say};
use crate::input::{Origin, Original};
use crate::output::Output;
use crate::{Failure, Result, interrupt};

/// The bytes of FSZ's header.
const HEADER_LEN: usize = 56;
/// How far over the bound an error may go and still pass.
const TOLERANCE: f64 = 1.01;

/// Runs `fsz` with the arguments of this process.
pub fn main() -> ExitCode {
    interrupt::install();
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let result = match Flags::parse(&args) {
        _ if args.is_empty() => {
            say(USAGE.trim_end());
            return ExitCode::from(2);
        }
        Ok(flags) if flags.help => crate::report::print(USAGE).map(|()| true),
        Ok(flags) => run(&flags),
        Err(why) => Err(usage(&why)),
    };
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(failure) => {
            failure.print("ERROR");
            ExitCode::from(2)
        }
    }
}

fn usage(why: &str) -> Failure {
    Failure::usage(format!("{why}\nRun fsz --help for the usage."))
}

/// Returns whether the bound was met.
fn run(flags: &Flags) -> Result<bool> {
    let mut original = Original::open(&literal(&flags.input), false)?;
    let origin = &original.origin.clone();
    let name = &origin.name;
    let is_fsz = Codec::detect(original.head()) == Some(Codec::Float);
    let run = if flags.action.map_or(is_fsz, |action| action == Action::Decompress) {
        decompress(flags, original.read_all()?, origin)?
    } else {
        let bound =
            flags.bound.ok_or_else(|| usage("no error bound: use -eb abs V or -eb rel V"))?;
        if flags.element.is_none() {
            original.require_raw("-t")?;
        }
        let file = original.into_storage()?;
        let input = Input::raw(&file, flags.element.unwrap_or(ElementType::F32)).about(name)?;
        let input = flags.dims.as_ref().map_or(Ok(input), |dims| input.dims(dims)).about(name)?;
        with_element!(input.element(), F => round_trip::<F>(flags, input, bound, origin)?)
    };
    crate::report::print(&run.text())?;
    Ok(run.round_trip.is_none_or(|trip| trip.fault.is_none()))
}

/// To FSZ `-` is a name like any other.
fn literal(path: &Path) -> PathBuf {
    if path == "-" { "./-".into() } else { path.into() }
}

fn round_trip<'a, F: Element>(
    flags: &'a Flags,
    input: Input<'_>,
    bound: Bound,
    origin: &Origin,
) -> Result<Run<'a>> {
    let (name, shape, mut buf) = (&origin.name, *input.shape(), Vec::new());
    let values = values_of::<F>(&input, &mut buf).about(name)?;
    // FSZ finds the range first, and does not time that.
    let options = |bound| Options::new(bound).mode(Mode::Compatible);
    let (eb, suspect) = absolute_bound(values.into(), &options(bound)).about(name)?;
    if let Some(fill) = suspect {
        say(format_args!("WARNING: {name}: {fill}; `apexz compress --fill` keeps it out"));
    }

    let device = Device::any_gpu()?;
    let (file, compress_time) =
        device.time_compress(values, shape, &options(Bound::Absolute(eb)), Purpose::Work, name)?;
    let (decoded, decompress_time) = device.time_decompress::<F>(&file, 0, Purpose::Work, name)?;
    let ssim = flags.ssim.then(|| ssim(values, &decoded, &shape, None)).transpose().about(name)?;
    let (quality, fault) = judge(values, &decoded, eb, name);

    let kept = if flags.bare { &file[HEADER_LEN..] } else { &file };
    Ok(Run {
        flags,
        header: Header::parse(&file).map_err(apexz::Error::from).about(name)?,
        input_len: size_of_val(values) as u64,
        output_len: if flags.action.is_some() { save(flags, kept, origin)? } else { None },
        decompress_time,
        round_trip: Some(RoundTrip { bound, compress_time, quality, ssim, fault }),
    })
}

/// FSZ's verdict. It overlooks a NaN that came back as a number, so that gets a warning.
fn judge<F: Element>(
    values: &[F],
    decoded: &[F],
    eb: f64,
    name: &str,
) -> (Quality, Option<String>) {
    let mut quality = Quality::measure(values, decoded, None);
    let count =
        |values: &[F], test: fn(f64) -> bool| values.iter().filter(|&&x| test(x.into())).count();
    let nans = if quality.lost > 0 { count(values, f64::is_nan) } else { 0 };
    if nans > 0 {
        say(format_args!(
            "WARNING: {name}: {nans} NaN values are lost; `apexz compress` keeps them"
        ));
    }
    if quality.lost > nans as u64 {
        quality.max_error = f64::INFINITY;
    }
    let fault = match count(decoded, |y| !y.is_finite()) {
        0 if quality.max_error <= TOLERANCE * eb => None,
        0 => {
            let [error, most] = [quality.max_error, TOLERANCE * eb].map(c_numbers::scientific);
            Some(format!("max_err {error} is above 1.01 x bound, {most}"))
        }
        count => Some(format!("{count} non-finite values in the output")),
    };
    (quality, fault)
}

fn decompress<'a>(flags: &'a Flags, mut file: Vec<u8>, origin: &Origin) -> Result<Run<'a>> {
    let (name, input_len) = (&origin.name, file.len() as u64);
    if flags.bare {
        let header = bare_header(flags, input_len, name)?;
        file.splice(..0, header.write(&mut [0; _]).iter().copied());
    }
    let header = *Array::new(file.as_slice()).about(name)?.header();
    if let Some(element) = flags.element.filter(|&element| element != header.element) {
        return Err(Failure::usage(format!("{name} holds {}, not {element}", header.element)));
    }
    with_element!(header.element, F => {
        let (mut values, decompress_time) =
            Device::any_gpu()?.time_decompress::<F>(&file, 0, Purpose::Work, name)?;
        let output_len = save(flags, bytes_of(&mut values, false), origin)?;
        Ok(Run { flags, header, input_len, output_len, decompress_time, round_trip: None })
    })
}

/// The header that the flags describe.
fn bare_header(flags: &Flags, payload_len: u64, name: &str) -> Result<Header> {
    let Some(Bound::Absolute(eb)) = flags.bound else {
        return Err(usage("a bare stream needs its absolute bound: use -eb abs V"));
    };
    let dims = flags.dims.clone().or(flags.count.map(|count| vec![count]));
    let dims = dims.ok_or_else(|| usage("a bare stream needs its size: use -n or -d"))?;
    let shape = apexz::float::Shape::new(&dims).ok_or_else(|| usage("too many values"))?;
    if flags.count.is_some_and(|count| count != shape.len()) {
        return Err(usage(&format!("-n does not agree with -d {shape}")));
    }
    let element = flags.element.unwrap_or(ElementType::F32);
    let header = Header::bare(element, shape.len(), eb, payload_len);
    let mut header = header.map_err(apexz::Error::from).about(name)?;
    header.shape = shape;
    Ok(header)
}

/// Writes the output if one is named, and returns its length.
fn save(flags: &Flags, bytes: &[u8], origin: &Origin) -> Result<Option<u64>> {
    let Some(path) = &flags.output else { return Ok(None) };
    // FSZ lets the output replace the input.
    let options = origin.output_options().replace_source(true);
    let mut output = Output::create(Some(&literal(path)), &options)?;
    output.write_all(bytes).map_err(Failure::write)?;
    output.commit().map(|()| Some(bytes.len() as u64))
}
