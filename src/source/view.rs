use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::{RawOffset, RawSpan, Span};

/// Text to analyse, with a map from each of its bytes back to the raw file.
///
/// Views nest: each is built from pieces of its parent. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct View {
    text: Bytes,
    mapping: Option<Arc<Mapping>>,
}

#[derive(Debug)]
struct Mapping {
    parent: View,
    runs: Runs,
    /// Where the text ends in the parent, such as the closing quote of a string.
    end: usize,
}

/// The character of the escape whose backslash is at an offset, and the offset past it.
pub type EscapeReader = fn(&[u8], usize) -> Option<(char, usize)>;

#[derive(Debug)]
enum Runs {
    One([Run; 1]),
    Many(Vec<Run>),
    /// Mapping a string costs more than judging it, and most are never asked where a byte came from.
    OnDemand {
        start: usize,
        escape: EscapeReader,
        runs: OnceLock<Vec<Run>>,
    },
    /// The whole text stands for these bytes of the raw file.
    Packed(Span),
}

impl Mapping {
    fn runs(&self) -> &[Run] {
        match &self.runs {
            Runs::One(run) => run,
            Runs::Many(runs) => runs,
            Runs::Packed(_) => &[],
            Runs::OnDemand { start, escape, runs } => {
                runs.get_or_init(|| runs_of_string(&self.parent.text()[..self.end], *start, *escape))
            }
        }
    }
}

/// A run for each escape from `start` on, and one for each stretch between them.
fn runs_of_string(text: &[u8], start: usize, escape: EscapeReader) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::with_capacity(((text.len() - start) / 4).min(1024));
    let (mut at, mut from) = (0, start);
    while from < text.len() {
        let (text_unit, parent_unit, count) = match text[from..] {
            [b'\\', b'"' | b'n', ..] => (1, 2, 1),
            [b'\\', ..] => {
                escape(text, from).map_or((1, 1, 1), |(letter, end)| (letter.len_utf8(), end - from, 1))
            }
            _ => (1, 1, memchr::memchr(b'\\', &text[from..]).unwrap_or(text.len() - from)),
        };
        let run = Run { at, from, text_unit: text_unit as u32, parent_unit: parent_unit as u32 };
        if runs
            .last()
            .is_none_or(|last| (last.text_unit, last.parent_unit) != (run.text_unit, run.parent_unit))
        {
            runs.push(run);
        }
        (at, from) = (at + count * text_unit, from + count * parent_unit);
    }
    runs
}

/// From `at` to the next run, every `text_unit` bytes stand for `parent_unit` bytes of the parent.
#[derive(Clone, Copy, Debug)]
struct Run {
    at: usize,
    from: usize,
    text_unit: u32,
    parent_unit: u32,
}

impl Run {
    /// The parent's bytes for the unit that holds `offset`.
    fn unit(self, offset: usize) -> Span {
        let index = (offset - self.at) / self.text_unit as usize;
        Span::sized(self.from + index * self.parent_unit as usize, self.parent_unit as usize)
    }
}

