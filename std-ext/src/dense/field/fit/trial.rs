//! Codes the tiles of a sample side by side, and fits each pass's filter just before it is needed.
//!
//! So a filter is fitted to the neighbours as the decoder will have them, errors included.

use std::array::from_fn;

use apexz_core::low_level::dense::field::{
    CLASS_ORDER, Class, Coding, Filter, Grid, Layout, Level, MAX_TABLES, MAX_TAPS, Narrow, PerPass,
    Reach, TIERS, Table, Tap, Tile, Wide, Word, activity, tier, vectorised, with_format,
};
use bytemuck::cast_slice;

use super::effort::Effort;
use super::histograms::{Histograms, NO_TOKEN};
use super::points::{GROUP, Group, MAX_SQUARE, Points, candidates, groups, within};
use super::tables::Items;
use super::{context, taps};
use crate::dense::field::encode::pass::{Pass, Passes};
use crate::dense::field::encode::tile::aligned;
use crate::dense::field::input::Input;
use crate::dense::field::options::Options;
use crate::dense::field::quantiser::Quantiser;
use crate::dense::field::sample::spread_apart;
use crate::{Isa, Result, interrupt};

/// A pass with fewer points in the array cannot pay for a fitted filter, or for a fixed one.
const LEAST_TO_FIT: f64 = 500.0;
const LEAST_FOR_CUBIC: f64 = 200.0;

/// What is known of an array before it is fitted.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub(crate) grid: Grid,
    pub(crate) lags: [u8; 3],
    pub(crate) is_smooth: Option<bool>,
}

/// The coding for `input`, which is not empty.
pub(crate) fn fit(
    input: &Input<'_>,
    quantiser: &Quantiser,
    outline: &Outline,
    options: &Options,
) -> Result<Coding> {
    match quantiser.scale.is_wide() {
        true => fit_with::<Wide>(input, quantiser, outline, options),
        false => fit_with::<Narrow>(input, quantiser, outline, options),
    }
}

fn fit_with<W: Word>(
    input: &Input<'_>,
    quantiser: &Quantiser,
    &Outline { ref grid, lags, is_smooth }: &Outline,
    options: &Options,
) -> Result<Coding> {
    let (isa, cells, len) = (options.isa, grid.cells(), input.shape().len());
    let effort = Effort::of(options.level, len, is_smooth, quantiser.is_exact());
    let count = effort.values.div_ceil(len / grid.tiles()).max(2);
    let tiles: Vec<Tile> =
        spread_apart(count as usize, grid.tiles()).map(|it| grid.tile(it)).collect();
    // Fixed filters let the tiles take turns in the room of one.
    let together = if effort.points > 0 { tiles.len() } else { 1 };
    let mut scratch = Vec::new();
    let scratch = &mut aligned(
        &mut scratch,
        together * Passes::<W>::scratch_len(cells) + Pass::<W>::scratch_len(cells),
    )?;
    let mut trial = Trial {
        isa,
        effort: &effort,
        size: grid.tile_size(),
        sample: (0..together)
            .map(|_| Passes::<W>::new(isa, cells, quantiser.scale.top, scratch))
            .collect(),
        pass: Pass::new(cells, scratch),
        points: Points::default(),
        kept: Vec::new(),
        len,
        share: len as f64 / tiles.iter().map(Tile::values).sum::<usize>() as f64,
    };

    let mut best: Option<(Coding, Items)> = None;
    for &(has_sloped_ghosts, steps) in &effort.presets {
        let (layout, mut histograms) = (Layout { lags, has_sloped_ghosts }, Histograms::default());
        let (filters, choices, tables) =
            (PerPass::default(), PerPass::default(), [Table::CERTAIN; MAX_TABLES]);
        let mut coding = Coding { layout, steps, filters, choices, table_count: 0, tables };
        for part in tiles.chunks(together) {
            if best.is_none() || together < tiles.len() {
                trial.load(input, quantiser, part)?;
            }
            trial.run(&mut coding, &mut histograms)?;
        }
        let items = Items::new(&histograms, grid.tile_rank(), effort.is_quick);
        if best.as_ref().is_none_or(|best| items.ideal_len() < best.1.ideal_len()) {
            best = Some((coding, items));
        }
    }
    let (mut coding, items) = best.expect("a preset");
    items.cluster(trial.share, effort.is_quick, &mut coding);
    Ok(coding)
}

