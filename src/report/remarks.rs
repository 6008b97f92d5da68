//! What takes a file's ✓ away, though no judged part fails.

use super::answer::capitalised;
use super::{FileReport, InputFile, Judgement, Settings, Severity};
use crate::error_text::{ErrorText, GET_THE_BYTES};
use crate::shape::Layout;
use crate::source::{counted, grouped, visible};
use crate::transcript::{Expectation, Part, Role, Speaker};

#[derive(Clone, Debug)]
pub struct Remark {
    pub severity: Severity,
    pub sentence: String,
    pub next: String,
}

impl Remark {
    pub const BROKEN_TEXT_NEXT: &str = "If anything parses that text, find what wrote it or cut it.";
}

/// One thing to remark on.
#[derive(Debug)]
pub struct Oddity {
    /// To follow a count, in a survey.
    pub label: &'static str,
    pub next: &'static str,
}

/// An oddity that a part can have.
struct PartOddity {
    oddity: Oddity,
    applies: fn(&Part, &Judgement, &Settings) -> bool,
    words: fn(&FileReport, &Part, usize) -> Option<String>,
}

static CROWDED: Oddity = Oddity {
    label: "with several payloads, but judged as one reply",
    next: "If it is a log, write each reply as a line of JSON Lines, or after a time and `reply:`.",
};

static CRASHED: Oddity = Oddity {
    label: "after which the recorded program failed",
    next: "Open that recording with `fencescope inspect`, which reads the program's error.",
};

static LIMITED: PartOddity = PartOddity {
    oddity: Oddity {
        label: "searched only up to a limit",
        next: "Read that text yourself, or have the model give the JSON alone.",
    },
    applies: |_, judgement, _| judgement.limit.is_some(),
    words: |report, part, index| {
        let limit = report.judgements()[index].limit?;
        Some(format!("{} met a limit: {}", report.name_of(part), limit.words()))
    },
};

static ODDITIES: [PartOddity; 5] = [
    PartOddity {
        oddity: Oddity {
            label: "with broken JSON in a tool's result or another string",
            next: Remark::BROKEN_TEXT_NEXT,
        },
        applies: |_, judgement, _| !judgement.status.is_judged() && judgement.is_broken,
        words: |report, part, index| {
            let cause = report.cause(index)?;
            let place = report.file.position(cause.span.start);
            Some(format!(
                "{} holds broken JSON: {} ({place} of the file)",
                report.name_of(part),
                cause.message
            ))
        },
    },
    PartOddity {
        oddity: Oddity {
            label: "with an error from the API",
            next: "Check that the program dealt with that error.",
        },
        applies: |part, judgement, _| part.api_error().is_some() && !judgement.status.is_judged(),
        words: |_, part, _| Some(format!("at turn {} {}", grouped(part.turn), part.ending.evidence()?)),
    },
    PartOddity {
        oddity: Oddity {
            label: "repeated with a change",
            next: "Find what rewrites the history between requests.",
        },
        applies: |part, _, _| part.changed_from.is_some(),
        words: |_, part, _| {
            let (from, to) = (grouped(part.changed_from?), grouped(part.turn));
            Some(format!("turn {from}'s {} came back changed, as turn {to}", part.noun()))
        },
    },
    PartOddity {
        oddity: Oddity {
            label: "with a call to a tool that was not offered",
            next: "Check a call's name before running it; no schema vouches for this one.",
        },
        applies: |part, judgement, _| part.calls_unknown_tool() && judgement.status.is_judged(),
        words: |report, part, _| {
            Some(format!("{} names a tool that its request does not offer", report.name_of(part)))
        },
    },
    PartOddity {
        oddity: Oddity {
            label: "with a schema that cannot be used",
            next: "Correct that schema, or give one with --schema and --tool.",
        },
        applies: |part, judgement, settings| {
            judgement.status.is_judged() && settings.schemas.of(part).is_some_and(|schema| schema.is_err())
        },
        words: |report, part, _| {
            let why = visible::excerpt(report.settings.schemas.of(part)?.err()?.as_bytes(), 160);
            Some(format!("the schema for {} was not checked: {why}", report.name_of(part)))
        },
    },
];

impl Oddity {
    pub fn of(part: &Part, judgement: &Judgement, settings: &Settings) -> Option<&'static Self> {
        part_oddities().find(|row| (row.applies)(part, judgement, settings)).map(|row| &row.oddity)
    }

    /// Of a file that is one reply, and so has no part.
    pub fn of_file(judgement: &Judgement, layout: &Layout) -> Option<&'static Self> {
        judgement.limit.map(|_| &LIMITED.oddity).or_else(|| layout.rivals().nth(1).map(|_| &CROWDED))
    }

    /// Of a recording's last turn.
    pub fn of_program(file: &InputFile) -> Option<&'static Self> {
        file.program()?.exit.filter(|exit| exit.status != 0 && !exit.was_stopped()).map(|_| &CRASHED)
    }
}

fn part_oddities() -> impl Iterator<Item = &'static PartOddity> {
    ODDITIES.iter().chain([&LIMITED])
}

fn and_more(count: usize) -> String {
    if count > 0 { format!(" (and {} more)", grouped(count)) } else { String::new() }
}

impl FileReport {
    pub fn unread_remark(&self) -> Option<Remark> {
        let first = self.lost_reply().or(self.unread().next())?;
        let place = first
            .line
            .map_or("Not all was read".into(), |line| format!("Line {} was not read", grouped(line)));
        Some(Remark {
            severity: if first.fails { Severity::Broken } else { Severity::Wary },
            sentence: format!("{place}{}: {}.", and_more(self.unread().count() - 1), first.reason),
            next: first.next.to_string(),
        })
    }

