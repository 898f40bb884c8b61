//! The values of a slice as text.

use std::io::{self, Write};

use apexz::dense::field::FloatType;

/// Prints the little-endian elements that are written to it, in rows. Writes must hold whole elements.
pub(super) struct Table<'a, W> {
    out: W,
    /// The name of their type, and their bytes.
    element: (&'a str, usize),
    columns: u64,
    printed: u64,
}

impl<'a, W: Write> Table<'a, W> {
    pub(super) fn new(out: W, element: (&'a str, usize), columns: u64) -> Self {
        Self { out, element, columns, printed: 0 }
    }
}

impl<W: Write> Write for Table<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (bytes, mut text) = (&bytes[..bytes.len().min(1 << 16)], String::new());
        for element in bytes.chunks_exact(self.element.1) {
            self.printed += 1;
            text += &cell(self.element.0, element);
            text.push(if self.printed.is_multiple_of(self.columns) { '\n' } else { ' ' });
        }
        self.out.write_all(text.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn cell(element_type: &str, bytes: &[u8]) -> String {
    let bits = || bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    match (FloatType::from_name(element_type), element_type) {
        (Some(FloatType::F64), _) => format!("{:?}", FloatType::F64.read_le(bytes)),
        (Some(float), _) => format!("{:?}", float.read_le(bytes) as f32),
        (_, "BOOL") => (bytes[0] != 0).to_string(),
        (_, "C64" | "C128") => {
            let part_type = if element_type == "C64" { "F32" } else { "F64" };
            let (real, imaginary) = bytes.split_at(bytes.len() / 2);
            let (real, imaginary) = (cell(part_type, real), cell(part_type, imaginary));
            format!("{real}{}{imaginary}j", if imaginary.starts_with('-') { "" } else { "+" })
        }
        _ if element_type.starts_with("F8") => format!("{:?}", float8(element_type, bytes[0])),
        _ if element_type.starts_with('I') => {
            let unused = 64 - 8 * bytes.len();
            ((bits() << unused) as i64 >> unused).to_string()
        }
        _ => bits().to_string(),
    }
}

/// The value of an 8-bit float. The types differ in their exponents, and in what is no number.
fn float8(element_type: &str, byte: u8) -> f32 {
    let (sign, magnitude) = (if byte < 0x80 { 1.0 } else { -1.0 }, i32::from(byte & 0x7F));
    let (fraction_bits, bias) = match (element_type, magnitude) {
        ("F8_E8M0", _) if byte == 0xFF => return f32::NAN,
        ("F8_E8M0", _) => return 2f64.powi(i32::from(byte) - 127) as f32,
        ("F8_E4M3", 0x7F) | ("F8_E5M2", 0x7D..) => return f32::NAN,
        ("F8_E5M2", 0x7C) => return sign * f32::INFINITY,
        ("F8_E4M3", _) => (3, 7),
        ("F8_E5M2", _) => (2, 15),
        _ if byte == 0x80 => return f32::NAN,
        ("F8_E4M3FNUZ", _) => (3, 8),
        _ => (2, 16),
    };
    let exponent = (magnitude >> fraction_bits).max(1);
    let significand = magnitude - ((exponent - 1) << fraction_bits);
    sign * significand as f32 * 2f32.powi(exponent - bias - fraction_bits)
}
