//! A validator whose errors cost no more than its verdict.
//!
//! The library lists why every branch of an `anyOf` fails. Where branches refer to the same schema
//! again, that list is multiplied at each level of the payload. So errors are sought in a copy of the
//! schema in which each reference leads to a gate, which says only that its target fails. We open a
//! gate once for each value, and of an `anyOf` follow only the branch that was plainly meant.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use jsonschema::error::ValidationErrorKind as ErrorKind;
use jsonschema::{Draft, Registry, ValidationError, ValidationOptions, Validator};
use serde_json::{Map, Value as Json, json};

use super::Formats;
use super::dialect::each_subschema;
use super::numbers::StandIns;

/// The name by which the copy refers to itself.
const BASE: &str = "json-schema:///gated";
/// The key of a gate, and inside it that of its target's address.
const GATE: &str = "x-fencescope-gate";
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

#[derive(Debug)]
pub struct BoundedValidator {
    verdict: Validator,
    schema: Json,
    numbers: StandIns,
    formats: Formats,
    gated: OnceLock<Json>,
    /// Validators of the gated copy, by address.
    targets: Mutex<HashMap<String, Option<Arc<Validator>>>>,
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

/// The address of a gate's target, and the pointer of the value that fails it.
type Visit = (String, String);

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
        let (gated, targets) = Default::default();
        Ok(Self { verdict, schema: schema.clone(), numbers: numbers.clone(), formats, gated, targets })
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
        let search = Search { validator: self, payload, only_first };
        search.walk((String::new(), String::new()), &mut |search, base, error, to_open| {
            search.follow(base, error, to_open, report);
        });
    }

    fn target(&self, address: &str) -> Option<Arc<Validator>> {
        let build = || {
            let draft = self.verdict.draft();
            let gated = self.gated.get_or_init(|| gated(self.schema.clone(), draft));
            let registry = Registry::new().draft(draft).add(BASE, gated).ok()?.prepare().ok()?;
            let options = options(&self.numbers, self.formats).with_draft(draft).with_registry(&registry);
            options.build(&json!({"$ref": format!("{BASE}#{address}")})).ok().map(Arc::new)
        };
        let mut targets = self.targets.lock().unwrap_or_else(PoisonError::into_inner);
        targets.entry(address.to_owned()).or_insert_with(build).clone()
    }
}

#[derive(Clone, Copy)]
struct Search<'a> {
    validator: &'a BoundedValidator,
    payload: &'a Json,
    only_first: bool,
}

/// Is given each error, the pointer that the error's own is relative to, and the list of gates to open.
type OnError<'a> = dyn FnMut(Search, &str, &ValidationError, &mut Vec<Visit>) + 'a;

