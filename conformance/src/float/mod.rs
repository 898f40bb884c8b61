//! The float cases, every CPU route through the float decoder, and the encoders' tests.

mod generator;
mod judge;
mod recipe;

use std::path::Path;

use apexz::float::{Array, Element, ElementType, Selection};
use apexz::{Codec, Isa, with_element};
use apexz_core::{Source, float as core};
pub use generator::{generate, generated_cases};
pub use judge::judge;
use libtest_mimic::Trial;
pub use recipe::{Recipe, recipes};

use crate::lossless::Flash;
use crate::{Case, Decoder, Expect, Failure, manifest, sha256};

/// The cases in `folder/fsz`.
///
/// # Panics
/// If a file is not the one that its table describes: fixtures are frozen.
pub fn cases(folder: &Path) -> Vec<Case> {
    let folder = folder.join("fsz");
    let rows = ["manifest.tsv", "large.tsv"].map(|table| manifest::rows(&folder.join(table)));
    let is_stored = |row: &manifest::Row| row.get("archive_stored").is_none_or(|yes| yes == "yes");
    let case = |row: manifest::Row| {
        let name = format!("{}.fsz", row["name"]);
        let bytes = manifest::file(&folder.join(&name));
        assert_eq!(sha256(&bytes), row["archive_sha256"], "{name} has changed");
        let expect = match row.get("rule").filter(|rule| *rule != "-") {
            Some(rule) => Expect::Refused(rule.clone()),
            None => Expect::Decodes(row["output_sha256"].clone()),
        };
        Case { name, codec: Codec::Float, bytes, expect }
    };
    rows.into_iter().flatten().filter(is_stored).map(case).collect()
}

pub(crate) fn decoders() -> Vec<Decoder> {
    let is_for_judge = |case: &Case| match &case.expect {
        Expect::Refused(rule) => rule.starts_with('S'),
        Expect::Decodes(_) => true,
    };
    let mut all = vec![
        Decoder::new(Codec::Float, "judge", |bytes| {
            judge(bytes).map_err(|rule| Failure::Refused(Some(rule.into())))
        })
        .only(is_for_judge),
        Decoder::new(Codec::Float, "core, reader, ranges", |bytes| {
            core_ranges((&Flash(bytes)).into(), Isa::best(), 13)
        }),
        Decoder::new(Codec::Float, "std, threads", |bytes| {
            let array = Array::new(bytes)?.threads(3);
            with_element!(array.header().element, F => Ok(little_endian(array.to_vec::<F>()?)))
        }),
        Decoder::new(Codec::Float, "std, stream", |bytes| {
            let mut out = Vec::new();
            Array::new(bytes)?.threads(2).write_raw(&mut out)?;
            Ok(out)
        }),
        Decoder::new(Codec::Float, "std, selection", |bytes| {
            let (array, mut out) = (Array::new(bytes)?, Vec::new());
            let all = Selection::new(&array.header().shape, &[]).expect("no index can be wrong");
            array.write_selection(&all, &mut out)?;
            Ok(out)
        })
        // A selection comes in C order.
        .only(|case| case.bytes.get(13).is_none_or(|flags| flags & 2 == 0)),
    ];
    all.extend(Isa::available().map(|isa| {
        let name = format!("core, {}", isa.name());
        Decoder::new(Codec::Float, name, move |bytes| core_ranges(bytes.into(), isa, 1))
    }));
    all
}

/// Each vector unit's encoder against the recipes of a folder.
pub(crate) fn encoder_trials(group: &str, folder: &Path) -> Vec<Trial> {
    let trial = |isa: Isa| {
        let recipes = recipes(folder);
        let name = format!("float::encoder, {}::{group} ({} cases)", isa.name(), recipes.len());
        let compress = move |input: apexz::float::Input<'_>, options: &apexz::float::Options| {
            apexz::float::compress(input, &options.isa(isa))
        };
        let run = move || Ok(recipes.iter().try_for_each(|recipe| recipe.check(compress))?);
        Trial::test(name, run)
    };
    if recipes(folder).is_empty() { Vec::new() } else { Isa::available().map(trial).collect() }
}

fn little_endian<F: Element>(mut values: Vec<F>) -> Vec<u8> {
    values.iter_mut().for_each(|value| *value = value.to_le());
    bytemuck::cast_slice(&values).to_vec()
}

/// Reads the array in `count` uneven ranges, last first, into dirty buffers.
fn core_ranges(source: Source<'_>, isa: Isa, count: usize) -> Result<Vec<u8>, Failure> {
    let array = core::Array::open(source)?.with_isa(isa);
    let (len, mut scratch) = (array.header().shape.len() as usize, vec![0xA5; array.scratch_len()]);
    with_element!(array.header().element, F => {
        let (mut values, each): (Vec<F>, _) = (vec![-7.5; len], len / count + 1);
        for (i, range) in values.chunks_mut(each).enumerate().rev() {
            array.read((i * each) as u64, range, &mut scratch)?;
        }
        Ok(little_endian(values))
    })
}

fn element_named(name: &str) -> ElementType {
    if name == "f64" { ElementType::F64 } else { ElementType::F32 }
}
