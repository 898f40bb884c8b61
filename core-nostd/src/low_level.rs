//! The parts of the formats, for the apexz encoders, the GPU decoder and the bindings.
//!
//! **This module is outside the stability promise.** Anything in it may change in any release, so
//! depend on an exact version to use it.
//!
//! It has three kinds of item. *Checked values*, such as a [`lossless::Layout`], have private fields:
//! only parsing makes one, and decoders rely on it. *Records*, such as [`lossless::table::Slices`], are
//! plain data for an encoder to fill in, and no decoder takes one from outside. Traits named `…Ext`
//! add methods to the public types.

pub use crate::codec::Container;
pub use crate::error::{Fault, check_output, check_range};
pub use crate::isa::{Isa, Unit, WithIsa, dispatch};

/// Little-endian fields at fixed places.
pub mod bytes {
    pub use crate::bytes::*;
}

/// The trailer's checksum.
pub mod checksum {
    pub use crate::checksum::*;
}

/// The modes of a list of integers, and its reader.
#[cfg(any(feature = "bases", feature = "field", feature = "planes", feature = "reads"))]
pub mod list {
    pub use crate::entropy::fields::*;
    #[cfg(any(feature = "bases", feature = "reads"))]
    pub use crate::entropy::list::*;
}

/// The constants of the rANS coder.
pub mod rans {
    pub use crate::entropy::rans::table::*;
}

/// The command bytes of LZ77.
pub mod commands {
    pub use crate::lz::commands::*;
}

/// Kernels that are written once for every vector unit.
#[cfg(feature = "simd")]
pub mod simd {
    pub use crate::float::simd::{Columns, decode::*, holes::*, planes::*, prefetch_ahead};
    pub use crate::simd::*;
}

/// The sequence index, for a reader with memory of its own and for the writer.
#[cfg(feature = "sequence")]
pub mod sequence {
    pub use crate::sequence::parts::*;
}

/// The trailer's envelope.
pub mod trailer {
    pub use crate::trailer::{envelope::*, write::*};
}

/// `.apz` archives.
#[cfg(feature = "bytes")]
pub mod dense {
    pub use crate::codec::DENSE_MAGIC as MAGIC;
    pub use crate::dense::container::{chain::*, directory::*, header::*, index::*};
    pub use crate::dense::container::{label::*, member::*, record::*};
    pub use crate::dense::{block::*, kind::*, reader::*, scratch::*};
    pub use crate::entropy::leb::take as take_leb;

    /// The `bases` and `copies` kinds.
    #[cfg(feature = "bases")]
    pub mod bases {
        pub use crate::dense::bases::*;
    }
    /// The `bytes` kind.
    pub mod bytes {
        pub use crate::dense::bytes::*;
    }
    /// The `field` kind.
    #[cfg(feature = "field")]
    pub mod field {
        pub use crate::dense::field::{
            array::*, bits::*, block::*, cover::*, filter::*, float_type::*, grid::*,
        };
        pub use crate::dense::field::{
            lattice::*, level::*, lines::*, mask::*, member::*, model::*, promise::*,
        };
        pub use crate::dense::field::{predict::*, reach::*, scale::*, tile::*, token::*, word::*};
    }
    /// The `planes` kind.
    #[cfg(feature = "planes")]
    pub mod planes {
        pub use crate::dense::planes::{join::*, payload::*, word::*};
    }
    /// The `reads` kind.
    #[cfg(feature = "reads")]
    pub mod reads {
        pub use crate::dense::reads::*;
    }
}

/// Float files.
pub mod float {
    pub use crate::array::runs::{Run, stored_runs};
    pub use crate::array::select::SelectionExt;
    pub use crate::codec::FLOAT_MAGIC as MAGIC;
    pub use crate::float::array::ArrayExt;
    pub use crate::float::header::{HeaderExt, Version};
    pub use crate::float::layout::{INDEX_ENTRY_LEN, INDEX_TAG, Layout, PROMISE_TAG, PromiseExt};
    pub use crate::float::{group::*, tile::*};
}

/// Lossless archives.
pub mod lossless {
    pub use crate::codec::LOSSLESS_MAGIC as MAGIC;
    pub use crate::lossless::decoder::DecoderExt;
    pub use crate::lossless::scratch::ScratchLayout;
    pub use crate::lossless::{header::*, layout::*};

    /// What the body of a chunk holds.
    pub mod chunk {
        pub use crate::lossless::streams::zstd::{frame::*, pack::*};
        pub use crate::lossless::streams::{alphabet::*, chunk::*, dna::*, piece::*};
        pub use crate::lossless::whole::{decode_whole, whole_scratch_len};
    }
    /// The blocks of version 3.
    pub mod fast {
        pub use crate::lossless::fast::block::*;
    }
    /// The trailer's sections.
    pub mod index {
        pub use crate::lossless::index::*;
    }
    /// Stored streams and their chunks.
    pub mod stream {
        pub use crate::lossless::streams::stream::*;
    }
    /// The block table.
    pub mod table {
        pub use crate::lossless::{table::*, whole::BlockInput};
    }
}
