//! What a JSON library does when it reads a text and writes it again.

mod floats;
mod layout;
mod numbers;
mod order;
mod reformat;
mod writer;

use crate::explain::evidence::{Moves, Unexplained};

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    let text = pair.now.trim_ascii();
    if matches!(text, [b'{' | b'[', .., b'}' | b']']) && (pair.is_large() || is_json(text)) {
        if !pair.is_formatted {
            reformat::propose(pair, moves);
        }
        order::propose(pair, moves);
        numbers::propose(pair, moves);
        floats::propose(pair, moves);
    }
}

fn is_json(text: &[u8]) -> bool {
    each_value(text, &mut (), |()| {}).is_some()
}

/// Scans one value or, as jq does, several in a row. `between` is called before each but the first.
fn each_value<V: crate::json::Visitor>(text: &[u8], visitor: &mut V, between: impl Fn(&mut V)) -> Option<()> {
    let mut at = 0;
    loop {
        at = crate::json::skip_whitespace(text, crate::json::strict::value(text, at, visitor).ok()?);
        if at == text.len() {
            return Some(());
        }
        between(visitor);
    }
}
