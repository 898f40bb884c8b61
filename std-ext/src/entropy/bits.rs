//! Writes a bit string, lowest bit first.

/// Appends bits to a vector. [`finish`](Self::finish) writes the last of them.
pub(crate) struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    pending: u64,
    /// The bits that are pending: under 32.
    count: u32,
}

impl<'a> BitWriter<'a> {
    pub(crate) fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, pending: 0, count: 0 }
    }

    /// Appends `number`, which fits in `width` bits, at most 32.
    #[inline(always)]
    pub(crate) fn push(&mut self, number: u32, width: u32) {
        self.pending |= u64::from(number) << self.count;
        self.count += width;
        if self.count >= 32 {
            self.out.extend_from_slice(&(self.pending as u32).to_le_bytes());
            (self.pending, self.count) = (self.pending >> 32, self.count - 32);
        }
    }

    /// Pads the string to whole bytes.
    pub(crate) fn finish(self) {
        self.out.extend_from_slice(&self.pending.to_le_bytes()[..self.count.div_ceil(8) as usize]);
    }
}
