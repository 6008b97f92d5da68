//! Asks an OpenAI-compatible endpoint for a repair.

use bytes::Bytes;
use serde_json::{Value, json};

use super::max_reply;
use crate::host::Endpoint;
use crate::repair::{Attempt, Repairer};
use crate::source::{View, visible};
use crate::transcript::{self, Ending, Role};

const INSTRUCTION: &str = "Fix this broken JSON. Reply with only the fixed JSON.";

pub struct ChatRepairer {
    pub endpoint: Endpoint,
    pub model: Option<String>,
}

impl Repairer for ChatRepairer {
    fn name(&self) -> String {
        let model = self.model.as_ref().map(|model| format!(" ({})", visible::line(model.as_bytes())));
        format!("{}{}", self.endpoint.name(), model.unwrap_or_default())
    }

    fn repair(&self, broken: &[u8]) -> anyhow::Result<Attempt> {
        let content = format!("{INSTRUCTION}\n\n{}", String::from_utf8_lossy(broken));
        let mut request = json!({"messages": [{"role": "user", "content": content}], "temperature": 0});
        if let Some(model) = &self.model {
            request["model"] = model.as_str().into();
        }
        let exchange = self.endpoint.post(request.to_string().as_bytes(), max_reply(broken));
        let (status, body) = match exchange.response {
            Ok((status, body)) => (status, Bytes::from(body)),
            Err(cause) => return Ok(Attempt::new(Err(cause), exchange.elapsed)),
        };
        let (reply, remark) = match status {
            200..300 => {
                read_reply(&body).map_or_else(|cause| (Err(cause), None), |(text, remark)| (Ok(text), remark))
            }
            300..400 => {
                (Err(format!("HTTP {status}: a redirect, which is not followed; give the final URL")), None)
            }
            _ => (Err(format!("HTTP {status}: {}", error_words(&body))), None),
        };
        Ok(Attempt { reply, remark, response: Some(body), elapsed: exchange.elapsed })
    }
}

/// The model's answer, and how it ended if that was not normal.
fn read_reply(body: &Bytes) -> Result<(Bytes, Option<String>), String> {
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
    if let Some(answer) = [Role::Text, Role::ToolCall, Role::ParsedToolCall].into_iter().find_map(holding) {
        return Ok((answer.view.bytes().clone(), abnormal));
    }
    if let Some(refusal) = holding(Role::Refusal) {
        return Err(format!("the model refused: {}", visible::excerpt(refusal.view.text(), 200)));
    }
    let lack = if holding(Role::Reasoning).is_some() {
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
