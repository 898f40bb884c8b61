//! Parts of fields are the CPU's, and so are the verdicts on damaged ones.

use std::collections::BTreeSet;

use apexz::dense::Writer;
use apexz::dense::field::{Bound, FloatType, Options};
use apexz::float::{Index, Selection, Shape};
use apexz_gpu::lossless::Pipeline;
use apexz_gpu::low_level::PlanExt;
use apexz_gpu::{Result, Stream};
use rand::Rng;
use rand::rngs::SmallRng;

use crate::arrays::{Data, FILL, awkward, restored, rng};
use crate::common::Test;
use crate::common::graph::Graph;
use crate::data::text;
use crate::harness::{
    Loaded, Outcome, Sample, assert_same, dirty, mutations, open, race_for_the_scratch,
};
use crate::samples::dense;

pub(crate) const TESTS: &[Test] = &[
    ("fields_give_any_range", fields_give_any_range),
    ("fields_give_any_slice", fields_give_any_slice),
    (
        "fields_fail_only_the_slices_that_touch_damage",
        fields_fail_only_the_slices_that_touch_damage,
    ),
    ("fields_that_are_mutants_get_the_verdict_of_the_cpu", mutants_get_the_verdict_of_the_cpu),
    ("fields_are_sliced_in_graphs_and_races", fields_are_sliced_in_graphs_and_races),
];

fn options() -> Options {
    Options::new(Bound::Relative(1e-3)).fill(FILL).level(2)
}

fn coast(element: FloatType, dims: &[u64]) -> Data {
    Data::new(element, dims, |wave, _| match wave {
        0.99.. => f64::NAN,
        0.8.. => FILL,
        _ => wave,
    })
}

fn slice_on_cpu(file: &[u8], verify: bool, selection: &Selection) -> apexz::Result<Vec<u8>> {
    let (archive, mut values) = (open(file, verify)?, Vec::new());
    let array = archive.field()?.ok_or(apexz::DecodeError::NotField)?;
    array.write_selection(selection, &mut values).map(|()| values)
}

fn slice(
    (stream, loaded): (&Stream, &Loaded<'_>),
    element: FloatType,
    selection: &Selection,
    scratch_len: usize,
) -> Result<Vec<u8>> {
    let len = selection.shape().len() as usize * element.size();
    let (bytes, verdict) = loaded.call(len, scratch_len, |archive, out, scratch| {
        archive.read_selection(stream, out, selection, scratch)
    })?;
    verdict.map(|()| bytes)
}

fn any_selection(shape: &Shape, rng: &mut SmallRng) -> Selection {
    let index = |&len: &u64| {
        let [a, b] = [(); 2].map(|()| rng.random_range(0..len as i64));
        let step = [1, 1, 2, 37, 300][rng.random_range(0..5)];
        match rng.random_range(0..5) {
            0 => Index::At(a),
            1 => Index::Range { start: Some(a), stop: None, step: -step },
            2 => Index::Range { start: Some(a.min(b)), stop: Some(a + 1), step },
            _ => Index::ALL,
        }
    };
    Selection::new(shape, &Vec::from_iter(shape.dims().iter().map(index))).unwrap()
}

fn fields_give_any_range(stream: &Stream) -> Outcome {
    // Members of three models and of another kind, so that values lie at odd places.
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, &dense(8192))?;
    writer.add_field("a", coast(FloatType::F64, &[700, 500]).input(), &options())?;
    writer.add("b", &text(10_001)[..])?;
    writer.add_field("c", coast(FloatType::F32, &[20, 50, 70]).input(), &options())?;
    writer.add_field("d", Data::noise(FloatType::F16, &[5000]).input(), &options())?;
    writer.finish()?;
    let (original, mut rng) = (restored(&file), rng(5));
    let loaded = Loaded::new(stream, &file, true, 3)?;
    assert_same(&loaded.decompress()?, &original, "one pass");
    let modest = [0, 1 << 29, usize::MAX].map(|len| loaded.plan.modest_scratch_len(len));
    assert_eq!(modest, [loaded.plan.min_scratch_len(), 1 << 29, 1 << 30]);
    assert_same(&loaded.decompress_with(loaded.plan.min_scratch_len())?, &original, "many passes");
    for _ in 0..20 {
        let offset =
            original.len() - 1 - (rng.random_range(0..original.len()) >> rng.random_range(0..5));
        let len = rng.random_range(0..=original.len() - offset) >> rng.random_range(0..16);
        let name = format!("{len} bytes from {offset}");
        assert_same(&loaded.read(offset, len)?, &original[offset..][..len], &name);
    }
    let offsets = [1, 2_799_000, 2_809_999, original.len() - 3000];
    let (windows, verdict) = loaded.windows(&offsets.map(|it| it as u64), 3000)?;
    verdict?;
    assert_same(&windows, &offsets.map(|at| &original[at..][..3000]).concat(), "windows");

    let mut piped = Vec::new();
    Pipeline::new(stream.device(), &open(&file, true)?)?.decompress_to(&mut piped)?;
    assert_same(&piped, &original, "pipeline");

    // Only a member alone has slices.
    let selection = Selection::parse(&Shape::new(&[20, 50, 70]).unwrap(), "3:, 7")?;
    assert!(loaded.plan.selection_scratch_len(&selection).is_err());
    let (member, mut expected) = (open(&file, true)?.member("c")?, Vec::new());
    member.field()?.unwrap().write_selection(&selection, &mut expected)?;
    let mut loaded = loaded;
    loaded.plan = apexz_gpu::lossless::Plan::new(stream, &member)?;
    let scratch_len = loaded.plan.selection_scratch_len(&selection)?;
    let found = slice((stream, &loaded), FloatType::F32, &selection, scratch_len)?;
    assert_same(&found, &expected, "a member");
    Ok(())
}

