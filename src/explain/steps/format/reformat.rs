//! The same tokens with other whitespace, perhaps respelled as a library would.

use bytes::Bytes;
use serde_json::{Value, json};

use super::layout::Spacing;
use super::order::{Order, ordered};
use super::writer::Writer;
use super::{each_value, numbers};
use crate::diff::common_prefix;
use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::evidence::{head, holds, start_alike};
use crate::explain::search::distance;
use crate::explain::step::{Effect, Traits, Transform};
use crate::json::{Container, Scalar, Visitor, string};
use crate::source::Span;

/// Indenting deep nesting takes quadratic space. The result may be this many times the input.
const GROWTH: usize = 32;

#[derive(Clone, Debug)]
struct Reformat {
    spacing: Spacing,
    /// Without one, every token is kept as it is.
    writer: Option<Writer>,
    /// The writer keeps escapes of characters past ASCII.
    ascii: bool,
    /// There are such escapes and no such characters, as if the writer had been told to escape them all.
    escapes_all: bool,
    final_newline: bool,
    /// The writers that would print this very text.
    agreeing: Vec<Writer>,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let ascii = pair.goal_sample.is_ascii()
        && (!string::decode(pair.goal_sample).is_ascii() || holds(pair.goal_sample, b"\\u007f"));
    let final_newline = pair.goal.ends_with(b"\n");
    let (now, goal) = (head(pair.now), head(pair.goal));
    for spacing in Spacing::of(goal) {
        let plain = Reformat {
            spacing,
            writer: None,
            ascii,
            escapes_all: false,
            final_newline,
            agreeing: Vec::new(),
        };
        let by = |writer| Reformat { writer: Some(writer), agreeing: vec![writer], ..plain.clone() };
        let preview = |step: &Reformat| {
            if pair.is_short() { step.apply(pair.now).unwrap_or_default() } else { step.write(now).0.into() }
        };
        // Of writers that print the same, one is tried for all.
        let mut distinct = vec![(preview(&plain), plain.clone())];
        for step in Writer::ALL.map(by) {
            let text = preview(&step);
            match distinct.iter_mut().find(|(known, _)| *known == text) {
                Some((_, known)) => known.agreeing.extend(step.writer),
                None => distinct.push((text, step)),
            }
        }
        if pair.is_short() {
            // The wrong writer comes close enough to keep the search busy, so the closest goes first.
            distinct.sort_by_cached_key(|(text, _)| distance(text, goal).0);
        } else {
            distinct.sort_by_key(|(text, _)| std::cmp::Reverse(common_prefix(text, goal)));
            // What sets the writers apart may lie past the preview.
            if pair.shared >= now.len() {
                distinct = Writer::ALL.map(|writer| (Bytes::new(), by(writer))).into();
                distinct.retain(|(_, step)| step.respells(pair));
            }
        }
        for (text, step) in distinct {
            let changes_only_the_end = !text.is_empty() && now.starts_with(text.trim_ascii_end());
            let gets_closer = || {
                text.is_empty()
                    || (common_prefix(&text, goal) > pair.shared && start_alike(&text, goal, pair.cancel))
            };
            let odds = match (&step.spacing.indent, step.writer) {
                (Some(_), None) => Odds::Common,
                (None, None) if step.spacing.is_minified() => Odds::Plausible,
                (Some(_), Some(_)) => Odds::Plausible,
                _ => Odds::Unusual,
            };
            if !changes_only_the_end && (!pair.is_large() || gets_closer()) {
                let has_escapes = ascii && text.is_ascii() && !string::decode(&text).is_ascii();
                moves.next(odds, Reformat { escapes_all: has_escapes, ..step });
            }
        }
    }
}

struct Printer<'t> {
    text: &'t [u8],
    format: &'t Reformat,
    out: Vec<u8>,
    /// A newline and the indentation, if there is any.
    margin: Vec<u8>,
    closers: Vec<u8>,
    /// What has been written last decides what goes before the next token.
    last: Last,
    limit: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    Opener,
    Value,
    /// A key and its colon, or nothing at all.
    Colon,
}

