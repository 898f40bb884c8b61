//! Files on a web server.
//!
//! `file` reads through `cache`, which decides what to ask for. `client` follows redirects and tries
//! again, `transfer` is one exchange, and `agent` sets up the library that carries it.

mod agent;
mod answer;
mod cache;
mod client;
mod fault;
mod file;
mod options;
mod per_process;
pub(crate) mod served;
mod transfer;
pub(crate) mod url;

pub use file::HttpFile;
pub use options::HttpOptions;
