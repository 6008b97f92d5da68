//! The ways in which models and pipelines break a document.

use fastrand::Rng;

use crate::finding::{Edit, apply};
use crate::json::{Scalar, Tree, Value, ValueKind, skip_whitespace, strict};
use crate::source::Span;

/// Edits that damage a document. There may be none, if it has no place for them.
type Damage = fn(&Target, &mut Rng) -> Vec<Edit>;

pub const CLASSES: [(&str, Damage); 16] = [
    ("truncated", truncated),
    ("trailing_comma", trailing_comma),
    ("single_quotes", single_quotes),
    ("unquoted_keys", unquoted_keys),
    ("missing_brace", missing_brace),
    ("missing_comma", missing_comma),
    ("wrong_bracket", wrong_bracket),
    ("python_literals", python_literals),
    ("smart_quotes", smart_quotes),
    ("unescaped_quotes", unescaped_quotes),
    ("raw_newlines", raw_newlines),
    ("bad_escapes", bad_escapes),
    ("comments", comments),
    ("fenced", fenced),
    ("prose", prose),
    ("mixed", mixed),
];

/// `document` with the damage done, if that breaks it.
pub fn inflict(damage: Damage, document: &str, random: &mut Rng) -> Option<String> {
    let tree = Tree::parse(document.as_bytes(), Span::new(0, document.len())).ok()?;
    let broken = apply(document.as_bytes(), &damage(&Target { text: document, tree }, random));
    String::from_utf8(broken).ok().filter(|broken| !strict::is_valid(broken.as_bytes()))
}

pub struct Target<'t> {
    text: &'t str,
    tree: Tree<'t>,
}

impl Target<'_> {
    fn slice(&self, span: Span) -> &str {
        &self.text[span.start..span.end]
    }

    /// Every key and string, with its quotes.
    fn strings(&self) -> impl Iterator<Item = Span> {
        let token = |value: Value| value.string_body().map(|_| value.span());
        self.tree.values().flat_map(move |value| value.key_span().into_iter().chain(token(value)))
    }

    /// The values that `mark` follows.
    fn followed_by(&self, marks: &'static [u8]) -> impl Iterator<Item = Value<'_>> {
        self.tree.values().filter(|value| {
            self.after(*value).of(self.text.as_bytes()).iter().any(|byte| marks.contains(byte))
        })
    }

    /// The comma or bracket after a value.
    fn after(&self, value: Value) -> Span {
        Span::sized(skip_whitespace(self.text.as_bytes(), value.span().end), 1)
    }

    /// The escapes of the strings: their spans, and their letters.
    fn escapes(&self) -> impl Iterator<Item = (Span, u8)> {
        let mut bytes = self.text.bytes().enumerate();
        std::iter::from_fn(move || {
            let (at, _) = bytes.find(|&(_, byte)| byte == b'\\')?;
            Some((Span::sized(at, 2), bytes.next()?.1))
        })
    }

    fn around(&self, before: &'static str, after: &'static str) -> Vec<Edit> {
        vec![Edit::insert(0, before), Edit::insert(self.text.len(), after)]
    }
}

/// Draws with 32 bits, so that a seed gives the same fixtures on every platform.
fn pick<T>(random: &mut Rng, choices: impl IntoIterator<Item = T>) -> Option<T> {
    let mut choices: Vec<T> = choices.into_iter().collect();
    (!choices.is_empty()).then(|| choices.swap_remove(random.u32(..choices.len() as u32) as usize))
}

/// One of the edits, or as a habit all of them.
fn one_or_all(random: &mut Rng, edits: impl Iterator<Item = Edit>) -> Vec<Edit> {
    if random.bool() { edits.collect() } else { pick(random, edits).into_iter().collect() }
}

fn last_byte(value: Value) -> Span {
    Span::sized(value.span().end - 1, 1)
}

fn truncated(target: &Target, random: &mut Rng) -> Vec<Edit> {
    let length = target.text.len();
    let cuts = (length / 4..length - 1).filter(|&at| target.text.is_char_boundary(at));
    pick(random, cuts).map(|at| Edit::delete(Span::new(at, length))).into_iter().collect()
}

fn trailing_comma(target: &Target, random: &mut Rng) -> Vec<Edit> {
    one_or_all(random, target.followed_by(b"}]").map(|value| Edit::insert(value.span().end, ",")))
}

fn single_quotes(target: &Target, _: &mut Rng) -> Vec<Edit> {
    let requoted = |span: Span| {
        let body = target.slice(Span::new(span.start + 1, span.end - 1));
        Edit::replace(span, format!("'{}'", body.replace("\\\"", "\"").replace('\'', "\\'")))
    };
    target.strings().map(requoted).collect()
}

fn unquoted_keys(target: &Target, _: &mut Rng) -> Vec<Edit> {
    let keys = target.tree.values().filter_map(Value::key_span);
    keys.map(|key| Edit::replace(key, target.slice(key).trim_matches('"').to_owned())).collect()
}

