//! The judge of `.apz` files: it goes through `spec/apz.md` from front to back, and checks everything.

use std::ops::Range;

use super::cursor::{Cursor, Verdict, require};
use super::kind::Context;
use super::kind_of;
use super::ledger::Ledger;
use super::record::{self, DIRECTORY, HEADER_LEN, INDEX, Record, SEQUENCES, SHARED, START};
use crate::bytes::{lebs, number};

/// What a valid file holds.
#[derive(Debug, Default)]
pub struct Contents {
    /// The bytes of all members, joined.
    pub original: Vec<u8>,
    /// Every member, also those without a name.
    pub members: Vec<Member>,
    /// The bytes behind the last archive.
    pub rest: usize,
}

/// A member and its label.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Member {
    /// It may be empty.
    pub name: String,
    /// The type and the shape, if it is an array.
    pub array: Option<(String, Vec<u64>)>,
    /// Its place in the original.
    pub range: Range<usize>,
    /// Whether it continues the file of the member before it.
    pub is_part: bool,
}

/// The contents of `file`, or a rule that it breaks. It allocates what the blocks claim.
pub fn judge(file: &[u8]) -> Verdict<Contents> {
    let (mut contents, mut start) = (Contents::default(), 0);
    loop {
        let bytes = &file[start..];
        let archive = Archive { bytes, at: HEADER_LEN, ..Archive::default() };
        let rest = &bytes[archive.read(&mut contents)?..];
        match rest.first() {
            Some(0x89) => start = file.len() - rest.len(),
            None | Some(0x00 | 0xFF | &START) => {
                if let Some(footer) = rest.last_chunk::<18>() {
                    let is_footer = &footer[10..14] == record::FOOTER_MAGIC;
                    require(!is_footer || number(&footer[..6]) == bytes.len() as u64, "C10")?;
                }
                return Ok(Contents { rest: rest.len(), ..contents });
            }
            Some(_) => return Err("C10"),
        }
    }
}

#[derive(Default)]
struct Archive<'a> {
    /// From its header to the end of the file.
    bytes: &'a [u8],
    at: usize,
    ledger: Ledger,
    /// The id and the payload of the latest shared record.
    shared: Option<(u8, &'a [u8])>,
    context: Context,
}

impl<'a> Archive<'a> {
    /// Adds its members to `contents`, and returns its length.
    fn read(mut self, contents: &mut Contents) -> Verdict<usize> {
        let end = self.header()?;
        self.context.states_end = end != 0;
        loop {
            let mut record = self.next()?;
            while record.id == START {
                record = self.member(record, contents)?;
            }
            require(record.id == DIRECTORY, "C5")?;
            let directory = self.ledger.directory(record.place.clone()).bytes();
            let head = lebs(&[self.ledger.directories, directory.len()]);
            require(self.bytes[record.place.start + 1..record.payload.start] == head, "C9")?;
            require(self.payload(&record) == directory, "C9")?;
            self.ledger.directories += 1;
            if end == 0 || self.at == end {
                return Ok(self.at);
            }
            require(self.at < end, "C9")?;
        }
    }

    /// The header's `end`.
    fn header(&self) -> Verdict<usize> {
        let magic = self.bytes.iter().zip(record::MAGIC).all(|(found, right)| found == right);
        require(magic, "C1")?;
        let header = self.bytes.get(..HEADER_LEN).ok_or("C3")?;
        require(header[12..] == record::check(0, &header[..12]), "C1")?;
        require(header[4..6] == [1, 0], "C2")?;
        Ok(number(&header[6..12]) as usize)
    }

    fn next(&mut self) -> Verdict<Record> {
        let record = Record::read(self.bytes, self.at)?;
        let member_start = self.ledger.members.last().map_or(0, |member| member.start);
        let stored = &self.bytes[record.payload.end..record.place.end];
        require(stored == record.checksum(self.bytes, member_start), "C4")?;
        self.at = record.place.end;
        Ok(record)
    }

