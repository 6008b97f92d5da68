//! What a replay showed: whether the program asked the same, and whether it ended the same.

use crate::error_text::{Complaint, ErrorText};
use crate::report::{Answer, Severity};
use crate::source::{View, counted, grouped, visible};
use crate::transcript::recording::Exit;

/// How one run of a program ended.
#[derive(Clone, Debug)]
pub struct RunEnd {
    exit: Exit,
    /// Its exception, if it failed or printed an error about JSON.
    error: Option<String>,
    is_about_json: bool,
}

impl RunEnd {
    pub fn new(exit: Exit, stderr: Vec<u8>) -> Self {
        let error = ErrorText::read(&View::raw(stderr));
        let is_about_json = error.complaint != Complaint::Unknown;
        let matters = exit.status != 0 || is_about_json;
        Self {
            exit,
            is_about_json,
            error: Some(error.message()).filter(|message| matters && !message.is_empty()),
        }
    }

    fn is_clean(&self) -> bool {
        self.exit.status == 0 && self.error.is_none()
    }

    fn words(&self) -> String {
        let error =
            self.error.as_ref().map(|error| format!(" ({})", visible::excerpt(error.as_bytes(), 160)));
        format!("{}{}", self.exit.words(), error.unwrap_or_default())
    }
}

/// A request that the recording does not have.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// From 1, in this run.
    pub number: u64,
    /// `POST /chat/completions`
    pub target: String,
    /// How it differs from the request whose response it got; `None` if none was left.
    pub difference: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Replayed {
    pub requests: usize,
    pub mismatches: usize,
    pub first_mismatch: Option<Mismatch>,
    /// Recorded requests that were never made.
    pub unused: usize,
    /// Responses that were served, but were saved masked or in part.
    pub inexact: usize,
    /// Responses that redirected the program to a real server.
    pub led_away: usize,
    /// Each is `None` if that run had no command, or its recording stops first.
    pub here: Option<RunEnd>,
    pub recorded: Option<RunEnd>,
}

impl Replayed {
    pub fn asked_the_same(&self) -> bool {
        self.mismatches + self.unused == 0
    }

    /// Only a run that got all the recorded bytes, and no others, says anything about a cause.
    fn is_fair(&self) -> bool {
        self.asked_the_same() && self.inexact + self.led_away == 0 && self.requests > 0
    }

    /// About the requests, then about the end.
    pub fn answers(&self) -> Vec<Answer> {
        [Some(self.about_requests()), self.about_the_end()].into_iter().flatten().collect()
    }

    fn about_requests(&self) -> Answer {
        let mut sentence = match &self.first_mismatch {
            Some(Mismatch { number, difference: Some(difference), .. }) => {
                format!("Request {number} differs from the recorded one: {difference}.")
            }
            Some(Mismatch { number, target, .. }) => {
                let target = visible::excerpt(target.as_bytes(), 100);
                format!("Request {number} ({target}) is not in the recording, and got an error.")
            }
            None if self.requests == 0 => "No request came.".into(),
            None if self.unused > 0 => format!(
                "The program stopped after {}, as recorded so far.",
                counted(self.requests, "request")
            ),
            None if self.requests == 1 => "The request is the recorded one.".into(),
            None if self.requests == 2 => "Both requests are the recorded ones.".into(),
            None => format!("All {} requests are the recorded ones.", grouped(self.requests)),
        };
        let counts = [
            (self.mismatches.saturating_sub(1), "later request", "did not match either"),
            (self.unused, "recorded request", "never came"),
            (self.inexact, "response", "had been saved masked or in part"),
            (self.led_away, "response", "sent the program on to a real server"),
        ];
        for (count, noun, rest) in counts.into_iter().filter(|&(count, ..)| count > 0) {
            sentence += &format!(" {} {rest}.", counted(count, noun));
        }
        let severity = match self.asked_the_same() {
            true if self.is_fair() => Severity::Fine,
            true => Severity::Wary,
            false => Severity::Broken,
        };
        let unseen = "If it did ask a model, its base URL is set in code, and that was the real one.";
        Answer::new(severity, sentence, (self.requests == 0).then_some(unseen))
    }

    fn about_the_end(&self) -> Option<Answer> {
        let here = self.here.as_ref()?;
        let Some(recorded) = &self.recorded else {
            let sentence =
                format!("The program {}. The recording does not say how its own ended.", here.words());
            return Some(Answer::new(Severity::Wary, sentence, None));
        };
        let next = |words| self.is_fair().then_some(words);
        if here.exit.status == recorded.exit.status && here.error == recorded.error {
            let sentence = format!("This host ended as the recorded one did: the program {}.", here.words());
            let same_failure = match here.is_about_json {
                true => "It fails on both hosts with these bytes, so look at the bytes and not at the hosts.",
                false => {
                    "The hosts are not the cause. That is no parser's error, so it may be the bytes or the program."
                }
            };
            return Some(match here.is_clean() {
                true => Answer::new(Severity::Fine, sentence, None),
                false => Answer::new(Severity::Broken, sentence, next(same_failure)),
            });
        }
        let sentence = format!(
            "This host ended differently: here the program {}, and there it {}.",
            here.words(),
            recorded.words()
        );
        let cause = match here.is_about_json && recorded.is_about_json {
            false => {
                "The bytes were the same, so it is the code: compare its versions and settings on the two hosts."
            }
            true => "Both fail on these bytes. Another version of a parser may only word it differently.",
        };
        Some(Answer::new(
            if here.is_clean() { Severity::Wary } else { Severity::Broken },
            sentence,
            next(cause),
        ))
    }
}
