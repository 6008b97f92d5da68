//! Unicode normalisation.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use bstr::ByteSlice;
use unicode_normalization::UnicodeNormalization;

use crate::explain::evidence::holds;

#[derive(Clone, Copy, Debug)]
enum NormalForm {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    if pair.now_sample.is_ascii() {
        return;
    }
    // ASCII never changes, so only the words that hold anything else are looked at.
    let foreign = |text: &[u8]| {
        let words =
            text.split(|byte| byte.is_ascii_whitespace() || *byte == b'"').filter(|word| !word.is_ascii());
        bstr::join(" ", words.take(256)).to_str_lossy().into_owned()
    };
    let now = foreign(pair.now_sample);
    // A later step may have escaped them all.
    let goal = if pair.goal_sample.is_ascii() {
        foreign(&crate::json::string::decode(pair.goal_sample))
    } else {
        foreign(pair.goal_sample)
    };
    let forms = [
        (NormalForm::Nfd, Odds::Usual),
        (NormalForm::Nfc, Odds::Plausible),
        (NormalForm::Nfkc, Odds::Unusual),
        (NormalForm::Nfkd, Odds::Unusual),
    ];
    for (form, odds) in forms {
        let changes = |word: &&str| form.of(word) != **word;
        let is_gone = |word: &str| !holds(pair.goal_sample, word.as_bytes());
        if now.split(' ').find(changes).is_some_and(is_gone) && form.of(&goal) == goal {
            moves.next(odds, form);
        }
    }
}

impl NormalForm {
    fn of(self, text: &str) -> String {
        match self {
            Self::Nfc => text.nfc().collect(),
            Self::Nfd => text.nfd().collect(),
            Self::Nfkc => text.nfkc().collect(),
            Self::Nfkd => text.nfkd().collect(),
        }
    }

    fn label(self) -> &'static str {
        ["NFC", "NFD", "NFKC", "NFKD"][self as usize]
    }
}

impl Transform for NormalForm {
    fn name(&self) -> &'static str {
        "unicode-normalize"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        Some(self.of(str::from_utf8(text).ok()?).into())
    }

    /// The strings look the same, but no JSON parser finds them equal.
    fn damages(&self, _before: &Bytes, _after: &Bytes) -> bool {
        true
    }

    fn traits(&self) -> Traits {
        Traits { is_local: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        format!("to {}", self.label())
    }

    fn cause(&self) -> &'static str {
        "macOS file names and its clipboard, or a text-cleaning library"
    }

    fn shell(&self) -> Option<String> {
        let expression = format!("unicodedata.normalize(\"{}\", text.decode()).encode()", self.label());
        Some(super::python("sys, unicodedata", &expression))
    }

    fn parameters(&self) -> Value {
        json!({"form": self.label()})
    }
}
