//! Decides all that comes before the first tile: the bound, the scale, the tiles and their coding.

use std::sync::Arc;

use apexz_core::dense::field::{Bound, FloatType, Header, Promise};
use apexz_core::float::ElementType;
use apexz_core::low_level::dense::field::{self as core, Coding, PromiseExt, with_format};

use super::blocks::Blocks;
use super::encode::symbols::Symbols;
use super::encode::tile::Coder;
use super::fit::trial::{Outline, fit};
use super::input::Input;
use super::options::{Model, Options};
use super::quantiser::{Limit, MAX_STEP, Quantiser};
use super::range::Range;
use super::tiling::Tiling;
use super::window::Window;
use super::{roughness, store};
use crate::float::fill::{SuspectedFill, suspect_fill};
use crate::float::plan::share_of;
use crate::{Error, Result};

/// A search for a PSNR ends once the error is within this share of the most that it may be: 0.1 dB.
const CLOSE_ENOUGH: f64 = 0.988;
/// After this many tries it takes the first that is good enough.
const PSNR_TRIES: usize = 4;

/// How an array that is not empty will be coded.
pub(super) struct Plan {
    pub(super) blocks: Blocks,
    /// The payload of the shared record.
    pub(super) stored: Vec<u8>,
    pub(super) model: Model,
    pub(super) suspected_fill: Option<SuspectedFill>,
}

/// What is known of an array whatever its bound.
struct Survey<'a> {
    input: &'a Input<'a>,
    options: &'a Options,
    fill: Option<f64>,
    /// The values that are coded, and their extremes.
    coded: (Window, Range),
    suspected_fill: Option<SuspectedFill>,
}

impl Plan {
    pub(super) fn new(input: &Input<'_>, options: &Options) -> Result<Self> {
        let fill = options.fill.map(|fill| input.element().round(fill));
        let range = Range::of(input, Window::ordinary(fill), options)?;
        let share = match options.bound {
            Bound::Psnr(decibels) => libm::exp10(-decibels / 20.0),
            bound => bound.value(),
        };
        let mut survey = Survey {
            input,
            options,
            fill,
            coded: (Window::ordinary(fill), range),
            suspected_fill: None,
        };
        survey.look_for_fill(share)?;
        let of_range = share_of(range.min, range.max, share);
        // The subtraction and the product behind a share of the range may both have rounded up.
        let below = of_range.next_down().next_down().max(0.0);
        match options.bound {
            Bound::Relative(_) => survey.plan(Limit::Absolute(below), of_range),
            Bound::Psnr(_) => survey.plan_for_rmse(below),
            Bound::Pointwise(_) => survey.plan(Limit::Pointwise(share), 0.0),
            _ => survey.plan(Limit::Absolute(share), share),
        }
    }
}

