use crate::finding::Finding;
use crate::shape::Layout;
use crate::source::{Decoded, Encoding, Span, View};

/// What is known about one transcript. The layout and the findings are in offsets of the decoded
/// text; a consumer's outcome is in offsets of the bytes that it was given.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    /// The bytes that consumers are given, of which `decoded` is the decoding.
    pub seen: &'a View,
    pub decoded: &'a Decoded,
    pub layout: &'a Layout,
    /// In text order.
    pub findings: &'a [Finding],
}

impl<'a> Evidence<'a> {
    pub(super) fn text(self) -> &'a [u8] {
        self.decoded.view.text()
    }

    /// The decoded text is not the bytes themselves.
    pub(super) fn is_recoded(self) -> bool {
        !matches!(self.decoded.encoding, Encoding::Utf8 | Encoding::InvalidUtf8)
    }

    /// A span of an outcome, in the decoded text.
    pub(super) fn in_text(self, span: Span) -> Span {
        if self.is_recoded() { self.decoded.view.span_of_raw(self.seen.to_raw(span)) } else { span }
    }

    pub(super) fn offset_in_text(self, at: usize) -> usize {
        self.in_text(Span::at(at)).start
    }
}

#[cfg(test)]
impl Evidence<'_> {
    /// Analyses `bytes`, runs the named consumer, and hands both to `ask`.
    pub(super) fn ask<T>(
        bytes: impl Into<Vec<u8>>,
        consumer: &str,
        ask: impl FnOnce(Evidence, &crate::consumer::Outcome) -> T,
    ) -> T {
        let seen = View::raw(bytes.into());
        let decoded = crate::source::decode(&seen);
        let layout = Layout::of(decoded.view.bytes());
        let findings = super::Findings::of(&decoded, &layout, 1000).list;
        let payload = crate::consumer::Payload::of(&seen, &decoded.view, &layout);
        let outcome =
            crate::consumer::ConsumerInput::new(seen.bytes().clone(), payload).run(consumer.parse().unwrap());
        ask(Evidence { seen: &seen, decoded: &decoded, layout: &layout, findings: &findings }, &outcome)
    }
}
