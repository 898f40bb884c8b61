//! What the GPU crate, the drop-in commands and the bindings share with this crate.
//!
//! **This module is outside the stability promise.** Anything in it may change in any release, so
//! depend on an exact version to use it. Its traits add methods to the public types.

pub use apexz_core::low_level::{Container, Isa, WithIsa, check_range};

pub use crate::interrupt::check as check_interrupt;
pub use crate::io::read_at::{Remote, Sequential};
pub use crate::io::read_options::ReadOptionsExt;
pub use crate::io::storage::container_of;

/// Input as the command and Python take it.
pub mod io {
    pub use crate::io::signature::Signature;
    pub use crate::io::spill::spool;
}

/// URLs as the command and Python take them.
#[cfg(feature = "http")]
pub mod url {
    pub use crate::io::http::served::{Download, Served};
    pub use crate::io::http::url::{file_name, is_url, redact};
}

/// Allocation that fails with an error.
pub mod memory {
    pub use crate::memory::{extend, refused, room, zeroed};
}

/// Work on threads that live for one call.
pub mod threads {
    pub use crate::threads::{count, for_each, pipeline};
}

/// The inside of lossless archives, and of their encoder.
pub mod lossless {
    pub use apexz_core::lossless::Libzstd;
    pub use twox_hash::XxHash3_64;

    pub use crate::archive::{ArchiveExt, Framing};
    pub use crate::lossless::options::Tuning;
}

/// The inside of `.apz` archives.
pub mod dense {
    pub use apexz_core::low_level::dense::Kind;

    pub use crate::dense::field::any::AnyArray;
    pub use crate::dense::field::array::stored_field;
    pub use crate::dense::read::catalog::{Catalog, Part};
    pub use crate::dense::read::stream::decompress_parts;
    pub use crate::dense::write::device::WriterExt;
    pub use crate::dense::write::ledger::{Ledger, Slot};
    use crate::lossless::Summary;

    /// What another device says of the archive or the member that it has written.
    pub fn summary(original_size: u64, archive_size: u64, warnings: Vec<String>) -> Summary {
        Summary { original_size, archive_size, warnings }
    }

    /// What another device needs to write the same genome.
    pub mod genome {
        pub use crate::dense::bases::encode::{EXTRA_LEN, EXTRA_SHARE, PROBE_LEN, PROBES};
        pub use crate::dense::bases::engine::Task;
        pub use crate::dense::write::compressor::SAMPLE_LEN;
        pub use crate::sequence::stretch::Stretch;
    }

    /// Safetensors and `.npy` files.
    pub mod tensors {
        pub use crate::dense::tensors::bounded::add_with as add_safetensors_with;
        pub use crate::dense::tensors::layout::Layout;
        pub use crate::dense::tensors::number::npy_header;
        pub use crate::dense::tensors::safetensors::{Entry, Metadata, parse as parse_safetensors};
        pub use crate::dense::write::file::add_laid_out;
        pub use crate::io::read_at::Section;
    }

    /// What another device needs to write the same fields, and a guess at their shape.
    pub mod field {
        pub use apexz_core::low_level::dense::field::only_bound;

        pub use crate::dense::field::compress::compress_with;
        pub use crate::dense::field::encode::{mask::MASK_ORDERS, symbols::LANE_LIMITS};
        pub use crate::dense::field::engine::{Engine, Task};
        pub use crate::dense::field::guess::{Guess, guess_dims};
        pub use crate::dense::field::input::{InputExt, Scan};
        pub use crate::dense::write::writer::add_field_with;
    }

    /// What another device needs to write the same tensors.
    pub mod planes {
        pub use crate::dense::planes::{choice::*, encode::RANS_GAIN, plan::*};
        pub use crate::entropy::counts::{LOG_BITS, weigh};
    }
}

/// The inside of float files, and what another device needs to write the same bytes.
pub mod float {
    pub use apexz_core::low_level::float::{HeaderExt, SelectionExt};

    pub use crate::float::array::ArrayExt;
    pub use crate::float::compress::{Engine, compress_with, write_through};
    #[doc(inline)]
    pub use crate::float::element::with_element;
    pub use crate::float::encode::piece::{Outcome, Piece};
    pub use crate::float::fill::{as_typed, suspect_fill};
    pub use crate::float::input::values_of;
    pub use crate::float::options::OptionsExt;
    pub use crate::float::plan::{Attempt, Plan, absolute_bound};
    pub use crate::float::quality::{Quality, ssim};
    pub use crate::float::range::Range;
    pub use crate::float::slack::without_slack;
    pub use crate::float::store::Store;
    pub use crate::float::stream::bytes_of;

    /// NumPy's `.npy` files.
    pub mod npy {
        pub use crate::float::npy::header;
    }
}

/// Sequences as the commands print them.
pub mod sequence {
    pub use crate::sequence::archive::stored_sequences;
    pub use crate::sequence::fetch::header_line;
    pub use crate::sequence::lookup::{search, text_count};
    pub use crate::sequence::outline::for_each_group;
    pub use crate::sequence::pairs::{are_mate_files, sides};
    pub use crate::sequence::print::Printer;
    pub use crate::sequence::reads::{Read, find_reads, resolve_reads};
    pub use crate::sequence::record::quoted;
    pub use crate::sequence::region::{Query, resolve_all};
    pub use crate::sequence::windows::outline::*;
}