    /// An error in a log, which no reply there accounts for.
    fn logged_error_remark(&self) -> Option<Remark> {
        let error = &self.file.error.as_ref().filter(|error| !error.stands_alone)?.text;
        let is_open = self.chosen.is_none() && self.settings.error.is_none() && self.error_turn().is_none();
        let cause = error.causes.first().filter(|_| is_open)?;
        let line = self.file.position(error.message_span().start).line;
        Some(Remark {
            severity: Severity::Wary,
            sentence: format!("Line {} has an error: {}.", grouped(line), error.proof()),
            next: if error.complaint.is_about_fields() { cause.next } else { GET_THE_BYTES }.into(),
        })
    }

    /// An error that was pasted, or that ended a recorded program, where no turn gives it and none fails.
    fn untied_error_remark(&self) -> Option<Remark> {
        let is_open = self.chosen.is_none() && self.file.has_turns() && self.error_turn().is_none();
        let pasted = self.settings.error.as_deref().filter(|_| is_open && self.failing().next().is_none());
        let error = ErrorText::of(pasted?);
        let says_nothing =
            self.judged().next().is_none() || self.inspection().answer().severity == Severity::Fine;
        let lacks_text = |turn: &&[Part]| {
            turn[0].speaker == Speaker::Model
                && turn.iter().all(|part| part.role != Role::Text || part.text().is_empty())
        };
        let turn = self.parts().chunk_by(|one, next| one.turn == next.turn).rfind(lacks_text);
        let cause = error.causes.first();
        let fit = match turn.filter(|_| cause.is_some_and(|cause| cause.is_absent_text())) {
            Some(turn) => format!("Turn {} has no text, which fits that.", grouped(turn[0].turn)),
            None => says_nothing.then(|| "No turn here gives that error.".to_owned())?,
        };
        Some(Remark {
            severity: Severity::Wary,
            sentence: format!("{}. {fit}", error.proof()),
            next: cause.map_or(GET_THE_BYTES, |cause| cause.next).into(),
        })
    }

    /// How a recorded program ended, where no error about JSON says so already.
    pub(super) fn program_remark(&self) -> Option<Remark> {
        let program = self.file.program().filter(|_| self.chosen.is_none())?;
        let exit = program.exit.filter(|_| self.file.error.is_none());
        let (sentence, next) = match exit {
            _ if program.requests == 0 => (
                "No request reached the recorder.".into(),
                "Have the program take its base URL from the environment, and record again.",
            ),
            Some(exit) if exit.was_stopped() => {
                ("The program was interrupted.".into(), "Let it run to its end to see the rest.")
            }
            Some(exit) if exit.status != 0 => {
                let said = visible::excerpt(ErrorText::read(&program.last_words()).message().as_bytes(), 160);
                let next = match self.parts().last().and_then(Part::api_error) {
                    Some(_) => "Deal with the API's error: the program got no reply.",
                    None if self.lost_reply().is_some() => "Its last request may have got no whole response.",
                    None => "That is no parser's error. Check how the program uses the last reply.",
                };
                (
                    format!("The program {}{}{said}.", exit.words(), if said.is_empty() { "" } else { ": " }),
                    next,
                )
            }
            _ if self.parts().is_empty() => (
                format!(
                    "The recording has {}, and no reply of a model.",
                    counted(program.requests, "request")
                ),
                "If the program asked a model too, that client's base URL is set some other way.",
            ),
            Some(_) if self.settings.consumer.is_none() && self.failing().next().is_some() => (
                "The program exited with status 0, so it may cope with that.".into(),
                "Name its extractor with --consumer.",
            ),
            _ => return None,
        };
        Some(Remark { severity: Severity::Wary, sentence, next: next.into() })
    }

    /// With nothing judged, a ✓ would speak for prose that was meant to be JSON.
    fn prose_remark(&self) -> Option<Remark> {
        let has_nothing_judged = self.judged().next().is_none() && self.settings.tool.is_none();
        let is_prompted =
            |part: &&Part| part.expectation == Expectation::Prompted && part.speaker == Speaker::Model;
        let part = self
            .parts()
            .iter()
            .filter(|_| has_nothing_judged && self.error_turn().is_none())
            .find(is_prompted)?;
        Some(Remark {
            severity: Severity::Wary,
            sentence: format!(
                "{} is prose, though its prompt speaks of JSON.",
                capitalised(&self.name_of(part))
            ),
            next: "If the program parses it, judge it with --consumer python.".into(),
        })
    }

    /// One for each kind, about the first part that it applies to.
    pub fn remarks(&self) -> Vec<Remark> {
        let parts = if self.chosen.is_none() && self.file.has_turns() { self.parts() } else { &[] };
        let remark = |PartOddity { oddity, applies, words }: &PartOddity| {
            let mut odd = parts
                .iter()
                .enumerate()
                .filter(|&(index, part)| applies(part, &self.judgements()[index], &self.settings));
            let (index, part) = odd.next()?;
            let sentence = format!("{}{}.", capitalised(&words(self, part, index)?), and_more(odd.count()));
            Some(Remark { severity: Severity::Wary, sentence, next: oddity.next.into() })
        };
        let of_file = [
            self.unread_remark(),
            self.logged_error_remark(),
            self.untied_error_remark(),
            self.program_remark(),
            self.prose_remark(),
        ]
        .into_iter()
        .flatten();
        of_file.chain(part_oddities().filter_map(remark)).collect()
    }
}
