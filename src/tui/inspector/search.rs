//! Going to a place, or to a text, that the user typed.

use memchr::memmem;

use super::State;
use crate::source::{Position, RawOffset, RawSpan, Span, counted, visible};

impl State {
    /// An empty query repeats the last.
    pub(super) fn search_for(&mut self, query: String) {
        if !query.is_empty() {
            (self.query, self.found) = (query, None);
        }
        self.search(true);
    }

    pub(super) fn go_to(&mut self, place: &str) {
        if place.starts_with('/') {
            return self.go_to_pointer(place.into());
        }
        let (scene, place) = (self.scene(), place.trim_end());
        let analysis = scene.analysis(self.side);
        let file = &analysis.file;
        let number = |text: &str| text.replace([',', '_'], "").trim().parse::<usize>().ok();
        let offset = match (place.split_once(':'), place.strip_prefix("0x").or(place.strip_prefix("0X"))) {
            (Some((line, column)), _) => {
                let column = if column.is_empty() { Some(1) } else { number(column) };
                number(line).zip(column).map(|(line, column)| {
                    analysis.raw_of_text_position(Position { line, column: column.max(1) })
                })
            }
            (None, Some(digits)) => {
                usize::from_str_radix(digits, 16).ok().map(|byte| Some(RawOffset::at(byte)))
            }
            (None, None) => number(place).map(|byte| Some(RawOffset::at(byte))),
        };
        let place = visible::excerpt(place.as_bytes(), 24);
        match offset {
            Some(Some(offset)) if offset.0 <= file.raw().len() => self.jump(self.side, offset),
            Some(_) => {
                let (bytes, lines) =
                    (file.raw().len(), analysis.text_line(analysis.text.view.len().saturating_sub(1)));
                let whose = if analysis.part().is_some() { ", and this text" } else { " in" };
                self.say(format!(
                    "There is no {place}: the file has {}{whose} {}.",
                    counted(bytes, "byte"),
                    counted(lines, "line")
                ));
            }
            None => self.say(format!(
                "`{place}` is no place. Give a byte such as 120, line:column, or a pointer such as /a/0."
            )),
        }
    }

    /// Searches the cursor's side, round the end if need be, and then the other side.
    pub(super) fn search(&mut self, forward: bool) {
        if self.query.is_empty() {
            return;
        }
        let scene = self.scene();
        let hex = parse_hex(&self.query);
        let find_on = |side| {
            let analysis = scene.analysis(side);
            let from = if side == self.side { self.offset } else { RawOffset::at(0) };
            let past = usize::from(forward && side == self.side && self.found.is_some());
            let view = &analysis.text.view;
            let as_text = || {
                Some(view.to_raw(find(
                    view.text(),
                    self.query.as_bytes(),
                    view.offset_of_raw(from) + past,
                    forward,
                )?))
            };
            let in_raw = |needle: &[u8]| {
                find(analysis.file.raw(), needle, from.0 + past, forward).map(RawSpan::from_span)
            };
            let in_wrapper = || (!view.is_raw()).then(|| in_raw(self.query.as_bytes()))?;
            Some((side, hex.as_deref().and_then(in_raw).or_else(as_text).or_else(in_wrapper)?))
        };
        self.found =
            find_on(self.side).or_else(|| scene.comparison().and_then(|_| find_on(self.side.other())));
        let query = visible::excerpt(self.query.as_bytes(), 32);
        match self.found {
            Some((side, span)) => {
                self.jump(side, span.start);
                self.say(format!("Found `{query}`. n and N repeat the search until Esc."));
            }
            None => self.say(format!("`{query}` is not found.")),
        }
    }
}

fn find(text: &[u8], needle: &[u8], from: usize, forward: bool) -> Option<Span> {
    let from = from.min(text.len());
    let before = &text[..text.len().min(from + needle.len() - 1)];
    let at = if forward {
        memmem::find(&text[from..], needle).map(|found| from + found).or_else(|| memmem::find(before, needle))
    } else {
        memmem::rfind(before, needle).or_else(|| Some(from + memmem::rfind(&text[from..], needle)?))
    };
    at.map(|at| Span::sized(at, needle.len()))
}

/// `c2 a0`, `0xc2a0` or `\xc2\xa0`. A lone `ab` or `1234` is text.
fn parse_hex(query: &str) -> Option<Vec<u8>> {
    let is_marked = query.starts_with("0x")
        || query.starts_with("\\x")
        || (query.contains(' ') && query.split_whitespace().all(|pair| pair.len() == 2));
    let digits = query.replace("0x", "").replace("\\x", "").replace(' ', "");
    let digits: Vec<u8> =
        digits.chars().map(|digit| digit.to_digit(16).map(|value| value as u8)).collect::<Option<_>>()?;
    let (pairs, odd) = digits.as_chunks::<2>();
    (is_marked && odd.is_empty() && !pairs.is_empty())
        .then(|| pairs.iter().map(|[high, low]| high << 4 | low).collect())
}
