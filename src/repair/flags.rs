//! What a person has to decide, the worst first. A subtree that was made up, lost or reshaped is one
//! flag, whose members are its leaves. A value that moved is a member only where all the others moved too,
//! since a word on what was made up or lost says nothing about it.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::align::Entry;
use super::changes::harm;
use super::items::Sides;
use super::outline::{Id, NodeKind, Outline};
use super::{Review, Status, Traced};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Leaf,
    /// One side lacks it, or has it empty. Its members can be decided one by one.
    Subtree,
    /// It is of another kind on each side, as with `[1]` and `{"n": 1}`, so it is decided as a whole.
    Reshaped,
}

#[derive(Clone, Debug)]
struct Row {
    entry: Entry,
    form: Form,
    members: Range<usize>,
    group: Option<usize>,
    strays: Vec<Entry>,
}

#[derive(Debug, Default)]
pub(super) struct Flags {
    /// The flags that are nobody's members, and then the members.
    rows: Vec<Row>,
    pub count: usize,
    /// The repair's container for each of the original's that holds something flagged.
    pub twins: HashMap<Id, Id>,
    /// Of the original.
    pub reshaped: HashSet<Id>,
    /// Members of the original whose key comes again in their object.
    pub overridden: HashSet<Id>,
}

/// A subtree of either side or both, while its leaves are being gathered.
struct Group {
    original: Option<Id>,
    repaired: Option<Id>,
    form: Form,
    /// The status that the review gave the subtree itself.
    own: Option<Status>,
    members: Vec<Entry>,
    /// Values that moved into it or out of it, and are no members.
    strays: Vec<Entry>,
}

impl Group {
    fn new(original: Option<Id>, repaired: Option<Id>, form: Form) -> Self {
        Self { original, repaired, form, own: None, members: Vec::new(), strays: Vec::new() }
    }

    fn entry(&self) -> Option<Entry> {
        let worst = self.members.iter().map(|member| member.status).chain(self.own).min()?;
        let status = match self.original.and(self.repaired) {
            Some(_) => self.own.filter(|own| own.is_unfaithful()).unwrap_or(Status::Altered),
            None => worst,
        };
        Some(Entry { status, original: self.original, repaired: self.repaired })
    }
}

impl Flags {
    pub fn of(review: &Review) -> Self {
        let (mut flags, entries) = (Self::default(), flagged_entries(review));
        if entries.is_empty() {
            return flags;
        }
        let mut groups = flags.find_groups(review, &entries);
        let alone = gather(review.sides(), &mut groups, entries);
        let harm_of = |&entry: &Entry| harm(Traced { review, entry });
        let mut ranked: Vec<(usize, Entry, Option<usize>)> =
            alone.into_iter().map(|entry| (harm_of(&entry), entry, None)).collect();
        for (index, group) in groups.iter().enumerate() {
            let harms = || group.members.iter().map(harm_of);
            let harm = harms().max().unwrap_or(0) + harms().skip(1).sum::<usize>() / 4;
            ranked.extend(group.entry().map(|entry| (harm, entry, Some(index))));
        }
        ranked.sort_by_key(|&(harm, entry, _)| (Reverse(harm), entry.status, entry.repaired, entry.original));

        flags.count = ranked.len();
        let mut members = Vec::new();
        for (index, (_, entry, group)) in ranked.into_iter().enumerate() {
            let (group, first) = (group.map(|group| &groups[group]), flags.count + members.len());
            let member = |&entry| Row {
                entry,
                form: Form::Leaf,
                members: 0..0,
                group: Some(index),
                strays: Vec::new(),
            };
            members.extend(group.iter().flat_map(|group| &group.members).map(member));
            let form = group.map_or(Form::Leaf, |group| group.form);
            let strays = group.map(|group| group.strays.clone()).unwrap_or_default();
            flags.rows.push(Row {
                entry,
                form,
                members: first..flags.count + members.len(),
                group: None,
                strays,
            });
        }
        flags.rows.extend(members);
        flags
    }

