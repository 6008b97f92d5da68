//! LlamaIndex's `extract_json_str`: first `{` to last `}`, then pydantic.

use crate::consumer::scan::Slice;
use crate::consumer::text::quoted;
use crate::consumer::{Attempt, Extractor, Parser, Rejection};

pub fn run(whole: Slice) -> Attempt {
    let Some(span) = Extractor::Braces.take(whole) else {
        let message = format!("Could not extract json string from output: {}", quoted(whole.text()));
        return (None, Err(Rejection::overall(message)));
    };
    (Some(span), Parser::Pydantic.parse(whole.narrowed(span)))
}