impl View {
    /// The raw file itself.
    pub fn raw(text: impl Into<Bytes>) -> Self {
        Self { text: text.into(), mapping: None }
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn bytes(&self) -> &Bytes {
        &self.text
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn is_raw(&self) -> bool {
        self.mapping.is_none()
    }

    /// A part of this view, without copying.
    pub fn slice(&self, span: Span) -> Self {
        let span = Span::new(span.start.min(self.len()), span.end.min(self.len()));
        let run = Run { at: 0, from: span.start, text_unit: 1, parent_unit: 1 };
        let mapping = Mapping { parent: self.clone(), runs: Runs::One([run]), end: span.end };
        Self { text: self.text.slice(span.start..span.end), mapping: Some(Arc::new(mapping)) }
    }

    /// The `text` that `span` spells with backslashes. They are read again only if an offset is ever mapped.
    pub fn decoded(&self, span: Span, text: Vec<u8>, escape: EscapeReader) -> Self {
        let runs = Runs::OnDemand { start: span.start, escape, runs: OnceLock::new() };
        Self {
            text: text.into(),
            mapping: Some(Arc::new(Mapping { parent: self.clone(), runs, end: span.end })),
        }
    }

    /// The `text` that `span` holds compressed, or in base64.
    pub fn unpacked(&self, span: Span, text: Bytes) -> Self {
        let runs = Runs::Packed(self.to_raw(span).as_span());
        Self { text, mapping: Some(Arc::new(Mapping { parent: self.clone(), runs, end: span.end })) }
    }

    /// Whether it is, or lies in, a text that [`Self::unpacked`] gave.
    pub fn is_unpacked(&self) -> bool {
        self.mapping
            .as_ref()
            .is_some_and(|mapping| matches!(mapping.runs, Runs::Packed(_)) || mapping.parent.is_unpacked())
    }

    /// The raw file and the place of `offset` in it, if this is that file read as Windows-1252. Else itself.
    pub fn before_code_page(&self, offset: usize) -> (Self, usize) {
        // UTF-16 may grow too, but none of its characters is one byte long.
        let is_code_page = |mapping: &&Arc<Mapping>| {
            mapping.parent.is_raw()
                && mapping.parent.len() < self.len()
                && mapping.runs().iter().any(|run| run.parent_unit == 1)
        };
        match self.mapping.as_ref().filter(is_code_page) {
            Some(mapping) => (mapping.parent.clone(), self.raw_offset(offset).0),
            None => (self.clone(), offset),
        }
    }

    /// The range of the raw file that covers `span`. An empty span stays empty.
    pub fn to_raw(&self, span: Span) -> RawSpan {
        let Some(mapping) = &self.mapping else { return RawSpan::from_span(span) };
        if let Runs::Packed(packed) = mapping.runs {
            return RawSpan {
                start: RawOffset::in_body(packed, span.start),
                end: RawOffset::in_body(packed, span.end),
            };
        }
        let unit = |offset: usize| {
            let index = mapping.runs().partition_point(|run| run.at <= offset);
            match index.checked_sub(1) {
                Some(index) if offset < self.len() => mapping.runs()[index].unit(offset),
                _ => Span::at(mapping.end),
            }
        };
        let start = unit(span.start).start;
        let end = if span.is_empty() { start } else { unit(span.end - 1).end.max(start) };
        mapping.parent.to_raw(Span::new(start, end))
    }

    pub fn raw_offset(&self, offset: usize) -> RawOffset {
        self.to_raw(Span::at(offset)).start
    }

    /// The first byte of this view that comes from raw byte `raw` or a later one.
    pub fn offset_of_raw(&self, raw: RawOffset) -> usize {
        let Some(mapping) = &self.mapping else { return raw.0.min(self.len()) };
        if let Runs::Packed(packed) = mapping.runs {
            let inside = raw.offset_in_body().filter(|_| raw.0 == packed.start);
            return inside.unwrap_or(if raw.0 < packed.end { 0 } else { usize::MAX }).min(self.len());
        }
        let offset = mapping.parent.offset_of_raw(raw);
        let after = mapping.runs().partition_point(|run| run.from <= offset);
        let Some(run) = after.checked_sub(1).map(|index| mapping.runs()[index]) else { return 0 };
        let run_end = mapping.runs().get(after).map_or(self.len(), |next| next.at);
        let units = (offset - run.from) / (run.parent_unit as usize).max(1);
        (run.at + units * run.text_unit as usize).min(run_end)
    }

    /// The part of this view that comes from the raw range `raw`.
    pub fn span_of_raw(&self, raw: RawSpan) -> Span {
        let start = self.offset_of_raw(raw.start);
        Span::new(start, self.offset_of_raw(raw.end).max(start))
    }
}

/// Builds a view from pieces of a parent. Spans are the parent's and must come in order.
pub struct ViewBuilder {
    parent: View,
    text: Vec<u8>,
    runs: Vec<Run>,
    end: usize,
}

impl ViewBuilder {
    pub fn new(parent: &View) -> Self {
        Self { parent: parent.clone(), text: Vec::new(), runs: Vec::new(), end: 0 }
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Appends the parent's bytes as they are.
    pub fn copy(&mut self, span: Span) {
        self.note(span, span.len(), (1, 1));
        self.text.extend_from_slice(span.of(self.parent.text()));
    }

    /// Appends `text`, which as a whole stands for `span`: a decoded escape or character.
    pub fn put(&mut self, span: Span, text: &[u8]) {
        let unit = |length| u32::try_from(length).unwrap_or(u32::MAX);
        self.note(span, text.len(), (unit(text.len()), unit(span.len())));
        self.text.extend_from_slice(text);
    }

    fn note(&mut self, span: Span, length: usize, (text_unit, parent_unit): (u32, u32)) {
        self.end = span.end;
        let at = self.text.len();
        let continues = self.runs.last().is_some_and(|last| {
            (last.text_unit, last.parent_unit) == (text_unit, parent_unit)
                && last.unit(at).start == span.start
        });
        if length > 0 && !continues {
            self.runs.push(Run { at, from: span.start, text_unit, parent_unit });
        }
    }

    /// The text's end maps to the end of the last piece given, even an empty one.
    pub fn finish(self) -> View {
        let mapping = Mapping { parent: self.parent, runs: Runs::Many(self.runs), end: self.end };
        View { text: self.text.into(), mapping: Some(Arc::new(mapping)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_views_map_both_ways() {
        let outer = View::raw(&br#"x = "a\u00a0b" + "c""#[..]).slice(Span::new(4, 20));
        let mut builder = ViewBuilder::new(&outer);
        builder.copy(Span::new(1, 2));
        builder.put(Span::new(2, 8), "\u{a0}".as_bytes());
        builder.copy(Span::new(8, 9));
        builder.copy(Span::new(14, 15));
        let view = builder.finish();
        assert_eq!(view.text(), "a\u{a0}bc".as_bytes());
        assert_eq!(view.to_raw(Span::new(1, 3)).as_span(), Span::new(6, 12));
        assert_eq!(view.to_raw(Span::new(3, 5)).as_span(), Span::new(12, 19));
        assert_eq!(view.to_raw(Span::at(5)).as_span(), Span::at(19));
        assert_eq!([0, 8, 12, 15, 99].map(|raw| view.offset_of_raw(RawOffset::at(raw))), [0, 1, 3, 4, 5]);
    }
}
