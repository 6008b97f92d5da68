//! Reads the calls that follow a dialect's head. Each reader returns `None` if they are not in its grammar.

use bstr::ByteSlice;

use super::cursor::{Cursor, Miss};
use super::dialects::{Dialect, Grammar};
use super::literal::{Literals, json_string, json_word, starts_with_key};
use super::{Flaw, TextCall};
use crate::json::{Tree, Value, squeezed, strict, tolerant};
use crate::shape::{Candidate, Standing};
use crate::source::{Span, visible};

const NAMES: [&str; 2] = ["name", "tool_name"];
const ARGUMENTS: [&str; 2] = ["arguments", "parameters"];
const OTHER_KEYS: [&str; 3] = ["type", "id", "tool_call_id"];

pub struct Reader<'t> {
    pub dialect: &'static Dialect,
    pub cursor: Cursor<'t>,
    pub calls: Vec<TextCall>,
    /// The stretches that are JSON, or were meant to be.
    pub json: Vec<Candidate>,
}

fn compact(json: &[u8]) -> String {
    let bytes: Vec<u8> = squeezed(json).collect();
    bytes.to_str_lossy().into_owned()
}

impl<'t> Reader<'t> {
    pub fn add(&mut self, start: usize, name: Option<String>, arguments: Option<String>) {
        let span = Span::new(start, self.cursor.at.max(start));
        self.calls.push(TextCall { dialect: self.dialect, name, arguments, span });
    }

    pub fn name(&self) -> Option<String> {
        self.cursor.name.map(|name| self.cursor.string(name))
    }

    pub fn body(&mut self) -> Option<()> {
        let (start, name) = (self.cursor.next(), self.name());
        let arguments = match self.dialect.grammar {
            Grammar::Envelopes => return self.envelopes(),
            Grammar::Python => return self.python(),
            Grammar::Input if !self.cursor.rest().starts_with(b"{") => {
                let line = self.cursor.rest().lines().next().unwrap_or_default();
                self.cursor.at = start + line.len();
                Some(json_string(line.trim_ascii_end()))
            }
            Grammar::Arguments | Grammar::Input => {
                self.cursor.rest().starts_with(b"{").then_some(())?;
                let json = self.json(&mut Tree::new(self.cursor.text));
                json.valid.then(|| compact(json.span.of(self.cursor.text)))
            }
            Grammar::Tags(opener, closer) => self.tags(opener, closer)?,
            Grammar::BareKeys(delimiter) => {
                (self.cursor.at == start && self.cursor.eat("{")).then_some(())?;
                let is_marked = self.dialect.head.starts_with('<');
                (is_marked
                    || starts_with_key(self.cursor.rest(), ":")
                    || self.cursor.rest().starts_with(b"}"))
                .then_some(())?;
                self.literals(Some(delimiter), ":", "}")
            }
            Grammar::Unknown => {
                self.cursor.at = self.next_marker(start);
                self.cursor.rest().starts_with(self.dialect.tail.as_bytes()).then_some(())?;
                self.cursor.note(start, "what stands between the tags is no call in any known spelling");
                None
            }
        };
        self.add(start, name, arguments);
        Some(())
    }

    /// Where this call's closing marker or the next call stands; else the end of the text.
    fn next_marker(&self, from: usize) -> usize {
        let closers = [self.dialect.tail, self.dialect.wrapper[1]]
            .into_iter()
            .flat_map(|words| words.split([' ', '¦']));
        let markers: Vec<&str> = closers
            .filter(|word| !word.is_empty() && !word.starts_with('?'))
            .chain(self.dialect.openers().into_iter().filter(|word| word.starts_with(['<', '['])))
            .collect();
        let text = self.cursor.text;
        let is_marker = |at: &usize| markers.iter().any(|word| text[*at..].starts_with(word.as_bytes()));
        let marks = memchr::memchr3_iter(b'<', b'[', b'`', &text[from..]);
        marks.map(|at| from + at).find(is_marker).unwrap_or(text.len())
    }

