//! A validator whose errors cost no more than its verdict.
//!
//! The library lists why every branch of an `anyOf` fails. Where branches refer to the same schema
//! again, that list is multiplied at each level of the payload. So errors are sought in a copy of the
//! schema in which each reference leads to a gate, which says only that its target fails. We open a
//! gate once for each value, and of an `anyOf` follow only the branch that was plainly meant.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind as ErrorKind;
use jsonschema::{Draft, Registry, ValidationError, ValidationOptions, Validator};
use serde_json::{Map, Value as Json, json};

use super::Formats;
use super::dialect::each_subschema;
use super::numbers::StandIns;

/// The name by which the copy refers to itself.
const BASE: &str = "json-schema:///gated";
/// The key of a gate, and inside it that of its number.
const GATE: &str = "x-fencescope-gate";
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

#[derive(Debug)]
pub struct BoundedValidator {
    verdict: Validator,
    schema: Json,
    numbers: StandIns,
    formats: Formats,
    gated: OnceLock<Option<Gated>>,
}

#[derive(Debug)]
struct Gated {
    root: Validator,
    /// Given `{"7": value}`, it holds the value to the target of gate 7. One validator serves all gates,
    /// since building each would take as long.
    targets: Validator,
}

/// How well a value suits one branch that it fails, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    OtherType,
    /// A constant such as `"kind": "cat"` names another branch.
    OtherTag,
    OtherKeys,
    Close,
}

/// A gate's number, or none for the whole schema, and the pointer of the value that fails it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Visit {
    gate: Option<u64>,
    pointer: String,
}

impl Visit {
    /// The pointer, in the payload, of an error that this visit found.
    fn place(&self, error: &ValidationError) -> String {
        let path = error.instance_path().as_str();
        let wrapping = self.gate.map_or(0, |gate| format!("/{gate}").len());
        format!("{}{}", self.pointer, path.get(wrapping..).unwrap_or_default())
    }
}

fn options<'i>(numbers: &StandIns, formats: Formats) -> ValidationOptions<'i> {
    let options = numbers.teach(jsonschema::options().offline());
    if formats == Formats::Binding { options.should_validate_formats(true) } else { options }
}

impl BoundedValidator {
    pub fn new(
        schema: &Json,
        numbers: &StandIns,
        formats: Formats,
    ) -> Result<Self, ValidationError<'static>> {
        let verdict = options(numbers, formats).build(schema)?;
        Ok(Self {
            verdict,
            schema: schema.clone(),
            numbers: numbers.clone(),
            formats,
            gated: OnceLock::new(),
        })
    }

    pub fn accepts(&self, payload: &Json) -> bool {
        self.verdict.is_valid(payload)
    }

    /// Reports each error with its pointer.
    pub fn each_error(
        &self,
        payload: &Json,
        only_first: bool,
        report: &mut dyn FnMut(String, &ValidationError),
    ) {
        let Some(gated) = self.gated.get_or_init(|| self.build_gated()) else { return };
        let search = Search { gated, payload, only_first };
        search.walk(vec![Visit { gate: None, pointer: String::new() }], &mut |visit, error, to_open| {
            search.follow(visit, error, to_open, report);
        });
    }

    fn build_gated(&self) -> Option<Gated> {
        let (draft, mut schema) = (self.verdict.draft(), self.schema.clone());
        let targets = add_gates(&mut schema, draft).into_iter();
        let targets: Map<String, Json> = targets
            .map(|(address, gate)| (gate.to_string(), json!({"$ref": format!("{BASE}#{address}")})))
            .collect();
        let registry = Registry::new().draft(draft).add(BASE, &schema).ok()?.prepare().ok()?;
        let options = options(&self.numbers, self.formats).with_draft(draft).with_registry(&registry);
        let [root, targets] =
            [json!({"$ref": BASE}), json!({"properties": targets})].map(|top| options.build(&top).ok());
        Some(Gated { root: root?, targets: targets? })
    }
}

