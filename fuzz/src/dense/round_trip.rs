//! Drawn reads, genomes, tensors and other data, compressed to `.apz` with drawn options.

use apexz::dense::Writer;
use apexz::lossless::{Options, Profile, Summary};
use apexz::low_level::{Isa, WithIsa};
use apexz_conformance::dense::Contents;
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::read;
use super::tensors::{self, Drawn};
use crate::Target;
use crate::draw::{self, Draw};
use crate::lossless::round_trip::data;
use crate::reading::assert_same;

/// What is compressed comes back, and the archive depends on nothing but the data and the options.
pub const APZ_ROUND_TRIP: Target =
    Target { name: "apz_round_trip", check, seeds: draw::random_seeds };

fn check(input: &[u8]) {
    let (draw, mut dice) = (&mut Draw::new(input), draw::dice(input));
    let mut options = Options::new().profile(Profile::Dense).level(draw.within(1..=9) as u8);
    options = options.sequence_index(draw.any());
    if draw.any() {
        options = options.block_size(4096 + draw.len(17) as u32);
    }
    let most = draw::size_limit(&mut dice, 20_000, 180_000);
    let (members, tensors) = match draw.within(0..=8) {
        0 => (vec![data(draw, most / 2)], Vec::new()),
        1 | 2 => (cohort(draw, most / 4), Vec::new()),
        3 | 4 => (vec![fastq(draw, most)], Vec::new()),
        5 | 6 => (Vec::new(), tensors::several(draw, most)),
        _ => {
            let (mut file, mut tensors) = draw.pick(&tensors::FILES)(draw, most);
            if draw.one_in(3) {
                damage(draw, &mut file);
                tensors.clear();
            }
            (vec![file], tensors)
        }
    };
    // Tensors that no file holds are added as such. The others must be recognised.
    let loose = if members.is_empty() { &tensors[..] } else { &[] };
    let values: Vec<u8> = loose.iter().flat_map(|it| &it.1).copied().collect();

    let file = write(&members, &options.clone().threads(1), |writer| {
        writer.add_tensors(&Vec::from_iter(loose.iter().map(|it| (it.0.clone(), &it.1[..]))))
    });
    let contents = read::check(&file).expect("the judge accepts it");
    assert_same("the judge", &contents.original, &[&members.concat()[..], &values].concat());
    tensors.iter().for_each(|tensor| check_member(&contents, tensor));

    let isa = Isa::available().choose(&mut dice).expect("there is the portable one");
    let again = write(&members, &options.with_isa(isa).threads(3), |writer| {
        writer.add_tensors_from(&Vec::from_iter(loose.iter().map(|it| it.0.clone())), &values[..])
    });
    assert_same(isa.name(), &again, &file);
}

/// An archive of `members`, and of what `more` adds behind them.
fn write(
    members: &[Vec<u8>],
    options: &Options,
    more: impl FnOnce(&mut Writer<&mut Vec<u8>>) -> apexz::Result<Summary>,
) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file, options).expect("the options are valid");
    for (number, member) in members.iter().enumerate() {
        writer.add(&number.to_string(), &member[..]).expect("it takes any bytes");
    }
    more(&mut writer).expect("the tensors are valid");
    writer.finish().expect("it finishes");
    file
}

/// A member has the tensor's name, type, shape and values.
fn check_member(contents: &Contents, (tensor, values): &Drawn) {
    let mut arrays = contents.members.iter().filter(|member| member.array.is_some());
    let member = arrays.find(|member| member.name == tensor.name()).expect("it is a member");
    assert_eq!(member.array, Some((tensor.element_type().into(), tensor.shape().into())));
    assert_same("a tensor", &contents.original[member.range.clone()], values);
}

/// Changes a few bytes where the header lies, and cuts the file short or adds to it.
fn damage(draw: &mut Draw<'_>, file: &mut Vec<u8>) {
    for _ in 0..draw.len(2) {
        let (at, any) = (draw.within(0..=file.len().min(300) - 1), draw.any());
        file[at] = draw.pick(&[b'0', b'1', b'9', b' ', any]);
    }
    match draw.within(0..=2) {
        0 => file.truncate(file.len().saturating_sub(draw.len(15))),
        1 => file.resize(file.len() + draw.len(13), b'+'),
        _ => {}
    }
}

/// Up to four genomes of about `most` letters. Each is the one before with some changes.
fn cohort(draw: &mut Draw<'_>, most: usize) -> Vec<Vec<u8>> {
    let (noise, len, count) = (&mut draw.noise(), draw.within(0..=most), draw.within(1..=4));
    let mut bases = letters(noise, b"ACGT", len);
    let genome = |_| {
        for _ in 0..draw.len(5) {
            let (at, len) = (draw.within(0..=bases.len()), draw.len(11));
            let place = at..bases.len().min(at + len);
            let old = &bases[place.clone()];
            let complement =
                |base: &u8| b"ACGT".iter().position(|it| it == base).map_or(*base, |i| b"TGCA"[i]);
            let new = match draw.within(0..=6) {
                0 => Vec::new(),
                1 => letters(noise, b"ACGT", len),
                2 => old.to_ascii_lowercase(),
                3 => old.iter().rev().map(complement).collect(),
                4 => vec![draw.pick(b"NNn-"); len],
                5 => [b"\n>", draw.bytes(len % 8), b"\n", old].concat(),
                _ => old
                    .iter()
                    .map(|&base| if noise.random_ratio(1, 30) { b'G' } else { base })
                    .collect(),
            };
            bases.splice(place, new);
        }
        bases.truncate(most);
        let (width, eol) = (1 + draw.len(9), draw.pick::<&[u8]>(&[b"\n", b"\r\n"]));
        let lines = bases.chunks(draw.pick(&[60, 80, width.max(8), usize::MAX]));
        [&b">chr"[..]].into_iter().chain(lines).chain([&[][..]]).collect::<Vec<_>>().join(eol)
    };
    (0..count).map(genome).collect()
}

