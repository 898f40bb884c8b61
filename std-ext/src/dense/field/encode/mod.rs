//! Codes tiles.
//
//   tile → pass                  for the residuals and the tokens of each pass
//        → symbols → rans        to code the tokens
//        → mask                  for the exceptions and the signs

mod mask;
pub(super) mod pass;
mod rans;
pub(super) mod symbols;
pub(super) mod tile;