#[derive(Clone, Copy)]
struct Search<'a> {
    gated: &'a Gated,
    payload: &'a Json,
    only_first: bool,
}

/// Is given each error, and may add to the list of gates to open.
type OnError<'a> = dyn FnMut(&Visit, &ValidationError, &mut Vec<Visit>) + 'a;

impl Search<'_> {
    fn walk(self, mut to_open: Vec<Visit>, on_error: &mut OnError) {
        let mut opened = HashSet::new();
        while let Some(visit) = to_open.pop() {
            let Some(value) = self.payload.pointer(&visit.pointer).filter(|_| opened.insert(visit.clone()))
            else {
                continue;
            };
            let wrapped = visit.gate.map(|gate| Json::from_iter([(gate.to_string(), value.clone())]));
            let (validator, value) =
                wrapped.as_ref().map_or((&self.gated.root, value), |wrapped| (&self.gated.targets, wrapped));
            let errors: Vec<_> = if self.only_first {
                Vec::from_iter(validator.validate(value).err())
            } else {
                validator.iter_errors(value).collect()
            };
            let waiting = to_open.len();
            errors.iter().for_each(|error| on_error(&visit, error, &mut to_open));
            to_open[waiting..].reverse();
        }
    }

    fn follow(
        self,
        visit: &Visit,
        error: &ValidationError,
        to_open: &mut Vec<Visit>,
        report: &mut dyn FnMut(String, &ValidationError),
    ) {
        let pointer = visit.place(error);
        if let gate @ Some(_) = gate_of(error) {
            return to_open.push(Visit { gate, pointer });
        }
        let meant = match error.kind() {
            ErrorKind::AnyOf { context } | ErrorKind::OneOfNotValid { context } => {
                self.meant_branch(visit, &pointer, context)
            }
            _ => None,
        };
        match meant {
            Some(errors) => {
                let followed = errors.iter().take(if self.only_first { 1 } else { usize::MAX });
                followed.for_each(|error| self.follow(visit, error, to_open, report));
            }
            None => report(pointer, error),
        }
    }

    /// The errors of the one branch that suits the value at `pointer` better than any other.
    fn meant_branch<'e>(
        self,
        visit: &Visit,
        pointer: &str,
        branches: &'e [Vec<ValidationError<'static>>],
    ) -> Option<&'e [ValidationError<'static>]> {
        let fits: Vec<Fit> = branches.iter().map(|errors| self.fit(visit, pointer, errors)).collect();
        let best = *fits.iter().max()?;
        let mut leaders = branches.iter().zip(fits).filter(|(_, fit)| *fit == best);
        leaders
            .next()
            .filter(|(errors, _)| !errors.is_empty() && leaders.next().is_none())
            .map(|(errors, _)| &errors[..])
    }

    /// Judged by the value itself and by its scalar members, so that nothing deeper is opened.
    fn fit(self, visit: &Visit, pointer: &str, errors: &[ValidationError]) -> Fit {
        let mut fit = Fit::Close;
        let mut weigh = |visit: &Visit, error: &ValidationError, to_open: &mut Vec<Visit>| {
            let place = visit.place(error);
            let depth = place.strip_prefix(pointer).map_or(0, |below| below.matches('/').count());
            let is_scalar =
                || self.payload.pointer(&place).is_some_and(|value| !value.is_object() && !value.is_array());
            if let gate @ Some(_) = gate_of(error).filter(|_| depth == 0 || (depth == 1 && is_scalar())) {
                to_open.push(Visit { gate, pointer: place });
            }
            fit = fit.min(match (depth, error.kind()) {
                (0, ErrorKind::Type { .. } | ErrorKind::FalseSchema) => Fit::OtherType,
                (0 | 1, ErrorKind::Constant { .. }) | (0, ErrorKind::Enum { .. }) => Fit::OtherTag,
                (1, ErrorKind::Enum { options }) if options.get(1).is_none() => Fit::OtherTag,
                (0, ErrorKind::Required { .. } | ErrorKind::AdditionalProperties { .. })
                | (1, ErrorKind::Enum { .. }) => Fit::OtherKeys,
                _ => Fit::Close,
            });
        };
        let mut gates = Vec::new();
        errors.iter().for_each(|error| weigh(visit, error, &mut gates));
        self.walk(gates, &mut weigh);
        fit
    }
}

