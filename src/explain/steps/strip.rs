//! What a model wrote around its payload, removed: fences, prose and think blocks.

use bytes::Bytes;
use serde_json::{Value, json};

use super::banner::reads_as_prose;
use super::{lines, replaced};
use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::evidence::{head, holds, tail};
use crate::explain::step::{Effect, Traits, Transform};
use crate::shape::{Layout, Shape};
use crate::source::{Span, ansi};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Part {
    /// Only the body of the payload's fence is kept.
    Fence,
    /// The lines of fence marks go, and any prose stays.
    FenceLines,
    /// The marks go, and their lines stay.
    FenceMarks,
    /// Only the payload is kept.
    Prose,
    /// Only the payload's fence is kept.
    ProseAroundFence,
    Think,
}

/// What becomes of the whitespace around what is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Edges {
    Kept,
    Trimmed,
    /// Trimmed, then one newline.
    Line,
    TrimmedAtTheStart,
}

#[derive(Clone, Debug)]
struct Strip {
    part: Part,
    edges: Edges,
    drops_prose: bool,
    /// A payload that could as well have been meant goes too.
    drops_rival: bool,
    /// The usual shell line finds it: a valid payload, or the only fence, of backticks at the margin.
    is_plain: bool,
}

/// Finding the layout of a large text takes a scan, which its ends can often rule out.
fn is_worth_a_scan(pair: &Unexplained) -> bool {
    let is_bare = matches!(pair.now.trim_ascii(), [b'{', .., b'}'] | [b'[', .., b']']);
    let is_fenced = |text: &[u8]| text.starts_with(b"```") && text.trim_ascii_end().ends_with(b"```");
    let stays_fenced = is_fenced(pair.now) && is_fenced(pair.goal);
    !is_bare && !stays_fenced && str::from_utf8(head(pair.now)).is_ok()
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    if !pair.ends_differ() || (pair.is_large() && !is_worth_a_scan(pair)) {
        return;
    }
    let (layout, now) = (pair.layout(), &pair.now[..]);
    let Some(payload) = layout.payload().filter(|_| layout.shape != Shape::Raw) else { return };
    let has_mark = |text: &[u8], mark: &[u8]| holds(head(text), mark) || holds(tail(text), mark);
    let is_gone = |mark: &[u8]| !has_mark(pair.goal, mark) || pair.has_fewer(mark);
    let trimmed = if pair.goal.ends_with(b"\n") { Edges::Line } else { Edges::Trimmed };
    let kept = layout.payload_fence().map_or(payload.span, |fence| fence.span);
    let outside = [head(&now[..kept.start]), head(&now[kept.end..])].concat();
    let is_prose =
        ansi::strip(&outside).utf8_chunks().any(|chunk| chunk.valid().contains(char::is_alphanumeric));
    let drops_rival = layout.rivals().next().is_some();
    let mut offer = |odds, part, edges| {
        let keeps_only = matches!(part, Part::Fence | Part::Prose | Part::ProseAroundFence);
        let is_plain = layout.fences.len() == 1
            && layout.payload_fence().is_some_and(|fence| {
                let at_margin =
                    |at: usize| (at == 0 || now[at - 1] == b'\n') && now[at..].starts_with(b"```");
                fence.standard
                    && fence.closed
                    && at_margin(fence.span.start)
                    && at_margin(fence.closer(now).start)
            });
        let (drops_prose, drops_rival) = (keeps_only && is_prose, keeps_only && drops_rival);
        let is_plain = if part == Part::Prose { payload.valid } else { is_plain };
        moves.next(odds, Strip { part, edges, drops_prose, drops_rival, is_plain });
    };
    if layout.thinking.first().is_some_and(|block| !holds(head(pair.goal), head(block.of(now)))) {
        [Edges::TrimmedAtTheStart, Edges::Kept, trimmed]
            .into_iter()
            .for_each(|edges| offer(Odds::Usual, Part::Think, edges));
    }
    let prose_odds = if layout.thinking.is_empty() && !reads_as_prose(&outside) {
        Odds::LastResort
    } else {
        Odds::Plausible
    };
    match layout.payload_fence() {
        Some(fence) if is_gone(Span::sized(fence.span.start, 3).of(now)) => {
            offer(Odds::Usual, Part::Fence, Edges::Kept);
            offer(Odds::Usual, Part::Fence, trimmed);
            if is_prose || pair.goal.starts_with(b"\n") {
                offer(Odds::Plausible, Part::FenceLines, Edges::Kept);
                offer(Odds::Plausible, Part::FenceMarks, Edges::Kept);
                offer(Odds::Plausible, Part::FenceMarks, trimmed);
            }
        }
        Some(_) if is_prose && !drops_rival => offer(prose_odds, Part::ProseAroundFence, trimmed),
        None if is_prose && !drops_rival => offer(prose_odds, Part::Prose, trimmed),
        _ => {}
    }
}

