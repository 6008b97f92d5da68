//! What a reading costs: the faults that it leaves, and how far it goes against the writer's layout.

use std::hash::{BuildHasher, Hash};

use bytes::Bytes;
use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::inner_quotes::{InnerQuotes, unescaped};
use crate::finding::{Edit, Edited, Kind};
use crate::json::tolerant::{self, Bare, CutIn, Fault, TolerantScan, peek, read_bare};
use crate::json::{Aside, Container, Scalar, Visitor, strict, string};
use crate::source::Span;

/// A reading must be cheaper than another by this much to rule it out.
pub const MARGIN: u32 = 4;
/// Something that writers often do, such as leaving a quotation unescaped; or one break with the layout.
pub const USUAL: u32 = 4;
/// Less than a slip, so that a text which looks cut stays cut.
const CUT: u32 = 6;
/// One character lost or added.
pub const SLIP: u32 = 10;
/// A fault that no edit mends. One slip explains it clearly better, but two do not.
const HOPELESS: u32 = 16;

/// Faults past this many that need no guess are taken for a habit, and not for the trace of one slip.
const FEW: usize = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    pub faults: u32,
    pub layout: u32,
    pub hopeless: usize,
    /// How many containers a cut leaves open.
    pub left_open: usize,
    /// Equal for readings that give the same value.
    pub print: u64,
}

impl Score {
    pub fn is_cut(self) -> bool {
        self.left_open > 0
    }

    pub fn total(self) -> u32 {
        self.faults + self.layout + if self.is_cut() { CUT } else { 0 }
    }
}

/// A place at which a slip may have come to light.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// In the edited text.
    pub at: usize,
    pub original: Span,
    /// False for the end of a text that is cut.
    pub is_fault: bool,
    /// It costs at least as much as a slip.
    pub is_grave: bool,
    /// The reader chose among several ways to go on.
    pub is_guess: bool,
    pub is_hopeless: bool,
    /// It is a quote inside a string, and has no partner there.
    pub is_unpaired: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub span: Span,
    /// What is open after it.
    pub after: Option<Nesting>,
}

#[derive(Clone, Copy, Debug)]
pub struct Nesting {
    /// Where it opens.
    pub start: usize,
    pub container: Container,
    /// It stands in a container of its own kind, so a bracket could close either.
    pub is_in_its_like: bool,
    /// Where the outermost of those opens.
    pub outermost_like: usize,
}

/// One tolerant read of the document, with some edits made.
pub struct Trial {
    pub edited: Edited,
    pub score: Score,
    /// In text order.
    pub sites: Vec<Site>,
    pub tokens: Vec<Token>,
    /// Where the indentation disagrees with the nesting.
    pub misindented: Vec<usize>,
    /// The value ends, and more than spare brackets is left.
    pub ends_early: bool,
    /// Bytes that the reader went over again to make its guesses.
    pub look_ahead: usize,
}

