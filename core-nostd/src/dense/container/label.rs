//! What a member is called, and the array that it holds.

use crate::dense::Rule;
use crate::entropy::leb;

/// The longest name, in bytes.
pub const MAX_NAME_LEN: usize = 1024;
/// The longest label.
pub const MAX_LABEL_LEN: usize = 1280;
/// What a part adds to the length of its name.
pub const PART_MARK: u64 = 2048;

/// A checked label. A member without a name has an empty one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Label<'a> {
    name: &'a str,
    element_type: Option<&'a str>,
    shape: &'a [u8],
    is_part: bool,
}

impl<'a> Label<'a> {
    /// Checks a label.
    pub fn parse(mut bytes: &'a [u8]) -> Result<Self, Rule> {
        Rule::C6.require(bytes.len() <= MAX_LABEL_LEN)?;
        let len = if bytes.is_empty() { 0 } else { leb::take(&mut bytes).ok_or(Rule::C6)? };
        let name = take_text(&mut bytes, len & !PART_MARK)?;
        let mut element_type = None;
        if !bytes.is_empty() {
            let len = leb::take(&mut bytes).ok_or(Rule::C6)?;
            element_type = Some(take_text(&mut bytes, len)?);
        }
        let label = Self { name, element_type, shape: bytes, is_part: len & PART_MARK != 0 };
        while !bytes.is_empty() {
            leb::take(&mut bytes).ok_or(Rule::C6)?;
        }
        Ok(label)
    }

    crate::macros::getters! {
        /// The member's name, or nothing.
        name: &'a str,
        /// The type of an array's elements.
        element_type: Option<&'a str>,
    }

    /// Whether its member continues the file of the one before, if it has this `start` in the
    /// original of its archive.
    pub fn is_part(&self, start: u64) -> bool {
        self.is_part && start > 0
    }

    /// The length of each axis of an array, slowest first.
    pub fn shape(&self) -> impl Iterator<Item = u64> + use<'a> {
        let mut rest = self.shape;
        core::iter::from_fn(move || leb::take(&mut rest))
    }
}

/// Whether `text` may be a name or a type. Without control characters, a name fits a table's cell.
pub fn is_valid_text(text: &str) -> bool {
    text.len() <= MAX_NAME_LEN && !text.bytes().any(|byte| byte.is_ascii_control())
}

fn take_text<'a>(bytes: &mut &'a [u8], len: u64) -> Result<&'a str, Rule> {
    let len = usize::try_from(len).ok();
    let text = len.and_then(|len| str::from_utf8(bytes.split_off(..len)?).ok());
    text.filter(|text| is_valid_text(text)).ok_or(Rule::C6)
}
