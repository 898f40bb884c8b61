//! What the host and the kernels in `kernels/contigs` share.

use crate::call::abi::{NO_CONTIG, NO_LETTERS, OUTSIDE_CONTIG, Rule, Status};
use crate::cuda::{ConstPtr, Ptr, abi};

abi! {
    folder "contigs" uses "call";

    const ROW_THREADS: u32 = 128;
    const ROW_PART: u32 = 2048; // the letters of a row that one thread block writes
    const IS_OTHER: u32 = 0x100; // in an alphabet, marks a letter that is no base
    const UNKNOWN: Rule = NO_CONTIG;
    const OUTSIDE: Rule = OUTSIDE_CONTIG;
    const SHORT: Rule = NO_LETTERS;

    // Its letters lie in lines of `width`, or with a `stride` of 0 have a mark every `width`.
    struct Contig {
        start: u64, // of its text, or the number of its first mark
        len: u64,
        width: u64,
        stride: u64,
        member: u32,
        number: u32,
    }
    // A contig in the order of a draw, and the bases of all before it.
    struct Rank { before: u64, place: u64, }
    struct Index {
        contigs: ConstPtr<Contig>,
        firsts: ConstPtr<u32>, // the first contig of each member, and the end of the last's
        ranks: ConstPtr<Rank>,
        marks: ConstPtr<u64>,
        member_count: u64,
    }
    // Where the letters of a row lie in its text.
    struct Row {
        padding: u32, // before them, on the forward strand
        len: u32,
        lead: u32, // the bytes before the first
        column: u32,
        width: u32,
        gap: u32, // the bytes between lines
        unwanted: u32, // in uneven lines the letters from `lead` to the first, and else NONE
        is_reverse: u32,
    }
    // Each row is fetched as a window of the original that holds its letters.
    struct Batch {
        rows: Ptr<Row>,
        offsets: Ptr<u64>,
        texts: Ptr<u8>,
        others: Ptr<u32>, // for each row, the letters that are no bases
        last_offset: u64,
        count: u32,
        length: u32,
        text_len: u32,
        pads: u32,
    }
    // An array each. Any may be null in a draw, and `reverse` otherwise too.
    struct Columns { member: Ptr<i64>, contig: Ptr<i64>, start: Ptr<i64>, reverse: Ptr<u8>, }
    struct Draw {
        generators: Ptr<u64>, // the state of each row's
        seed: u64,
        first_number: u64,
        reverse_below: u64, // of numbers with 53 bits
        starts: u64,
        contigs: u32, // that are long enough
        most_others: u32,
    }
    struct Form {
        alphabets: ConstPtr<u16>, // what each byte becomes on the forward strand, then on the other
        padding: u32,
        is_one_hot: u32,
    }

    kernel PlaceRows(index: Index, batch: Batch, columns: Columns, status: Ptr<Status>)
        = place_rows in ("contigs/places");
    kernel DrawRows(index: Index, batch: Batch, columns: Columns, draw: Draw, attempt: u32)
        = draw_rows in ("contigs/places");
    kernel JoinLines(batch: Batch, status: Ptr<Status>) = join_lines in ("contigs/rows");
    kernel WriteRows(batch: Batch, form: Form, out: Ptr<u8>) = write_rows in ("contigs/rows");
}
