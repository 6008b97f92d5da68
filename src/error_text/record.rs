//! Finds an error that was written as JSON: a serialised exception, or a record of a structured log.

use bstr::ByteSlice;

use crate::json::{Tree, Value};
use crate::source::Span;

const LEVEL_KEYS: [&str; 5] = ["level", "levelname", "log.level", "lvl", "@l"];
const LEVELS: [&str; 7] = ["error", "err", "warn", "warning", "fatal", "critical", "severe"];
const STACK_KEYS: [&str; 4] = ["stack", "exc_info", "stack_trace", "stacktrace"];

/// The objects that say that they are errors, last first: the whole text, or else its lines.
pub fn error_records(text: &[u8], within: Span) -> impl Iterator<Item = Span> {
    let lines = within.of(text).lines().rev();
    let lines =
        lines.map(move |line| Span::sized(line.as_ptr() as usize - text.as_ptr() as usize, line.len()));
    [within].into_iter().chain(lines).filter(move |span| {
        let has_sign = ["rror", "RROR", "xception", "level", "lvl", "stack"]
            .iter()
            .any(|word| span.of(text).contains_str(word));
        has_sign && Tree::parse(text, *span).is_ok_and(|tree| tree.root().is_some_and(is_error))
    })
}

fn is_error(record: Value) -> bool {
    let word = |holder: Value, key: &str| Some(holder.get(key)?.string()?.to_ascii_lowercase());
    let is_level = |key: &&str| {
        // pino and bunyan number their levels.
        word(record, key).is_some_and(|level| LEVELS.iter().any(|known| known.as_bytes() == level))
            || record.get(key).is_some_and(|level| matches!(level.spelling(), b"40" | b"50" | b"60"))
    };
    let is_exception = |holder: Value| {
        let is_named =
            word(holder, "name").is_some_and(|name| name.ends_with(b"error") || name.ends_with(b"exception"));
        holder.get("message").is_some()
            && (is_named || STACK_KEYS.iter().any(|key| word(holder, key).is_some()))
    };
    // A reply may rate a `severity` too, but has no time beside it.
    let is_rated = is_level(&"severity") && ["timestamp", "time"].iter().any(|key| record.get(key).is_some());
    LEVEL_KEYS.iter().any(is_level)
        || is_rated
        || [Some(record), record.get("error"), record.get("err")].into_iter().flatten().any(is_exception)
}