impl Trial {
    pub fn of<'a>(document: &Bytes, edits: impl IntoIterator<Item = &'a Edit>) -> Self {
        let edited = Edited::new(document, edits);
        let text = &*edited.text;
        let mut follower = Follower::new(&edited);
        let scan = tolerant::read(text, 0, usize::MAX, &mut follower);
        let Follower { tokens, misindented, spacings, oddities, print, quotes, .. } = follower;
        let uneven: u32 =
            spacings.iter().map(|seen| seen.iter().sum::<u32>() - seen.iter().max().unwrap_or(&0)).sum();
        let layout = USUAL * (uneven + oddities + misindented.len() as u32);
        let mut score = Score {
            layout,
            print,
            left_open: scan.cut.as_ref().map_or(0, |cut| cut.open.len().max(1)),
            ..Score::default()
        };

        let mut sites = Vec::new();
        let mut add = |span: Span, cost: u32, kind: Kind| {
            let is_unpaired = kind == Kind::UnescapedQuote && cost >= SLIP;
            let is_guess = is_unpaired || matches!(kind, Kind::MismatchedBracket | Kind::UnclosedString);
            let is_hopeless = cost >= HOPELESS;
            score.faults += cost;
            score.hopeless += usize::from(is_hopeless);
            let original = edited.original_span(Span::sized(span.start, span.len().min(1)));
            sites.push(Site {
                at: span.start,
                original,
                is_fault: true,
                is_grave: cost >= SLIP,
                is_guess,
                is_hopeless,
                is_unpaired,
            });
        };
        let mut raw_controls = 0;
        for fault in &scan.faults {
            raw_controls += u32::from(fault.kind == Kind::ControlCharacter);
            if let Some(cost) = cost_of(fault, text) {
                add(fault.span, cost, fault.kind);
            }
        }
        for (first, inner) in quotes {
            match inner {
                InnerQuotes::None => {}
                InnerQuotes::Text => add(Span::sized(first, 1), USUAL, Kind::UnescapedQuote),
                InnerQuotes::Unpaired(at) => add(Span::sized(at, 1), SLIP, Kind::UnescapedQuote),
                InnerQuotes::SwallowMember(at) => {
                    add(Span::sized(at, 1), SLIP + USUAL, Kind::UnescapedQuote);
                }
            }
        }
        let left = &text[scan.span.end..];
        for (offset, _) in left.iter().enumerate().filter(|(_, byte)| b"}]".contains(byte)) {
            add(Span::sized(scan.span.end + offset, 1), SLIP, Kind::MismatchedBracket);
        }
        let ends_early = scan.cut.is_none() && left.iter().any(|byte| !b"}], \t\r\n".contains(byte));
        score.faults += USUAL * raw_controls;

        sites.sort_by_key(|site| site.at);
        if sites.len() > FEW {
            let first = sites[0].at;
            sites.retain(|site| site.is_guess || site.is_hopeless || site.at == first);
        }
        // A text that ends in a bracket and lacks just one may have lost it further up.
        let lacks_one = scan.cut.is_some_and(|cut| cut.inside == CutIn::Gap && cut.open.len() == 1);
        if lacks_one && matches!(text.last(), Some(b'}' | b']')) {
            let original = Span::at(document.len());
            sites.push(Site {
                at: text.len(),
                original,
                is_fault: false,
                is_grave: false,
                is_guess: false,
                is_hopeless: false,
                is_unpaired: false,
            });
        }
        Self { edited, score, sites, tokens, misindented, ends_early, look_ahead: scan.look_ahead }
    }
}

/// Whether a [`Trial`] would find no site. That is the usual case, and this is several times quicker.
pub fn has_only_harmless_faults(document: &[u8]) -> bool {
    let scan = tolerant::read(document, 0, usize::MAX, &mut ());
    scan.span.end == document.len() && are_harmless(&scan, document)
}

/// The same for a scan of `text` that was already made. False if it did not list every fault.
pub fn are_harmless(scan: &TolerantScan, text: &[u8]) -> bool {
    let is_harmless = |fault: &Fault| {
        matches!(fault.kind, Kind::TrailingComma | Kind::ControlCharacter | Kind::InvalidEscape)
            && cost_of(fault, text).is_none()
    };
    let may_lack_bracket =
        scan.cut.is_some() && matches!(scan.span.of(text).trim_ascii_end().last(), Some(b'}' | b']'));
    scan.faults.len() == scan.fault_count && !may_lack_bracket && scan.faults.iter().all(is_harmless)
}

