//! LangChain's `JsonOutputParser`. It repairs as it parses, even when not streaming.
//!
//! The original retries prefix after prefix. One walk finds the same prefix: the last point at
//! which a value ends, or a container opens, with exactly the owed brackets open.

use std::borrow::Cow;

use memchr::{memchr, memmem};

use crate::consumer::parser::python::{self, Python};
use crate::consumer::parser::walk::{self, Fault};
use crate::consumer::scan::{Resume, Scans, Slice};
use crate::consumer::text::{find_backticks, is_space, past_json_opener, quoted, skip, strip};
use crate::consumer::{Attempt, Departure, Parser, Rejection, Returned};
use crate::json::{Container, Scalar, Visitor, skip_whitespace, strict, string};
use crate::source::{Span, counted};

const HELP: &str = "For troubleshooting, visit: https://docs.langchain.com/oss/python/langchain/errors/OUTPUT_PARSING_FAILURE ";

pub fn run(whole: Slice) -> Attempt {
    let text = whole.text();
    let reply = strip(text, whole.span, is_space);
    let patched = with_action_inputs_escaped(text).map(|copy| Scans::new(copy.into()));
    let source = patched.as_ref().map_or(whole, Scans::whole);
    let attempt = |span| {
        let slice = source.narrowed(strip(text, span, |mark| matches!(mark, ' ' | '\t' | '\r' | '\n' | '`')));
        (slice, parse_partial(slice))
    };
    let (mut slice, mut result) = attempt(reply);
    // The closing fence is never looked for.
    if result.as_ref().is_err_and(|fault| fault.needs_position)
        && let Some(opener) = find_backticks(text, reply)
    {
        (slice, result) = attempt(Span::new(past_json_opener(text, opener), reply.end));
    }
    let answer = result.map_err(|fault| {
        let rejection = python::reject(slice, &fault);
        if !fault.needs_position {
            return rejection;
        }
        let message = format!("Invalid json output: {}\n{HELP}", quoted(reply.of(text)));
        Rejection { message, inner: Some(rejection.message), ..rejection }
    });
    (Some(slice.span), answer)
}

/// LangChain escapes raw line breaks and tabs in the value of `"action_input"`. Its parser allows
/// them anyway, so this matters only after a backslash, where a letter keeps the offsets as they are.
fn with_action_inputs_escaped(text: &[u8]) -> Option<Vec<u8>> {
    const KEY: &[u8] = b"\"action_input\":";
    let mut copy: Option<Vec<u8>> = None;
    for key in memmem::find_iter(text, KEY) {
        let quote = skip(text, key + KEY.len(), is_space);
        let Some(rest) = text[quote..].strip_prefix(b"\"") else { continue };
        let value = &rest[..memchr(b'"', rest).unwrap_or(0)];
        for (index, pair) in value.windows(2).enumerate() {
            if matches!(pair, [b'\\', b'\n' | b'\r' | b'\t']) {
                copy.get_or_insert_with(|| text.to_vec())[quote + index + 2] = b'n';
            }
        }
    }
    copy
}

fn parse_partial(slice: Slice) -> Result<Returned, Fault> {
    let fault = match Python::LENIENT.loads(slice) {
        Ok((returned, inexact)) => return Ok(Parser::Python311.converted(slice, returned, inexact)),
        Err(fault) if fault.needs_position => fault,
        Err(uncaught) => return Err(uncaught),
    };
    let owed = match owed_at_end(slice) {
        Ok(owed) => owed,
        Err(at) => {
            return Ok(Returned::changed(
                Span::at(at),
                Departure::at(at, "None, at a closing bracket that matches nothing"),
            ));
        }
    };
    let start = skip_whitespace(slice.text(), slice.span.start);
    let (resume, inexact) = slice.resume(start);
    // The shared scan skips the points before its mark, which matter only if none comes after.
    // All of them lie inside a bracket.
    let skipped = resume.at > start && !owed.brackets.is_empty();
    let (end, closes_string) = longest_prefix(slice, resume, &owed)
        .or_else(|| skipped.then(|| longest_prefix(slice, Resume::start(start), &owed)).flatten())
        .ok_or(fault)?;
    // The appended brackets may be just those that the text itself goes on with.
    let own_closers = owed.brackets.iter().rev().try_fold(end, |at, container| {
        let closer = skip_whitespace(slice.text(), at);
        (slice.text().get(closer) == Some(&container.closer())).then_some(closer + 1)
    });
    if let Some(end) = own_closers.filter(|_| !closes_string) {
        return Ok(Parser::Python311.converted(slice, Returned::exactly(Span::new(start, end)), inexact));
    }
    let value = Span::new(start, end);
    let added = match (closes_string, owed.brackets.len()) {
        (false, count) => counted(count, "bracket"),
        (true, 0) => "a string".into(),
        (true, count) => format!("a string and {}", counted(count, "bracket")),
    };
    let dropped = match slice.span.end - value.end {
        0 => String::new(),
        length => format!("dropping {} and ", counted(length, "byte")),
    };
    Ok(Returned::changed(
        value,
        Departure::at(value.end, format!("a value it completed by {dropped}closing {added}")),
    ))
}

