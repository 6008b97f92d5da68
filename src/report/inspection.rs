use std::sync::{Arc, OnceLock};

use super::advice::who_returns_payload;
use super::{Analysis, Answer, Cause, ConsumerVerdict, ParserNotRun, Settings, Status};
use crate::consumer::{Closeness, Consumer, ErrorMatch, Outcome, match_error, says_error};
use crate::diagnose::{Misfits, SchemaErrors, WhatIfs, most_telling};
use crate::error_text::ErrorText;
use crate::finding::{Finding, Kind};
use crate::source::{Limit, LimitsMet, MAX_STDERR, RawSpan, Span};
use crate::transcript::{Part, Wrapper, is_broken_json};

/// A place to look at: a finding or a broken contract.
#[derive(Clone, Debug)]
pub struct Culprit {
    /// A finding's kind, or `schema`.
    pub kind: &'static str,
    pub span: RawSpan,
    /// Where the same fault recurs, in offsets of the text.
    pub again: Vec<Span>,
    /// Safe to print.
    pub message: String,
    pub next: String,
    /// Prose or a fence, which many consumers cope with.
    pub is_mild: bool,
    /// A schema's error, or what explains one.
    pub breaks_contract: bool,
}

/// A reading, judged as the user asks.
#[derive(Debug)]
pub struct Inspection {
    pub analysis: Arc<Analysis>,
    pub settings: Settings,
    pasted: OnceLock<Option<ErrorText>>,
    error_match: OnceLock<Option<ErrorMatch>>,
    chosen: OnceLock<(Outcome, ConsumerVerdict)>,
    user_verdict: OnceLock<Option<Result<ConsumerVerdict, ParserNotRun>>>,
    what_ifs: OnceLock<WhatIfs>,
    schema_errors: OnceLock<SchemaErrors>,
    misfits: OnceLock<Misfits>,
    culprits: OnceLock<(Vec<Culprit>, Option<usize>)>,
    answer: OnceLock<Answer>,
}

impl Inspection {
    pub fn new(analysis: Arc<Analysis>, settings: Settings) -> Self {
        Self {
            analysis,
            settings,
            pasted: OnceLock::new(),
            error_match: OnceLock::new(),
            chosen: OnceLock::new(),
            user_verdict: OnceLock::new(),
            what_ifs: OnceLock::new(),
            schema_errors: OnceLock::new(),
            misfits: OnceLock::new(),
            culprits: OnceLock::new(),
            answer: OnceLock::new(),
        }
    }

    fn named_consumer(&self) -> Consumer {
        self.settings.consumer_of(&self.analysis)
    }

    /// True if the user said who consumes it, by name or by an error that it prints.
    pub fn has_own_consumer(&self) -> bool {
        self.settings.consumer.is_some() || self.error_match().is_some_and(|found| found.outcome.is_some())
    }

    /// The error that the user gave, or else the one that the file is.
    pub fn error(&self) -> Option<&ErrorText> {
        let pasted = self.pasted.get_or_init(|| self.settings.error.as_deref().map(ErrorText::of));
        pasted.as_ref().or(self.analysis.file.own_error())
    }

    pub fn error_match(&self) -> Option<&ErrorMatch> {
        self.error_match.get_or_init(|| Some(self.match_error(self.error()?))).as_ref()
    }

    fn match_error(&self, error: &ErrorText) -> ErrorMatch {
        if self.analysis.file.is_bare_error() {
            return ErrorMatch::without_consumer(Closeness::Unknown);
        }
        let found = match_error(self.analysis.consumer_input(), error, self.named_consumer());
        let is_users = || matches!(self.user_verdict(), Some(Ok(own)) if says_error(&own.output, error));
        // A client may have parsed a stream's events one by one, and a log may have lost what failed.
        let is_uncertain = |part: &Part| {
            part.has_faults()
                || part.wrappers.contains(&Wrapper::Stream)
                || matches!(part.ending, crate::transcript::Ending::Clipped(_))
        };
        match found.closeness {
            Closeness::None | Closeness::Unknown if is_users() => {
                ErrorMatch::without_consumer(Closeness::Exact)
            }
            Closeness::None if self.analysis.part().is_some_and(is_uncertain) => {
                ErrorMatch::without_consumer(Closeness::Unknown)
            }
            _ => found,
        }
    }

    fn chosen(&self) -> &(Outcome, ConsumerVerdict) {
        self.chosen.get_or_init(|| {
            let matched = self.error_match().and_then(|found| found.outcome.clone());
            let outcome =
                matched.unwrap_or_else(|| self.analysis.consumer_input().run(self.named_consumer()));
            let verdict = ConsumerVerdict { is_moot: false, ..ConsumerVerdict::of(&self.analysis, &outcome) };
            (outcome, verdict)
        })
    }

