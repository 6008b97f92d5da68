//! Two values side by side, by JSON Pointer.

use std::borrow::Cow;

use foldhash::HashMap;
use serde::Serialize;

use super::{Children, same_value};
use crate::json::items::Item;
use crate::json::{push_pointer_token, string};
use crate::source::{Cancel, Cancelled, Limit, LimitsMet, Span};

/// Each level reads its text again, which saves building a tree. Deeper values are compared whole.
const DEEPEST_LEVEL: usize = 32;

/// In the order in which rows are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Changed,
    TypeChanged,
    OnlyA,
    OnlyB,
    /// The same value in other bytes, such as `1.0` and `1`.
    Respelled,
    Same,
}

impl Change {
    pub const ALL: [Self; 6] =
        [Self::Changed, Self::TypeChanged, Self::OnlyA, Self::OnlyB, Self::Respelled, Self::Same];

    pub fn label(self) -> &'static str {
        ["changed", "type changed", "only in A", "only in B", "respelled", "same"][self as usize]
    }

    pub fn is_difference(self) -> bool {
        !matches!(self, Self::Respelled | Self::Same)
    }
}

/// A scalar, an empty container, or a whole value that has no like on the other side.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ValueRow {
    pub pointer: String,
    pub change: Change,
    pub a: Option<Span>,
    pub b: Option<Span>,
}

#[derive(Clone, Debug, Default)]
pub struct ValueTable {
    /// Differences, then respelled values, then equal ones; each group in document order.
    pub rows: Vec<ValueRow>,
    pub limits: LimitsMet,
    totals: [usize; Change::ALL.len()],
}

impl ValueTable {
    /// Compares the valid JSON under two spans, and keeps `limit` rows. Spans are offsets in the texts.
    pub fn of(a: (&[u8], Span), b: (&[u8], Span), limit: usize, cancel: &Cancel) -> Result<Self, Cancelled> {
        Self::knowing(a, b, &[], limit, cancel)
    }

    /// The same, where some items of A have been scanned before.
    pub fn knowing(
        (a, in_a): (&[u8], Span),
        (b, in_b): (&[u8], Span),
        known: &[Item],
        limit: usize,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let mut walk = Walk {
            a,
            b,
            known,
            limit,
            cancel,
            path: Vec::new(),
            groups: Default::default(),
            table: Self::default(),
        };
        walk.compare(Some(in_a.trimmed(a)), Some(in_b.trimmed(b)))?;
        Ok(Self { rows: walk.groups.into_iter().flatten().take(limit).collect(), ..walk.table })
    }

    /// How many rows have this change, listed or not.
    pub fn count(&self, change: Change) -> usize {
        self.totals[change as usize]
    }

    pub fn differences(&self) -> usize {
        Change::ALL.into_iter().filter(|change| change.is_difference()).map(|change| self.count(change)).sum()
    }

    pub fn total(&self) -> usize {
        self.totals.iter().sum()
    }
}

enum Token<'t> {
    Index(usize),
    Key(Cow<'t, [u8]>),
}

struct Walk<'t> {
    a: &'t [u8],
    b: &'t [u8],
    known: &'t [Item],
    limit: usize,
    cancel: &'t Cancel,
    path: Vec<Token<'t>>,
    groups: [Vec<ValueRow>; 3],
    table: ValueTable,
}

/// One byte for each JSON type.
fn type_of(value: &[u8]) -> u8 {
    match value.first() {
        Some(b't' | b'f') => b't',
        Some(&mark @ (b'{' | b'[' | b'"' | b'n')) => mark,
        _ => b'0',
    }
}

impl<'t> Walk<'t> {
    fn compare(&mut self, in_a: Option<Span>, in_b: Option<Span>) -> Result<(), Cancelled> {
        self.cancel.check()?;
        let change = match (in_a, in_b) {
            (Some(in_a), Some(in_b)) => {
                let (a, b) = (in_a.of(self.a), in_b.of(self.b));
                if type_of(a) != type_of(b) {
                    Change::TypeChanged
                } else if self.compare_children(type_of(a), in_a, in_b)? {
                    return Ok(());
                } else if a == b {
                    Change::Same
                } else if same_value(a, b) {
                    Change::Respelled
                } else {
                    self.table.limits |= Limit::ValueDepth.when(matches!(type_of(a), b'{' | b'['));
                    Change::Changed
                }
            }
            (Some(_), None) => Change::OnlyA,
            (None, _) => Change::OnlyB,
        };
        self.table.totals[change as usize] += 1;
        let group = usize::from(!change.is_difference()) + usize::from(change == Change::Same);
        if self.groups[group].len() < self.limit {
            let pointer = self.pointer();
            self.groups[group].push(ValueRow { pointer, change, a: in_a, b: in_b });
        }
        Ok(())
    }

    /// False if there were none to compare.
    fn compare_children(&mut self, kind: u8, in_a: Span, in_b: Span) -> Result<bool, Cancelled> {
        let before = self.table.total();
        let mut a = Children { text: self.a, at: in_a.start + 1 };
        let mut b = Children { text: self.b, at: in_b.start + 1 };
        match kind {
            _ if self.path.len() == DEEPEST_LEVEL => {}
            b'[' => {
                for index in 0.. {
                    if self.groups[2].len() >= self.limit
                        && let Some(leaves) = a.skip_twin(&mut b, &mut self.known)
                    {
                        self.table.totals[Change::Same as usize] += leaves;
                        continue;
                    }
                    match (a.item(), b.item()) {
                        (None, None) => break,
                        (in_a, in_b) => self.compare_child(Token::Index(index), in_a, in_b)?,
                    }
                }
            }
            b'{' => {
                for (key, [in_a, in_b]) in members_by_key([a, b]) {
                    self.compare_child(Token::Key(key), in_a, in_b)?;
                }
            }
            _ => {}
        }
        Ok(self.table.total() > before)
    }

