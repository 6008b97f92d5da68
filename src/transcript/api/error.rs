//! The bodies that APIs send in place of a reply.

use memchr::memmem;

use crate::json::Value;
use crate::source::{Span, View, visible};
use crate::transcript::Ending;
use crate::transcript::wrapper::{Literal, Members, string_view, text_start, word_of};

/// What may stand beside the error itself, with no `_` and in lower case.
const COMPANIONS: [&str; 24] = [
    "error",
    "errors",
    "message",
    "detail",
    "details",
    "title",
    "type",
    "code",
    "status",
    "statuscode",
    "object",
    "param",
    "success",
    "result",
    "messages",
    "errortype",
    "errorcode",
    "errormessage",
    "errordescription",
    "requestid",
    "userid",
    "id",
    "timestamp",
    "path",
];
/// What servers complain of, and a model that was asked for `{"error": …}` hardly would.
const COMPLAINTS: [&str; 26] = [
    "rate limit",
    "rate-limit",
    "ratelimit",
    "too many requests",
    "quota",
    "throttl",
    "overloaded",
    "api key",
    "api_key",
    "unauthorized",
    "forbidden",
    "not authenticated",
    "security token",
    "context length",
    "context window",
    "context size",
    "try pulling",
    "currently loading",
    "internal server error",
    "bad gateway",
    "gateway time",
    "service unavailable",
    "upstream",
    "error parsing tool call",
    "insufficient credit",
    "out of memory",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// A model may well answer `{"error": "not found"}` itself.
    Possible,
    Sure,
}

/// How sure it is that an object is an error body.
pub fn likeness(value: Value) -> Option<Likeness> {
    // vLLM's has no `error` around it.
    if value.is("object", "error") && value.has("message") {
        return Some(Likeness::Sure);
    }
    let error = value.first_of(&["error", "errors", "detail", "message", "Message", "errorMessage"])?;
    let is_companion = |member: Value| {
        let name: Vec<u8> =
            member.plain_key().iter().filter(|&&byte| byte != b'_').map(u8::to_ascii_lowercase).collect();
        COMPANIONS.iter().any(|known| known.as_bytes() == name)
            && (member.is_leaf() || member.index() == error.index() || name == b"details")
    };
    if !value.children().all(is_companion) || value.is("success", "true") {
        return None;
    }
    let said = message(error)?.string().filter(|said| !said.is_empty())?.to_ascii_lowercase();
    let is_openai = error.names("param")
        || (error.names("code") && error.word("type").is_some_and(|kind| kind.ends_with(b"_error")));
    let is_constant = |word: &[u8]| word.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'_'));
    let is_google = error.number("code").is_some() && error.word("status").is_some_and(is_constant);
    let is_known_kind =
        matches!(error.word("type"), Some(b"invalid_request_error" | b"server_error" | b"rate_limit_error"));
    if error.has_key("error")
        && error.is_object()
        && (value.is("type", "error") || is_openai || is_google || is_known_kind)
    {
        return Some(Likeness::Sure);
    }
    // The looser layouts are also those of ordinary data, so they count only as a whole body.
    value.parent().is_none_or(|parent| parent.is_array() && parent.parent().is_none()).then_some(())?;
    let status = [error, value]
        .into_iter()
        .flat_map(|holder| ["code", "status", "statusCode", "status_code"].map(|key| holder.number(key)))
        .flatten()
        .find(|status| (400..600).contains(status));
    let complains = COMPLAINTS.iter().any(|words| memmem::find(&said, words.as_bytes()).is_some());
    let is_named_so = !error.has_key("message")
        && !error.has_key("Message")
        && (!error.has_key("detail") || value.children().count() == 1 || status.is_some());
    match status {
        Some(401..=403 | 408 | 413 | 429 | 500..) => Some(Likeness::Sure),
        _ if value.has("__type") || (complains && (is_named_so || value.children().count() == 1)) => {
            Some(Likeness::Sure)
        }
        _ => (is_named_so || status.is_some()).then_some(Likeness::Possible),
    }
}

/// The words of an error that is a string, an object, or a list of either.
fn message(error: Value<'_>) -> Option<Value<'_>> {
    let error = if error.is_array() { error.children().next()? } else { error };
    if error.is_object() {
        error.first_of(&["message", "Message", "errorMessage", "msg", "detail"])
    } else {
        Some(error)
    }
}

/// An error's kind and message.
pub fn ending(error: Value) -> Ending {
    let error = error.first_of(&["error", "errors"]).unwrap_or(error);
    let said = message(error).map(|said| message(said).unwrap_or(said)).unwrap_or(error);
    let words = visible::excerpt(&said.string().unwrap_or(said.spelling().into()), 300);
    let kinds = || {
        ["code", "type", "status", "statusCode", "__type"]
            .into_iter()
            .filter_map(|key| word_of(error.member(key)?))
    };
    let name = kinds().find(|word| word.first().is_some_and(u8::is_ascii_alphabetic));
    let status = kinds().find(|word| matches!(word, [b'4' | b'5', _, _]));
    let kind: Vec<String> = status.into_iter().chain(name).map(|word| visible::excerpt(word, 60)).collect();
    Ending::Error(if kind.is_empty() { words } else { format!("{}: {words}", kind.join(" ")) })
}

/// What the model wrote, where the error quotes it: Groq's `failed_generation`, or Ollama's `raw='…'`.
pub fn quoted_reply(view: &View, error: Value) -> Option<View> {
    if let Some(generation) = error.member("failed_generation") {
        return string_view(view, generation);
    }
    let said = string_view(view, message(error)?)?;
    let start = memmem::find(said.text(), b"raw='")? + b"raw='".len();
    let length = memmem::rfind(&said.text()[start..], b"', err=")?;
    Some(said.slice(Span::sized(start, length)))
}

/// The words of a small document that has the layout of an error body, though it may be a reply.
pub fn possible_error(text: &[u8]) -> Option<String> {
    const LARGEST: usize = 16 << 10;
    let has_sign = [&b"rror"[..], b"\"detail\"", b"\"status", b"\"code\""]
        .iter()
        .any(|word| text.len() <= LARGEST && memmem::find(text, word).is_some());
    let literal =
        has_sign.then(|| Literal::read(text, text_start(text))).filter(|literal| literal.is_strict)?;
    let root = literal.tree.root().filter(|root| root.is_object())?;
    likeness(root)?;
    match ending(root) {
        Ending::Error(words) => Some(words),
        _ => None,
    }
}