impl Printer<'_> {
    #[inline]
    fn break_line(&mut self) {
        if !self.margin.is_empty() && self.out.len() < self.limit {
            self.out.extend_from_slice(&self.margin);
        }
    }

    #[inline]
    fn begin(&mut self, next: Last) {
        match (std::mem::replace(&mut self.last, next), self.format.spacing.comma.as_bytes()) {
            (Last::Colon, _) => return,
            (Last::Opener, _) => {}
            (Last::Value, &[comma]) => self.out.push(comma),
            (Last::Value, comma) => self.out.extend_from_slice(comma),
        }
        self.break_line();
    }

    #[inline]
    fn token(&mut self, scalar: Scalar, span: Span) {
        let token = span.of(self.text);
        match (self.format.writer, scalar) {
            (Some(writer), Scalar::String) => writer.write_string(token, self.format.ascii, &mut self.out),
            (Some(writer), Scalar::Number) => self.out.extend_from_slice(&numbers::respelled(writer, token)),
            _ => self.out.extend_from_slice(token),
        }
    }

    fn indent(&self) -> &str {
        self.format.spacing.indent.as_deref().unwrap_or_default()
    }
}

impl Visitor for Printer<'_> {
    fn open(&mut self, container: Container, at: usize) {
        self.begin(Last::Opener);
        self.out.push(self.text[at]);
        self.closers.push(container.closer());
        self.margin.extend(self.format.spacing.indent.iter().flat_map(|indent| indent.bytes()));
    }

    fn close(&mut self, _end: usize) {
        self.margin.truncate(self.margin.len() - self.indent().len());
        if std::mem::replace(&mut self.last, Last::Value) != Last::Opener {
            self.break_line();
        }
        self.out.extend(self.closers.pop());
    }

    fn key(&mut self, span: Span) {
        self.begin(Last::Colon);
        self.token(Scalar::String, span);
        self.out.extend_from_slice(self.format.spacing.colon.as_bytes());
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.begin(Last::Value);
        self.token(scalar, span);
    }
}

impl Reformat {
    /// As much as could be written, and whether that is all.
    fn write(&self, text: &[u8]) -> (Vec<u8>, bool) {
        let mut printer = Printer {
            text,
            format: self,
            out: Vec::with_capacity(text.len()),
            margin: self.spacing.indent.iter().map(|_| b'\n').collect(),
            closers: Vec::new(),
            last: Last::Colon,
            limit: text.len() * GROWTH + (1 << 16),
        };
        let next_value = |printer: &mut Printer| {
            printer.out.push(b'\n');
            printer.last = Last::Colon;
        };
        let is_whole =
            each_value(text, &mut printer, next_value).is_some() && printer.out.len() < printer.limit;
        printer.out.extend((is_whole && self.final_newline).then_some(b'\n'));
        (printer.out, is_whole)
    }

    fn order(&self) -> Option<Order> {
        self.writer
            .map(|writer| if writer == Writer::JavaScript { Order::JavaScript } else { Order::Inserted })
    }

    /// Could the writer be why the pair differs where it first does?
    fn respells(&self, pair: &Unexplained) -> bool {
        let in_number = |byte: &&u8| b"0123456789.eE+-".contains(byte);
        let start = pair.shared - pair.now[..pair.shared].iter().rev().take_while(in_number).count();
        let number = Span::sized(start, pair.now[start..].iter().take_while(in_number).count()).of(pair.now);
        let near = Span::new(pair.shared.saturating_sub(6), pair.shared + 1).of(pair.now);
        let printed =
            self.writer.filter(|_| crate::json::number::is_valid(number)).map(|writer| writer.number(number));
        near.contains(&b'\\')
            || printed.is_some_and(|printed| *printed != *number && pair.goal[start..].starts_with(&printed))
    }

