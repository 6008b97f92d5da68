//! Exact numbers, for a validator that knows only 64-bit integers and doubles.
//!
//! Any other number, such as `12345678901234567890123`, gets a stand-in: a double from a range that
//! no number is otherwise read into. Equal numbers share one, and it is whole if the number is, so
//! `const`, `enum`, `uniqueItems` and `type` work as they are. The keywords that need a number's size
//! are replaced by ones that look it up.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

use jsonschema::{Keyword, ValidationError, ValidationOptions};
use serde_json::{Number, Value as Json};

use super::abridged;
use crate::json::number;

/// Stand-ins are the doubles that follow these two.
const FIRST_WHOLE: f64 = 1e300;
const FIRST_FRACTION: f64 = 1e-300;
/// Doubles of this size stand for themselves.
const ORDINARY: std::ops::Range<f64> = 1e-299..(1_u64 << 53) as f64;

/// `digits` times ten to the `exponent`. The digits have no zero at either end, so 0 has none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Decimal {
    is_negative: bool,
    digits: String,
    exponent: i128,
}

impl Decimal {
    fn of(spelling: &[u8]) -> Option<Self> {
        let canonical = String::from_utf8(number::canonical(spelling)).ok()?;
        let (mantissa, exponent) = if canonical == "0" { ("", "0") } else { canonical.split_once('e')? };
        let (is_negative, digits) = (mantissa.starts_with('-'), mantissa.trim_start_matches('-').into());
        Some(Self { is_negative, digits, exponent: exponent.parse::<i32>().ok()?.into() })
    }

    fn compare(&self, other: &Self) -> Ordering {
        let size = |of: &Self| (!of.digits.is_empty(), of.digits.len() as i128 + of.exponent);
        let by_size = (size(self), &self.digits).cmp(&(size(other), &other.digits));
        other.is_negative.cmp(&self.is_negative).then(if self.is_negative {
            by_size.reverse()
        } else {
            by_size
        })
    }

    /// Its digits as a number to divide by, with room for one more.
    fn as_divisor(&self) -> Option<u128> {
        self.digits.parse().ok().filter(|&divisor| divisor < u128::MAX / 10)
    }

    fn is_multiple_of(&self, other: &Self) -> bool {
        // Each zero brings a factor 2 and a 5, and no divisor holds more of either.
        const ENOUGH_ZEROS: usize = 128;
        let Some((divisor, zeros)) =
            other.as_divisor().zip(usize::try_from(self.exponent - other.exponent).ok())
        else {
            return self.digits.is_empty();
        };
        let digits = self.digits.bytes().chain(std::iter::repeat_n(b'0', zeros.min(ENOUGH_ZEROS)));
        digits.fold(0, |rest, digit| (rest * 10 + u128::from(digit - b'0')) % divisor) == 0
    }

    fn as_integer(&self) -> Option<Number> {
        let size = self
            .digits
            .parse::<i128>()
            .ok()?
            .checked_mul(10_i128.checked_pow(self.exponent.try_into().ok()?)?)?;
        Number::from_i128(if self.is_negative { -size } else { size })
    }
}

#[derive(Clone, Debug, Default)]
pub struct StandIns(Arc<Table>);

#[derive(Clone, Debug, Default)]
struct Table {
    by_value: HashMap<Decimal, Number>,
    /// Each stand-in's number, as it was first written.
    spellings: HashMap<Number, Vec<u8>>,
}

impl StandIns {
    pub fn len(&self) -> usize {
        self.0.by_value.len()
    }

    /// The number itself, or its stand-in. `None` if it is no JSON number, or its exponent is too long.
    pub fn read(&mut self, spelling: &[u8]) -> Option<Number> {
        /// A double holds any number of this many digits.
        const SAFE_DIGITS: usize = 15;
        let written = str::from_utf8(spelling).ok().filter(|_| number::is_valid(spelling))?;
        if let Some(integer) = written.parse().ok().and_then(Number::from_i128) {
            return Some(integer);
        }
        let double: f64 = written.parse().ok()?;
        let is_exact =
            || spelling.len() <= SAFE_DIGITS || number::equal(spelling, format!("{double:e}").as_bytes());
        if (ORDINARY.contains(&double.abs()) && is_exact()) || number::equal(spelling, b"0") {
            return Number::from_f64(double);
        }
        let exact = Decimal::of(spelling)?;
        if let Some(known) = exact.as_integer().or_else(|| self.0.by_value.get(&exact).cloned()) {
            return Some(known);
        }
        let first = if exact.exponent >= 0 { FIRST_WHOLE } else { FIRST_FRACTION };
        let stand_in =
            Number::from_f64(f64::from_bits(first.to_bits() + 1 + self.len() as u64).copysign(double))?;
        let table = Arc::make_mut(&mut self.0);
        table.spellings.insert(stand_in.clone(), spelling.to_vec());
        table.by_value.insert(exact, stand_in.clone());
        Some(stand_in)
    }