impl Survey<'_> {
    /// Makes an exception of a value that seems to mark missing data, although none was declared.
    fn look_for_fill(&mut self, share: f64) -> Result<()> {
        let (Self { input, options, .. }, (window, range)) = (&*self, self.coded);
        let element =
            if input.element() == FloatType::F64 { ElementType::F64 } else { ElementType::F32 };
        let mut without = Vec::new();
        let suspect = suspect_fill(element, share, (range.min, range.max), |marker| {
            let window = Window { except: [window.except[0], marker], ..window };
            let range = Range::of(input, window, options)?;
            without.push((window, range));
            Ok::<_, Error>(range.ends())
        })?;
        let is_suspect = |it: &(Window, Range)| {
            suspect.is_some_and(|fill| element.round(fill.value) == it.0.except[1])
        };
        // A pointwise bound needs that place in the window for the least value.
        if !matches!(options.bound, Bound::Pointwise(_) | Bound::Psnr(_)) {
            self.coded = without.into_iter().find(is_suspect).unwrap_or(self.coded);
        }
        self.suspected_fill =
            suspect.filter(|_| matches!(self.options.bound, Bound::Relative(_) | Bound::Psnr(_)));
        Ok(())
    }

    /// The plan with nearly the widest limit for which the root mean squared error is at most `rmse`.
    fn plan_for_rmse(&self, rmse: f64) -> Result<Plan> {
        // Errors that are spread evenly have this ratio. Smooth data has smaller ones.
        let (mut limit, mut best) = ((rmse * 3f64.sqrt()).min(f64::MAX), None);
        for tries in 1.. {
            let plan = self.plan(Limit::Absolute(limit), limit)?;
            if limit <= rmse {
                return Ok(best.unwrap_or(plan));
            }
            let errors = plan.blocks.encode(self.input, self.options, &mut |_, _| Ok(()))?;
            let share = (errors.squares / errors.count.max(1) as f64).sqrt() * (limit / rmse);
            // The sum of the squares has rounded a little.
            if share < 1.0 - 1e-6 {
                best = Some(plan);
            }
            if (tries >= PSNR_TRIES || (CLOSE_ENOUGH..1.0).contains(&share))
                && let Some(best) = best.take()
            {
                return Ok(best);
            }
            let aim = if tries < PSNR_TRIES { CLOSE_ENOUGH.midpoint(1.0) } else { 0.9 };
            limit = (limit * (aim / share).min(4.0)).clamp(rmse, f64::MAX);
        }
        unreachable!("the limit shrinks until it is the error itself")
    }

    /// The plan that keeps errors below `limit`, and promises `max_error`.
    fn plan(&self, limit: Limit, max_error: f64) -> Result<Plan> {
        let Self { input, options, .. } = *self;
        let (element, shape) = (input.element(), *input.shape());
        let quantiser =
            with_format!(element, T => Quantiser::new::<T>(input, self.coded, limit, options))?;
        let (tiling, coding) = self.model(&quantiser)?;
        let header: Header = core::header(element, shape, input.is_big_endian());
        let promise = Promise::new(options.bound, max_error, self.fill);
        let stored = store::model(&header, &promise, &quantiser.scale, &tiling, &coding);
        let model = core::Model::parse(&stored)?;
        let rows = tiling.blocks(element.size()).expect("the tiling was checked").1;
        let coder =
            Coder { isa: options.isa, symbols: Symbols::new(model.coding()), model, quantiser };
        let model = Model(Arc::new((tiling, coding)));
        Ok(Plan {
            blocks: Blocks { coder, rows },
            stored,
            model,
            suspected_fill: self.suspected_fill,
        })
    }

    /// The caller's model if it will do, or else a new one.
    fn model(&self, quantiser: &Quantiser) -> Result<(Tiling, Coding)> {
        let Self { input, options, .. } = *self;
        let (shape, size) = (*input.shape(), input.element().size());
        let stored = if shape.is_fortran_order() { shape.transposed() } else { shape };
        if let Some(Model(model)) = &options.model {
            let tiling = model.0.adapted(stored.dims()).ok_or_else(|| {
                let made_for = &model.0.dims;
                Error::Invalid(format!(
                    "the model is for stored dims {made_for:?}, and not for {:?}",
                    stored.dims()
                ))
            })?;
            let steps = if quantiser.is_exact() { 1..=1 } else { 2..=MAX_STEP };
            if tiling.blocks(size).is_some()
                && model.1.steps.iter().all(|step| steps.contains(step))
            {
                return Ok((tiling, model.1.clone()));
            }
        }
        let mut is_smooth = None;
        let (tiling, lags) = Tiling::choose(stored.dims(), size, |len, stride| {
            let roughness = roughness::measure(input, quantiser, (len, stride), options.level)?;
            is_smooth = is_smooth.max(roughness::is_smooth(roughness));
            Ok(roughness)
        })?;
        let grid = tiling.blocks(size).expect("the tiling was checked").0;
        Ok((tiling, fit(input, quantiser, &Outline { grid, lags, is_smooth }, options)?))
    }
}