    fn jq(&self) -> Option<String> {
        let options = match self.spacing.indent.as_deref() {
            None if self.spacing.is_minified() => " -c".into(),
            _ if self.spacing.comma != "," || self.spacing.colon != ": " => return None,
            Some("  ") => String::new(),
            Some("\t") => " --tab".into(),
            Some(indent) if (1..=7).contains(&indent.len()) && !indent.contains('\t') => {
                format!(" --indent {}", indent.len())
            }
            _ => return None,
        };
        let ascii = if self.escapes_all { " -a" } else { "" };
        Some(format!("jq{}{ascii}{options} .", if self.final_newline { "" } else { " -j" }))
    }
}

impl Transform for Reformat {
    fn name(&self) -> &'static str {
        if self.spacing.is_minified() { "minify" } else { "pretty-print" }
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let (out, is_whole) = match self.order() {
            Some(order) => self.write(&ordered(text, order)?.0),
            None => self.write(text),
        };
        is_whole.then(|| out.into())
    }

    /// Of duplicate keys, a library keeps only the last.
    fn damages(&self, before: &Bytes, _after: &Bytes) -> bool {
        self.order().and_then(|order| ordered(before, order)).is_some_and(|(_, dropped)| dropped)
    }

    fn traits(&self) -> Traits {
        Traits { effect: Effect::Layout, respells_numbers: self.writer.is_some(), ..Traits::default() }
    }

    fn detail(&self) -> String {
        let spacing = match self.spacing.indent.as_deref() {
            Some("\t") => "indented with tabs".into(),
            Some(indent) => format!("indent {}", indent.len()),
            None if self.spacing.is_minified() => "no whitespace".into(),
            None => format!("one line, with {:?} and {:?}", self.spacing.comma, self.spacing.colon),
        };
        let labels: Vec<&str> = self.agreeing.iter().map(|writer| writer.label()).collect();
        match self.writer {
            Some(_) => format!("{spacing}, respelled as by {}", labels.join(" or ")),
            None => spacing,
        }
    }

    fn cause(&self) -> &'static str {
        match self.spacing.indent.as_deref() {
            None if self.spacing.is_minified() => "jq -c, or JSON.stringify",
            None => "Python's json.dumps",
            Some("    ") => "python -m json.tool, or an editor that formats on saving",
            Some(_) => "jq ., json.dumps or JSON.stringify with an indent, or an editor",
        }
    }

    fn shell(&self) -> Option<String> {
        let has = |writer| self.agreeing.contains(&writer);
        let ending = if self.final_newline { r#" + "\n""# } else { "" };
        let Spacing { indent, comma, colon } = &self.spacing;
        let python = || {
            let indent = indent.as_ref().map_or("None".into(), |indent| format!("{indent:?}"));
            let ascii = if self.escapes_all { "" } else { ", ensure_ascii=False" };
            let options = format!("indent={indent}, separators=({comma:?}, {colon:?}){ascii}");
            super::super::python(
                "json, sys",
                &format!("(json.dumps(json.loads(text), {options}){ending}).encode()"),
            )
        };
        let node = || {
            let value = r#"JSON.parse(fs.readFileSync(0, "utf8"))"#;
            let indent = indent.as_deref().unwrap_or_default();
            format!("node -e 'process.stdout.write(JSON.stringify({value}, null, {indent:?}){ending})'")
        };
        let jq = self.jq();
        let fits_node = self.spacing.is_minified() || (jq.is_some() && indent.is_some());
        (jq.clone().filter(|_| has(Writer::Jq16) && has(Writer::Jq18)))
            .or_else(|| has(Writer::Python).then(python))
            .or_else(|| (has(Writer::JavaScript) && fits_node && !self.escapes_all).then(node))
            .or(jq.filter(|_| has(Writer::Jq18) || self.writer == Some(Writer::Jq16)))
    }

    fn parameters(&self) -> Value {
        let indent = self.spacing.indent.as_deref();
        json!({
            "indent": indent.map(str::len),
            "tabs": indent.is_some_and(|indent| indent.contains('\t')),
            "separators": [self.spacing.comma, self.spacing.colon],
            "final_newline": self.final_newline,
            "respelled_by": self.writer.map(Writer::name),
        })
    }
}
