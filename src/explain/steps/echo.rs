//! Backslashes taken as escapes by a shell.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Echo {
    Dash,
    /// `echo -e`, and zsh's echo. They also know `\x` and `\u`.
    Bash,
    /// `read` without `-r` drops each backslash and keeps what follows.
    Read,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let has_controls = [b"\n", b"\t", b"\r"].iter().any(|control| pair.has_more(*control));
    if pair.has_fewer(b"\\") || (has_controls && pair.now_sample.contains(&b'\\') && !pair.is_large()) {
        moves.next(Odds::Plausible, Echo::Dash);
        if pair.loses(b"\\u") || pair.loses(b"\\x") {
            moves.next(Odds::Rare, Echo::Bash);
        }
        moves.next(Odds::Rare, Echo::Read);
    }
}

/// The number that at most `most` digits at the start of `text` spell, and how many there are.
fn digits(text: &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(value, length), digit| (value * radix + digit, length + 1))
}

impl Echo {
    /// Writes the escape whose backslash `text` follows. Returns how much of `text` it took.
    fn expand(self, text: &[u8], out: &mut Vec<u8>) -> usize {
        let simple = |letter: &u8| b"abefnrtv\\".iter().position(|known| known == letter);
        let (byte, length) = match (self, text) {
            (Self::Read, [b'\n', ..]) => return 1,
            (Self::Read, [byte, ..]) => (*byte, 1),
            (_, [b'c', ..]) => return text.len(),
            (_, [letter, ..]) if let Some(index) = simple(letter) => {
                (b"\x07\x08\x1b\x0c\n\r\t\x0b\\"[index], 1)
            }
            (_, [b'0', ..]) | (Self::Dash, [b'1'..=b'7', ..]) => {
                let (value, length) = digits(text, 8, 3 + usize::from(text[0] == b'0'));
                (value as u8, length)
            }
            (Self::Bash, [b'x', rest @ ..]) if let (value, length @ 1..) = digits(rest, 16, 2) => {
                (value as u8, length + 1)
            }
            (Self::Bash, [b'u', rest @ ..]) if let (value, length @ 1..) = digits(rest, 16, 4) => {
                match char::from_u32(value) {
                    Some(character) => out.extend(character.encode_utf8(&mut [0; 4]).bytes()),
                    // Half a surrogate pair is written as if it were a character.
                    None => out.extend([0xed, 0x80 | (value >> 6) as u8 & 0x3f, 0x80 | value as u8 & 0x3f]),
                }
                return length + 1;
            }
            _ => (b'\\', 0),
        };
        out.push(byte);
        length
    }
}

impl Transform for Echo {
    fn name(&self) -> &'static str {
        "echo-escapes"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let mut out = Vec::with_capacity(text.len());
        let mut rest = &text[..];
        while let Some(at) = memchr::memchr(b'\\', rest) {
            out.extend_from_slice(&rest[..at]);
            rest = &rest[at + 1..];
            rest = &rest[self.expand(rest, &mut out)..];
        }
        out.extend_from_slice(rest);
        Some(out.into())
    }

    fn damages(&self, before: &Bytes, after: &Bytes) -> bool {
        super::changes_the_value(before, after)
    }

    fn traits(&self) -> Traits {
        Traits { repeats: true, needs_proof: *self == Self::Read, is_local: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        if *self == Self::Read { "backslashes dropped" } else { "backslash escapes expanded" }.into()
    }

    fn cause(&self) -> &'static str {
        match self {
            Self::Dash => "echo \"$reply\" in dash, which is sh on Debian and Ubuntu; use printf '%s\\n'",
            Self::Bash => "echo -e, or echo in zsh; use printf '%s\\n'",
            Self::Read => "the shell's read without -r",
        }
    }

    fn shell(&self) -> Option<String> {
        // The full stop keeps $(…) from dropping final newlines.
        let line = match self {
            Self::Dash => r#"dash -c 'text=$(cat; echo .); echo -n "${text%.}"'"#,
            Self::Bash => r#"bash -c 'text=$(cat; echo .); echo -ne "${text%.}"'"#,
            Self::Read => r"perl -0777 -pe 's/\\\n|\\(.)/$1/g'",
        };
        Some(line.into())
    }

    fn parameters(&self) -> Value {
        let by = ["dash", "bash", "read"][*self as usize];
        json!({"by": by})
    }
}
