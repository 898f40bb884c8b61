//! Fields: arrays of floats in `.apz`.

mod chunks;
mod data;
mod promise;
mod reading;
mod writing;
