//! The header of a safetensors file: its length in eight bytes, and then JSON.

use std::collections::BTreeMap;

use apexz_core::low_level::dense::is_valid_text;
use miniserde::json::{self, Number, Object, Value};

use crate::dense::Tensor;
use crate::io::signature::Signature;
use crate::sequence::record::quoted;
use crate::{Error, Result, memory};

/// The bytes before the JSON.
const PREFIX_LEN: usize = 8;

/// The name, type and shape of a tensor.
pub type Entry = (String, String, Vec<u64>);
/// The text that is saved with the tensors.
pub type Metadata = BTreeMap<String, String>;

/// The bytes before the values of a file that starts with `head`, if that looks like safetensors.
pub(super) fn header_len(head: &[u8]) -> Option<u64> {
    let len = u64::from_le_bytes(*head.first_chunk()?);
    (Signature::detect(head) == Some(Signature::Safetensors)).then(|| PREFIX_LEN as u64 + len)
}

/// The tensors of a whole `header` in the order of their values, between which there is neither gap
/// nor overlap, and its metadata.
pub fn parse(header: &[u8]) -> Result<(Vec<Entry>, Option<Metadata>)> {
    contents(header).map_err(unusable)
}

/// Says of an invalid file that it was taken for safetensors.
pub(super) fn unusable(error: Error) -> Error {
    match error {
        Error::Invalid(why) => Error::Invalid(format!("not a usable safetensors file: {why}")),
        other => other,
    }
}

fn contents(header: &[u8]) -> Result<(Vec<Entry>, Option<Metadata>)> {
    // The parser cannot fail gracefully, and may make 32 bytes of each `0,` and then double a list.
    memory::require_headroom(32 * header.len())?;
    let text = header.get(PREFIX_LEN..).and_then(|text| str::from_utf8(text).ok());
    let mut fields: Object = (text.and_then(|text| json::from_str(text).ok()))
        .ok_or_else(|| Error::Invalid("its header is not a JSON object".into()))?;
    let not_text = || Error::Invalid("its metadata is not a map of strings".into());
    let metadata = match &fields.remove("__metadata__") {
        None | Some(Value::Null) => None,
        Some(map) => Some(strings(map).ok_or_else(not_text)?),
    };
    let refuse =
        |name: &str, why| Error::Invalid(format!("tensor {} {why}", quoted(name.as_bytes())));
    let mut tensors = (fields.iter())
        .map(|(name, it)| {
            placed(name, it).ok_or_else(|| refuse(name, "lacks a type, a shape or a place"))
        })
        .collect::<Result<Vec<_>>>()?;
    tensors.sort_unstable();
    let mut next = 0;
    for ([start, end], (name, element_type, shape)) in &tensors {
        let label = if is_valid_text(name) { name } else { "" };
        let size = Tensor::new(label, element_type, shape)?.size();
        if *start != next || end.checked_sub(*start) != Some(size) {
            return Err(refuse(name, "has offsets that do not fit its shape, or its neighbour's"));
        }
        next = *end;
    }
    Ok((tensors.into_iter().map(|(_, entry)| entry).collect(), metadata))
}

/// The offsets of a tensor's values, and its entry.
fn placed(name: &str, description: &Value) -> Option<([u64; 2], Entry)> {
    let Value::Object(fields) = description else { return None };
    let Value::String(element_type) = fields.get("dtype")? else { return None };
    let offsets = numbers(fields.get("data_offsets")?)?.try_into().ok()?;
    Some((offsets, (name.into(), element_type.clone(), numbers(fields.get("shape")?)?)))
}

fn strings(map: &Value) -> Option<Metadata> {
    let Value::Object(map) = map else { return None };
    let pair = |(key, value): (&String, &Value)| match value {
        Value::String(text) => Some((key.clone(), text.clone())),
        _ => None,
    };
    map.iter().map(pair).collect()
}

fn numbers(list: &Value) -> Option<Vec<u64>> {
    let Value::Array(list) = list else { return None };
    let number = |item: &Value| match item {
        Value::Number(Number::U64(number)) => Some(*number),
        _ => None,
    };
    list.iter().map(number).collect()
}
