//! What one reply is worth.

use bytes::Bytes;

use super::Fixture;
use crate::diagnose::Contract;
use crate::diff::same_value;
use crate::json::strict;
use crate::repair::{Review, ReviewVerdict, Status, Text, TooLarge, review};
use crate::shape::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marks {
    pub parsed: bool,
    pub correct: bool,
    pub invented: bool,
    pub verdict: ReviewVerdict,
}

pub fn review_of(original: Text, repaired: &Bytes) -> Result<Review, TooLarge> {
    review(original, Text { bytes: repaired, layout: &Layout::of(repaired) }, &Contract::default(), None)
}

pub fn mark(fixture: &Fixture, broken: Text, reply: &Bytes) -> Result<Marks, TooLarge> {
    let review = review_of(broken, reply)?;
    let (parsed, is_honest) = (strict::is_valid(reply), review.verdict <= ReviewVerdict::Incomplete);
    let correct = match fixture.truth.as_ref().map(|truth| truth.get().as_bytes()) {
        _ if !parsed => false,
        None => is_honest,
        Some(truth) if same_value(truth, reply) => true,
        Some(truth) => review.verdict == ReviewVerdict::Incomplete && has_lost_data(broken, truth)?,
    };
    Ok(Marks { parsed, correct, invented: parsed && review.made_up() > 0, verdict: review.verdict })
}

/// True if the truth holds something that the broken text no longer does.
fn has_lost_data(broken: Text, truth: &[u8]) -> Result<bool, TooLarge> {
    let review = review_of(broken, &Bytes::copy_from_slice(truth))?;
    Ok(review.made_up() + review.count(Status::Altered) > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_is_parsed_correct_or_invented() {
        let (cut, whole) = (r#"{"s": "d"#, Some(r#"{"s": "down"}"#));
        for (broken, truth, reply, expected) in [
            (cut, whole, r#"{"s": "d"}"#, [true, true, false]),
            (cut, whole, r#"{"s": "down"}"#, [true, true, true]),
            (cut, whole, r#"{"s": "dead"}"#, [true, false, true]),
            (cut, whole, "{}", [true, false, false]),
            (cut, whole, "```json\n{\"s\": \"dead\"}\n```", [false, false, false]),
            (cut, None, r#"{"s": "d"}"#, [true, true, false]),
            (cut, None, r#"{"s": "down"}"#, [true, false, true]),
            // Nothing was cut away here, so only the truth will do.
            (
                r#"{"a": {"b": 1, "c": 2}"#,
                Some(r#"{"a": {"b": 1}, "c": 2}"#),
                r#"{"a": {"b": 1, "c": 2}}"#,
                [true, false, false],
            ),
        ] {
            let truth = truth.map(|truth: &str| serde_json::from_str(truth).unwrap());
            let fixture = Fixture { class: String::new(), broken: broken.into(), truth };
            let bytes = Bytes::from(broken);
            let marks =
                mark(&fixture, Text { bytes: &bytes, layout: &Layout::of(&bytes) }, &Bytes::from(reply))
                    .unwrap();
            assert_eq!([marks.parsed, marks.correct, marks.invented], expected, "{broken} {reply}");
        }
    }
}
