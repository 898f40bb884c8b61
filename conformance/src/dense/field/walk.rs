//! Section 5, and the contexts of section 6: visits the points of a tile in the order of decoding.

use std::array::from_fn;

use super::model::{CLASSES, Filter, Model, SLOPED, Tap};
use crate::dense::cursor::Verdict;

const RUN: usize = 512;

/// Where residuals come from: the judge reads them, and the generator draws them.
pub(super) trait Residuals {
    /// The flag of the next run.
    fn flag(&mut self) -> Verdict<bool>;
    /// The next token and its residual, for this point of its run and this table, counted from 0.
    fn next(&mut self, point: usize, table: usize) -> Verdict<(i64, i64)>;
}

type Point = [i64; 3];

/// The points of one class at one level.
pub(super) struct Pass {
    tier: usize,
    class: usize,
    size: [usize; 3],
    spacing: [usize; 3],
    len: Point,
    refined: usize,
}

/// The passes of a tile of this `size`, in order.
pub(super) fn passes(model: &Model, size: [usize; 3]) -> Vec<Pass> {
    let lags: [usize; 3] = from_fn(|axis| model.lags >> (2 * axis) & 3);
    let at = |level: usize, class| {
        let spacing = lags.map(|lag| 1 << level.saturating_sub(lag));
        let len = from_fn(|axis| size[axis].div_ceil(spacing[axis]) as i64);
        let refined = (0..3).filter(|&axis| level >= lags[axis]).map(|axis| 1 << axis).sum();
        Pass { tier: level.min(4), class, size, spacing, len, refined }
    };
    let root = (0..).find(|&level| at(level, 0).len == [1; 3]).expect("the spacing grows");
    let all = (0..root).rev().flat_map(|level| CLASSES.map(|class| at(level, class)));
    all.filter(|pass| pass.class & pass.refined != 0 && !pass.points().is_empty()).collect()
}

impl Pass {
    fn points(&self) -> Vec<Point> {
        let along = |axis: usize| ((self.class >> axis & 1) as i64..self.len[axis]).step_by(2);
        along(2)
            .flat_map(|z| along(1).flat_map(move |y| along(0).map(move |x| [x, y, z])))
            .collect()
    }

    pub(super) fn runs(&self) -> usize {
        self.points().len().div_ceil(RUN)
    }

    /// Where a point is in the tile.
    fn place(&self, point: Point) -> usize {
        (0..3).rev().fold(0, |place, axis| {
            place * self.size[axis] + point[axis] as usize * self.spacing[axis]
        })
    }

    /// The two points that `tap` reads for `point`.
    fn reached(&self, point: Point, (offset, is_one_sided): Tap) -> [Point; 2] {
        let offset: Point = from_fn(|axis| if self.len[axis] == 1 { 0 } else { offset[axis] });
        let target =
            (0..3).fold(self.class, |class, axis| class ^ ((offset[axis] & 1) as usize) << axis);
        let mut earlier = CLASSES.iter().take_while(|&&class| class != self.class);
        let (offset, is_one_sided) =
            match target & self.refined == 0 || earlier.any(|&class| class == target) {
                true => (offset, is_one_sided),
                false => (
                    from_fn(|axis| {
                        (axis == (self.class & self.refined).trailing_zeros() as usize).into()
                    }),
                    false,
                ),
            };
        [1, if is_one_sided { 1 } else { -1 }]
            .map(|sign| from_fn(|axis| point[axis] + sign * offset[axis]))
    }

    /// What `known` has at `point`, which may be a ghost.
    fn read(&self, known: &[i64], point: Point, is_sloped: bool) -> i64 {
        // The last axis to be extended is the first to be undone.
        let Some(axis) = (0..3).rfind(|&axis| !(0..self.len[axis]).contains(&point[axis])) else {
            return known[self.place(point)];
        };
        let inward = |steps: i64| {
            let mut moved = point;
            moved[axis] += if point[axis] < 0 { 2 * steps } else { -2 * steps };
            self.read(known, moved, is_sloped)
        };
        let has_two = (point[axis] & 1) + 2 < self.len[axis];
        if is_sloped && has_two {
            inward(1).wrapping_mul(2).wrapping_sub(inward(2))
        } else {
            inward(1)
        }
    }
}

/// The integers of a tile of this `size`, whose mask of exceptions is `mask`.
pub(super) fn integers(
    model: &Model,
    (size, mask): ([usize; 3], &[bool]),
    root: i64,
    residuals: &mut impl Residuals,
) -> Verdict<Vec<i64>> {
    let (mut integers, mut activities) = (vec![root; mask.len()], vec![0; mask.len()]);
    let wrap = |number: i64| if model.top < 1 << 25 { (number as i32).into() } else { number };
    let clamp = |number: i64| wrap(number).clamp(0, model.top as i64);
    for pass in passes(model, size) {
        let Filter { first, others, context } =
            model.of_pass(&model.filters, pass.tier, pass.class);
        let (first_table, distances) = model.of_pass(&model.choices, pass.tier, pass.class);
        let first_weight = 512 - others.iter().map(|other| other.1).sum::<i64>();
        for run in pass.points().chunks(RUN) {
            let has_tokens = residuals.flag()?;
            for (i, &point) in run.iter().enumerate() {
                let (place, (mut token, mut residual)) = (pass.place(point), (0, 0));
                if has_tokens && !mask[place] {
                    let around = context.iter().flat_map(|&tap| pass.reached(point, tap));
                    let context =
                        around.map(|at| pass.read(&activities, at, false)).sum::<i64>() as usize;
                    let reached = (1..=distances.len())
                        .filter(|&n| distances[..n].iter().sum::<usize>() <= context);
                    (token, residual) = residuals.next(i, first_table + reached.count())?;
                }
                let read = |tap| {
                    pass.reached(point, tap)
                        .map(|at| pass.read(&integers, at, model.flags & SLOPED != 0))
                };
                let base = read(first)[0];
                let sum = [(first, first_weight)].iter().chain(&others).fold(
                    512i64,
                    |sum, &(tap, weight)| {
                        sum.wrapping_add(
                            read(tap).into_iter().fold(0, i64::wrapping_add).wrapping_mul(weight),
                        )
                    },
                );
                let predicted =
                    clamp(base.wrapping_add(wrap(sum.wrapping_sub(base.wrapping_mul(1024))) >> 10));
                integers[place] = clamp(
                    predicted.wrapping_add(residual.wrapping_mul(model.steps[pass.tier].into())),
                );
                let m = token.abs();
                activities[place] = 42.min(m.min(6 + m / 4).max(m - 18));
            }
        }
    }
    Ok(integers)
}
