//! The bodies that APIs send in place of a reply.

use bstr::ByteSlice;
use memchr::memmem;

use crate::json::{Value, keys_of};
use crate::source::{Span, View, visible};
use crate::transcript::Ending;
use crate::transcript::wrapper::{Literal, Members, string_view, text_start, word_of};

/// What may stand beside the error itself, with no `_` and in lower case.
const COMPANIONS: [&str; 29] = [
    "estimatedtime",
    "errormsg",
    "errcode",
    "errmsg",
    "logid",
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
#[rustfmt::skip]
const COMPLAINTS: &[&str] = &[
    "rate limit", "rate limited", "rate limits", "ratelimit", "too many requests", "quota", "throttled",
    "throttling", "overloaded", "api key", "api token", "access token", "unauthorized", "forbidden", "not authenticated",
    "security token", "context length", "context window", "context size", "try pulling", "currently loading",
    "internal server error", "bad gateway", "gateway timeout", "gateway time out", "service unavailable",
    "upstream", "error parsing tool call", "insufficient credit", "insufficient credits",
    "insufficient balance", "out of memory",
];
/// Words that tell `Quota exceeded` from `Your quota is 5 GB`.
#[rustfmt::skip]
const FAILURES: &[&str] = &[
    "error", "invalid", "incorrect", "exceeded", "exceeds", "reached", "failed", "expired", "denied",
    "missing", "not found", "not exist", "too many", "timed out", "timeout", "unavailable", "unauthorized",
    "forbidden", "overloaded", "throttled", "insufficient",
];
/// The keys that hold an error, those that say so first.
#[rustfmt::skip]
const ERROR_KEYS: [&str; 10] = [
    "error", "errors", "errorMessage", "error_message", "error_msg", "errmsg", "base_resp", "detail",
    "message", "Message",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// A model may well answer `{"error": "not found"}` itself.
    Possible,
    Sure,
}

/// The member that holds the error. Ollama has also sent a lone key such as `error parsing tool call`.
fn error_member(value: Value<'_>) -> Option<Value<'_>> {
    let lone = || value.children().next().filter(|_| value.children().nth(1).is_none());
    value.first_of(&ERROR_KEYS).or_else(|| lone().filter(|only| only.plain_key().starts_with(b"error ")))
}

/// A text's words in lower case, with one space around each.
fn spaced(text: &[u8]) -> Vec<u8> {
    let words = text.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    [b" ", &bstr::join(" ", words).to_ascii_lowercase()[..], b" "].concat()
}

/// Whether an object has the keys of some vendor's error.
fn is_vendors(error: Value) -> bool {
    let is_constant = |word: &[u8]| word.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'_'));
    let is_openai = error.names("code") && error.word("type").is_some_and(|kind| kind.ends_with(b"_error"));
    let is_google = error.number("code").is_some() && error.word("status").is_some_and(is_constant);
    is_openai
        || is_google
        || error.names("param")
        || matches!(
            error.word("type"),
            Some(b"invalid_request_error" | b"server_error" | b"rate_limit_error")
        )
}

/// A key with no `_` and in lower case, if it is one of [`COMPANIONS`].
fn companion(key: &[u8]) -> Option<&'static str> {
    let name: Vec<u8> = key.iter().filter(|&&byte| byte != b'_').map(u8::to_ascii_lowercase).collect();
    COMPANIONS.into_iter().find(|known| known.as_bytes() == name)
}

/// How sure it is that an object is an error body.
pub fn likeness(value: Value) -> Option<Likeness> {
    let error = error_member(value)?;
    // MiniMax sends this with every response, and 0 for success.
    if error.has_key("base_resp") {
        return error.number("status_code").filter(|&status| status != 0).map(|_| Likeness::Sure);
    }
    // vLLM's and Cerebras's have no `error` around them.
    let is_flat =
        value.is("object", "error") || (value.is("type", "invalid_request_error") && value.names("param"));
    if (is_flat && value.has("message")) || value.has("failed_generation") || error.has("failed_generation") {
        return Some(Likeness::Sure);
    }
    let is_companion = |member: Value| {
        member.index() == error.index()
            || companion(member.plain_key()).is_some_and(|name| member.is_leaf() || name == "details")
    };
    let is_success =
        value.is("success", "true") || value.first_word(&["error_code", "errcode"]) == Some(b"0");
    if is_success || !value.children().all(is_companion) {
        return None;
    }
    let said = message(error)?.string().filter(|said| !said.is_empty())?;
    if error.has_key("error") && error.is_object() && (value.is("type", "error") || is_vendors(error)) {
        return Some(Likeness::Sure);
    }
    // The looser layouts are also those of ordinary data, so they count only as a whole body.
    value.parent().is_none_or(|parent| parent.is_array() && parent.parent().is_none()).then_some(())?;
    loose_likeness(value, error, &said)
}