    fn spelling(&self, number: &Number) -> Vec<u8> {
        self.0.spellings.get(number).cloned().unwrap_or_else(|| number.to_string().into())
    }

    /// A message of the validator's, with each stand-in replaced by its number.
    pub fn restore(&self, message: String) -> String {
        let is_in_number = |character: char| character.is_ascii_digit() || "+-.e".contains(character);
        let restored = message.split_inclusive(|character| !is_in_number(character)).flat_map(|piece| {
            let (word, rest) =
                piece.split_at(piece.trim_end_matches(|character| !is_in_number(character)).len());
            let known =
                word.parse().ok().and_then(Number::from_f64).and_then(|number| self.0.spellings.get(&number));
            [known.map_or_else(|| word.to_owned(), |spelling| abridged(spelling)), rest.to_owned()]
        });
        if self.len() == 0 { message.clone() } else { restored.collect() }
    }

    /// Replaces the keywords that would take a stand-in at face value.
    pub fn teach<'i>(&self, options: ValidationOptions<'i>) -> ValidationOptions<'i> {
        RULES.iter().filter(|_| self.len() > 0).fold(options, |options, rule| {
            let numbers = self.clone();
            options.with_keyword(rule.keyword, move |schema, value, _| {
                // In draft 4, `"exclusiveMinimum": true` makes `minimum` exclusive.
                let is_switched = |other: &&Rule| {
                    other.switches == rule.keyword && schema.get(other.keyword) == Some(&Json::Bool(true))
                };
                let rule = RULES.iter().find(is_switched).unwrap_or(rule);
                let spelling = value.as_number().map(|limit| numbers.spelling(limit)).unwrap_or_default();
                let limit = value.as_number().and_then(|_| Decimal::of(&spelling));
                if rule.keyword == "multipleOf" && limit.as_ref().and_then(Decimal::as_divisor).is_none() {
                    return Err(ValidationError::custom("multipleOf may have 37 significant digits at most"));
                }
                let complaint = format!("{} {}", rule.complaint, abridged(&spelling));
                Ok(Box::new(ExactKeyword { numbers: numbers.clone(), rule, limit, complaint }))
            })
        })
    }
}

struct Rule {
    keyword: &'static str,
    /// The keyword that this one replaces when its value is `true`.
    switches: &'static str,
    holds: fn(&Decimal, &Decimal) -> bool,
    complaint: &'static str,
}

static RULES: [Rule; 5] = [
    Rule {
        keyword: "minimum",
        switches: "",
        holds: |value, limit| value.compare(limit).is_ge(),
        complaint: "is less than the minimum of",
    },
    Rule {
        keyword: "maximum",
        switches: "",
        holds: |value, limit| value.compare(limit).is_le(),
        complaint: "is greater than the maximum of",
    },
    Rule {
        keyword: "exclusiveMinimum",
        switches: "minimum",
        holds: |value, limit| value.compare(limit).is_gt(),
        complaint: "is less than or equal to the minimum of",
    },
    Rule {
        keyword: "exclusiveMaximum",
        switches: "maximum",
        holds: |value, limit| value.compare(limit).is_lt(),
        complaint: "is greater than or equal to the maximum of",
    },
    Rule {
        keyword: "multipleOf",
        switches: "",
        holds: Decimal::is_multiple_of,
        complaint: "is not a multiple of",
    },
];

struct ExactKeyword {
    numbers: StandIns,
    rule: &'static Rule,
    limit: Option<Decimal>,
    complaint: String,
}

impl<'i> Keyword<'i> for ExactKeyword {
    fn validate(&self, instance: &'i Json) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) { Ok(()) } else { Err(ValidationError::custom(&self.complaint)) }
    }

    fn is_valid(&self, instance: &'i Json) -> bool {
        let value = instance.as_number().and_then(|number| Decimal::of(&self.numbers.spelling(number)));
        value.zip(self.limit.as_ref()).is_none_or(|(value, limit)| (self.rule.holds)(&value, limit))
    }
}
