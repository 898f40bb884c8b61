//! Holds every route through the float decoder against the judge.

use std::ops::Range;

use apexz::Result;
use apexz::float::{Array, Element, ElementType, Selection};
use apexz::low_level::Isa;
use apexz::low_level::float::with_element;
use apexz_conformance::lossless::Flash;
use apexz_core::Source;
use apexz_core::float::Array as Core;
use apexz_core::low_level::WithIsa;
use rand::Rng;
use rand::rngs::SmallRng;

use super::{array, slices};
use crate::draw;
use crate::reading::Storage::{self, Disk, Memory};
use crate::reading::{Reading, allow_refusal, assert_same};

/// The values as little-endian bytes, or the rule that the file breaks.
pub(crate) type Verdict = Result<Vec<u8>, &'static str>;

/// Larger arrays are only read in part.
const MAX_JUDGED_TILES: usize = 200;

/// The judge's verdict, unless the file holds more than the judge has time for.
pub(crate) fn judge(file: &[u8]) -> Option<Verdict> {
    let is_large =
        array::tiles(file).is_some_and(|tiles| (MAX_JUDGED_TILES..file.len() / 8).contains(&tiles));
    (!is_large).then(|| apexz_conformance::float::judge(file))
}

/// Checks the readers on `file`, with its trailer if `verify`.
pub(crate) fn check(file: &[u8], verdict: Option<&Verdict>, verify: bool) {
    let Some(array) = allow_refusal(open(Memory(file), verify)) else {
        assert!(verify || !matches!(verdict, Some(Ok(_))), "not opened");
        allow_refusal(open_core(file.into(), verify));
        return;
    };
    let header = *array.header();
    let (len, size, mut dice) = (header.shape.len(), header.element.size(), draw::dice(file));
    let part = draw::range(&mut dice, len, 3000);
    let mut read =
        |range| with_element!(header.element, F => read::<F>(file, verify, range, &mut dice));
    let parts = read(part.clone());
    let Some(verdict) = verdict else { return };
    let wholes = read(0..len);

    // A trailer can add refusals, and a salvage can do without some.
    let is_refused = array.promise().is_some() && wholes[0].result.is_err();
    let original =
        verdict.clone().ok().filter(|_| !is_refused).map(|bytes| one_nan(bytes, header.element));
    let is_salvage = !verify
        && verdict.is_err()
        && Array::new(Memory(file)).is_ok_and(|array| array.promise().is_some());
    if !is_salvage {
        wholes.iter().for_each(|whole| whole.expect(original.as_deref()));
        assert!(allow_refusal(array.verify()).is_none() || original.is_some(), "verified");
    }
    let Some(original) = original else { return };
    let expected = &original[part.start as usize * size..part.end as usize * size];
    parts.iter().for_each(|part| part.expect(Some(expected)));

    // An empty array can have axes too long to list.
    if len > 0 {
        let text = slices::draw(&mut dice, &header.shape);
        let selection = Selection::parse(&header.shape, &text).expect("it fits the shape");
        let places = slices::places(&header.shape, &text).expect("it fits the shape");
        let mut found = Vec::new();
        array.write_selection(&selection, &mut found).expect("a part of what was read whole");
        let expected: Vec<&[u8]> = places.iter().map(|at| &original[at * size..][..size]).collect();
        assert_same(&text, &one_nan(found, header.element), &expected.concat());
    }
}

fn open(input: Storage<'_>, verify: bool) -> Result<Array<Storage<'_>>> {
    Ok(if verify { Array::new(input) } else { Array::new_unverified(input) }?.threads(3))
}

fn open_core(source: Source<'_>, verify: bool) -> Result<Core<'_>> {
    Ok(if verify { Core::open(source) } else { Core::open_unverified(source) }?)
}

/// Reads `range` by every route, into dirty buffers.
fn read<F: Element>(
    file: &[u8],
    verify: bool,
    range: Range<u64>,
    dice: &mut SmallRng,
) -> Vec<Reading> {
    let (start, len) = (range.start, (range.end - range.start) as usize);
    let mut route = |name: String, read: &dyn Fn(&mut [F], u8) -> Result<()>| {
        let mut out = vec![F::from_i32(dice.random()); len];
        Reading::new(name, || {
            read(&mut out, dice.random())?;
            out.iter_mut().for_each(|value| *value = value.to_le());
            Ok(one_nan(bytemuck::cast_slice(&out).to_vec(), F::TYPE))
        })
    };
    let core = |source: Source<'_>, isa, out: &mut [F], dirt| {
        let array = open_core(source, verify)?.with_isa(isa);
        Ok(array.read(start, out, &mut vec![dirt; array.scratch_len()])?)
    };
    let mut all = vec![
        route("std, from disk".into(), &|out, _| open(Disk(file), verify)?.read(start, out)),
        route("core, from flash".into(), &|out, dirt| {
            core((&Flash(file)).into(), Isa::best(), out, dirt)
        }),
    ];
    for isa in Isa::available() {
        all.push(route(format!("core, {}", isa.name()), &|out, dirt| {
            core(file.into(), isa, out, dirt)
        }));
    }
    all
}

/// Gives every NaN the same bits: those of a NaN that arithmetic makes depend on the CPU.
fn one_nan(mut bytes: Vec<u8>, element: ElementType) -> Vec<u8> {
    with_element!(element, F => for value in bytes.as_chunks_mut().0 {
        if F::from_le_bytes(*value).is_nan() {
            *value = F::NAN.to_le_bytes();
        }
    });
    bytes
}