    /// Pairs the two sides as the review did, but only on the way to what is flagged.
    fn find_groups(&mut self, review: &Review, entries: &[Entry]) -> Vec<Group> {
        let sides @ Sides { original, repaired } = review.sides();
        let mut in_a: Vec<Id> =
            entries.iter().filter_map(|entry| Some(holder(original, entry.original?))).collect();
        let mut in_b: Vec<Id> = entries.iter().filter_map(|entry| entry.repaired).collect();
        in_a.sort_unstable();
        in_b.sort_unstable();
        let holds = |outline: &Outline, flagged: &[Id], id: Id| {
            flagged
                .get(flagged.partition_point(|&other| other < id))
                .is_some_and(|&first| first < outline.node(id).next)
        };
        let mut groups = Vec::new();
        let mut lost: Vec<Id> = original.roots().filter(|&root| Some(root) != review.root).collect();
        let mut new: Vec<Id> = review.root.is_none().then_some(0).into_iter().collect();
        let mut pending: Vec<(Id, Id)> = review.root.map(|root| (root, 0)).into_iter().collect();
        while let Some((a, b)) = pending.pop() {
            let (kind, leaves) = (original.node(a).kind, [original.is_leaf(a), repaired.is_leaf(b)]);
            let is_twin = matches!(kind, NodeKind::Container(_)) && kind == repaired.node(b).kind;
            self.twins.extend(is_twin.then_some((a, b)));
            match leaves {
                [true, true] => {}
                _ if !is_twin => {
                    self.reshaped.insert(a);
                    groups.push(Group::new(Some(a), Some(b), Form::Reshaped));
                }
                [false, false] => {
                    let mut pairs = sides.pair_children(a, b);
                    if original.has_duplicates.is_some() {
                        self.overridden.extend(overridden_members(original, a));
                    }
                    lost.extend(
                        original
                            .children(a)
                            .filter(|id| pairs.binary_search_by_key(id, |pair| pair.0).is_err()),
                    );
                    pairs.sort_unstable_by_key(|pair| pair.1);
                    new.extend(
                        repaired
                            .children(b)
                            .filter(|id| pairs.binary_search_by_key(id, |pair| pair.1).is_err()),
                    );
                    pairs.retain(|&(a, b)| holds(original, &in_a, a) || holds(repaired, &in_b, b));
                    pending.extend(pairs);
                }
                _ => groups.push(Group::new(Some(a), Some(b), Form::Subtree)),
            }
        }
        lost.retain(|&a| !original.is_leaf(a));
        new.retain(|&b| !repaired.is_leaf(b));
        groups.extend(lost.into_iter().map(|a| Group::new(Some(a), None, Form::Subtree)));
        groups.extend(new.into_iter().map(|b| Group::new(None, Some(b), Form::Subtree)));
        groups
    }
}

fn overridden_members(outline: &Outline, container: Id) -> impl Iterator<Item = Id> {
    let mut latest = HashMap::default();
    outline.children(container).filter_map(move |id| latest.insert(outline.key(id)?, id))
}

/// A remnant stands outside the order of the nodes, so it is found by its parent.
fn holder(original: &Outline, id: Id) -> Id {
    original.parent(id).filter(|_| original.node(id).kind == NodeKind::Remnant).unwrap_or(id)
}

/// A key that has no value in the original, and the value that the repair gave it, are one question.
fn flagged_entries(review: &Review) -> Vec<Entry> {
    let Sides { original, repaired } = review.sides();
    let mut entries: Vec<Entry> = review.values().take(review.flagged()).map(|value| value.entry).collect();
    let lone_keys = entries.iter().filter_map(|entry| entry.original);
    let lone_keys =
        lone_keys.filter(|&a| original.node(a).kind == NodeKind::Remnant && original.key(a).is_some());
    let mut lone_keys: HashMap<String, Id> =
        lone_keys.map(|a| (original.pointer(a, usize::MAX), a)).collect();
    let mut filled = HashSet::default();
    for entry in entries.iter_mut().filter(|entry| entry.status == Status::Invented) {
        if let Some(b) = entry.repaired.filter(|_| !lone_keys.is_empty()) {
            entry.original = lone_keys.remove(&repaired.pointer(b, usize::MAX));
            filled.extend(entry.original);
        }
    }
    entries.retain(|entry| entry.repaired.is_some() || !entry.original.is_some_and(|a| filled.contains(&a)));
    entries
}

