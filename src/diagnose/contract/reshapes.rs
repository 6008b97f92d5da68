//! Guesses at how a value that breaks a contract was meant. None makes up or drops data.

use std::collections::BTreeSet;

use bstr::ByteSlice;

use super::document::MAX_DEPTH;
use crate::finding::{Edit, Finding, Kind};
use crate::json::{Tree, Value, strict};
use crate::source::{Span, visible};
use crate::transcript::python_as_json;

/// What a model copies along with `properties`, or writes beside its arguments. They hold no data.
const FRAME_KEYS: [&str; 9] = [
    "type",
    "title",
    "description",
    "required",
    "additionalProperties",
    "$schema",
    "$defs",
    "name",
    "strict",
];

type Names = BTreeSet<String>;

pub struct Guess {
    pub findings: Vec<Finding>,
    /// No key of the contract speaks for it, so only a value that then fits does.
    pub must_fit: bool,
    /// It leaves no object where there was one. A schema that names no type lets any such value pass.
    pub needs_type: bool,
}

/// Likeliest first. `names` are the contract's keys, and `sole_key` the only one that its root requires.
pub fn guesses(value: Value, names: &Names, sole_key: Option<&str>) -> Vec<Guess> {
    // Under `anyOf` the validator blames the outer value for a fault inside it.
    let mut inside = vec![value];
    let mut level = 0..1;
    for _ in 0..MAX_DEPTH {
        let children: Vec<Value> = inside[level.clone()].iter().flat_map(|value| value.children()).collect();
        inside.extend(children);
        level = level.end..inside.len();
        if level.is_empty() {
            break;
        }
    }
    let in_place = |findings: Vec<Finding>| Guess { findings, must_fit: false, needs_type: false };
    let mut all = vec![in_place(Vec::from_iter(stringified(value))), in_place(near_keys(value, names))];
    all.extend(unwrappings(value, names));
    all.extend(wrappings(value, names, sole_key));
    all.push(in_place(inside[1..].iter().copied().filter_map(stringified).collect()));
    all.push(in_place(inside[1..].iter().flat_map(|&inner| near_keys(inner, names)).collect()));
    all.retain(|guess| !guess.findings.is_empty());
    all
}

fn shown(text: &[u8]) -> String {
    visible::excerpt(text, 60)
}

fn place(value: Value) -> String {
    if value.parent().is_none() { "the answer".into() } else { shown(value.pointer().as_bytes()) }
}

/// The object or array that a string spells, even if that was serialised several times.
fn decoded(value: Value) -> Option<String> {
    let mut text = value.string()?.trim_ascii().to_vec();
    while text.starts_with(b"\"") {
        text = serde_json::from_slice::<String>(&text).ok()?.into_bytes();
    }
    matches!(text[..], [b'{' | b'[', ..]).then_some(())?;
    let json = if strict::is_valid(&text) {
        text
    } else {
        python_as_json(&text).filter(|json| strict::is_valid(json))?
    };
    Some(json.to_str_lossy().into_owned())
}

fn stringified(value: Value) -> Option<Finding> {
    let json = decoded(value)?;
    let sort = if json.starts_with('{') { "an object" } else { "an array" };
    let how = if strict::is_valid(&value.string()?) { "JSON-encoded" } else { "written by Python's str" };
    let message = format!("{} is {sort} that was {how} into a string", place(value));
    Some(
        Finding::new(Kind::StringifiedValue, value.span(), message)
            .with_fix([Edit::replace(value.span(), json)]),
    )
}

fn is_named(member: Value, names: &Names) -> bool {
    member.key().is_some_and(|key| names.contains(&*key.to_str_lossy()))
}

/// An object with a key of the contract, whose members are not just their own schemas.
fn holds_answer(object: Value, names: &Names) -> bool {
    let is_schema =
        |member: Value| member.is_object() && member.get("type").is_some_and(|sort| sort.string().is_some());
    object.children().any(|member| is_named(member, names) || wanted_key(member, names).is_some())
        && !object.children().all(is_schema)
}

