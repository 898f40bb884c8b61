//! NumPy's `.npy` files of floats. [`Input::npy`](super::Input::npy) reads them.

use apexz_core::dense::field::FloatType;

use super::{ElementType, MAX_RANK, Shape};
use crate::{Error, ReadAt, Result};

/// The first bytes of every `.npy` file.
const MAGIC: [u8; 6] = *b"\x93NUMPY";
/// NumPy pads its headers so that the values are aligned to this.
const ALIGN: usize = 64;
/// Far above any header of a float array.
const MAX_TEXT_LEN: u64 = 1 << 16;

/// The header for little- or big-endian values of this type and shape.
pub fn header(element: ElementType, shape: &Shape, big_endian: bool) -> Vec<u8> {
    header_for(element.size(), shape, big_endian)
}

/// The same for IEEE floats of `size` bytes.
pub(crate) fn header_for(size: usize, shape: &Shape, big_endian: bool) -> Vec<u8> {
    let dims: Vec<String> = shape.dims().iter().map(u64::to_string).collect();
    let text = format!(
        "{{'descr': '{}f{}', 'fortran_order': {}, 'shape': ({}{}), }}",
        if big_endian { '>' } else { '<' },
        size,
        if shape.is_fortran_order() { "True" } else { "False" },
        dims.join(", "),
        if dims.len() == 1 { "," } else { "" },
    );
    let before = MAGIC.len() + 4;
    let len = (before + text.len() + 1).next_multiple_of(ALIGN) - before;
    let text = format!("{text:width$}\n", width = len - 1);
    [&MAGIC[..], &[1, 0], &(len as u16).to_le_bytes(), text.as_bytes()].concat()
}

/// What a header says.
pub(crate) struct Description {
    pub element: FloatType,
    pub shape: Shape,
    pub big_endian: bool,
    /// Where the values start.
    pub offset: u64,
}

/// Reads the header, and checks it against the length of the file.
pub(crate) fn describe(file: &dyn ReadAt) -> Result<Description> {
    let size = file.size().map_err(Error::Read)?;
    let read = |range: std::ops::Range<u64>| {
        if range.end > size {
            return Err(bad("it ends inside its header"));
        }
        let mut bytes = vec![0; (range.end - range.start) as usize];
        file.read_exact_at(&mut bytes, range.start).map_err(Error::Read)?;
        Ok(bytes)
    };
    let (start, len): (u64, u64) = match *read(0..12)?.strip_prefix(&MAGIC).unwrap_or_default() {
        [1, _, a, b, ..] => (10, u16::from_le_bytes([a, b]).into()),
        [2 | 3, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]).into()),
        [version, ..] => return Err(bad(&format!("its version is {version}"))),
        [] => return Err(bad("it does not start with NumPy's magic")),
    };
    if len > MAX_TEXT_LEN {
        return Err(bad("its header is too long for a float array"));
    }
    let text = read(start..start + len)?;
    let description = parse(&String::from_utf8_lossy(&text), start + len)?;

    let Description { element, shape, offset, .. } = description;
    let (needed, found) = (shape.len() * element.size() as u64, size - offset);
    if needed != found {
        return Err(bad(&format!(
            "{shape} {element} values take {needed} bytes, but it has {found}"
        )));
    }
    Ok(description)
}

/// Parses the Python dictionary.
fn parse(text: &str, offset: u64) -> Result<Description> {
    let text: String = text.split_whitespace().collect::<String>().replace('"', "'");
    let value_of = |key: &str| {
        let found = text.split_once(&format!("'{key}':"));
        found.map(|(_, rest)| rest).ok_or_else(|| bad(&format!("its header has no '{key}'")))
    };

    let descr = value_of("descr")?.strip_prefix('\'').and_then(|rest| rest.split('\'').next());
    let descr = descr.ok_or_else(|| bad("it holds records, not float32 or float64 values"))?;
    // NumPy writes `<f4`, but reads any name of a type, and other writers use those.
    let element = match descr.strip_prefix(['<', '>', '=', '|']).unwrap_or(descr) {
        "f2" | "e" | "float16" | "half" => FloatType::F16,
        "f4" | "f" | "float32" | "single" => FloatType::F32,
        "f8" | "d" | "float64" | "double" | "float" => FloatType::F64,
        _ => return Err(bad(&format!("its type is {descr:?}, not float32 or float64"))),
    };
    let big_endian =
        descr.starts_with('>') || cfg!(target_endian = "big") && !descr.starts_with('<');
    let fortran_order = match value_of("fortran_order")? {
        rest if rest.starts_with("True") => true,
        rest if rest.starts_with("False") => false,
        _ => return Err(bad("its 'fortran_order' is neither True nor False")),
    };
    // Python 2 wrote long integers with an L.
    let tuple = value_of("shape")?.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let dims: Option<Vec<u64>> = tuple.and_then(|(dims, _)| {
        dims.split_terminator(',').map(|dim| dim.trim_end_matches('L').parse().ok()).collect()
    });
    let shape = shape_of(&dims.ok_or_else(|| bad("its 'shape' is not a tuple of lengths"))?)?;
    Ok(Description { element, shape: shape.fortran_order(fortran_order), big_endian, offset })
}

/// The shape with these `dims`, or why there is none.
pub(crate) fn shape_of(dims: &[u64]) -> Result<Shape> {
    Shape::new(dims).ok_or_else(|| match dims.len() {
        ..=MAX_RANK => Error::Invalid(format!("dims {dims:?} make too many values")),
        rank => Error::Invalid(format!("an array has at most {MAX_RANK} axes, not {rank}")),
    })
}

fn bad(why: &str) -> Error {
    Error::Invalid(format!("not a usable .npy file: {why}"))
}
