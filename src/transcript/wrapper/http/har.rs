//! The responses in a HAR file, whose bodies may be base64, compressed, or Polly.js's list of chunks.

use data_encoding::{BASE64_NOPAD, HEXLOWER_PERMISSIVE};

use super::body::{Body, packed_twice};
use super::unknown_api::{holds_no_reply, open_unknown_api};
use crate::json::Value;
use crate::source::{Span, View, visible};
use crate::transcript::wrapper::{Members, Wrapper, open_data, string_view};
use crate::transcript::{Found, MAX_NESTING, Part, Role, Speaker, Unread, found, is_broken_json};

#[derive(Clone, Copy)]
pub struct HarEntry<'t> {
    pub request: Value<'t>,
    response: Value<'t>,
    content: Value<'t>,
}

impl<'t> HarEntry<'t> {
    pub fn of(object: Value<'t>) -> Option<Self> {
        let response = object.member("response")?;
        let content =
            response.member("content").filter(|content| content.has("mimeType") || content.has("size"))?;
        Some(Self { request: object.member("request")?, response, content })
    }

    /// `is_asked` says that the request has messages for a model. Other traffic matters only if it holds some.
    pub fn open_response(self, view: &View, is_asked: bool, nesting: usize, room: &mut usize) -> Vec<Found> {
        let text = self.content.member("text").and_then(|text| string_view(view, text));
        let kind = self.content.word("mimeType").unwrap_or_default().to_ascii_lowercase();
        let is_data = ["json", "event-stream", "eventstream"]
            .iter()
            .any(|word| memchr::memmem::find(&kind, word.as_bytes()).is_some());
        let is_base64 = self.content.is("encoding", "base64");
        let (status, span) =
            (self.response.number("status").unwrap_or(200), view.to_raw(self.response.span()));
        let is_binary = !is_data && (is_base64 || self.content.has("_isBinary"));
        // A prompt is always posted.
        let is_failed_fetch =
            status >= 400 && self.request.has("method") && !self.request.is("method", "POST");
        if !is_asked && (is_binary || is_failed_fetch) {
            return Vec::new();
        } else if nesting >= MAX_NESTING {
            return vec![Found::Unread(Unread::too_nested(span))];
        }
        let mut body =
            Body::new(Wrapper::Har, text.unwrap_or_else(|| view.slice(Span::at(self.content.span().start))));
        if is_base64 || self.content.is("_isBinary", "true") {
            match decode(body.part.text(), is_base64) {
                _ if body.part.view.is_unpacked() => return vec![Found::Unread(packed_twice(span))],
                Some(bytes) => {
                    body.replace_text(bytes.into(), if is_base64 { Wrapper::Base64 } else { Wrapper::Hex })
                }
                None if matches!(
                    body.part.text().trim_ascii_start(),
                    [b'{', ..] | [b'd', b'a', b't', b'a', b':', ..]
                ) => {}
                None => body.give_up(
                    "a body is not the base64 or hex that its entry says".into(),
                    "Export the HAR file again.",
                ),
            }
        }
        let encodings = self.response.items("headers").find(|header| header.is("name", "content-encoding"));
        body.unpack(encodings.and_then(|header| header.word("value")).unwrap_or_default(), room);
        if is_asked && status >= 400 {
            let words = visible::excerpt(self.response.word("statusText").unwrap_or_default(), 40);
            let mut found = body.into_error(format!("HTTP {status} {words}").trim_end().into());
            found::parts_mut(&mut found)
                .for_each(|part| (part.speaker, part.role) = (Speaker::Api, Role::Text));
            return found;
        } else if !body.is_readable {
            return body.unread;
        }
        let inner = &body.part.view;
        let mut found = open_data(inner, nesting + 1).unwrap_or_default();
        if !found::has_messages(&found) {
            let sent =
                self.request.member("postData").and_then(|data| string_view(view, data.member("text")?));
            found.extend(sent.into_iter().flat_map(|sent| open_unknown_api(&sent, inner, is_asked)));
        }
        if found.is_empty() && is_broken_json(inner.text()) {
            let (role, name) = if is_asked {
                (Role::Quoted, None)
            } else {
                (Role::Stray, Some(visible::excerpt(self.content.pointer().as_bytes(), 80).into()))
            };
            found.push(Part { name, ..Part::new(Speaker::Unknown, role, Vec::new(), inner.clone()) }.into());
        } else if is_asked
            && !found::has_messages(&found)
            && !(300..400).contains(&status)
            && !holds_no_reply(inner)
        {
            let (reason, next) = match inner.text().trim_ascii() {
                [] => ("the response to a request was not saved", "Export the HAR file again, with content."),
                _ => {
                    ("a response is in no form that is known", "Take its text out with jq, and inspect that.")
                }
            };
            found.push(Found::Unread(Unread { fails: false, ..Unread::unopened(span, reason, next) }));
        }
        found::parts_mut(&mut found)
            .filter(|part| !part.speaker.prompts())
            .for_each(|part| part.put_inside(&body.part));
        found.extend(body.unread);
        found
    }
}

/// One piece, or a JSON array of them. Polly.js wrote hex before it wrote base64.
fn decode(text: &[u8], is_base64: bool) -> Option<Vec<u8>> {
    let piece = |piece: &[u8]| {
        let digits: Vec<u8> =
            piece.iter().copied().filter(|byte| !byte.is_ascii_whitespace() && *byte != b'=').collect();
        if is_base64 { BASE64_NOPAD.decode(&digits) } else { HEXLOWER_PERMISSIVE.decode(&digits) }.ok()
    };
    if !text.starts_with(b"[") {
        return piece(text);
    }
    let pieces: Vec<String> = serde_json::from_slice(text).ok()?;
    Some(pieces.iter().map(|text| piece(text.as_bytes())).collect::<Option<Vec<_>>>()?.concat())
}
