//! Sizes and ranges as people type them.

/// `len` bytes from `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ByteRange {
    pub(crate) offset: u64,
    pub(crate) len: u64,
}

impl ByteRange {
    /// The range cut into pieces of at most `most` bytes.
    pub(crate) fn pieces(self, most: u64) -> impl Iterator<Item = Self> {
        let piece = move |at| Self { offset: self.offset + at, len: most.min(self.len - at) };
        (0..self.len).step_by(most as usize).map(piece)
    }
}

/// A count of bytes, with commas if wanted, and K, M, G or T for powers of 1024 as in zstd.
pub(crate) fn size(text: &str) -> Result<u64, String> {
    let text = text.trim();
    let (digits, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.to_ascii_lowercase().as_str() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        "t" | "tb" | "tib" => Some(40),
        _ => None,
    };
    // A comma must group thousands: `1,5M` is somebody's one and a half.
    let is_grouped = digits.trim_end().split(',').skip(1).all(|group| group.len() == 3);
    let count = digits.trim_end().replace(',', "").parse::<u64>().ok().filter(|_| is_grouped);
    let bytes = count.zip(shift).and_then(|(count, shift)| count.checked_mul(1 << shift));
    bytes.ok_or_else(|| format!("'{text}' is not a whole number of bytes, such as 4096 or 16K"))
}

pub(crate) fn block_size(text: &str) -> Result<u32, String> {
    size(text)?.try_into().map_err(|_| "a block has at most 64M".into())
}

pub(crate) fn byte_range(text: &str) -> Result<ByteRange, String> {
    let (offset, len) = text.split_once(':').ok_or("expected OFFSET:LENGTH")?;
    Ok(ByteRange { offset: size(offset)?, len: size(len)? })
}

/// A count as `1000`, `1,000`, pandas' `1000.0` or R's `1e+03`. `1.000` means a thousand in much
/// of Europe, and a spreadsheet's `1.23E+08` has lost its last digits, so both are refused.
pub(crate) fn whole_number(text: &[u8]) -> Option<u64> {
    let text = str::from_utf8(text).ok()?;
    if let Some((digits, power)) = text.split_once(['e', 'E']) {
        let is_exact =
            text.contains('e') || digits.len().saturating_sub(2) >= power.parse().ok()?;
        let value = text.parse::<f64>().ok().filter(|value| is_exact && value.fract() == 0.0)?;
        return (0.0..9e15).contains(&value).then_some(value as u64);
    }
    let digits = text.strip_suffix(".0").or(text.strip_suffix(".00")).unwrap_or(text);
    let mut groups = digits.split(',');
    let is_grouped = groups.next()?.len() <= 3 && groups.all(|group| group.len() == 3);
    if is_grouped { digits.replace(',', "").parse().ok() } else { digits.parse().ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes() {
        for (text, value) in [("0", 0), ("1,000", 1000), ("16K", 16384), (" 2 MiB", 2 << 20)] {
            assert_eq!(size(text), Ok(value));
        }
        for text in ["", "K", "-1", "1.5M", "1,5M", "1e3", "99999999999T"] {
            assert!(size(text).is_err(), "{text}");
        }
    }
}
