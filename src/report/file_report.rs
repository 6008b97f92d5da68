//! A whole file: the judgement of every part, and the answer that speaks for all of them.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::answer::capitalised;
use super::error_turn::ErrorTurn;
use super::{Analysis, Answer, Cause, InputFile, Inspection, Judgement, Settings, Severity, Status};
use crate::diff::same_value;
use crate::json::strict;
use crate::shape::{Markup, TextCall};
use crate::source::{LimitsMet, RawSpan, Source, counted, grouped};
use crate::transcript::{Part, Role, Transcript, Unread};

/// Fewer parts than this are not worth a second thread.
const PARTS_A_THREAD: usize = 512;

#[derive(Debug)]
pub struct FileReport {
    pub file: Arc<InputFile>,
    pub settings: Settings,
    /// The one part that the user asked about.
    pub chosen: Option<usize>,
    pub limit: usize,
    judgements: OnceLock<Vec<Judgement>>,
    inspection: OnceLock<Arc<Inspection>>,
    answer: OnceLock<Answer>,
    error_turn: OnceLock<Option<ErrorTurn>>,
}

impl FileReport {
    pub fn new(file: Arc<InputFile>, settings: Settings, chosen: Option<usize>, limit: usize) -> Self {
        // A consumer or a part that the user named is not overruled by the file's own error.
        let own_error = || file.program_error().filter(|_| settings.consumer.is_none() && chosen.is_none());
        let settings = Settings { error: settings.error.clone().or_else(own_error), ..settings };
        let (judgements, inspection, answer) = (OnceLock::new(), OnceLock::new(), OnceLock::new());
        Self { file, settings, chosen, limit, judgements, inspection, answer, error_turn: OnceLock::new() }
    }

    pub fn parts(&self) -> &[Part] {
        self.file.parts()
    }

    /// One for each part.
    pub fn judgements(&self) -> &[Judgement] {
        self.judgements.get_or_init(|| {
            let judge = |(index, part)| Judgement::of_part(&self.file, index, part, &self.settings).0;
            let parts = self.parts();
            match parts.len() < 2 * PARTS_A_THREAD {
                true => parts.iter().enumerate().map(judge).collect(),
                false => parts.par_iter().enumerate().with_min_len(PARTS_A_THREAD).map(judge).collect(),
            }
        })
    }

    /// The indexes of the parts that the file's verdict rests on.
    pub fn judged(&self) -> impl Iterator<Item = usize> + Clone {
        let all = (0..self.parts().len()).filter(|_| self.chosen.is_none());
        all.filter(|&index| self.judgements()[index].status.is_judged()).chain(self.chosen)
    }

    pub(super) fn failing(&self) -> impl Iterator<Item = usize> {
        self.judged().filter(|&index| self.judgements()[index].status.fails())
    }

    /// How a part is marked in a list; `None` for one that is not judged and has nothing to remark.
    pub fn severity_of(&self, index: usize) -> Option<Severity> {
        self.judgements().get(index)?.severity(self.parts().get(index)?, &self.settings)
    }

    /// Of several parts, the one that says what `other`, a lone reply, says.
    pub(super) fn twin_of(&self, other: &Self) -> Option<usize> {
        self.judged().nth(1).filter(|_| other.judged().nth(1).is_none())?;
        let text = other.inspection().analysis.seen.text().trim_ascii();
        let is_twin = |part: &Part| {
            part.text().trim_ascii() == text
                || (strict::is_valid(text) && strict::is_valid(part.text()) && same_value(part.text(), text))
        };
        self.judged().find(|&index| is_twin(&self.parts()[index]))
    }

    /// A part, or with `None` the file's own text.
    pub fn analysis_of(&self, part: Option<usize>) -> Analysis {
        let analysis = Analysis::of_part(Arc::clone(&self.file), part, self.limit)
            .chosen(part.is_some() && part == self.chosen);
        if self.settings.skips_rival_readings { analysis.without_rival_readings() } else { analysis }
    }

