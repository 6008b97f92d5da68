//! Everything that a broken text holds: its documents, and the text that could not be read as one.

use bytes::Bytes;

use super::Text;
use super::escapes::Escapes;
use super::fitting::Fitting;
use super::leaf::CutWord;
use super::outline::{Builder, Id, Outline, TooLarge};
use crate::diagnose::Contract;
use crate::finding::Edited;
use crate::json::tolerant::{self, Bare, CutIn, is_quoted_key, read_bare};
use crate::json::{Aside, Container, Scalar, Visitor, skip_whitespace, squeezed, string};
use crate::shape::{Candidate, Layout, skip_blank};
use crate::source::Span;

/// Where a document stands, and how far the reader may look.
#[derive(Clone, Copy)]
pub struct Extent {
    pub span: Span,
    pub limit: usize,
    /// `None` if it is too slight to be one.
    pub candidate: Option<Candidate>,
}

impl Extent {
    pub fn within(self, edited: &Edited) -> Self {
        Self {
            span: edited.edited_span(self.span),
            limit: edited.edited_span(Span::at(self.limit)).end,
            ..self
        }
    }
}

/// The documents of a text: the payload, and then its rivals.
pub fn extents(layout: &Layout) -> impl Iterator<Item = Extent> + '_ {
    let found =
        layout.payload().filter(|_| abandoned_attempt(layout).is_none()).into_iter().chain(layout.rivals());
    let found = found.map(|&found| Extent { span: found.span, limit: found.limit, candidate: Some(found) });
    found.chain(layout.payload().is_none().then(|| slight_document(layout.json_text())).flatten())
}

/// The payload, if it broke off and the next document says all of it again. Nothing is lost with it.
pub fn abandoned_attempt(layout: &Layout) -> Option<Span> {
    let (first, text) = (layout.payload().filter(|payload| !payload.valid)?, layout.json_text());
    let mut second =
        squeezed(layout.rivals().next().filter(|second| second.span > first.span)?.span.of(text));
    let attempt = first.span.of(text);
    // An apology for breaking off is read as more of the string in which that happened.
    let apology =
        memchr::memrchr(b'\n', attempt).filter(|&line| tolerant::says_writer_starts_again(&attempt[line..]));
    let attempt = attempt[..apology.unwrap_or(attempt.len())].trim_ascii_end();
    (squeezed(attempt).all(|byte| second.next() == Some(byte)) && second.next().is_some())
        .then_some(first.span)
}

/// A text too slight to be taken for a payload, such as `{na` or `'yes'`, but all one value.
fn slight_document(text: &[u8]) -> Option<Extent> {
    let start = skip_blank(text, 0);
    let end = tolerant::is_value(text, start).then(|| tolerant::read(text, start, 0, &mut ()).span.end)?;
    let is_sentence = text[start].is_ascii_alphanumeric() && text[start..end].contains(&b' ');
    (skip_blank(text, end) == text.len() && !is_sentence).then_some(Extent {
        span: Span::new(start, end),
        limit: text.len(),
        candidate: None,
    })
}

/// The first of several places of one kind.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub count: usize,
    pub first: Span,
}