/// `None` for a habit such as single quotes, which says nothing about where values begin and end.
fn cost_of(fault: &Fault, text: &[u8]) -> Option<u32> {
    let has_lone_quote = || unescaped(text, fault.span, b'"').count() % 2 == 1;
    let is_path = || {
        let before = &text[fault.span.start.saturating_sub(256)..fault.span.end - 1];
        before
            .rsplit(|&byte| byte == b'"')
            .next()
            .is_some_and(|body| matches!(body, [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\', ..]))
    };
    let each = match fault.kind {
        Kind::Syntax | Kind::BadNumber | Kind::MismatchedBracket if fault.fix.is_empty() => HOPELESS,
        Kind::Syntax
        | Kind::BadNumber
        | Kind::MismatchedBracket
        | Kind::UnclosedString
        | Kind::MissingComma => SLIP,
        // `"dir\"` may as well have lost the quote after an escaped one, but not so `"C:\dir\"`.
        Kind::InvalidEscape if fault.span.of(text) == b"\\\"" && !is_path() => SLIP,
        Kind::UnquotedKey | Kind::Comment | Kind::Ellipsis if has_lone_quote() => SLIP,
        Kind::UnquotedKey if fault.span.of(text).iter().any(|byte| b"\" ".contains(byte)) => SLIP,
        _ => return None,
    };
    Some(each * (1 + fault.repeats.min(1 << 16) as u32))
}

struct Level {
    container: Container,
    start: usize,
    outermost_like: usize,
    /// False if the bracket is only assumed, and so tells nothing about the layout.
    is_written: bool,
    /// The indentation of the line that opens it, unless that is the first.
    indent: Option<usize>,
    /// The indentation of its first member that starts a line.
    member_indent: Option<usize>,
    /// Whether its first member starts a line.
    is_block: Option<bool>,
}

/// Follows a read, and counts where the result is not laid out as a writer would.
struct Follower<'t> {
    edited: &'t Edited,
    text: &'t [u8],
    tokens: Vec<Token>,
    open: Vec<Level>,
    line_indent: Option<usize>,
    misindented: Vec<usize>,
    /// After a colon, a comma in an object, a comma in an array and inside a bracket: how often there
    /// is no space, one, more, and a new line.
    spacings: [[u32; 4]; 4],
    /// Repeated or strange keys, and spaces before a comma or colon.
    oddities: u32,
    keys: HashSet<(usize, u64)>,
    awaits_value: bool,
    /// For each string with quotes inside, the first of them.
    quotes: Vec<(usize, InnerQuotes)>,
    print: u64,
}

impl<'t> Follower<'t> {
    fn new(edited: &'t Edited) -> Self {
        Self {
            edited,
            text: &edited.text,
            tokens: Vec::new(),
            open: Vec::new(),
            line_indent: None,
            misindented: Vec::new(),
            spacings: Default::default(),
            oddities: 0,
            keys: HashSet::default(),
            awaits_value: false,
            quotes: Vec::new(),
            print: 0,
        }
    }

    fn fold(&mut self, content: impl Hash) {
        self.print = FixedState::default().hash_one((self.print, content));
    }

    fn is_written(&self, span: Span) -> bool {
        !self.edited.original_span(span).is_empty()
    }

    fn push_token(&mut self, span: Span) {
        let after = self.open.last().map(|&Level { start, container, outermost_like, .. }| Nesting {
            start,
            container,
            is_in_its_like: outermost_like < start,
            outermost_like,
        });
        self.tokens.push(Token { span, after });
    }

    /// Counts the spacing between the last token and `next`.
    fn count_gap(&mut self, next: Span) {
        let Some(&Token { span: last, .. }) = self.tokens.last() else { return };
        if !self.is_written(last) || !self.is_written(next) || last.end > next.start {
            return;
        }
        let gap = &self.text[last.end..next.start];
        let in_array = self.open.last().is_some_and(|level| level.container == Container::Array);
        let is_bracket =
            |span: Span, brackets: &[u8]| matches!(span.of(self.text), [only] if brackets.contains(only));
        let (sort, after) = match gap.trim_ascii() {
            b":" => (0, gap.rsplit(|&byte| byte == b':').next()),
            b"," => (1 + usize::from(in_array), gap.rsplit(|&byte| byte == b',').next()),
            b"" if is_bracket(last, b"{[") || is_bracket(next, b"}]") => (3, Some(gap)),
            _ => return,
        };
        let after = after.unwrap_or_default();
        self.oddities += u32::from(sort < 3 && gap[0] == b' ');
        match after.contains(&b'\n') {
            true if sort == 0 => self.spacings[0][3] += 1,
            true => {}
            false => self.spacings[sort][after.len().min(2)] += 1,
        }
    }

    /// Notes a key, or a value or opening bracket.
    fn begin(&mut self, span: Span) {
        self.count_gap(span);
        let indent = peek::indentation(self.text, span.start);
        self.line_indent = indent.or(self.line_indent);
        let is_written = self.is_written(span);
        let is_member = !std::mem::take(&mut self.awaits_value);
        let Some(level) = self.open.last_mut().filter(|_| is_member) else { return };
        level.is_block.get_or_insert(indent.is_some());
        if let Some(indent) = indent.filter(|_| is_written) {
            let is_too_shallow =
                level.is_written && indent > 0 && level.indent.is_some_and(|outer| indent <= outer);
            if is_too_shallow || *level.member_indent.get_or_insert(indent) != indent {
                self.misindented.push(span.start);
            }
        }
    }

    fn check_quotes(&mut self, token: Span, closed: bool) {
        let body = string::body(self.text, token, closed);
        if let [quote @ (b'"' | b'\''), ..] = *token.of(self.text)
            && let Some(first) = unescaped(self.text, body, quote).next()
        {
            // The partner of a quote may have been cut away.
            let inner = match InnerQuotes::of(self.text, body, quote) {
                InnerQuotes::Unpaired(_) if !closed => InnerQuotes::Text,
                inner => inner,
            };
            self.quotes.push((first, inner));
        }
    }
}

impl Visitor for Follower<'_> {
    fn open(&mut self, container: Container, at: usize) {
        let bracket = Span::sized(at, usize::from(matches!(self.text.get(at), Some(b'{' | b'[' | b'('))));
        self.begin(bracket);
        let is_written = self.is_written(bracket);
        let like = self.open.last().filter(|outer| outer.container == container);
        self.open.push(Level {
            outermost_like: like.map_or(at, |outer| outer.outermost_like),
            container,
            start: at,
            is_written,
            indent: self.line_indent,
            member_indent: None,
            is_block: None,
        });
        self.push_token(bracket);
        self.fold((0_u8, container.closer()));
    }

    fn close(&mut self, end: usize) {
        let last_end = self.tokens.last().map_or(0, |token| token.span.end);
        let bracket = Span::new(end - usize::from(end > last_end), end);
        self.count_gap(bracket);
        let level = self.open.pop();
        self.push_token(bracket);
        self.fold(1_u8);
        self.awaits_value = false;
        let is_written = self.is_written(bracket);
        let Some(level) = level.filter(|level| level.is_written && is_written) else { return };
        let indent = peek::indentation(self.text, bracket.start);
        self.line_indent = indent.or(self.line_indent);
        let is_in_place = match (indent, level.indent) {
            _ if level.is_block.is_some_and(|is_block| is_block != indent.is_some()) => false,
            (Some(indent), Some(outer)) => indent == outer,
            (Some(indent), None) => indent == 0 || level.member_indent.is_none_or(|inner| indent < inner),
            (None, _) => true,
        };
        if !is_in_place {
            self.misindented.push(level.start);
        }
    }

    fn key(&mut self, span: Span) {
        self.begin(span);
        self.push_token(span);
        self.check_quotes(span, true);
        let key = FixedState::default().hash_one(string::text_of(self.text, span, true));
        let object = self.open.last().map_or(0, |level| level.start);
        self.oddities += u32::from(!self.keys.insert((object, key)));
        // No writer names a key `a: 1, b`.
        let after_colon = span.of(self.text).splitn(2, |&byte| byte == b':').nth(1).unwrap_or_default();
        self.oddities += u32::from(
            after_colon
                .split(|&byte| byte == b',')
                .skip(1)
                .any(|word| word.iter().any(u8::is_ascii_alphabetic)),
        );
        self.fold((2_u8, key, self.text[span.start] == b'\\'));
        self.awaits_value = true;
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.begin(span);
        self.push_token(span);
        let spelling = span.of(self.text);
        match (scalar, (scalar == Scalar::Bare).then(|| read_bare(spelling))) {
            (Scalar::String | Scalar::OpenString, _) => {
                self.check_quotes(span, scalar == Scalar::String);
                if spelling.starts_with(b"\\") {
                    self.fold(spelling);
                }
                self.fold((3_u8, &*string::text_of(self.text, span, scalar == Scalar::String)));
            }
            (_, Some(Bare::Text(body))) => self.fold((3_u8, &*string::decode(body))),
            _ => self.fold((4_u8, spelling)),
        }
    }

    fn aside(&mut self, aside: Aside, span: Span) {
        if matches!(aside, Aside::Junk | Aside::LoneKey) {
            self.push_token(span);
            self.fold((5_u8, span.of(self.text)));
        }
    }
}

/// Finds the first guess in a document that is too large to weigh.
pub struct Guesses<'t> {
    text: &'t [u8],
    pub first: Option<Span>,
    /// The coming string has quotes inside.
    has_quote: bool,
}

