//! The options of the float commands.

use apexz::dense::field::{self, FloatType};
use apexz::float::{Bound, ElementType, Mode, Options};
use apexz::low_level::dense::field::only_bound;

use crate::failure::{Failure, Result};

#[derive(clap::Args, Default)]
#[group(id = "float", conflicts_with_all = ["block_size", "no_index"])]
#[command(next_help_heading = "Floats")]
pub(crate) struct CompressArgs {
    /// Keep every value within E of the original
    #[arg(long, value_name = "E", allow_hyphen_values = true, value_parser = bound, conflicts_with = "rel")]
    abs: Option<f64>,
    /// Keep every value within E times the range of the values
    #[arg(long, value_name = "E", allow_hyphen_values = true, value_parser = bound)]
    pub(crate) rel: Option<f64>,
    /// Keep the peak signal-to-noise ratio at DB decibels or more; for .apz
    #[arg(long, value_name = "DB", allow_hyphen_values = true, value_parser = bound, conflicts_with_all = ["abs", "rel"])]
    psnr: Option<f64>,
    /// Keep every value within E times its own magnitude, with signs and zeros exact; for .apz
    #[arg(long, value_name = "E", allow_hyphen_values = true, value_parser = bound, conflicts_with_all = ["abs", "rel", "psnr"])]
    pointwise: Option<f64>,
    /// The type of raw input; the first two need .apz [default: as its name ends, else f32]
    #[arg(long = "type", value_name = "f16|bf16|f32|f64", value_parser = float_type)]
    pub(crate) element: Option<FloatType>,
    /// The shape of raw input, slowest axis first, such as 120x180x360. Without a bound, .apz
    /// stores that array exactly
    #[arg(long, value_parser = dims)]
    pub(crate) dims: Option<Dims>,
    /// The value that marks missing data: it returns exactly, and stays out of the range
    #[arg(long, value_name = "V", allow_hyphen_values = true, conflicts_with = "compatible")]
    pub(crate) fill: Option<f64>,
    /// Write the very bytes that FSZ would: no checksums, no guarantee, and NaN is lost
    #[arg(long)]
    pub(crate) compatible: bool,
}

#[derive(clap::Args)]
#[group(id = "float")]
#[command(next_help_heading = "Floats")]
pub(crate) struct DecompressArgs {
    /// Write a NumPy file, as an output name that ends in .npy does
    #[arg(long)]
    pub(crate) npy: bool,
}

#[derive(clap::Args)]
#[group(id = "float")]
#[command(next_help_heading = "Floats")]
pub(crate) struct GetArgs {
    /// A part of the array in NumPy's syntax, such as 10:20,:,5
    #[arg(long, allow_hyphen_values = true)]
    slice: Option<String>,
    /// Write the array or its slice as a NumPy file, as an output name that ends in .npy does
    #[arg(long, conflicts_with_all = ["text", "bytes"])]
    pub(crate) npy: bool,
    /// Write the array or its slice as text, a row to a line, as a slice is on a terminal
    #[arg(long, conflicts_with = "bytes")]
    pub(crate) text: bool,
}

impl GetArgs {
    /// The part of an array that is asked for, if any is.
    pub(crate) fn slice(&self) -> Option<&str> {
        self.slice.as_deref().or((self.npy || self.text).then_some(WHOLE))
    }
}

/// The slice that takes all of an array.
pub(crate) const WHOLE: &str = "...";

/// An alias, since clap takes a `Vec` to mean many arguments.
type Dims = Vec<u64>;

impl CompressArgs {
    /// Those that say nothing but the type.
    pub(crate) fn of_type(element: FloatType) -> Self {
        Self { element: Some(element), ..Self::default() }
    }

    /// Whether they ask for something that only `.apz` has.
    pub(crate) fn needs_dense(&self) -> bool {
        self.psnr.or(self.pointwise).is_some() || self.element.is_some_and(|it| it.size() == 2)
    }

    pub(crate) fn field_options(
        &self,
        level: Option<u8>,
        threads: usize,
    ) -> Result<field::Options> {
        if self.compatible {
            return Err(Failure::usage(
                "--compatible writes .fsz, with --abs or --rel and f32 or f64",
            ));
        }
        let bound = only_bound([self.abs, self.rel, self.psnr, self.pointwise]);
        let needed = "floats need a bound: --abs E, --rel E, --psnr DB or --pointwise E";
        let bound = bound.ok_or_else(|| Failure::usage(needed))?;
        let options = level.into_iter().fold(field::Options::new(bound), field::Options::level);
        Ok(self.fill.into_iter().fold(options.threads(threads), field::Options::fill))
    }

    pub(crate) fn is_selected(&self) -> bool {
        self.is_lossy() || self.element.is_some() || self.dims.is_some()
    }

    /// Whether they say more than what the input is.
    pub(crate) fn is_lossy(&self) -> bool {
        let numbers = self.abs.or(self.rel).or(self.psnr).or(self.pointwise).or(self.fill);
        numbers.is_some() || self.compatible
    }

    /// How often the input is read, as a rule.
    pub(crate) fn passes(&self) -> u64 {
        1 + u64::from(self.rel.is_some()) + u64::from(self.compatible)
    }

    pub(crate) fn options(&self, has_trailer: bool, threads: usize) -> Result<Options> {
        let bound = self.abs.map(Bound::Absolute).or(self.rel.map(Bound::Relative));
        let needed = "floats need a bound: --abs E or --rel E; -o NAME.apz stores them exactly";
        let bound = bound.ok_or_else(|| Failure::usage(needed))?;
        let mode = if self.compatible { Mode::Compatible } else { Mode::Strict };
        let options = Options::new(bound).mode(mode).trailer(has_trailer).threads(threads);
        Ok(self.fill.map_or(options, |fill| options.fill(fill)))
    }
}

fn bound(text: &str) -> Result<f64, &'static str> {
    let bound = text.trim().parse().ok().filter(|&bound: &f64| bound > 0.0 && bound.is_finite());
    bound.ok_or("the error bound must be a positive, finite number")
}

pub(crate) fn element(text: &str) -> Result<ElementType, &'static str> {
    match text {
        "f32" | "float32" => Ok(ElementType::F32),
        "f64" | "float64" => Ok(ElementType::F64),
        _ => Err("the type must be f32 or f64"),
    }
}

fn float_type(text: &str) -> Result<FloatType, &'static str> {
    let name = text.trim().to_ascii_lowercase().replace("float", "f").replace("fp", "f");
    FloatType::from_name(&name).ok_or("the type must be f32 or f64, or for .apz f16 or bf16")
}

pub(crate) fn dims(text: &str) -> Result<Dims, &'static str> {
    // A shape may be pasted as NumPy prints it.
    let text = text.trim().trim_start_matches(['(', '[']).trim_end_matches([')', ']']);
    let text = text.strip_suffix(',').unwrap_or(text);
    let dims: Option<Dims> =
        text.split(['x', 'X', '×', ',']).map(|dim| dim.trim().parse().ok()).collect();
    dims.ok_or("expected lengths joined by x, such as 120x180x360")
}
