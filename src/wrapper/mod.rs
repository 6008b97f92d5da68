//! API responses, streams, log lines and records, opened into views.
//!
//! 1. [`gunzip`] the file; what comes out counts as the raw file.
//! 2. [`open`] its decoded text. `None` means that the text is the transcript itself.
//! 3. Analyse the view of one [`Part`], by default [`Opened::default`], and pass the findings through
//!    [`Part::explain`], which adds what the wrapper knows about how the text ended.

mod api;
mod docker;
mod dump;
mod ending;
mod escaped;
mod fields;
mod gzip;
mod http;
mod literal;
mod log;
mod part;
mod quoted;
mod stamp;
mod stream;
#[cfg(test)]
mod tests;
mod trace;

pub use ending::Ending;
pub use fields::{follow, infer_text_field, read_record};
pub use gzip::{Gunzipped, gunzip, is_gzip};
pub use part::{Opened, Part, Role, Wrapper, most_telling};
pub use quoted::plain_text;
pub use trace::open_field;

use crate::json::skip_whitespace;
use crate::source::{BOM, View, grouped, line_at};

/// Wrappers inside this many others stay closed.
pub const MAX_NESTING: usize = 8;
/// A file opens into at most this many parts.
pub const MAX_PARTS: usize = 10_000;
/// A wrapper must show itself in this many leading bytes, so that a large document costs no scan.
const HEAD: usize = 64 << 10;

/// Opens the wrappers around a text, or returns `None` if it has none.
pub fn open(view: &View) -> Option<Opened> {
    let parts = match open_once(view) {
        Some(parts) => parts,
        None => vec![escaped::open(view)?],
    };
    Some(open_nested(parts))
}

/// False if a field's text is surely the transcript itself. Much quicker than opening it.
pub fn might_nest(text: &[u8]) -> bool {
    let start = skip_whitespace(text, 0);
    match text.get(start) {
        None | Some(b'`') => false,
        Some(b'{') if !api::has_telltale(head(text, start)) => false,
        Some(_) => open_once(&View::raw(text.to_vec())).is_some(),
    }
}

/// Opens an API's response or stream, and nothing inside it.
pub fn open_response(view: &View) -> Option<Vec<Part>> {
    let text = view.text();
    let start = skip_whitespace(text, if text.starts_with(BOM) { BOM.len() } else { 0 });
    stream::open(view, start).or_else(|| api::open(view, start))
}

/// Opens one layer.
fn open_once(view: &View) -> Option<Vec<Part>> {
    let text = view.text();
    let start = skip_whitespace(text, if text.starts_with(BOM) { BOM.len() } else { 0 });
    http::open(view, start)
        .or_else(|| stream::open(view, start))
        .or_else(|| api::open(view, start))
        .or_else(|| docker::open(view, start))
        .or_else(|| trace::open(view, start))
        .or_else(|| log::open(view, start).filter(|parts| !parts.is_empty()))
        .or_else(|| dump::open(view, start))
        .filter(|parts| !parts.is_empty())
}

/// Opens each part further, in text order, until only transcripts remain.
fn open_nested(mut pending: Vec<Part>) -> Opened {
    let (mut parts, mut limits) = (Vec::new(), Vec::new());
    let mut too_deep = false;
    pending.reverse();
    while parts.len() < MAX_PARTS {
        let Some(part) = pending.pop() else { break };
        // What a model wrote is evidence, however much it looks like a log. Only a proxy's
        // response inside a response is opened further.
        let inner = if part.role == Role::Quoted {
            open_once(&part.view)
        } else {
            api::open(&part.view, skip_whitespace(part.view.text(), 0))
        };
        match inner {
            Some(inner) if part.wrappers.len() < MAX_NESTING && !inner.is_empty() => {
                pending.extend(inner.into_iter().rev().map(|inner| inner.inside(&part)));
            }
            inner => {
                too_deep |= inner.is_some();
                parts.push(part);
            }
        }
    }
    if too_deep {
        limits.push(format!("wrappers nested more than {MAX_NESTING} deep stay closed"));
    }
    if !pending.is_empty() {
        limits.push(format!("only the first {} parts are opened", grouped(MAX_PARTS)));
    }
    Opened::new(parts, limits)
}

/// `text` as far as a wrapper that begins at `start` has to show itself.
fn head(text: &[u8], start: usize) -> &[u8] {
    &text[..text.len().min(start + HEAD)]
}

/// Whether a text seems meant to hold JSON: a fence, an object with a key, or a leading array.
fn holds_json(text: &[u8]) -> bool {
    // The text may still be escaped, once or several times.
    let after = |at: usize| {
        let mut rest = &text[at + 1..];
        while let [b'\\', b'n' | b'r' | b't', more @ ..] | [b'\\' | b' ' | b'\n' | b'\r' | b'\t', more @ ..] =
            rest
        {
            rest = more;
        }
        rest
    };
    let starts_with_key = |rest: &[u8]| {
        let word = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        crate::json::string::opening_quote(rest).is_some() || (word > 0 && rest[word..].starts_with(b": "))
    };
    let start = skip_whitespace(text, 0);
    let is_array = text.get(start) == Some(&b'[') && {
        let rest = after(start);
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        matches!(rest, [b'"' | b'{' | b'[', ..]) || (digits > 0 && rest.get(digits) == Some(&b','))
    };
    is_array
        || memchr::memchr_iter(b'{', text).any(|brace| starts_with_key(after(brace)))
        || memchr::memmem::find(text, b"```").is_some()
}
