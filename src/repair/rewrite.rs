//! The repair with the decisions carried out, and all its other bytes as they were.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;

use super::flags::Form;
use super::outline::{Id, NodeKind, Outline};
use super::respell::{Pick, Piece, Spacing, has_half_character, key_json, leaf_json, value_json};
use super::{Decision, Decisions, Flag, Review, Status, Traced};
use crate::diagnose::Contract;
use crate::json::{Container, strict};
use crate::source::{Span, counted, grouped, visible};

/// The result of the decisions so far. What is undecided is as in the repair.
#[derive(Clone, Debug, Default)]
pub struct Decided {
    /// JSON, unless the repair is none.
    pub text: Bytes,
    /// The flag of each value that a person typed, and its pointer in `text`.
    pub supplied: Vec<(usize, String)>,
    /// The first way in which it breaks the contract. Like the rest, safe to print.
    pub breach: Option<String>,
    /// Why it must not be saved, as a phrase.
    pub obstacle: Option<String>,
    /// The next move, if no decision removes the obstacle.
    pub way_out: Option<String>,
    /// The original is cut off or marks an omission, which no decision mends.
    pub is_incomplete: bool,
    /// What else whoever saves it should know.
    pub notes: Vec<String>,
}

impl Decisions {
    pub fn carry_out(&self, initial_review: &Review, contract: &Contract) -> Decided {
        let (review, left) = (self.review(initial_review), self.left(initial_review));
        let Some(payload) = review.payload else {
            return Decided { obstacle: Some("the repair is not JSON".into()), ..Decided::default() };
        };
        let mut plan = Plan::new(review);
        review.flags().for_each(|flag| plan.follow(flag, self));
        review.flags().for_each(|flag| plan.follow_moves(flag, self));
        plan.remove_emptied();
        plan.place_restored();
        let whole = &review.repaired.text;
        let is_bare = whole.trim_ascii().len() == payload.len();
        let mut out = plan.write(if is_bare { Span::new(0, whole.len()) } else { payload });
        out.text.extend((!is_bare).then_some('\n'));
        let text = Bytes::from(out.text);

        let errors =
            (!contract.is_empty()).then(|| contract.check(&text, Span::new(0, text.len()).trimmed(&text), 1));
        let breach = errors.as_ref().and_then(|errors| {
            let more = if errors.total > 1 {
                format!(" (and {} more)", grouped(errors.total - 1))
            } else {
                String::new()
            };
            Some(errors.listed.first()?.brief(300) + &more)
        });
        let obstacles = [
            (left > 0).then(|| {
                let among = if left > 1 && self.lacks_reading(initial_review) {
                    ", the reading among them"
                } else {
                    ""
                };
                let verb = if left == 1 { "is" } else { "are" };
                format!("{} {verb} still to be made{among}", counted(left, "decision"))
            }),
            plan.clash,
            (!strict::is_valid(&text)).then(|| "the result would not be JSON".into()),
            breach.as_ref().map(|breach| format!("the result breaks the contract: {breach}")),
        ];
        let (is_cut, has_omission) = (initial_review.cut.is_some(), review.asides.omissions.count > 0);
        let cut_remark = format!("the original is {}, so more may have followed", initial_review.cut_words());
        let remarks = [
            (is_cut, cut_remark.as_str()),
            (has_omission, "the original marks an omission, and what it left out is still missing"),
            (
                initial_review.ambiguity.as_ref().is_some_and(|found| found.is_open),
                "not every reading of the original could be tried; elsewhere the likeliest was taken",
            ),
            (!is_bare, "the result is the repair's JSON alone, without what stood around it"),
        ];
        plan.notes.extend(remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, words)| words.into()));
        let obstacle = obstacles.into_iter().flatten().next();
        Decided {
            supplied: pointers(&text, out.typed),
            text,
            breach,
            obstacle,
            way_out: None,
            is_incomplete: is_cut || has_omission,
            notes: plan.notes,
        }
    }
}

/// Turns the offset at which each value starts into its pointer.
fn pointers(text: &Bytes, starts: Vec<(usize, usize)>) -> Vec<(usize, String)> {
    let outline = (!starts.is_empty()).then(|| Outline::of_valid(text, 0).ok()).flatten().unwrap_or_default();
    let mut ids = outline.ids();
    let pointer = |(flag, at)| {
        let id = ids.find(|&id| outline.node(id).span.start == at);
        (flag, id.map(|id| outline.pointer(id, usize::MAX)).unwrap_or_default())
    };
    starts.into_iter().map(pointer).collect()
}

