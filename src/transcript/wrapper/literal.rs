//! Reads a value as JSON, Python's `repr` or Node's `console.log` writes it, whole or cut off.
//!
//! `Choice(index=0)` and `{ index: 0 }` both become objects, so one reader of each API serves all three.

use super::Wrapper;
use super::quoted::{Quoted, is_quote};
use crate::json::{Container, Scalar, Tree, Value, ValueKind, Visitor, skip_whitespace, strict};
use crate::source::{Span, View, ViewBuilder};

/// The tree leaves out values below this many containers, and those past this many values.
const TREE_DEPTH: usize = 64;
const TREE_SIZE: usize = 8 << 20;

pub struct Literal<'t> {
    pub tree: Tree<'t>,
    /// Just past the value, or where reading stopped.
    pub end: usize,
    pub closed: bool,
    /// `None` for JSON.
    pub dialect: Option<Wrapper>,
    /// Known to be valid JSON.
    pub is_strict: bool,
    /// From the first value that the tree leaves out to the last.
    pub skipped: Option<Span>,
}

struct Open {
    container: Container,
    in_tree: bool,
}

struct Reader<'t> {
    text: &'t [u8],
    literal: Literal<'t>,
    open: Vec<Open>,
    /// Containers open below those in `open`.
    deeper: usize,
    key: Option<Span>,
    /// The outermost object has no brackets, and only spaces between its members.
    is_bare: bool,
    most_values: usize,
}

impl<'t> Literal<'t> {
    /// Reads the object, array or constructor call at `start`, as far as it makes sense.
    pub fn read(text: &'t [u8], start: usize) -> Self {
        // The strict scanner is several times faster, and a text this short cannot outgrow the tree.
        if matches!(text.get(start), Some(b'{' | b'[')) && text.len() - start <= 2 * TREE_SIZE {
            let mut tree = Tree::with_room(text, (text.len() - start) / 8);
            if let Ok(end) = strict::value(text, start, &mut tree) {
                return Self { tree, end, closed: true, dialect: None, is_strict: true, skipped: None };
            }
        }
        Self::read_as(text, start, false, TREE_SIZE)
    }

    /// Reads `a=1 b='x'` as an object, as Python's `str` writes a pydantic model.
    pub fn read_fields(text: &'t [u8], start: usize) -> Self {
        Self::read_as(text, start, true, TREE_SIZE)
    }

    fn read_as(text: &'t [u8], start: usize, is_bare: bool, most_values: usize) -> Self {
        let literal = Self {
            tree: Tree::new(text),
            end: start,
            closed: false,
            dialect: None,
            is_strict: false,
            skipped: None,
        };
        let mut reader =
            Reader { text, literal, open: Vec::new(), deeper: 0, key: None, is_bare, most_values };
        if is_bare {
            reader.enter(Container::Object, start);
        }
        if is_bare || starts_at(text, start) {
            while let Some(end) = reader.step() {
                reader.literal.end = end;
                if reader.open.is_empty() {
                    reader.literal.closed = true;
                    break;
                }
            }
        }
        if is_bare && reader.open.len() == 1 {
            reader.leave(reader.literal.end);
            reader.literal.closed = true;
        }
        let mut literal = reader.literal;
        literal.tree.finish(literal.end);
        literal
    }
}

/// Whether an object, an array or a call such as `ChatCompletion(` starts at `at`.
pub fn starts_at(text: &[u8], at: usize) -> bool {
    match text.get(at) {
        Some(b'{' | b'[') => true,
        Some(b'A'..=b'Z') => {
            let name = text[at..].iter().take(80).take_while(|byte| byte.is_ascii_alphanumeric());
            text.get(after_type_arguments(text, at + name.count())) == Some(&b'(')
        }
        _ => false,
    }
}

/// Past the `[~T]` of `ParsedChoice[~T](`, if that is at `at`.
fn after_type_arguments(text: &[u8], at: usize) -> usize {
    if text.get(at) != Some(&b'[') {
        return at;
    }
    let is_of_type = |byte: &&u8| byte.is_ascii_alphanumeric() || b"[]~_., |".contains(byte);
    let end = at + text[at..].iter().take(200).take_while(is_of_type).count();
    if text[end - 1..].starts_with(b"](") { end } else { at }
}

fn word_end(text: &[u8], start: usize) -> usize {
    let rest = &text[start..];
    // An enum or an opaque object: `<FinishReason.STOP: 'STOP'>`.
    if rest.starts_with(b"<")
        && let Some(close) = rest.iter().take(200).position(|&byte| byte == b'>')
    {
        return start + close + 1;
    }
    let ends_word = |byte: u8| byte <= b' ' || is_quote(byte) || b",:={}[]()".contains(&byte);
    start + rest.iter().take_while(|&&byte| !ends_word(byte)).count()
}

