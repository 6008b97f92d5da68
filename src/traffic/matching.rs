//! Which recorded exchange answers a request: the one that asked the same, or else the next in order.

use bstr::ByteSlice;

use super::secrets::MASK;
use crate::diff::{ValueTable, common_prefix};
use crate::json::digest::{self, ValueDigest};
use crate::json::strict;
use crate::source::{Cancel, Span, char_start, grouped, visible};
use crate::transcript::Packing;
use crate::transcript::recording::{RequestHead, header};

/// This many characters of a differing value are shown, and this many bytes before the difference.
const SHOWN: usize = 60;
const LEAD_IN: usize = 20;
const LONGEST_UNPACKED: u64 = 64 << 20;

/// What makes a request the same as another. Headers do not: they name the SDK's version and the host.
#[derive(Clone, Debug)]
pub struct Asked {
    /// As in `POST /chat/completions`.
    pub target: String,
    route: String,
    body: Vec<u8>,
    /// It expands to too much, and is compared as it was sent.
    stays_packed: bool,
}

/// Keys differ in length from host to host, so each run of masks counts as one.
fn collapsed(text: &[u8]) -> Vec<u8> {
    const SHORTEST_MASK: usize = 6;
    let runs = text.chunk_by(|a, b| (*a == MASK) == (*b == MASK));
    runs.flat_map(|run| if run[0] == MASK { &run[..run.len().min(SHORTEST_MASK)] } else { run })
        .copied()
        .collect()
}

impl Asked {
    /// Takes the request as it is saved, with its credentials masked. `encoding` is that of `body`.
    pub fn new(head: &RequestHead, encoding: &str, body: &[u8]) -> Self {
        let packing = Packing::named(encoding.as_bytes());
        let unpacked = packing.and_then(|packing| packing.unpack(body, LONGEST_UNPACKED));
        let stays_packed = packing.is_some() && unpacked.is_none();
        let mut body = collapsed(unpacked.as_ref().map_or(body, |unpacked| &unpacked.bytes));
        // A form's boundary is drawn at random.
        if let Some((_, boundary)) = header(&head.headers, "content-type").split_once("boundary=") {
            body = body.replace(format!("--{}", boundary.trim_matches('"')), "--");
        }
        let hide = |piece: &str| piece.trim_end_matches(char::from(MASK)).to_owned();
        let path = head.path.split('&').map(hide).collect::<Vec<_>>().join("&");
        Self { target: format!("{} {path}", head.method), route: head.route.clone(), body, stays_packed }
    }

    fn key(&self) -> Key {
        let content = digest::of_document(&self.body).unwrap_or_else(|| ValueDigest::of_leaf(&self.body));
        Key { target: self.target.clone(), route: self.route.clone(), content }
    }

    /// The first difference, as a phrase.
    pub fn difference(&self, recorded: &Self) -> String {
        if self.target != recorded.target {
            return contrast("it", [self, recorded].map(|asked| Some(asked.target.as_bytes())));
        }
        if self.stays_packed || recorded.stays_packed {
            return "its compressed bytes differ, and a body over 64 MiB is not unpacked to compare it"
                .into();
        }
        let [a, b] = [self, recorded].map(|asked| (&asked.body[..], Span::new(0, asked.body.len())));
        let table = (strict::is_valid(a.0) && strict::is_valid(b.0))
            .then(|| ValueTable::of(a, b, 1, &Cancel::default()).ok())
            .flatten();
        match table.as_ref().and_then(|table| table.rows.first()) {
            Some(row) if !row.pointer.is_empty() => contrast(
                &visible::excerpt(row.pointer.as_bytes(), 100),
                [row.a.map(|span| span.of(a.0)), row.b.map(|span| span.of(b.0))],
            ),
            _ => {
                let place = format!("at byte {} the body", grouped(common_prefix(a.0, b.0)));
                contrast(&place, [Some(a.0), Some(b.0)])
            }
        }
    }
}

/// `/model is "a" here and "b" in the recording`. A long value is shown from near where it differs.
fn contrast(subject: &str, values: [Option<&[u8]>; 2]) -> String {
    let from = match values {
        [Some(a), Some(b)] if a.len().max(b.len()) > SHOWN => {
            char_start(a, common_prefix(a, b).saturating_sub(LEAD_IN))
        }
        _ => 0,
    };
    let [here, there] = values.map(|value| match value {
        None => "missing".into(),
        Some([]) => "empty".into(),
        Some(value) => {
            format!("{}{}", if from > 0 { "…" } else { "" }, visible::excerpt(&value[from..], SHOWN))
        }
    });
    format!("{subject} is {here} here and {there} in the recording")
}