fn fields_give_any_slice(stream: &Stream) -> Outcome {
    let mut rng = rng(6);
    for (element, dims) in [
        (FloatType::F32, &[][..]),
        (FloatType::F32, &[4, 0]),
        (FloatType::F16, &[70_000]),
        (FloatType::F64, &[800, 400]),
        (FloatType::F64, &[110, 50, 60]),
        (FloatType::F32, &[4, 9000, 3]),
        (FloatType::Bf16, &[3, 20, 6, 20, 30]),
        (FloatType::F32, &[3, 4, 2, 3, 4, 5, 3, 4]),
    ] {
        for is_fortran in [false, true] {
            let mut data = coast(element, dims);
            data.shape = if is_fortran { data.shape.transposed() } else { data.shape };
            let file = data.compress(&options());
            let loaded = Loaded::new(stream, &file, true, usize::from(is_fortran))?;
            let shape = open(&file, true)?.field()?.unwrap().header().shape;
            for turn in 0..8 {
                let selection = match turn == 0 || shape.is_empty() {
                    true => Selection::new(&shape, &[])?,
                    false => any_selection(&shape, &mut rng),
                };
                let scratch_len = match turn % 2 {
                    0 => loaded.plan.min_scratch_len(),
                    _ => loaded.plan.selection_scratch_len(&selection)?,
                };
                let found = slice((stream, &loaded), element, &selection, scratch_len)?;
                let expected = slice_on_cpu(&file, true, &selection)?;
                assert_same(&found, &expected, &format!("{selection:?}"));
            }
        }
    }
    Ok(())
}

fn fields_fail_only_the_slices_that_touch_damage(stream: &Stream) -> Outcome {
    let data = Data::wave(FloatType::F32, &[600, 700]);
    let mut file = data.compress(&options());
    let middle = file.len() / 2;
    file[middle] ^= 1;
    let (loaded, mut lost) = (Loaded::new(stream, &file, true, 0)?, 0);
    for point in 0..25 {
        let text = format!("{}, {}", point / 5 * 140, point % 5 * 170);
        let selection = Selection::parse(&data.shape, &text)?;
        let scratch_len = loaded.plan.selection_scratch_len(&selection)?;
        let found = slice((stream, &loaded), data.element, &selection, scratch_len);
        lost += usize::from(found.as_ref().is_err_and(|it| it.to_string().contains("damaged")));
        assert_eq!(found.ok(), slice_on_cpu(&file, true, &selection).ok(), "{text}");
    }
    assert!((1..=6).contains(&lost), "{lost} of 25 points");

    let other = Selection::new(&Shape::new(&[700, 600]).unwrap(), &[])?;
    let found = slice((stream, &loaded), data.element, &other, loaded.plan.min_scratch_len());
    assert_eq!(
        found.unwrap_err().to_string(),
        slice_on_cpu(&file, true, &other).unwrap_err().to_string()
    );
    Ok(())
}

