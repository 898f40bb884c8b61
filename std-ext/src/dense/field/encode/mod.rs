//! Codes tiles.
//
//   tile → pass                  for the residuals and the tokens of each pass
//        → symbols → rans        to code the tokens
//        → mask                  for the exceptions and the signs

pub(crate) mod mask;
pub(super) mod pass;
mod rans;
pub(crate) mod symbols;
pub(super) mod tile;