fn loose_likeness(value: Value, error: Value, said: &[u8]) -> Option<Likeness> {
    let status_under = |keys: &[&str]| {
        let mut numbers = keys.iter().flat_map(|key| [error.number(key), value.number(key)]).flatten();
        numbers.find(|status| matches!(status, 400..=431 | 451 | 498..=511 | 520..=530))
    };
    let http_status = status_under(&["statusCode", "status_code"]);
    let status = http_status.or_else(|| status_under(&["code", "status"]));
    let is_servers = |status: Option<usize>| matches!(status, Some(401..=403 | 408 | 413 | 429 | 500..));
    let (key, title) = (error.plain_key(), value.word("title").unwrap_or_default());
    let sentence_key = if key.contains(&b' ') { key } else { b"" };
    let words = spaced(&[sentence_key, title, said].join(&b' '));
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains_str(format!(" {phrase} ")));
    let (complains, fails) = (has(COMPLAINTS), has(FAILURES));
    let is_alone = value.children().count() == 1;
    let is_named_so = key.starts_with(b"err") || (key == b"detail" && (is_alone || status.is_some()));
    let is_sure = if is_named_so {
        complains || is_servers(status)
    } else {
        // Any reply may have a `message`, so two signs must agree.
        let is_stock = is_alone && COMPLAINTS.iter().any(|phrase| words.trim_ascii() == phrase.as_bytes());
        let is_traced = value.has("code") && value.first_of(&["request_id", "requestId"]).is_some();
        is_servers(http_status)
            || (is_stock && fails)
            || (status.is_some() && complains)
            || ((is_servers(status) || is_traced) && fails)
    };
    let is_bare_status = status.is_some() && !value.has("id") && !value.has("title");
    match is_sure || value.has("__type") || value.is("type", "invalid_request_error") {
        true => Some(Likeness::Sure),
        false => (is_named_so || is_bare_status || (fails && (complains || status.is_some())))
            .then_some(Likeness::Possible),
    }
}

/// The words of an error that is a string, an object, or a list of either.
fn message(error: Value<'_>) -> Option<Value<'_>> {
    let error = if error.is_array() { error.children().next()? } else { error };
    if error.is_object() {
        error.first_of(&["message", "Message", "errorMessage", "msg", "status_msg", "detail"])
    } else {
        Some(error)
    }
}

/// An error's kind and message.
pub fn ending(error: Value) -> Ending {
    let error = error.first_of(&["error", "errors", "base_resp"]).unwrap_or(error);
    let said = message(error).or_else(|| error_member(error));
    let said = said.map_or(error, |said| message(said).unwrap_or(said));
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
    if let Some(generation) = [Some(error), error.parent()]
        .into_iter()
        .flatten()
        .find_map(|holder| holder.member("failed_generation"))
    {
        return string_view(view, generation);
    }
    let said = string_view(view, message(error)?)?;
    let start = memmem::find(said.text(), b"raw='")? + b"raw='".len();
    let length = memmem::rfind(&said.text()[start..], b"', err=")?;
    Some(said.slice(Span::sized(start, length)))
}

/// The words of a document that has the layout of an error body, though it may be a reply.
pub fn possible_error(text: &[u8]) -> Option<String> {
    // A longer one is first judged by its keys, so that a tree is seldom built.
    const SHORT: usize = 16 << 10;
    text.get(text_start(text)).filter(|&&first| first == b'{')?;
    let keys = || keys_of(text, text_start(text));
    let names_error =
        |key: &[u8]| key.starts_with(b"error ") || ERROR_KEYS.iter().any(|own| own.as_bytes() == key);
    let has_sign = if text.len() > SHORT {
        keys().all(|key| names_error(key) || companion(key).is_some()) && keys().any(names_error)
    } else {
        [&b"rror"[..], b"errmsg", b"essage\"", b"\"detail\"", b"\"status", b"\"code\""]
            .iter()
            .any(|word| memmem::find(text, word).is_some())
    };
    let literal =
        has_sign.then(|| Literal::read(text, text_start(text))).filter(|literal| literal.is_strict)?;
    let root = literal.tree.root().filter(|root| root.is_object())?;
    likeness(root)?;
    match ending(root) {
        Ending::Error(words) => Some(words),
        _ => None,
    }
}
