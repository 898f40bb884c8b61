//! Reads a file from front to back, and checks all of it but what its blocks decode to.

use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use apexz_core::dense::Rule;
use apexz_core::low_level::Container;
use apexz_core::low_level::bytes::array_at;
use apexz_core::low_level::checksum::Checksum;
use apexz_core::low_level::dense::{
    CHECK_LEN, Footer, HEADER_LEN, Head, Header, Kind, Label, MAGIC, MAX_HEAD_LEN, Record, Role,
    TAIL_LEN, check_rest, parse_span, take_leb,
};

use crate::dense::contents::{self, Blocks, Contents};
use crate::dense::kept::{KeptBlock, Shelf};
use crate::io::read_at::read_full;
use crate::{DecodeError, Error, Isa, Result, interrupt, memory};

/// The bytes that are asked of the input at a time.
const BUFFER_LEN: usize = 256 << 10;

/// A shared record.
pub(super) struct Shared {
    pub(super) id: u8,
    pub(super) number: u64,
    pub(super) payload: Vec<u8>,
}

/// What a decoder has to know of the next record.
pub(super) enum Event {
    /// A member with this name starts, which may be a part of the file before it.
    Member(String, bool),
    /// [`Records::shared`] has changed.
    Shared,
    /// A block was appended to the buffer. It has this start in its archive's original, and this span.
    Block(u64, u32),
}

/// The records of a file.
pub(super) struct Records<'a> {
    input: BufReader<Box<dyn Read + Send + 'a>>,
    isa: Isa,
    verifies: bool,
    /// The header of the archive in hand, until its last directory has passed.
    header: Option<Header>,
    /// How much of that archive has passed.
    offset: u64,
    contents: Contents,
    /// The member in hand, and where its index lay once that has passed.
    member: Option<(Blocks, Option<u64>)>,
    /// The latest shared record, which is the only one that a block may use.
    pub(super) shared: Option<Arc<Shared>>,
    /// The blocks of that archive which later ones may copy from, unless none are to be kept.
    pub(super) shelf: Arc<Shelf>,
    keeps_sources: bool,
    /// The original bytes so far, in all archives.
    position: u64,
    /// The bytes behind the last archive.
    pub(super) rest_len: u64,
}

impl<'a> Records<'a> {
    pub(super) fn new(input: Box<dyn Read + Send + 'a>, isa: Isa, verifies: bool) -> Self {
        let input = BufReader::with_capacity(BUFFER_LEN, input);
        let (header, offset, contents, member, shared, position, rest_len) = Default::default();
        let (shelf, keeps_sources) = (Arc::default(), true);
        Self {
            input,
            isa,
            verifies,
            header,
            offset,
            contents,
            member,
            shared,
            shelf,
            keeps_sources,
            position,
            rest_len,
        }
    }

    /// For a reader that decodes no block.
    pub(super) fn without_sources(self) -> Self {
        Self { keeps_sources: false, ..self }
    }

    /// Reads on to the next event, or to the end of the file. Only a block is left in `buf`.
    pub(super) fn next(&mut self, buf: &mut Vec<u8>) -> Result<Option<Event>> {
        let start = buf.len();
        while self.header.is_some() || self.begin_archive()? {
            let event = self.read_record(buf);
            if !matches!(event, Ok(Some(Event::Block(..)))) {
                buf.truncate(start);
            }
            if let Some(event) = event? {
                return Ok(Some(event));
            }
        }
        Ok(None)
    }

    /// Takes a header, or else all that is left.
    fn begin_archive(&mut self) -> Result<bool> {
        let mut bytes = [0; HEADER_LEN];
        let len = read_full(&mut self.input, &mut bytes)?;
        if self.offset > 0 && bytes[0] != MAGIC[0] {
            return if len == 0 {
                Ok(false)
            } else {
                self.skip_rest(&bytes[..len]).map(|()| false)
            };
        }
        if self.offset == 0
            && Container::detect(&bytes[..len]).is_some_and(|it| it != Container::Dense)
        {
            return Err(Error::Invalid("only an .apz archive can be decoded as it arrives".into()));
        }
        Rule::C1.require(MAGIC.iter().zip(&bytes[..len]).all(|(a, b)| a == b))?;
        Rule::C3.require(len == HEADER_LEN)?;
        self.header = Some(Header::parse(&bytes)?);
        (self.offset, self.contents, self.shared) = (HEADER_LEN as u64, Contents::default(), None);
        self.shelf = Arc::default();
        Ok(true)
    }

