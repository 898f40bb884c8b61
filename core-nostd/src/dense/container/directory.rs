//! The record that ends an archive, and lists its members.

use core::ops::Range;

use super::header::HEADER_LEN;
use super::label::MAX_LABEL_LEN;
use super::member::{MAX_ENTRY_LEN, Member, SHARED_ENTRY_LEN, Scope};
use super::record::{CHECK_LEN, Head, MAX_HEAD_LEN, OFFSET_LEN, Role, offset_at, offset_bytes};
use crate::bytes::{put, u32_at};
use crate::checksum::Checksum;
use crate::dense::Rule;
use crate::entropy::leb;
use crate::{Isa, Result, Source};

/// The bytes that end the payload of a directory.
pub const FOOTER_LEN: usize = OFFSET_LEN + 4 + FOOTER_MAGIC.len();
/// The last bytes of an archive: the footer, and the directory's checksum.
pub const TAIL_LEN: usize = FOOTER_LEN + CHECK_LEN;
/// The least buffer with which a directory is read.
pub const MIN_BUFFER_LEN: usize = MAX_ENTRY_LEN;
/// The least buffer with which every label is shown whole.
pub const LABEL_BUFFER_LEN: usize = MAX_ENTRY_LEN + MAX_LABEL_LEN;

const FOOTER_MAGIC: [u8; 4] = *b"ZPA\x89";

/// The lengths by which an archive is found from its end.
#[derive(Clone, Copy, Debug)]
pub struct Footer {
    /// The bytes of the archive, up to the end of this directory.
    pub archive_len: u64,
    /// The bytes of the directory's record.
    pub record_len: u32,
}

impl Footer {
    /// The footer in these last bytes, if they look like one.
    pub fn parse(tail: &[u8; TAIL_LEN]) -> Option<Self> {
        let footer = Self { archive_len: offset_at(tail, 0), record_len: u32_at(tail, OFFSET_LEN) };
        tail[..FOOTER_LEN].ends_with(&FOOTER_MAGIC).then_some(footer)
    }

    /// The same for the bytes of a file before `end`.
    pub fn before(source: Source<'_>, end: u64) -> Result<Option<Self>> {
        let (Some(start), mut tail) = (end.checked_sub(TAIL_LEN as u64), [0; TAIL_LEN]) else {
            return Ok(None);
        };
        source.copy(start, &mut tail)?;
        Ok(Self::parse(&tail))
    }

    /// The footer as it is stored.
    pub fn to_bytes(self) -> [u8; FOOTER_LEN] {
        let mut bytes = [0; FOOTER_LEN];
        put(&mut bytes, 0, offset_bytes(self.archive_len));
        put(&mut bytes, OFFSET_LEN, self.record_len.to_le_bytes());
        put(&mut bytes, OFFSET_LEN + 4, FOOTER_MAGIC);
        bytes
    }
}

/// A directory that matches its checksum. Its entries are checked as they are listed.
#[derive(Clone, Copy, Debug)]
pub struct Directory {
    scope: Scope,
    end: u64,
    earlier: u64,
}

impl Directory {
    /// The directory that ends at `end` of the file. `buf` has at least [`MIN_BUFFER_LEN`] bytes.
    pub fn ending_at(source: Source<'_>, end: u64, buf: &mut [u8]) -> Result<Self> {
        let footer = Footer::before(source, end)?.ok_or(Rule::C3)?;
        let (archive_len, len) = (footer.archive_len, u64::from(footer.record_len));
        Rule::C4.require(len >= TAIL_LEN as u64 && len + HEADER_LEN as u64 <= archive_len)?;
        let (start, limit, check_at) = (end.saturating_sub(len), archive_len - len, end - 4);
        Rule::C4.require(len <= end)?;

        let (mut sum, mut at) = (Checksum::new(Isa::best(), limit), start);
        while at < check_at {
            let piece = source.get(at, (check_at - at).min(buf.len() as u64) as usize, buf)?;
            sum.update(piece);
            at += piece.len() as u64;
        }
        let check = u32_at(source.get(check_at, CHECK_LEN, buf)?, 0);
        Rule::C4.require(sum.finish() as u32 == check)?;

        let front =
            source.get(start, len.min((MAX_HEAD_LEN + leb::MAX_LEN) as u64) as usize, buf)?;
        let head = Head::parse(front)?;
        Rule::C4.require(head.role() == Role::Directory && head.record_len() == len)?;
        let mut rest = &front[head.head_len()..];
        let count = leb::take(&mut rest).ok_or(Rule::C9)?;
        let list = start + (front.len() - rest.len()) as u64;
        let room = (end - TAIL_LEN as u64).checked_sub(list).ok_or(Rule::C9)?;
        Rule::C9.require(count <= room / SHARED_ENTRY_LEN as u64)?;
        // If bytes were lost from the middle of the file, the archive starts before it.
        let base = end.wrapping_sub(archive_len);
        Ok(Self {
            scope: Scope { base, limit, shared: (list, count) },
            end,
            earlier: head.number(),
        })
    }

    crate::macros::getters! {
        /// Where the archive ends in the file.
        end: u64,
        /// The number of directories that appends have left behind before this one.
        earlier: u64,
    }

    /// Where the archive starts in the file.
    pub fn base(&self) -> u64 {
        self.scope.base
    }

    /// Where the list of shared records lies in the file.
    pub fn shared(&self) -> Range<u64> {
        let (list, count) = self.scope.shared;
        list..list + count * SHARED_ENTRY_LEN as u64
    }

    /// Where the members' entries lie in the file.
    pub fn entries(&self) -> Range<u64> {
        self.shared().end..self.end - TAIL_LEN as u64
    }

    /// Shows `visit` each member with its label, and returns the size of the archive's original.
    ///
    /// `buf` has at least [`MIN_BUFFER_LEN`] bytes. With less than [`LABEL_BUFFER_LEN`], a label may
    /// be cut short.
    pub fn for_each_member<E: From<crate::Error>>(
        &self,
        source: Source<'_>,
        buf: &mut [u8],
        mut visit: impl FnMut(&Member, &[u8]) -> Result<(), E>,
    ) -> Result<u64, E> {
        let (Range { start: mut at, end }, mut size) = (self.entries(), 0);
        while at < end {
            let len = (end - at).min(buf.len() as u64) as usize;
            let mut rest = source.fetch(at, len, buf)?;
            let window_end = at + len as u64;
            loop {
                let (member, label_len) =
                    Member::take(&mut rest, self.scope, size).map_err(crate::Error::from)?;
                at = window_end - rest.len() as u64 + label_len;
                if label_len > MAX_LABEL_LEN as u64 || at > end {
                    return Err(crate::Error::from(Rule::C9).into());
                }
                let label;
                (label, rest) = rest.split_at(rest.len().min(label_len as usize));
                visit(&member, label)?;
                size += member.size();
                if rest.is_empty() || rest.len() < LABEL_BUFFER_LEN && window_end < end {
                    break;
                }
            }
        }
        Ok(size)
    }
}
