//! RFC 8259 in UTF-8, in our own words.

use super::Parsed;
use super::walk::{self, Fault, Grammar, Need};
use crate::consumer::Rejection;
use crate::consumer::scan::Slice;
use crate::json::strict::{self, Expected, Stop};
use crate::json::{Container, string};
use crate::source::{Span, visible};

pub fn parse(slice: Slice) -> Parsed {
    walk::document(&mut Strict, slice).map_err(|fault| Rejection::at(fault.at, fault.words))
}

struct Strict;

fn fault(text: &[u8], Stop { at, expected }: Stop) -> Fault {
    let found = match expected {
        Expected::SurrogatePair => format!("only {}", visible::line(Span::sized(at, 6).of(text))),
        Expected::Utf8 => format!("byte 0x{:02x}", text.get(at).copied().unwrap_or_default()),
        _ => visible::spelled_at(text, at),
    };
    Fault::complete(at, format!("expected {}, found {found}", expected.words()))
}

impl Grammar for Strict {
    fn string(&mut self, text: &[u8], start: usize) -> Result<usize, Fault> {
        string::scan(text, start).map_err(|stop| fault(text, stop))
    }

    fn word(&mut self, text: &[u8], start: usize) -> Result<Option<usize>, Fault> {
        match strict::scalar(text, start, Expected::Value) {
            Ok((_, end)) => Ok(Some(end)),
            Err(stop) if stop.expected == Expected::Value => Ok(None),
            Err(stop) => Err(fault(text, stop)),
        }
    }

    fn unexpected(&self, text: &[u8], at: usize, need: Need) -> Fault {
        let expected = match need {
            Need::Value | Need::Item { .. } => Expected::Value,
            Need::FirstItem => Expected::ValueOrArrayEnd,
            Need::FirstKey => Expected::KeyOrObjectEnd,
            Need::Key { .. } => Expected::Key,
            Need::Colon { .. } => Expected::Colon,
            Need::CommaOrCloser(Container::Object) => Expected::CommaOrObjectEnd,
            Need::CommaOrCloser(Container::Array) => Expected::CommaOrArrayEnd,
            Need::End => Expected::End,
        };
        fault(text, Stop { at, expected })
    }
}
