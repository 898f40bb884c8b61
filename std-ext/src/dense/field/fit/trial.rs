//! Codes the tiles of a sample side by side, and fits each pass's filter just before it is needed.
//!
//! So a filter is fitted to the neighbours as the decoder will have them, errors included.

use apexz_core::low_level::dense::field::{
    CLASS_ORDER, Class, Coding, Filter, Grid, Layout, Level, MAX_TABLES, Narrow, PerPass, TIERS,
    Table, Tap, Tile, Wide, Word, activity, tier, with_format,
};
use bytemuck::cast_slice;

use super::histograms::{Histograms, NO_TOKEN};
use super::points::{GROUP, Group, Points, candidates, groups};
use super::tables::Items;
use super::{context, taps};
use crate::dense::field::encode::pass::{Pass, Passes};
use crate::dense::field::encode::tile::aligned;
use crate::dense::field::input::Input;
use crate::dense::field::options::Options;
use crate::dense::field::quantiser::Quantiser;
use crate::dense::field::sample::spread_apart;
use crate::{Isa, Result, interrupt, memory};

/// Whether ghosts are sloped, and the steps. Smooth data gains from exact coarse levels.
type Preset = (bool, [u8; TIERS]);
const ROUGH: Preset = (false, [32; TIERS]);
const SMOOTH: Preset = (true, [32, 30, 26, 24, 20]);

/// Up to about this many values, such as a chunk of Zarr, fitting must not take longer than coding.
const SMALL: u64 = 1 << 18;

/// How hard a level tries.
struct Effort {
    /// The values of the sample, and the most that it may be of a small array, as a divisor.
    values: u64,
    part: u64,
    /// The points that a filter of the finest level is fitted to, or 0 for fixed filters.
    points: usize,
    presets: Vec<Preset>,
}

impl Effort {
    fn of(level: u8, is_exact: bool) -> Self {
        let (values, part, points) = match level {
            1 => (300_000, 8, 0),
            2 => (300_000, 8, 2000),
            3..=5 => (600_000, 4, 4000),
            _ => (2_000_000, 1, 16_000),
        };
        let mut presets = match level {
            1 | 2 => vec![SMOOTH],
            3..=5 => vec![SMOOTH, ROUGH],
            _ => vec![
                SMOOTH,
                ROUGH,
                (true, ROUGH.1),
                (false, SMOOTH.1),
                (true, [32, 26, 20, 16, 12]),
            ],
        };
        if is_exact {
            presets = [true, false].map(|it| (it, [1; TIERS]))[..presets.len().min(2)].to_vec();
        }
        Self { values, part, points, presets }
    }
}

/// The coding for `input`, which is not empty.
pub(crate) fn fit(
    input: &Input<'_>,
    quantiser: &Quantiser,
    (grid, lags): (&Grid, [u8; 3]),
    options: &Options,
) -> Result<Coding> {
    match quantiser.scale.is_wide() {
        true => fit_with::<Wide>(input, quantiser, (grid, lags), options),
        false => fit_with::<Narrow>(input, quantiser, (grid, lags), options),
    }
}