    /// A part as a file of its own, whose bytes are the part's text.
    pub fn detached(&self, index: usize) -> Arc<Analysis> {
        let part = &self.parts()[index];
        let name = format!("{} turn {}", self.file.source.name, part.turn);
        let mut file = InputFile::as_is(Source::new(name, part.view.bytes().clone()));
        file.transcript = Some(Transcript { parts: vec![part.detached()], ..Transcript::default() });
        Arc::new(Analysis::of_part(Arc::new(file), Some(0), self.limit))
    }

    pub fn inspection_of(&self, part: Option<usize>) -> Arc<Inspection> {
        let known = self.inspection.get().filter(|known| known.analysis.part_index == part);
        known.cloned().unwrap_or_else(|| {
            Arc::new(Inspection::new(Arc::new(self.analysis_of(part)), self.settings.clone()))
        })
    }

    /// The calls that any reply left in its text, with their places in the file.
    pub fn calls_in_text(&self) -> Vec<(TextCall, RawSpan)> {
        let has_calls = |&index: &usize| {
            let part = &self.parts()[index];
            matches!(part.role, Role::Text | Role::Quoted | Role::Commentary)
                && !part.speaker.prompts()
                && Markup::of(part.view.bytes()).is_some()
        };
        let calls_of = |analysis: &Analysis| {
            let calls = analysis.markup().into_iter().flat_map(|markup| &markup.calls);
            calls.map(|call| (call.clone(), analysis.to_raw(call.span))).collect::<Vec<_>>()
        };
        if self.chosen.is_some() || !self.file.has_turns() {
            return calls_of(&self.inspection().analysis);
        }
        let parts = (0..self.parts().len()).filter(has_calls);
        parts.flat_map(|index| calls_of(&self.analysis_of(Some(index)))).collect()
    }

    /// What is wrong with a part that fails, or that holds broken JSON and is not judged.
    pub fn cause(&self, part: usize) -> Option<Cause> {
        let Judgement { status, is_broken, .. } = self.judgements().get(part)?;
        (status.fails() || *is_broken)
            .then(|| Cause::of(&self.analysis_of(Some(part)), *status, &self.settings))?
    }

    /// The text that the report is about: the worst part, or the file itself if it holds no reply.
    pub fn inspection(&self) -> &Arc<Inspection> {
        self.inspection.get_or_init(|| self.inspection_of(self.lead()))
    }

    fn lead(&self) -> Option<usize> {
        if self.chosen.is_some() || !self.file.has_turns() {
            return self.chosen;
        }
        let by_error = self.error_turn().map(|turn| turn.part);
        let worst = self.worst()?;
        let suspect = || {
            (self.judgements()[worst].status == Status::Ok && self.judged().nth(1).is_some())
                .then(|| self.first_suspect())
        };
        by_error.or_else(|| suspect().flatten()).or(Some(worst))
    }

    pub(super) fn error_turn(&self) -> Option<&ErrorTurn> {
        let has_choice = self.chosen.is_none() && self.file.has_turns();
        self.error_turn.get_or_init(|| has_choice.then(|| self.find_error_turn()).flatten()).as_ref()
    }

    /// The first of the parts that matter most, without looking for what is merely suspect.
    pub fn worst(&self) -> Option<usize> {
        let (parts, judgements) = (self.parts(), self.judgements());
        // Under a consumer that the user named, any failure is as real as another.
        let ceiling = if self.settings.consumer.is_some() { Judgement::LEAST_FAILURE } else { u8::MAX };
        let rank = |&index: &usize| {
            (
                judgements[index].urgency().min(ceiling),
                judgements[index].status == Status::Prose,
                !parts[index].speaker.prompts(),
            )
        };
        self.chosen.or_else(|| (0..parts.len()).rev().max_by_key(rank).filter(|_| self.file.has_turns()))
    }