/// What is open at the end of the text, prose included.
struct Owed {
    brackets: Vec<Container>,
    /// For an open string, where its closing quote would go: a dangling backslash is dropped.
    quote_at: Option<usize>,
}

/// Fails at a closer that does not match.
fn owed_at_end(slice: Slice) -> Result<Owed, usize> {
    let text = slice.text();
    let mut brackets = Vec::new();
    let (mut at, mut next_leap) = (slice.span.start, 0);
    while let Some(&byte) = text.get(at) {
        match (byte, walk::opener_at(text, at)) {
            (_, Some(container)) => {
                // Valid JSON balances, so what the shared scan has covered can be skipped.
                let resume = brackets.is_empty().then(|| slice.resume(at).0).filter(|resume| resume.at > at);
                if let Some(resume) = resume {
                    (brackets, at) = (resume.open, resume.at);
                    continue;
                }
                if at >= next_leap && !brackets.is_empty() {
                    match strict::value(text, at, &mut ()) {
                        Ok(end) => {
                            at = end;
                            continue;
                        }
                        Err(stop) => next_leap = stop.at,
                    }
                }
                brackets.push(container);
            }
            (b'}' | b']', _) if brackets.pop().is_none_or(|open| open.closer() != byte) => return Err(at),
            (b'"', _) => match closing_quote(text, at) {
                Ok(close) => at = close,
                Err(end) => return Ok(Owed { brackets, quote_at: Some(end) }),
            },
            _ => {}
        }
        at += 1;
    }
    Ok(Owed { brackets, quote_at: None })
}

fn closing_quote(text: &[u8], open: usize) -> Result<usize, usize> {
    let mut at = open + 1;
    loop {
        at = string::skip_plain(text, at);
        match text[at..] {
            [b'"', ..] => return Ok(at),
            [] | [b'\\'] => return Err(at),
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
}

/// The end of the longest prefix that parses with the owed brackets appended, and whether it ends in
/// the quote that closes an open string.
fn longest_prefix(slice: Slice, from: Resume, owed: &Owed) -> Option<(usize, bool)> {
    if from.finished {
        return owed.brackets.is_empty().then_some((from.at, false));
    }
    let rest = &slice.text()[from.at..];
    let completed = match owed.quote_at {
        Some(at) => Cow::Owned([&rest[..at.saturating_sub(from.at)], b"\""].concat()),
        None => Cow::Borrowed(rest),
    };
    let mut points = Points { owed: &owed.brackets, depth: 0, agreeing: 0, last: None };
    from.open.iter().for_each(|&container| points.enter(container));
    let offset = from.at;
    // Where the walk fails does not matter, only the points that it passed.
    let _ = walk::value(&mut { Python::LENIENT }, &completed, Resume { at: 0, ..from }, &mut points);
    let closes_string = owed.quote_at.is_some() && points.last == Some(completed.len());
    Some((offset + points.last? - usize::from(closes_string), closes_string))
}

/// Notes the last point at which exactly the owed brackets are open.
struct Points<'a> {
    owed: &'a [Container],
    depth: usize,
    /// How many of the outermost open containers are the owed ones.
    agreeing: usize,
    last: Option<usize>,
}

impl Points<'_> {
    fn enter(&mut self, container: Container) {
        self.agreeing +=
            usize::from(self.agreeing == self.depth && self.owed.get(self.depth) == Some(&container));
        self.depth += 1;
    }

    fn pass(&mut self, at: usize) {
        if self.depth == self.owed.len() && self.agreeing == self.depth {
            self.last = Some(at);
        }
    }
}

impl Visitor for Points<'_> {
    fn open(&mut self, container: Container, at: usize) {
        self.enter(container);
        self.pass(at + 1);
    }

    fn close(&mut self, end: usize) {
        self.depth -= 1;
        self.agreeing = self.agreeing.min(self.depth);
        self.pass(end);
    }

    fn scalar(&mut self, _scalar: Scalar, span: Span) {
        self.pass(span.end);
    }
}
