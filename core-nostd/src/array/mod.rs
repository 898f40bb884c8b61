//! Arrays of numbers, whatever container holds them: element types, shapes and selections.

pub(crate) mod element;
pub(crate) mod runs;
pub(crate) mod select;
pub(crate) mod shape;
