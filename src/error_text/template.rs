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

/// A template is tried at this many places, from the end of the text.
const PLACES: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub span: Span,
    pub found: Option<Span>,
    pub field: Option<Span>,
}

fn head_of(template: &str) -> &str {
    template.split('%').next().unwrap_or(template)
}

/// Any text that `template` fits has this word, however it is quoted.
pub fn longest_word(template: &str) -> &str {
    let pieces = template.split('%').enumerate().map(|(index, piece)| &piece[index.min(1)..]);
    let words = pieces.flat_map(|piece| piece.split(|letter: char| !letter.is_ascii_alphabetic()));
    words.max_by_key(|word| word.len()).unwrap_or_default()
}

/// Whether more places begin like `template` than are tried.
pub fn has_untried_places(text: &[u8], template: &str) -> bool {
    memmem::find_iter(text, head_of(template)).nth(PLACES).is_some()
}

/// Where `template` fits, last place first. It must begin with words.
pub fn hits<'t>(text: &'t [u8], template: &'static str) -> impl Iterator<Item = Hit> + 't {
    let head = head_of(template);
    memmem::rfind_iter(text, head).take(PLACES).filter_map(move |start| {
        let mut hit = Hit { span: Span::sized(start, head.len()), found: None, field: None };
        for piece in template.split('%').skip(1) {
            let ((hole, words), at) = (piece.split_at(1), hit.span.end);
            let line = memchr(b'\n', &text[at..]).unwrap_or(text.len() - at);
            let rest = Span::sized(at, line + 1 + words.len()).of(text);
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
