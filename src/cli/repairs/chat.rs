//! Asks an OpenAI-compatible endpoint for a repair.

use std::sync::atomic::{AtomicBool, Ordering};

use bstr::ByteSlice;
use bytes::Bytes;
use serde_json::{Value, json};

use super::max_reply;
use crate::host::Endpoint;
use crate::json::strict;
use crate::repair::{Attempt, Repairer};
use crate::shape::{Layout, Shape, THINK_TAGS};
use crate::source::{View, visible};
use crate::transcript::{self, Ending, Role};

const INSTRUCTION: &str = "Fix this broken JSON. Reply with only the fixed JSON.";

const OWN_TEMPERATURE: &str =
    "the model refuses temperature 0, so it was asked at its default, and replies may vary";
/// gpt-oss marks where its answer starts, and that is further on than where its reasoning ends.
const HARMONY: (&str, &str) = ("<|channel|>analysis", "<|channel|>final<|message|>");
/// So many closing tags are tried as the end of the reasoning.
const CLOSERS_TRIED: usize = 32;

pub struct ChatRepairer {
    pub endpoint: Endpoint,
    model: Option<String>,
    refuses_temperature: AtomicBool,
}

impl ChatRepairer {
    pub fn new(endpoint: Endpoint, model: Option<String>) -> Self {
        Self { endpoint, model, refuses_temperature: AtomicBool::new(false) }
    }

    /// No token limit is set: models disagree on its name, and reasoning would use it up.
    fn request(&self, broken: &[u8], has_temperature: bool) -> Vec<u8> {
        let content = format!("{INSTRUCTION}\n\n{}", String::from_utf8_lossy(broken));
        let mut request = json!({"messages": [{"role": "user", "content": content}]});
        if has_temperature {
            request["temperature"] = 0.into();
        }
        if let Some(model) = &self.model {
            request["model"] = model.as_str().into();
        }
        request.to_string().into_bytes()
    }
}

impl Repairer for ChatRepairer {
    fn name(&self) -> String {
        let model = self.model.as_ref().map(|model| format!(" ({})", visible::line(model.as_bytes())));
        format!("{}{}", self.endpoint.name(), model.unwrap_or_default())
    }

    fn repair(&self, broken: &[u8]) -> anyhow::Result<Attempt> {
        let post =
            |has_temperature| self.endpoint.post(&self.request(broken, has_temperature), max_reply(broken));
        let mut has_temperature = !self.refuses_temperature.load(Ordering::Relaxed);
        let mut exchange = post(has_temperature);
        if has_temperature
            && exchange.response.as_ref().is_ok_and(|(status, body)| blames_temperature(*status, body))
        {
            (exchange, has_temperature) = (post(false), false);
            // An error may merely quote the request, so only a success proves what was refused.
            self.refuses_temperature
                .fetch_or(matches!(exchange.response, Ok((200..300, _))), Ordering::Relaxed);
        }
        let (status, body) = match exchange.response {
            Ok((status, body)) => (status, Bytes::from(body)),
            Err(cause) => return Ok(Attempt::new(Err(cause), exchange.elapsed)),
        };
        let (reply, remark) = match status {
            200..300 => read_reply(&body, broken)
                .map_or_else(|cause| (Err(cause), None), |(text, remark)| (Ok(text), remark)),
            300..400 => {
                (Err(format!("HTTP {status}: a redirect, which is not followed; give the final URL")), None)
            }
            _ => (Err(format!("HTTP {status}: {}", error_words(&body))), None),
        };
        let own = (!has_temperature && reply.is_ok()).then(|| OWN_TEMPERATURE.to_owned());
        let remark = remark.into_iter().chain(own).reduce(|first, second| format!("{first}; {second}"));
        Ok(Attempt { reply, remark, response: Some(body), elapsed: exchange.elapsed })
    }
}