/// A slice that is not verified has nothing but the rules between damage and success.
fn mutants_get_the_verdict_of_the_cpu(stream: &Stream) -> Outcome {
    let mut seeds = Vec::new();
    for (element, dims, bound) in [
        (FloatType::F32, &[9, 20, 23][..], Bound::Relative(1e-4)),
        (FloatType::F64, &[30, 41], Bound::Pointwise(1e-11)),
        (FloatType::F16, &[700], Bound::Pointwise(0.05)),
    ] {
        let options = Options::new(bound).fill(FILL);
        seeds.extend(awkward(element, dims).into_iter().map(|it| (it.1.compress(&options), it.1)));
    }
    let (count, mut rng, mut rules, mut renamed) = (mutations(), rng(7), BTreeSet::new(), 0);
    for i in 0..count {
        let (mut file, data) = seeds[i % seeds.len()].clone();
        let at = rng.random_range(0..file.len()) >> rng.random_range(0..3);
        file[at] = [file[at] ^ 1 << rng.random_range(0..8), rng.random(), 0, 0xFF][i % 7 % 4];
        let all = Selection::new(&data.shape, &[])?;
        // A damaged model may describe another array.
        let header = || Some(*open(&file, false).ok()?.field().ok()??.header());
        let element = header().map_or(data.element, |it| it.element);
        let found = Loaded::new(stream, &file, false, i % 4).and_then(|loaded| {
            slice((stream, &loaded), element, &all, loaded.plan.selection_scratch_len(&all)?)
        });
        match (found, slice_on_cpu(&file, false, &all)) {
            (Ok(gpu), Ok(cpu)) => assert_same(&gpu, &cpu, &format!("mutant {i}")),
            (Err(apexz_gpu::Error::Codec(gpu)), Err(cpu)) => {
                let gpu = gpu.to_string();
                renamed += usize::from(gpu != cpu.to_string());
                rules.extend(gpu.split_once("(rule V").map(|(_, rule)| rule.to_owned()));
            }
            (gpu, cpu) => {
                panic!("mutant {i}: {:?} on the GPU, {:?} on the CPU", gpu.err(), cpu.err())
            }
        }
    }
    assert!(renamed <= count / 10, "{renamed} were refused under another rule than on the CPU");
    assert!(count < 2000 || rules.len() >= 8, "only {rules:?} were broken");
    Ok(())
}

#[allow(unsafe_code)]
fn fields_are_sliced_in_graphs_and_races(stream: &Stream) -> Outcome {
    let data = coast(FloatType::F64, &[130, 200]);
    let (bytes, selection) = (data.compress(&options()), Selection::parse(&data.shape, "::-3, 9")?);
    let (loaded, expected) =
        (Loaded::new(stream, &bytes, true, 0)?, slice_on_cpu(&bytes, true, &selection)?);
    let mut out = dirty(stream, expected.len())?;
    let mut scratch = dirty(stream, loaded.plan.selection_scratch_len(&selection)?)?;
    let graph = Graph::capture(stream, || {
        let (out, scratch) = (out.as_mut_slice(), scratch.as_mut_slice());
        loaded.resident().read_selection(stream, out, &selection, scratch)
    })?;
    // SAFETY: the buffers outlive the wait for the verdict.
    unsafe { graph.replay(stream) };
    loaded.plan.verdict(stream, scratch.as_slice())?;
    assert_same(&stream.to_host(out.as_slice())?, &expected, "a graph");
    race_for_the_scratch(
        stream,
        &Sample { name: "a race".into(), original: restored(&bytes), bytes },
    )
}
