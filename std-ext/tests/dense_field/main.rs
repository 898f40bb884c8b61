//! Fields: arrays of floats in `.apz`.

mod data;
mod promise;
mod reading;
mod writing;
