//! An input, options, and the bytes that every encoder must make of them.

use std::fmt::Display;

use apexz::float::{Array, Bound, ElementType, Input, Mode, Options};
use apexz::low_level::{Isa, WithIsa};
use libtest_mimic::Trial;

use crate::{Group, manifest, sha256};

/// One row of a table, seen from the encoder's side.
#[derive(Clone, Debug)]
pub struct Recipe {
    row: manifest::Row,
    /// The input, or `None` for a large one, which is computed.
    raw: Option<Vec<u8>>,
    /// The bare stream, where one is kept.
    bare: Option<Vec<u8>>,
}

/// The recipes among a group of fixtures. They are for the compatible encoder, unless `encoder` says
/// `strict`; `-` there marks a file that no encoder wrote.
pub fn recipes(group: &Group) -> Vec<Recipe> {
    let Group::Fixtures(_, folder) = group else { return Vec::new() };
    let folder = folder.join("fsz");
    let stored = manifest::rows(&folder.join("manifest.tsv")).into_iter();
    let stored =
        stored.filter(|row| row.get("encoder").is_none_or(|name| name != "-")).map(|row| {
            let file =
                |ending: &str| manifest::file(&folder.join(format!("{}.{ending}", row["name"])));
            let bare = row.get("bare").is_some_and(|yes| yes == "yes").then(|| file("bare"));
            Recipe { raw: Some(file(&row["type"])), bare, row }
        });
    let large = manifest::rows(&folder.join("large.tsv")).into_iter();
    stored.chain(large.map(|row| Recipe { row, raw: None, bare: None })).collect()
}

/// Each vector unit's encoder against the recipes of a group.
pub fn encoder_trials(group: &Group) -> Vec<Trial> {
    let trial = |isa: Isa| {
        let recipes = recipes(group);
        let (unit, count) = (isa.name(), recipes.len());
        let name = format!("float::encoder, {unit}::{} ({count} cases)", group.name());
        let compress = move |input: Input<'_>, options: &Options| {
            apexz::float::compress(input, &options.with_isa(isa))
        };
        let run = move || Ok(recipes.iter().try_for_each(|recipe| recipe.check(compress))?);
        Trial::test(name, run)
    };
    if recipes(group).is_empty() { Vec::new() } else { Isa::available().map(trial).collect() }
}

impl Recipe {
    /// Runs an encoder, and says what it got wrong.
    pub fn check<E: Display>(
        &self,
        mut compress: impl FnMut(Input<'_>, &Options) -> Result<Vec<u8>, E>,
    ) -> Result<(), String> {
        let row = &self.row;
        let fault = |what: &dyn Display| format!("{}: {what}", row["name"]);
        let number = |name: &str| row[name].parse::<f64>().expect("a number");
        let element = if row["type"] == "f64" { ElementType::F64 } else { ElementType::F32 };
        let dims: Vec<u64> = row["dims"].split('x').map(|dim| dim.parse().expect("dims")).collect();
        let count = dims.iter().product();
        let raw = self.raw.clone().unwrap_or_else(|| large_input(element, count));
        let input = Input::raw(&raw, element).and_then(|input| input.dims(&dims));
        let input = input.map_err(|error| fault(&error))?;

        let bound = if row["mode"] == "abs" { Bound::Absolute } else { Bound::Relative };
        let mut options = Options::new(bound(number("bound")));
        if row.get("encoder").is_none_or(|name| name != "strict") {
            options = options.mode(Mode::Compatible);
        } else if row["fill"] != "-" {
            options = options.fill(number("fill"));
        }
        let file = compress(input, &options).map_err(|error| fault(&error))?;
        if sha256(&file) != row["archive_sha256"] {
            return Err(fault(&"the file differs"));
        }

        // Bare streams and large files are no cases of the decoders' table, so they are read here.
        let array = match &self.bare {
            Some(bare)
                if compress(input, &options.mode(Mode::Bare)).ok().as_ref() != Some(bare) =>
            {
                return Err(fault(&"the bare stream differs"));
            }
            Some(bare) => Array::bare(bare, element, count, number("abs_eb")),
            None if self.raw.is_none() => Array::new(&file),
            None => return Ok(()),
        };
        let mut decoded = raw;
        decoded.clear();
        array.and_then(|array| array.write_raw(&mut decoded)).map_err(|error| fault(&error))?;
        if sha256(&decoded) == row["output_sha256"] {
            Ok(())
        } else {
            Err(fault(&"it decodes wrongly"))
        }
    }
}

/// The input of a row of `large.tsv`: zeros, but for every 61st tile and the last three.
fn large_input(element: ElementType, count: u64) -> Vec<u8> {
    let (count, size) = (count as i64, element.size());
    let mut raw = vec![0; count as usize * size];
    let tiles = (count + 255) / 256;
    for t in (0..tiles).filter(|t| t % 61 == 0 || t + 3 >= tiles) {
        for i in 256 * t..count.min(256 * (t + 1)) {
            let (k, h) = (i % 256, (i * 2_654_435_761 % (1 << 32)) >> (31 - t % 7));
            let forms = [h, 4000 + h, k * k / 4 - t % 1000, 3 * k * (t % 5 + 1) + 9000 * (t % 3)];
            let x = forms[(t / 61 % 4) as usize] as f64 / 8.0;
            let place = &mut raw[i as usize * size..][..size];
            match element {
                ElementType::F32 => place.copy_from_slice(&(x as f32).to_le_bytes()),
                ElementType::F64 => place.copy_from_slice(&x.to_le_bytes()),
            }
        }
    }
    raw
}