/// Refuses references that lead on and on without going into the value: each costs stack at each level of
/// a payload.
pub fn check_reference_chains(schema: &mut Json) -> Result<(), String> {
    const LONGEST: usize = 32;
    const IN_PLACE: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
    let target = |reference: Option<&Json>| Some(reference?.as_str()?.strip_prefix('#')?.to_owned());
    let mut reached = HashSet::new();
    each_subschema(schema, &[], &mut |subschema, _| reached.extend(target(subschema.get("$ref"))));
    for _ in 0..LONGEST {
        let mut to_read: Vec<&Json> =
            reached.drain().filter_map(|pointer| schema.pointer(&pointer)).collect();
        while let Some(subschema) = to_read.pop() {
            // Under an `$id` of its own, a reference points elsewhere.
            if subschema.get("$id").is_some() && !std::ptr::eq(subschema, schema) {
                continue;
            }
            reached.extend(target(subschema.get("$ref")));
            to_read.extend(
                subschema
                    .as_array()
                    .into_iter()
                    .flatten()
                    .chain(IN_PLACE.iter().filter_map(|key| subschema.get(key))),
            );
        }
    }
    if reached.is_empty() {
        Ok(())
    } else {
        Err(format!("references lead in a circle, or on for over {LONGEST} steps, about one value"))
    }
}

fn gate_of(error: &ValidationError) -> Option<u64> {
    let ErrorKind::Not { schema } = error.kind() else { return None };
    schema.get(GATE)?.as_u64()
}

/// Turns each reference to a gate beside it. Nothing moves, so other references still hold. Returns the
/// number of each target, by its address.
fn add_gates(schema: &mut Json, draft: Draft) -> HashMap<String, usize> {
    /// These are only ever asked for a verdict.
    const SILENT: [&str; 4] = ["not", "if", "contains", "propertyNames"];
    let (mut numbers, mut has_inner_ids) = (HashMap::new(), false);
    each_subschema(schema, &[], &mut |subschema, pointer| {
        has_inner_ids |= !pointer.is_empty()
            && ["$id", "id"].iter().any(|&key| subschema.get(key).is_some_and(Json::is_string));
    });
    each_subschema(schema, &SILENT, &mut |subschema, pointer| {
        let moved: Map<String, Json> =
            REFERENCES.iter().filter_map(|&key| subschema.shift_remove_entry(key)).collect();
        if moved.is_empty() {
            return;
        }
        let place = format!("{}/{GATE}", percent_encoded(pointer));
        // Gates to one target share a number, where its address means the same everywhere.
        let shared = moved.get("$ref").and_then(|target| target.as_str()?.strip_prefix('#'));
        let shared = shared.filter(|_| moved.len() == 1 && !has_inner_ids).map(str::to_owned);
        // Only `if` passes on what `unevaluatedProperties` needs to know, and old drafts have neither.
        let is_old = matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7);
        let address = shared.unwrap_or_else(|| format!("{place}/{}", if is_old { "not/not" } else { "if" }));
        let next = numbers.len();
        let number = *numbers.entry(address).or_insert(next);
        let gate = if is_old {
            json!({"not": {"not": moved, GATE: number}})
        } else {
            json!({"if": moved, "else": {"not": {GATE: number}}})
        };
        subschema.insert("$ref".into(), format!("{BASE}#{place}").into());
        subschema.insert(GATE.into(), gate);
    });
    numbers
}

fn percent_encoded(pointer: &str) -> String {
    let written = pointer.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/~$_-".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    });
    written.collect()
}