    fn json(&mut self, tree: &mut Tree) -> Candidate {
        let (text, start) = (self.cursor.text, self.cursor.next());
        let (span, valid, limit) = match strict::value(text, start, &mut ()) {
            Ok(end) => {
                let _ = strict::value(text, start, tree);
                (Span::new(start, end), true, end)
            }
            Err(_) => {
                let limit = self.next_marker(start + 1);
                let span = tolerant::read(&text[..limit], start, 0, tree).span;
                tree.finish(span.end);
                (span, strict::is_valid(span.of(text)), limit)
            }
        };
        let json =
            Candidate { span, valid, fence: None, standing: Standing::Likely, starts_line: true, limit };
        self.cursor.at = span.end.max(start + 1);
        if !valid {
            self.cursor.flaw.get_or_insert(Flaw::Json(json));
        }
        self.json.push(json);
        json
    }

    fn envelopes(&mut self) -> Option<()> {
        let (text, is_unmarked) = (self.cursor.text, self.dialect.is_unmarked);
        let starts = |rest: &[u8]| {
            let inner = rest.strip_prefix(b"[").unwrap_or(rest).trim_ascii_start();
            let near = &inner[..inner.len().min(256)];
            // Most JSON is no call, and this keeps it from being read twice.
            let is_likely = || ARGUMENTS.iter().any(|key| near.contains_str(key));
            inner.starts_with(b"{") && (!is_unmarked || is_likely())
        };
        starts(self.cursor.rest()).then_some(())?;
        loop {
            let mut tree = Tree::new(text);
            let json = self.json(&mut tree);
            let root = tree.root()?;
            let items: Vec<Value> = if root.is_array() { root.children().collect() } else { vec![root] };
            for item in items {
                let member = |keys: [&str; 2]| keys.into_iter().find_map(|key| item.get(key));
                let inner = item.get("function").filter(|inner| inner.is_object() && !is_unmarked);
                let name = member(NAMES)
                    .or(inner.and_then(|inner| inner.get("name")))
                    .filter(|name| name.is_closed());
                let name = name.and_then(Value::string).map(|name| name.to_str_lossy().into_owned());
                let arguments = member(ARGUMENTS).or(inner.and_then(|inner| inner.get("arguments")));
                let is_cut_short = !self.calls.is_empty() && !item.is_closed();
                if (json.valid && name.is_none()) || (is_unmarked && !is_cut_short && !is_only_a_call(item)) {
                    return None;
                }
                let arguments = match arguments.map(|value| value.string().unwrap_or(value.spelling().into()))
                {
                    _ if !strict::is_valid(item.spelling()) => None,
                    Some(json) if strict::is_valid(&json) => Some(compact(&json)),
                    Some(words) => Some(json_string(&words)),
                    None => (item.children().count() == 1).then(|| "{}".into()),
                };
                self.calls.push(TextCall { dialect: self.dialect, name, arguments, span: item.span() });
            }
            let mut next = self.cursor.clone();
            _ = next.eat(";") || next.eat(",");
            if !json.valid || !starts(next.rest()) {
                return (!self.calls.is_empty()).then_some(());
            }
            self.cursor = next;
        }
    }

    /// `Some(None)` for arguments that are broken.
    fn tags(&mut self, opener: &'static str, closer: &str) -> Option<Option<String>> {
        let (text, tail) = (self.cursor.text, self.dialect.tail);
        let first_word = opener.split(' ').next().unwrap_or_default();
        let (mut members, mut is_whole) = (Vec::new(), true);
        while !self.cursor.rest().starts_with(tail.as_bytes()) {
            let start = self.cursor.next();
            let miss = if self.cursor.ends_in(tail) { Err(Miss::Cut) } else { self.cursor.take(opener) };
            match miss {
                Ok(()) => {}
                Err(Miss::Cut) => return Some(self.cut()),
                Err(Miss::Other) if members.is_empty() && self.cursor.at <= start => return None,
                Err(Miss::Other) => {
                    let phrase = match self.cursor.at > start {
                        true => "a parameter's opening tag is malformed here".into(),
                        false => format!("a parameter or `{tail}` should stand here"),
                    };
                    self.cursor.note(self.cursor.next(), phrase);
                    self.cursor.at = self.next_marker(self.cursor.at);
                    return Some(None);
                }
            }
            let (key, from) = (self.cursor.name?.trimmed(text).of(text), self.cursor.at);
            let is_tag = |at: &usize| {
                [closer, first_word, tail].iter().any(|tag| text[*at..].starts_with(tag.as_bytes()))
            };
            let Some(end) = memchr::memchr_iter(b'<', &text[from..]).map(|at| from + at).find(is_tag) else {
                return Some(self.cut());
            };
            self.cursor.at = end;
            if !self.cursor.eat(closer) {
                let key = visible::excerpt(key, 40);
                self.cursor.note(end, format!("`{closer}` is missing after the value of {key}"));
                is_whole = false;
            }
            let mut value = &text[from..end];
            if first_word.ends_with('=') {
                // Qwen3-Coder pads each value with a line end on either side.
                value = value.strip_prefix(b"\r\n").or(value.strip_prefix(b"\n")).unwrap_or(value);
                value = value.strip_suffix(b"\r\n").or(value.strip_suffix(b"\n")).unwrap_or(value);
            }
            let is_container =
                matches!(value.trim_ascii_start(), [b'{' | b'[', ..]) && strict::is_valid(value);
            let typed = if is_container { Some(compact(value)) } else { json_word(value.trim_ascii()) };
            let typed = typed.filter(|_| !text[start..from].contains_str("string=\"true\""));
            members.push(format!("{}:{}", json_string(key), typed.unwrap_or_else(|| json_string(value))));
        }
        Some(is_whole.then(|| format!("{{{}}}", members.join(","))))
    }

