//! The string under the cursor with its escapes undone, beside the same string of the other side.

use std::sync::Arc;

use bytes::Bytes;

use super::{Level, Scene, State};
use crate::diff::Diff;
use crate::json::Scalar;
use crate::json::string;
use crate::json::syntax::{Syntax, Token, TokenKind};
use crate::shape::{Layout, Standing};
use crate::source::{Cancel, LineIndex, Side, Span, char_span};
use crate::tui::Flow;
use crate::tui::grid::{Alignment, RowAt, TextGrid};
use crate::tui::keymap::{Action, Motion};
use crate::tui::widgets::controls::Command;

pub struct DecodedString {
    pub pointer: String,
    pub text: Bytes,
    pub lines: LineIndex,
    /// The first few in it.
    pub faults: Vec<Span>,
    pub cursor: Option<usize>,
    /// Empty unless the string holds JSON of its own.
    syntax: Syntax,
}

pub struct Decoded {
    /// One, or A's and B's.
    pub strings: Vec<DecodedString>,
    /// Whose the first string is.
    pub first_side: Side,
    pub alignment: Alignment,
    pub top: RowAt,
    /// The column that was last gone to, and whether the next frame has yet to show it.
    pub focus: (usize, bool),
}

impl DecodedString {
    fn of(scene: &Scene, side: Side, token: Token, cursor: Option<usize>) -> Self {
        // Each place costs a decoding of all that is before it.
        const MOST_DECODED_BYTES: usize = 4 << 20;
        let decoded_offset = |at: usize| {
            let before = Span::new(token.span.start, at.clamp(token.span.start, token.span.end));
            string::text_of(scene.texts()[side.index()], before, false).len()
        };
        let faults = (scene.spots(side, false).iter())
            .filter(|spot| {
                matches!(spot.level, Level::Faulty | Level::Repeat) && token.span.contains(spot.text.start)
            })
            .take(1 + MOST_DECODED_BYTES / token.span.len().max(1));
        let is_closed = token.kind == TokenKind::Scalar(Scalar::String);
        let text =
            Bytes::from(string::text_of(scene.texts()[side.index()], token.span, is_closed).into_owned());
        let layout = Layout::of(&text);
        // Braces in source code are no JSON.
        let is_json = layout.payload().is_some_and(|payload| payload.standing == Standing::Declared);
        Self {
            pointer: scene
                .syntax(side)
                .and_then(|syntax| syntax.pointer_at(token.span.start))
                .unwrap_or_default(),
            lines: LineIndex::new(text.clone()),
            faults: faults
                .map(|spot| char_span(&text, decoded_offset(spot.text.start).min(text.len())))
                .collect(),
            cursor: cursor.map(|at| decoded_offset(at).min(text.len())),
            syntax: if is_json { layout.syntax() } else { Syntax::of(text.clone(), |_| {}) },
            text,
        }
    }
}

/// The other side's string that stands level with `token`, if it has the same key; else the one at its pointer.
fn counterpart(scene: &Scene, side: Side, token: Token) -> Option<Token> {
    let (other, alignment) = (scene.comparison().and(scene.syntax(side.other()))?, scene.text_alignment());
    let pointer = scene.syntax(side)?.pointer_at(token.span.start)?;
    let key = |pointer: &str| {
        pointer.rsplit('/').next().map(|key| key.trim_start_matches(char::is_numeric).to_owned())
    };
    let level = alignment.offsets_at(alignment.column_of(side, token.span.start))[side.other().index()];
    let has_same_key =
        |found: &Token| other.pointer_at(found.span.start).is_some_and(|own| key(&own) == key(&pointer));
    other.string_at(level).filter(has_same_key).or_else(|| {
        let root = scene.analysis(side.other()).layout().payload()?.span.start;
        other.find(root, &pointer).filter(|found| found.is_string())
    })
}

impl Decoded {
    fn of(scene: &Scene, side: Side, token: Token, cursor: usize) -> anyhow::Result<Self> {
        let mut tokens = vec![(side, token)];
        tokens.extend(counterpart(scene, side, token).map(|other| (side.other(), other)));
        tokens.sort_by_key(|(side, _)| side.index());
        let decode = |&(own, token): &(Side, Token)| {
            DecodedString::of(scene, own, token, (own == side).then_some(cursor))
        };
        let strings: Vec<_> = tokens.iter().map(decode).collect();
        let offset = strings.iter().find_map(|string| string.cursor).unwrap_or(0);
        let (alignment, own) = match &strings[..] {
            [a, b] => {
                let diff = Arc::new(Diff::of(&a.text, &b.text, &Cancel::default())?);
                (Alignment::of([a.text.len(), b.text.len()], diff), side)
            }
            _ => (Alignment::unaligned([strings[0].text.len(), 0]), Side::A),
        };
        let focus = (alignment.column_of(own, offset), true);
        Ok(Self { strings, first_side: tokens[0].0, alignment, top: RowAt::default(), focus })
    }

    pub fn grid(&self, width: usize) -> TextGrid<'_> {
        let texts = [0, 1].map(|index| self.strings.get(index).map_or(&[][..], |string| &string.text));
        let syntax = [0, 1].map(|index| Some(&self.strings.get(index)?.syntax));
        TextGrid::new(texts, &self.alignment, width, Default::default())
            .with_syntax(syntax, Some(Default::default()))
    }
}

impl State {
    pub(super) fn decode_string(&mut self) {
        let (scene, side) = (self.scene(), self.side);
        let cursor = self.text_offset(&scene);
        let Some(token) = scene.syntax(side).and_then(|syntax| syntax.string_at(cursor)) else {
            return self.say("Put the cursor on a string or its key to see it decoded.");
        };
        self.work_out(
            move |scene| Decoded::of(scene, side, token, cursor),
            |state, decoded| state.decoded = Some(Box::new(decoded)),
        );
    }

    /// `None` for a command that is not about the decoded string, which then closes.
    pub(super) fn obey_on_decoded(&mut self, command: &Command) -> Option<Flow> {
        let mut decoded = self.decoded.take()?;
        let (grid, mut flow) = (decoded.grid(self.geometry.text_width), Flow::Continue);
        let (mut top, mut focus) = (decoded.top, decoded.focus);
        match *command {
            Command::Do(Action::Move(Motion::Edge(end))) => {
                focus = (if end { decoded.alignment.columns } else { 0 }, true)
            }
            Command::Do(Action::Move(motion)) => top = grid.step(top, motion.rows(self.geometry.page)),
            Command::Wheel(rows) => top = grid.step(top, rows),
            Command::Do(Action::Difference(forward)) => {
                let alignment = &decoded.alignment;
                match alignment.hunk_beyond(focus.0, forward).or_else(|| alignment.outermost_hunk(forward)) {
                    Some(hunk) => focus = (hunk.column, true),
                    None => self.say("There are no differences in this string."),
                }
            }
            Command::Do(Action::SwitchSide) if decoded.strings.len() == 2 => self.switch_side(),
            Command::Do(Action::CopyPayload) => {
                let string = decoded.strings.get(self.side.index()).unwrap_or(&decoded.strings[0]);
                flow = self.controls.copy("the string", &string.text, "use `fencescope extract`");
            }
            Command::Do(Action::Escape | Action::Decode | Action::Enter) => return Some(flow),
            Command::Do(Action::Sideways(_)) | Command::Drag(_) => {}
            _ => return None,
        }
        drop(grid);
        (decoded.top, decoded.focus) = (top, focus);
        self.decoded = Some(decoded);
        Some(flow)
    }
}
