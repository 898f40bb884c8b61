//! The three commands, as a user runs them.

#![cfg(unix)]

mod accidents;
mod aceapex;
#[path = "../common/mod.rs"]
mod common;
mod dense;
mod field;
mod float;
mod fsz;
mod lossless;
mod manual;
mod reads;
mod sequence;
#[path = "../common/server.rs"]
mod server;
mod short;
mod tensors;
mod urls;
