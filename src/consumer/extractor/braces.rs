//! From the first `{` to the last `}`.

use memchr::{memchr, memrchr};

use crate::source::Span;

pub fn take(text: &[u8]) -> Option<Span> {
    let first = memchr(b'{', text)?;
    Some(Span::sized(first, memrchr(b'}', &text[first..])? + 1))
}
