//! The structured layout: switching it, and folding in it.

use super::{Follow, Scene, State, Tab};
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
        let Some(syntax) = scene.syntax(side).filter(|_| scene.is_aligned()) else {
            return self.say("Still reading the text.");
        };
        self.show_text();
        self.is_structured = true;
        let (sheet, offset) = ((scene.texts(), scene.text_alignment()), self.text_offset(&scene));
        let folds = self.folds(&scene).unwrap_or_default();
        let changed = match (all, folds.all().is_empty()) {
            (false, _) => folds.toggled(sheet, syntax, side, offset),
            (true, false) => Some((Folds::default(), offset)),
            (true, true) => {
                let outline = || Some(Folds::outline(sheet, syntax, side, payload_start(&scene, side)?));
                let is_useful = |folds: &Folds| !folds.all().is_empty();
                let folds = Some(scene.equal_values()).filter(is_useful).or_else(outline).filter(is_useful);
                folds.map(|folds| {
                    (folds.clone(), folds.around(side, offset).map_or(offset, |hidden| hidden.start))
                })
            }
        };
        let Some((folds, offset)) = changed else { return self.say("There is nothing to fold here.") };
        self.chosen_folds = Some(folds);
        self.put(side, scene.analysis(side).text.view.raw_offset(offset), Follow::Near);
    }

    /// The pointer is taken within the document under the cursor, or else within the payload.
    pub(super) fn go_to_pointer(&mut self, pointer: &str) {
        let (scene, side) = (self.scene(), self.side);
        let Some(syntax) = scene.syntax(side) else { return self.say("Still reading the text.") };
        let starts = [Some(self.text_offset(&scene)), payload_start(&scene, side)];
        match starts.into_iter().flatten().find_map(|start| syntax.find(start, pointer)) {
            Some(value) => self.jump(side, scene.analysis(side).text.view.raw_offset(value.span.start)),
            None => self.say(format!("There is no value at {pointer}.")),
        }
    }
}

fn payload_start(scene: &Scene, side: Side) -> Option<usize> {
    Some(scene.analysed(side)?.analysis.layout().payload()?.span.start)
}
