//! The structured layout: switching it, and folding in it.

use anyhow::bail;

use super::{Follow, Scene, State, Tab};
use crate::json::pointer_tokens;
use crate::json::syntax::{FOLLOWED_LEVELS, Syntax};
use crate::source::Side;
use crate::tui::grid::Folds;

impl State {
    /// Those of the structured layout; `None` while the bytes are shown as they lie.
    pub fn folds(&self, scene: &Scene) -> Option<Folds> {
        self.is_structured.then(|| self.chosen_folds.clone().unwrap_or_else(|| scene.equal_values()))
    }

    /// Opens the fold that hides the cursor. One that was only walked onto stays shut.
    pub(super) fn reveal_cursor(&mut self) {
        let scene = self.scene();
        let (offset, folds) = (self.text_offset(&scene), self.folds(&scene).unwrap_or_default());
        if let Some(hidden) = folds.around(self.side, offset)
            && (offset > hidden.start || self.follow == Follow::Centre)
        {
            self.chosen_folds = Some(folds.without(self.side, hidden));
        }
    }

    fn show_text(&mut self) {
        if self.tab != Tab::Overview {
            self.tab = Tab::Text;
        }
    }

    pub(super) fn switch_layout(&mut self) {
        self.show_text();
        (self.is_structured, self.text_left, self.follow) = (!self.is_structured, 0, Follow::Centre);
        self.reveal_cursor();
        self.say(match self.is_structured {
            true => "Structured. The dotted indents, and rows without a number, are not in the file.",
            false => "The bytes as they lie. b brings the structure back.",
        });
    }

    /// Folds or opens the value at the cursor, or else `all` of them.
    pub(super) fn fold(&mut self, all: bool) {
        let (scene, side) = (self.scene(), self.side);
        let Some(syntax) = scene.syntax(side).filter(|_| scene.is_aligned()).cloned() else {
            return self.say("Still reading the text.");
        };
        self.show_text();
        self.is_structured = true;
        let (offset, folds) = (self.text_offset(&scene), self.folds(&scene).unwrap_or_default());
        match (all, folds.all().is_empty()) {
            (false, _) => self.adopt_folds(folds.toggled(
                (scene.texts(), scene.text_alignment()),
                &syntax,
                side,
                offset,
            )),
            (true, false) => self.adopt_folds(Some((Folds::default(), offset))),
            (true, true) => self.work_out(
                move |scene| Ok(all_folds(scene, &syntax, side)),
                |state, folds| {
                    let offset = state.text_offset(&state.scene());
                    let hidden = folds.as_ref().and_then(|folds| folds.around(state.side, offset));
                    state.adopt_folds(folds.zip(Some(hidden.map_or(offset, |hidden| hidden.start))));
                },
            ),
        }
    }

    /// The new folds, and the offset of the text that the cursor goes to.
    fn adopt_folds(&mut self, changed: Option<(Folds, usize)>) {
        let Some((folds, offset)) = changed else { return self.say("There is nothing to fold here.") };
        self.chosen_folds = Some(folds);
        self.put(self.side, self.scene().analysis(self.side).text.view.raw_offset(offset), Follow::Near);
    }

    /// The pointer is taken within the document under the cursor, or else within the payload.
    pub(super) fn go_to_pointer(&mut self, pointer: String) {
        let (scene, side) = (self.scene(), self.side);
        let Some(syntax) = scene.syntax(side).cloned() else { return self.say("Still reading the text.") };
        let starts = [Some(self.text_offset(&scene)), payload_start(&scene, side)];
        let find = move |scene: &Scene| {
            // A space at the end is a part of the key, if there is such a key.
            let mut spellings = [&pointer, pointer.trim_end()].into_iter();
            let found =
                spellings.find_map(|own| starts.iter().flatten().find_map(|&start| syntax.find(start, own)));
            match found {
                Some(value) => Ok(scene.analysis(side).text.view.raw_offset(value.span.start)),
                None if pointer_tokens(&pointer).count() > FOLLOWED_LEVELS => {
                    bail!("A pointer is followed for {FOLLOWED_LEVELS} levels, and this one has more.")
                }
                None => bail!("There is no value at {pointer}."),
            }
        };
        self.work_out(find, move |state, offset| state.jump(side, offset));
    }
}

/// The equal values of a pair, or else each member of the payload. `None` if there are none.
fn all_folds(scene: &Scene, syntax: &Syntax, side: Side) -> Option<Folds> {
    let aligned_texts = (scene.texts(), scene.text_alignment());
    let members = || Some(Folds::of_members(aligned_texts, syntax, side, payload_start(scene, side)?));
    let is_useful = |folds: &Folds| !folds.all().is_empty();
    Some(scene.equal_values()).filter(is_useful).or_else(members).filter(is_useful)
}

fn payload_start(scene: &Scene, side: Side) -> Option<usize> {
    Some(scene.analysed(side)?.analysis.layout().payload()?.span.start)
}
