//! Terminal control sequences.

use memchr::memchr_iter;

use super::Span;

pub const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;

/// No real sequence has more parameters.
const LONGEST_NUMBERS: usize = 64;
/// Room for a link's address.
const LONGEST_TEXT: usize = 2048;

/// The offset past the sequence at `at`: a colour or a cursor move (`ESC [ 1 m`), a window title or a
/// link (`ESC ] 0 ; text BEL`), or a change of character set or keypad.
pub fn sequence_end(text: &[u8], at: usize) -> Option<usize> {
    let length = match text.get(at..)? {
        [ESC, b'(', b'B', ..] => 3,
        [ESC, b'=' | b'>', ..] => 2,
        [ESC, b'[', rest @ ..] => {
            let is_parameter = |byte: &&u8| matches!(byte, b'0'..=b'?');
            let numbers = rest.iter().take(LONGEST_NUMBERS).take_while(is_parameter).count();
            // Terminals also end one at a bracket, but here that is JSON after a sequence that was cut.
            match rest[numbers..] {
                [b'A'..=b'Z' | b'a'..=b'z' | b'@' | b'~', ..] => numbers + 3,
                [b' ' | b'!' | b'$', b'p' | b'q', ..] => numbers + 4,
                _ => return None,
            }
        }
        [ESC, b']', rest @ ..] => {
            let words = rest.iter().take(LONGEST_TEXT).position(|&byte| byte < b' ')?;
            match rest[words..] {
                [BEL, ..] => words + 3,
                [ESC, b'\\', ..] => words + 4,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(at + length)
}

pub fn sequences(text: &[u8]) -> impl Iterator<Item = Span> {
    memchr_iter(ESC, text).filter_map(|at| Some(Span::new(at, sequence_end(text, at)?)))
}

pub fn strip(text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    let mut copied = 0;
    for sequence in sequences(text) {
        plain.extend_from_slice(&text[copied..sequence.start]);
        copied = sequence.end;
    }
    plain.extend_from_slice(&text[copied..]);
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_sequences_go_and_broken_ones_stay() {
        for (text, plain) in [
            ("\x1b[1;32ma\x1b(B\x1b[m\x1b[?25l\x1b[2 q\x1b[200~\x1b=", "a"),
            ("\x1b]0;C:\\work [main]\x07{}", "{}"),
            ("\x1b]8;;file:///a\x1b\\a\x1b]8;;\x1b\\", "a"),
            ("\x1b[0{}", "\x1b[0{}"),
            ("\x1b]0;cut\n{}\x07", "\x1b]0;cut\n{}\x07"),
        ] {
            assert_eq!(strip(text.as_bytes()), plain.as_bytes(), "{text:?}");
        }
    }
}
