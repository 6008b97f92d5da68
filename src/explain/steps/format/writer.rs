//! How each JSON library spells numbers and strings.

use std::borrow::Cow;

use crate::json::{number, string};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    /// jq 1.7 and later keep a number's digits.
    Jq18,
    Python,
    Jq16,
    JavaScript,
}

impl Writer {
    pub const ALL: [Self; 4] = [Self::Jq18, Self::Python, Self::Jq16, Self::JavaScript];

    pub fn name(self) -> &'static str {
        ["jq1.8", "python", "jq1.6", "node"][self as usize]
    }

    pub fn label(self) -> &'static str {
        ["jq 1.8", "Python", "jq 1.6", "JavaScript"][self as usize]
    }

    /// What it prints for a valid number. The value may change.
    pub fn number(self, spelling: &[u8]) -> Cow<'_, [u8]> {
        let is_integer = number::is_integer(spelling);
        if is_integer
            && spelling != b"-0"
            && (spelling.len() <= 15 || matches!(self, Self::Jq18 | Self::Python))
        {
            return spelling.into();
        }
        let text = String::from_utf8_lossy(spelling);
        let double = text.parse::<f64>().unwrap_or_default();
        let printed = match self {
            Self::Jq18 => decimal(&text).unwrap_or_else(|| text.into_owned()),
            Self::Python if is_integer => "0".into(),
            Self::Python if double.is_infinite() => {
                if double < 0.0 { "-Infinity" } else { "Infinity" }.into()
            }
            Self::JavaScript if double.is_infinite() => "null".into(),
            Self::JavaScript if double == 0.0 => "0".into(),
            _ => self.double(double.clamp(f64::MIN, f64::MAX)),
        };
        printed.into_bytes().into()
    }

    /// All three print the shortest digits that read back the same, and differ in when to use an exponent.
    fn double(self, value: f64) -> String {
        let scientific = format!("{:e}", value.abs());
        let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
        let (digits, exponent) = (mantissa.replace('.', ""), exponent.parse::<i64>().unwrap_or_default());
        let plain = match self {
            Self::Python => -4..16,
            Self::JavaScript => -6..21,
            _ => -4..digits.len() as i64 + 15,
        };
        let sign = if value.is_sign_negative() { "-" } else { "" };
        if plain.contains(&exponent) {
            let plain = positional(&digits, exponent + 1);
            format!("{sign}{plain}{}", if self == Self::Python && !plain.contains('.') { ".0" } else { "" })
        } else if self == Self::JavaScript {
            format!("{sign}{mantissa}e{exponent:+}")
        } else {
            format!("{sign}{mantissa}e{exponent:+03}")
        }
    }

    /// Writes a valid string token. With `ascii`, an escape of a character past ASCII stays one.
    pub fn write_string(self, token: &[u8], ascii: bool, out: &mut Vec<u8>) {
        let escapes_delete = matches!(self, Self::Jq16 | Self::Jq18) || (self == Self::Python && ascii);
        let mut at = 0;
        while let Some(found) = memchr::memchr2(b'\\', 0x7f, &token[at..]) {
            out.extend_from_slice(&token[at..at + found]);
            at += found;
            let escape = (token[at] == b'\\').then(|| string::escape(token, at).ok()).flatten();
            let (character, end) = escape.unwrap_or((char::from(token[at]), at + 1));
            at = end;
            if let Some(index) = "\"\\\u{8}\u{c}\n\r\t".find(character) {
                out.extend([b'\\', b"\"\\bfnrt"[index]]);
            } else if character < ' '
                || if character == '\x7f' { escapes_delete } else { ascii && !character.is_ascii() }
            {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    out.extend(format!("\\u{unit:04x}").bytes());
                }
            } else {
                out.extend(character.encode_utf8(&mut [0; 4]).bytes());
            }
        }
        out.extend_from_slice(&token[at..]);
    }
}

/// `digits` with the decimal point after `point` of them.
fn positional(digits: &str, point: i64) -> String {
    match usize::try_from(point) {
        Ok(point) if point >= digits.len() => format!("{digits:0<point$}"),
        Ok(point @ 1..) => format!("{}.{}", &digits[..point], &digits[point..]),
        _ => format!("0.{}{digits}", "0".repeat(point.unsigned_abs() as usize)),
    }
}

/// The scientific string of the General Decimal Arithmetic specification.
fn decimal(text: &str) -> Option<String> {
    let (sign, text) = text.split_at(usize::from(text.starts_with('-')));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
    let digits = [whole, fraction].concat();
    let digits = &digits[digits.find(|digit| digit != '0').unwrap_or(digits.len() - 1)..];
    let point = exponent + digits.len() as i64;
    if exponent <= 0 && point > -6 {
        Some(format!("{sign}{}", positional(digits, point)))
    } else {
        Some(format!("{sign}{}E{:+}", positional(digits, 1), point - 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As printed by jq 1.8.2, CPython 3.11, jq 1.6 and Node 20.
    #[test]
    fn numbers_are_spelled_as_the_real_libraries_spell_them() {
        let cases = [
            ("1.50", ["1.50", "1.5", "1.5", "1.5"]),
            ("-0", ["-0", "0", "-0", "0"]),
            ("-0.0", ["-0.0", "-0.0", "-0", "0"]),
            ("0e5", ["0E+5", "0.0", "0", "0"]),
            ("0.00000000", ["0E-8", "0.0", "0", "0"]),
            ("1.5e3", ["1.5E+3", "1500.0", "1500", "1500"]),
            ("10.0e1", ["100", "100.0", "100", "100"]),
            ("1e15", ["1E+15", "1000000000000000.0", "1000000000000000", "1000000000000000"]),
            ("1e16", ["1E+16", "1e+16", "1e+16", "10000000000000000"]),
            ("1234e15", ["1.234E+18", "1.234e+18", "1234000000000000000", "1234000000000000000"]),
            ("1e21", ["1E+21", "1e+21", "1e+21", "1e+21"]),
            ("0.00001", ["0.00001", "1e-05", "1e-05", "0.00001"]),
            ("0.0000001", ["1E-7", "1e-07", "1e-07", "1e-7"]),
            ("1e999", ["1E+999", "Infinity", "1.7976931348623157e+308", "null"]),
            (
                "123456789012345678",
                ["123456789012345678", "123456789012345678", "123456789012345680", "123456789012345680"],
            ),
        ];
        for (written, printed) in cases {
            let ours = Writer::ALL
                .map(|writer| String::from_utf8(writer.number(written.as_bytes()).into()).unwrap());
            assert_eq!(ours, printed, "{written}");
        }
    }
}