    /// The first part that passes and yet has a finding, such as a repeated key.
    fn first_suspect(&self) -> Option<usize> {
        let is_suspect = |&index: &usize| {
            self.judgements()[index].value_differs
                || self
                    .analysis_of(Some(index))
                    .findings()
                    .list
                    .iter()
                    .any(|finding| !finding.kind.is_packaging())
        };
        let judged: Vec<usize> = self.judged().collect();
        judged.into_par_iter().with_min_len(PARTS_A_THREAD).find_first(is_suspect)
    }

    /// Every judged part passes, and no reply is likely to lie in what was not read.
    pub fn passes(&self) -> bool {
        self.inspection().passes()
            && (self.chosen.is_some() || self.failing().next().is_none())
            && self.lost_reply().is_none()
    }

    /// The first unread place that fails the file. With one part chosen, only damage to all of it counts.
    pub fn lost_reply(&self) -> Option<&Unread> {
        self.unread().find(|unread| unread.fails)
    }

    pub(super) fn unread(&self) -> impl Iterator<Item = &Unread> {
        self.file.unread().take(if self.chosen.is_some() {
            self.file.damage.iter().len()
        } else {
            usize::MAX
        })
    }

    /// `turn 14's call to refund`, or just `the call to refund` in a file of one turn.
    pub fn name_of(&self, part: &Part) -> String {
        let choice = part.choice.map(|choice| format!("choice {choice}"));
        let turn = (self.file.turn_count() > 1).then(|| format!("turn {}", grouped(part.turn)));
        match (turn, choice) {
            (Some(turn), Some(choice)) => format!("{turn}'s {} in {choice}", part.noun()),
            (Some(owner), None) | (None, Some(owner)) => format!("{owner}'s {}", part.noun()),
            (None, None) => format!("the {}", part.noun()),
        }
    }

    pub fn answer(&self) -> &Answer {
        self.answer.get_or_init(|| {
            let mut remarks = self.remarks();
            // A broken line is a part too, and the headline need not name it twice.
            let lead = self.inspection().analysis.part().and_then(Part::line);
            if self.lost_reply().is_some()
                && self.unread().all(|unread| unread.line.is_some() && unread.line == lead)
                && !self.inspection().passes()
            {
                remarks.remove(0);
            }
            let mut answer = self.about_parts(!remarks.is_empty());
            if let Some(caveat) =
                self.error_turn().and_then(|turn| turn.caveat.clone()).or_else(|| self.missing_turn_caveat())
            {
                answer.sentence = format!("{} {caveat}", answer.sentence).into();
            }
            // What ended the program leads, ahead of a fault that it got over.
            let has_failed = self
                .file
                .program()
                .and_then(|program| program.exit)
                .is_some_and(|exit| exit.status != 0 && !exit.was_stopped());
            if let Some(ending) = self
                .program_remark()
                .filter(|_| has_failed && answer.severity == Severity::Broken && self.lost_reply().is_none())
            {
                remarks.retain(|remark| remark.sentence != ending.sentence);
                answer.sentence = format!("{} {}", ending.sentence, answer.sentence).into();
            }
            // Where nothing could be read, that is all there is to say.
            match remarks.first().filter(|_| self.file.has_turns() && self.parts().is_empty()) {
                Some(first) => Answer::new(first.severity, first.sentence.as_str(), Some(&first.next)),
                None => answer.with_remarks(&remarks),
            }
            .limited_by(self.limits_met())
        })
    }

    fn limits_met(&self) -> LimitsMet {
        let of_error = self.error_turn().map(|turn| turn.limits).unwrap_or_default();
        self.file.limits_met() | self.inspection().answer().limits | of_error
    }

