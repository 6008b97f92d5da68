//! Messages with holes in them, such as `invalid character '%c' after top-level value`.
//!
//! | hole | takes |
//! |---|---|
//! | `%c` | what the parser found: a character or a token |
//! | `%f` | the name of a field |
//! | `%_` | any words |
//! | `%$` | nothing, at the end of a line |

use memchr::{memchr, memmem};

use crate::source::Span;

/// A hole takes at most this many bytes.
const HOLE: usize = 300;
/// A template is tried at this many places, from the end of the text.
const PLACES: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub span: Span,
    pub found: Option<Span>,
    pub field: Option<Span>,
}

/// Where `template` fits, last place first. It must begin with words.
pub fn hits<'t>(text: &'t [u8], template: &'static str) -> impl Iterator<Item = Hit> + 't {
    let head = template.split('%').next().unwrap_or(template);
    memmem::rfind_iter(text, head).take(PLACES).filter_map(move |start| {
        let mut hit = Hit { span: Span::sized(start, head.len()), found: None, field: None };
        for piece in template.split('%').skip(1) {
            let ((hole, words), at) = (piece.split_at(1), hit.span.end);
            let rest = &text[at..text.len().min(at + HOLE)];
            let line = memchr(b'\n', rest).unwrap_or(rest.len());
            let length = match hole {
                "$" => rest[..line].trim_ascii().is_empty().then_some(0)?,
                _ if words.is_empty() => line,
                // What was found may itself be a quote or a line break.
                "c" => 1 + memmem::find(rest.get(1..)?, words.as_bytes()).filter(|&end| end < line.max(1))?,
                _ => memmem::find(rest, words.as_bytes()).filter(|&end| end <= line)?,
            };
            match hole {
                "c" => hit.found = Some(Span::sized(at, length)),
                "f" => hit.field = Some(Span::sized(at, length)),
                _ => {}
            }
            hit.span.end = at + length + words.len();
        }
        Some(hit)
    })
}

pub fn fits(text: &[u8], template: &'static str) -> bool {
    hits(text, template).next().is_some()
}
