//! The settings and tools in which two runs' requests differ.

use std::sync::Arc;

use bytes::Bytes;
use serde::Serialize;

use super::Runs;
use crate::diff::{ValueTable, same_value};
use crate::json::push_pointer_token;
use crate::report::contrast::{around_first_difference, part_late};
use crate::source::{Cancel, Side, Span, visible};
use crate::transcript::{Request, Role, Speaker, Wrapper};

/// A value up to this long is shown whole, and of a longer one the first place that differs.
const SHORT: usize = 40;

#[derive(Clone, Debug, Serialize)]
pub struct SettingChange {
    /// The first row whose requests differ in it.
    #[serde(skip)]
    pub row: usize,
    /// `max_tokens`, or `tool refund`. Safe to print.
    pub name: String,
    /// As in `/max_tokens` or `/tools/refund/parameters/required/0`.
    pub pointer: String,
    /// Where in a long value the first difference is.
    #[serde(skip)]
    pub within: String,
    /// `None` for a side that does not send it. Safe to print.
    pub a: Option<String>,
    pub b: Option<String>,
    /// The whole value on each side.
    #[serde(skip)]
    pub json: [Option<Bytes>; 2],
}

impl SettingChange {
    /// `max_tokens 256`, or `no max_tokens`.
    pub fn words(&self, side: Side) -> String {
        let name = format!(
            "{}{}",
            self.name,
            if self.within.is_empty() { String::new() } else { format!(" {}", self.within) }
        );
        self.value(side).map_or(format!("no {name}"), |value| format!("{name} {value}").trim_end().into())
    }

    pub fn value(&self, side: Side) -> Option<&str> {
        [&self.a, &self.b][side.index()].as_deref()
    }

    /// `B sends max_tokens 256 where A sends 4096`.
    pub fn clause(&self, side: Side) -> String {
        let other = match self.value(side.other()) {
            Some("") => "does".into(),
            Some(value) => format!("sends {value}"),
            None => "does not".into(),
        };
        format!("{side} sends {} where {} {other}", self.words(side), side.other())
    }
}

pub fn changes(runs: &Runs) -> Vec<SettingChange> {
    let (none, mut changes, mut compared) = (Arc::<Request>::default(), Vec::new(), None);
    let mut named = foldhash::HashSet::default();
    let mut incidental: foldhash::HashMap<Vec<u8>, bool> = foldhash::HashMap::default();
    let mut is_incidental = |name: &[u8]| match incidental.get(name) {
        Some(&known) => known,
        None => {
            *incidental.entry(name.into()).or_insert(Request::is_incidental(&String::from_utf8_lossy(name)))
        }
    };
    for (row, turn) in runs.rows.iter().enumerate() {
        // A flat record has its prompt and its settings beside the reply.
        let records = Side::BOTH.map(|side| {
            let (part, view) =
                (runs.parts_of(turn, side).first()?, &runs.files[side.index()].file.decoded.view);
            let record =
                part.record.filter(|_| part.role == Role::Quoted && part.speaker == Speaker::Model)?;
            Some(Request::of_record(
                view,
                view.span_of_raw(record.span),
                view.span_of_raw(part.span()),
                &mut is_incidental,
            ))
        });
        if let [Some(a), Some(b)] = &records
            && a != b
        {
            add_changes(row, [a, b].map(entries), &mut named, &mut changes);
        }
        // A list of messages with no settings sends none. A bare response does not say.
        let [Some(a), Some(b)] = Side::BOTH.map(|side| {
            let part = runs.parts_of(turn, side).first()?;
            part.request.as_ref().or(part.wrappers.contains(&Wrapper::Conversation).then_some(&none))
        }) else {
            continue;
        };
        if compared.replace([a, b].map(Arc::as_ptr)) != Some([a, b].map(Arc::as_ptr)) && a != b {
            add_changes(row, [a, b].map(|request| entries(request)), &mut named, &mut changes);
        }
    }
    changes
}

/// A setting or a tool: whether it is a tool, its name and its JSON.
type Entry<'r> = (bool, &'r str, &'r Bytes);

fn entries(request: &Request) -> Vec<Entry<'_>> {
    let settings = request.settings.iter().map(|(name, value)| (false, name.as_str(), value));
    settings.chain(request.tools.iter().map(|tool| (true, tool.name.as_str(), &tool.definition))).collect()
}

fn add_changes(
    row: usize,
    sides: [Vec<Entry>; 2],
    named: &mut foldhash::HashSet<String>,
    changes: &mut Vec<SettingChange>,
) {
    let by_name = sides.each_ref().map(|side| {
        side.iter()
            .map(|&(is_tool, name, value)| ((is_tool, name), value))
            .collect::<foldhash::HashMap<_, _>>()
    });
    for &(is_tool, name, _) in sides.iter().flatten() {
        let values = by_name.each_ref().map(|side| side.get(&(is_tool, name)).copied());
        let shown =
            format!("{}{}", if is_tool { "tool " } else { "" }, visible::excerpt(name.as_bytes(), 60));
        let is_same = matches!(values, [Some(a), Some(b)] if a == b || same_value(a, b));
        if is_same || !named.insert(shown.clone()) {
            continue;
        }
        let (within, [a, b]) = narrowed(values, is_tool);
        let mut pointer = String::from(if is_tool { "/tools" } else { "" });
        push_pointer_token(&mut pointer, name.as_bytes());
        changes.push(SettingChange {
            row,
            name: shown,
            pointer: pointer + &within,
            within: visible::excerpt(within.as_bytes(), 80),
            a,
            b,
            json: values.map(Option::<&Bytes>::cloned),
        });
    }
}

/// The pointer of the first difference in two long values, and what each has there.
fn narrowed(values: [Option<&Bytes>; 2], is_tool: bool) -> (String, [Option<String>; 2]) {
    let short = |text: &[u8]| {
        let lines: Vec<&[u8]> =
            text.split(|&byte| byte == b'\n').take(SHORT).map(<[u8]>::trim_ascii).collect();
        visible::excerpt(&lines.concat(), SHORT)
    };
    if let [Some(a), Some(b)] = values
        && a.len().max(b.len()) > SHORT
        && let Ok(table) =
            ValueTable::of((a, Span::new(0, a.len())), (b, Span::new(0, b.len())), 1, &Cancel::default())
        && let Some(first) = table.rows.first()
    {
        let shown = match [first.a.map(|span| span.of(a)), first.b.map(|span| span.of(b))] {
            [Some(a), Some(b)] if part_late([a, b], SHORT) => around_first_difference([a, b]).map(Some),
            values => values.map(|value| value.map(short)),
        };
        return (first.pointer.clone(), shown);
    }
    (String::new(), values.map(|value| value.map(|value| if is_tool { String::new() } else { short(value) })))
}