/// The one value in a container that is not mere framing.
fn content<'t>(outer: Value<'t>, names: &Names) -> Option<Value<'t>> {
    // The contract's own `title` is data, unless it stands in what is plainly a copy of the schema.
    let is_schema = outer.get("type").is_some_and(|sort| sort.spelling() == b"\"object\"");
    let is_frame = |member: &Value| {
        FRAME_KEYS.iter().any(|key| member.has_key(key)) && (is_schema || !is_named(*member, names))
    };
    let is_copied = ["properties", "arguments", "parameters"].iter().any(|key| outer.get(key).is_some());
    let mut members = outer.children().filter(|member| !(is_copied && is_frame(member)));
    members.next().filter(|_| members.next().is_none())
}

fn unwrappings(value: Value, names: &Names) -> Vec<Guess> {
    let (mut found, mut outer, mut layers) = (Vec::new(), value, Vec::new());
    let culprit = content(value, names).and_then(Value::key_span).unwrap_or(value.span());
    while let Some(inner) = content(outer, names).filter(|_| layers.len() < MAX_DEPTH) {
        layers.push(
            inner.key().map_or("in an array of one item".into(), |key| format!("under `{}`", shown(&key))),
        );
        let spelled = decoded(inner);
        let is_answer = match &spelled {
            Some(json) => Tree::parse(json.as_bytes(), Span::new(0, json.len())).is_ok_and(|tree| {
                tree.root().is_some_and(|root| root.is_array() || holds_answer(root, names))
            }),
            None if inner.is_object() => holds_answer(inner, names),
            // A lone `{"error": "…"}` is not a string in a wrapper.
            None => inner.is_array() || outer.is_array() || inner.has_key("value"),
        };
        if is_answer {
            let (whole, kept) = (value.span(), inner.span());
            let mut fix = vec![
                Edit::delete(Span::new(whole.start, kept.start)),
                Edit::delete(Span::new(kept.end, whole.end)),
            ];
            let encoded = if spelled.is_some() { ", as a string" } else { "" };
            let needs_type =
                !inner.is_object() && !spelled.as_ref().is_some_and(|json| json.starts_with('{'));
            fix.extend(spelled.map(|json| Edit::replace(kept, json)));
            let message = format!("{} is nested too deep, {}{encoded}", place(value), layers.join(" and "));
            let findings = vec![nesting(inner, culprit, message).with_fix(fix)];
            found.push(Guess { findings, must_fit: !inner.is_object(), needs_type });
        }
        outer = inner;
    }
    // Some keys may be in their place, and the others one level down.
    let strays = value
        .children()
        .filter(|member| member.is_object() && !is_named(*member, names) && holds_answer(*member, names));
    let own: BTreeSet<_> = value.children().filter_map(Value::key).collect();
    for inner in strays {
        let (Some(key), span) = (inner.key_span(), inner.span()) else { continue };
        if inner.is_closed() && inner.children().filter_map(Value::key).all(|key| !own.contains(&key)) {
            let message = format!(
                "some keys of {} are nested too deep, under `{}`",
                place(value),
                shown(inner.plain_key())
            );
            let fix =
                [Span::new(key.start, span.start + 1), Span::new(span.end - 1, span.end)].map(Edit::delete);
            let findings = vec![nesting(inner, key, message).with_fix(fix)];
            found.push(Guess { findings, must_fit: false, needs_type: false });
        }
    }
    found
}

fn nesting(inner: Value, culprit: Span, message: String) -> Finding {
    let finding = Finding::new(Kind::WrongNesting, culprit, message);
    match inner.has_key("properties") {
        true => finding.with_next(
            "The model copied the schema's own layout. Send the schema as response_format or a strict tool, \
             or put an example answer in the prompt in its place.",
        ),
        false => finding,
    }
}