/// The last bracket, or the brace of an item. One lost between two members would have no single answer.
fn missing_brace(target: &Target, random: &mut Rng) -> Vec<Edit> {
    let is_item = |value: &Value| value.is_object() && value.parent().is_some_and(Value::is_array);
    let item = pick(random, target.tree.values().filter(is_item)).filter(|_| random.bool());
    item.or(target.tree.root()).map(|value| Edit::delete(last_byte(value))).into_iter().collect()
}

fn missing_comma(target: &Target, random: &mut Rng) -> Vec<Edit> {
    let blanked =
        |value| Edit::replace(target.after(value), if target.text.contains('\n') { "" } else { " " });
    pick(random, target.followed_by(b",")).map(blanked).into_iter().collect()
}

fn wrong_bracket(target: &Target, random: &mut Rng) -> Vec<Edit> {
    let containers = target.tree.values().filter(|value| !value.is_leaf());
    let swapped = |value: Value| Edit::replace(last_byte(value), if value.is_array() { "}" } else { "]" });
    pick(random, containers).map(swapped).into_iter().collect()
}

fn python_literals(target: &Target, random: &mut Rng) -> Vec<Edit> {
    let respelled = |value: Value| match value.kind() {
        ValueKind::Scalar(Scalar::True) => Some(Edit::replace(value.span(), "True")),
        ValueKind::Scalar(Scalar::False) => Some(Edit::replace(value.span(), "False")),
        ValueKind::Scalar(Scalar::Null) => Some(Edit::replace(value.span(), "None")),
        _ => None,
    };
    let mut edits: Vec<Edit> = target.tree.values().filter_map(respelled).collect();
    if !edits.is_empty() && random.bool() {
        edits.extend(single_quotes(target, random));
    }
    edits
}

fn smart_quotes(target: &Target, random: &mut Rng) -> Vec<Edit> {
    let curled = |span: Span| {
        Edit::replace(span, format!("“{}”", target.slice(Span::new(span.start + 1, span.end - 1))))
    };
    one_or_all(random, target.strings().map(curled))
}

fn unescaped_quotes(target: &Target, _: &mut Rng) -> Vec<Edit> {
    target
        .escapes()
        .filter(|&(_, letter)| letter == b'"')
        .map(|(span, _)| Edit::replace(span, "\""))
        .collect()
}

fn raw_newlines(target: &Target, _: &mut Rng) -> Vec<Edit> {
    let raw = |(span, letter)| match letter {
        b'n' => Some(Edit::replace(span, "\n")),
        b't' => Some(Edit::replace(span, "\t")),
        _ => None,
    };
    target.escapes().filter_map(raw).collect()
}

/// A backslash left single, but not where that would spell another valid escape.
fn bad_escapes(target: &Target, _: &mut Rng) -> Vec<Edit> {
    let is_plain = |at: usize| !target.text[at..].starts_with(['b', 'f', 'n', 'r', 't', 'u', '/', '"', '\\']);
    let backslashes = target.escapes().filter(|&(span, letter)| letter == b'\\' && is_plain(span.end));
    backslashes.map(|(span, _)| Edit::replace(span, "\\")).collect()
}

fn comments(target: &Target, random: &mut Rng) -> Vec<Edit> {
    let styles: &[&str] = if target.text.contains('\n') {
        &[" // as requested", " // it's an estimate", " # may change", " /* from the \"latest\" run */"]
    } else {
        &[" /* checked */ ", " /* see {notes}, below */ "]
    };
    let Some(&comment) = pick(random, styles) else { return Vec::new() };
    one_or_all(random, target.followed_by(b",").map(|value| Edit::insert(target.after(value).end, comment)))
}

fn fenced(target: &Target, random: &mut Rng) -> Vec<Edit> {
    target.around(pick(random, ["```json\n", "```\n", "```JSON\n"]).unwrap_or_default(), "\n```\n")
}

fn prose(target: &Target, random: &mut Rng) -> Vec<Edit> {
    let frames = [
        ("Here is the result:\n\n```json\n", "\n```\n\nLet me know if you need anything else."),
        ("Sure! ", ""),
        ("", "\n\nThe figures come from the stock sheet [3]."),
        ("Result:\n", "\nReplace {name} before you send it."),
    ];
    pick(random, frames).map(|(before, after)| target.around(before, after)).unwrap_or_default()
}

/// JavaScript's habits, all at once.
fn mixed(target: &Target, random: &mut Rng) -> Vec<Edit> {
    let mut edits = unquoted_keys(target, random);
    let is_value = |edit: &Edit| !target.text[edit.span.end..].starts_with(':');
    edits.extend(single_quotes(target, random).into_iter().filter(is_value));
    edits.extend(trailing_comma(target, random));
    edits.extend(comments(target, random));
    edits
}