impl Reader<'_> {
    /// Reads one token and returns its end, or `None` if nothing that fits comes next.
    fn step(&mut self) -> Option<usize> {
        let (text, at) = (self.text, skip_whitespace(self.text, self.literal.end));
        // Bare fields end with their line, or at whatever is no field.
        if self.is_bare && self.open.len() == 1 && self.key.is_none() {
            let is_field = text.get(at) == Some(&b',') || text.get(word_end(text, at)) == Some(&b'=');
            if !is_field || text[self.literal.end..at].contains(&b'\n') {
                return None;
            }
        }
        match *text.get(at)? {
            b',' => {}
            b'{' => self.enter(Container::Object, at),
            b'[' | b'(' => self.enter(Container::Array, at),
            b'}' | b']' | b')' => self.leave(at + 1),
            _ => return self.word_or_string(at),
        }
        Some(at + 1)
    }

    fn word_or_string(&mut self, at: usize) -> Option<usize> {
        let text = self.text;
        let quoted = Quoted::at(text, at);
        let span = Span::new(at, quoted.as_ref().map_or_else(|| word_end(text, at), |quoted| quoted.end));
        let next = skip_whitespace(
            text,
            if quoted.is_some() { span.end } else { after_type_arguments(text, span.end) },
        );
        let in_object =
            self.deeper > 0 || self.open.last().is_some_and(|open| open.container == Container::Object);
        let is_spaced = self.is_bare
            && self.open.len() == 1
            && self.key.is_some()
            && text.get(span.end).is_some_and(u8::is_ascii_whitespace);
        match (&quoted, if is_spaced { None } else { text.get(next) }) {
            _ if span.is_empty() => None,
            (Some(quoted), _) if !quoted.closed => {
                self.scalar(Scalar::OpenString, span);
                self.literal.end = span.end;
                None
            }
            (_, Some(&mark @ (b':' | b'='))) if in_object && self.key.is_none() => {
                let dialect = match quoted {
                    Some(quoted) if quoted.quote == b'"' => None,
                    None if mark == b':' => Some(Wrapper::NodeDump),
                    _ => Some(Wrapper::PythonRepr),
                };
                self.literal.dialect = self.literal.dialect.or(dialect);
                self.key = Some(span);
                Some(next + 1)
            }
            // A class's name, in Python or in Node.
            (None, Some(b'(' | b'{')) => {
                self.enter(Container::Object, at);
                Some(next + 1)
            }
            (_, None | Some(b',' | b'}' | b']' | b')')) => {
                self.scalar(if quoted.is_some() { Scalar::String } else { Scalar::Bare }, span);
                Some(span.end)
            }
            // One word of several, as in Node's `... 3 more items`.
            (None, _) if self.literal.dialect.is_some() => Some(span.end),
            _ => None,
        }
    }

    /// Gives the tree a new value's key, if there is room for the value.
    fn admit(&mut self, span: Span) -> bool {
        let key = self.key.take();
        let admitted = self.open.last().is_none_or(|open| open.in_tree)
            && self.literal.tree.values().len() < self.most_values;
        if !admitted {
            let start = self.literal.skipped.map_or(key.unwrap_or(span).start, |skipped| skipped.start);
            self.literal.skipped = Some(Span::new(start, span.end));
        }
        if let Some(key) = key.filter(|_| admitted) {
            self.literal.tree.key(key);
        }
        admitted
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        if self.admit(span) {
            self.literal.tree.scalar(scalar, span);
        }
    }

    fn enter(&mut self, container: Container, at: usize) {
        if self.open.len() > TREE_DEPTH {
            self.key = None;
            self.deeper += 1;
            return;
        }
        let in_tree = self.open.len() < TREE_DEPTH && self.admit(Span::at(at));
        if in_tree {
            self.literal.tree.open(container, at);
        }
        self.key = None;
        let container = if in_tree { container } else { Container::Object };
        self.open.push(Open { container, in_tree });
    }

    fn leave(&mut self, end: usize) {
        self.key = None;
        if self.deeper > 0 {
            self.deeper -= 1;
        } else if self.open.pop().is_some_and(|open| open.in_tree) {
            self.literal.tree.close(end);
        }
    }
}

