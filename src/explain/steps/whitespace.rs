//! Whitespace lost to word splitting, joining or trimming.

use bytes::Bytes;

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use bstr::ByteSlice;

use super::{lines, replaced};
use crate::explain::evidence::{count, holds};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Whitespace {
    /// `echo $reply`, with or without its newline.
    Words {
        newline: bool,
    },
    Squeezed,
    LinesJoined,
    LinesSpaced,
    /// At both ends of the text, but for a final newline.
    Trimmed {
        newline: bool,
    },
    LinesTrimmed,
    BlankLinesDropped,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let (now, goal) = (pair.now_sample.trim_ascii_end(), pair.goal_sample.trim_ascii_end());
    let newline = pair.goal.ends_with(b"\n");
    let is_joined = now.contains(&b'\n') && count(goal, b"\n") * 2 < count(now, b"\n");
    let is_squeezed = pair.loses(b"  ") || pair.loses(b"\t");
    if (is_joined || is_squeezed) && !holds(goal, b"  ") {
        moves.next(Odds::Unusual, Whitespace::Words { newline });
    }
    if is_joined {
        moves.next(Odds::Rare, Whitespace::LinesJoined);
        moves.next(Odds::Rare, Whitespace::LinesSpaced);
    } else if is_squeezed {
        moves.next(Odds::Rare, Whitespace::Squeezed);
    }
    if !is_joined && (pair.loses(b"\n ") || pair.loses(b"\n\t") || pair.loses(b" \n")) {
        moves.next(Odds::Rare, Whitespace::LinesTrimmed);
    }
    if !is_joined && holds(now, b"\n\n") && !holds(goal, b"\n\n") {
        moves.next(Odds::Rare, Whitespace::BlankLinesDropped);
    }
    let is_padded =
        |text: &[u8]| text.trim_end_with(|last| last == '\n' || last == '\r').len() > text.trim_ascii().len();
    if is_padded(pair.now) && !is_padded(pair.goal) {
        moves.next(Odds::Usual, Whitespace::Trimmed { newline });
    }
}

impl Transform for Whitespace {
    fn name(&self) -> &'static str {
        if matches!(self, Self::Trimmed { .. }) { "trim" } else { "collapse-whitespace" }
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let ending = |newline: bool| if newline { &b"\n"[..] } else { b"" };
        Some(match *self {
            Self::Words { newline } => {
                let words = text.split(|byte| b" \t\n".contains(byte)).filter(|word| !word.is_empty());
                [&bstr::join(" ", words), ending(newline)].concat().into()
            }
            Self::Squeezed => {
                let mut squeezed = text.to_vec();
                squeezed.dedup_by(|next, last| *next == b' ' && *last == b' ');
                squeezed.into()
            }
            Self::LinesJoined => replaced(text, b"\n", b""),
            Self::LinesSpaced => replaced(text, b"\n", b" "),
            Self::Trimmed { newline } => [text.trim_ascii(), ending(newline)].concat().into(),
            Self::LinesTrimmed => {
                let trimmed =
                    text.split(|&byte| byte == b'\n').map(|line| line.trim_with(|c| c == ' ' || c == '\t'));
                bstr::join("\n", trimmed).into()
            }
            Self::BlankLinesDropped => bstr::concat(lines(text).filter(|&line| line != b"\n")).into(),
        })
    }

    fn damages(&self, before: &Bytes, after: &Bytes) -> bool {
        !matches!(self, Self::Trimmed { .. }) && super::changes_a_token(before, after)
    }

    fn traits(&self) -> Traits {
        let is_local = !matches!(self, Self::Trimmed { .. });
        Traits { is_local, needs_proof: is_local, ..Traits::default() }
    }

    fn detail(&self) -> String {
        match self {
            Self::Words { .. } => "each run of whitespace made one space",
            Self::Squeezed => "each run of spaces made one",
            Self::LinesJoined => "newlines removed",
            Self::LinesSpaced => "newlines made spaces",
            Self::Trimmed { .. } => "whitespace removed at both ends",
            Self::LinesTrimmed => "each line trimmed",
            Self::BlankLinesDropped => "blank lines removed",
        }
        .into()
    }

    fn cause(&self) -> &'static str {
        match self {
            Self::Words { .. } => "an unquoted variable, as in echo $reply",
            Self::Trimmed { .. } => ".strip() or .trim() in a client",
            Self::LinesTrimmed => "a while-read loop without IFS=, or a web page",
            _ => "tr or sed in a helper, or a logger that keeps each entry on one line",
        }
    }

    fn shell(&self) -> Option<String> {
        let line = match self {
            Self::Words { newline: true } => r#"(set -f; set -- $(cat); printf '%s\n' "$*")"#,
            Self::Words { newline: false } => r#"(set -f; set -- $(cat); printf %s "$*")"#,
            Self::Squeezed => "tr -s ' '",
            Self::LinesJoined => r"tr -d '\n'",
            Self::LinesSpaced => r"tr '\n' ' '",
            Self::Trimmed { newline: true } => r"perl -0777 -pe 's/^\s+//; s/\s*\z/\n/'",
            Self::Trimmed { newline: false } => r"perl -0777 -pe 's/^\s+|\s+\z//g'",
            Self::LinesTrimmed => r"perl -pe 's/^[ \t]+|[ \t]+$//g'",
            Self::BlankLinesDropped => "sed '/^$/d'",
        };
        Some(line.into())
    }
}