fn letters(noise: &mut SmallRng, alphabet: &[u8], len: usize) -> Vec<u8> {
    (0..len).map(|_| *alphabet.choose(noise).expect("not empty")).collect()
}

/// Stretches of reads, each with habits of its own, and a few bytes changed, lost or put in.
fn fastq(draw: &mut Draw<'_>, most: usize) -> Vec<u8> {
    let (mut text, mut noise, stretches) = (Vec::new(), draw.noise(), draw.pick(&[1, 1, 2, 4]));
    for _ in 0..stretches {
        let (habits, end) = (Habits::new(draw), text.len() + draw.within(0..=most / stretches));
        for number in 0.. {
            if text.len() >= end {
                break;
            }
            habits.write(&mut text, number, &mut noise);
        }
    }
    text.truncate(most);
    for _ in 0..draw.pick(&[0, 0, 1, 5]) {
        let at = draw.within(0..=text.len());
        let (end, len) = (text.len().min(at + draw.len(8)), draw.len(4));
        text.splice(at..end, draw.bytes(len).iter().copied());
    }
    text
}

/// A part of a read's name.
enum Part<'a> {
    Literal(&'a [u8]),
    /// It counts from `first` by `step`, padded with zeros to `digits`.
    Counter {
        first: usize,
        step: usize,
        digits: usize,
    },
    /// Up to this many letters, or exactly that many.
    Letters {
        alphabet: &'a [u8],
        len: usize,
        is_even: bool,
    },
}

struct Habits<'a> {
    name: Vec<Part<'a>>,
    lengths: [usize; 2],
    alphabets: [&'a [u8]; 2],
    width: usize,
    eol: &'a [u8],
    repeats_name: bool,
}

impl<'a> Habits<'a> {
    fn new(draw: &mut Draw<'a>) -> Self {
        let alphabet = |draw: &mut Draw<'a>, usual: &[&'a [u8]]| {
            let len = if draw.one_in(4) { draw.len(7) } else { 0 };
            Some(draw.bytes(len)).filter(|own| !own.is_empty()).unwrap_or(draw.pick(usual))
        };
        let part = |draw: &mut Draw<'a>| match draw.within(0..=2) {
            0 => Part::Literal(alphabet(draw, &[b":", b" ", b"run.", b"/1", b"0", b" length="])),
            1 => {
                let first = 10usize.pow(draw.within(0..=11) as u32).saturating_sub(draw.len(6));
                Part::Counter { first, step: draw.len(12), digits: draw.len(4) }
            }
            _ => {
                let alphabet = alphabet(draw, &[b"0123456789", b"ACGT", b"0123456789abcdef-"]);
                Part::Letters { alphabet, len: draw.len(6), is_even: draw.any() }
            }
        };
        let name = (0..draw.len(6)).map(|_| part(draw)).collect();
        let (longest, scores) = (draw.len(14), b"!\"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJ~");
        let longest = draw.pick(&[100, 36, 151, longest]);
        let bases = alphabet(draw, &[b"ACGT", b"AAAACCCCGGGGTTTTN", b"ACGTacgtNn", b"ACGU", b"A"]);
        Self {
            name,
            lengths: [longest.saturating_sub(draw.len(10)), longest],
            alphabets: [bases, alphabet(draw, &[b"FFFFFFFF:,#", scores, b"@+", b"I", b"hhhgfeB"])],
            width: if draw.one_in(4) { 1 + draw.len(7) } else { usize::MAX },
            eol: draw.pick(&[b"\n", b"\n", b"\r\n"]),
            repeats_name: draw.one_in(4),
        }
    }

    fn write(&self, text: &mut Vec<u8>, number: usize, noise: &mut SmallRng) {
        let spell = |part: &Part<'_>| match *part {
            Part::Literal(bytes) => bytes.to_vec(),
            Part::Counter { first, step, digits } => {
                format!("{:0digits$}", first + number * step).into()
            }
            Part::Letters { alphabet, len, is_even } => {
                let len = if is_even { len } else { noise.random_range(0..=len) };
                letters(noise, alphabet, len)
            }
        };
        let name: Vec<u8> = self.name.iter().flat_map(spell).collect();
        let len = noise.random_range(self.lengths[0]..=self.lengths[1]);
        let headers = [(b"@", &name[..]), (b"+", if self.repeats_name { &name } else { &[] })];
        for ((lead, name), alphabet) in headers.into_iter().zip(self.alphabets) {
            let values = letters(noise, alphabet, len);
            let lines = values.chunks(self.width).collect::<Vec<_>>().join(self.eol);
            text.extend([lead, name, self.eol, &lines, self.eol].concat());
        }
    }
}
