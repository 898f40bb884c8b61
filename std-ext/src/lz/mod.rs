//! LZ77 encoding, whatever container holds the matches.
//
//   levels, sample   how to search
//   parse → write    a block becomes commands or tokens; `prices` leads back

pub(crate) mod levels;
mod parse;
pub(crate) mod prices;
pub(crate) mod sample;
mod simd;
pub(crate) mod write;

pub(crate) use parse::{Parser, Search, TableSize};
