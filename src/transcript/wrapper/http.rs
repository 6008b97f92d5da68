//! The headers that `curl -i` prints in front of a body.

use super::Wrapper;
use super::literal::{Literal, Members};
use crate::json::skip_whitespace;
use crate::source::{Span, View, line_at, visible};
use crate::transcript::api::{self, ApiForm, Reply};
use crate::transcript::{Ending, Found, Part, Role, Speaker};

/// The status code, if `line` is like `HTTP/1.1 200 OK`.
fn status(line: &[u8]) -> Option<u16> {
    let mut words = line.strip_prefix(b"HTTP/")?.split(|&byte| byte == b' ');
    words.next().filter(|version| matches!(version, [b'1'..=b'3'] | [b'1'..=b'3', b'.', _]))?;
    str::from_utf8(words.next().filter(|code| code.len() == 3)?).ok()?.parse().ok()
}

fn is_header(line: &[u8]) -> bool {
    let name = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte)).count();
    name > 0 && line.get(name).is_none_or(|&byte| byte == b':')
}

pub fn open(view: &View, start: usize) -> Option<Vec<Found>> {
    let text = view.text();
    let (mut at, mut last) = (start, None);
    // A proxy, a redirect or `100 Continue` each add a block of headers.
    while text[at..].starts_with(b"HTTP/") {
        let (line, next) = line_at(text, at);
        let Some(code) = status(line.of(text)) else { break };
        (at, last) = (next, Some((code, line)));
        while at < text.len() {
            let (line, next) = line_at(text, at);
            if !line.is_empty() && !is_header(line.of(text)) {
                return None;
            }
            at = next;
            if line.is_empty() {
                break;
            }
        }
    }
    let (code, status_line) = last?;
    let mut part = Part::quoted(vec![Wrapper::Http], view.slice(Span::new(at, text.len())));
    if code >= 400 {
        part.ending = Ending::Error(visible::excerpt(status_line.of(text).trim_ascii_end(), 60));
        if let Some(parts) = open_error(&part) {
            return Some(vec![Found::Message(parts)]);
        }
    }
    Some(vec![part.into()])
}

/// Under a failing status, any JSON is an error's description and must not pass as a reply.
fn open_error(body: &Part) -> Option<Vec<Part>> {
    let text = body.view.text();
    let literal = Literal::read(text, skip_whitespace(text, 0));
    let root = literal.tree.root()?;
    let parts = ApiForm::of(root).map(|form| api::open_value(&body.view, root, form)).unwrap_or_else(|| {
        let mut reply = Reply::new(&body.view, Speaker::Model);
        reply.fail(root.member("detail").unwrap_or(root));
        reply.finish()
    });
    let with_status = |mut part: Part| {
        if let (Ending::Error(message), Ending::Error(status)) = (&part.ending, &body.ending) {
            part.ending = Ending::Error(format!("{status}; {message}"));
        }
        part.put_inside(body);
        Part { role: Role::Text, ..part }
    };
    Some(parts.into_iter().map(with_status).collect())
}
