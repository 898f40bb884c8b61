//! What the parsers ask of a vector unit, and the answer in plain Rust.

use apexz_core::low_level::bytes::u64_at;

/// The bytes that are compared at once.
pub(in crate::lz) const WIDTH: usize = 32;

/// Every run of `WIDTH` bytes in a slice, behind one comparison where slicing takes two.
#[derive(Clone, Copy)]
pub(in crate::lz) struct Windows<'a> {
    bytes: &'a [u8],
    count: usize,
}

impl<'a> Windows<'a> {
    pub(in crate::lz) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, count: bytes.len().saturating_sub(WIDTH - 1) }
    }

    #[inline(always)]
    pub(in crate::lz) fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    pub(in crate::lz) fn get(self, at: usize) -> Option<&'a [u8; WIDTH]> {
        // SAFETY: `WIDTH` bytes follow each place below `count`.
        (at < self.count).then(|| unsafe { &*self.bytes.as_ptr().add(at).cast() })
    }
}

/// What a parser asks of a vector unit.
pub(in crate::lz) trait Unit: Copy {
    /// How many bytes `a` and `b` share at their start.
    fn common(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> usize;

    /// Sets bit `i` where `a[i]` is less than `b[i]`, both taken as signed.
    fn below(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> u32;

    /// Hints that `items[at]` will be read soon.
    #[inline(always)]
    fn prefetch<T>(self, _items: &[T], _at: usize) {}
}

/// Work that is compiled for each unit. All that `run` calls in its loops must be inlined.
pub(in crate::lz) trait Kernel {
    fn run(self, unit: impl Unit);
}

#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Unit for Portable {
    #[inline(always)]
    fn common(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> usize {
        (0..WIDTH).step_by(8).rfold(WIDTH, |rest, at| match u64_at(a, at) ^ u64_at(b, at) {
            0 => rest,
            differences => at + differences.trailing_zeros() as usize / 8,
        })
    }

    #[inline(always)]
    fn below(self, a: &[u8; WIDTH], b: &[u8; WIDTH]) -> u32 {
        a.iter().zip(b).rfold(0, |bits, (&a, &b)| bits << 1 | u32::from((a as i8) < b as i8))
    }
}
