//! Decisions as a script gives them: `POINTER=original`, `3=drop`, `reading=2`.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use super::decisions::suits_many;
use super::outline::NodeKind;
use super::{Decision, Decisions, Flag, Review, Text};
use crate::source::{counted, visible};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Order {
    /// From 0.
    Reading(usize),
    /// A pointer or a flag's number, and what to do with that value.
    Value(String, Decision),
}

impl FromStr for Order {
    type Err = String;

    /// A key may hold `=` and so may the JSON. Only one split leaves a decision on the right.
    fn from_str(text: &str) -> Result<Self, String> {
        if let Some(number) = text.strip_prefix("reading=") {
            let index = number.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
            return index
                .map(Self::Reading)
                .ok_or_else(|| "a reading is chosen by its number, as in reading=2".into());
        }
        let split = text.match_indices('=').find_map(|(at, _)| {
            let mut words = [Decision::Original, Decision::Repair, Decision::Drop].into_iter();
            let right = &text[at + 1..];
            Some((&text[..at], words.find(|word| word.name() == right).or_else(|| Decision::typed(right))?))
        });
        match split {
            Some((name, decision)) if is_pointer(name) || is_number(name) => Ok(Self::Value(name.into(), decision)),
            Some(_) => Err("a JSON Pointer starts with /, and writes ~ as ~0 and / in a key as ~1".into()),
            None => Err(r#"expected POINTER=original, repair, drop or JSON; text needs its quotes, as in '/status="down"'"#.into()),
        }
    }
}

fn is_pointer(name: &str) -> bool {
    name.is_empty()
        || name.starts_with('/') && name.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']))
}

fn is_number(name: &str) -> bool {
    name.splitn(2, '.').all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()))
}

fn shown(name: &str) -> String {
    if name.is_empty() { "the root".into() } else { visible::excerpt(name.as_bytes(), 200) }
}

impl Decisions {
    /// The order of `orders` does not matter: the narrower one wins. The error is safe to print.
    pub fn of_orders(initial_review: &Review, texts: [Text; 2], orders: &[Order]) -> Result<Self, String> {
        let mut decisions = Self::default();
        for order in orders {
            let &Order::Reading(index) = order else { continue };
            decisions = match initial_review.reading_count() {
                0 if initial_review.ambiguity.is_some() => {
                    return Err(
                        "the readings cannot be listed; decide the flagged value that is in doubt".into()
                    );
                }
                0 => return Err("the original is not ambiguous, so there is no reading to choose".into()),
                count if index >= count => {
                    return Err(format!("there is no reading {}: the review lists {count}", index + 1));
                }
                _ if decisions.reading().is_some_and(|other| other != index) => {
                    return Err("two readings are chosen".into());
                }
                _ => {
                    decisions.with_reading(initial_review, texts, index).map_err(|limit| limit.to_string())?
                }
            };
        }
        let reread = decisions.reread();
        let review = reread.as_deref().unwrap_or(initial_review);
        let names = Names::of(review, orders);
        let mut chosen: BTreeMap<usize, Chosen> = BTreeMap::new();
        for order in orders {
            let Order::Value(name, decision) = order else { continue };
            let found = names.find(name, decision).map_err(|problem| {
                match decisions.lacks_reading(initial_review) {
                    true => format!("{problem}; to choose a reading, give reading=N"),
                    false => problem,
                }
            })?;
            for (flag, aim) in found {
                let new = Chosen { flag, decision, aim };
                let old = chosen.entry(flag.index).or_insert(new);
                if old.aim == aim && old.decision != decision {
                    return Err(format!("{} is decided twice, in different ways", shown(name)));
                }
                *old = if aim > old.aim { new } else { *old };
            }
        }
        // Subtrees come before their members.
        for &Chosen { flag, decision, .. } in chosen.values() {
            let place = flag.value().place();
            if let Some(group) = flag.group() {
                let (outer, whole) =
                    (group.value().place(), chosen.get(&group.index).map(|whole| whole.decision));
                if matches!(whole, Some(Decision::Typed(_))) {
                    return Err(format!("{place} is part of {outer}, for which a value is given"));
                }
                if flag.unit().index == group.index {
                    let agrees = |member: Flag| {
                        chosen.get(&member.index).is_some_and(|other| other.decision == decision)
                    };
                    let is_side = matches!(decision, Decision::Original | Decision::Repair);
                    match whole.or(decisions.of(group)) {
                        Some(whole) if whole == decision => continue,
                        _ if whole.is_none() && is_side && group.members().all(agrees) => {}
                        _ => {
                            return Err(format!(
                                "{place} is part of {outer}, which changed its type and is decided as a whole"
                            ));
                        }
                    }
                }
            }
            let refusal = |reason| format!("{place} cannot be decided as {}: {reason}", decision.name());
            decisions.decide(flag, decision.clone()).map_err(refusal)?;
        }
        Ok(decisions)
    }
}

#[derive(Clone, Copy)]
struct Chosen<'a> {
    flag: Flag<'a>,
    decision: &'a Decision,
    aim: Aim,
}