/// A proxy may pass the model's refusal on as an error of its own, even under 200.
fn blames_temperature(status: u16, body: &[u8]) -> bool {
    let is_error = match status {
        200 => serde_json::from_slice::<Value>(body).is_ok_and(|body| !body["error"].is_null()),
        _ => matches!(status, 400 | 404 | 422 | 500),
    };
    is_error && body.to_ascii_lowercase().contains_str("temperature")
}

/// What follows the reasoning that a reply opens with: empty if that never ends, all if there is none.
///
/// A chat template may put the opening tag in the prompt, so a closing tag alone counts. The document may
/// have such a tag in a string, and so may a draft of it: the right tag is the first that whole JSON follows.
fn after_thinking(reply: &Bytes, broken: &[u8]) -> Bytes {
    let is_json = |text: &Bytes| {
        let is_fenced = |layout: Layout| {
            layout.shape == Shape::Fenced && layout.payload().is_some_and(|payload| payload.valid)
        };
        strict::is_valid(text) || (text.trim_ascii_start().starts_with(b"```") && is_fenced(Layout::of(text)))
    };
    if is_json(reply) {
        return reply.clone();
    }
    let tags = || [HARMONY].into_iter().chain(THINK_TAGS);
    let opener = tags()
        .map(|(opener, _)| opener)
        .find(|opener| reply.trim_ascii_start().starts_with(opener.as_bytes()));
    let closers =
        tags().filter(|(own, _)| opener.is_none_or(|opener| opener == *own)).map(|(_, closer)| closer);
    let rests = closers.flat_map(|closer| {
        let rest = move |at| (closer, reply.slice_ref(reply[at + closer.len()..].trim_ascii_start()));
        reply.find_iter(closer).take(CLOSERS_TRIED).map(rest)
    });
    let all: Vec<_> = rests.collect();
    let surest = all.iter().find(|(_, rest)| is_json(rest));
    match surest.or_else(|| all.iter().find(|(closer, _)| opener.is_some() || !broken.contains_str(closer))) {
        Some((_, rest)) => rest.clone(),
        None if opener.is_some() => Bytes::new(),
        None => reply.clone(),
    }
}

/// The model's answer, and how it ended if that was not normal.
fn read_reply(body: &Bytes, broken: &[u8]) -> Result<(Bytes, Option<String>), String> {
    let Some(parts) = transcript::open_response(&View::raw(body.clone())) else {
        return Err(format!("not a chat completion: {}", error_words(body)));
    };
    let holding =
        |role| parts.iter().find(|part| part.role == role && !part.view.text().trim_ascii().is_empty());
    let has_failed = |ending: &&Ending| matches!(ending, Ending::Error(_) | Ending::Dropped | Ending::Cut);
    if let Some(evidence) = parts.iter().map(|part| &part.ending).find(has_failed).and_then(Ending::evidence)
    {
        return Err(evidence);
    }
    let abnormal =
        parts.iter().find(|part| part.ending.is_abnormal()).and_then(|part| part.ending.evidence());
    let text = holding(Role::Text).map(|part| after_thinking(part.view.bytes(), broken));
    let call =
        || Some([Role::ToolCall, Role::ParsedToolCall].into_iter().find_map(holding)?.view.bytes().clone());
    if let Some(answer) = text.filter(|text| !text.is_empty()).or_else(call) {
        return Ok((answer, abnormal));
    }
    if let Some(refusal) = holding(Role::Refusal) {
        return Err(format!("the model refused: {}", visible::excerpt(refusal.view.text(), 200)));
    }
    let lack = if holding(Role::Reasoning).or(holding(Role::Text)).is_some() {
        "the reply holds only reasoning"
    } else {
        "the reply has no content"
    };
    Err(abnormal.map_or(lack.into(), |ending| format!("{lack}; {ending}")))
}

fn error_words(body: &[u8]) -> String {
    let parsed: Value = serde_json::from_slice(body).unwrap_or_default();
    let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
    let message = places.into_iter().find_map(|place| parsed.pointer(place)?.as_str());
    match message.map_or(body, str::as_bytes).trim_ascii() {
        [] => "an empty body".into(),
        words => visible::excerpt(words, 200),
    }
}