struct Trial<'a, W> {
    isa: Isa,
    effort: &'a Effort,
    /// That of a whole tile.
    size: [usize; 3],
    sample: Vec<Passes<'a, W>>,
    pass: Pass<'a, W>,
    points: Points,
    /// The tokens of the pass in hand.
    kept: Vec<i8>,
    /// The values of the array.
    len: u64,
    /// The values of the array for each of the sample.
    share: f64,
}

/// A tile of the sample that has the pass in hand, and the points of it that are fitted to.
struct Part {
    tile: usize,
    class: Class,
    groups: Vec<Group>,
    /// How many groups the parts before have.
    first: usize,
}

impl<W: Word> Trial<'_, W> {
    /// Makes `tiles` the sample.
    fn load(&mut self, input: &Input<'_>, quantiser: &Quantiser, tiles: &[Tile]) -> Result<()> {
        let mut buf = Vec::new();
        for (tile, passes) in tiles.iter().zip(&mut self.sample) {
            let merged = tile.merged();
            let (starts, line) =
                (Vec::from_iter(merged.lines()), (merged.size[0], merged.strides[0]));
            let values = input.gather(&starts, line, &mut buf)?;
            with_format!(input.element(), T => quantiser.integers::<T, W>(cast_slice(values), passes.integers));
            passes.size = tile.size;
        }
        Ok(())
    }

    /// Fills the filters of `coding`, and counts the tokens that they leave.
    fn run(&mut self, coding: &mut Coding, histograms: &mut Histograms) -> Result<()> {
        for passes in &mut self.sample {
            passes.begin(passes.size, coding.layout);
        }
        let lags = coding.layout.lags;
        for number in (0..Level::coarsest(self.size, lags).number).rev() {
            let descend = |passes: &mut Passes<'_, W>| {
                (passes.lattice.level().number > number).then(|| passes.lattice.descend()).flatten()
            };
            let levels: Vec<Option<Level>> = self.sample.iter_mut().map(descend).collect();
            for class in CLASS_ORDER {
                let own = |level: &Level| level.passes().find(|it| it.number == class);
                let Some(whole) = own(&Level::new(self.size, lags, number)) else {
                    if number < TIERS - 1 {
                        // A pass that no tile has costs least if it repeats the one before.
                        coding.filters.0[number][usize::from(class)] =
                            coding.filters.coarser(number, class.into());
                    }
                    continue;
                };
                let classes = levels
                    .iter()
                    .enumerate()
                    .filter_map(|(tile, level)| Some((tile, own(level.as_ref()?)?)));
                interrupt::check()?;
                self.run_pass(&whole, classes.collect(), coding, histograms)?;
            }
        }
        Ok(())
    }

    fn run_pass(
        &mut self,
        whole: &Class,
        classes: Vec<(usize, Class)>,
        coding: &mut Coding,
        histograms: &mut Histograms,
    ) -> Result<()> {
        let (points, step) =
            (classes.iter().map(|it| it.1.points()).sum::<usize>(), coding.steps[tier(whole)]);
        let (is_quick, own) = (self.effort.is_quick, points as f64 * self.share);
        let (wanted, has_own_filter) = (
            self.effort.points_for(whole.level.number, own, self.len),
            whole.level.number < TIERS - 1,
        );
        let is_fitted = has_own_filter
            && own >= LEAST_TO_FIT
            && wanted.min(points) >= if is_quick { 200 } else { 64 };
        let mut first = 0;
        let part = |(tile, class): (usize, Class)| {
            let groups = if is_fitted {
                groups(&class, (wanted * class.points()).div_ceil(points * GROUP))
            } else {
                Vec::new()
            };
            first += groups.len();
            Part { tile, class, first: first - groups.len(), groups }
        };
        let parts: Vec<Part> = classes.into_iter().map(part).collect();
        let max_square = match (is_fitted, is_quick) {
            (false, _) => 3,
            (true, true) => 5,
            (true, false) => MAX_SQUARE,
        };
        let all = candidates(whole, max_square);
        let is_fixed =
            has_own_filter && (self.effort.points == 0 || !is_fitted && own >= LEAST_FOR_CUBIC);
        let mut filter = match coding.layout.has_sloped_ghosts && (is_fixed || self.size[1] == 1) {
            true => taps::cubic(whole, &all),
            false => coding.filters.coarser(tier(whole), whole.number.into()),
        };
        if !has_own_filter {
            // Several levels share this filter, so it must not depend on which is in hand.
            filter.context = Default::default();
        }
        let mut fitted = None;
        if is_fitted {
            self.points.reset(first, all.len())?;
            parts.iter().for_each(|part| self.read_integers(part, &all));
            let count = self.points.counts.iter().filter(|&&it| it > 0.0).count();
            let share = self.share * points as f64 / (first * GROUP) as f64;
            fitted =
                (count >= 32).then(|| taps::fit(self.isa, &mut self.points, &all, (share, step)));
            filter = fitted.map_or(filter, |it| Filter { context: filter.context, ..it });
        }

        // The context is fitted to the tokens, and these are counted by context, so they are kept.
        let near = within(&all, 6);
        self.kept.clear();
        if fitted.is_some() {
            let counts = self.points.counts.clone();
            self.points.reset(first, near.len())?;
            self.points.counts = counts;
        }
        for part in &parts {
            let (passes, len) = (&mut self.sample[part.tile], part.class.points());
            passes.quantise(&part.class, &filter, step, &mut self.pass);
            passes.lattice.record(&part.class, Some(self.pass.tokens));
            let tokens = self.pass.tokens[..len].iter().zip(&*self.pass.wanted);
            let kept = &mut self.kept;
            vectorised(
                self.isa,
                #[inline(always)]
                || {
                    let start = kept.len();
                    kept.resize(start + len, 0);
                    for (kept, (&token, wanted)) in kept[start..].iter_mut().zip(tokens) {
                        *kept = if wanted.get() < 0 { NO_TOKEN } else { token };
                    }
                },
            );
            if fitted.is_some() {
                self.read_activities(part, near);
            }
        }
        if fitted.is_some() {
            filter.context =
                context::fit(self.isa, &self.points, near).unwrap_or(taps::linear(near).context);
        }
        let mut kept = self.kept.as_slice();
        for Part { tile, class, .. } in &parts {
            self.sample[*tile].lattice.contexts(class, &filter, self.pass.contexts);
            histograms.add(
                class,
                kept.split_off(..class.points()).expect("its tokens"),
                self.pass.contexts,
            );
        }
        coding.filters[whole] = filter;
        Ok(())
    }

    /// Fills the rows of `part` for fitting a prediction.
    fn read_integers(&mut self, part: &Part, taps: &[Tap]) {
        let (passes, reach) = (&mut self.sample[part.tile], reach(self.isa, &part.class, taps));
        let cells = passes.lattice.cells(&part.class).0;
        // Differences from a neighbour are small enough for an `f32`.
        let number = |[a, b, near]: [W; 3]| (a + b - near - near).to_f32();
        self.points.read(self.isa, (cells, &reach), (part.first, &part.groups), number);
        let (first, apart) = part.class.in_tile(passes.size);
        for (row, group) in (part.first * GROUP..).step_by(GROUP).zip(&part.groups) {
            for i in 0..group.len {
                let [x, y, z] = group.point;
                let wanted =
                    passes.integers[first + (x + i) * apart[0] + y * apart[1] + z * apart[2]];
                let near = cells[reach[0][0] + group.cell + i];
                // An integer stands for the values up to the next.
                self.points.target[row + i] = number([wanted, wanted + W::new(1), near]);
                self.points.counts[row + i] = f32::from(wanted.get() >= 0);
            }
        }
    }

    /// Fills the rows of `part`, whose tokens are in hand, for fitting a context.
    fn read_activities(&mut self, part: &Part, taps: &[Tap]) {
        let reach = reach(self.isa, &part.class, taps);
        let cells = self.sample[part.tile].lattice.cells(&part.class).1;
        self.points.read(self.isa, (cells, &reach), (part.first, &part.groups), |[a, b, _]| {
            f32::from(a) + f32::from(b)
        });
        for (row, group) in (part.first * GROUP..).step_by(GROUP).zip(&part.groups) {
            for i in 0..group.len {
                self.points.target[row + i] = activity(self.pass.tokens[group.at + i]).into();
            }
        }
    }
}

fn reach(isa: Isa, class: &Class, taps: &[Tap]) -> Vec<[usize; 2]> {
    let mut cells = Vec::with_capacity(taps.len());
    for taps in taps.chunks(MAX_TAPS) {
        let reach = Reach::new(isa, class, &from_fn(|i| taps[i.min(taps.len() - 1)]), taps.len());
        cells.extend((0..taps.len()).map(|tap| reach.cells(tap)));
    }
    cells
}
