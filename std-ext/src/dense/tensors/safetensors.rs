//! The header of a safetensors file: its length in eight bytes, and then JSON.

use apexz_core::low_level::dense::is_valid_text;
use miniserde::json::{self, Number, Object, Value};

use crate::dense::Tensor;
use crate::io::Signature;
use crate::sequence::record::quoted;
use crate::{Error, Result, memory};

/// The bytes before the JSON.
const PREFIX_LEN: usize = 8;

/// The name, type and shape of a tensor.
pub(super) type Entry = (String, String, Vec<u64>);

/// The bytes before the values of a file that starts with `head`, if that looks like safetensors.
pub(super) fn header_len(head: &[u8]) -> Option<u64> {
    let len = u64::from_le_bytes(*head.first_chunk()?);
    (Signature::detect(head) == Some(Signature::Safetensors)).then(|| PREFIX_LEN as u64 + len)
}

/// The tensors in the order of their values, between which there is neither gap nor overlap.
pub(super) fn entries(header: &[u8]) -> Result<Vec<Entry>> {
    // The parser cannot fail gracefully, and may make 32 bytes of each `0,` and then double a list.
    memory::require_headroom(32 * header.len())?;
    let text = str::from_utf8(&header[PREFIX_LEN..]).ok();
    let mut fields: Object = (text.and_then(|text| json::from_str(text).ok()))
        .ok_or_else(|| Error::Invalid("its header is not a JSON object".into()))?;
    match &fields.remove("__metadata__") {
        None | Some(Value::Null) => {}
        Some(Value::Object(map)) if map.values().all(|it| matches!(it, Value::String(_))) => {}
        Some(_) => return Err(Error::Invalid("its metadata is not a map of strings".into())),
    }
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
    Ok(tensors.into_iter().map(|(_, entry)| entry).collect())
}

/// The offsets of a tensor's values, and its entry.
fn placed(name: &str, description: &Value) -> Option<([u64; 2], Entry)> {
    let Value::Object(fields) = description else { return None };
    let Value::String(element_type) = fields.get("dtype")? else { return None };
    let offsets = numbers(fields.get("data_offsets")?)?.try_into().ok()?;
    Some((offsets, (name.into(), element_type.clone(), numbers(fields.get("shape")?)?)))
}

fn numbers(list: &Value) -> Option<Vec<u64>> {
    let Value::Array(list) = list else { return None };
    let number = |item: &Value| match item {
        Value::Number(Number::U64(number)) => Some(*number),
        _ => None,
    };
    list.iter().map(number).collect()
}
