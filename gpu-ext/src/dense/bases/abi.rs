//! What the host and the kernels in `kernels/dense/bases` share.

use apexz_core::dense::Rule as Spec;
use apexz_core::low_level::dense::Kind;
use apexz_core::low_level::dense::bases::{self as format, flag, max_steps};

use crate::call::abi::{Rule, Status, Windows};
use crate::cuda::{ConstPtr, Ptr, abi};
use crate::dense::abi::{Blocks, Checks, code};

abi! {
    folder "dense/bases" uses "dense";

    const BASES: u32 = Kind::Bases as u32;
    const COPIES: u32 = Kind::Copies as u32;
    const FOUNDER: u32 = flag::FOUNDER as u32;
    const PATCHES: u32 = flag::PATCHES as u32;
    const CASE: u32 = flag::CASE as u32;
    const OTHERS: u32 = flag::OTHERS as u32;
    const BREAKS: u32 = flag::BREAKS as u32;
    const MAX_COPIES_LEN: usize = format::MAX_COPIES_LEN;
    const MAX_WIDTH: usize = format::MAX_WIDTH;
    const MAX_ADDRESS_BITS: u32 = 48;
    const FREE_STEPS: usize = max_steps(0);
    const BASES_PER_STEP: usize = MAX_COPIES_LEN / (max_steps(MAX_COPIES_LEN) - FREE_STEPS);
    const G1: Rule = code(Spec::G1);
    const G2: Rule = code(Spec::G2);
    const G3: Rule = code(Spec::G3);
    const G4: Rule = code(Spec::G4);
    const G5: Rule = code(Spec::G5);
    const G6: Rule = code(Spec::G6);
    const G7: Rule = code(Spec::G7);
    const G8: Rule = code(Spec::G8);
    const LOST: Rule = code(Spec::C4); // a source is damaged, which counts as damage to the block

    // What a member may copy from: the sources of its archive.
    struct Scope {
        start: u64, // of the member, in its archive's original
        first_source: u32,
        source_count: u32,
    }
    // The addresses that a block lends to one space, and what a copy from them breaks.
    struct Loan { len: u32, broken: Rule, }
    struct Source {
        start: u64, // its first address
        page: u64, // where its literals start in the pool, in bases
        loans: [Loan; 2], // to the pool, and to the founders
        first_piece: u64,
        first_patch: u64,
        piece_count: u32,
        patch_count: u32,
    }
    // Some bases of a founder, from the piece before up to `end`.
    struct Piece {
        lowest: u64, // in the pool
        end: u32,
        is_reverse: u32,
    }
    struct Sources {
        scopes: ConstPtr<Scope>, // one for each member
        sources: ConstPtr<Source>,
        pool: ConstPtr<u8>,
        pieces: ConstPtr<Piece>,
        patches: ConstPtr<u32>, // four times the place in the founder, plus the change
    }

    kernel WriteText(
        blocks: Blocks, windows: Windows, sources: Sources, checks: Checks, part_len: u32,
        status: Ptr<Status>
    ) = write_bases in ("dense/bases/bases", 75, 90) = write_copies in ("dense/bases/copies");
}