    /// The verdict of the consumer that printed the pasted error, else of the chosen one.
    pub fn verdict(&self) -> &ConsumerVerdict {
        &self.chosen().1
    }

    /// What to print in place of a message that repeats the reply, unless the user asked for that consumer or for all.
    pub fn brief_message(&self, verdict: &ConsumerVerdict) -> Option<String> {
        let is_asked_for = self.analysis.limit == usize::MAX || verdict.consumer == self.verdict().consumer;
        verdict.message_without_reply().filter(|_| !is_asked_for)
    }

    /// Runs the user's command, if there is one.
    pub fn user_verdict(&self) -> Option<&Result<ConsumerVerdict, ParserNotRun>> {
        self.user_verdict
            .get_or_init(|| {
                Some(ConsumerVerdict::of_user_parser(&self.analysis, self.settings.user_parser.as_deref()?))
            })
            .as_ref()
    }

    /// The modelled verdicts, then that of the user's command.
    pub fn verdicts(&self) -> impl Iterator<Item = &ConsumerVerdict> {
        self.modelled_verdicts().chain(self.user_verdict().and_then(|run| run.as_ref().ok()))
    }

    /// The matrix, then the chosen consumer if it is not in it.
    pub fn modelled_verdicts(&self) -> impl Iterator<Item = &ConsumerVerdict> {
        let (matrix, chosen) = (self.analysis.matrix(), self.verdict());
        let extra = matrix.iter().all(|verdict| verdict.consumer != chosen.consumer).then_some(chosen);
        let rows = matrix
            .iter()
            .map(move |verdict| if verdict.consumer == chosen.consumer { chosen } else { verdict });
        rows.chain(extra)
    }

    pub fn what_ifs(&self) -> &WhatIfs {
        self.what_ifs.get_or_init(|| {
            let mut what_ifs = self.analysis.evidence().what_ifs(&self.chosen().0, self.misfits());
            let has_contract = self.settings.has_contract(self.analysis.part());
            for row in what_ifs.rows.iter_mut().filter(|_| has_contract) {
                let check = |value| self.settings.check(&self.analysis, &row.copy, value).total;
                row.breaches = match row.outcome.value {
                    Some(_) if row.fixes.is_empty() => Some(self.schema_errors().total),
                    value => value.map(check),
                };
            }
            what_ifs
        })
    }

    /// The findings that explain the schema's errors, in offsets of the text.
    pub fn misfits(&self) -> &[Finding] {
        &self.misfit_search().list
    }

    pub fn limits_met(&self) -> LimitsMet {
        let is_unmatched = self
            .error_match()
            .is_some_and(|found| matches!(found.closeness, Closeness::None | Closeness::Unknown));
        let is_clipped = || matches!(self.user_verdict(), Some(Ok(own)) if own.output.len() >= MAX_STDERR);
        let mut limits = self.error().map(|error| error.limits).unwrap_or_default()
            | Limit::ParserOutput.when(is_unmatched && is_clipped());
        if self.is_judged() {
            limits |= self.analysis.limits_met()
                | Limit::Findings.when(self.analysis.stops_past_findings(&self.chosen().0));
            self.misfit_search().limit.into_iter().for_each(|limit| limits.add(limit));
        }
        limits
    }

    fn misfit_search(&self) -> &Misfits {
        self.misfits.get_or_init(|| self.settings.misfits(&self.analysis, self.schema_errors()))
    }

    /// How many culprits there are, those past the limit included.
    pub fn culprits_total(&self) -> usize {
        self.analysis.findings().total + self.misfits().len() + self.schema_errors().total
    }

    /// Of what the consumer returns, in offsets of the text; where it rejects a valid payload, of that.
    pub fn schema_errors(&self) -> &SchemaErrors {
        self.schema_errors.get_or_init(|| match &self.chosen().0 {
            _ if !self.is_judged() => SchemaErrors::default(),
            outcome if outcome.accepted => self.settings.breaches(&self.analysis, outcome),
            _ if self.analysis.layout().payload().is_some_and(|payload| payload.valid) => {
                self.settings.breaches_of_payload(&self.analysis)
            }
            _ => SchemaErrors::default(),
        })
    }

