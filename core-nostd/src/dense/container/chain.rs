//! Finds the archives of a file. There are several if files were joined.

use super::directory::{Directory, Footer, TAIL_LEN};
use super::header::{HEADER_LEN, Header};
use super::record::{Head, MAX_HEAD_LEN, Role, id};
use crate::codec::{Container, DENSE_MAGIC};
use crate::dense::Rule;
use crate::{Error, Result, Source};

/// The most records that are stepped over to find an end that the header does not state. A file that
/// is cut short has none, and must not be read whole to say so.
const MAX_STEPS: u32 = 4096;

impl Container {
    /// What a file is by its first bytes. An `.apz` file that has lost those is known by its last.
    pub fn of(source: Source<'_>) -> Result<Option<Self>> {
        let mut head = [0; 8];
        source.copy(0, &mut head)?;
        match Self::detect(&head[..source.size().min(8) as usize]) {
            None => Ok(Footer::before(source, source.size())?.map(|_| Self::Dense)),
            known => Ok(known),
        }
    }
}

/// Shows `visit` the archives before `end`, last first.
pub fn for_each_archive<E: From<Error>>(
    source: Source<'_>,
    mut end: u64,
    buf: &mut [u8],
    mut visit: impl FnMut(&Directory, &mut [u8]) -> Result<(), E>,
) -> Result<(), E> {
    while end > 0 {
        let directory = committed_directory(source, end, buf)?;
        visit(&directory, buf)?;
        end = directory.base();
    }
    Ok(())
}

fn committed_directory(source: Source<'_>, end: u64, buf: &mut [u8]) -> Result<Directory> {
    let directory = Directory::ending_at(source, end, buf)?;
    Rule::C3.require(directory.base() < end)?;
    let header = Header::read(source, directory.base())?;
    Rule::C3.require(header.commits(end - directory.base(), directory.earlier()))?;
    Ok(directory)
}

/// Where the last archive ends. What follows, if anything, is an unfinished append or padding.
pub fn find_end(source: Source<'_>, buf: &mut [u8]) -> Result<u64> {
    Header::read(source, 0)?;
    let mut check = |end| for_each_archive(source, end, buf, |_, _| Ok::<(), Error>(()));
    let cause = match check(source.size()) {
        Err(error) if error.is_damage() => error,
        checked => return checked.map(|()| source.size()),
    };
    match last_from_front(source) {
        Ok((base, end)) if end < source.size() => {
            check(end)?;
            let mut first = [0];
            source.copy(end, &mut first)?;
            let footer = Footer::before(source, source.size())?;
            let own = footer.filter(|_| source.size() - end >= TAIL_LEN as u64);
            check_rest(first[0], own, source.size() - base)?;
            Ok(end)
        }
        Err(error) if !error.is_damage() => Err(error),
        _ => Err(cause),
    }
}

/// Judges the bytes behind the last archive, by the `first` of them and the `footer` that ends them.
/// `len` reaches from the start of that archive to their end.
pub fn check_rest(first: u8, footer: Option<Footer>, len: u64) -> Result<(), Rule> {
    // A crash may leave zeros in place of an append, and erased flash reads as ones.
    let is_unfinished = matches!(first, id::MEMBER | 0x00 | 0xFF);
    Rule::C10.require(is_unfinished && footer.is_none_or(|footer| footer.archive_len == len))
}

/// The start and the end of the last archive that follows the others without a gap.
fn last_from_front(source: Source<'_>) -> Result<(u64, u64)> {
    let (mut base, mut steps, mut next) = (0, 0, [0; MAX_HEAD_LEN]);
    loop {
        let mut end = base + Header::read(source, base)?.end;
        if end == base {
            end += HEADER_LEN as u64;
            loop {
                steps += 1;
                Rule::C3.require(steps <= MAX_STEPS)?;
                source.copy(end, &mut next)?;
                let head = Head::parse(&next)?;
                end += head.record_len();
                if head.role() == Role::Directory {
                    break;
                }
            }
        }
        source.copy(end, &mut next)?;
        if next[0] != DENSE_MAGIC[0] {
            return Ok((base, end));
        }
        base = end;
    }
}
