//! Any object that Node printed, known by how it breaks a long string after each newline.

use memchr::memmem;

use super::Wrapper;
use super::quoted::Quoted;
use crate::json::skip_whitespace;
use crate::source::{View, line_at};
use crate::transcript::attempt::holds_json;
use crate::transcript::{Ending, Found, Part};

pub fn open(view: &View, start: usize) -> Option<Vec<Found>> {
    let text = view.text();
    // Node begins with a bare key, and JSON with a quote.
    let opening = text.get(start..)?.iter().take_while(|byte| b"{[ \r\n\t".contains(byte)).count();
    if opening > 0 && text.get(start + opening) == Some(&b'"') {
        return None;
    }
    let is_break = |plus: usize| {
        matches!(text[..plus], [.., b'\\', b'n', b'\'' | b'"' | b'`'])
            && matches!(text.get(plus + 2), Some(b'\r' | b'\n'))
    };
    memmem::find_iter(text, b" +").find(|&plus| is_break(plus))?;
    let (mut parts, mut at) = (Vec::new(), start);
    while at < text.len() {
        let line = line_at(text, at).0.trimmed(text);
        // Then it is a reply that shows some JavaScript beside its payload.
        if line.of(text).starts_with(b"```")
            || line.of(text).starts_with(b"{\"")
            || line.of(text).starts_with(b"\"")
        {
            return None;
        }
        let name =
            line.of(text).iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        let value =
            line.of(text)[name..].starts_with(b": ").then(|| skip_whitespace(text, line.start + name + 1));
        let quoted = value
            .and_then(|value| Quoted::at(text, value))
            .filter(|quoted| quoted.joined_by == Some(Wrapper::NodeDump));
        at = line_at(text, quoted.as_ref().map_or(at, |quoted| quoted.end)).1;
        let Some(quoted) = quoted else { continue };
        let inner = quoted.decode(view);
        if holds_json(inner.text()) {
            let cut = if quoted.closed { Ending::Unknown } else { Ending::Cut };
            let ending = quoted.clip.map_or(cut, |mark| Ending::Clipped(view.to_raw(mark)));
            let name = Some(line.of(text)[..name.min(60)].into());
            parts.push(Part { ending, name, ..Part::quoted(vec![Wrapper::NodeDump], inner) }.into());
        }
    }
    Some(parts)
}
