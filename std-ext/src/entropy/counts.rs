//! Counting bytes and pricing them. It is all integers, so every machine makes the same choices.

/// How often each byte occurs.
pub(crate) type Counts = [u32; 256];

/// Logarithms count in 2^-`LOG_BITS` bits.
pub const LOG_BITS: u32 = 12;

/// The logarithms of the 256 steps from 1 to 2, by repeated squaring.
const MANTISSAS: [u16; 256] = {
    let mut table = [0; 256];
    let mut i = 0;
    while i < 256 {
        let (mut x, mut bit) = ((256 + i as u64) << 22, LOG_BITS);
        while bit > 0 {
            (x, bit) = ((x * x) >> 30, bit - 1);
            if x >= 2 << 30 {
                x >>= 1;
                table[i] |= 1 << bit;
            }
        }
        i += 1;
    }
    table
};

/// The base 2 logarithm of `n`, which is not 0, to within 0.006.
#[inline]
pub(crate) fn log2(n: u32) -> u32 {
    let zeros = n.leading_zeros();
    (31 - zeros) << LOG_BITS | u32::from(MANTISSAS[usize::from((n << zeros >> 23) as u8)])
}

/// Counts `bytes`, of which there are fewer than 2^32.
pub(crate) fn count(bytes: &[u8]) -> Counts {
    // With one table, a run of one byte would wait on its own stores.
    let mut tables = [[0; 256]; 4];
    let (words, rest) = bytes.as_chunks::<8>();
    for word in words {
        for (i, &byte) in word.iter().enumerate() {
            tables[i % 4][usize::from(byte)] += 1;
        }
    }
    rest.iter().for_each(|&byte| tables[0][usize::from(byte)] += 1);
    std::array::from_fn(|byte| tables.iter().map(|table| table[byte]).sum())
}

/// `count` times its logarithm.
pub fn weigh(count: u32) -> u64 {
    u64::from(count) * u64::from(log2(count.max(1)))
}

/// The bytes that an ideal order-0 coder would need for these `counts`.
pub(crate) fn entropy(counts: &Counts) -> usize {
    let bits = weigh(counts.iter().sum()) - counts.iter().map(|&count| weigh(count)).sum::<u64>();
    (bits >> (LOG_BITS + 3)) as usize
}