    fn about_parts(&self, has_remarks: bool) -> Answer {
        let inspection = self.inspection();
        let (own, judged) = (inspection.answer().clone(), self.judged().count());
        let Some(part) = inspection.analysis.part().filter(|_| self.chosen.is_none()) else {
            let is_qualified = has_remarks && own.severity == Severity::Fine;
            return if is_qualified {
                Answer::new(Severity::Fine, "What was read is valid JSON.", None)
            } else {
                own
            };
        };
        let is_lone = judged == 1 && self.file.turn_count() == 1;
        let sentence = match own.severity {
            _ if inspection.is_of_own_error() => return own,
            Severity::Broken if judged == 0 => {
                format!("{} fails. {}", capitalised(&self.name_of(part)), own.sentence)
            }
            _ if judged == 0 => return Answer::new(Severity::Fine, self.summary(), None),
            Severity::Fine if has_remarks || !is_lone => {
                return Answer::new(Severity::Fine, self.summary(), None);
            }
            _ if is_lone => return own,
            // An event is no turn, so it is not counted against the replies.
            Severity::Broken
                if part.role == Role::Event
                    && self.failing().all(|index| self.parts()[index].role == Role::Event) =>
            {
                let has_reply = self.failing().count() < judged;
                format!("{}{}", own.sentence, if has_reply { " What the model wrote parses." } else { "" })
            }
            Severity::Broken => {
                let others = match self.failing().count() {
                    0 | 1 if judged == 1 => String::new(),
                    0 | 1 if judged == 2 => ", and the other passes".into(),
                    0 | 1 => format!(", and the other {} pass", grouped(judged - 1)),
                    failing if failing == judged && judged > 2 => format!(", as all {} do", grouped(judged)),
                    failing => format!(" ({} of {} do)", grouped(failing), grouped(judged)),
                };
                format!("{} fails{others}. {}", capitalised(&self.name_of(part)), own.sentence)
            }
            _ if self.failing().next().is_some() || self.settings.error.is_some() => return own,
            _ => format!("{} See {}. {}", self.summary(), self.name_of(part), own.sentence),
        };
        Answer { sentence: sentence.into(), ..own }
    }

    /// `All 12 calls and 3 replies parse. 9 other replies are prose.`
    fn summary(&self) -> String {
        let count = |wanted: &dyn Fn(&Part) -> bool| {
            self.judged().filter(|&index| wanted(&self.parts()[index])).count()
        };
        let (all, calls) = (count(&|_| true), count(&|part| part.role.is_call()));
        let is_prose = |(part, judgement): &(&Part, &Judgement)| {
            judgement.status == Status::Prose && part.api_error().is_none()
        };
        let prose = self.parts().iter().zip(self.judgements()).filter(is_prose).count();
        if all == 0 {
            return format!(
                "{}, with no tool call and no reply that should be JSON.",
                counted(self.file.turn_count(), "turn")
            );
        }
        let replies =
            |count: usize| format!("{} {}", grouped(count), if count == 1 { "reply" } else { "replies" });
        let subject = match (calls, all - calls) {
            (1, 0) => "The one call parses".into(),
            (0, 1) if prose > 0 => "The one JSON reply parses".into(),
            (0, 1) => "The reply parses".into(),
            (2, 0) => "Both calls parse".into(),
            (0, 2) => "Both replies parse".into(),
            (calls, 0) => format!("All {} parse", counted(calls, "call")),
            (0, rest) => format!("All {} parse", replies(rest)),
            (calls, rest) => format!("{} and {} parse", counted(calls, "call"), replies(rest)),
        };
        let contract = match count(&|part| self.settings.has_contract(Some(part))) {
            0 => String::new(),
            held if held == all && !self.settings.contract.is_empty() => ", and the contract holds".into(),
            held if held == all => {
                format!(", and {} schema holds", if all == 1 { "its" } else { "each one's" })
            }
            held => format!(", and the schema holds where the file has one, for {}", grouped(held)),
        };
        let chat =
            if prose == 0 { String::new() } else { format!(" Not judged: {} in prose.", replies(prose)) };
        format!("{subject}{contract}.{chat}")
    }
}
