//! Fits filters and tables to a sample of an array's tiles.
//!
//! Only integers and basic IEEE operations in a fixed order are used, so every machine finds the same.
//
//   trial → effort                   how large the sample is, and what is tried on it
//         → points, taps, context    the filter of each pass, as the sample is coded
//         → histograms → tables      the tables, from the tokens of the best trial

mod context;
mod effort;
mod histograms;
mod least_squares;
mod points;
mod tables;
mod taps;
pub(super) mod trial;
