//! A named part of an archive's original.

use std::ops::Range;

use apexz_core::low_level::dense::{Label, MAX_LABEL_LEN, MAX_NAME_LEN, is_valid_text};

use super::planes::element::Element;
use crate::entropy::push_leb;
use crate::sequence::record::quoted;
use crate::{Error, Result};

/// A named part of an archive's original, such as one of the files that it was made from.
///
/// [`Archive::member`](crate::lossless::Archive::member) opens it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    name: String,
    range: Range<u64>,
    array: Option<(String, Vec<u64>)>,
}

impl Member {
    pub(super) fn new(label: &Label<'_>, range: Range<u64>) -> Self {
        let array = label.element_type().map(|name| (name.into(), label.shape().collect()));
        Self { name: label.name().into(), range, array }
    }

    /// Its name. This is data from the file: check it before you use it as a path.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its place in the original.
    pub fn range(&self) -> Range<u64> {
        self.range.clone()
    }

    /// The bytes that it holds.
    pub fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    /// The type of its elements, such as `F32`, if it is an array.
    pub fn element_type(&self) -> Option<&str> {
        self.array.as_ref().map(|array| array.0.as_str())
    }

    /// The bytes of an element, if it is an array of a known type whose elements are whole bytes.
    pub fn element_len(&self) -> Option<usize> {
        Element::named(self.element_type()?)?.len()
    }

    /// The length of each axis, slowest first, if it is an array.
    pub fn shape(&self) -> Option<&[u64]> {
        self.array.as_ref().map(|array| array.1.as_slice())
    }

    pub(super) fn moved_to(&self, start: u64) -> Self {
        Self { range: start..start + self.size(), ..self.clone() }
    }
}

/// The stored label of a member with this name, which holds an array of this type and shape if given.
pub(super) fn label(name: &str, array: Option<(&str, &[u64])>) -> Result<Vec<u8>> {
    let mut label = Vec::new();
    if name.is_empty() && array.is_none() {
        return Ok(label);
    }
    for text in [name].into_iter().chain(array.map(|array| array.0)) {
        if !is_valid_text(text) {
            return Err(Error::Invalid(format!(
                "{} cannot name a member: it has a control character, or over {MAX_NAME_LEN} bytes",
                quoted(text.as_bytes())
            )));
        }
        push_leb(&mut label, text.len() as u64);
        label.extend_from_slice(text.as_bytes());
    }
    array.iter().flat_map(|array| array.1).for_each(|&len| push_leb(&mut label, len));
    match Label::parse(&label) {
        Ok(_) => Ok(label),
        Err(_) => Err(Error::Invalid(format!(
            "member {} has too long an axis, or a name, type and shape of over {MAX_LABEL_LEN} bytes",
            quoted(name.as_bytes())
        ))),
    }
}
