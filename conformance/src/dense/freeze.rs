//! Makes the files of `spec/fixtures/apz`.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::Path;

use apexz::dense::field::{Bound, FloatType, Input};
use apexz::dense::{Tensor, Writer};
use apexz::lossless::{Options, Profile, compress};
use apexz_core::low_level::dense::field::{Format, with_format};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::record::{FIELD, SHARED};
use super::{KINDS, archives, generate, generator, judge, recipe};
use crate::bytes::ints;
use crate::draw::Draw;
use crate::{Case, Expect, manifest, needs, rules, sha256};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A file's name in the folder, its corner, its bytes, and the rules that it breaks.
struct Fixture(String, String, Vec<u8>, Vec<String>);

/// Adds the fixtures that `fixtures/apz` lacks, and lists them in its manifest and in `SHA256SUMS`.
/// Those that are there stay as they are.
pub fn freeze(fixtures: &Path) -> Result<()> {
    let (folder, sums_path) = (fixtures.join("apz"), fixtures.join("SHA256SUMS"));
    let mut rows = BTreeMap::new();
    let mut sums: Vec<String> = fs::read_to_string(&sums_path)?.lines().map(Into::into).collect();
    for row in manifest::rows(&folder.join("manifest.tsv")) {
        rows.insert(row["name"].clone(), COLUMNS.map(|column| row[column].clone()));
    }

    ["allowed", "bad"].into_iter().try_for_each(|name| fs::create_dir_all(folder.join(name)))?;
    let clauses = super::clauses();
    let all = [encoded()?, drawn(), fields(), allowed(&clauses), bad(&clauses)];
    for Fixture(name, corner, bytes, rules) in all.into_iter().flatten() {
        let case = super::case(name, bytes, Expect::Refused(rules));
        if rows.contains_key(&case.name) {
            continue;
        }
        let [size, verdict] = match case.expect.rules() {
            [] => {
                let original = judge(&case.bytes)?.original;
                [original.len().to_string(), sha256(&original)]
            }
            rules => ["refuse".into(), rules.join(",")],
        };
        fs::write(folder.join(&case.name), &case.bytes)?;
        sums.push(format!("{}  apz/{}", sha256(&case.bytes), case.name));
        rows.insert(case.name.clone(), [case.name.clone(), corner, size, verdict, needs(&case)]);
    }
    let lines = rows.values().map(|row| row.join("\t") + "\n").collect::<String>();
    fs::write(folder.join("manifest.tsv"), COLUMNS.join("\t") + "\n" + &lines)?;
    Ok(fs::write(sums_path, sums.join("\n") + "\n")?)
}

const COLUMNS: [&str; 5] = ["name", "features", "decoded_size", "sha256_or_rule", "needs"];

fn good(name: impl Into<String>, corner: impl Into<String>, bytes: Vec<u8>) -> Fixture {
    Fixture(name.into(), corner.into(), bytes, Vec::new())
}

/// For each rule, its small valid clauses as one file of joined archives.
fn allowed(cases: &[Case]) -> Vec<Fixture> {
    // No archive can follow a rest.
    let fits = |case: &&Case| {
        case.bytes.len() < 1500
            && matches!(case.expect, Expect::Decodes(_))
            && judge(&case.bytes).is_ok_and(|it| it.rest == 0 && it.original.len() < 100_000)
    };
    let joined = |rule: &str| {
        let own = cases.iter().filter(|case| case.name.starts_with(&format!("valid/{rule}_")));
        let files = Vec::from_iter(own.filter(fits).map(|case| &case.bytes[..]));
        let corner = format!("{} of the forms that the rule allows", files.len());
        (!files.is_empty()).then(|| good(format!("allowed/{rule}"), corner, files.concat()))
    };
    rules().filter_map(joined).collect()
}

/// For each rule, its first clause that every reader must refuse.
fn bad(cases: &[Case]) -> Vec<Fixture> {
    let first = |rule: &str| {
        let mut refused = cases.iter().filter(|case| matches!(case.expect, Expect::Refused(_)));
        let case = refused.find(|case| case.expect.rule() == Some(rule))?;
        let (_, corner) = case.name.trim_end_matches(".apz").split_once('_')?;
        let (name, rules) = (format!("bad/{rule}"), case.expect.rules().to_vec());
        Some(Fixture(name, corner.replace('_', " "), case.bytes.clone(), rules))
    };
    rules().filter_map(first).collect()
}

