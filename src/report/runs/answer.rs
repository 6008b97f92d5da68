//! The headline for two runs.

use super::{Layer, PartPair, Runs, SettingChange};
use crate::report::answer::capitalised;
use crate::report::contrast::around_first_difference;
use crate::report::{Answer, Severity};
use crate::source::{Cancelled, Side, counted, grouped, visible};
use crate::transcript::{Ending, Part};

/// The headline names this many settings.
const SETTINGS_NAMED: usize = 2;

impl Runs {
    pub fn answer(&self) -> Result<Answer, Cancelled> {
        let first = self.differences().next();
        let mut settings: Vec<&SettingChange> = self.settings.iter().collect();
        let mut answer = match (self.failure, first.and(self.divergence.as_ref())) {
            (Some((side, pair)), _) => self.about_failure(side, pair, &mut settings),
            (None, Some(divergence)) => self.about_divergence(divergence.place, divergence.layer)?,
            (None, None) => self.about_agreement(),
        };
        let focus = self.focus().filter(|_| first.is_some() || self.failure.is_some());
        if let Some(pair) =
            focus.and_then(|pair| self.detached_pair(pair)).filter(|pair| !pair.comparison.is_identical())
        {
            answer.chain = pair.answer()?.chain.clone().filter(|(_, is_proven)| *is_proven);
        }
        let earlier = first.filter(|&first| Some(first) < focus.map(|pair| pair.row));
        let before = focus.filter(|_| earlier.is_none()).and_then(|pair| self.agreement_before(pair.row));
        let after: Vec<String> = earlier
            .and_then(|row| self.about_earlier(row))
            .into_iter()
            .chain(self.about_settings(&settings))
            .collect();
        // A chain is printed last, where it would seem to explain whatever came just before it.
        if !after.is_empty() {
            (answer.sentence, answer.chain) = (answer.text(), None);
        }
        let sentences: Vec<String> =
            before.into_iter().chain([answer.sentence.to_string()]).chain(after).collect();
        Ok(Answer { sentence: sentences.join(" ").into(), ..answer })
    }

    pub fn about_earlier(&self, row: usize) -> Option<String> {
        let pair = self.telling_pair(row)?;
        let layer = Layer::of(self.some_part(pair)?.1).words();
        Some(format!("The runs first part at {}, in {layer}.", self.turn_words(pair)))
    }

    fn about_settings(&self, settings: &[&SettingChange]) -> Option<String> {
        let (first, side) = (settings.first()?, self.failure.map_or(Side::B, |(side, _)| side));
        let named: Vec<String> =
            settings.iter().take(SETTINGS_NAMED).map(|setting| setting.clause(side)).collect();
        let more = (settings.len() > named.len())
            .then(|| format!("; {} in all", counted(settings.len(), "difference")));
        let is_late = first.row > 0 && settings.iter().all(|setting| setting.row == first.row);
        let from = self
            .telling_pair(first.row)
            .filter(|_| is_late)
            .map(|pair| format!("From {}, ", self.turn_words(pair)));
        Some(format!("{}{}{}.", from.unwrap_or_default(), named.join("; "), more.unwrap_or_default()))
    }

    fn is_long(&self) -> bool {
        self.rows.len() > 1
    }

    fn agreement_before(&self, row: usize) -> Option<String> {
        let both =
            self.rows[..row].iter().filter(|turn| turn.parts.iter().all(|parts| !parts.is_empty())).count();
        (both > 0).then(|| format!("The runs agree for {}.", counted(both, "turn")))
    }

    /// `turn 14`, or `turn 14 (15 in B)`.
    pub fn turn_words(&self, pair: PartPair) -> String {
        match self.turn_numbers(&self.rows[pair.row]) {
            [Some(a), Some(b)] if a != b => format!("turn {} ({} in B)", grouped(a), grouped(b)),
            [a, b] => format!("turn {}", grouped(a.or(b).unwrap_or(0))),
        }
    }

    /// A sentence that begins `At turn 14`, where there is more than one.
    fn at(&self, pair: PartPair, clause: &str) -> String {
        if self.is_long() {
            format!("At {} {clause}.", self.turn_words(pair))
        } else {
            capitalised(clause) + "."
        }
    }

