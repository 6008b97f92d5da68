//! One kind of line ending for another.

use bytes::Bytes;
use serde_json::{Value, json};

use super::replaced;
use crate::explain::evidence::count;
use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Effect, Traits, Transform};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LineEndings {
    /// A CR before every LF, even one that has it, as a terminal does.
    Crlf,
    /// The same, and one after a last line that has no LF, as sed does.
    CrlfToTheEnd,
    /// A CR before each LF that lacks one.
    MixedToCrlf,
    Lf,
    Cr,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let [now, goal] =
        [pair.now_sample, pair.goal_sample].map(|text| (count(text, b"\r\n"), count(text, b"\n")));
    // In a large text, a stray CR is not worth a copy.
    if pair.is_large() && now.0 * 2 <= now.1 && goal.0 * 2 <= goal.1 && goal.1 > 0 {
        return;
    }
    if goal.0 > 0 && (now.0 == 0 || pair.has_more(b"\r\r\n")) {
        let kind = if pair.goal.ends_with(b"\r") { LineEndings::CrlfToTheEnd } else { LineEndings::Crlf };
        if goal.0 == goal.1 {
            moves.last(Odds::Usual, kind);
        }
        moves.next(Odds::Usual, kind);
    } else if goal.0 > 0 && goal.0 == goal.1 && now.0 < now.1 {
        moves.next(Odds::Plausible, LineEndings::MixedToCrlf);
    } else if now.0 > 0 && goal.0 == 0 {
        moves.next(Odds::Unusual, LineEndings::Lf);
    }
    if goal.1 == 0 && pair.has_more(b"\r") {
        if pair.goal.ends_with(b"\r") && now.1 == 0 {
            moves.next(Odds::Unusual, LineEndings::CrlfToTheEnd);
        }
        moves.either(Odds::Rare, LineEndings::Cr);
    }
}

impl Transform for LineEndings {
    fn name(&self) -> &'static str {
        "line-endings"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        Some(match self {
            Self::CrlfToTheEnd if !text.ends_with(b"\n") => [&with_crlf(text)[..], b"\r"].concat().into(),
            Self::Crlf | Self::CrlfToTheEnd => with_crlf(text),
            Self::MixedToCrlf => with_crlf(&with_lf(text)),
            Self::Lf => with_lf(text),
            Self::Cr => replaced(text, b"\n", b"\r"),
        })
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        Some(match self {
            Self::Cr => replaced(text, b"\r", b"\n"),
            _ => with_lf(text.strip_suffix(b"\r").unwrap_or(text)),
        })
    }

    fn traits(&self) -> Traits {
        Traits { effect: Effect::LineEndings, repeats: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        match self {
            Self::Lf => "CRLF to LF",
            Self::Cr => "LF to CR",
            _ => "LF to CRLF",
        }
        .into()
    }

    fn cause(&self) -> &'static str {
        match self {
            Self::Lf => "dos2unix, git's autocrlf, or reading in text mode",
            Self::Cr => "a paste into a terminal, or a serial line",
            _ => "a terminal (ssh -t, docker run -t, script), Windows text mode, or git's autocrlf",
        }
    }

    fn shell(&self) -> Option<String> {
        let line = match self {
            Self::Crlf => r"perl -pe 's/\n/\r\n/'",
            Self::CrlfToTheEnd => r"sed 's/$/\r/'",
            Self::MixedToCrlf => r"perl -pe 's/\r?\n/\r\n/'",
            Self::Lf => r"perl -pe 's/\r\n/\n/'",
            Self::Cr => r"tr '\n' '\r'",
        };
        Some(line.into())
    }

    fn parameters(&self) -> Value {
        json!({"to": match self { Self::Lf => "lf", Self::Cr => "cr", _ => "crlf" }})
    }
}

fn with_crlf(text: &[u8]) -> Bytes {
    replaced(text, b"\n", b"\r\n")
}

fn with_lf(text: &[u8]) -> Bytes {
    replaced(text, b"\r\n", b"\n")
}
