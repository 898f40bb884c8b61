//! Numbers that a kernel leaves in host memory, so that the host can work on them while it runs.

use std::ptr::read_volatile;

use super::{Device, GrowingPinned, Ptr, Stream};
use crate::{Error, Result};

/// What a slot holds until the kernel has written its 32-bit number there.
const EMPTY: u64 = u64::MAX;

/// The memory for such numbers, which is kept between calls.
#[derive(Debug, Default)]
pub(crate) struct Mailbox(GrowingPinned<u64>);

/// The numbers of one launch, in order.
pub(crate) struct Slots<'a> {
    next: Ptr<u64>,
    left: usize,
    _mailbox: &'a mut Mailbox,
}

impl Mailbox {
    /// Empty slots for `count` numbers. The kernel that wrote the last ones must have finished.
    pub(crate) fn expect(&mut self, device: &Device, count: usize) -> Result<Slots<'_>> {
        let room = self.0.room(device, count)?;
        room[..count].fill(EMPTY);
        Ok(Slots { next: room.ptr(), left: count, _mailbox: self })
    }
}

impl Slots<'_> {
    /// Where the kernel finds them.
    pub(crate) fn ptr(&self) -> Ptr<u64> {
        self.next
    }

    /// Waits for the next number from the kernel on `stream`.
    #[inline]
    pub(crate) fn take(&mut self, stream: &Stream) -> Result<u32> {
        self.left = self.left.checked_sub(1).expect("a slot is left");
        let slot = self.next.address() as *const u64;
        self.next = self.next.byte_add(size_of::<u64>() as u64);
        let mut has_ended = false;
        loop {
            // SAFETY: the slot lies in the borrowed mailbox, and the card writes it in one piece.
            match unsafe { read_volatile(slot) }.try_into() {
                Ok(number) => return Ok(number),
                Err(_) if has_ended => return Err(Error::invalid("a kernel left out a result")),
                Err(_) => has_ended = stream.is_idle()?,
            }
        }
    }
}