#[derive(Debug)]
struct Key {
    target: String,
    route: String,
    content: ValueDigest,
}

impl Key {
    fn is_same(&self, other: &Self) -> bool {
        self.content == other.content && self.target == other.target
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    Same(usize),
    ByOrder(usize),
    /// The recording has no response left for it.
    None,
}

/// The recorded requests, and how each has been matched.
#[derive(Debug, Default)]
pub struct Matcher(Vec<(Key, Match)>);

impl Matcher {
    pub fn add(&mut self, recorded: &Asked) {
        self.0.push((recorded.key(), Match::None));
    }

    pub fn unused(&self) -> usize {
        self.0.iter().filter(|(_, used)| *used == Match::None).count()
    }

    pub fn has(&self, asked: &Asked) -> bool {
        let key = asked.key();
        self.0.iter().any(|(known, _)| known.is_same(&key))
    }

    pub fn take(&mut self, asked: &Asked) -> Match {
        let key = asked.key();
        let is_same = |known: &Key| known.is_same(&key);
        let unused = |fits: &dyn Fn(&Key) -> bool| {
            self.0.iter().position(|(known, used)| *used == Match::None && fits(known))
        };
        // Among requests under way at once, a changed one may have taken this one's response.
        let lent =
            || self.0.iter().position(|(known, used)| matches!(used, Match::ByOrder(_)) && is_same(known));
        let method = |key: &Key| key.target.split(' ').next().map(str::to_owned);
        let by_order = || {
            unused(&|known| known.target == key.target)
                .or_else(|| unused(&|known| known.route == key.route && method(known) == method(&key)))
        };
        let found =
            unused(&is_same).or_else(lent).map(Match::Same).or_else(|| by_order().map(Match::ByOrder));
        if let Some(found @ (Match::Same(index) | Match::ByOrder(index))) = found {
            self.0[index].1 = found;
        }
        found.unwrap_or(Match::None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asked(path: &str, body: &str) -> Asked {
        let (route, method) = ("A".into(), "POST".into());
        let head = RequestHead { id: 1, ms: 0.0, route, method, path: path.into(), headers: Vec::new() };
        Asked::new(&head, "", body.as_bytes())
    }

    #[test]
    fn requests_match_by_content_and_then_by_order() {
        let mut matcher = Matcher::default();
        for body in [r#"{"n": 1, "m": 2}"#, r#"{"n": 2}"#, r#"{"n": 2}"#, r#"{"n": 3}"#] {
            matcher.add(&asked("/chat?key=******", body));
        }
        let mut take = |body| matcher.take(&asked("/chat?key=*********", body));
        assert_eq!([take(r#"{"n":2}"#), take(r#"{"n":2}"#)], [Match::Same(1), Match::Same(2)]);
        assert_eq!([take(r#"{"n":9}"#), take(r#"{"m":2,"n":1}"#)], [Match::ByOrder(0), Match::Same(0)]);
        assert_eq!([take("other"), take("more")], [Match::ByOrder(3), Match::None]);
    }

    #[test]
    fn a_body_that_is_too_large_to_unpack_says_so() {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::Write::write_all(&mut gzip, &[b' '; 1 << 20]).unwrap();
        let (route, method, path) = ("A".into(), "POST".into(), "/".into());
        let head = RequestHead { id: 1, ms: 0.0, route, method, path, headers: Vec::new() };
        let huge = Asked::new(&head, "gzip", &gzip.finish().unwrap().repeat(65));
        assert!(huge.difference(&asked("/", "{}")).contains("over 64 MiB"));
    }

    #[test]
    fn a_difference_is_shown_where_it_is() {
        let long = |end: &str| asked("/chat", &format!(r#"{{"m": ["{} {end}"]}}"#, "word".repeat(50)));
        assert_eq!(
            long("Monday").difference(&long("Friday")),
            r#"/m/0 is …ordwordwordwordword Monday" here and …ordwordwordwordword Friday" in the recording"#
        );
        let difference = |a: [&str; 2], b: [&str; 2]| asked(a[0], a[1]).difference(&asked(b[0], b[1]));
        assert_eq!(difference(["/", "{}"], ["/", r#"{"n":1}"#]), "/n is missing here and 1 in the recording");
        assert_eq!(difference(["/a", ""], ["/b", ""]), "it is POST /a here and POST /b in the recording");
        assert_eq!(
            difference(["/", "ab"], ["/", ""]),
            "at byte 0 the body is ab here and empty in the recording"
        );
    }
}
