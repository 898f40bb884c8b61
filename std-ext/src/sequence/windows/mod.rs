//! Windows of equal length by coordinate, as rows that a model takes (`spec/windows.md`).
//
//   contigs (table) → read → rows, for the windows that the caller gives or that `draw` does

mod contigs;
mod draw;
pub(crate) mod outline;
mod read;
mod rows;
mod table;
mod window;

pub use contigs::{Contig, Contigs};
pub use draw::Sampling;
pub use rows::{Encoding, Rows};
pub(crate) use table::ContigTable;
pub use window::Window;
