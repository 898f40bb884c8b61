//! Places in an array that are spread evenly, and the same on every machine.

/// `count` numbers below `len`, in steps of the golden ratio so that no period of the data is hit.
fn spread(count: usize, len: u64) -> impl Iterator<Item = u64> + Clone {
    const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;
    (1..=count as u64)
        .map(move |i| ((u128::from(i.wrapping_mul(GOLDEN)) * u128::from(len)) >> 64) as u64)
}

/// The length and the starts of `count` stretches of up to `len` among so many `values`.
pub(super) fn probes(count: usize, len: usize, values: u64) -> (usize, Vec<u64>) {
    let len = values.min(len as u64);
    (len as usize, spread(count, values - len + 1).collect())
}

/// Like [`spread`], but no number comes twice, and they ascend. There are at most `len`.
pub(super) fn spread_apart(count: usize, len: u64) -> impl Iterator<Item = u64> + Clone {
    let count = len.min(count as u64);
    let edge = move |i: u64| (u128::from(i) * u128::from(len) / u128::from(count)) as u64;
    let shares = (0..count).zip(spread(count as usize, 1 << 16));
    shares.map(move |(i, share)| {
        edge(i) + ((u128::from(edge(i + 1) - edge(i)) * u128::from(share)) >> 16) as u64
    })
}
