//! The refusal rules of `spec/apz.md` and of its kinds.

crate::macros::rules! {
    /// The reasons to refuse an `.apz` file.
    Rule {
        C1 => "the header of the archive is damaged",
        C2 => "the archive was written by a newer version of apexz",
        C3 => "the archive is cut short, or its end is damaged",
        C4 => "a record of the archive is damaged",
        C5 => "the records of the archive are out of order",
        C6 => "a member has a bad block size, name or shape",
        C7 => "a block is of an unknown kind",
        C8 => "the tables that a block needs are missing or damaged",
        C9 => "an index or the directory does not match the records",
        C10 => "the archive is followed by something that is no sound .apz archive",

        Y1 => "damaged block of bytes: its segments do not fill it",
        Y2 => "damaged block of bytes: a segment has a bad size",
        Y3 => "damaged block of bytes: a segment's streams are too large",
        Y4 => "damaged block of bytes: a segment without commands is not its literals",
        Y5 => "damaged block of bytes: a piece has a bad stored size",
        Y6 => "damaged block of bytes: a rANS body is bad",
        Y7 => "damaged block of bytes: a segment's commands are bad",

        N1 => "damaged reads: a field passes the end of its record, or bytes are left over",
        N2 => "damaged reads: a list of numbers is malformed",
        N3 => "damaged tables for reads",
        N4 => "damaged block of reads: a count or a length is too large",
        N5 => "damaged block of reads: its records do not fit its length",
        N6 => "damaged block of reads: the wrong number of bases or qualities",
        N7 => "damaged block of reads: a bad template for the names",
        N8 => "damaged block of reads: a field of a name is out of range",
        N9 => "damaged block of reads: a bad run of bases or qualities",
        N10 => "damaged block of reads: bad rANS states or words",

        G1 => "damaged block of bases: a field is cut short or malformed",
        G2 => "damaged block of bases: its flags, or a count, are out of range",
        G3 => "damaged block of bases: a change of case or a run of other letters is out of range",
        G4 => "damaged block of bases: its lines do not fill it",
        G5 => "damaged block of bases: its lines do not take exactly its letters",
        G6 => "damaged block of copies: a count is out of range",
        G7 => "damaged block of copies: its steps or patches do not fit its bases",
        G8 => "damaged block of copies: it copies from where nothing may be copied",
    }
}