/// Gives each entry to the group that it lies in, and returns the others.
fn gather(Sides { original, repaired }: Sides, groups: &mut [Group], mut entries: Vec<Entry>) -> Vec<Entry> {
    let starts = |end: fn(&Group) -> Option<Id>| {
        let mut starts: Vec<(Id, usize)> =
            groups.iter().enumerate().filter_map(|(index, group)| Some((end(group)?, index))).collect();
        starts.sort_unstable();
        starts
    };
    let (in_a, in_b) = (starts(|group| group.original), starts(|group| group.repaired));
    let around = |outline: &Outline, starts: &[(Id, usize)], id: Id| {
        let &(start, index) = starts[..starts.partition_point(|start| start.0 <= id)].last()?;
        (id < outline.node(start).next).then_some(index)
    };
    // A value that moved may lie in two.
    let groups_around = |entry: Entry| {
        let by_a = entry.original.and_then(|a| around(original, &in_a, holder(original, a)));
        let by_b = entry.repaired.and_then(|b| around(repaired, &in_b, b));
        by_b.into_iter().chain(by_a.filter(|_| by_a != by_b))
    };
    let is_own =
        |group: &Group, entry: Entry| (group.original, group.repaired) == (entry.original, entry.repaired);
    let mut has_only_moves = vec![true; groups.len()];
    for &entry in entries.iter().filter(|entry| entry.status != Status::Moved) {
        groups_around(entry).for_each(|index| has_only_moves[index] &= is_own(&groups[index], entry));
    }
    entries.retain(|&entry| {
        // A reshaped one has the first claim, as it cannot be split.
        let reshaped = groups_around(entry).find(|&index| groups[index].form == Form::Reshaped);
        let fits = |&index: &usize| entry.status != Status::Moved || has_only_moves[index];
        let claim = reshaped.or_else(|| groups_around(entry).find(fits));
        for index in groups_around(entry) {
            let group = &mut groups[index];
            match claim == Some(index) {
                true if is_own(group, entry) => group.own = Some(entry.status),
                true => group.members.push(entry),
                false => group.strays.push(entry),
            }
        }
        claim.is_none()
    });
    entries
}

impl Review {
    /// What needs a decision, the worst first.
    pub fn flags(&self) -> impl ExactSizeIterator<Item = Flag<'_>> {
        (0..self.flag_table().count).map(|index| Flag { review: self, index })
    }

    /// By [`Flag::index`].
    pub fn flag(&self, index: usize) -> Option<Flag<'_>> {
        (index < self.flag_table().rows.len()).then_some(Flag { review: self, index })
    }
}

/// A flagged value or subtree, or a member of such a subtree.
#[derive(Clone, Copy)]
pub struct Flag<'r> {
    pub(super) review: &'r Review,
    /// Its place in [`Review::flags`]. Members come after all of those.
    pub index: usize,
}

impl<'r> Flag<'r> {
    fn row(self) -> &'r Row {
        &self.review.flag_table().rows[self.index]
    }

    pub(super) fn form(self) -> Form {
        self.row().form
    }

    pub fn value(self) -> Traced<'r> {
        Traced { review: self.review, entry: self.row().entry }
    }

    pub fn members(self) -> impl ExactSizeIterator<Item = Self> {
        self.row().members.clone().map(move |index| Self { index, ..self })
    }

    pub fn member(self, rank: usize) -> Option<Self> {
        self.row().members.clone().nth(rank).map(|index| Self { index, ..self })
    }

    /// The values that moved into it or out of it, and are decided under other flags.
    pub(super) fn strays(self) -> &'r [Entry] {
        &self.row().strays
    }

    /// Whether this value of the repair lies in it.
    pub(super) fn holds_repaired(self, id: Id) -> bool {
        self.row().entry.repaired.is_some_and(|top| (top..self.review.repaired.node(top).next).contains(&id))
    }

    pub fn is_subtree(self) -> bool {
        self.form() != Form::Leaf
    }

    /// The subtree of which it is a member.
    pub fn group(self) -> Option<Self> {
        self.row().group.map(|index| Self { index, ..self })
    }

    /// What a decision on it is about: itself, unless it is part of something that cannot be split.
    pub fn unit(self) -> Self {
        self.group().filter(|group| group.form() == Form::Reshaped).unwrap_or(self)
    }

    /// `3`, or `3.2` for a member. It names a flag where a pointer is awkward or fits several.
    pub fn number(self) -> String {
        match self.group() {
            Some(group) => format!("{}.{}", group.index + 1, self.index - group.row().members.start + 1),
            None => (self.index + 1).to_string(),
        }
    }
}