    fn about_failure(&self, side: Side, pair: PartPair, settings: &mut Vec<&SettingChange>) -> Answer {
        let (report, index) = (&self.files[side.index()], pair.parts[side.index()].unwrap_or(0));
        let (part, cause) = (self.part(side, index), report.cause(index));
        let mut next = cause.as_ref().map(|cause| cause.next.clone());
        let noun = format!("{side}'s {}", part.noun());
        let clause = match &cause {
            Some(_) if matches!(part.ending, Ending::Limit(_)) => {
                let tokens = |setting: &SettingChange, side| {
                    setting.value(side).and_then(|value| value.parse::<u64>().ok())
                };
                let is_lower = |setting: &&SettingChange| {
                    let is_limit =
                        setting.name.to_lowercase().ends_with("tokens") || setting.name == "num_predict";
                    is_limit
                        && tokens(setting, side)
                            .is_some_and(|own| tokens(setting, side.other()).is_none_or(|other| own < other))
                };
                if let Some(limit) = settings.iter().position(is_lower) {
                    next = Some(format!("{}. Raise it.", settings.remove(limit).clause(side)));
                }
                format!("the token limit cut {noun}")
            }
            Some(cause) => {
                let verb = if report.judgements()[index].schema_error.is_some() {
                    "breaks the contract"
                } else {
                    "is rejected"
                };
                let other = if pair.parts[side.other().index()].is_some() {
                    String::new()
                } else {
                    format!(", which {} does not have,", side.other())
                };
                format!(
                    "{noun}{other} {verb}: {} ({} of the file)",
                    cause.message,
                    report.file.position(cause.span.start)
                )
            }
            None => format!("{noun} fails"),
        };
        Answer::new(Severity::Broken, self.at(pair, &clause), next.as_deref())
    }

    fn about_divergence(&self, pair: PartPair, layer: Layer) -> Result<Answer, Cancelled> {
        let parts = Side::BOTH.map(|side| pair.parts[side.index()].map(|index| self.part(side, index)));
        let mut severity = Severity::Broken;
        let clause = match parts {
            [Some(a), Some(b)] if a.kind_hash() != b.kind_hash() => format!("A {} and B {}", act(a), act(b)),
            [Some(a), Some(b)] if a.content_digest() == b.content_digest() => {
                let [in_a, in_b] = [a, b].map(Part::circumstance);
                let clauses = [
                    in_a.map(|words| format!("in A it {words}")),
                    in_b.map(|words| format!("in B it {words}")),
                ];
                format!(
                    "the {} has the same text, but {}",
                    a.noun(),
                    clauses.into_iter().flatten().collect::<Vec<_>>().join(" and ")
                )
            }
            [Some(a), Some(b)] => {
                let (words, is_same_value) = self.how_they_differ(pair, [a, b])?;
                if is_same_value && self.same_value() == Some(true) {
                    severity = Severity::Wary;
                }
                format!("the {} {words}", a.noun())
            }
            _ => self.about_lone(pair),
        };
        let mut sentence = self.at(pair, &clause);
        let layer_of = |row: usize| {
            self.telling_pair(row).and_then(|pair| Some((Layer::of(self.some_part(pair)?.1), pair)))
        };
        let is_reply = |&row: &usize| {
            Side::BOTH.iter().any(|&side| {
                self.parts_of(&self.rows[row], side)
                    .first()
                    .is_some_and(|part| Layer::of(part) == Layer::Reply)
            })
        };
        if layer != Layer::Reply {
            sentence += &match self.differences().find(is_reply).and_then(layer_of) {
                Some((_, reply)) => format!(" The replies first differ at {}.", self.turn_words(reply)),
                None => " The replies agree.".into(),
            };
        }
        let has_prompts =
            self.files.iter().all(|report| report.parts().iter().any(|part| part.speaker.prompts()));
        let next = match layer {
            Layer::Request => {
                "The model was asked different things. Find what builds the request on each host."
            }
            Layer::ToolResult => {
                "The same call gave different results. Compare the tool and its data on each host."
            }
            Layer::Reply if !self.settings.is_empty() => {
                "Send the same request from both hosts, and compare again."
            }
            Layer::Reply if has_prompts => {
                "The files show the same input up to there, so suspect the model's sampling or version."
            }
            Layer::Reply => "These files hold no prompts. Compare what each host sent for that turn.",
        };
        Ok(self.with_shared_failure(Answer::new(severity, sentence, Some(next))))
    }