/// Where a value of the original goes back: the outermost value around it that the repair lacks, and
/// the container of the original that holds that one. The repair has that container's twin.
pub(super) fn place_in_repair(review: &Review, mut id: Id) -> Option<(Id, Id)> {
    let (original, flags) = (&review.original, review.flag_table());
    let is_remnant = original.node(id).kind == NodeKind::Remnant;
    loop {
        let parent = original.parent(id).filter(|_| !flags.reshaped.contains(&id))?;
        if is_object(original, parent) {
            key_json(original, id)?;
        }
        match flags.twins.contains_key(&parent) {
            true => return Some((id, parent)),
            false if is_remnant => return None,
            false => id = parent,
        }
    }
}

/// The value of the original that holds `id` and changed its type, if there is one.
pub(super) fn reshaped_around(review: &Review, id: Id) -> Option<Id> {
    std::iter::successors(Some(id), |&id| review.original.parent(id))
        .find(|id| review.flag_table().reshaped.contains(id))
}

fn is_object(outline: &Outline, id: Id) -> bool {
    outline.node(id).kind == NodeKind::Container(Container::Object)
}

struct Plan<'r> {
    review: &'r Review,
    spacing: Spacing,
    /// Values of the repair.
    removed: BTreeSet<Id>,
    replaced: BTreeMap<Id, Piece>,
    /// Values of the original, each with what a person typed in its place.
    restored: BTreeMap<Id, Option<Piece>>,
    /// For a container of the repair: each new member, after the child that it follows, if any.
    inserted: BTreeMap<Id, Vec<(Option<Id>, Piece)>>,
    /// The values of the original that changed their type, and are put back whole.
    put_back: BTreeSet<Id>,
    /// Two decisions that cannot both be carried out.
    clash: Option<String>,
    notes: Vec<String>,
}

impl<'r> Plan<'r> {
    fn new(review: &'r Review) -> Self {
        Self {
            review,
            spacing: Spacing::of(&review.repaired, 0),
            removed: BTreeSet::new(),
            replaced: BTreeMap::new(),
            restored: BTreeMap::new(),
            inserted: BTreeMap::new(),
            put_back: BTreeSet::new(),
            clash: None,
            notes: Vec::new(),
        }
    }

    fn follow(&mut self, flag: Flag, decisions: &Decisions) {
        let (original, entry) = (&self.review.original, flag.value().entry);
        flag.members().for_each(|member| self.follow(member, decisions));
        let is_taken_back = decisions.of(flag) == Some(&Decision::Original) && entry.status.is_unfaithful();
        if is_taken_back && entry.original.is_some_and(|a| has_half_character(original, a)) {
            self.notes.push(format!(
                r"{} holds half of a character, such as \ud83d, which is written as those six plain characters",
                flag.value().place()
            ));
        }
        match (decisions.of(flag), entry.original, entry.repaired) {
            (Some(Decision::Drop), _, b) => self.removed.extend(b),
            (Some(Decision::Typed(json)), _, Some(b)) => {
                drop(self.replaced.insert(b, Piece::typed(flag.index, json)))
            }
            (Some(Decision::Typed(json)), Some(a), None) => {
                drop(self.restored.insert(a, Some(Piece::typed(flag.index, json))))
            }
            (Some(Decision::Original), Some(a), Some(b)) if flag.form() == Form::Reshaped => {
                self.put_back.insert(a);
                self.replaced
                    .extend(value_json(original, a, self.spacing, |_| Pick::Own).map(|json| (b, json)));
            }
            (Some(Decision::Original), a, b) if flag.form() == Form::Leaf => match entry.status {
                Status::Unfinished | Status::Normalized | Status::Kept => {}
                Status::Invented => self.removed.extend(b),
                Status::Moved | Status::Dropped => {
                    self.removed.extend(b);
                    self.restored.extend(a.map(|a| (a, None)));
                }
                _ => self.replaced.extend(b.zip(a.and_then(|a| leaf_json(original, a)).map(Piece::plain))),
            },
            _ => {}
        }
        // A member may be the very value that its subtree replaces, as when `[1, 2]` became `1`.
        if let Some(b) = entry.repaired.filter(|b| self.replaced.contains_key(b)) {
            self.removed.remove(&b);
        }
    }

