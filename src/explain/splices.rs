//! Noise at recorded places, for transforms whose every tool chooses the places differently.

use bytes::Bytes;

use super::evidence::Unexplained;
use crate::diff::{Diff, common_prefix};
use crate::source::{Cancelled, Span, char_start};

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
        let (mut splices, mut hunk_ends, mut strangers) = (Self::default(), HunkEnds::default(), 0);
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
            let Some(end) = hunk_ends.after(pair, (in_now, in_goal)).ok()? else { break };
            (in_now, in_goal) = end;
        }
        (splices.len() > 0).then_some(splices)
    }
}

/// Where a pair's differences end, in `now` and in `goal`. Only the first few are asked for, so the
/// heads of the texts are compared before the whole.
#[derive(Default)]
struct HunkEnds {
    ends: Vec<(usize, usize)>,
    /// How many bytes of each text were compared.
    reach: usize,
}

impl HunkEnds {
    fn after(&mut self, pair: &Unexplained, at: (usize, usize)) -> Result<Option<(usize, usize)>, Cancelled> {
        const HEAD: usize = 4096;
        let longest = pair.now.len().max(pair.goal.len());
        loop {
            let next = self.ends.iter().copied().find(|&end| end.0 >= at.0 && end.1 >= at.1 && end != at);
            if next.is_some() || self.reach >= longest {
                return Ok(next);
            }
            self.reach = if self.reach == 0 { HEAD } else { longest };
            let [now, goal] =
                [pair.now, pair.goal].map(|text| Span::new(0, self.reach.min(text.len())).of(text));
            let diff = Diff::of(now, goal, pair.cancel)?;
            self.ends = diff.iter().map(|hunk| (hunk.a.end, hunk.b.end)).collect();
            if self.reach < longest {
                // Heads that mostly differ may be out of step, and their last hunks come from the cut.
                let are_alike =
                    diff.iter().map(|hunk| hunk.a.len().max(hunk.b.len())).sum::<usize>() < HEAD / 2;
                self.ends.retain(|end| are_alike && end.0.max(end.1) < HEAD * 3 / 4);
            }
        }
    }
}
