//! The options of the float commands.

use apexz::ReadAt;
use apexz::float::{Bound, ElementType, Input, Mode, Options};

use super::original::Original;
use crate::args::CodecArgs;
use crate::failure::About;
use crate::{Failure, Result};

#[derive(clap::Args)]
#[group(id = "float", conflicts_with = "lossless")]
#[command(next_help_heading = "Floats")]
pub(crate) struct CompressArgs {
    /// Keep every value within E of the original
    #[arg(long, value_name = "E", allow_hyphen_values = true, value_parser = bound, conflicts_with = "rel")]
    abs: Option<f64>,
    /// Keep every value within E times the range of the values
    #[arg(long, value_name = "E", allow_hyphen_values = true, value_parser = bound)]
    pub(super) rel: Option<f64>,
    /// The type of raw input [default: f64 if its name ends in .f64, else f32]
    #[arg(long = "type", value_name = "f32|f64", value_parser = element)]
    pub(super) element: Option<ElementType>,
    /// The shape of raw input, slowest axis first, such as 120x180x360
    #[arg(long, value_parser = dims)]
    dims: Option<Dims>,
    /// The value that marks missing data: it returns exactly, and stays out of the range
    #[arg(long, value_name = "V", allow_hyphen_values = true, conflicts_with = "compatible")]
    pub(super) fill: Option<f64>,
    /// Write the very bytes that FSZ would: no checksums, no guarantee, and NaN is lost
    #[arg(long)]
    pub(super) compatible: bool,
}

#[derive(clap::Args)]
#[group(id = "float")]
#[command(next_help_heading = "Floats")]
pub(crate) struct DecompressArgs {
    /// Write a NumPy file, as an output name that ends in .npy does
    #[arg(long)]
    pub(super) npy: bool,
}

#[derive(clap::Args)]
#[group(id = "float")]
#[command(next_help_heading = "Floats")]
pub(crate) struct GetArgs {
    /// A part of the array in NumPy's syntax, such as 10:20,:,5
    #[arg(long, allow_hyphen_values = true)]
    pub(super) slice: Option<String>,
    /// Write the slice as a NumPy file, as an output name that ends in .npy does
    #[arg(long, requires = "slice", conflicts_with = "text")]
    pub(super) npy: bool,
    /// Write the slice as text, a row to a line, as on a terminal
    #[arg(long, requires = "slice")]
    pub(super) text: bool,
}

/// An alias, since clap takes a `Vec` to mean many arguments.
type Dims = Vec<u64>;

impl GetArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.slice.is_some()
    }
}

impl CompressArgs {
    pub(crate) fn is_selected(&self) -> bool {
        let numbers = self.abs.or(self.rel).or(self.fill);
        numbers.is_some() || self.element.is_some() || self.dims.is_some() || self.compatible
    }

    /// How often the input is read, as a rule.
    pub(super) fn passes(&self) -> u64 {
        1 + u64::from(self.rel.is_some()) + u64::from(self.compatible)
    }

    pub(super) fn options(&self, codec: &CodecArgs, threads: usize) -> Result<Options> {
        let bound = self.abs.map(Bound::Absolute).or(self.rel.map(Bound::Relative));
        let bound =
            bound.ok_or_else(|| Failure::usage("floats need a bound: --abs E or --rel E"))?;
        let mode = if self.compatible { Mode::Compatible } else { Mode::Strict };
        let options = Options::new(bound).mode(mode).trailer(!codec.no_trailer).threads(threads);
        Ok(self.fill.map_or(options, |fill| options.fill(fill)))
    }

    /// Whether nothing but the default says what type the values of `original` have.
    pub(super) fn guesses_type(&self, original: &Original) -> bool {
        let is_named = original.ends_in("f32") || original.ends_in("f64") || original.is_npy;
        !is_named && self.element.is_none() && self.dims.is_none()
    }

    /// The array in `file`, which holds the bytes of `original`.
    pub(super) fn input<'a>(&self, file: &'a dyn ReadAt, original: &Original) -> Result<Input<'a>> {
        let name = &original.name;
        if !original.is_npy {
            let by_name = if original.ends_in("f64") { ElementType::F64 } else { ElementType::F32 };
            let input = Input::raw(file, self.element.unwrap_or(by_name)).about(name)?;
            return self.dims.as_ref().map_or(Ok(input), |dims| input.dims(dims)).about(name);
        }
        let input = Input::npy(file).about(name)?;
        let (element, shape) = (input.element(), input.shape());
        let is_other_shape = self.dims.as_ref().is_some_and(|dims| dims != shape.dims());
        if is_other_shape || self.element.is_some_and(|wanted| wanted != element) {
            let what = format!("{element} values with dims {shape}");
            return Err(Failure::usage(format!("{name} holds {what}: drop --type and --dims")));
        }
        Ok(input)
    }
}

fn bound(text: &str) -> Result<f64, &'static str> {
    let bound = text.trim().parse().ok().filter(|&bound: &f64| bound > 0.0 && bound.is_finite());
    bound.ok_or("the error bound must be a positive, finite number")
}

pub(super) fn element(text: &str) -> Result<ElementType, &'static str> {
    match text {
        "f32" | "float32" => Ok(ElementType::F32),
        "f64" | "float64" => Ok(ElementType::F64),
        _ => Err("the type must be f32 or f64"),
    }
}

pub(super) fn dims(text: &str) -> Result<Dims, &'static str> {
    let dims: Option<Dims> =
        text.split(['x', 'X', ',']).map(|dim| dim.trim().parse().ok()).collect();
    dims.ok_or("expected lengths joined by x, such as 120x180x360")
}
