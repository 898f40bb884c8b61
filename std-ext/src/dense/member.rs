//! A named part of an archive's original.

use std::ops::Range;

use apexz_core::low_level::dense::{
    Label, MAX_LABEL_LEN, MAX_NAME_LEN, PART_MARK, is_valid_text, take_leb,
};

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
    file: Option<String>,
    range: Range<u64>,
    array: Option<(String, Vec<u64>)>,
    /// The bytes before and behind the values of an array, such as the header of a `.npy` file.
    margins: [u64; 2],
}

impl Member {
    pub(super) fn new(label: &Label<'_>, range: Range<u64>) -> Self {
        let array = label.element_type().map(|name| (name.into(), label.shape().collect()));
        Self { name: label.name().into(), file: None, range, array, margins: [0; 2] }
    }

    /// Its name. This is data from the file: check it before you use it as a path.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of the file that it is a part of, such as a safetensors file, if that has one.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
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
    pub(super) fn element_len(&self) -> Option<usize> {
        Element::named(self.element_type()?)?.len()
    }

    /// The length of each axis, slowest first, if it is an array.
    pub fn shape(&self) -> Option<&[u64]> {
        self.array.as_ref().map(|array| array.1.as_slice())
    }

    /// Where the values of its array lie in the original.
    pub(super) fn values(&self) -> Range<u64> {
        self.range.start + self.margins[0]..self.range.end - self.margins[1]
    }

    pub(super) fn moved_back(&self, by: u64) -> Self {
        Self { range: self.range.start - by..self.range.end - by, ..self.clone() }
    }

    /// The same as a part of `file`, and called `FILE/NAME` unless its name `is_unique`.
    pub(super) fn within(&self, file: &str, is_unique: bool) -> Self {
        let mut part = self.clone();
        if !file.is_empty() {
            part.file = Some(file.into());
            part.name = if is_unique { part.name } else { format!("{file}/{}", self.name) };
        }
        part
    }

    /// Extends a file by its next `part`. If its only array has no name, it stands for that.
    pub(super) fn take_in(&mut self, part: &Self) {
        if part.array.is_none() {
            self.margins[1] += part.size();
        } else {
            let is_first = self.array.is_none() && self.margins[0] == 0;
            self.array = part.array.clone().filter(|_| is_first && part.name.is_empty());
            self.margins = [self.size(), 0];
        }
        self.range.end = part.range.end;
    }
}

/// `label` for a member that continues the file of the one before.
pub(super) fn as_part(mut label: &[u8]) -> Result<Vec<u8>> {
    let mut marked = Vec::new();
    push_leb(&mut marked, take_leb(&mut label).unwrap_or(0) | PART_MARK);
    marked.extend_from_slice(label);
    let refusal = || format!("a name, type and shape take over {MAX_LABEL_LEN} bytes");
    if marked.len() <= MAX_LABEL_LEN { Ok(marked) } else { Err(Error::Invalid(refusal())) }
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
