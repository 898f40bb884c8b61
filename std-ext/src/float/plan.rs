//! From the options and the range to the stored bound and the version (`spec/fsz.md`, 6.1, 6.3, 7).

use apexz_core::low_level::float::{HeaderExt, INDEX_TAG, PROMISE_TAG, PromiseExt, Version};

use super::options::OptionsExt;
use super::range::Range;
use super::store::Store;
use super::{Bound, ElementType, Header, Input, Mode, Options, Promise, Shape, SuspectedFill};
use crate::io::spill::Spill;
use crate::{Error, Result, trailer};

/// The shares of the user's bound that version 1 tries to store. The rest is room for rounding.
const SHARES: [f64; 3] = [127.0 / 128.0, 7.0 / 8.0, 63.0 / 128.0];
/// FSZ keeps positions in 32 bits.
const MAX_V1_PAYLOAD: u64 = u32::MAX as u64;

/// One way to encode the array. All its numbers are exact in the element type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attempt {
    pub(super) header: Header,
    pub(super) limit: Option<f64>,
    pub(super) fill: f64,
}

impl Attempt {
    /// The header, but for the length of the payload.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Errors must stay below this. `None` asks for FSZ's encoder, which checks nothing.
    pub fn limit(&self) -> Option<f64> {
        self.limit
    }

    /// The fill value, or NaN.
    pub fn fill(&self) -> f64 {
        self.fill
    }

    /// The attempt fails if its payload is longer.
    pub fn max_payload_len(&self) -> u64 {
        if self.header.version() == Version::One { MAX_V1_PAYLOAD } else { u64::MAX }
    }
}

/// Everything that is decided before the first tile is coded.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub(super) attempts: Vec<Attempt>,
    pub(super) promise: Option<Promise>,
    /// Whether the header is left out.
    is_bare: bool,
}

impl Plan {
    /// The first to succeed is written. In strict mode the last is of version 2, and cannot fail.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// What a strict file guarantees.
    pub fn promise(&self) -> Option<Promise> {
        self.promise
    }

    /// Plans a compression. `range` is called only for a relative bound.
    pub fn new<E: From<Error>>(
        options: &Options,
        element: ElementType,
        shape: Shape,
        range: impl FnOnce() -> Result<Range, E>,
    ) -> Result<Self, E> {
        options.validate(element)?;
        let is_strict = options.mode == Mode::Strict;
        if !is_strict && !Version::One.admits(&shape) {
            let why = format!("FSZ's own format needs 1 to 3 axes, none empty, not dims {shape}");
            return Err(Error::Invalid(why).into());
        }
        let (value, range) = match options.bound {
            Bound::Absolute(value) => (value, None),
            Bound::Relative(value) => (value, Some(range()?)),
        };
        if is_strict {
            return Ok(Self::strict(options, element, shape, value, range));
        }
        // FSZ knows no Fortran order, but it does know the array that is stored.
        let shape = if shape.is_fortran_order() { shape.transposed() } else { shape };
        let header = Header::new(Version::One, element, shape, fsz_bound(element, value, range)?);
        let attempts = vec![Attempt { header, limit: None, fill: f64::NAN }];
        Ok(Self { attempts, promise: None, is_bare: options.mode == Mode::Bare })
    }

    /// Plans the compression of `input`, and looks for a fill value that was not declared.
    pub(super) fn of(
        input: &Input<'_>,
        options: &Options,
    ) -> Result<(Self, Option<SuspectedFill>)> {
        let mut suspect = None;
        let plan = Self::new(options, input.element(), *input.shape(), || {
            let range = Range::of(input, options)?;
            suspect = range.suspected_fill(input, options)?;
            Ok::<_, Error>(range)
        })?;
        Ok((plan, suspect))
    }

    fn strict(
        options: &Options,
        element: ElementType,
        shape: Shape,
        value: f64,
        range: Option<Range>,
    ) -> Self {
        let bound = range.map_or(value, |range| share_of(range.min, range.max, value));
        let fill = options.fill.map(|fill| element.round(fill));
        // The subtraction and the product behind a relative bound may both have rounded up.
        let exact = if range.is_some() { bound.next_down().next_down() } else { bound };
        let attempt = |version, share: f64| {
            let mut header = Header::new(version, element, shape, clamp(element, bound * share));
            header.set_marked(options.trailer);
            Attempt { header, limit: Some(limit(element, exact)), fill: fill.unwrap_or(f64::NAN) }
        };
        let tries = if !Version::One.admits(&shape) || range.is_some_and(|range| range.has_special)
        {
            0
        } else if shape.len() * element.size() as u64 > MAX_V1_PAYLOAD {
            1
        } else {
            SHARES.len()
        };
        let in_v1 = SHARES[..tries].iter().map(|&share| attempt(Version::One, share));
        let attempts = in_v1.chain([attempt(Version::Two, SHARES[0])]).collect();
        Self { attempts, promise: Some(Promise::new(bound, fill)), is_bare: false }
    }

