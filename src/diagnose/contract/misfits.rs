//! Explains a broken contract where the data is there, but in the wrong shape.
//!
//! Each explanation is a guess with an edit. It is kept only if the validator, given the edited text,
//! has less to say about that value.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;

use super::reshapes::{Guess, guesses};
use super::{Contract, SchemaErrors, read};
use crate::finding::{Edit, Edited, Finding};
use crate::json::{Tree, Value};
use crate::source::{Limit, Span};

/// Guesses are judged by counting errors, so all of them must be listed.
const MAX_ERRORS: usize = 10_000;
/// The validator is run on at most this many copies, of at most this many bytes in all.
const MAX_TRIALS: usize = 48;
const MAX_TRIED_BYTES: usize = 16 << 20;

#[derive(Debug, Default)]
pub struct Misfits {
    /// In text order.
    pub list: Vec<Finding>,
    /// Set if the search reached a bound.
    pub limit: Option<Limit>,
}

/// The explanations for the value at `value`, in offsets of `text`.
pub fn misfits(contracts: &[&Contract], text: &[u8], value: Span) -> Misfits {
    let trials = MAX_TRIALS.min(MAX_TRIED_BYTES / value.len().max(1));
    let mut search = Search {
        contracts,
        trials,
        limit: None,
        names: contracts.iter().flat_map(|contract| contract.names()).collect(),
    };
    let (original, mut found) = (Bytes::copy_from_slice(value.of(text)), Vec::<Finding>::new());
    // Mending one may uncover another, as when the object under `properties` holds a stringified array.
    let holds = loop {
        let edited = Edited::new(&original, found.iter().flat_map(|finding| &finding.fix));
        let Some(errors) = search.errors(&edited.text) else { break false };
        if errors.total == 0 {
            break true;
        }
        let mut more = search.explain(&edited.text, &errors);
        // What lies inside a string that was decoded has no bytes of its own to edit.
        more.retain(|finding| {
            let is_unedited = |span: Span| edited.original_span(span).of(&original) == span.of(&edited.text);
            is_unedited(finding.span) && finding.fix.iter().all(|edit| is_unedited(edit.span))
        });
        if more.is_empty() {
            break false;
        }
        found.extend(more.into_iter().map(|finding| moved(finding, |span| edited.original_span(span))));
    };
    if let [only] = &mut found[..] {
        only.message += match (holds, search.limit) {
            (true, _) => "; with that undone, the contract holds",
            (false, None) => "; and more is wrong",
            (false, Some(_)) => "; whether more is wrong was not checked",
        };
    }
    found.sort_by_key(|finding| finding.span.start);
    let list = found.into_iter().map(|finding| moved(finding, |span| span.shifted(value.start))).collect();
    Misfits { list, limit: search.limit.filter(|_| !holds) }
}

fn moved(mut finding: Finding, to: impl Fn(Span) -> Span) -> Finding {
    finding.move_by(to);
    finding
}

struct Search<'c> {
    contracts: &'c [&'c Contract],
    /// Every key that a contract names, at any depth.
    names: BTreeSet<String>,
    trials: usize,
    limit: Option<Limit>,
}

/// How many errors are about the value at each pointer.
struct Counts(BTreeMap<String, usize>);

impl Counts {
    fn of(errors: &SchemaErrors) -> Self {
        let mut counts = BTreeMap::new();
        errors.listed.iter().for_each(|error| *counts.entry(error.pointer.clone()).or_default() += 1);
        Self(counts)
    }

    fn at(&self, pointer: &str) -> usize {
        self.0.get(pointer).copied().unwrap_or(0)
    }

    fn at_and_below(&self, pointer: &str) -> usize {
        // `0` is the character after `/`.
        self.at(pointer)
            + self
                .0
                .range(format!("{pointer}/")..format!("{pointer}0"))
                .map(|(_, count)| count)
                .sum::<usize>()
    }
}