impl Tally {
    fn add(&mut self, span: Span) {
        self.first = if self.count == 0 { span } else { self.first };
        self.count += 1;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Asides {
    pub comments: Tally,
    pub unclear_comments: Tally,
    pub omissions: Tally,
    pub guesses: Tally,
    /// The key that the text ends in or after.
    pub cut_key: Option<Span>,
    pub bare_texts: Tally,
    pub prose: Tally,
    /// Valid escapes whose backslash may be meant literally.
    pub escapes: Tally,
}

pub struct Document {
    pub root: Id,
    pub cut: Option<CutAt>,
}

#[derive(Clone, Copy)]
pub struct CutAt {
    pub at: usize,
    /// It only seems cut: its closing brackets stand in a comment.
    pub is_by_comment: bool,
}

pub struct Original {
    /// Like everything else here, it is in offsets of the edited text.
    pub(super) outline: Outline,
    pub(super) documents: Vec<Document>,
    pub(super) asides: Asides,
    /// The text with the slips of one reading undone.
    pub(super) edited: Edited,
    pub(super) fitting: Fitting,
    /// Which of the fitting readings that is.
    pub(super) taken: usize,
}

impl Original {
    /// Under the likeliest reading that keeps the contract.
    pub fn read(original: Text, contract: &Contract) -> Result<Self, TooLarge> {
        Self::read_as(original, Fitting::of(original, contract), 0)
    }

    pub(super) fn read_as(original: Text, fitting: Fitting, taken: usize) -> Result<Self, TooLarge> {
        let edited = fitting.fits[taken].reading.applied_to(original.layout.json_bytes());
        let text = edited.text.clone();
        let mut reader = Reader {
            text: &text,
            builder: Builder::new(text.clone()),
            asides: Asides::default(),
            remnants: Vec::new(),
            escapes: text.contains(&b'\\').then(Escapes::default),
        };
        let layout = original.layout;
        let passed_over = layout
            .thinking
            .iter()
            .copied()
            .chain(abandoned_attempt(layout))
            .chain(layout.repeats().map(|repeat| repeat.span));
        let mut covered: Vec<Span> = passed_over.map(|span| edited.edited_span(span)).collect();
        let mut documents = Vec::new();
        for extent in extents(layout) {
            let root = reader.builder.outline.ids().end;
            let (span, cut) = reader.document(extent.within(&edited));
            documents.extend((root < reader.builder.outline.ids().end).then_some(Document { root, cut }));
            covered.push(span);
        }
        if !documents.is_empty() {
            reader.surroundings(covered);
        }
        let Reader { mut builder, mut asides, remnants, escapes, .. } = reader;
        asides.escapes = escapes.map(|escapes| escapes.finish()).unwrap_or_default();
        for Remnant { span, key, parent } in remnants {
            builder.add_remnant(span, key, parent);
        }
        Ok(Self { outline: builder.finish()?, documents, asides, edited, fitting, taken })
    }
}

/// Stray punctuation is damage; anything more may be data.
pub fn may_be_data(junk: &[u8]) -> bool {
    junk.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())
}

struct Remnant {
    span: Span,
    key: Span,
    parent: Option<Id>,
}

struct Reader<'t> {
    text: &'t Bytes,
    builder: Builder,
    asides: Asides,
    remnants: Vec<Remnant>,
    /// `None` if the text has no backslash.
    escapes: Option<Escapes>,
}

impl Reader<'_> {
    /// Returns the document's span and its cut.
    fn document(&mut self, Extent { span, limit, .. }: Extent) -> (Span, Option<CutAt>) {
        let text = self.text;
        let reading = tolerant::read(&text[..limit], span.start, 0, self);
        let Some(cut) = reading.cut else { return (reading.span, None) };
        match cut.inside {
            CutIn::Key(key) => self.asides.cut_key = Some(key),
            CutIn::Word(word) => self.builder.cut_in(word),
            _ => {}
        }
        let end = reading.span.end;
        self.builder.cut_at(end);
        let at = if skip_whitespace(text, end) == text.len() { text.len() } else { end };
        (reading.span, Some(CutAt { at, is_by_comment: cut.comment.is_some() }))
    }

    fn check_escapes(&mut self, token: Span) {
        if let Some(escapes) = &mut self.escapes {
            escapes.check(self.text, token);
        }
    }

    fn remnant(&mut self, span: Span, key: Span) {
        self.remnants.push(Remnant { span, key, parent: self.builder.innermost() });
    }

    /// Looks through what lies between the `taken` spans. A bracket too many or too few leaves
    /// members there, which must not pass for prose.
    fn surroundings(&mut self, mut taken: Vec<Span>) {
        let text = self.text;
        taken.push(Span::at(text.len()));
        taken.sort_unstable();
        let mut at = 0;
        for next in taken {
            let gap = Span::new(at, next.start.max(at));
            let (mut start, first_word) = (gap.start, skip_whitespace(text, at));
            for line in gap.of(text).split_inclusive(|&byte| byte == b'\n') {
                let span = Span::sized(start, line.len()).trimmed(text);
                let follows_json = at > 0 && span.start == first_word;
                let precedes_json = !next.is_empty() && start + line.len() == gap.end;
                let line_text = span.of(text);
                if holds_members(line_text, follows_json, precedes_json) {
                    self.remnant(span, Span::default());
                } else if at > 0 && tolerant::says_text_is_omitted(line_text) {
                    self.asides.omissions.add(span);
                } else if may_be_data(&line_text[skip_blank(line_text, 0)..]) && !is_fence_line(line_text) {
                    self.asides.prose.add(span);
                }
                start += line.len();
            }
            at = at.max(next.end);
        }
    }
}

