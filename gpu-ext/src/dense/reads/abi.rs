//! What the host and the kernels in `kernels/dense/reads` share.

use apexz_core::dense::Rule as Spec;
use apexz_core::low_level::dense::{Kind, reads as format};

use crate::call::abi::{Rule, Status};
use crate::cuda::{ConstPtr, Ptr, abi};
use crate::dense::abi::{Blocks, code};

abi! {
    folder "dense/reads" uses "dense";

    const READS: u32 = Kind::Reads as u32;
    const MAX_BLOCK_LEN: usize = format::MAX_BLOCK_LEN;
    const LENGTH_LIMIT: u32 = format::LENGTH_LIMIT;
    const MAX_FIELDS: usize = format::MAX_FIELDS;
    const MAX_DIGITS: usize = format::MAX_DIGITS;
    const MAP_LEN: usize = format::MAP_LEN;
    const COLUMNS: usize = format::COLUMNS;
    const SLOT_BITS: u32 = format::SLOT_BITS;
    const STEPS: usize = format::STEPS;

    // A table is an entry for each symbol that it has, and an index. From its lowest bit on, an
    // entry has the next context, the letter or a rank in each nibble, the first slot, and the
    // frequency. A word of the index has a bit for each of its slots that is a symbol's first, and
    // above those the place of the last entry before them.
    const SYMBOL_SHIFT: u32 = 5;
    const SLOT_SHIFT: u32 = 12;
    const FREQUENCY_SHIFT: u32 = 22;
    const INDEX_SLOTS: usize = 16;

    const TRACK_WARPS: u32 = 8; // the blocks that share a copy of their tables
    const VALUES_AT: usize = 16; // in a block's scratch; lines are loaded from a little before them
    const TRACK_SLACK: usize = 2 * STEPS * 32 + 16; // for a track's padding, and alignment

    const N1: Rule = code(Spec::N1);
    const N2: Rule = code(Spec::N2);
    const N4: Rule = code(Spec::N4);
    const N5: Rule = code(Spec::N5);
    const N6: Rule = code(Spec::N6);
    const N7: Rule = code(Spec::N7);
    const N8: Rule = code(Spec::N8);
    const N9: Rule = code(Spec::N9);
    const N10: Rule = code(Spec::N10);

    // A model is two of these, and then their tables. Places in it count words from its start.
    struct TrackModel {
        width: u32, // the values in a symbol, or 0 if the track is packed
        has_classes: u32,
        letters: [u32; 2], // the first eight
        map: [u16; MAP_LEN], // the place of the table's index
        class_starts: [u8; COLUMNS + STEPS], // in the map; the last column's is repeated
    }
    // What a shared record has become.
    struct ModelPlace {
        at: u64,
        len: u32, // whole vectors, or 0 if a rule is broken
        broken: Rule,
    }
    struct Models { places: ConstPtr<ModelPlace>, words: ConstPtr<u32>, }

    kernel DecodeTracks(blocks: Blocks, models: Models, staged_len: u32, status: Ptr<Status>)
        = decode_tracks in ("dense/reads/tracks", 75, 90);
    kernel WriteText(blocks: Blocks, models: Models, status: Ptr<Status>)
        = write_text in ("dense/reads/text", 75, 90);
}
