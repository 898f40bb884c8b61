//! What the host shares with every kernel that reads an archive.

use std::ops::Range;

use apexz_core::lossless::Rule as Spec;
use bytemuck::Zeroable;

use crate::cuda::{ConstPtr, Ptr, abi};

/// CUDA's pair of words.
#[allow(non_camel_case_types)]
type uint2 = [u32; 2];

abi! {
    folder "call";

    const STREAMS: usize = 4; // the most parts of a file that a block is stored in
    const TEAM: u32 = 8; // the warps that share a block, when blocks are few
    const WINDOW_PART: u32 = 8 << 10; // the bytes of a window that one warp copies out

    const STAGE_SHIFT: u32 = 48;
    const UNIT_SHIFT: u32 = 16;
    // A nibble for each stage: the place of its bit in `Status::flags`, which is ACEAPEX's.
    const FLAG_OF_STAGE: u64 = Stage::PIECE.flag(1) | Stage::PACK.flag(2) | Stage::FRAME.flag(4)
        | Stage::BLOCK.flag(8) | Stage::READ.flag(8) | Stage::RECORD.flag(16)
        | Stage::CHECKSUM.flag(16) | Stage::HASH.flag(16) | Stage::NUMBER.flag(64)
        | Stage::WINDOW.flag(64);

    // The rules of ACEPX2 that kernels check. The kinds of `.apz` add theirs as constants.
    enum Rule: u32 {
        OK = 0, X1 = code(Spec::X1), Z1 = code(Spec::Z1), O2 = code(Spec::O2), O3 = code(Spec::O3),
        M1 = code(Spec::M1), M2 = code(Spec::M2), M3 = code(Spec::M3), M4 = code(Spec::M4),
        M5 = code(Spec::M5),
        F3 = code(Spec::F3), F4 = code(Spec::F4), F5 = code(Spec::F5), F6 = code(Spec::F6),
        R1 = code(Spec::R1), R2 = code(Spec::R2), R3 = code(Spec::R3), R4 = code(Spec::R4),
    }
    // A stage works on what the earlier ones made, so the earliest that fails is the cause.
    enum Stage: u32 {
        NUMBER = 0, WINDOW = 1, RECORD = 2, PIECE = 3, FRAME = 4, PACK = 5, BLOCK = 6, CHECKSUM = 7,
        HASH = 8, READ = 9,
    }

    // It lies at the start of a call's scratch.
    struct Status {
        flags: u32,
        unused: u32,
        first: u64, // the complement of the least (stage, unit, rule)
    }
    // The blocks or chunks that a call needs. Their results lie in scratch in rising order, so
    // neighbours stay neighbours.
    struct Selection {
        list: ConstPtr<u32>, // null: the units from `first` on; else the units, then NONE
        marks: ConstPtr<uint2>, // with a list: 32 units' bits, and the count of those before
        first: u32, // with a list: how many units there are
        count: u32,
    }
    struct Windows {
        offsets: ConstPtr<u64>,
        out: Ptr<u8>,
        last_offset: u64, // the greatest one that keeps a window inside the original
        count: u32,
        len: u32,
    }
    // A `Selection` with a list, as it is being made.
    struct Marks {
        list: Ptr<u32>,
        marks: Ptr<uint2>,
        units: u32,
        unit_size: u32,
        room: u32, // in the list
        unused: u32,
    }
    // Of the blocks, or of each stream's chunks and then of the blocks.
    struct AllMarks { of: [Marks; STREAMS + 1], }

    kernel ListMarks(all: AllMarks) = list_marks in ("call/marks");
}

/// Why a window of contigs fails: its coordinates, or else an index that contradicts the text.
pub(crate) const NO_CONTIG: Rule = Rule(1);
pub(crate) const OUTSIDE_CONTIG: Rule = Rule(2);
pub(crate) const NO_LETTERS: Rule = Rule(3);

/// The code of a rule of ACEPX2.
pub(crate) const fn code(rule: Spec) -> u32 {
    Rule::named(rule.name()).0
}

impl Rule {
    /// How kernels name a rule of a specification: by its letter, and below that its number.
    pub(crate) const fn named(name: &str) -> Self {
        let (letter, number) = name.split_at(1);
        let Ok(number) = u8::from_str_radix(number, 10) else { panic!("a rule has a number") };
        Self(u16::from_be_bytes([letter.as_bytes()[0], number]) as u32)
    }
}

impl Stage {
    const fn flag(self, bit: u64) -> u64 {
        (bit.ilog2() as u64) << (4 * self.0)
    }
}

impl Selection {
    pub(crate) fn of(units: &Range<u32>) -> Self {
        Self { first: units.start, count: units.len() as u32, ..Self::zeroed() }
    }
}

impl Marks {
    /// What they are once they are listed.
    pub(crate) fn selection(&self) -> Selection {
        Selection { list: self.list, marks: self.marks, first: self.units, count: self.room }
    }
}
