//! The reply taken out of an API response, a stream, a log or a compressed file.

use bytes::Bytes;
use serde_json::{Value, json};

use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::step::{Traits, Transform};
use std::sync::Arc;

use crate::explain::Step;
use crate::source::{Limit, Printable, View};
use crate::transcript::{self, Packing, Role, Wrapper};

/// Parts past this many are tried only if they are the goal itself, or the nearest to it in length.
const PARTS_TRIED: usize = 6;

#[derive(Debug)]
struct Unwrap {
    wrappers: Vec<Wrapper>,
    /// The part's index and label. A compressed file has none, and is expanded before the search sees it.
    part: Option<(usize, Printable)>,
    /// No API vouches that this is the reply.
    is_guess: bool,
    /// It is the one text of one response.
    is_plain_text: bool,
}

pub fn unpack(packing: Packing) -> Step {
    Step::new(
        Arc::new(Unwrap {
            wrappers: vec![packing.wrapper()],
            part: None,
            is_guess: false,
            is_plain_text: false,
        }),
        false,
    )
}

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    if pair.is_large() && (pair.now.len() <= pair.goal.len() || !pair.ends_differ()) {
        return;
    }
    let Some(opened) = transcript::read(&View::raw(pair.now.clone())).filter(|opened| !opened.is_document)
    else {
        return;
    };
    let nearest =
        (0..opened.parts.len()).min_by_key(|&index| opened.parts[index].view.len().abs_diff(pair.goal.len()));
    for (index, part) in opened.parts.into_iter().enumerate() {
        let is_goal = part.view.text().trim_ascii() == pair.goal.trim_ascii();
        let is_reply = !part.speaker.prompts() && !part.role.is_incidental() && part.view.len() > 0;
        if is_reply && (index < PARTS_TRIED || Some(index) == nearest || is_goal) {
            // Text in a log or in quotes is more likely to have been put there than taken out.
            let is_guess = part.role == Role::Quoted;
            let odds = if is_guess { Odds::LastResort } else { Odds::Usual };
            let is_plain_text =
                index == 0 && part.role == Role::Text && part.choice.is_none() && part.name.is_none();
            moves.next(
                odds,
                Unwrap {
                    part: Some((index, part.label())),
                    wrappers: part.wrappers,
                    is_guess,
                    is_plain_text,
                },
            );
        } else if is_reply && part.view.len().abs_diff(pair.goal.len()) <= pair.goal.len() / 2 {
            pair.meets(Limit::PartsUnwrapped);
        }
    }
}

impl Transform for Unwrap {
    fn name(&self) -> &'static str {
        "unwrap"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let Some((index, _)) = self.part else { return Some(text.clone()) };
        Some(transcript::read(&View::raw(text.clone()))?.parts.get(index)?.view.bytes().clone())
    }

    fn traits(&self) -> Traits {
        Traits { needs_proof: self.is_guess, ..Traits::default() }
    }

    fn detail(&self) -> String {
        let names: Vec<&str> = self.wrappers.iter().map(|wrapper| wrapper.name()).collect();
        match &self.part {
            Some((_, label)) => format!("{label} of {}", names.join(", ")),
            None => names.join(", "),
        }
    }

    fn cause(&self) -> &'static str {
        if self.part.is_some() {
            "a client library, which hands the application only the text"
        } else {
            "log rotation, or a compressed transfer"
        }
    }

    fn shell(&self) -> Option<String> {
        let line = match self.wrappers[..] {
            [Wrapper::Gzip] => "gzip -dc",
            [Wrapper::Zstd] => "zstd -dc",
            [Wrapper::OpenAiChat] if self.is_plain_text => "jq -j '.choices[0].message.content'",
            _ => return None,
        };
        Some(line.into())
    }

    fn parameters(&self) -> Value {
        json!({"wrappers": self.wrappers, "part": self.part.as_ref().map(|(_, label)| label)})
    }
}
