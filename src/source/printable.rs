use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::Serialize;

use super::visible;

/// One line that cannot act on a terminal. The only way to make one is to escape, with `from`.
///
/// Escaping twice changes nothing, so a sentence may be put together with `format!` and then converted.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Printable(String);

impl From<&[u8]> for Printable {
    fn from(bytes: &[u8]) -> Self {
        Self(visible::line(bytes))
    }
}

impl From<&str> for Printable {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Printable {
    fn from(text: String) -> Self {
        let is_plain = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        if is_plain { Self(text) } else { text.as_bytes().into() }
    }
}

impl From<Printable> for Cow<'_, str> {
    fn from(text: Printable) -> Self {
        text.0.into()
    }
}

impl Deref for Printable {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Printable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_in_escapes_and_only_once() {
        let text = "a\x1b[2J\u{202e}\x7f\n";
        let once = Printable::from(text);
        assert_eq!(&*once, "a‹ESC›[2J‹U+202E›‹DEL›↵");
        assert_eq!(Printable::from(text.to_owned()), once);
        assert_eq!(Printable::from(once.to_string()), once);
    }
}
