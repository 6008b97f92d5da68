//! A line of `sh` that writes the reproducer byte for byte, and has it judged.

use super::{ContractForm, Share};
use crate::diagnose::Formats;

/// Only printable ASCII stands in it, all of it inside single quotes.
fn printf(bytes: &[u8]) -> String {
    let spell = |(at, &byte): (usize, &u8)| match byte {
        b'%' => "%%".into(),
        b'\\' => r"\\".into(),
        b'\n' => r"\n".into(),
        b'\r' => r"\r".into(),
        // A dash at the start would be taken for a flag.
        b' '..=b'~' if byte != b'\'' && (at, byte) != (0, b'-') => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("printf '{}'", bytes.iter().enumerate().map(spell).collect::<String>())
}

impl Share {
    /// It writes no file: a second text and a schema come through pipes of their own.
    pub fn command(&self) -> String {
        let (first, second) = (printf(&self.texts[0].bytes), self.texts.get(1));
        if self.is_user_parser && second.is_none() {
            return first;
        }
        let mut line =
            format!("{first} | fencescope {}", if second.is_some() { "compare" } else { "inspect" });
        line.extend(self.consumer.map(|consumer| format!(" --consumer {consumer}")));
        line += if self.is_raw { " --raw" } else { "" };
        let mut piped = Vec::from_iter(second.map(|second| (3, &second.bytes)));
        match &self.contract {
            Some((ContractForm::Keys, keys)) => line += &format!(" --keys=\"$({})\"", printf(keys)),
            Some((ContractForm::Schema(formats), schema)) => {
                line += if *formats == Formats::Binding { " --formats" } else { "" };
                line += " --schema /dev/fd/4";
                piped.push((4, schema));
            }
            None => {}
        }
        line += if second.is_some() { " - /dev/fd/3" } else { " -" };
        piped
            .into_iter()
            .fold(line, |line, (number, text)| format!("{} | {{ {line}; }} {number}<&0", printf(text)))
    }
}
