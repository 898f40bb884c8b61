//! Section 7: the arithmetic of the four types.

pub(super) const LINEAR: usize = 0;
pub(super) const LOG: usize = 1;
pub(super) const EXACT: usize = 2;

/// For `f16` and `bf16`, the stored bits of the significand and the bias of the exponent.
const SHORT: [(i32, i32); 2] = [(10, 15), (7, 127)];

/// The nearest value of a type.
pub(super) fn round(element: usize, value: f64) -> f64 {
    let single = f64::from(value as f32);
    let Some(&(bits, bias)) = SHORT.get(element) else {
        return if element == 2 { single } else { value };
    };
    let spacing = 2f64.powi(octave(single, bias) - bits);
    let rounded = (single / spacing).round_ties_even() * spacing;
    if rounded.abs() < 2f64.powi(bias + 1) { rounded } else { rounded * f64::INFINITY }
}

/// The bits of a finite value of a type.
pub(super) fn bits(element: usize, value: f64) -> u64 {
    let Some(&(bits, bias)) = SHORT.get(element) else {
        return if element == 2 { (value as f32).to_bits().into() } else { value.to_bits() };
    };
    let octave = octave(value, bias);
    let units = (value.abs() / 2f64.powi(octave - bits)) as u64;
    (u64::from(value.is_sign_negative()) << 15) + (((octave + bias - 1) as u64) << bits) + units
}

/// The exponent of `value`, or that of the subnormals under this `bias`.
fn octave(value: f64, bias: i32) -> i32 {
    ((value.abs().to_bits() >> 52) as i32 - 1023).max(1 - bias)
}

pub(super) fn power(t: f64) -> f64 {
    let k = (t - 0.5).round_ties_even();
    let r = t - k + 1.0;
    (r * r + 2.0) * (1.0 / 3.0) * f64::from_bits((k as u64) << 52)
}
