//! The `planes` kind (`spec/apz-planes.md`): tensors without loss.

pub(crate) mod choice;
pub(crate) mod element;
pub(crate) mod encode;
mod members;
pub(crate) mod plan;
pub(crate) mod tensor;

pub(super) use members::{Cursor, Load, write_members};
