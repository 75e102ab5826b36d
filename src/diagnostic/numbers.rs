//! Numbers as text that reads back exactly. Messages and tables spell them alike.

pub fn push_number(line: &mut Vec<u8>, value: f64) {
    let whole = value as i64;
    if whole as f64 == value && whole.unsigned_abs() < 1 << 53 {
        line.extend(itoa::Buffer::new().format(whole).as_bytes());
    } else if value.is_nan() {
        line.extend(b"nan");
    } else {
        line.extend(ryu::Buffer::new().format(value).as_bytes());
    }
}

/// Whole numbers have no decimal point, and other numbers have the fewest digits that read back exactly.
pub fn number(value: f64) -> String {
    let mut text = Vec::new();
    push_number(&mut text, value);
    String::from_utf8_lossy(&text).into_owned()
}

/// A number to six significant digits.
pub fn rounded(number: f64) -> String {
    to_decimals(number, 5)
}

/// An estimate to four significant digits, or to as many more as show a hundredth of its `spread`.
pub fn estimate(number: f64, spread: f64) -> String {
    let shared = libm::log10((number / spread).abs());
    to_decimals(number, if shared.is_finite() { (shared + 2.0).clamp(3.0, 15.0) as usize } else { 3 })
}

/// `decimals` counts the digits after the first.
fn to_decimals(number: f64, decimals: usize) -> String {
    let near: f64 = format!("{number:.decimals$e}").parse().unwrap_or(number);
    if near == 0.0 || (1e-4..1e7).contains(&near.abs()) { near.to_string() } else { format!("{near:e}") }
}

/// Rounds `time` to a short decimal if the two differ only by rounding, so that 3 * 0.1 equals a trigger's 0.3.
pub fn as_decimal(time: f64) -> f64 {
    let short = format!("{time:.13e}").parse().unwrap_or(time);
    if (short - time).abs() <= 3.0 * f64::EPSILON * time { short } else { time }
}