impl<'t> Guesses<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, first: None, has_quote: false }
    }
}

impl Visitor for Guesses<'_> {
    fn try_container(&mut self, text: &[u8], start: usize) -> Result<usize, strict::Stop> {
        strict::value(text, start, &mut ())
    }

    fn key(&mut self, span: Span) {
        self.scalar(Scalar::String, span);
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        if std::mem::take(&mut self.has_quote)
            && let InnerQuotes::Unpaired(at) | InnerQuotes::SwallowMember(at) =
                InnerQuotes::of(self.text, string::body(self.text, span, scalar == Scalar::String), b'"')
        {
            self.first.get_or_insert(Span::sized(at, 1));
        }
    }

    fn aside(&mut self, aside: Aside, span: Span) {
        match aside {
            Aside::Guess if span.of(self.text) == b"\"" && !peek::is_quoted_key(self.text, span.start) => {
                self.has_quote = true
            }
            Aside::Guess => self.first = self.first.or(Some(span)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{damaged_document, seeded};

    proptest! {
        #![proptest_config(seeded(3000))]

        #[test]
        fn harmless_faults_leave_nothing_to_weigh(text in damaged_document()) {
            let is_harmless = has_only_harmless_faults(&text);
            prop_assert!(!is_harmless || Trial::of(&text.clone().into(), []).sites.is_empty(), "{}", text.escape_ascii());
        }
    }
}
