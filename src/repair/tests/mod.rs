mod cases;
mod deciding;
mod mending;
mod properties;

use bytes::Bytes;

use super::*;
use crate::diagnose::Contract;

/// A text that owns its layout.
struct Owned(Bytes, Layout);

impl Owned {
    fn new(text: impl AsRef<[u8]>) -> Self {
        let bytes = Bytes::copy_from_slice(text.as_ref());
        let layout = Layout::of(&bytes);
        Self(bytes, layout)
    }

    fn text(&self) -> Text<'_> {
        Text { bytes: &self.0, layout: &self.1 }
    }
}

fn reviewed(original: impl AsRef<[u8]>, repaired: impl AsRef<[u8]>) -> Review {
    review(Owned::new(original).text(), Owned::new(repaired).text(), &Contract::default(), None).unwrap()
}

/// The verdict and the values that need a decision: `unfaithful: /a dropped`.
fn flagged(review: &Review) -> String {
    let values = review.values().take(review.doubtful());
    let values: Vec<_> = values.map(|value| format!(" {} {}", value.pointer(99), value.status())).collect();
    format!("{}:{}", review.verdict, values.join(","))
}

/// Our repair and its review, unless the repairer refuses.
fn mended(original: &[u8]) -> Option<(Vec<u8>, Review)> {
    let original = Owned::new(original);
    let text = mend(original.text(), &Contract::default()).ok()?.text;
    let review = review(original.text(), Owned::new(&text).text(), &Contract::default(), None).unwrap();
    Some((text, review))
}