    fn payload(&self, record: &Record) -> &'a [u8] {
        &self.bytes[record.payload.clone()]
    }

    /// Reads the member that `start` begins, and returns the record behind it.
    fn member(&mut self, start: Record, contents: &mut Contents) -> Verdict<Record> {
        require(start.number == self.ledger.size(), "C5")?;
        let mut cursor = Cursor::new(self.payload(&start), "C6");
        let block_size = record::size_of_code(cursor.leb(63)?);
        require((1..=record::MAX_SPAN).contains(&block_size), "C6")?;
        let (member, first) = (label(cursor.rest)?, contents.original.len());
        let member = Member { is_part: member.is_part && start.number > 0, ..member };
        self.ledger.start_member(block_size, cursor.rest);

        let index = loop {
            match self.next()? {
                block if record::is_block(block.id) => contents.original.extend(self.block(block)?),
                shared if record::is_shared(shared.id) => self.shared(shared)?,
                other => break other,
            }
        };
        contents.members.push(Member { range: first..contents.original.len(), ..member });
        require(index.id == INDEX, "C5")?;
        let (pages, entry) = (self.payload(&index), self.ledger.member());
        require(index.number == entry.width() && pages == entry.pages().bytes(), "C9")?;
        entry.index = index.payload.start;

        let next = self.next()?;
        if next.id != SEQUENCES {
            return Ok(next);
        }
        require(next.number == 0 && !next.payload.is_empty(), "C5")?;
        self.ledger.member().sequences = next.payload;
        self.next()
    }

    fn shared(&mut self, record: Record) -> Verdict<()> {
        let (found, count) = (Some((record.id, self.payload(&record))), self.ledger.shared.len());
        if record.number != count {
            return require(record.number + 1 == count && found == self.shared, "C5");
        }
        self.ledger.shared.push(record.place);
        self.shared = found;
        Ok(())
    }

    fn block(&mut self, record: Record) -> Verdict<Vec<u8>> {
        let entry = self.ledger.member();
        require(record.number == entry.blocks.len(), "C5")?;
        let are_all_full = entry.size == record.number * entry.block_size;
        require(are_all_full && record.span <= entry.block_size, "C5")?;
        self.context.start = entry.start + entry.size;
        entry.add_block(self.bytes, record.place.clone(), record.span);

        let kind = kind_of(record.id).ok_or("C7")?;
        require(record.span <= kind.max_len, "C6")?;
        let mut cursor = Cursor::new(self.payload(&record), "C8");
        if let Some(needed) = &kind.shared {
            require(cursor.leb(63)? + 1 == self.ledger.shared.len(), "C8")?;
            let (id, shared) = self.shared.expect("the ledger lists one");
            require(id == SHARED + kind.id && shared.len() <= needed.max_len, "C8")?;
            self.context.shared = shared.to_vec();
        }
        (kind.judge)(&mut self.context, cursor.rest, record.span)
    }
}

fn label(label: &[u8]) -> Verdict<Member> {
    require(label.len() <= 1280, "C6")?;
    let (mut cursor, mut member) = (Cursor::new(label, "C6"), Member::default());
    if !cursor.rest.is_empty() {
        let len = cursor.leb(63)?;
        member.is_part = len >= 2048;
        member.name = text(cursor.take(if member.is_part { len - 2048 } else { len })?)?;
    }
    if !cursor.rest.is_empty() {
        let (element, mut shape) = (text(cursor.sized(63)?)?, Vec::new());
        while !cursor.rest.is_empty() {
            shape.push(cursor.leb(63)? as u64);
        }
        member.array = Some((element, shape));
    }
    Ok(member)
}

fn text(text: &[u8]) -> Verdict<String> {
    require(text.len() <= 1024 && text.iter().all(|&byte| byte >= 0x20 && byte != 0x7F), "C6")?;
    String::from_utf8(text.to_vec()).map_err(|_| "C6")
}
