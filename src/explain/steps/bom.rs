//! A UTF-8 byte order mark, added or removed.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use crate::source::BOM;

#[derive(Debug)]
struct Bom {
    added: bool,
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    match (pair.now.starts_with(BOM), pair.goal.starts_with(BOM)) {
        (false, true) => moves.last(Odds::Usual, Bom { added: true }),
        (true, false) => moves.next(Odds::Unusual, Bom { added: false }),
        // A mark on both hides the starts from steps that compare them.
        (true, true) if !pair.is_large() => moves.next(Odds::Rare, Bom { added: false }),
        _ => {}
    }
}

impl Transform for Bom {
    fn name(&self) -> &'static str {
        "bom"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        if self.added { Some([BOM, text].concat().into()) } else { self.undo(text) }
    }

    fn undo(&self, text: &Bytes) -> Option<Bytes> {
        text.starts_with(BOM).then(|| text.slice(BOM.len()..))
    }

    fn traits(&self) -> Traits {
        Traits { repeats: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        format!("UTF-8 BOM {}", if self.added { "added" } else { "removed" })
    }

    fn cause(&self) -> &'static str {
        if self.added {
            "Notepad, PowerShell 5's -Encoding utf8, or a .NET writer"
        } else {
            "an editor, or a reader that decodes as utf-8-sig"
        }
    }

    fn shell(&self) -> Option<String> {
        if self.added { super::around(BOM, b"") } else { Some("tail -c +4".into()) }
    }

    fn parameters(&self) -> Value {
        json!({"added": self.added})
    }
}
