//! One strict scan, shared by every dialect.
//!
//! All the parsers agree on strictly valid JSON of ordinary depth and magnitude. So the scan leaves
//! marks as it goes, and a dialect starts from the last mark that lies inside its slice.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytes::Bytes;

use super::text::find_backticks;
use crate::json::ordinary::{COMMON_DEPTH, is_large, may_overflow};
use crate::json::{Container, Scalar, Visitor, number, strict};
use crate::source::{Span, View};

/// The most that a dialect rereads, a single long token aside. Small in tests, to exercise resuming.
const MARK_DISTANCE: usize = if cfg!(test) { 4 } else { 1 << 14 };

/// Shorter scans are repeated rather than kept, so scattered brackets cannot fill the cache.
const WORTH_KEEPING: usize = 256;

/// The start of a value, with the containers that are open around it.
#[derive(Clone, Copy, Debug, Default)]
struct Mark {
    at: usize,
    depth: u32,
    /// One bit for each open container, innermost lowest, set for an object.
    objects: u128,
}

/// Where a dialect takes over.
#[derive(Clone, Debug)]
pub struct Resume {
    pub at: usize,
    /// Outermost first.
    pub open: Vec<Container>,
    /// The whole value ends at `at`. Otherwise a value starts there.
    pub finished: bool,
}

impl Resume {
    pub fn start(at: usize) -> Self {
        Self { at, open: Vec::new(), finished: false }
    }
}

/// The first number of each sort that some parsers cannot hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inexact {
    /// An integer that no double equals.
    pub in_double: Option<Span>,
    /// Such an integer that does not fit 64 bits either.
    pub in_64_bits: Option<Span>,
    /// A number with a fraction or exponent, beyond the largest double.
    pub infinite: Option<Span>,
}

#[derive(Debug, Default)]
pub struct Scan {
    marks: Vec<Mark>,
    /// The end of the value, if it is a container or string that every dialect accepts.
    end: Option<usize>,
    pub inexact: Inexact,
}

impl Scan {
    fn resume(&self, start: usize, limit: usize) -> Resume {
        if let Some(at) = self.end.filter(|&end| end <= limit) {
            return Resume { at, open: Vec::new(), finished: true };
        }
        let usable = &self.marks[..self.marks.partition_point(|mark| mark.at < limit)];
        let Some(mark) = usable.last() else { return Resume::start(start) };
        let container =
            |level| if mark.objects >> level & 1 == 1 { Container::Object } else { Container::Array };
        Resume { at: mark.at, open: (0..mark.depth).rev().map(container).collect(), finished: false }
    }
}

struct Marker<'t> {
    text: &'t [u8],
    scan: Scan,
    here: Mark,
    /// `usize::MAX` once the dialects may disagree.
    next_mark: usize,
}

impl Marker<'_> {
    #[inline(always)]
    fn value_starts(&mut self, at: usize) {
        if at >= self.next_mark {
            self.scan.marks.push(Mark { at, ..self.here });
            self.next_mark = at + MARK_DISTANCE;
        }
    }

    fn large_number(&mut self, span: Span) {
        let spelling = span.of(self.text);
        let inexact = &mut self.scan.inexact;
        let is_integer = number::is_integer(spelling);
        if is_integer && inexact.in_64_bits.is_none() {
            let digits = str::from_utf8(spelling).unwrap_or_default();
            let fits = digits.parse::<i64>().is_ok() || digits.parse::<u64>().is_ok();
            if (!fits || inexact.in_double.is_none()) && format!("{:.0}", double(spelling)) != digits {
                inexact.in_double.get_or_insert(span);
                inexact.in_64_bits = (!fits).then_some(span);
            }
        }
        // Some dialects refuse what is past a double's range, and pydantic any 4,300 digits.
        if spelling.len() > 300 || (may_overflow(spelling) && double(spelling).abs() > 1e308) {
            self.next_mark = usize::MAX;
            if !is_integer && double(spelling).is_infinite() {
                inexact.infinite.get_or_insert(span);
            }
        }
    }
}

pub fn double(spelling: &[u8]) -> f64 {
    str::from_utf8(spelling).ok().and_then(|digits| digits.parse().ok()).unwrap_or(f64::NAN)
}

impl Visitor for Marker<'_> {
    #[inline(always)]
    fn open(&mut self, container: Container, at: usize) {
        self.value_starts(at);
        if self.here.depth == COMMON_DEPTH {
            self.next_mark = usize::MAX;
        }
        self.here.depth = self.here.depth.wrapping_add(1);
        self.here.objects = self.here.objects << 1 | u128::from(container == Container::Object);
    }

    #[inline(always)]
    fn close(&mut self, _end: usize) {
        self.here.depth = self.here.depth.wrapping_sub(1);
        self.here.objects >>= 1;
    }

    #[inline(always)]
    fn scalar(&mut self, scalar: Scalar, span: Span) {
        self.value_starts(span.start);
        if scalar == Scalar::Number && is_large(span.of(self.text)) {
            self.large_number(span);
        }
    }
}

