//! Numbers as C reads and prints them, which is what scripts around `fsz` expect.

/// What `strtod` makes of the whole of `text`, hexadecimal included.
pub(super) fn parse(text: &str) -> Option<f64> {
    let text = text.trim_start().to_ascii_lowercase();
    let Some(hex) = text.strip_prefix('+').unwrap_or(&text).strip_prefix("0x") else {
        return text.parse().ok();
    };
    let (digits, exponent) = hex.split_once('p').unwrap_or((hex, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let digits = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.saturating_sub(4 * fraction.len() as i32);
    // In two steps, since the power alone can underflow.
    Some(digits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// `%.6e`.
pub(super) fn scientific(value: f64) -> String {
    match split(value, 6) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => fixed(value, 0),
    }
}

/// `%.Nf`.
pub(super) fn fixed(value: f64, decimals: usize) -> String {
    format!("{value:.decimals$}").to_lowercase()
}

/// `%g`.
pub(super) fn general(value: f64) -> String {
    let short = |digits: String| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits,
    };
    match split(value, 5) {
        Some((_, exponent @ -4..6)) => short(fixed(value, (5 - exponent) as usize)),
        Some((digits, exponent)) => format!("{}e{exponent:+03}", short(digits)),
        None => fixed(value, 0),
    }
}

/// The digits and the decimal exponent of a finite value.
fn split(value: f64, decimals: usize) -> Option<(String, i32)> {
    let text = format!("{value:.decimals$e}");
    let (digits, exponent) = text.split_once('e')?;
    Some((digits.to_owned(), exponent.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_those_of_c() {
        let values = [1e-3, 1e-5, 0.25, 100.0, 999_999.5, 1234.5678, 1.5e100, f64::INFINITY];
        let texts = ["0.001", "1e-05", "0.25", "100", "1e+06", "1234.57", "1.5e+100", "inf"];
        assert_eq!(values.map(general), texts);
        assert_eq!(
            [0.0, 2.5e-3, f64::NAN].map(scientific),
            ["0.000000e+00", "2.500000e-03", "nan"]
        );
        assert_eq!(
            [" 1E-3", "0x1.8p-1", "0X10", "+.5"].map(parse),
            [1e-3, 0.75, 16.0, 0.5].map(Some)
        );
        assert_eq!(["", "1e-3 ", "1f", "0x"].map(parse), [None; 4]);
    }
}