/// Small generated files.
fn drawn() -> Vec<Fixture> {
    let mut all = Vec::new();
    let files =
        (0..).map(|seed| generate(seed, 300)).filter(|file| (800..3000).contains(&file.len()));
    for (number, file) in files.take(3).enumerate() {
        all.push(good(format!("drawn_container_{number}"), "the container's free choices", file));
    }
    for kind in KINDS {
        let files = (0..).map(|seed| recipe::write(&generator::of_kind(kind, seed, 6000)));
        let ends_with_it = |file: &Vec<u8>| {
            archives(file)[0].1.iter().rfind(|it| it.span > 0).is_some_and(|it| it.id == kind.id)
        };
        let files = files.filter(|file| file.len() < 4000 && ends_with_it(file));
        for (number, file) in files.take(4).enumerate() {
            let (name, corner) = (kind.name, "the kind's free choices");
            all.push(good(format!("drawn_{name}_{number}"), corner, file));
        }
    }
    all
}

/// A generated field of each type under each map.
fn fields() -> Vec<Fixture> {
    // The first byte of the model, if the file ends with a block that is coded with it.
    let codes = |file: &[u8]| {
        let records = archives(file).swap_remove(0).1;
        let block = records.iter().rfind(|it| it.span > 0)?;
        let model = records.iter().rfind(|it| it.id == SHARED + FIELD)?;
        let is_coded = block.id == FIELD && (100..block.span / 2).contains(&block.payload.len());
        is_coded.then(|| usize::from(file[model.payload.start]))
    };
    let mut found = BTreeMap::new();
    let mut files = (0..).map(|seed| generator::of_kind(&super::field::KIND, seed, 3000));
    while found.len() < 12 {
        let file = recipe::write(&files.next().expect("the search has no end"));
        let Some(codes) = codes(&file) else { continue };
        let element = ["f16", "bf16", "f32", "f64"][codes % 4];
        let map = ["linear", "log", "exact"][codes / 16];
        found.entry(format!("drawn_field_{element}_{map}")).or_insert(file);
    }
    found.into_iter().map(|(name, file)| good(name, "this type under this map", file)).collect()
}

/// Files from the encoder, of made-up data.
fn encoded() -> Result<Vec<Fixture>> {
    let (rng, options) = (&mut SmallRng::seed_from_u64(0), Options::new().profile(Profile::Dense));
    let (text, reads, small) =
        (text(rng, 12_000), reads(rng, 150), options.clone().block_size(4096));
    let notes = &text[..5000];

    let (folder, mut members) = (tempfile::tempdir()?, Vec::new());
    let mut writer = Writer::new(&mut members, &small)?;
    writer.add("notes.txt", notes)?;
    writer.add("reads.fq", &reads[..])?;
    writer.add("empty", &[][..])?;
    writer.add_tensors(&[(Tensor::new("ramp", "U8", &[4, 16])?, &Vec::from_iter(0..64))])?;
    writer.finish()?;

    let (path, first) = (folder.path().join("grown.apz"), compress(&notes[..1500], &options)?);
    fs::write(&path, &first)?;
    let mut writer = Writer::append(&path, &options)?;
    writer.add("more.txt", &notes[1500..3000])?;
    let begun = fs::read(&path)?;
    writer.finish()?;
    let appended = fs::read(&path)?;
    let interrupted = [&begun[..first.len()], &appended[first.len()..appended.len() - 30]].concat();

    let crlf = String::from_utf8(reads.clone())?.replace('\n', "\r\n");
    let unindexed = options.clone().sequence_index(false);
    let (genomes, mut cohort) = (genomes(rng), Vec::new());
    let mut writer = Writer::new(&mut cohort, &options)?;
    for (number, genome) in genomes.iter().enumerate() {
        writer.add(&format!("sample{number}.fa"), &genome[..])?;
    }
    writer.finish()?;
    Ok(vec![
        good("genome", "FASTA with lower case and N", compress(&genomes[0], &options)?),
        good("cohort", "sample0.fa to sample3.fa, which copy from each other", cohort),
        good(
            "field_f32",
            "12x20x30 values with a fill value, at rel 1e-3",
            field(FloatType::F32, Bound::Relative(1e-3))?,
        ),
        good(
            "field_f64",
            "the same in 64-bit integers",
            field(FloatType::F64, Bound::Absolute(1e-9))?,
        ),
        good(
            "field_f16",
            "the same under a pointwise bound",
            field(FloatType::F16, Bound::Pointwise(1e-2))?,
        ),
        good("field_bf16", "the same, exactly", field(FloatType::Bf16, Bound::Absolute(1e-9))?),
        good(
            "safetensors",
            "a safetensors file of the tensors steps, weight, scale, none and mask",
            compress(&safetensors(rng), &options)?,
        ),
        good("npy", "a .npy file of 12x20x30 smooth integers", compress(&npy(), &options)?),
        good("empty", "an empty original", compress(&[], &options)?),
        good("text", "text in one block", compress(&text, &options)?),
        good("reads", "FASTQ with a sequence index", compress(&reads, &options)?),
        good(
            "reads_crlf",
            "FASTQ with CRLF, at level 9",
            compress(crlf.as_bytes(), &unindexed.level(9))?,
        ),
        good(
            "members",
            "notes.txt, reads.fq, empty and the array ramp, in blocks of 4 KiB",
            members,
        ),
        good("joined", "an appended archive and another", [&appended[..], &first].concat()),
        good("appended", "an unnamed member, and more.txt behind it", appended),
        good("interrupted_append", "the same append, cut short before its commit", interrupted),
    ])
}