impl Search<'_> {
    fn walk(self, first: Visit, on_error: &mut OnError) {
        let (mut to_open, mut opened) = (vec![first], HashSet::new());
        while let Some(visit) = to_open.pop() {
            let (address, base) = &visit;
            let Some((target, value)) = self.validator.target(address).zip(self.payload.pointer(base)) else {
                continue;
            };
            if !opened.insert(visit.clone()) {
                continue;
            }
            let waiting = to_open.len();
            let errors: Vec<_> = if self.only_first {
                Vec::from_iter(target.validate(value).err())
            } else {
                target.iter_errors(value).collect()
            };
            errors.iter().for_each(|error| on_error(self, base, error, &mut to_open));
            to_open[waiting..].reverse();
        }
    }

    fn follow(
        self,
        base: &str,
        error: &ValidationError,
        to_open: &mut Vec<Visit>,
        report: &mut dyn FnMut(String, &ValidationError),
    ) {
        let pointer = format!("{base}{}", error.instance_path());
        if let Some(address) = gate_target(error).filter(|address| self.validator.target(address).is_some()) {
            return to_open.push((address.to_owned(), pointer));
        }
        let meant = match error.kind() {
            ErrorKind::AnyOf { context } | ErrorKind::OneOfNotValid { context } => {
                self.meant_branch(base, &pointer, context)
            }
            _ => None,
        };
        match meant {
            Some(errors) => {
                let followed = errors.iter().take(if self.only_first { 1 } else { usize::MAX });
                followed.for_each(|error| self.follow(base, error, to_open, report));
            }
            None => report(pointer, error),
        }
    }

    /// The errors of the one branch that suits the value at `pointer` better than any other.
    fn meant_branch<'e>(
        self,
        base: &str,
        pointer: &str,
        branches: &'e [Vec<ValidationError<'static>>],
    ) -> Option<&'e [ValidationError<'static>]> {
        let fits: Vec<Fit> = branches.iter().map(|errors| self.fit(base, pointer, errors)).collect();
        let best = *fits.iter().max()?;
        let mut leaders = branches.iter().zip(fits).filter(|(_, fit)| *fit == best);
        leaders
            .next()
            .filter(|(errors, _)| !errors.is_empty() && leaders.next().is_none())
            .map(|(errors, _)| &errors[..])
    }

    /// Judged by the value itself and by its scalar members, so that nothing deeper is opened.
    fn fit(self, base: &str, pointer: &str, errors: &[ValidationError]) -> Fit {
        let mut fit = Fit::Close;
        let mut weigh = |search: Search, base: &str, error: &ValidationError, to_open: &mut Vec<Visit>| {
            let place = format!("{base}{}", error.instance_path());
            let depth = place.strip_prefix(pointer).map_or(0, |below| below.matches('/').count());
            let is_scalar = || {
                search.payload.pointer(&place).is_some_and(|value| !value.is_object() && !value.is_array())
            };
            if let Some(address) = gate_target(error).filter(|_| depth == 0 || (depth == 1 && is_scalar())) {
                to_open.push((address.to_owned(), place));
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
        errors.iter().for_each(|error| weigh(self, base, error, &mut gates));
        for gate in gates {
            self.walk(gate, &mut weigh);
        }
        fit
    }
}

fn gate_target<'e>(error: &'e ValidationError) -> Option<&'e str> {
    let ErrorKind::Not { schema } = error.kind() else { return None };
    schema.get(GATE)?.as_str()
}

pub fn is_gate(error: &ValidationError) -> bool {
    gate_target(error).is_some()
}

/// `schema` with each reference turned to a gate beside it. Nothing moves, so other references still hold.
fn gated(mut schema: Json, draft: Draft) -> Json {
    /// These are only ever asked for a verdict.
    const SILENT: [&str; 4] = ["not", "if", "contains", "propertyNames"];
    let mut has_inner_ids = false;
    each_subschema(&mut schema, &[], &mut |subschema, pointer| {
        has_inner_ids |= !pointer.is_empty()
            && ["$id", "id"].iter().any(|&key| subschema.get(key).is_some_and(Json::is_string));
    });
    each_subschema(&mut schema, &SILENT, &mut |subschema, pointer| {
        let moved: Map<String, Json> =
            REFERENCES.iter().filter_map(|&key| subschema.shift_remove_entry(key)).collect();
        if moved.is_empty() {
            return;
        }
        let place = format!("{}/{GATE}", percent_encoded(pointer));
        // Gates to one target share its address, and so its validator, where that address means one thing.
        let shared = moved.get("$ref").and_then(|target| target.as_str()?.strip_prefix('#'));
        let shared = shared.filter(|_| moved.len() == 1 && !has_inner_ids).map(str::to_owned);
        // Only `if` passes on what `unevaluatedProperties` needs to know, and old drafts have neither.
        let gate = if matches!(draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7) {
            json!({"not": {"not": moved, GATE: shared.unwrap_or_else(|| format!("{place}/not/not"))}})
        } else {
            json!({"if": moved, "else": {"not": {GATE: shared.unwrap_or_else(|| format!("{place}/if"))}}})
        };
        subschema.insert("$ref".into(), format!("{BASE}#{place}").into());
        subschema.insert(GATE.into(), gate);
    });
    schema
}

fn percent_encoded(pointer: &str) -> String {
    let written = pointer.bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/~$_-".contains(&byte) => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    });
    written.collect()
}
