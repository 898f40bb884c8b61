//! What a model says of each pass: how to predict, and which table to code with.

use super::bits::BitReader;
use super::level::{CLASS_ORDER, Class, Tap};
use super::token::MAX_TABLES;
use crate::dense::Rule;

/// The most taps of a prediction.
pub const MAX_TAPS: usize = 8;
/// The taps of a context.
pub const CONTEXT_TAPS: usize = 3;
/// The weights of a prediction add up to half of `1 << WEIGHT_SHIFT`, since a tap has two points.
pub const WEIGHT_SHIFT: usize = 10;
/// What they add up to.
pub const WEIGHT_SUM: i16 = 1 << (WEIGHT_SHIFT - 1);
/// The bits of a stored weight.
pub const WEIGHT_BITS: u32 = 12;
/// Levels below this have filters and a step of their own. The others share those of the last.
pub const TIERS: usize = 5;

/// The taps of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Filter {
    /// How many of `taps` are used: at least one.
    pub len: usize,
    /// The taps of the prediction.
    pub taps: [Tap; MAX_TAPS],
    /// Their weights, and 0 for those that are not used.
    pub weights: [i16; MAX_TAPS],
    /// The taps of the context.
    pub context: [Tap; CONTEXT_TAPS],
}

impl Default for Filter {
    /// The mean of the two nearest points.
    fn default() -> Self {
        let mut weights = [0; MAX_TAPS];
        weights[0] = WEIGHT_SUM;
        Self { len: 1, taps: Default::default(), weights, context: Default::default() }
    }
}

impl Filter {
    fn parse(bits: &mut BitReader<'_>, class: u8) -> Result<Self, Rule> {
        let mut filter = Self { len: bits.take(3) as usize + 1, ..Self::default() };
        for tap in filter.taps[..filter.len].iter_mut().chain(&mut filter.context) {
            tap.offset = [(); 3].map(|()| signed(bits, 3) as i8);
            tap.is_one_sided = bits.flag();
            Rule::V5.require(tap.suits(class))?;
        }
        for i in 1..filter.len {
            filter.weights[i] = signed(bits, WEIGHT_BITS);
            filter.weights[0] -= filter.weights[i];
        }
        Ok(filter)
    }
}

fn signed(bits: &mut BitReader<'_>, width: u32) -> i16 {
    (bits.take(width) as i16) << (16 - width) >> (16 - width)
}

/// Which table a context leads to: `first`, and one more for each threshold that it reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The table for the lowest contexts.
    pub first: u8,
    /// How many of `thresholds` are used.
    pub len: usize,
    /// They ascend.
    pub thresholds: [u8; MAX_TABLES - 1],
}

impl Default for Choice {
    fn default() -> Self {
        Self { first: 1, len: 0, thresholds: Default::default() }
    }
}

impl Choice {
    /// The order of the Golomb code for the distance between thresholds.
    pub const ORDER: u32 = 1;

    fn parse(bits: &mut BitReader<'_>, tables: usize) -> Result<Self, Rule> {
        let (first, len) = (bits.take(4) as u8 + 1, bits.take(4) as usize);
        Rule::V6.require(usize::from(first) + len <= tables)?;
        let (mut choice, mut threshold) = (Self { first, len, ..Self::default() }, 0);
        for out in &mut choice.thresholds[..len] {
            threshold += bits.golomb(Self::ORDER).or(Err(Rule::V6))?;
            *out = threshold.try_into().or(Err(Rule::V6))?;
        }
        Ok(choice)
    }
}

/// Something for each pass, by its tier and its class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerPass<T>(pub [[T; 8]; TIERS]);

impl<T: Copy + Default> PerPass<T> {
    /// What a pass has if the model stores nothing for it: that of the tier above, or the default.
    pub fn coarser(&self, tier: usize, class: usize) -> T {
        self.0.get(tier + 1).map_or_else(T::default, |classes| classes[class])
    }
}

/// The tier of a pass.
pub fn tier(pass: &Class) -> usize {
    pass.level.number.min(TIERS - 1)
}

impl<T> core::ops::Index<&Class> for PerPass<T> {
    type Output = T;

    fn index(&self, pass: &Class) -> &T {
        &self.0[tier(pass)][usize::from(pass.number)]
    }
}

impl<T> core::ops::IndexMut<&Class> for PerPass<T> {
    fn index_mut(&mut self, pass: &Class) -> &mut T {
        &mut self.0[tier(pass)][usize::from(pass.number)]
    }
}

/// The tiers and classes that a model of tiles with this many axes stores, in order.
pub fn stored_passes(axes: usize) -> impl Iterator<Item = (usize, usize)> {
    let classes = CLASS_ORDER.map(usize::from).into_iter().filter(move |class| class >> axes == 0);
    classes.flat_map(|class| (0..TIERS).rev().map(move |tier| (tier, class)))
}

/// Reads a flag for each stored pass: set if `parse` is to read it, clear if it repeats the one before.
fn parse_each<T: Copy + Default>(
    bits: &mut BitReader<'_>,
    axes: usize,
    parse: impl Fn(&mut BitReader<'_>, u8) -> Result<T, Rule>,
) -> Result<PerPass<T>, Rule> {
    let mut all = PerPass::default();
    for (tier, class) in stored_passes(axes) {
        all.0[tier][class] =
            if bits.flag() { parse(bits, class as u8)? } else { all.coarser(tier, class) };
    }
    Ok(all)
}

pub(super) fn parse_filters(
    bits: &mut BitReader<'_>,
    axes: usize,
) -> Result<PerPass<Filter>, Rule> {
    parse_each(bits, axes, Filter::parse)
}

pub(super) fn parse_choices(
    bits: &mut BitReader<'_>,
    axes: usize,
    tables: usize,
) -> Result<PerPass<Choice>, Rule> {
    parse_each(bits, axes, |bits, _| Choice::parse(bits, tables))
}