    fn compare_child(&mut self, token: Token<'t>, a: Option<Span>, b: Option<Span>) -> Result<(), Cancelled> {
        self.path.push(token);
        self.compare(a, b)?;
        self.path.pop();
        Ok(())
    }

    fn pointer(&self) -> String {
        /// A huge key must not be copied into every row below it.
        const LONGEST_KEY: usize = 4096;
        let mut pointer = String::new();
        for token in &self.path {
            match token {
                Token::Index(index) => push_pointer_token(&mut pointer, index.to_string().as_bytes()),
                Token::Key(key) if key.len() > LONGEST_KEY => {
                    push_pointer_token(&mut pointer, &key[..crate::source::char_start(key, LONGEST_KEY)]);
                    pointer.push('…');
                }
                Token::Key(key) => push_pointer_token(&mut pointer, key),
            }
        }
        pointer
    }
}

type Member<'t> = (Cow<'t, [u8]>, [Option<Span>; 2]);

/// Each key once, with its last value on either side: A's keys in order, then those that only B has.
fn members_by_key(sides: [Children<'_>; 2]) -> Vec<Member<'_>> {
    const FEW_KEYS: usize = 12;
    let mut members: Vec<Member> = Vec::with_capacity(FEW_KEYS);
    let mut places = HashMap::default();
    for (side, mut children) in sides.into_iter().enumerate() {
        while let Some((key, value)) = children.member() {
            let key = string::decode(&children.text[key.start + 1..key.end - 1]);
            // The first few keys are searched one by one, which spares most objects a map.
            let listed = members.iter().take(FEW_KEYS).position(|(known, _)| *known == key);
            let place = match listed {
                Some(place) => place,
                None if members.len() < FEW_KEYS => members.len(),
                None => *places.entry(key.clone()).or_insert(members.len()),
            };
            if place == members.len() {
                members.push((key, [None, None]));
            }
            members[place].1[side] = Some(value);
        }
    }
    members
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_that_were_scanned_before_count_the_same() {
        let list = |odd: usize| {
            let item = |at| {
                format!(
                    r#"{{"text": "{}", "empty": [], "more": [{}, {{"n": 1}}]}}"#,
                    "x".repeat(150),
                    at == odd
                )
            };
            format!("[{}]", Vec::from_iter((0..1000).map(item)).join(","))
        };
        let (a, b) = (list(1000), list(900));
        let known = crate::shape::Layout::of(&a.clone().into()).items;
        let [a, b] = [&a, &b].map(|text| (text.as_bytes(), Span::new(0, text.len())));
        let table = ValueTable::knowing(a, b, &known, 5, &Cancel::default()).unwrap();
        assert!(!known.is_empty());
        assert_eq!((table.total(), table.differences()), (4000, 1));
    }

    fn table(a: &str, b: &str, limit: usize) -> ValueTable {
        let whole = |text: &str| Span::new(0, text.len());
        ValueTable::of((a.as_bytes(), whole(a)), (b.as_bytes(), whole(b)), limit, &Cancel::default()).unwrap()
    }

    #[test]
    fn differences_come_first_and_totals_ignore_the_limit() {
        let a = r#"{"same":[], "n":1.0, "a/b":[1,2,3], "ok":false, "gone":{"x":1}, "n":1.50}"#;
        let b = r#" {"new":1, "ok":"false", "a/b":[1,7], "n":1.5, "same":[]}"#;
        let rows = table(a, b, 99).rows;
        let listed: Vec<_> = rows.iter().map(|row| (row.pointer.as_str(), row.change)).collect();
        let expected = [
            ("/a~1b/1", Change::Changed),
            ("/a~1b/2", Change::OnlyA),
            ("/ok", Change::TypeChanged),
            ("/gone", Change::OnlyA),
            ("/new", Change::OnlyB),
            ("/n", Change::Respelled),
            ("/same", Change::Same),
            ("/a~1b/0", Change::Same),
        ];
        assert_eq!(listed, expected);
        assert_eq!(rows[2].b.unwrap().of(b.as_bytes()), br#""false""#);
        let short = table(a, b, 2);
        assert_eq!((short.rows.len(), short.total(), short.count(Change::OnlyA)), (2, 8, 2));
    }

    #[test]
    fn equal_items_that_are_not_listed_are_still_counted() {
        let list = |last| format!(r#"[1, {{"a": [], "b": [2, "x"]}}, 12, {last}]"#);
        let (short, whole) = (table(&list("12"), &list("123"), 1), table(&list("12"), &list("123"), 99));
        assert_eq!((short.totals, short.count(Change::Same)), (whole.totals, 5));
    }

    #[test]
    fn deep_values_are_compared_whole() {
        let nest = |core: &str| "[".repeat(9000) + core + &"]".repeat(9000);
        let rows = table(&nest("1"), &nest("2"), 9).rows;
        assert_eq!(
            (rows.len(), rows[0].change, rows[0].pointer.len()),
            (1, Change::Changed, DEEPEST_LEVEL * 2)
        );
    }
}