fn wrappings(value: Value, names: &Names, sole_key: Option<&str>) -> Vec<Guess> {
    let (span, is_answer) = (value.span(), value.is_object() && holds_answer(value, names));
    let wrapped = |opener: String, closer: &'static str, message: String| {
        let finding = Finding::new(Kind::WrongNesting, span, message)
            .with_fix([Edit::insert(span.start, opener), Edit::insert(span.end, closer)])
            .with_next("Send the schema as response_format or a strict tool, or wrap the value before you validate it.");
        Guess { findings: vec![finding], must_fit: true, needs_type: closer == "]" }
    };
    let in_array = is_answer.then(|| {
        wrapped("[".into(), "]", format!("{} is one item, without the array around it", place(value)))
    });
    let under_key = sole_key
        .filter(|key| value.parent().is_none() && value.get(key).is_none() && (is_answer || value.is_array()))
        .map(|key| {
            let message = format!("the answer stands bare, and not under `{}`", shown(key.as_bytes()));
            wrapped(format!("{{{}: ", serde_json::Value::from(key)), "}", message)
        });
    in_array.into_iter().chain(under_key).collect()
}

fn near_keys(object: Value, names: &Names) -> Vec<Finding> {
    let mut taken: BTreeSet<Vec<u8>> =
        object.children().filter_map(|member| Some(member.key()?.into_owned())).collect();
    let renaming = |member: Value| {
        let wanted = wanted_key(member, names).filter(|wanted| taken.insert(wanted.as_bytes().to_vec()))?;
        let (span, key) = (member.key_span()?, member.key()?);
        let message =
            format!("the key `{}` is nearly the contract's `{}`", shown(&key), shown(wanted.as_bytes()));
        let finding = Finding::new(Kind::NearKey, span, message)
            .with_fix([Edit::replace(span, serde_json::Value::from(wanted).to_string())]);
        Some(if key.contains(&b'<') { finding.with_next(Kind::MARKUP_IN_KEY_NEXT) } else { finding })
    };
    // Each key is held against each name.
    object.children().take(256).filter_map(renaming).collect()
}

/// The one name of the contract that a key which is none of them nearly is.
fn wanted_key<'n>(member: Value, names: &'n Names) -> Option<&'n str> {
    let spelling = member.key().filter(|_| !is_named(member, names))?.to_str_lossy().into_owned();
    let key = letters(&spelling);
    let only = |fits: &dyn Fn(&str) -> bool| {
        let mut fitting = names.iter().filter(|name| !key.is_empty() && fits(name));
        fitting.next().filter(|_| fitting.next().is_none()).map(String::as_str)
    };
    only(&|name| letters(name) == key).or_else(|| {
        only(&|name| is_one_slip(&letters(name), &key) && lone_letters(name) == lone_letters(&spelling))
    })
}

/// The words of one letter, which tell `point_x` from `point_y` and `planA` from `planB`.
fn lone_letters(key: &str) -> Vec<char> {
    let all: Vec<char> = [' '].into_iter().chain(key.chars()).chain([' ']).collect();
    let is_gap =
        |a: char, b: char| !a.is_alphabetic() || !b.is_alphabetic() || (a.is_lowercase() && b.is_uppercase());
    let lone = all
        .windows(3)
        .filter(|three| three[1].is_alphabetic() && is_gap(three[0], three[1]) && is_gap(three[1], three[2]));
    lone.flat_map(|three| three[1].to_lowercase()).collect()
}

/// A key without its case, its punctuation and any tags: `User_Name</arg_key>` gives `username`.
fn letters(key: &str) -> Vec<char> {
    let untagged = key.split('<').enumerate().map(|(index, piece)| match piece.split_once('>') {
        Some((_, after)) if index > 0 => after,
        _ => piece,
    });
    untagged
        .flat_map(str::chars)
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// A plural, or in a longer word one letter added, changed or swapped. `bags` is no slip for `tags`,
/// nor `line2` for `line1`.
fn is_one_slip(a: &[char], b: &[char]) -> bool {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let end = a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let differing = (&a[start..a.len() - end], &b[start..b.len() - end]);
    let is_long = start > 0 && a.len().max(b.len()) >= 6;
    match differing {
        _ if differing.0.iter().chain(differing.1).any(|letter| letter.is_numeric()) => false,
        ([], ['s']) | (['s'], []) if end == 0 => start >= 2,
        ([], [_]) | ([_], []) | ([_], [_]) => is_long,
        ([w, x], [y, z]) => w == z && x == y && a.len() >= 4,
        _ => false,
    }
}