    fn skip_rest(&mut self, front: &[u8]) -> Result<()> {
        check_rest(front[0], None, 0)?;
        let (mut tail, mut piece) = (front.to_vec(), [0; 4096]);
        self.rest_len = front.len() as u64;
        while let len @ 1.. = read_full(&mut self.input, &mut piece)? {
            interrupt::check()?;
            tail.drain(..tail.len().saturating_sub(TAIL_LEN));
            tail.extend_from_slice(&piece[..len]);
            self.rest_len += len as u64;
        }
        let footer = tail.last_chunk().and_then(Footer::parse);
        Ok(check_rest(front[0], footer, self.offset + self.rest_len)?)
    }

    fn read_record(&mut self, buf: &mut Vec<u8>) -> Result<Option<Event>> {
        let at = buf.len();
        let head = self.read_head(buf)?;
        let place = self.offset..self.offset + head.record_len();
        let payload_at = place.start + head.head_len() as u64;
        self.offset = place.end;

        if head.role() == Role::Sequences {
            self.skip_payload(&head, &buf[at..], place.start)?;
            Rule::C5.require(self.member.as_ref().is_some_and(|member| member.1.is_some()))?;
            Rule::C5.require(head.number() == 0 && head.stored() > 0)?;
            return self.end_member(Some(payload_at..payload_at + head.stored())).map(|()| None);
        }
        self.end_member(None)?;
        // What the earlier records imply has a known length, so a false one allocates nothing.
        let implied = match (head.role(), &self.member) {
            (Role::Index, Some((blocks, _))) => Some((blocks.index()?, blocks.width().into())),
            (Role::Directory, None) => Some(self.contents.directory(place.start)?),
            (Role::Block | Role::Shared, Some(_)) | (Role::Member, None) => None,
            _ => return Err(Rule::C5.into()),
        };
        let fits = |(payload, number): &(Vec<u8>, u64)| {
            (payload.len() as u64, *number) == (head.stored(), head.number())
        };
        Rule::C9.require(implied.as_ref().is_none_or(fits))?;

        self.read_into(buf, head.stored() + CHECK_LEN as u64)?;
        let record = Record::parse(&buf[at..])?;
        if head.role() == Role::Block {
            return self.take_block(&record, place).map(Some);
        }
        Rule::C4.require(record.is_intact(self.isa, place.start))?;
        Rule::C9.require(implied.is_none_or(|implied| implied.0 == record.payload()))?;
        match head.role() {
            Role::Member => return self.take_member(&record).map(Some),
            Role::Shared => return self.take_shared(&record, place),
            Role::Index => self.member.iter_mut().for_each(|member| member.1 = Some(payload_at)),
            Role::Directory => {
                // The footer that was expected counts on the shortest head.
                let shortest = contents::head(head.id(), head.number(), None, head.stored());
                Rule::C9.require(head.head_len() == shortest.len())?;
                let header = self.header.take_if(|it| it.commits(place.end, head.number()));
                Rule::C9.require(
                    header.is_some() || self.header.is_some_and(|it| it.end > place.end),
                )?;
            }
            Role::Block | Role::Sequences => {}
        }
        Ok(None)
    }

    fn take_member(&mut self, record: &Record<'_>) -> Result<Event> {
        Rule::C5.require(record.head().number() == self.contents.size)?;
        let (block_size, label) = parse_member(record.payload())?;
        self.member = Some((Blocks::new(block_size, label.to_vec()), None));
        let label = Label::parse(label)?;
        Ok(Event::Member(label.name().into(), label.is_part(self.contents.size)))
    }

