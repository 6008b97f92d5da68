//! crossterm asks for the sixteen theme colours by their 256-colour index. Consoles that have only
//! sixteen do not know that spelling, and some themes recolour only the classic one.

use std::io::{self, Write};

use memchr::memmem;

/// Collects a frame, and writes it in one piece with its colours in the classic spelling.
pub struct SixteenColours<W> {
    inner: W,
    frame: Vec<u8>,
}

impl<W> SixteenColours<W> {
    pub fn new(inner: W) -> Self {
        Self { inner, frame: Vec::new() }
    }
}

impl<W: Write> Write for SixteenColours<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.frame.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.write_all(&respell(&std::mem::take(&mut self.frame)))?;
        self.inner.flush()
    }
}

/// Only our own sequences can match, since an ESC in a transcript is drawn as a label.
fn respell(frame: &[u8]) -> Vec<u8> {
    let (mut out, mut copied) = (Vec::with_capacity(frame.len()), 0);
    for start in memmem::find_iter(frame, b"\x1b[38;5;") {
        let mut at = start + 2;
        // A background, if there is one, follows in the same sequence.
        for (indexed, classic) in [(b"38;5;", 30), (b"48;5;", 40)] {
            let Some(rest) = frame.get(at..).and_then(|rest| rest.strip_prefix(indexed)) else { break };
            let digits = &rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()];
            let Ok(index @ 0..16) = String::from_utf8_lossy(digits).parse::<u8>() else { break };
            out.extend_from_slice(&frame[copied..at]);
            out.extend((classic + if index < 8 { index } else { 52 + index }).to_string().bytes());
            copied = at + indexed.len() + digits.len();
            at = copied + usize::from(frame.get(copied) == Some(&b';'));
        }
    }
    out.extend_from_slice(&frame[copied..]);
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn theme_colours_get_their_classic_codes() {
        assert_eq!(
            super::respell(b"\x1b[38;5;1;49m38;5;1\x1b[38;5;12;48;5;3m\x1b[38;5;200m"),
            b"\x1b[31;49m38;5;1\x1b[94;43m\x1b[38;5;200m"
        );
    }
}
