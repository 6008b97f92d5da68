//! The first line and the headers of a request or a response.

use memchr::memmem;

use crate::source::{Span, line_at};

const METHODS: [&str; 8] = ["POST ", "GET ", "PUT ", "PATCH ", "DELETE ", "HEAD ", "OPTIONS ", "CONNECT "];

fn is_version(word: &[u8]) -> bool {
    matches!(word.strip_prefix(b"HTTP/"), Some([b'1'..=b'3'] | [b'1'..=b'3', b'.', _]))
}

/// The status code, if `line` is like `HTTP/1.1 200 OK`.
pub fn status(line: &[u8]) -> Option<u16> {
    let mut words = line.starts_with(b"HTTP/").then(|| line.split(|&byte| byte == b' '))?;
    words.next().filter(|word| is_version(word))?;
    str::from_utf8(words.next().filter(|code| code.len() == 3)?).ok()?.parse().ok()
}

/// Whether `line` is like `POST /v1/messages HTTP/1.1`.
pub fn is_request_line(line: &[u8]) -> bool {
    METHODS.iter().any(|method| line.starts_with(method.as_bytes()))
        && line.trim_ascii_end().splitn(3, |&byte| byte == b' ').nth(2).is_some_and(is_version)
}

fn is_header(line: &[u8]) -> bool {
    // HTTP/2's own begin with a colon.
    let line = line.strip_prefix(b":").unwrap_or(line);
    let name = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
    name > 0 && line.get(name).is_none_or(|&byte| byte == b':')
}

pub struct Head<'t> {
    pub first_line: &'t [u8],
    /// `None` for a request.
    pub status: Option<u16>,
    headers: Vec<&'t [u8]>,
    /// Where its body starts.
    pub end: usize,
}

impl<'t> Head<'t> {
    pub fn at(text: &'t [u8], start: usize) -> Option<Self> {
        Self::read(text, start).ok()
    }

    /// An error gives the offset before which no other head starts either, which keeps a search linear.
    fn read(text: &'t [u8], start: usize) -> Result<Self, usize> {
        let opening = Span::sized(start, b"HTTP/1.1 200 OK".len()).of(text);
        let status = status(line_at(opening, 0).0.of(opening));
        if status.is_none() && !METHODS.iter().any(|method| opening.starts_with(method.as_bytes())) {
            return Err(start);
        }
        let (line, mut end) = line_at(text, start);
        let (first_line, mut headers) = (line.of(text), Vec::new());
        if let Some(quote) = memchr::memrchr(b'"', first_line) {
            return Err(start + quote);
        } else if status.is_none() && !is_request_line(first_line) {
            return Err(start);
        }
        while end < text.len() {
            let (line, next) = line_at(text, end);
            match line.of(text) {
                [] => end = next,
                line if is_header(line) => {
                    headers.push(line);
                    end = next;
                    continue;
                }
                // A paste may have lost the blank line.
                [b'{' | b'[', ..] if !headers.is_empty() => {}
                _ => return Err(end),
            }
            break;
        }
        Ok(Self { first_line, status, headers, end })
    }

    /// The first one at or after `from`, and where it starts. curl puts no newline after a body.
    pub fn find(text: &'t [u8], from: usize) -> Option<(usize, Self)> {
        let mut ruled_out = from;
        memmem::find_iter(&text[from..], b"HTTP/").find_map(|found| {
            let version = Some(from + found).filter(|&version| version >= ruled_out)?;
            let start = match text[from..version].strip_suffix(b" ").filter(|_| line_ends_near(text, version))
            {
                Some(before) => {
                    let address = before.iter().rev().position(|&byte| byte == b' ')?;
                    let before = &before[..before.len() - address];
                    from + before.len()
                        - METHODS.iter().find(|method| before.ends_with(method.as_bytes()))?.len()
                }
                None => version,
            };
            let is_inside_line = start > from && text[start - 1] != b'\n';
            ruled_out = match Self::read(text, start) {
                // A sentence may end in `HTTP/1.1 200 OK` too, but no header follows it.
                Ok(head) if is_inside_line && head.headers.is_empty() => head.end,
                Ok(head) => return Some((start, head)),
                Err(offset) => offset,
            };
            None
        })
    }

    /// Empty if there is none.
    pub fn header(&self, name: &str) -> &'t [u8] {
        let value = |line: &&'t [u8]| {
            let (key, rest) = line.split_at_checked(name.len())?;
            rest.strip_prefix(b":").filter(|_| key.eq_ignore_ascii_case(name.as_bytes()))
        };
        self.headers.iter().find_map(value).unwrap_or_default().trim_ascii()
    }

    /// The body as `Content-Length` has it, if the text or the next message bears that out. A client that
    /// decodes a body keeps the old length.
    pub fn measured_body(&self, text: &[u8]) -> Option<Span> {
        let length: usize = str::from_utf8(self.header("content-length")).ok()?.parse().ok()?;
        let end = self.end.checked_add(length).filter(|&end| end <= text.len())?;
        let next = crate::json::skip_whitespace(text, end);
        (next < text.len() && Head::at(text, next).is_some() || end == text.len())
            .then(|| Span::new(self.end, end))
    }
}

/// Whether the version at `at` ends its line, as a request's does.
fn line_ends_near(text: &[u8], at: usize) -> bool {
    text[at..].iter().take(b"HTTP/1.1 \r\n".len()).any(|&byte| byte == b'\n')
}