    /// A value that moved has two places, and a decision on a subtree may cover only one of them.
    fn follow_moves(&mut self, subtree: Flag, decisions: &Decisions) {
        let Some(decision) = decisions.of(subtree).filter(|_| subtree.is_subtree()) else { return };
        let (review, place) = (self.review, subtree.value().place());
        let is_overwritten = match decision {
            Decision::Typed(_) => true,
            Decision::Drop => subtree.value().repaired().is_some(),
            Decision::Original | Decision::Repair => false,
        };
        for &entry in subtree.strays() {
            let Some((a, b)) = entry.original.zip(entry.repaired) else { continue };
            let (stray, stays) = (Traced { review, entry }, !self.removed.contains(&b));
            let has_moved_in = subtree.holds_repaired(b);
            let is_wanted_here = if has_moved_in { stays } else { self.restored.contains_key(&a) };
            if is_overwritten && is_wanted_here {
                let fate = if *decision == Decision::Drop { "dropped" } else { "replaced by hand" };
                self.clash = Some(format!("{} is to be in {place}, which is {fate}", stray.place()));
            } else if *decision == Decision::Original && !has_moved_in {
                if place_in_repair(review, a).is_some() {
                    self.restored.entry(a).or_insert(None);
                }
                self.notes.extend(stays.then(|| {
                    format!("{place} is put back whole, so the value at {} is there twice", stray.place())
                }));
            }
        }
        let moved_out = subtree.members().map(Flag::value).filter(|member| {
            member.entry.repaired.is_some_and(|b| !subtree.holds_repaired(b) && self.removed.contains(&b))
        });
        if matches!(decision, Decision::Drop | Decision::Typed(_)) {
            let notes: Vec<String> = moved_out
                .map(|member| format!("{} is left out, since it came from {place}", member.place()))
                .collect();
            self.notes.extend(notes);
        }
    }

    /// A container that the repair made up goes with the last value in it.
    fn remove_emptied(&mut self) {
        let repaired = &self.review.repaired;
        let genuine: BTreeSet<Id> = self.review.flag_table().twins.values().copied().chain([0]).collect();
        let mut parents: BTreeSet<Id> = self.removed.iter().filter_map(|&id| repaired.parent(id)).collect();
        while let Some(id) = parents.pop_last() {
            let may_go = !genuine.contains(&id) && !self.replaced.contains_key(&id);
            if may_go && repaired.children(id).all(|child| self.removed.contains(&child)) {
                self.removed.insert(id);
                parents.extend(repaired.parent(id));
            }
        }
    }

    /// Each goes after the nearest of its earlier neighbours that the repair has, whatever its index there.
    fn place_restored(&mut self) {
        let (review, restored) = (self.review, std::mem::take(&mut self.restored));
        let (original, repaired) = (&review.original, &review.repaired);
        let start = |id: Id| original.node(id).span.start;
        let mut by_parent: BTreeMap<Id, BTreeSet<(usize, Id)>> = BTreeMap::new();
        for (outer, parent) in restored.keys().filter_map(|&id| place_in_repair(review, id)) {
            by_parent.entry(parent).or_default().insert((start(outer), outer));
        }
        let mut homes = restored.keys().filter_map(|&id| reshaped_around(review, id));
        if let Some(home) = homes.find(|home| !self.put_back.contains(home)) {
            let pointer = visible::excerpt(original.pointer(home, 256).as_bytes(), 64);
            self.clash = Some(format!(
                "a value goes back into the original's {pointer}, so that must be the original's too"
            ));
        }
        let pick = |id: Id| match restored.range(id..original.node(id).next).next() {
            None => Pick::Nothing,
            Some((&first, Some(typed))) if first == id => Pick::Other(typed.clone()),
            Some(_) => Pick::Own,
        };
        for (parent, values) in by_parent {
            let Some(&twin) = review.flag_table().twins.get(&parent) else { continue };
            let pairs = review.sides().pair_children(parent, twin);
            let staying = repaired.children(twin).filter(|child| !self.removed.contains(child));
            // For each key, the member of the repair that has it; `None` once it has been given back.
            let mut keys: BTreeMap<_, _> =
                staying.filter_map(|child| Some((repaired.key(child)?, Some(child)))).collect();
            for (at, id) in values {
                let Some(value) = value_json(original, id, self.spacing, pick) else { continue };
                let mut member = Piece::default();
                if let Some((key, json)) =
                    original.key(id).zip(key_json(original, id)).filter(|_| is_object(original, parent))
                {
                    if let Some(rival) = keys.insert(key, None) {
                        self.displace(rival, id, value);
                        continue;
                    }
                    member.text.extend([&json, ":", self.spacing.space]);
                }
                member.push(&value);
                let neighbour = pairs[..pairs.partition_point(|pair| start(pair.0) <= at)].last();
                self.inserted.entry(twin).or_default().push((neighbour.map(|pair| pair.1), member));
            }
        }
    }