fn fit_with<W: Word>(
    input: &Input<'_>,
    quantiser: &Quantiser,
    (grid, lags): (&Grid, [u8; 3]),
    options: &Options,
) -> Result<Coding> {
    let (isa, cells, element, len) =
        (options.isa, grid.cells(), input.element(), input.shape().len());
    let effort = Effort::of(options.level, quantiser.is_exact());
    let count = effort
        .values
        .min((len / effort.part).max(len.saturating_sub(SMALL)))
        .div_ceil(len / grid.tiles())
        .max(2);
    let tiles: Vec<Tile> =
        spread_apart(count as usize, grid.tiles()).map(|it| grid.tile(it)).collect();

    let (mut scratch, mut values, mut buf) = Default::default();
    let scratch = &mut aligned(
        &mut scratch,
        tiles.len() * Passes::<W>::scratch_len(cells) + Pass::<W>::scratch_len(cells),
    )?;
    let mut sample = Vec::new();
    for tile in &tiles {
        let values = memory::room(&mut values, tile.values() * element.size())?;
        input.gather(tile, values, &mut buf)?;
        let passes = Passes::<W>::new(isa, cells, quantiser.scale.top, scratch);
        with_format!(element, T => quantiser.integers::<T, W>(cast_slice(values), passes.integers));
        sample.push((tile.size, passes));
    }
    let sampled = tiles.iter().map(Tile::values).sum::<usize>();
    let mut trial = Trial {
        isa,
        size: grid.tile_size(),
        sample,
        pass: Pass::new(cells, scratch),
        points: Points::default(),
        most_points: effort.points.min(effort.points * sampled / 200_000 + effort.points / 8),
        share: len as f64 / sampled as f64,
    };

    let is_small = len <= 2 * SMALL;
    let mut best: Option<(u64, Coding, Histograms)> = None;
    for (has_sloped_ghosts, steps) in effort.presets {
        let (layout, mut histograms) = (Layout { lags, has_sloped_ghosts }, Histograms::new()?);
        let (filters, choices, tables) =
            (PerPass::default(), PerPass::default(), [Table::CERTAIN; MAX_TABLES]);
        let mut coding = Coding { layout, steps, filters, choices, table_count: 0, tables };
        trial.run(&mut coding, &mut histograms)?;
        let len = Items::new(&histograms, grid.tile_rank()).ideal_len();
        if best.as_ref().is_none_or(|best| len < best.0) {
            best = Some((len, coding, histograms));
        }
        // With under a bit for each value, the first preset mostly wins.
        if is_small && effort.part > 1 && 8 * len < sampled as u64 {
            break;
        }
    }
    let (_, mut coding, histograms) = best.expect("a preset");
    Items::new(&histograms, grid.tile_rank()).cluster(trial.share, &mut coding);
    Ok(coding)
}

struct Trial<'a, W> {
    isa: Isa,
    /// That of a whole tile.
    size: [usize; 3],
    sample: Vec<([usize; 3], Passes<'a, W>)>,
    pass: Pass<'a, W>,
    points: Points,
    most_points: usize,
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
    /// Fills the filters of `coding`, and counts the tokens that they leave.
    fn run(&mut self, coding: &mut Coding, histograms: &mut Histograms) -> Result<()> {
        for (size, passes) in &mut self.sample {
            passes.begin(*size, coding.layout);
        }
        let lags = coding.layout.lags;
        for number in (0..Level::coarsest(self.size, lags).number).rev() {
            let descend = |(_, passes): &mut (_, Passes<'_, W>)| {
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
        let wanted = self.most_points / if whole.level.number == 0 { 1 } else { 2 };
        let is_fitted = whole.level.number < TIERS - 1
            && wanted > 0
            && points as f64 * self.share >= 500.0
            && points >= 64;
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
        let all = candidates(whole, if is_fitted { 11 } else { 3 });
        let is_long = self.size[1] == 1 || self.most_points == 0 && whole.level.number < TIERS - 1;
        let mut filter = match whole.level.number {
            _ if is_long && coding.layout.has_sloped_ghosts => taps::cubic(whole, &all),
            _ => coding.filters.coarser(tier(whole), whole.number.into()),
        };
        if whole.level.number >= TIERS - 1 {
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
        let near = candidates(whole, 6);
        let mut kept = Vec::new();
        if fitted.is_some() {
            let counts = self.points.counts.clone();
            self.points.reset(first, near.len())?;
            self.points.counts = counts;
        }
        for part in &parts {
            let (passes, len) = (&mut self.sample[part.tile].1, part.class.points());
            passes.quantise(&part.class, &filter, step, &mut self.pass);
            passes.lattice.record(&part.class, Some(self.pass.tokens));
            let tokens = self.pass.tokens[..len].iter().zip(&*self.pass.wanted);
            kept.extend(
                tokens.map(|(&token, wanted)| if wanted.get() < 0 { NO_TOKEN } else { token }),
            );
            if fitted.is_some() {
                self.read_activities(part, &near);
            }
        }
        if fitted.is_some() {
            filter.context = context::fit(self.isa, &mut self.points, &near)
                .unwrap_or(taps::linear(&near).context);
        }
        let mut kept = kept.as_slice();
        for Part { tile, class, .. } in &parts {
            self.sample[*tile].1.lattice.contexts(class, &filter, self.pass.contexts);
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
        let (passes, reach) = (&mut self.sample[part.tile].1, reach(&part.class, taps));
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
        let reach = reach(&part.class, taps);
        let cells = self.sample[part.tile].1.lattice.cells(&part.class).1;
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

fn reach(class: &Class, taps: &[Tap]) -> Vec<[usize; 2]> {
    let mut reach = vec![[0; 2]; taps.len()];
    class.reach(taps, &mut reach);
    reach
}