impl Strip {
    fn kept(&self, text: &Bytes) -> Option<Bytes> {
        let layout = Layout::of(text);
        let slice = |span: Span| text.slice(span.start..span.end);
        Some(match self.part {
            Part::Fence => match layout.payload_fence()? {
                fence if fence.quoted => layout.payload_bytes()?,
                fence => slice(fence.body),
            },
            Part::FenceLines => bstr::concat(lines(text).filter(|line| !line.starts_with(b"```"))).into(),
            Part::FenceMarks => replaced(&replaced(text, b"```json", b""), b"```", b""),
            Part::Prose => layout.payload_bytes()?,
            Part::ProseAroundFence => slice(layout.payload_fence()?.span),
            Part::Think => {
                let mut blocks = crate::explain::splices::Splices::default();
                layout.thinking.iter().for_each(|&block| blocks.push(block, b""));
                blocks.apply(text)?
            }
        })
    }
}

impl Transform for Strip {
    fn name(&self) -> &'static str {
        match self.part {
            Part::Fence | Part::FenceLines | Part::FenceMarks => "strip-fence",
            Part::Prose | Part::ProseAroundFence => "strip-prose",
            Part::Think => "strip-think",
        }
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let kept = self.kept(text)?;
        Some(match self.edges {
            Edges::Kept => kept,
            Edges::Trimmed => kept.slice_ref(kept.trim_ascii()),
            Edges::TrimmedAtTheStart => kept.slice_ref(kept.trim_ascii_start()),
            Edges::Line => [kept.trim_ascii(), b"\n"].concat().into(),
        })
    }

    fn damages(&self, before: &Bytes, after: &Bytes) -> bool {
        // Removing marks wherever they stand also takes them out of strings.
        let payload = |text| Layout::of(text).payload_bytes();
        self.drops_rival || (self.part == Part::FenceMarks && payload(before) != payload(after))
    }

    fn traits(&self) -> Traits {
        let is_fence = matches!(self.part, Part::Fence | Part::FenceLines | Part::FenceMarks);
        let effect = if is_fence { Effect::FenceRemoved } else { Effect::Other };
        Traits { effect, drops_prose: self.drops_prose, ..Traits::default() }
    }

    fn detail(&self) -> String {
        match self.part {
            Part::Fence if self.drops_rival => "one fence's body kept, and another payload dropped",
            Part::Fence if self.drops_prose => "the fence and the text around it removed",
            Part::Fence | Part::FenceLines => "the fence lines removed",
            Part::FenceMarks => "the backticks removed",
            Part::Prose => "the text around the payload removed",
            Part::ProseAroundFence => "the text around the fence removed",
            Part::Think => "the think block removed",
        }
        .into()
    }

    fn cause(&self) -> &'static str {
        match self.part {
            Part::Think => "a server or a client library that sets the reasoning aside",
            _ => "a shell helper, or a client library's output parser",
        }
    }

    fn shell(&self) -> Option<String> {
        let line = match self.part {
            Part::Fence if self.is_plain => "sed -n '/^```/,/^```/{/^```/!p;}'",
            Part::ProseAroundFence if self.is_plain => "sed -n '/^```/,/^```/p'",
            Part::FenceLines => "sed '/^```/d'",
            Part::FenceMarks => "sed 's/```json//g; s/```//g'",
            Part::Prose if self.is_plain => "fencescope extract -",
            Part::Think => r"perl -0777 -pe 's/(<think\w*>|\A).*?<\/think\w*>//s'",
            _ => return None,
        };
        let edges = match self.edges {
            Edges::Kept => "",
            Edges::Trimmed => r" | perl -0777 -pe 's/^\s+|\s+\z//g'",
            Edges::Line => r" | perl -0777 -pe 's/^\s+//; s/\s*\z/\n/'",
            Edges::TrimmedAtTheStart => r" | perl -0777 -pe 's/^\s+//'",
        };
        Some(format!("{line}{edges}"))
    }

    fn parameters(&self) -> Value {
        json!({"trimmed": self.edges != Edges::Kept})
    }
}