/// How closely an order names a flag, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Aim {
    /// By a container around it, with a pointer of this length.
    Around(usize),
    Itself,
}

/// Every flag by its pointer, as far as the longest order needs it.
struct Names<'r> {
    review: &'r Review,
    flags: BTreeMap<String, Vec<Flag<'r>>>,
}

impl<'r> Names<'r> {
    fn of(review: &'r Review, orders: &[Order]) -> Self {
        let lengths = orders
            .iter()
            .filter_map(|order| if let Order::Value(name, _) = order { Some(name.len()) } else { None });
        let mut flags: BTreeMap<String, Vec<Flag>> = BTreeMap::new();
        if let Some(enough) = lengths.max() {
            for flag in (0..).map_while(|index| review.flag(index)) {
                flags.entry(flag.value().pointer(enough + 1)).or_default().push(flag);
            }
        }
        Self { review, flags }
    }

    fn find(&self, name: &str, decision: &Decision) -> Result<Vec<(Flag<'r>, Aim)>, String> {
        if is_number(name) {
            return self.numbered(name).map(|flag| vec![(flag, Aim::Itself)]).ok_or_else(|| {
                format!(
                    "there is no number {name}: the review has {}",
                    counted(self.review.flags().len(), "flagged value")
                )
            });
        }
        let mut exact = self.flags.get(name).cloned().unwrap_or_default();
        let named: Vec<usize> = exact.iter().map(|flag| flag.index).collect();
        exact.retain(|flag| flag.group().is_none_or(|group| !named.contains(&group.index)));
        let prefix = format!("{name}/");
        let inner =
            self.flags.range(prefix.clone()..).take_while(|(pointer, _)| pointer.starts_with(&prefix));
        let mut inner: Vec<Flag> = inner.flat_map(|(_, flags)| flags).copied().collect();
        // Stray text has the pointer of its container, but is only one of the things in it.
        if *decision == Decision::Repair && exact.iter().all(|&flag| self.is_stray_text(flag)) {
            inner.append(&mut exact);
        }
        let is_in_subtree = |flag: &Flag| {
            flag.group().is_some_and(|group| group.value().pointer(name.len()).len() < name.len())
        };
        let around = |flags: Vec<Flag<'r>>| {
            flags
                .into_iter()
                .filter(|&flag| suits_many(flag, decision))
                .map(|flag| (flag, Aim::Around(name.len())))
        };
        match (&exact[..], decision) {
            (&[flag], Decision::Original | Decision::Repair) => {
                let moved_in: BTreeSet<_> = flag.strays().iter().map(|stray| stray.repaired).collect();
                inner.retain(|inner| {
                    moved_in.contains(&inner.value().entry.repaired) && inner.unit().index == inner.index
                });
                Ok(around(inner).chain([(flag, Aim::Itself)]).collect())
            }
            (&[flag], _) => Ok(vec![(flag, Aim::Itself)]),
            ([_, ..], _) => {
                let each = exact.iter().take(6).map(|flag| format!("{} ({})", flag.number(), flag.story()));
                let each = each.collect::<Vec<_>>().join(" or ");
                Err(format!(
                    "{} fits {} flagged values; in its place give the number {each}",
                    shown(name),
                    exact.len()
                ))
            }
            _ if inner.is_empty() => Err(self.unflagged(name)),
            (_, Decision::Drop | Decision::Typed(_))
                if *decision != Decision::Drop || !inner.iter().all(is_in_subtree) =>
            {
                Err(format!(
                    "{} is not flagged itself; decide the flagged values in it, or give it original or repair",
                    shown(name)
                ))
            }
            _ => {
                let all: BTreeSet<usize> = inner.iter().map(|flag| flag.index).collect();
                inner.retain(|flag| flag.group().is_none_or(|group| !all.contains(&group.index)));
                Ok(around(inner).collect())
            }
        }
    }

    fn numbered(&self, name: &str) -> Option<Flag<'r>> {
        let mut numbers = name.split('.').map(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let flag = self.review.flag(numbers.next()??).filter(|flag| flag.group().is_none())?;
        numbers.next().map_or(Some(flag), |rank| flag.member(rank?))
    }

    fn is_stray_text(&self, flag: Flag) -> bool {
        let original = &self.review.original;
        flag.value()
            .entry
            .original
            .is_some_and(|a| original.node(a).kind == NodeKind::Remnant && original.key(a).is_none())
    }

    /// Why a pointer names nothing to decide.
    fn unflagged(&self, name: &str) -> String {
        let Review { original, repaired, .. } = self.review;
        let mut flags = (0..).map_while(|index| self.review.flag(index));
        if let Some(flag) =
            flags.find(|flag| flag.value().original_pointer(name.len() + 1).as_deref() == Some(name))
        {
            return format!(
                "{} is the original's pointer; that value is flagged as {}",
                shown(name),
                flag.value().place()
            );
        }
        match repaired.find(0, name).or_else(|| original.find(self.review.root?, name)).is_some() {
            true => format!("{} is not flagged, so there is nothing to decide there", shown(name)),
            false => format!("neither the original nor the repair has {}", shown(name)),
        }
    }
}