    /// The original had a key twice. Beside the value that the repair kept, parsers would ignore this one.
    fn displace(&mut self, rival: Option<Id>, id: Id, value: Piece) {
        let repaired = &self.review.repaired;
        let pointer = visible::excerpt(self.review.original.pointer(id, 256).as_bytes(), 64);
        match rival.filter(|&rival| self.replaced.range(rival..repaired.node(rival).next).next().is_none()) {
            Some(rival) => {
                let old = visible::excerpt(repaired.spelling(rival), 32);
                self.notes.push(format!(
                    "a key holds one value, so the one chosen for {pointer} takes the place of {old}"
                ));
                self.replaced.insert(rival, value);
            }
            None => self.clash = Some(format!("two values were chosen for the one key at {pointer}")),
        }
    }

    fn write(&mut self, within: Span) -> Piece {
        let repaired = &self.review.repaired;
        let parents = self.removed.iter().filter_map(|&id| repaired.parent(id));
        let containers: BTreeSet<Id> = parents.chain(self.inserted.keys().copied()).collect();
        let mut edits: Vec<(Span, Piece)> = Vec::new();
        let touched: BTreeSet<Id> =
            containers.iter().chain(&self.removed).chain(self.replaced.keys()).copied().collect();
        // What lies in a value that goes or is replaced needs no edit of its own.
        let mut next = 0;
        for id in touched {
            match self.replaced.remove(&id) {
                _ if id < next => continue,
                _ if self.removed.contains(&id) => {}
                Some(piece) => edits.push((repaired.node(id).span, piece)),
                None => {
                    self.edit_members(id, &mut edits);
                    continue;
                }
            }
            next = repaired.node(id).next;
        }
        edits.sort_by_key(|edit| edit.0);
        edits.push((Span::at(within.end), Piece::default()));
        let (mut out, mut copied) = (Piece::default(), within.start);
        for (span, piece) in edits {
            out.text.push_str(&String::from_utf8_lossy(
                Span::new(copied, span.start.max(copied)).of(&repaired.text),
            ));
            out.push(&piece);
            copied = copied.max(span.end);
        }
        out
    }

    /// Up to the first member that stays, a member comes or goes with the comma after it. From there on,
    /// with the comma before it.
    fn edit_members(&mut self, container: Id, edits: &mut Vec<(Span, Piece)>) {
        let repaired = &self.review.repaired;
        let (whole, children) =
            (repaired.node(container).span, repaired.children(container).collect::<Vec<Id>>());
        let span = |id: Id| repaired.member_span(id);
        let line =
            children.last().and_then(|&last| self.spacing.break_before(&repaired.text, span(last).start));
        let comma = Piece::plain(format!(",{}", line.unwrap_or(self.spacing.space)));
        let first = children.iter().copied().find(|child| !self.removed.contains(child));
        let mut inserted = self.inserted.remove(&container).unwrap_or_default();
        inserted.sort_by_key(|member| member.0);
        let mut head = Piece::default();
        for (neighbour, member) in inserted {
            match neighbour.filter(|&neighbour| first.is_some_and(|first| first <= neighbour)) {
                Some(neighbour) => {
                    edits.extend([comma.clone(), member].map(|piece| (Span::at(span(neighbour).end), piece)))
                }
                None => [&member, &comma].into_iter().for_each(|piece| head.push(piece)),
            }
        }
        let Some(first) = first else {
            head.text.truncate(head.text.len().saturating_sub(comma.text.len()));
            let members = children.first().zip(children.last()).filter(|_| !head.text.is_empty());
            let members = members.map(|(&first, &last)| Span::new(span(first).start, span(last).end));
            return edits.push((members.unwrap_or(Span::new(whole.start + 1, whole.end - 1)), head));
        };
        edits.push((Span::new(span(children[0]).start, span(first).start), head));
        for pair in children.windows(2).filter(|pair| pair[1] > first && self.removed.contains(&pair[1])) {
            edits.push((Span::new(span(pair[0]).end, span(pair[1]).end), Piece::default()));
        }
    }
}
