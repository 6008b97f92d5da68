//! Random chains, made by transforms that share no code with the search's.

use proptest::prelude::*;
use proptest::sample::subsequence;
use serde_json::{Value, json};

use super::{explained, names};
use crate::testing::{seeded, value};

type Host = (&'static str, fn(&str) -> Option<String>);

fn reprinted(text: &str, print: fn(Value) -> String) -> Option<String> {
    serde_json::from_str(text).ok().map(print)
}

fn each_line(text: &str, write: impl Fn(usize, &str) -> String) -> Option<String> {
    Some(text.split_inclusive('\n').enumerate().map(|(number, line)| write(number, line)).collect())
}

/// In an order in which a reply could meet them.
const HOSTS: [Host; 19] = [
    ("strip-think", |text| Some(text.split_once("</think>\n")?.1.into())),
    ("strip-fence", |text| Some(text.split_once("```json\n")?.1.rsplit_once("```")?.0.into())),
    ("pretty-print", |text| reprinted(text, |value| format!("{value:#}\n"))),
    ("sort-keys", |text| {
        reprinted(text, |mut value| {
            value.sort_all_objects();
            format!("{value:#}")
        })
    }),
    ("unicode-normalize", |text| Some(text.replace('é', "e\u{301}"))),
    ("ascii-escape", |text| {
        let unit =
            |unit: u16| if unit < 0x80 { char::from(unit as u8).into() } else { format!("\\u{unit:04x}") };
        Some(text.encode_utf16().map(unit).collect())
    }),
    ("json-encode", |text| Some(Value::from(text).to_string())),
    ("strip-quotes", |text| Some(text.replace('"', ""))),
    ("collapse-whitespace", |text| Some(text.split_ascii_whitespace().collect::<Vec<_>>().join(" ") + "\n")),
    ("mask", |text| Some(text.replace("hunter2", "***"))),
    ("mojibake", |text| Some(text.bytes().map(char::from).collect())),
    ("final-newline", |text| Some(text.trim_end_matches('\n').into())),
    ("banner", |text| Some(format!("Last login: Mon Mar  2 10:14:07\n{text}"))),
    ("ansi-colour", |text| Some(text.replace("token", "\x1b[1;31mtoken\x1b[0m"))),
    ("line-prefix", |text| each_line(text, |number, line| format!("2026-03-02T10:14:{number:02}Z {line}"))),
    ("line-endings", |text| Some(text.replace('\n', "\r\n"))),
    ("bom", |text| Some(format!("\u{feff}{text}"))),
    ("truncate", |text| Some(text[..text.floor_char_boundary(text.len() * 9 / 10)].into())),
    ("encoding", |text| Some(text.into())),
];

pub fn hosts() -> impl Strategy<Value = Vec<Host>> {
    subsequence(HOSTS.to_vec(), 1..=5)
}

pub fn reply(verdict: &str, data: &Value, frame: usize) -> String {
    let payload = json!({"answer": verdict, "token": "hunter2", "data": data, "by": "Café Nord"});
    match frame {
        0 => format!("{payload}\n"),
        1 => format!("```json\n{payload}\n```\n"),
        _ => format!("<think>\nIt looks fine.\n</think>\n```json\n{payload}\n```\n"),
    }
}

pub fn passed_through(hosts: &[Host], reply: &str) -> Vec<u8> {
    let text = hosts.iter().fold(reply.to_owned(), |text, (_, host)| host(&text).unwrap_or(text));
    match hosts.last() {
        Some(("encoding", _)) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => text.into_bytes(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(150) })]

    #[test]
    fn chains_of_up_to_five_steps_are_proven(data in value(), frame in 0..3_usize, hosts in hosts()) {
        let original = reply("approve", &data, frame);
        let result = passed_through(&hosts, &original);
        prop_assume!(result != original.as_bytes());
        let found = explained(&result, original.as_bytes());
        let is_proven = found.as_ref().is_some_and(|found| found.verified && found.steps.len() <= hosts.len() + 1);
        let applied: Vec<&str> = hosts.iter().map(|host| host.0).collect();
        prop_assert!(is_proven, "{applied:?} gave {:?}", found.as_ref().map(names));
    }
}
