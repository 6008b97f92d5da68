//! The rows of the Parsers and Values tabs, and what Enter does on each.

use bytes::Bytes;

use super::{Scene, State, Tab};
use crate::diagnose::WhatIf;
use crate::report::VerdictGroup;
use crate::shape::Candidate;
use crate::source::{Side, Span};
use crate::tui::keymap::Motion;
use crate::tui::widgets::list::List;

pub enum ParserRow<'a> {
    /// Cannot be selected.
    Heading(String),
    WhatIf(&'a WhatIf),
    Consumers(VerdictGroup<'a>),
    Candidate(&'a Candidate),
}

impl<'a> ParserRow<'a> {
    pub fn all(scene: &'a Scene, side: Side) -> Vec<Self> {
        let Some(inspection) = scene.parsed(side) else { return Vec::new() };
        let (what_ifs, candidates) = (inspection.what_ifs(), &inspection.analysis.layout().candidates);
        let mut rows = Vec::new();
        if what_ifs.rows.len() > 1 {
            rows.push(Self::Heading(format!(
                "What if, under {} (c chooses another)",
                inspection.verdict().short_name()
            )));
            rows.extend(what_ifs.rows.iter().map(Self::WhatIf));
        }
        rows.extend(what_ifs.limit.clone().map(Self::Heading));
        let user = scene.user_verdict(side);
        rows.extend(user.clone().and_then(Result::err).map(Self::Heading));
        rows.push(Self::Heading("Consumers".into()));
        rows.extend(
            VerdictGroup::all(inspection.modelled_verdicts().chain(user.and_then(Result::ok)))
                .into_iter()
                .map(Self::Consumers),
        );
        if candidates.len() > 1 {
            let shown = candidates.len().min(crate::report::LIST_LIMIT);
            rows.push(Self::Heading(format!(
                "Candidates: {shown} of {}",
                crate::source::grouped(candidates.len())
            )));
            rows.extend(candidates[..shown].iter().map(Self::Candidate));
        }
        rows
    }
}

impl State {
    fn value_count(&self, scene: &Scene) -> usize {
        let in_table = || scene.values().flatten().map_or(0, |table| table.rows.len());
        self.review_rows(scene).map_or_else(in_table, |rows| rows.len())
    }

    /// The selected value's bytes on each side, in offsets of the texts.
    pub fn selected_spans(&self, scene: &Scene) -> [Option<Span>; 2] {
        let index = self.values_list.selected;
        let row = scene.values().flatten().and_then(|table| table.rows.get(index));
        self.review_rows(scene)
            .map(|rows| rows.spans(index))
            .or(row.map(|row| [row.a, row.b]))
            .unwrap_or_default()
    }

    /// That of the Values tab, or else of the Parsers tab.
    pub(super) fn list(&mut self) -> &mut List {
        if self.tab == Tab::Values { &mut self.values_list } else { &mut self.parser_list }
    }

    pub fn move_selection(&mut self, motion: Motion) {
        let scene = self.scene();
        if self.tab == Tab::Values {
            let count = self.value_count(&scene);
            return self.values_list.go(motion, count, |_| true);
        }
        let rows = ParserRow::all(&scene, self.side);
        // A new list starts on a heading, which it leaves before it moves.
        for motion in [Motion::Rows(0), motion] {
            self.parser_list.go(motion, rows.len(), |&index| !matches!(rows[index], ParserRow::Heading(_)));
        }
    }

    fn selected_row<'a>(&self, scene: &'a Scene) -> Option<ParserRow<'a>> {
        let mut rows = ParserRow::all(scene, self.side).into_iter().skip(self.parser_list.selected);
        rows.find(|row| !matches!(row, ParserRow::Heading(_))).filter(|_| self.tab == Tab::Parsers)
    }

    pub(super) fn selected_copy(&self) -> Option<Bytes> {
        match self.selected_row(&self.scene())? {
            ParserRow::WhatIf(row) if !row.fixes.is_empty() => Some(row.copy.clone()),
            _ => None,
        }
    }

    pub(super) fn selected_consumer(&self) -> Option<String> {
        match self.selected_row(&self.scene())? {
            ParserRow::Consumers(group) => group.first.consumer.map(|_| group.first.short_name().to_owned()),
            _ => None,
        }
    }

    pub(super) fn jump_to_selection(&mut self) {
        let scene = self.scene();
        if self.tab == Tab::Values {
            return self.jump_to_value(&scene);
        }
        let (side, analysis) = (self.side, scene.analysis(self.side));
        let Some(row) = self.selected_row(&scene) else { return };
        let culprit = |verdict: &crate::report::ConsumerVerdict| {
            let cause =
                verdict.cause.map(|index| analysis.to_raw(analysis.findings().list[index].span).start);
            cause.or(verdict.stop).or(verdict.span.map(|span| span.start))
        };
        let (offset, taken) = match row {
            ParserRow::Heading(_) => return,
            ParserRow::WhatIf(row) => (
                row.edits
                    .first()
                    .map(|edit| analysis.to_raw(edit.span).start)
                    .or(culprit(scene.inspection(side).verdict())),
                row.extracted,
            ),
            ParserRow::Consumers(group) => {
                (culprit(group.first), group.first.span.map(|span| analysis.text.view.span_of_raw(span)))
            }
            ParserRow::Candidate(candidate) => {
                (Some(analysis.to_raw(candidate.span).start), Some(candidate.span))
            }
        };
        self.jump(side, offset.unwrap_or_default());
        self.shade = taken.map(|span| (side, span));
        if taken.is_some() {
            self.say("What was taken is shaded against the payload. Esc clears.");
        }
    }

    fn jump_to_value(&mut self, scene: &Scene) {
        self.twins = self.selected_spans(scene);
        if let Some((side, span)) = [self.side, self.side.other()]
            .into_iter()
            .find_map(|side| Some((side, self.twins[side.index()]?)))
        {
            self.jump(side, scene.analysis(side).to_raw(span).start);
            self.say("The value is marked on both sides. Tab goes to the other; Esc clears.");
        }
    }
}
