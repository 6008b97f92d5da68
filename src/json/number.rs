//! JSON numbers, compared exactly and never through a double.

use super::strict::{Expected, Stop};

/// Scans the number at `start`. Returns the offset just past it.
#[inline(always)]
pub fn scan(text: &[u8], start: usize) -> Result<usize, Stop> {
    let mut at = start + usize::from(text.get(start) == Some(&b'-'));
    at = if text.get(at) == Some(&b'0') { at + 1 } else { digits(text, at)? };
    if text.get(at) == Some(&b'.') {
        at = digits(text, at + 1)?;
    }
    if matches!(text.get(at), Some(b'e' | b'E')) {
        at = digits(text, at + 1 + usize::from(matches!(text.get(at + 1), Some(b'+' | b'-'))))?;
    }
    Ok(at)
}

#[inline(always)]
fn digits(text: &[u8], start: usize) -> Result<usize, Stop> {
    let mut at = start;
    while text.get(at).is_some_and(u8::is_ascii_digit) {
        at += 1;
    }
    if at > start { Ok(at) } else { Err(Stop::new(at, Expected::Digit)) }
}

pub fn is_valid(spelling: &[u8]) -> bool {
    scan(spelling, 0) == Ok(spelling.len())
}

/// True if the number is written with neither a fraction nor an exponent.
pub fn is_integer(spelling: &[u8]) -> bool {
    !spelling.iter().any(|byte| matches!(byte, b'.' | b'e' | b'E'))
}

/// One spelling per value, as `DIGITSeEXPONENT`: `1.50`, `15e-1` and `0.15E1` all give `15e-1`.
/// A number whose exponent does not fit 64 bits keeps its own spelling.
pub fn canonical(spelling: &[u8]) -> Vec<u8> {
    let mut parts = spelling.splitn(2, |byte| byte.eq_ignore_ascii_case(&b'e'));
    let mantissa = parts.next().unwrap_or_default();
    let mut digits: Vec<u8> =
        mantissa.iter().copied().filter(u8::is_ascii_digit).skip_while(|&digit| digit == b'0').collect();
    let Some(last) = digits.iter().rposition(|&digit| digit != b'0') else { return b"0".to_vec() };
    let exponent = parts.next().map_or(Some(0), |written| str::from_utf8(written).ok()?.parse::<i64>().ok());
    let Some(exponent) = exponent else { return spelling.to_vec() };
    let fraction = mantissa.iter().rev().position(|&byte| byte == b'.').unwrap_or(0);
    let exponent = i128::from(exponent) + (digits.len() - last - 1) as i128 - fraction as i128;
    digits.truncate(last + 1);
    let sign = if mantissa.starts_with(b"-") { "-" } else { "" };
    [sign.as_bytes(), &digits, format!("e{exponent}").as_bytes()].concat()
}

pub fn equal(a: &[u8], b: &[u8]) -> bool {
    a == b || canonical(a) == canonical(b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equality_is_exact() {
        for (a, b) in [("1", "1.0"), ("100", "1E+2"), ("-0", "0.0e5"), ("0.015", "15e-3")] {
            assert!(equal(a.as_bytes(), b.as_bytes()), "{a} {b}");
        }
        for (a, b) in [
            ("9007199254740993", "9007199254740992"),
            ("0.1", "0.10000000000000001"),
            ("1", "-1"),
            ("1e999", "1e998"),
        ] {
            assert!(!equal(a.as_bytes(), b.as_bytes()), "{a} {b}");
        }
    }
}
