//! An exchange with an API whose responses have none of the forms that we know.

use crate::json::Value;
use crate::source::{View, filled_lines};
use crate::transcript::api::message;
use crate::transcript::wrapper::{Literal, Members, string_view};
use crate::transcript::{Found, Part, Role, Speaker};

/// Where APIs that have no list of messages keep a prompt, and the text that answers it.
const PROMPTS: [&str; 4] = ["prompt", "inputText", "inputs", "message"];
const TEXTS: [&[u8]; 5] = [b"text", b"outputText", b"completion", b"generation", b"generated_text"];
/// Responses that have these hold vectors, images or a count.
const NOT_REPLIES: [&str; 6] = ["data", "embedding", "embeddings", "images", "input_tokens", "totalTokens"];

/// A response to a prompt is a reply, whoever's it is. Of a stream of lines, the last repeats the whole.
pub fn open_unknown_api(sent: &View, body: &View, is_asked: bool) -> Vec<Found> {
    let request = Literal::read(sent.text(), 0);
    let prompt = request
        .tree
        .root()
        .and_then(|root| root.first_of(&PROMPTS))
        .filter(|prompt| prompt.string_body().is_some());
    let Some(prompt) = prompt else { return Vec::new() };
    let mut response = Literal::read(body.text(), 0);
    if let Some((_, last)) = filled_lines(body.text(), response.end).last() {
        response = Literal::read(body.text(), last.start);
        if !response.tree.root().is_some_and(|root| root.has("response")) {
            return Vec::new();
        }
    }
    // The lists in which such a response repeats the prompt, its tokens or its sources.
    let is_echo = |value: Value| {
        matches!(value.plain_key(), b"prompt" | b"chat_history" | b"citations" | b"documents" | b"tokens")
    };
    let is_text = |value: &Value| {
        TEXTS.contains(&value.plain_key())
            && !std::iter::successors(value.parent(), |value| value.parent()).any(is_echo)
    };
    let texts = response
        .tree
        .values()
        .filter(|_| response.is_strict)
        .filter(is_text)
        .filter_map(|text| string_view(body, text));
    let mut found: Vec<Found> =
        texts.map(|text| Part::new(Speaker::Model, Role::Text, Vec::new(), text).into()).collect();
    if !found.is_empty() && !is_asked {
        found.insert(
            0,
            Found::History {
                messages: vec![message::open_prompt(sent, prompt, Speaker::User)],
                request: None,
            },
        );
    }
    found
}

pub fn holds_no_reply(body: &View) -> bool {
    Literal::read(body.text(), 0).tree.root().is_some_and(|root| root.first_of(&NOT_REPLIES).is_some())
}
