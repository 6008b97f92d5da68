//! A flag, and a decision on it, in plain words. All are safe to print.

use super::flags::Form;
use super::outline::NodeKind;
use super::respell::leaf_json;
use super::{Decision, Flag, Status};
use crate::json::{Container, squeezed};
use crate::source::{Span, counted, grouped, visible};

impl Flag<'_> {
    /// Its status, or `ambiguous` for a value that is flagged only because its reading is in doubt.
    pub fn label(self) -> &'static str {
        let status = self.value().status();
        if status.needs_decision() { status.name() } else { "ambiguous" }
    }

    /// A little of the original and of the repair. A subtree is shown without its layout.
    fn excerpts(self) -> (String, String) {
        let (value, review) = (self.value(), self.review);
        let brief = |span: Option<Span>, text: &[u8]| {
            visible::excerpt(&squeezed(span.unwrap_or_default().of(text)).take(256).collect::<Vec<u8>>(), 32)
        };
        match self.is_subtree() {
            true => {
                (brief(value.original(), &review.written), brief(value.repaired(), &review.repaired.text))
            }
            false => value.excerpts(),
        }
    }

    /// What happened, as a phrase.
    pub fn story(self) -> String {
        let (value, review) = (self.value(), self.review);
        let (outline, id) = match (value.entry.original, value.entry.repaired, &review.ambiguity) {
            (.., Some(ambiguity)) if !value.status().needs_decision() => {
                return format!("{} is one reading: {}", self.excerpts().1, ambiguity.doubt.phrase);
            }
            _ if !self.is_subtree() => return value.story(),
            (Some(_), Some(_), _) => {
                let (before, after) = self.excerpts();
                return format!("{before} became {after}");
            }
            (_, Some(b), _) => (&review.repaired, b),
            (a, ..) => (&review.original, a.unwrap_or_default()),
        };
        let is_object = outline.node(id).kind == NodeKind::Container(Container::Object);
        let noun = if is_object { "an object" } else { "an array" };
        let alike = self.members().filter(|member| member.value().status() == value.status()).count();
        let is_all = alike >= (id..outline.node(id).next).filter(|&id| outline.is_leaf(id)).count();
        let (values, (before, after)) = (counted(alike, "value"), self.excerpts());
        let moved = match self.strays().len() {
            0 => String::new(),
            count if value.status() == Status::Moved => format!(" and {} more", grouped(count)),
            count => format!(" and {} moved", grouped(count)),
        };
        match value.status() {
            Status::Invented if is_all => format!("{noun} of {values} is not in the original: {after}"),
            Status::Dropped if is_all => format!("{noun} of {values} is gone: {before}"),
            status if value.repaired().is_some() => {
                format!("{noun} is new, with {values} {status}{moved}: {after}")
            }
            status => format!("{noun} is gone, with {values} {status}{moved}: {before}"),
        }
    }

    /// `at /a, 1 became 2`.
    pub(super) fn sentence(self) -> String {
        let only = self.member(0).filter(|_| self.members().len() == 1 && self.form() == Form::Subtree);
        let flag = only.unwrap_or(self);
        format!("at {}, {}", flag.value().place(), flag.story())
    }

    /// The JSON that is written for the original's value, if the original spells it otherwise.
    pub fn respelled(self) -> Option<String> {
        let (value, original) = (self.value(), &self.review.original);
        let leaf = value.entry.original.filter(|&a| !self.is_subtree() && original.is_leaf(a))?;
        let json = visible::excerpt(leaf_json(original, leaf)?.as_bytes(), 32);
        (json != visible::excerpt(value.original()?.of(&self.review.written), 32)).then_some(json)
    }

    /// What a decision does to it: `"b" is put back`.
    pub fn effect(self, decision: &Decision) -> String {
        let (value, (before, after)) = (self.value(), self.excerpts());
        let (status, is_in_repair) = (value.status(), value.repaired().is_some());
        let restored = match self.respelled() {
            Some(json) => format!("{before}, written as {json},"),
            None => before.clone(),
        };
        // Values that moved into it or out of it follow their own flags.
        let stray = self.strays().first().filter(|_| self.form() == Form::Subtree);
        let has_moved_in = stray.map(|stray| stray.repaired.is_some_and(|b| self.holds_repaired(b)));
        match (decision, status) {
            (Decision::Typed(json), _) => {
                format!("{} is supplied by hand", visible::excerpt(json.as_bytes(), 32))
            }
            (Decision::Original, Status::Moved) if self.is_subtree() => {
                "its values go back to their places".into()
            }
            (Decision::Repair, Status::Moved) if !is_in_repair => {
                "its values stay where they were moved".into()
            }
            (Decision::Drop, Status::Moved) if !is_in_repair => {
                "its values are left out, wherever they were moved".into()
            }
            (Decision::Original, _) if has_moved_in == Some(true) => {
                "what was made up in it is left out".into()
            }
            (Decision::Repair, _) if has_moved_in == Some(true) => "what was made up in it stays".into(),
            (Decision::Original, Status::Moved) => format!("{restored} goes back to its place"),
            (Decision::Original, Status::Dropped) => format!("{restored} is put back"),
            (Decision::Original, Status::Extended | Status::Altered) => {
                format!("{restored} takes the place of {after}")
            }
            (Decision::Original, Status::Invented) | (Decision::Drop, _) if is_in_repair => {
                format!("{after} is left out")
            }
            _ if has_moved_in == Some(false) => "what was dropped from it stays out".into(),
            _ if is_in_repair => format!("{after} stays"),
            _ => format!("{before} stays out"),
        }
    }
}