    /// The bytes in front of the table.
    pub fn header_len(&self, header: &Header) -> u64 {
        if self.is_bare { 0 } else { header.version().header_len() as u64 }
    }

    /// Writes the trailer, if the finished `header` announces one. Returns where the file ends.
    pub(super) fn write_trailer(
        &self,
        store: &mut dyn Store,
        header: &Header,
        index: Spill,
    ) -> Result<u64> {
        let mut end = self.header_len(header) + header.payload_len;
        let Some(promise) = self.promise.filter(|_| header.is_marked()) else { return Ok(end) };
        let sections = [(INDEX_TAG, index), (PROMISE_TAG, promise.to_bytes().to_vec().into())];
        trailer::write(header.write(&mut [0; _]), end, &sections, |bytes| {
            store.write_at(end, bytes).map(|()| end += bytes.len() as u64)
        })?;
        Ok(end)
    }

    /// The error when no attempt is left, which only FSZ's limit on the payload can bring about.
    pub fn too_large() -> Error {
        Error::Invalid("the compressed stream is too large for FSZ's own format: 4 GiB".into())
    }
}

/// The absolute bound that `options` give for `input`, and any value that seems to have widened it by
/// mistake. A relative bound takes a pass over the values.
pub fn absolute_bound(input: Input<'_>, options: &Options) -> Result<(f64, Option<SuspectedFill>)> {
    let (plan, suspect) = Plan::of(&input, options)?;
    Ok((plan.promise.map_or(plan.attempts[0].header.stored_bound, |it| it.bound), suspect))
}

/// The bound that is this `share` of a range.
pub(crate) fn share_of(min: f64, max: f64, share: f64) -> f64 {
    match max - min {
        f64::INFINITY => (max / 2.0 - min / 2.0) * share * 2.0,
        span if span > 0.0 => span * share,
        _ => 0.0,
    }
    .min(f64::MAX)
}

/// Keeps both steps and their reciprocals finite and normal.
fn clamp(element: ElementType, eb: f64) -> f64 {
    let least = match element {
        ElementType::F32 => f32::MIN_POSITIVE.into(),
        ElementType::F64 => f64::MIN_POSITIVE,
    };
    eb.clamp(least, 0.25 / least)
}

/// The bound rounded down, but at least so large that an exact value stays below it.
fn limit(element: ElementType, bound: f64) -> f64 {
    match element {
        ElementType::F32 => {
            let nearest = bound as f32;
            let below = if f64::from(nearest) > bound { nearest.next_down() } else { nearest };
            below.max(0f32.next_up()).into()
        }
        ElementType::F64 => bound.max(0f64.next_up()),
    }
}

fn fsz_bound(element: ElementType, value: f64, range: Option<Range>) -> Result<f64> {
    // The difference of two `f32`, rounded twice, is what one `f32` subtraction gives.
    let span = range.map_or(1.0, |range| element.round(range.max - range.min));
    match element.round(span * value) {
        _ if span.is_nan() || span <= 0.0 => Err(Error::Invalid(
            "a relative bound needs a range, but the input is constant or starts with NaN".into(),
        )),
        eb if eb > 0.0 => Ok(eb),
        _ => Err(Error::Invalid(format!("the error bound rounds to 0 in {element}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_limit_allows_for_two_roundings() {
        let range =
            Range { min: -0.002122188106686006, max: 2.012579164879748, has_special: false };
        let options = Options::new(Bound::Relative(1.6531825269975367e-15));
        let shape = Shape::new(&[256]).unwrap();
        let plan = Plan::new::<Error>(&options, ElementType::F64, shape, || Ok(range)).unwrap();
        let rounded = share_of(range.min, range.max, 1.6531825269975367e-15);
        assert_eq!(plan.attempts[0].limit.map(f64::to_bits), Some(rounded.to_bits() - 2));
    }
}
