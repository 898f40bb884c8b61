//! Raw bytes as a safetensors or `.npy` file that is compressed to `.apz`.
//!
//! An input that starts with `{` is the text of a header, a zero and the values, so that a mutation
//! may change the text's length. Any other is a whole file.

use apexz::Error;
use apexz::dense::{Tensor, Writer, field};
use apexz::float::Selection;
use apexz::lossless::{Archive, Options, Profile, compress};
use apexz::low_level::dense::tensors::Layout;
use apexz_conformance::dense::judge;
use rand::Rng;
use safetensors::SafeTensors;

use super::tensors::{self, npy_file, safetensors_file};
use crate::Target;
use crate::draw::{self, Draw};
use crate::reading::Storage::{Disk, Memory};
use crate::reading::assert_same;

/// Any file returns byte for byte, and its tensors are those that the safetensors library finds.
pub const TENSOR_FILE: Target = Target { name: "tensor_file", check, seeds };

fn check(input: &[u8]) {
    let end = memchr::memchr(0, input).unwrap_or(input.len());
    let (text, values) = (&input[..end], input.get(end + 1..).unwrap_or_default());
    let file = match input {
        [b'{', b'\'', ..] => npy_file(1, text, values),
        [b'{', ..] => safetensors_file(text, values),
        _ => input.to_vec(),
    };
    let packed = compress(&file, &options()).expect("it takes any bytes");
    let contents = judge(&packed).expect("the judge accepts it");
    assert_same("the judge", &contents.original, &file);
    check_slices(&packed);

    let layout = allow_invalid(Layout::of(&Disk(&file)));
    if let Some(layout) = &layout {
        let found = contents.members[1..].iter().map(|it| (&it.name[..], it.range.start as u64));
        assert!(found.eq(layout.places().map(|(tensor, start)| (tensor.name(), start))));
    }
    let Ok(theirs) = SafeTensors::deserialize(&file) else { return };
    match layout {
        Some(layout) => check_tensors(&file, &layout, &theirs),
        // The library also reads forms that it never writes, such as a list in place of an object.
        None => check_rewritten(&theirs),
    }
    if draw::dice(input).random_ratio(1, 4) {
        check_bounded(&file, &theirs);
    }
}

fn options() -> Options {
    Options::new().profile(Profile::Dense).threads(1)
}

#[track_caller]
fn allow_invalid<T>(result: apexz::Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(matches!(error, Error::Invalid(_)), "{error:?}")).ok()
}

/// Each array is refused with a reason, or gives all its values as one slice.
fn check_slices(packed: &[u8]) {
    let archive = Archive::new(Memory(packed)).expect("it opens");
    let open = |name| archive.member(name).expect("it is listed");
    let members = Vec::from_iter(archive.members().iter().map(|member| open(member.name())));
    for archive in members.iter().chain([&archive]) {
        let Some(tensor) = allow_invalid(archive.tensor()).flatten() else { continue };
        let all = Selection::new(tensor.shape(), &[]).expect("it names no index");
        let (mut values, range) = (Vec::new(), tensor.range());
        tensor.write_selection(&all, &mut values).expect("it decodes");
        assert_eq!(values.len() as u64, range.end - range.start);
    }
}

fn check_tensors(file: &[u8], layout: &Layout, theirs: &SafeTensors<'_>) {
    assert_eq!(layout.tensors.len(), theirs.len());
    // A name that no member may have is left out.
    for (tensor, start) in layout.places().filter(|(tensor, _)| !tensor.name().is_empty()) {
        let view = theirs.tensor(tensor.name()).expect("the library has it too");
        let shape = Vec::from_iter(view.shape().iter().map(|&len| len as u64));
        let expected = Tensor::new(tensor.name(), &view.dtype().to_string(), &shape);
        assert_eq!(*tensor, expected.expect("it has a label"));
        assert_same("a tensor", &file[start as usize..][..tensor.size() as usize], view.data());
    }
}

/// What the library writes is read, unless a label cannot hold a shape.
fn check_rewritten(theirs: &SafeTensors<'_>) {
    let fits = |shape: &[usize]| shape.len() <= 20 && shape.iter().all(|&len| len >> 63 == 0);
    if theirs.iter().all(|(_, view)| fits(view.shape())) {
        let file = safetensors::serialize(theirs.iter(), None).expect("it was read");
        check_tensors(&file, &Layout::of(&Disk(&file)).expect("the library wrote it"), theirs);
    }
}

/// Under a bound, the library opens the file that returns, and only its floats have changed.
fn check_bounded(file: &[u8], theirs: &SafeTensors<'_>) {
    let (mut packed, bound) = (Vec::new(), field::Options::new(field::Bound::Relative(0.1)));
    let mut writer = Writer::new(&mut packed, &options()).expect("the options are valid");
    if allow_invalid(writer.add_safetensors("", &Disk(file), &bound.threads(1))).is_none() {
        return assert!(Layout::of(&Disk(file)).is_err(), "a sound file is refused");
    }
    writer.finish().expect("it finishes");
    let restored = judge(&packed).expect("the judge accepts it").original;
    let restored = SafeTensors::deserialize(&restored).expect("the library opens it");
    for (name, view) in theirs.iter() {
        let is_float = field::FloatType::from_name(&view.dtype().to_string()).is_some();
        assert!(restored.tensor(name).is_ok_and(|it| is_float || it == view), "{name}");
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (input, make) in draw::random_seeds().iter().zip(tensors::FILES.iter().cycle()) {
        let (file, drawn) = make(&mut Draw::new(input), 300);
        let size = drawn.iter().map(|(_, values)| values.len()).sum::<usize>();
        let (header, values) = file.split_at(file.len() - size);
        let start = 8 + memchr::memchr(b'{', &header[8..]).expect("it has a text");
        seeds.extend([[&header[start..], &[0], values].concat(), file.clone()]);
    }
    let escapes = br#"{"\u00e9\ud83e\uddec\n":{"dtype":"U8","shape":[0],"data_offsets":[0,0],"x":[-1.5e3,null,true]}}"#;
    seeds.push(escapes.to_vec());
    seeds
}