impl Search<'_> {
    /// `None` once a bound is reached.
    fn errors(&mut self, text: &[u8]) -> Option<SchemaErrors> {
        if self.trials == 0 {
            self.limit = Some(Limit::ShapeTrials);
            return None;
        }
        self.trials -= 1;
        let mut all = SchemaErrors::default();
        for contract in self.contracts {
            let mut errors = contract.check(text, Span::new(0, text.len()), MAX_ERRORS);
            all.total += errors.total;
            all.listed.append(&mut errors.listed);
        }
        if all.total > all.listed.len() {
            self.limit = Some(Limit::ShapeErrors);
            return None;
        }
        Some(all)
    }

    /// The guesses that hold, at the least depth that has any. Values of one depth do not contain each
    /// other, so one copy tries a guess for each of them.
    fn explain(&mut self, text: &Bytes, errors: &SchemaErrors) -> Vec<Finding> {
        let (mut tree, span) = read(text, 0, || Tree::new(text));
        tree.finish(span.end);
        let (before, mut finder) = (Counts::of(errors), super::schema::Finder::new(tree.root()));
        let sole_key = self.contracts.iter().find_map(|contract| contract.sole_key());
        let mut depths: BTreeMap<usize, Vec<(&str, Value)>> = BTreeMap::new();
        for pointer in before.0.keys() {
            let place = finder.find(pointer).map(|value| (pointer.as_str(), value));
            depths.entry(pointer.matches('/').count()).or_default().extend(place);
        }
        for places in depths.into_values() {
            let mut open: Vec<(&str, std::vec::IntoIter<Guess>)> = places
                .iter()
                .map(|&(pointer, value)| {
                    (pointer, guesses(value, &self.names, sole_key.as_deref()).into_iter())
                })
                .collect();
            // Where a type is wanted, `true` in the value's place is an error.
            let (mut found, mut of_true) = (Vec::new(), None::<Counts>);
            loop {
                let tried: Vec<Option<Guess>> = open.iter_mut().map(|(_, guesses)| guesses.next()).collect();
                let edits = || {
                    tried.iter().flatten().flat_map(|guess| &guess.findings).flat_map(|finding| &finding.fix)
                };
                let after = edits().next().and_then(|_| self.errors(&crate::finding::apply(text, edits())));
                let Some(after) = after.as_ref().map(Counts::of) else { break };
                let needs_type = |(guess, (pointer, _)): (&Option<Guess>, &(&str, _))| {
                    guess.as_ref().is_some_and(|guess| guess.needs_type) && after.at_and_below(pointer) == 0
                };
                if of_true.is_none() && tried.iter().zip(&open).any(needs_type) {
                    let edits: Vec<Edit> =
                        places.iter().map(|(_, value)| Edit::replace(value.span(), "true")).collect();
                    of_true = self.errors(&crate::finding::apply(text, &edits)).as_ref().map(Counts::of);
                }
                let mut tried = tried.into_iter();
                open.retain(|(pointer, _)| {
                    let Some(guess) = tried.next().flatten() else { return false };
                    let holds = match guess.must_fit {
                        _ if guess.needs_type
                            && of_true.as_ref().is_none_or(|errors| errors.at(pointer) == 0) =>
                        {
                            false
                        }
                        true => after.at_and_below(pointer) == 0,
                        false => after.at(pointer) < before.at(pointer),
                    };
                    found.extend(guess.findings.into_iter().filter(|_| holds));
                    !holds
                });
            }
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Formats, Schema};
    use super::*;
    use crate::finding::Kind::{self, *};

    const SCHEMA: &str = r#"{"type": "object", "required": ["user_name", "tags"], "additionalProperties": false,
        "properties": {"user_name": {"type": "string"}, "tags": {"type": "array"}, "note": {"type": "string"},
        "home": {"anyOf": [{"type": "null"}, {"type": "object", "required": ["zip"], "properties": {"zip": {"type": "array"}}}]}}}"#;

    fn check(contract: &Contract, marked: &str, kinds: &[Kind], holds: bool) {
        let offsets =
            marked.match_indices('⟨').enumerate().map(|(index, (at, mark))| at - index * mark.len());
        let text = marked.replace('⟨', "");
        let found = misfits(&[contract], text.as_bytes(), Span::new(0, text.len())).list;
        let places: Vec<_> = found.iter().map(|finding| (finding.kind, finding.span.start)).collect();
        assert_eq!(places, kinds.iter().copied().zip(offsets).collect::<Vec<_>>(), "{marked}");
        let copy = crate::finding::apply(text.as_bytes(), found.iter().flat_map(|finding| &finding.fix));
        assert!(crate::json::strict::is_valid(&copy), "{marked}");
        assert_eq!(contract.check(&copy, Span::new(0, copy.len()), 9).total == 0, holds, "{marked}");
    }

    fn schema(text: &str) -> Contract {
        Contract { keys: None, schema: Some(Schema::from_json(text.as_bytes(), Formats::Noted).unwrap()) }
    }

    #[test]
    fn data_in_the_wrong_shape_is_explained_and_mended() {
        // `⟨` stands before each culprit.
        let cases: &[(&str, &[Kind])] = &[
            (r#"{"user_name": "[1]", "tags": ⟨"[\"a\"]"}"#, &[StringifiedValue]),
            (r#"{"user_name": "a", "tags": ⟨"['x', None]"}"#, &[StringifiedValue]),
            (r#"{"user_name": "a", "tags": ⟨"\"[1]\""}"#, &[StringifiedValue]),
            (r#"{"user_name": "a", "tags": [], "home": {"zip": ⟨"[1]"}}"#, &[StringifiedValue]),
            (
                r#"{"type": "object", ⟨"properties": {"user_name": "a", "tags": []}, "required": []}"#,
                &[WrongNesting],
            ),
            (r#"{⟨"User": {"properties": {"user_name": "a", "tags": []}}}"#, &[WrongNesting]),
            (r#"{"user_name": "a", ⟨"extra": {"tags": []}}"#, &[WrongNesting]),
            (r#"⟨[{"user_name": "a", "tags": []}]"#, &[WrongNesting]),
            (r#"{"user_name": "a", "tags": {⟨"items": [1]}}"#, &[WrongNesting]),
            (r#"{⟨"input": "{\"user_name\": \"a\", \"tags\": []}"}"#, &[WrongNesting]),
            (r#"{⟨"User": {⟨"userName": "a", "tags": ⟨"[]"}}"#, &[WrongNesting, NearKey, StringifiedValue]),
            (r#"{⟨"user_nmae": "a", ⟨"tag": [], ⟨"Note ": ""}"#, &[NearKey, NearKey, NearKey]),
            (r#"{⟨"user_name</arg_key>": "a", "tags": []}"#, &[NearKey]),
        ];
        cases.iter().for_each(|(marked, kinds)| check(&schema(SCHEMA), marked, kinds, true));
        let keys = Contract { keys: Some("name:str,tags:list".parse().unwrap()), schema: None };
        check(
            &keys,
            r#"{⟨"result": {⟨"Name": "a", "tags": ⟨"[]"}}"#,
            &[WrongNesting, NearKey, StringifiedValue],
            true,
        );
        let list = schema(
            r#"{"type": "object", "required": ["rows"], "properties": {"rows": {"type": "array", "items": {"required": ["n"]}}}}"#,
        );
        check(&list, r#"⟨[{"n": 1}, {"n": 2}]"#, &[WrongNesting], true);
        check(&list, r#"{"rows": ⟨{"n": 1}}"#, &[WrongNesting], true);
    }

    #[test]
    fn a_guess_neither_drops_data_nor_slips_past_a_schema_with_no_type() {
        let untyped =
            schema(r#"{"required": ["plan_a", "planB"], "properties": {"plan_a": {}, "planB": {}}}"#);
        for text in [r#"{"plan_a": 1, "planC": 2}"#, r#"{"plan_c": 1, "planB": 2}"#, r#"{"result": [1]}"#] {
            check(&untyped, text, &[], false);
        }
        let house = schema(r#"{"required": ["rooms"], "properties": {"name": {}, "rooms": {}}}"#);
        let text = br#"{"name": "Villa", "properties": {"rooms": 3}}"#;
        let found = misfits(&[&house], text, Span::new(0, text.len())).list;
        assert_eq!(&crate::finding::apply(text, &found[0].fix)[..], br#"{"name": "Villa", "rooms": 3}"#);
    }

    #[test]
    fn a_search_that_reaches_its_bound_says_so() {
        let text = format!(r#"{{"user_name": "{}", "tags": "[1]"}}"#, "a".repeat(6 << 20));
        let found = misfits(&[&schema(SCHEMA)], text.as_bytes(), Span::new(0, text.len()));
        assert!(found.limit.is_some() && found.list[0].message.ends_with("was not checked"));
    }

    #[test]
    fn data_that_is_not_there_is_not_explained() {
        for text in [
            r#"{"user_name": "a", "tags": "a, b"}"#,
            r#"{"user_name": "a", "tags": "{}"}"#,
            r#"{"user_name": "a", "tags": "[see above]"}"#,
            r#"{"error": {"code": 1}}"#,
            r#"{"errors": [1]}"#,
            r#"{"user_name": "a", "bags": []}"#,
            r#"[{"user_name": "a", "tags": []}, {"user_name": "b", "tags": []}]"#,
            r#"{"properties": {"user_name": {"type": "string"}, "tags": {"type": "array"}}}"#,
        ] {
            check(&schema(SCHEMA), text, &[], false);
        }
    }
}
