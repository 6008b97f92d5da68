//! Which bytes lie between double quotes, in text that need not be JSON.

/// Follows the quotes of a text, forwards only. A line end also ends a string, so that one lost quote
/// does not turn the rest of the text inside out.
pub struct Quotes<'t> {
    text: &'t [u8],
    at: usize,
    inside: bool,
}

impl<'t> Quotes<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        Self::starting_at(text, 0, false)
    }

    pub fn starting_at(text: &'t [u8], at: usize, inside: bool) -> Self {
        Self { text, at, inside }
    }

    /// True after an opening quote, up to and including the closing one. Ask in text order.
    pub fn is_inside(&mut self, offset: usize) -> bool {
        while self.at < offset.min(self.text.len()) {
            match self.text[self.at] {
                b'\\' if self.inside => self.at += 1,
                b'"' => self.inside = !self.inside,
                b'\n' => self.inside = false,
                _ => {}
            }
            self.at += 1;
        }
        self.inside
    }

    /// The offsets of the bytes that are outside strings.
    pub fn outside(mut self) -> impl Iterator<Item = usize> {
        (self.at..self.text.len()).filter(move |&at| !self.is_inside(at))
    }
}

/// Of the bytes at `offsets`, the closing brackets that no earlier one opens.
pub fn unopened_closers(text: &[u8], offsets: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    offsets.filter(move |&at| {
        match text[at] {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 0 => return true,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        false
    })
}

/// `text` without the whitespace between its tokens.
pub fn squeezed(text: &[u8]) -> impl Iterator<Item = u8> {
    let mut quotes = Quotes::new(text);
    let is_kept = move |&(at, &byte): &(usize, &u8)| !super::is_whitespace(byte) || quotes.is_inside(at);
    text.iter().enumerate().filter(is_kept).map(|(_, &byte)| byte)
}