    /// Completes "the reply …", and says whether the two are one value.
    fn how_they_differ(&self, pair: PartPair, [a, b]: [&Part; 2]) -> Result<(String, bool), Cancelled> {
        let report = self.attached(pair).filter(|report| {
            report.sides.iter().all(|side| side.is_judged() || side.analysis.whole_stop().is_none())
        });
        Ok(match report.as_ref().and_then(|report| Some((report, report.comparison.same_value()?))) {
            Some((_, true)) => ("is the same value in other text".into(), true),
            Some((report, false)) => {
                (format!("differs: {}", report.value_difference()?.unwrap_or_default()), false)
            }
            None => {
                let [in_a, in_b] = around_first_difference([a.text(), b.text()]);
                (format!("differs: “{in_a}” in A, “{in_b}” in B"), false)
            }
        })
    }

    fn about_lone(&self, pair: PartPair) -> String {
        let Some((side, part)) = self.some_part(pair) else { return "the runs differ".into() };
        let rest = &self.rows[pair.row..];
        match rest.iter().all(|turn| turn.parts[side.other().index()].is_empty()) {
            true => format!(
                "{} has ended, and {side} {} and goes on for {}",
                side.other(),
                act(part),
                counted(rest.len(), "turn")
            ),
            false => format!("only {side} {}", act(part)),
        }
    }

    fn about_agreement(&self) -> Answer {
        let turns = self.files[0].file.turn_count().min(self.files[1].file.turn_count());
        let scope = match (&self.files[0].settings.tool, turns) {
            (Some(tool), _) => format!("in every call to {}", visible::excerpt(tool.as_bytes(), 60)),
            (None, 1) => "in every part".into(),
            (None, turns) => format!("in all {}", counted(turns, "turn")),
        };
        let is_respelled = self.rows.iter().any(|turn| turn.change != crate::diff::Change::Same);
        let aside = if is_respelled {
            "spelling, reasoning, ids and times"
        } else {
            "ids, times and other bookkeeping"
        };
        let (severity, next) = match self.settings.is_empty() {
            true => (Severity::Fine, None),
            false => (
                Severity::Wary,
                Some("That changed no turn here. Make the requests alike before you rely on it."),
            ),
        };
        self.with_shared_failure(Answer::new(
            severity,
            format!("The runs agree {scope}, apart from {aside}."),
            next,
        ))
    }

    /// Where no run fails alone, both may still fail.
    fn with_shared_failure(&self, answer: Answer) -> Answer {
        let report = &self.files[0];
        let worst = report.worst().filter(|&index| report.judgements()[index].status.fails());
        let Some((index, cause)) = worst.and_then(|index| Some((index, report.cause(index)?))) else {
            return answer;
        };
        let sentence = format!(
            "{} Both fail at {}; in A, {}.",
            answer.sentence,
            report.name_of(&report.parts()[index]),
            cause.message
        );
        Answer {
            limits: Default::default(),
            severity: Severity::Broken,
            sentence: sentence.into(),
            next: answer.next.or(Some(cause.next.into())),
            chain: None,
        }
    }
}

/// What a run does with a part: `calls refund`, `has a user message`.
fn act(part: &Part) -> String {
    match &part.tool {
        Some(tool) if part.role.is_call() => format!("calls {tool}"),
        _ if Layer::of(part) == Layer::Reply && part.text().is_empty() => {
            format!("has no reply ({})", part.ending.evidence().unwrap_or("it is empty".into()))
        }
        _ if Layer::of(part) == Layer::Reply => format!("replies “{}”", visible::excerpt(part.text(), 24)),
        _ => format!("has the {} “{}”", part.noun(), visible::excerpt(part.text(), 24)),
    }
}
