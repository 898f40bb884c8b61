//! Draws tensors, and the safetensors and `.npy` files that hold them.

use apexz::dense::Tensor;
use rand::Rng;

use crate::draw::Draw;

/// The name of each type, its bits, and NumPy's code for it if there is one.
const TYPES: [(&str, usize, Option<&str>); 23] = [
    ("BF16", 16, None),
    ("F32", 32, Some("<f4")),
    ("F16", 16, Some("<f2")),
    ("F64", 64, Some("<f8")),
    ("BOOL", 8, Some("|b1")),
    ("U8", 8, Some("|u1")),
    ("I8", 8, Some("|i1")),
    ("U16", 16, Some("<u2")),
    ("I16", 16, Some("<i2")),
    ("U32", 32, Some("<u4")),
    ("I32", 32, Some("<i4")),
    ("U64", 64, Some("<u8")),
    ("I64", 64, Some("<i8")),
    ("C64", 64, Some("<c8")),
    ("F8_E4M3", 8, None),
    ("F8_E5M2", 8, None),
    ("F6_E2M3", 6, None),
    ("F4", 4, None),
    ("C128", 128, Some("<c16")),
    ("I16_BE", 16, Some(">i2")),
    ("F32_BE", 32, Some(">f4")),
    ("F64_BE", 64, Some(">f8")),
    ("C64_BE", 64, Some(">c8")),
];
/// The types above start with those that safetensors has.
const IN_SAFETENSORS: usize = 18;

/// A tensor and its values.
pub(super) type Drawn = (Tensor, Vec<u8>);

/// Draws a file with at most so many bytes of values, and returns it with its tensors.
type DrawFile = fn(&mut Draw<'_>, usize) -> (Vec<u8>, Vec<Drawn>);

pub(super) const FILES: [DrawFile; 2] = [safetensors, npy];

/// Up to four tensors of any type, with at most `most` bytes in all.
pub(super) fn several(draw: &mut Draw<'_>, most: usize) -> Vec<Drawn> {
    of_types(draw, TYPES.len(), most)
}

fn of_types(draw: &mut Draw<'_>, types: usize, most: usize) -> Vec<Drawn> {
    let count = draw.pick(&[1, 1, 2, 4]);
    let numbered = |number| {
        let (element, bits, _) = draw.pick(&TYPES[..types]);
        tensor(draw, &format!("layer.{number}"), element, bits, most / count)
    };
    (0..count).map(numbered).collect()
}

/// A safetensors file, and the tensors in it. Its header may list them in another order.
fn safetensors(draw: &mut Draw<'_>, most: usize) -> (Vec<u8>, Vec<Drawn>) {
    let tensors = of_types(draw, IN_SAFETENSORS, most);
    let (mut entries, mut values) = (Vec::new(), Vec::new());
    for (tensor, own) in &tensors {
        let (name, element, shape) = (tensor.name(), tensor.element_type(), tensor.shape());
        let offsets = [values.len(), values.len() + own.len()];
        entries.push(format!(
            r#""{name}":{{"dtype":"{element}","shape":{shape:?},"data_offsets":{offsets:?}}}"#
        ));
        values.extend(own);
    }
    entries.extend(draw.one_in(2).then(|| r#""__metadata__":{"format":"pt"}"#.into()));
    entries.rotate_left(draw.within(0..=tensors.len() - 1));
    let header = format!("{{{}}}{}", entries.join(","), " ".repeat(draw.len(3)));
    (safetensors_file(header.as_bytes(), &values), tensors)
}

pub(super) fn safetensors_file(text: &[u8], values: &[u8]) -> Vec<u8> {
    [&(text.len() as u64).to_le_bytes(), text, values].concat()
}

/// A `.npy` file of any version and order, and its tensor, whose axes are as they are stored.
fn npy(draw: &mut Draw<'_>, most: usize) -> (Vec<u8>, Vec<Drawn>) {
    let types = TYPES.iter().filter_map(|&(element, bits, code)| Some((element, bits, code?)));
    let (element, bits, code) = draw.pick(&Vec::from_iter(types));
    let (tensor, values) = tensor(draw, "", element, bits, most);
    let (order, mut axes) = (draw.pick(&["False", "True"]), tensor.shape().to_vec());
    if order == "True" {
        axes.reverse();
    }
    let shape: String = axes.iter().map(|len| format!("{len}, ")).collect();
    let padding = " ".repeat(draw.len(6));
    let header =
        format!("{{'descr': '{code}', 'fortran_order': {order}, 'shape': ({shape}), }}{padding}\n");
    (npy_file(draw.pick(&[1, 1, 2, 3]), header.as_bytes(), &values), vec![(tensor, values)])
}

pub(super) fn npy_file(version: u8, text: &[u8], values: &[u8]) -> Vec<u8> {
    let len = &text.len().to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [&b"\x93NUMPY"[..], &[version, 0], len, text, values].concat()
}

fn tensor(draw: &mut Draw<'_>, name: &str, element: &str, bits: usize, most: usize) -> Drawn {
    // Four values of a packed type end with a whole byte.
    let mut shape = if bits < 8 { vec![4] } else { Vec::new() };
    let mut room = most * 8 / bits / shape.iter().product::<usize>();
    for later in (0..draw.pick(&[2, 1, 3, 2, 0, 4, 6])).rev() {
        let len = if later == 0 { draw.within(0..=room) } else { draw.len(8).max(1).min(room) };
        room /= len.max(1);
        shape.insert(0, len);
    }
    let dims: Vec<_> = shape.iter().map(|&len| len as u64).collect();
    let tensor = Tensor::new(name, element, &dims).expect("the type is known");
    let values = values(draw, &shape, bits.div_ceil(8).min(8), tensor.size() as usize);
    (tensor, values)
}

/// `size` bytes of numbers, in stretches. In each, a step along an axis adds a slope of its own, and
/// noise fills the low bits and some of the high ones, as a sign and an exponent do.
fn values(draw: &mut Draw<'_>, shape: &[usize], width: usize, size: usize) -> Vec<u8> {
    let (mut bytes, mut noise) = (Vec::new(), draw.noise());
    for later in (0..draw.pick(&[1, 1, 3])).rev() {
        let end = if later == 0 { size } else { draw.within(bytes.len().min(size)..=size) };
        let (base, is_smooth): (u64, bool) = (draw.any(), draw.any());
        let slopes: Vec<_> = shape.iter().map(|_| draw.len(16) * usize::from(is_smooth)).collect();
        let low = u64::MAX.unbounded_shr(64 - draw.within(0..=8 * width) as u32);
        let high = draw.pick(&[0, 0x80, 0x87, 0x3F]) << (8 * width - 8);
        while bytes.len() < end {
            let (mut place, mut value) = (bytes.len() / width, base);
            for (len, slope) in shape.iter().zip(&slopes).rev() {
                value = value.wrapping_add((place % len * slope) as u64);
                place /= len;
            }
            let rare = noise.random::<u64>() & noise.random::<u64>();
            value = value.wrapping_add(noise.random::<u64>() & low) ^ rare & high;
            bytes.extend(&value.to_le_bytes()[..width]);
        }
    }
    bytes
}