/// A text, and what has been learnt about it.
#[derive(Debug)]
pub struct Scans {
    text: Bytes,
    /// An object or array that is known to be valid and ordinary, and so needs no scan.
    ordinary: Option<Span>,
    kept: Mutex<HashMap<usize, Arc<Scan>>>,
    is_utf8: OnceLock<bool>,
    has_backticks: OnceLock<bool>,
}

impl Scans {
    pub fn new(text: Bytes) -> Self {
        Self::knowing(text, None)
    }

    pub fn knowing(text: Bytes, ordinary: Option<Span>) -> Self {
        Self {
            text,
            ordinary,
            kept: Mutex::default(),
            is_utf8: OnceLock::new(),
            has_backticks: OnceLock::new(),
        }
    }

    fn is_utf8(&self) -> bool {
        *self.is_utf8.get_or_init(|| {
            let known = self.ordinary.unwrap_or_default();
            [&self.text[..known.start], &self.text[known.end..]]
                .iter()
                .all(|part| simdutf8::basic::from_utf8(part).is_ok())
        })
    }

    pub fn bytes(&self) -> &Bytes {
        &self.text
    }

    pub fn whole(&self) -> Slice<'_> {
        Slice { scans: self, span: Span::new(0, self.text.len()) }
    }

    /// Holds the lock while it scans, so that a second thread waits instead of repeating the work.
    fn of_value(&self, start: usize) -> Arc<Scan> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(scan) = kept.get(&start) {
            return Arc::clone(scan);
        }
        let (text, next_mark) = (&self.text[..], start + MARK_DISTANCE);
        let mut marker = Marker { text, scan: Scan::default(), here: Mark::default(), next_mark };
        let result = strict::value(text, start, &mut marker);
        // Dialects differ on where a bare number or keyword ends.
        let is_delimited = matches!(text.get(start), Some(b'{' | b'[' | b'"'));
        marker.scan.end = result.ok().filter(|_| is_delimited && marker.next_mark != usize::MAX);
        let scan = Arc::new(marker.scan);
        if result.unwrap_or_else(|stop| stop.at) >= start + WORTH_KEEPING {
            kept.insert(start, Arc::clone(&scan));
        }
        scan
    }
}

/// The part of a text that a parser is given. Offsets count from the start of the whole text.
#[derive(Clone, Copy)]
pub struct Slice<'a> {
    scans: &'a Scans,
    pub span: Span,
}

impl<'a> Slice<'a> {
    pub fn narrowed(self, span: Span) -> Self {
        Self { span, ..self }
    }

    /// The whole text up to this slice's end, so that offsets need no shifting.
    pub fn text(self) -> &'a [u8] {
        &self.scans.text[..self.span.end]
    }

    pub fn bytes(self) -> &'a [u8] {
        self.span.of(&self.scans.text)
    }

    /// The first NUL ahead of `end`. JSON that is known to be valid has none.
    pub fn nul_before(self, end: usize) -> Option<usize> {
        let known = self.scans.ordinary.filter(|known| known.start <= self.span.start);
        let start = known.map_or(self.span.start, |known| known.end.max(self.span.start)).min(end);
        memchr::memchr(0, &self.scans.text[start..end]).map(|found| start + found)
    }

    /// False if no fence is anywhere in the whole text. Several consumers ask, and a long text is searched once.
    pub fn may_have_fence(self) -> bool {
        const SHORT: usize = 64 << 10;
        let text = &self.scans.text;
        let search = || find_backticks(text, Span::new(0, text.len())).is_some();
        text.len() < SHORT || *self.scans.has_backticks.get_or_init(search)
    }

    /// The whole text, to build a view on.
    pub fn view(self) -> View {
        View::raw(self.scans.text.clone())
    }

    /// The slice's bytes ahead of `at`.
    pub fn before(self, at: usize) -> &'a [u8] {
        Span::new(self.span.start, at).of(self.text())
    }

    /// Skips as much of the value at `start` as every dialect agrees on.
    pub fn resume(self, start: usize) -> (Resume, Inexact) {
        if start >= self.span.end {
            return (Resume::start(start), Inexact::default());
        }
        if let Some(known) =
            self.scans.ordinary.filter(|known| known.start == start && known.end <= self.span.end)
        {
            return (Resume { at: known.end, open: Vec::new(), finished: true }, Inexact::default());
        }
        let scan = self.scans.of_value(start);
        (scan.resume(start, self.span.end), scan.inexact)
    }

    /// The first invalid UTF-8 sequence, and whether it is only cut short by the slice's end.
    pub fn invalid_utf8(self) -> Option<(Span, bool)> {
        // Extractors cut between characters, so one check of the whole text serves every slice.
        if self.scans.is_utf8() {
            return None;
        }
        let error = simdutf8::compat::from_utf8(self.bytes()).err()?;
        let start = self.span.start + error.valid_up_to();
        let end = error.error_len().map_or(self.span.end, |length| start + length);
        Some((Span::new(start, end), error.error_len().is_none()))
    }
}