    pub fn cut(&mut self) -> Option<String> {
        self.cursor.flaw.get_or_insert(Flaw::Cut);
        self.cursor.at = self.cursor.text.len();
        None
    }

    fn literals(&mut self, delimiter: Option<&'static str>, joint: &str, closer: &str) -> Option<String> {
        let start = self.cursor.at;
        match (Literals { cursor: &mut self.cursor, delimiter }).list(Some(joint), closer, 0) {
            Ok(arguments) => return Some(arguments),
            Err(Flaw::Markup { at, phrase }) => self.cursor.note(at, phrase),
            Err(_) => match self.next_marker(start) {
                end if end == self.cursor.text.len() => return self.cut(),
                // The call was closed, so nothing cut it.
                end => self.cursor.note(end, "the call ends with a string or a bracket still open"),
            },
        }
        self.cursor.at = self.next_marker(start).max(self.cursor.at.min(start));
        None
    }

    fn python(&mut self) -> Option<()> {
        let is_list = self.cursor.eat("[");
        loop {
            let start = self.cursor.next();
            self.cursor.name = None;
            let head = self.cursor.take("NAME AT_WORD (");
            let rest = self.cursor.rest();
            if self.calls.is_empty()
                && (head.is_err() || !(starts_with_key(rest, "=") || rest.starts_with(b")")))
            {
                // Without a marker, `[see(1)]` may be anything.
                let is_cut = !self.dialect.is_unmarked
                    && rest.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
                is_cut.then_some(())?;
            }
            let name = self.name().map(|name| name.strip_suffix(".call").unwrap_or(&name).to_owned());
            let arguments = match head {
                Ok(()) => self.literals(None, "=", ")"),
                Err(Miss::Cut) => self.cut(),
                Err(Miss::Other) => {
                    self.cursor.note(start, "a call should stand here");
                    return Some(());
                }
            };
            let is_broken = arguments.is_none();
            self.add(start, name, arguments);
            let has_comma = !is_broken && is_list && self.cursor.eat(",");
            if is_broken || !is_list || self.cursor.eat("]") {
                return Some(());
            }
            if self.cursor.rest().is_empty() {
                self.cut();
                return Some(());
            }
            if !has_comma {
                self.cursor.note(self.cursor.next(), "a comma or `]` should stand here");
                return Some(());
            }
        }
    }
}

/// A name and arguments, and nothing that would make it a tool's definition or other data.
fn is_only_a_call(item: Value) -> bool {
    let member = |keys: [&str; 2]| keys.into_iter().find_map(|key| item.get(key));
    let is_known =
        |member: Value| NAMES.iter().chain(&ARGUMENTS).chain(&OTHER_KEYS).any(|key| member.has_key(key));
    let is_identifier =
        |name: &[u8]| name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte));
    item.children().all(is_known)
        && item.get("type").is_none_or(|sort| sort.spelling() == b"\"function\"")
        && member(NAMES).and_then(Value::string).is_some_and(|name| is_identifier(&name))
        && member(ARGUMENTS)
            .is_some_and(|arguments| arguments.is_object() && arguments.get("properties").is_none())
}
