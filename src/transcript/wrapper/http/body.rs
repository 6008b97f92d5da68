//! A response's body, out of its compression and under its status.

use crate::json::skip_whitespace;
use crate::source::{RawSpan, Span, View, grouped, visible};
use crate::transcript::api::{self, ApiForm, Reply};
use crate::transcript::wrapper::{Literal, Members, Packing, Wrapper, unopened};
use crate::transcript::{Ending, Found, Part, Role, Speaker, Unread};

/// The bodies of one capture expand to at most this many bytes in all.
pub const ROOM_FOR_BODIES: usize = 256 << 20;
pub const CAPTURE_AGAIN: &str =
    "Capture it again as binary, or let the client decode it, as `curl --compressed` does.";

pub struct Body {
    pub part: Part,
    /// What could not be decoded.
    pub unread: Vec<Found>,
    pub is_readable: bool,
}

/// Compressed bytes have control characters or are not UTF-8, however few they are.
fn is_text(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(256)];
    let is_control = |byte: &&u8| **byte < b' ' && !b"\t\n\r\x1b".contains(byte);
    let invalid: usize = start.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let odd = start.iter().filter(is_control).count() + invalid;
    odd == 0
        || (matches!(start.trim_ascii_start(), [b'{' | b'[' | b'`' | b'd' | b'e', ..])
            && odd * 8 < start.len())
}

/// A place in a packed body says where it is in that one only.
pub fn packed_twice(span: RawSpan) -> Unread {
    let next = "Take the outer body out with `fencescope extract --unwrap`.";
    Unread::unopened(span, "a packed body inside another stays closed", next)
}

impl Body {
    pub fn new(wrapper: Wrapper, view: View) -> Self {
        Self { part: Part::quoted(vec![wrapper], view), unread: Vec::new(), is_readable: true }
    }

    /// Notes damage, after which the body may still be read for what it is worth.
    pub fn doubt(&mut self, reason: String, next: &str) {
        self.unread.push(Found::Unread(Unread::unopened(self.part.span(), reason, next)));
    }

    pub fn give_up(&mut self, reason: String, next: &str) {
        self.doubt(reason, next);
        self.is_readable = false;
    }

    /// Undoes what the header `Content-Encoding` lists. A client may have done that already and kept the
    /// header, or a capture may have lost it, so the bytes have the last word.
    pub fn unpack(&mut self, encodings: &[u8], room: &mut usize) {
        let encodings = encodings.to_ascii_lowercase();
        let was_unpacked = self.part.wrappers.len() == 1 && self.part.view.is_unpacked();
        let mut claimed = encodings.rsplit(|&byte| byte == b',').map(<[u8]>::trim_ascii);
        for _ in 0..crate::transcript::MAX_NESTING {
            let (view, word) =
                (self.part.view.clone(), claimed.find(|word| *word != b"identity").unwrap_or_default());
            if let Some(found) = unopened::recognise(&view, "a body") {
                self.unread.push(found);
                self.is_readable = false;
            }
            let signed = Packing::by_signature(view.text());
            if !self.is_readable || (signed.is_none() && (word.is_empty() || is_text(view.text()))) {
                return;
            }
            let Some(packing) = signed.or(Packing::named(word)) else {
                let reason = format!("a body has the unknown encoding {}", visible::excerpt(word, 30));
                return self.give_up(reason, CAPTURE_AGAIN);
            };
            if was_unpacked {
                self.is_readable = false;
                return self.unread.push(Found::Unread(packed_twice(self.part.span())));
            }
            let Some(unpacked) = packing.unpack(view.text(), *room as u64) else {
                *room = 0;
                let reason = format!("the bodies expand past {} bytes", grouped(ROOM_FOR_BODIES));
                return self.give_up(reason, "Decompress the body into a file of its own.");
            };
            *room -= unpacked.bytes.len();
            if let Some(damage) = unpacked.damage {
                self.is_readable = !unpacked.bytes.is_empty();
                self.doubt(format!("in a body, {damage}"), CAPTURE_AGAIN);
            }
            self.replace_text(unpacked.bytes, packing.wrapper());
        }
    }

    /// Takes `text` for what the body's bytes stand for.
    pub fn replace_text(&mut self, text: bytes::Bytes, wrapper: Wrapper) {
        self.part.view = self.part.view.unpacked(Span::new(0, self.part.view.len()), text);
        self.part.wrappers.push(wrapper);
    }

    /// Under a failing status, any JSON is an error's description and must not pass as a reply.
    pub fn into_error(mut self, status: String) -> Vec<Found> {
        self.part.ending = Ending::Error(status.clone());
        let view = &self.part.view;
        let literal = Literal::read(view.text(), skip_whitespace(view.text(), 0));
        let mut parts = match literal.tree.root().map(|root| (root, ApiForm::of(root))) {
            _ if !self.is_readable => return self.unread,
            Some((root, Some(form))) => api::open_value(view, root, form),
            Some((root, None)) => {
                let mut reply = Reply::new(view, Speaker::Model);
                reply.fail(root.member("detail").unwrap_or(root));
                reply.finish()
            }
            None => return [self.part.into()].into_iter().chain(self.unread).collect(),
        };
        for part in &mut parts {
            if let Ending::Error(message) = &part.ending {
                part.ending = Ending::Error(format!("{status}; {message}"));
            }
            part.put_inside(&self.part);
            part.role = Role::Text;
        }
        [Found::Message(parts)].into_iter().chain(self.unread).collect()
    }
}