/// Short ways to ask about the members of an object.
pub trait Members<'a>: Copy {
    /// The member, unless it is null.
    fn member(self, key: &str) -> Option<Value<'a>>;

    /// The member with the earliest of these names.
    fn first_of(self, keys: &[&str]) -> Option<Value<'a>>;

    /// Whether there is such a member, if only a null one.
    fn names(self, key: &str) -> bool;

    fn has(self, key: &str) -> bool {
        self.member(key).is_some()
    }

    fn word(self, key: &str) -> Option<&'a [u8]> {
        word_of(self.member(key)?)
    }

    fn first_word(self, keys: &[&str]) -> Option<&'a [u8]> {
        word_of(self.first_of(keys)?)
    }

    fn is(self, key: &str, word: &str) -> bool {
        self.word(key).is_some_and(|found| found.eq_ignore_ascii_case(word.as_bytes()))
    }

    fn number(self, key: &str) -> Option<usize> {
        str::from_utf8(self.word(key)?).ok()?.parse().ok()
    }

    fn items(self, key: &str) -> impl Iterator<Item = Value<'a>> {
        self.member(key).filter(|list| list.is_array()).into_iter().flat_map(Value::children)
    }
}

impl<'a> Members<'a> for Value<'a> {
    fn names(self, key: &str) -> bool {
        self.children().any(|member| member.has_key(key))
    }

    fn member(self, key: &str) -> Option<Value<'a>> {
        self.children().filter(|member| member.has_key(key)).last().filter(|value| !is_null(*value))
    }

    fn first_of(self, keys: &[&str]) -> Option<Value<'a>> {
        let (mut found, mut better) = (None, keys);
        for member in self.children() {
            let name = member.plain_key();
            if let Some(rank) =
                better.iter().position(|key| key.as_bytes() == name).filter(|_| !is_null(member))
            {
                (found, better) = (Some(member), &better[..=rank]);
            }
        }
        found
    }
}

pub fn is_null(value: Value) -> bool {
    matches!(value.spelling(), b"null" | b"None" | b"undefined")
}

/// A whole string or a bare word, as spelled. Of an enum, its name.
pub fn word_of(value: Value<'_>) -> Option<&[u8]> {
    let spelling = value.spelling();
    match value.kind() {
        ValueKind::Scalar(Scalar::String) => spelling.get(1..spelling.len() - 1),
        ValueKind::Scalar(Scalar::OpenString) | ValueKind::Container(_) => None,
        _ => spelling.split(|&byte| byte == b':').next()?.rsplit(|&byte| byte == b'.').next(),
    }
}

/// The text of a string, however it was quoted.
pub fn string_view(view: &View, string: Value) -> Option<View> {
    Some(Quoted::of(view.text(), string)?.decode(view))
}

/// A value as JSON: its own bytes if they are, and else a translation.
pub fn as_json(view: &View, value: Value) -> View {
    if strict::is_valid(value.spelling()) {
        return view.slice(value.span());
    }
    let mut builder = ViewBuilder::new(view);
    append_as_json(&mut builder, view, value.span());
    builder.finish()
}

/// Node prints this in place of what lies too deep.
pub fn is_elided(value: Value) -> bool {
    matches!(value.spelling(), b"[Object]" | b"[Array]")
}

/// Appends an object as JSON. If Python or Node printed it, their spelling is not the model's fault.
pub fn append_as_json(builder: &mut ViewBuilder, view: &View, span: Span) {
    let text = &view.text()[..span.end];
    let mut at = span.start;
    while at < span.end {
        let quoted = Quoted::at(text, at);
        let token = Span::new(
            at,
            quoted.as_ref().map_or_else(|| word_end(text, at), |quoted| quoted.end).max(at + 1),
        );
        let spelling = token.of(text);
        match (quoted, spelling) {
            (Some(quoted), _) if quoted.closed && (quoted.quote != b'"' || quoted.is_joined()) => {
                builder.put(token, json_string(quoted.decode(view).text()).as_bytes());
            }
            (None, b"True" | b"False") => builder.put(token, &spelling.to_ascii_lowercase()),
            (None, b"None") => builder.put(token, b"null"),
            (None, [b'A'..=b'Z' | b'a'..=b'z' | b'_', ..]) if text.get(token.end) == Some(&b':') => {
                builder.put(token, json_string(spelling).as_bytes());
            }
            _ => builder.copy(token),
        }
        at = token.end;
    }
}

pub fn json_string(text: &[u8]) -> String {
    serde_json::Value::from(String::from_utf8_lossy(text)).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transcript::{Found, document};

    #[test]
    fn a_reply_among_values_that_the_tree_has_no_room_for_is_unread() {
        let view = View::raw(br#"[1, 2, {"role": "assistant", "content": "[]"}]"#.to_vec());
        let skipped = |most| document::skipped(&view, &Literal::read_as(view.text(), 0, false, most));
        assert!(
            matches!(skipped(3), Some(Found::Unread(unread)) if unread.reason.contains("too many values"))
        );
        assert!(skipped(6).is_none());
    }
}
