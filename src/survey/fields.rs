//! Which fields of a record hold its text and its time.

use jiff::Timestamp;

use super::{Plan, time};
use crate::json::Value;
use crate::source::visible;
use crate::wrapper::{follow, infer_text_field};

/// A message lists this many candidates.
const CANDIDATES_SHOWN: usize = 12;
/// Of several times, one with such a name is the record's own. Earlier names win.
const TIME_NAMES: [&str; 11] = [
    "timestamp",
    "@timestamp",
    "ts",
    "time",
    "created_at",
    "createdAt",
    "created",
    "asctime",
    "datetime",
    "date",
    "at",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fields {
    pub text: String,
    /// Or else the fields that might be the time.
    pub time: Result<String, Vec<String>>,
    /// Set if `--time` names a field that the first records lack: the fields that might be the time.
    pub time_instead: Option<Vec<String>>,
    /// For a record that lacks the text: where else it might be.
    pub(super) hint: String,
}

pub fn listed_pointers(pointers: &[String]) -> String {
    let shown = pointers.iter().take(CANDIDATES_SHOWN).map(|pointer| match pointer.as_str() {
        "" => "''".into(),
        _ => visible::excerpt(pointer.as_bytes(), 80),
    });
    shown.chain((pointers.len() > CANDIDATES_SHOWN).then(|| "…".into())).collect::<Vec<_>>().join(", ")
}

impl Fields {
    /// The plan's pointers, or those that these first records make obvious.
    pub(super) fn of(records: &[Value], plan: &Plan, written: Timestamp) -> Result<Self, String> {
        let (text, hint) = match (&plan.text, infer_text_field(records)) {
            (Some(text), _) if records.iter().any(|&record| follow(record, text).is_some()) => {
                (text.clone(), String::new())
            }
            (Some(text), inferred) => {
                let candidates = inferred.map_or_else(|candidates| candidates, |pointer| vec![pointer]);
                let hint = if candidates.is_empty() {
                    String::new()
                } else {
                    format!("; candidates: {}", listed_pointers(&candidates))
                };
                (text.clone(), hint)
            }
            (None, Ok(text)) => (text, String::new()),

            (None, Err(mut candidates)) => {
                candidates.truncate(CANDIDATES_SHOWN - 1);
                candidates.push(String::new());
                let candidates = listed_pointers(&candidates);
                return Err(format!(
                    "cannot tell which field is the text; give --text with one of {candidates} (the whole line)"
                ));
            }
        };
        let time = plan.time.clone().map_or_else(|| infer_time_field(records, written), Ok);
        let is_absent = |time: &&String| records.iter().all(|&record| follow(record, time).is_none());
        let time_instead = plan.time.as_ref().filter(is_absent).map(|_| {
            infer_time_field(records, written).map_or_else(|candidates| candidates, |pointer| vec![pointer])
        });
        Ok(Self { text, time, time_instead, hint })
    }

    pub(super) fn time_of(&self, record: Value, written: Timestamp) -> Option<i64> {
        time_in(follow(record, self.time.as_ref().ok()?)?, written).map(Timestamp::as_second)
    }
}

fn time_in(value: Value, written: Timestamp) -> Option<Timestamp> {
    if value.span().len() > 80 {
        return None;
    }
    time::parse(str::from_utf8(&value.string().unwrap_or(value.spelling().into())).ok()?, written)
}

fn infer_time_field(records: &[Value], written: Timestamp) -> Result<String, Vec<String>> {
    // Each candidate with its depth and the rank of its name.
    let mut found: Vec<(usize, usize, String)> = Vec::new();
    let mut level: Vec<Value> = records.iter().copied().take(8).collect();
    for depth in 0..3 {
        level = level
            .into_iter()
            .filter(|value| value.is_object())
            .flat_map(Value::children)
            .take(2000)
            .collect();
        for &value in &level {
            let key = value.key().unwrap_or_default();
            let name = String::from_utf8_lossy(&key);
            let rank = TIME_NAMES.iter().position(|known| name.eq_ignore_ascii_case(known));
            // Any large number would pass for an epoch, so a number needs a fitting name.
            let is_spelled = value.spelling().iter().any(|byte| b"-/:".contains(byte));
            let is_timely = || {
                let name = name.to_lowercase();
                ["time", "date", "epoch", "when", "_at", "_ts", "ts_"].iter().any(|word| name.contains(word))
                    || name == "t"
            };
            if (rank.is_some() || is_spelled || is_timely()) && time_in(value, written).is_some() {
                found.push((depth, rank.unwrap_or(TIME_NAMES.len()), value.pointer()));
            }
        }
    }
    found.sort();
    found.dedup();
    match &found[..] {
        [(.., pointer)] => Ok(pointer.clone()),
        [first, second, ..] if (first.0, first.1) != (second.0, second.1) => Ok(first.2.clone()),
        _ => Err(found.into_iter().map(|(.., pointer)| pointer).collect()),
    }
}
