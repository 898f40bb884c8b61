//! The integers that hold a value of each width.

/// An unsigned integer of `W` bytes. Its arithmetic wraps.
pub trait Word<const W: usize>: Copy + Default {
    /// What a residual with deltas has added: `80` in every byte.
    const BIAS: Self;

    /// From little-endian bytes.
    fn load(bytes: [u8; W]) -> Self;
    /// To little-endian bytes.
    fn bytes(self) -> [u8; W];
    /// The number whose byte `i`, from the lowest up, is `byte(i)`.
    fn join(byte: impl Fn(usize) -> u8) -> Self;
    /// Byte `i`, from the lowest up.
    fn byte(self, i: usize) -> u8;
    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The difference.
    fn minus(self, other: Self) -> Self;
    /// With the top bit moved to the bottom.
    fn rotated(self) -> Self;
    /// The inverse of [`rotated`](Self::rotated).
    fn unrotated(self) -> Self;
}

macro_rules! words {
    ($($word:ty: $width:literal),*) => {$(
        impl Word<$width> for $word {
            const BIAS: Self = Self::from_le_bytes([0x80; $width]);

            #[inline(always)]
            fn load(bytes: [u8; $width]) -> Self {
                Self::from_le_bytes(bytes)
            }
            #[inline(always)]
            fn bytes(self) -> [u8; $width] {
                self.to_le_bytes()
            }
            #[inline(always)]
            fn join(byte: impl Fn(usize) -> u8) -> Self {
                (0..$width).fold(0, |word, i| word | Self::from(byte(i)) << (8 * i))
            }
            #[inline(always)]
            fn byte(self, i: usize) -> u8 {
                (self >> (8 * i)) as u8
            }
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
            #[inline(always)]
            fn rotated(self) -> Self {
                self.rotate_left(1)
            }
            #[inline(always)]
            fn unrotated(self) -> Self {
                self.rotate_right(1)
            }
        }
    )*};
}
words!(u8: 1, u16: 2, u32: 4, u64: 8);

/// `with_word!(width, function(a, b))` calls `function::<T, W>` with the [`Word`] of this width.
#[doc(hidden)]
#[macro_export]
macro_rules! __with_word {
    ($width:expr, $($function:ident)::+ ($($argument:expr),*)) => {
        match $width {
            1 => $($function)::+::<u8, 1>($($argument),*),
            2 => $($function)::+::<u16, 2>($($argument),*),
            4 => $($function)::+::<u32, 4>($($argument),*),
            _ => $($function)::+::<u64, 8>($($argument),*),
        }
    };
}
pub use __with_word as with_word;