/// A smooth array of both signs, with a hole.
fn field(element: FloatType, bound: Bound) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for i in 0..7200 {
        let [x, y, z] = [i % 30, i / 30 % 20, i / 600].map(f64::from);
        let value =
            if x + y + z < 9.0 { -960.0 } else { (x - 9.0) * (y + z * z / 7.0) / (x + 40.0) };
        with_format!(element, T => bytes.extend(T::narrow(value)));
    }
    let input = Input::raw(&bytes, element)?.dims(&[12, 20, 30])?;
    Ok(apexz::dense::field::compress(
        input,
        &apexz::dense::field::Options::new(bound).fill(-960.0),
    )?)
}

/// Tensors that get deltas, a rotation, a single value, no block and two segments.
fn safetensors(rng: &mut SmallRng) -> Vec<u8> {
    const HEADER: &str = concat!(
        r#"{"__metadata__":{"format":"pt"},"#,
        r#""steps":{"dtype":"I64","shape":[500],"data_offsets":[0,4000]},"#,
        r#""weight":{"dtype":"BF16","shape":[40,50],"data_offsets":[4000,8000]},"#,
        r#""scale":{"dtype":"F32","shape":[],"data_offsets":[8000,8004]},"#,
        r#""none":{"dtype":"F16","shape":[0,3],"data_offsets":[8004,8004]},"#,
        r#""mask":{"dtype":"BOOL","shape":[17000],"data_offsets":[8004,25004]}}"#,
    );
    let mut file = [ints(8, [HEADER.len()]), HEADER.into()].concat();
    file.extend(ints(8, (0..500).map(|i| 1000 * i)));
    for _ in 0..2000 {
        let weight = (rng.below(4096) as f32 - rng.below(4096) as f32) / 65536.0;
        file.extend(&weight.to_le_bytes()[2..]);
    }
    file.extend(0.125f32.to_le_bytes());
    file.extend((0..17_000).map(|_| u8::from(rng.one_in(20))));
    file
}

fn npy() -> Vec<u8> {
    let header = "{'descr': '<i2', 'fortran_order': False, 'shape': (12, 20, 30), }";
    let values = (0..7200).map(|i| (i % 30 + 5) * (i / 30 % 20 + 9) * (i / 600 + 30) / 7);
    [&b"\x93NUMPY\x01\0\x76\0"[..], format!("{header:117}\n").as_bytes(), &ints(2, values)].concat()
}

fn text(rng: &mut SmallRng, len: usize) -> Vec<u8> {
    let words: Vec<_> =
        (0..200).map(|word| rng.letters(b"eeettaaoinshrdlu", 2 + word % 7)).collect();
    let word =
        |_| [&words[rng.up_to(199)][..], if rng.one_in(12) { b".\n" } else { b" " }].concat();
    (0..).flat_map(word).take(len).collect()
}

/// Reads of 100 bases, named `run.1`, `run.2` and so on.
fn reads(rng: &mut SmallRng, count: usize) -> Vec<u8> {
    let read = |number| {
        let header = format!("@run.{number} lane:{}:{}\n", 1101 + number / 40, rng.below(30_000));
        let mut bases = rng.letters(b"ACGT", 100);
        if rng.one_in(20) {
            bases[rng.below(100)] = b'N';
        }
        [header.into(), bases, b"\n+\n".into(), rng.letters(b"FFFFFFFFFFFF::,#", 100), b"\n".into()]
    };
    (1..=count).flat_map(read).flatten().collect()
}

/// Four genomes of one chromosome, each a little different from the one before.
fn genomes(rng: &mut SmallRng) -> [Vec<u8>; 4] {
    let mut bases = rng.letters(b"ACGT", 12_000);
    bases[3000..3400].make_ascii_lowercase();
    bases[7000..7100].fill(b'N');
    [(); 4].map(|()| {
        for _ in 0..20 {
            let (at, lost, new) = (rng.below(bases.len() - 9), rng.up_to(8), rng.up_to(8));
            bases.splice(at..at + lost, rng.letters(b"ACGT", new));
        }
        let lines = [&b">chr1"[..]].into_iter().chain(bases.chunks(60));
        lines.flat_map(|line| [line, b"\n"]).flatten().copied().collect()
    })
}