fn is_last(text: &[u8], span: Span) -> bool {
    skip_whitespace(text, span.end) == text.len()
}

fn is_fence_line(line: &[u8]) -> bool {
    let line = &line[line.iter().take_while(|byte| b"> ".contains(byte)).count()..];
    line.starts_with(b"```") || line.starts_with(b"~~~")
}

/// True if a line outside the documents is a piece of one.
fn holds_members(line: &[u8], follows_json: bool, precedes_json: bool) -> bool {
    let lead = line.iter().take_while(|byte| b" \t,{}[]".contains(byte)).count();
    let has_comma = line[..lead].contains(&b',');
    let goes_on = follows_json && (has_comma || string::opening_quote(line).is_some());
    let is_last_item =
        || matches!(line.last(), Some(b',' | b']' | b'}')) || (has_comma && !line[lead..].contains(&b' '));
    let has_member =
        || memchr::memchr_iter(b',', line).any(|at| is_quoted_key(line, skip_whitespace(line, at + 1)));
    is_quoted_key(line, lead)
        || (goes_on
            && may_be_data(line)
            && (has_member() || tolerant::is_value(line, lead) && is_last_item()))
        || (precedes_json && matches!(line.last(), Some(b':' | b',' | b'[')) && has_member())
}

impl Visitor for Reader<'_> {
    fn open(&mut self, container: Container, at: usize) {
        self.builder.open(container, at);
    }

    fn close(&mut self, end: usize) {
        self.builder.close(end);
    }

    fn key(&mut self, span: Span) {
        self.check_escapes(span);
        self.builder.key(span);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        match (scalar == Scalar::Bare).then(|| read_bare(span.of(self.text))) {
            Some(Bare::Omission) => {
                self.builder.take_key();
                return self.asides.omissions.add(span);
            }
            Some(Bare::Text(_)) if string::opening_quote(span.of(self.text)).is_some() => {}
            Some(Bare::Text(word)) if CutWord::of(word) == CutWord::Other || !is_last(self.text, span) => {
                self.asides.bare_texts.add(span);
            }
            _ => {}
        }
        self.check_escapes(span);
        self.builder.scalar(scalar, span);
    }

    fn aside(&mut self, aside: Aside, span: Span) {
        match aside {
            Aside::Comment => self.asides.comments.add(span),
            Aside::UnclearComment => self.asides.unclear_comments.add(span),
            Aside::Omission => self.asides.omissions.add(span),
            Aside::Guess => self.asides.guesses.add(span),
            Aside::Junk if may_be_data(span.of(self.text)) => self.remnant(span, Span::default()),
            Aside::Junk => {}
            Aside::LoneKey => self.remnant(span, span),
            Aside::MissingValue => match self.builder.take_key() {
                key if key.is_empty() => {}
                key => self.remnant(key, key),
            },
        }
    }
}
