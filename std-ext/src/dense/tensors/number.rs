//! The types of tensors as NumPy knows them.

use crate::float::{Shape, npy};
use crate::{Error, Result};

/// Each type that both have: its name here, NumPy's code for it, and NumPy's name.
const TYPES: [[&str; 3]; 14] = [
    ["BOOL", "b1", "bool"],
    ["I8", "i1", "int8"],
    ["I16", "i2", "int16"],
    ["I32", "i4", "int32"],
    ["I64", "i8", "int64"],
    ["U8", "u1", "uint8"],
    ["U16", "u2", "uint16"],
    ["U32", "u4", "uint32"],
    ["U64", "u8", "uint64"],
    ["F16", "f2", "float16"],
    ["F32", "f4", "float32"],
    ["F64", "f8", "float64"],
    ["C64", "c8", "complex64"],
    ["C128", "c16", "complex128"],
];

/// The types of the package ml_dtypes, which NumPy reads by name once that is loaded.
const ADDED_TYPES: [[&str; 2]; 6] = [
    ["BF16", "bfloat16"],
    ["F8_E4M3", "float8_e4m3fn"],
    ["F8_E4M3FNUZ", "float8_e4m3fnuz"],
    ["F8_E5M2", "float8_e5m2"],
    ["F8_E5M2FNUZ", "float8_e5m2fnuz"],
    ["F8_E8M0", "float8_e8m0fnu"],
];

/// Our name for the type that NumPy knows by this code or name. Dates and spans of time are counts.
pub(super) fn element_type(numpy: &str, big_endian: bool) -> Option<String> {
    if let Some([name, _]) = ADDED_TYPES.into_iter().find(|names| names[1] == numpy) {
        return (!big_endian).then(|| name.into());
    }
    let numpy = if numpy.starts_with("M8[") || numpy.starts_with("m8[") { "i8" } else { numpy };
    let [name, code, _] = TYPES.into_iter().find(|names| names[1..].contains(&numpy))?;
    Some(if big_endian && &code[1..] != "1" { format!("{name}_BE") } else { name.into() })
}

/// The header of a `.npy` file with an array of this type and shape, if NumPy has the type.
pub fn npy_header(element_type: &str, shape: &Shape) -> Result<Vec<u8>> {
    let big_endian = element_type.strip_suffix("_BE");
    let name = big_endian.unwrap_or(element_type);
    let [_, code, _] = TYPES.into_iter().find(|names| names[0] == name).ok_or_else(|| {
        let name = name.to_ascii_lowercase();
        Error::Invalid(format!("a .npy file cannot hold {name}: write the raw values"))
    })?;
    Ok(npy::header_of(code, shape, big_endian.is_some()))
}
