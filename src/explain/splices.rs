//! Noise at recorded places, for transforms whose every tool chooses the places differently.

use bytes::Bytes;

use super::evidence::Unexplained;
use crate::diff::{Diff, common_prefix};
use crate::source::{Span, char_start};

/// Replacements in text order. Their texts share one buffer.
#[derive(Clone, Debug, Default)]
pub struct Splices {
    /// What is replaced, and where its replacement ends in `noise`.
    places: Vec<(Span, usize)>,
    noise: Vec<u8>,
}

impl Splices {
    pub fn push(&mut self, span: Span, noise: &[u8]) {
        self.noise.extend_from_slice(noise);
        self.places.push((span, self.noise.len()));
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Span, &[u8])> {
        let mut start = 0;
        self.places
            .iter()
            .map(move |&(span, end)| (span, &self.noise[std::mem::replace(&mut start, end)..end]))
    }

    pub fn apply(&self, text: &[u8]) -> Option<Bytes> {
        let mut out = Vec::with_capacity(text.len() + self.noise.len());
        let mut copied = 0;
        for (span, noise) in self.iter() {
            out.extend_from_slice(text.get(copied..span.start)?);
            out.extend_from_slice(noise);
            copied = span.end;
        }
        out.extend_from_slice(text.get(copied..)?);
        Some(out.into())
    }

    /// Walks the pair in step. At each difference, `recognise` is given the offsets in `now` and in
    /// `goal`, and may return how many bytes of `now` became how many of `goal`.
    pub fn read(
        pair: &Unexplained,
        mut recognise: impl FnMut(usize, usize) -> Option<(usize, usize)>,
    ) -> Option<Self> {
        /// Differences of other kinds that are stepped over before giving up.
        const STRANGERS: usize = 64;
        let (now, goal) = (&pair.now[..], &pair.goal[..]);
        let (mut splices, mut diff, mut strangers) = (Self::default(), None, 0);
        let (mut in_now, mut in_goal) = (0, 0);
        loop {
            let equal = common_prefix(&now[in_now..], &goal[in_goal..]);
            let equal = char_start(now, in_now + equal).saturating_sub(in_now);
            (in_now, in_goal) = (in_now + equal, in_goal + equal);
            if in_now == now.len() || in_goal == goal.len() {
                break;
            }
            if let Some((old, new)) = recognise(in_now, in_goal).filter(|&lengths| lengths != (0, 0)) {
                splices.push(Span::sized(in_now, old), &goal[in_goal..in_goal + new]);
                (in_now, in_goal) = (in_now + old, in_goal + new);
                continue;
            }
            strangers += 1;
            if strangers > STRANGERS || !pair.is_short() {
                break;
            }
            let diff = diff.get_or_insert_with(|| Diff::of(now, goal, pair.cancel)).as_ref().ok()?;
            let mut ends = diff.iter().map(|hunk| (hunk.a.end, hunk.b.end));
            let Some(end) = ends.find(|&end| end.0 >= in_now && end.1 >= in_goal && end != (in_now, in_goal))
            else {
                break;
            };
            (in_now, in_goal) = end;
        }
        (splices.len() > 0).then_some(splices)
    }
}