    /// False for a part that nobody meant to be JSON, such as a prompt.
    pub fn is_judged(&self) -> bool {
        self.analysis.is_chosen
            || match self.analysis.part().and_then(|part| self.settings.exemption(part)) {
                _ if self.analysis.file.is_empty_recording() => false,
                // The error shows that something did parse this chat.
                Some(Status::Prose) => self.error_match().is_some_and(|found| found.outcome.is_some()),
                exemption => exemption.is_none(),
            }
    }

    pub fn passes(&self) -> bool {
        if self.analysis.file.own_error().is_some() {
            return false;
        }
        !self.is_judged()
            || Status::of(&self.analysis, &self.chosen().0, self.schema_errors().total) == Status::Ok
    }

    /// In text order.
    pub fn culprits(&self) -> &[Culprit] {
        &self.culprits.get_or_init(|| self.list_culprits()).0
    }

    /// The index of the culprit that the headline is about.
    pub fn lead(&self) -> Option<usize> {
        self.culprits.get_or_init(|| self.list_culprits()).1
    }

    pub fn lead_culprit(&self) -> Option<&Culprit> {
        self.culprits().get(self.lead()?)
    }

    /// What stops a consumer before it gets to the headline's culprit, such as the fence around broken JSON.
    pub fn earlier_obstacle(&self, verdict: &ConsumerVerdict) -> Option<&Finding> {
        let (cause, lead) = (self.analysis.findings().list.get(verdict.cause?)?, self.lead_culprit()?);
        let stops_sooner = !verdict.accepted && verdict.stop.is_some_and(|stop| stop < lead.span.start);
        (stops_sooner && self.analysis.to_raw(cause.span).start < lead.span.start).then_some(cause)
    }

    /// The one that settles how this text is read if it is broken.
    pub fn contract(&self) -> Arc<crate::diagnose::Contract> {
        self.settings.contract_of(self.analysis.part())
    }

    pub fn answer(&self) -> &Answer {
        self.answer.get_or_init(|| Answer::of_inspection(self).limited_by(self.limits_met()))
    }

    fn list_culprits(&self) -> (Vec<Culprit>, Option<usize>) {
        let analysis = &self.analysis;
        if !self.is_judged() && !is_broken_json(analysis.seen.text()) {
            return (Vec::new(), None);
        }
        let findings = &analysis.findings().list;
        let misfits = self.misfits().iter().take(analysis.limit);
        let of_findings = findings.iter().chain(misfits).enumerate().map(|(index, finding)| Culprit {
            kind: finding.kind.name(),
            span: analysis.to_raw(finding.span),
            again: finding.again.clone(),
            message: finding.message.clone(),
            next: finding.next.clone(),
            is_mild: finding.kind.is_packaging(),
            breaks_contract: index >= findings.len(),
        });
        let of_contract = self.schema_errors().listed.iter().map(|error| Culprit {
            kind: "schema",
            span: analysis.to_raw(error.span),
            again: Vec::new(),
            message: error.brief(300),
            next: Cause::CONTRACT_NEXT.into(),
            is_mild: false,
            breaks_contract: true,
        });
        let mut culprits: Vec<(usize, Culprit)> = of_findings.chain(of_contract).enumerate().collect();
        // A pasted error asks about one stop; a consumer's name asks what is most wrong.
        let main = |cause| match self.error() {
            Some(_) => cause,
            None => analysis.evidence().main_cause(self.named_consumer(), cause),
        };
        let cause = self.verdict().cause.filter(|_| self.has_own_consumer()).map(main);
        let telling = most_telling(findings, analysis.layout().payload().map(|payload| payload.span));
        // Where a contract takes the JSON as it stands, its likeness to a call is no news.
        let is_data = self.verdict().accepted && self.settings.has_contract(analysis.part());
        let telling = telling.filter(|&index| !is_data || findings[index].kind != Kind::ToolCallMarkup);
        let is_outranked = |&index: &usize| self.verdict().accepted || culprits[index].1.is_mild;
        let broken_contract = (culprits.len() > findings.len() && telling.as_ref().is_none_or(is_outranked))
            .then_some(findings.len());
        let lead = cause.or(broken_contract).or(telling);
        if let Some(index) = lead.filter(|_| !self.chosen().0.delivers())
            && let Some(who) = findings.get(index).and_then(|found| who_returns_payload(analysis, found.kind))
        {
            culprits[index].1.next += &format!(" {who}");
        }
        culprits.sort_by_key(|(_, culprit)| culprit.span.start);
        let lead = culprits.iter().position(|(index, _)| Some(*index) == lead);
        (culprits.into_iter().map(|(_, culprit)| culprit).collect(), lead)
    }
}