    fn take_shared(&mut self, record: &Record<'_>, place: Range<u64>) -> Result<Option<Event>> {
        let (id, number, payload) = (record.head().id(), record.head().number(), record.payload());
        if let Some(latest) = self.shared.as_ref().filter(|latest| latest.number == number) {
            Rule::C5.require(latest.id == id && latest.payload == payload)?;
            return Ok(None);
        }
        Rule::C5.require(number == self.contents.shared_count())?;
        self.contents.add_shared(place)?;
        self.shared = Some(Arc::new(Shared { id, number, payload: payload.to_vec() }));
        Ok(Some(Event::Shared))
    }

    fn take_block(&mut self, record: &Record<'_>, place: Range<u64>) -> Result<Event> {
        let (head, start) = (record.head(), self.position);
        let (blocks, _) = self.member.as_mut().ok_or(Rule::C5)?;
        if self.verifies && !record.is_intact(self.isa, place.start + self.contents.size) {
            let end = start + u64::from(head.span().min(blocks.block_size));
            return Err(DecodeError::Checksum { start, end }.into());
        }
        Rule::C5.require(head.number() == blocks.count() && blocks.admits(head.span()))?;
        let (start, span) = (self.contents.size + blocks.size, head.span());
        blocks.add(head.id(), span, place, record.check())?;
        let is_appended = self.header.is_some_and(|header| header.end > 0);
        if let Some(kind) = Kind::from_id(head.id()).filter(|_| self.keeps_sources)
            && let Some(kept) =
                KeptBlock::new((start, span), (kind, record.payload()), is_appended)?
        {
            self.shelf.push(kept)?;
        }
        self.position += u64::from(span);
        Ok(Event::Block(start, span))
    }

    /// Ends the member in hand, if its index has passed.
    fn end_member(&mut self, sequences: Option<Range<u64>>) -> Result<()> {
        match self.member.take_if(|member| member.1.is_some()) {
            Some((blocks, Some(index))) => self.contents.add_member(&blocks, index, sequences),
            _ => Ok(()),
        }
    }

    /// Appends the next head to `buf`.
    fn read_head(&mut self, buf: &mut Vec<u8>) -> Result<Head> {
        let at = buf.len();
        memory::reserve(buf, MAX_HEAD_LEN)?;
        let mut len = Head::parse(self.input.buffer()).map_or(1, |head| head.head_len() as u64);
        loop {
            self.read_into(buf, len)?;
            match Head::parse(&buf[at..]) {
                Err(Rule::C3) => len = 1,
                head => return Ok(head?),
            }
        }
    }

    /// Appends `len` bytes to `buf`. It grows as they arrive, whatever a head claims.
    fn read_into(&mut self, buf: &mut Vec<u8>, len: u64) -> Result<()> {
        self.pass(len, |piece| memory::extend(buf, piece))
    }

    /// Checks a record of any length, whose `head` has been read as `bytes`, without keeping it.
    fn skip_payload(&mut self, head: &Head, bytes: &[u8], seed: u64) -> Result<()> {
        let (mut sum, mut check) = (Checksum::new(self.isa, seed), Vec::new());
        sum.update(bytes);
        self.pass(head.stored(), |piece| interrupt::check().map(|()| sum.update(piece)))?;
        self.read_into(&mut check, CHECK_LEN as u64)?;
        Ok(Rule::C4.require(sum.finish() as u32 == u32::from_le_bytes(array_at(&check, 0)))?)
    }

    /// Shows `visit` the next `len` bytes, in pieces.
    fn pass(&mut self, mut len: u64, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        while len > 0 {
            let piece = match self.input.fill_buf() {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => continue,
                piece => piece.map_err(Error::Read)?,
            };
            Rule::C3.require(!piece.is_empty())?;
            let count = len.min(piece.len() as u64) as usize;
            visit(&piece[..count])?;
            self.input.consume(count);
            len -= count as u64;
        }
        Ok(())
    }
}

/// The block size and the label in the payload of a member record.
pub(super) fn parse_member(mut payload: &[u8]) -> Result<(u32, &[u8]), Rule> {
    let block_size = take_leb(&mut payload).and_then(parse_span).ok_or(Rule::C6)?;
    Label::parse(payload).map(|_| (block_size, payload))
}
