//! NumPy's `.npy` files. [`Input::npy`](super::Input::npy) reads those of floats.

use std::ops::Range;

use apexz_core::dense::field::FloatType;

use super::{ElementType, MAX_RANK, Shape};
use crate::{Error, ReadAt, Result};

/// The first bytes of every `.npy` file.
const MAGIC: [u8; 6] = *b"\x93NUMPY";
/// NumPy pads its headers so that the values are aligned to this.
const ALIGN: usize = 64;
/// Far above any header of an array of numbers.
pub(crate) const MAX_HEADER_LEN: u64 = 1 << 16;

/// The header for little- or big-endian values of this type and shape.
pub fn header(element: ElementType, shape: &Shape, big_endian: bool) -> Vec<u8> {
    header_of(&format!("f{}", element.size()), shape, big_endian)
}

/// The same for the type with this `code`, such as `f4`.
pub(crate) fn header_of(code: &str, shape: &Shape, big_endian: bool) -> Vec<u8> {
    let dims: Vec<String> = shape.dims().iter().map(u64::to_string).collect();
    let text = format!(
        "{{'descr': '{}{code}', 'fortran_order': {}, 'shape': ({}{}), }}",
        if big_endian { '>' } else { '<' },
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
    let read = |len: u64| {
        let mut bytes = vec![0; len.min(size) as usize];
        file.read_exact_at(&mut bytes, 0).map(|()| bytes).map_err(Error::Read)
    };
    let offset = text_place(&read(12)?)?.end;
    let Dictionary { descr, big_endian, fortran_order, dims } = Dictionary::of(&read(offset)?)?;
    // NumPy writes `<f4`, but reads any name of a type, and other writers use those.
    let element = match code_of(&descr) {
        "f2" | "e" | "float16" | "half" => FloatType::F16,
        "f4" | "f" | "float32" | "single" => FloatType::F32,
        "f8" | "d" | "float64" | "double" | "float" => FloatType::F64,
        _ => return Err(bad(&format!("its type is {descr:?}, not float32 or float64"))),
    };
    let shape = shape_of(&dims)?.fortran_order(fortran_order);
    let (needed, found) = (shape.len() * element.size() as u64, size - offset);
    if needed != found {
        return Err(bad(&format!(
            "{shape} {element} values take {needed} bytes, but it has {found}"
        )));
    }
    Ok(Description { element, shape, big_endian, offset })
}

/// Where the text of the header lies in a file that starts with `head`.
pub(crate) fn text_place(head: &[u8]) -> Result<Range<u64>> {
    let head = head.first_chunk::<12>().ok_or_else(|| bad("it ends inside its header"))?;
    let (start, len): (u64, u64) = match *head.strip_prefix(&MAGIC).unwrap_or_default() {
        [1, _, a, b, ..] => (10, u16::from_le_bytes([a, b]).into()),
        [2 | 3, _, a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]).into()),
        [version, ..] => return Err(bad(&format!("its version is {version}"))),
        [] => return Err(bad("it does not start with NumPy's magic")),
    };
    if start + len > MAX_HEADER_LEN {
        return Err(bad("its header is too long for a float array"));
    }
    Ok(start..start + len)
}

/// The Python dictionary in a header.
pub(crate) struct Dictionary {
    pub descr: String,
    pub big_endian: bool,
    pub fortran_order: bool,
    pub dims: Vec<u64>,
}

impl Dictionary {
    /// That of a file which starts with `head`.
    pub(crate) fn of(head: &[u8]) -> Result<Self> {
        let Range { start, end } = text_place(head)?;
        let text = head.get(start as usize..end as usize);
        parse(&String::from_utf8_lossy(text.ok_or_else(|| bad("it ends inside its header"))?))
    }
}

/// A type without its byte order.
pub(crate) fn code_of(descr: &str) -> &str {
    descr.strip_prefix(['<', '>', '=', '|']).unwrap_or(descr)
}

fn parse(text: &str) -> Result<Dictionary> {
    let text: String = text.split_whitespace().collect::<String>().replace('"', "'");
    let value_of = |key: &str| {
        let found = text.split_once(&format!("'{key}':"));
        found.map(|(_, rest)| rest).ok_or_else(|| bad(&format!("its header has no '{key}'")))
    };

    let descr = value_of("descr")?.strip_prefix('\'').and_then(|rest| rest.split('\'').next());
    let descr = descr.ok_or_else(|| bad("it holds records, not float32 or float64 values"))?;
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
    let dims = dims.ok_or_else(|| bad("its 'shape' is not a tuple of lengths"))?;
    Ok(Dictionary { descr: descr.into(), big_endian, fortran_order, dims })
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
