//! Deciding a repair on the Values tab: the keys, undo and saving. `R` opens the built-in repair for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;

use super::review_rows::{ReviewRow, ReviewRows};
use super::state::Outcome;
use super::{Files, Inspector, Scene, Stage, State, Tab};
use crate::host;
use crate::print::Out;
use crate::print::review_decided::Saved;
use crate::repair::{self, Decided, Decision, Decisions, Text};
use crate::report::{Answer, DecidedRepair, FileReport, InputFile, Repair, Settings, Severity};
use crate::source::{Side, Source};
use crate::tui::Flow;
use crate::tui::job::{FRAME, Job};
use crate::tui::keymap::{Action, Asking, Deciding, NEXT};
use crate::tui::widgets::controls::{Command, USUAL_NAME};
use crate::tui::widgets::overlay::Overlay;

/// The decisions on one pair of texts. They outlast a reload, or a visit to another part.
pub struct DecisionLog {
    /// The original and the repair.
    texts: [Bytes; 2],
    decisions: Arc<Decisions>,
    /// For undo: each earlier state, with the row that was selected.
    earlier: Vec<(Arc<Decisions>, usize)>,
    unfolded: BTreeSet<usize>,
    decided: Option<Arc<Decided>>,
    checking: Option<Job<Option<Decided>>>,
    changing: Option<Job<Option<Change>>>,
    /// As they last were written to a file.
    saved: Arc<Decisions>,
}

/// What came of choosing a reading, or of deciding many flags at once.
struct Change {
    /// `None` if they are as they were.
    decisions: Option<Decisions>,
    message: Option<String>,
}

impl DecisionLog {
    pub fn is_busy(&self) -> bool {
        self.checking.is_some() || self.changing.is_some()
    }

    /// How many decisions would be lost with it.
    pub fn unsaved(&self) -> usize {
        if Arc::ptr_eq(&self.decisions, &self.saved) { 0 } else { self.decisions.count() }
    }
}

fn roles(repair: &Repair) -> [Side; 2] {
    [repair.original, repair.original.other()]
}

fn carry_out(scene: &Scene, decisions: &Decisions) -> Option<Decided> {
    let repair = scene.repair()?;
    Some(repair.decided(decisions, roles(repair).map(|side| scene.inspection(side))))
}

impl State {
    fn log_index(&self, scene: &Scene) -> Option<usize> {
        let texts = roles(scene.repair()?).map(|side| scene.texts()[side.index()]);
        let is_same = |(own, text): (&Bytes, &[u8])| std::ptr::eq(&**own, text) || own == text;
        self.decision_logs.iter().position(|log| log.texts.iter().zip(texts).all(is_same))
    }

    fn log(&mut self) -> Option<&mut DecisionLog> {
        let scene = self.scene();
        let texts = roles(scene.repair()?).map(|side| scene.analysis(side).text.view.bytes().clone());
        let index = self.log_index(&scene).unwrap_or_else(|| {
            self.decision_logs.push(DecisionLog {
                texts: texts.clone(),
                decisions: Arc::default(),
                earlier: Vec::new(),
                unfolded: BTreeSet::new(),
                decided: None,
                checking: None,
                changing: None,
                saved: Arc::default(),
            });
            self.decision_logs.len() - 1
        });
        // Equal texts that were read again are from here on found by their address.
        self.decision_logs[index].texts = texts;
        self.decision_logs.get_mut(index)
    }

    /// Set if the Values tab lists a review.
    pub fn review_rows<'a>(&self, scene: &'a Scene) -> Option<ReviewRows<'a>> {
        let repair = scene.repair().filter(|_| self.is_reviewing() || scene.values().flatten().is_none())?;
        let log = self.log_index(scene).map(|index| &self.decision_logs[index]);
        Some(ReviewRows {
            repair,
            decisions: log.map(|log| Arc::clone(&log.decisions)).unwrap_or_default(),
            decided: log.and_then(|log| log.decided.clone()),
            unfolded: log.map(|log| log.unfolded.clone()).unwrap_or_default(),
        })
    }

    pub fn is_deciding(&self) -> bool {
        self.tab == Tab::Values
            && self.review_rows(&self.scene()).is_some_and(|rows| rows.repair.review.invalid.is_none())
    }

    pub fn has_contract(&self, scene: &Scene) -> bool {
        scene.repair().is_some_and(|repair| !scene.inspection(repair.original).contract().is_empty())
    }

    /// The review's answer, until a decision is made. Then it is about the decisions.
    pub(super) fn answer_of_review(&self, repair: &Repair) -> Answer {
        let (initial_review, mut answer) = (&repair.review, repair.answer());
        let Some(rows) = self.review_rows(&self.base).filter(|_| initial_review.invalid.is_none()) else {
            return answer;
        };
        if let Some(objection) = &repair.objection {
            // No decision answers it, so none is asked for.
            let sentence = match repair.objection_leads {
                true => return answer,
                false => format!("{} {}", objection.sentence, initial_review.headline()),
            };
            return Answer::new(answer.severity, sentence, Some(&objection.next));
        }
        let (decisions, is_here) = (&*rows.decisions, self.tab == Tab::Values);
        let to_decide = match (is_here, decisions.lacks_reading(initial_review)) {
            (true, true) if initial_review.reading_count() == 1 => {
                "Accept the likeliest reading with Enter, or ask for the reply again."
            }
            (true, true) => "Choose a reading with Enter, or ask for the reply again.",
            (true, false) => "Decide each flagged value, or ask for the reply again.",
            (false, _) => "Do not use it as it is. Press 5 to decide, or ask for the reply again.",
        };
        let left = decisions.left(initial_review);
        let Some(decided) = rows.decided.as_deref().filter(|_| !decisions.is_empty()) else {
            if left > 0 {
                answer.next = Some(to_decide.into());
            }
            return answer;
        };
        let all = if repair.place.is_some() { "This part" } else { "All" };
        let outcome = DecidedRepair { initial_review, decisions, decided };
        match &decided.obstacle {
            _ if left > 0 => Answer { next: Some(to_decide.into()), ..answer },
            Some(obstacle) => Answer::new(
                Severity::Broken,
                format!("{all} is decided, but {obstacle}."),
                Some("Change a decision, or ask for the reply again."),
            ),
            None => {
                let caveat = if decided.is_incomplete { ", but the original is incomplete" } else { "" };
                let next = if is_here {
                    "Press s to save it as a new file."
                } else {
                    "Press 5 and s to save it as a new file."
                };
                Answer::new(
                    outcome.severity(),
                    format!("{all} is decided{caveat}. {}", outcome.supplied()),
                    Some(next),
                )
            }
        }
    }

    /// Takes in a chosen reading, and what the decisions come to.
    pub(super) fn follow_decisions(&mut self) {
        let (scene, is_deciding) = (self.scene(), self.is_deciding());
        let current = self.log_index(&scene);
        for (_, log) in self.decision_logs.iter_mut().enumerate().filter(|(index, _)| Some(*index) != current)
        {
            (log.changing, log.checking, log.decided) = (None, None, None);
        }
        let Some(log) = (is_deciding || current.is_some()).then(|| self.log()).flatten() else { return };
        if let Some(change) = log.changing.as_mut().and_then(Job::poll) {
            log.changing = None;
            if let Some(Change { decisions, message }) = change {
                decisions.into_iter().for_each(|decisions| self.adopt_decisions(decisions));
                message.into_iter().for_each(|message| self.say(message));
            }
        } else if log.decided.is_none() && log.checking.is_none() {
            self.check_decisions();
        }
        let Some(log) = self.log() else { return };
        if let Some(decided) = log.checking.as_mut().and_then(Job::poll) {
            (log.decided, log.checking) = (decided.map(Arc::new), None);
        }
    }

    fn check_decisions(&mut self) {
        let scene = self.scene();
        let Some(log) = self.log() else { return };
        let decisions = Arc::clone(&log.decisions);
        let mut job = Job::start(scene.size(), move || carry_out(&scene, &decisions));
        job.wait(FRAME);
        (log.decided, log.checking) = (None, Some(job));
    }

    /// Returns the decisions that they replace.
    fn set_decisions(&mut self, decisions: Arc<Decisions>) -> Option<Arc<Decisions>> {
        let log = self.log()?;
        if decisions.reading() != log.decisions.reading() {
            log.unfolded.clear();
        }
        let old = std::mem::replace(&mut log.decisions, decisions);
        self.check_decisions();
        Some(old)
    }

    fn adopt_decisions(&mut self, decisions: Decisions) {
        let (scene, row) = (self.scene(), self.values_list.selected);
        let old = self.set_decisions(Arc::new(decisions));
        self.log().zip(old).into_iter().for_each(|(log, old)| log.earlier.push((old, row)));
        self.values_list.selected =
            self.review_rows(&scene).and_then(|rows| rows.next_undecided(row, NEXT)).unwrap_or(row);
    }

    /// `None` for a command that has nothing to do with deciding.
    pub(super) fn obey_on_review(&mut self, command: &Command) -> Option<Flow> {
        let scene = self.scene();
        // The Parsers tab has something of its own to save.
        if matches!(command, Command::Do(Action::Ask(Asking::SavePath)))
            && self.is_reviewing()
            && self.tab != Tab::Parsers
        {
            self.open_tab(Tab::Values);
        }
        let rows = self.review_rows(&scene).filter(|_| self.is_deciding())?;
        let (initial_review, selected) = (&rows.repair.review, self.values_list.selected);
        let row = rows.get(selected);
        let flag = if let Some(ReviewRow::Flag(flag)) = row { Some(flag) } else { None };
        let is_folded = flag.is_some_and(|flag| flag.is_subtree() && !rows.unfolded.contains(&flag.index));
        let action = match command {
            Command::Do(action) => *action,
            Command::Submit(Asking::Value, text) if text.trim().is_empty() => {
                return Some(Flow::Continue);
            }
            Command::Submit(Asking::Value, text) => {
                match Decision::typed(text) {
                    Some(decision) => self.decide(&rows, decision),
                    None => {
                        self.controls.ask(Asking::Value, text);
                        self.say(r#"That is not JSON. Text needs its quotes, as in "down"."#)
                    }
                }
                return Some(Flow::Continue);
            }
            Command::Submit(Asking::SaveDecided, path) => {
                let path = if path.trim().is_empty() { USUAL_NAME } else { path };
                self.save_decided(Arc::clone(&rows.decisions), path.into());
                return Some(Flow::Continue);
            }
            _ => return None,
        };
        match (action, row) {
            (Action::Decide(_), _) if self.log()?.changing.is_some() => {
                self.say("The last decision is still being carried out.")
            }
            (
                Action::Enter | Action::Decide(Deciding::Original | Deciding::Repair),
                Some(ReviewRow::Reading(index)),
            ) => self.choose_reading(index),
            (Action::Decide(Deciding::Original), _) => self.decide(&rows, Decision::Original),
            (Action::Decide(Deciding::Repair), _) => self.decide(&rows, Decision::Repair),
            (Action::Decide(Deciding::Drop), _) => self.decide(&rows, Decision::Drop),
            (Action::Decide(Deciding::Type), Some(ReviewRow::Flag(_))) => {
                self.controls.ask(Asking::Value, "")
            }
            (Action::Decide(Deciding::Type), _) => self.say(nothing_to_decide(row)),
            (Action::Decide(Deciding::RestOriginal), _) => self.decide_rest(Decision::Original),
            (Action::Decide(Deciding::RestRepair), _) => self.decide_rest(Decision::Repair),
            (Action::Decide(Deciding::Undo), _) => match self.log()?.earlier.pop() {
                Some((decisions, row)) => {
                    self.set_decisions(decisions);
                    self.values_list.selected = row.min(self.review_rows(&scene)?.len().saturating_sub(1));
                }
                None => self.say("There is no decision to undo."),
            },
            (Action::Ask(Asking::SavePath), _) => {
                match rows.decided.as_ref().and_then(|decided| decided.obstacle.as_ref()) {
                    Some(obstacle) => self.say(format!("It cannot be saved yet: {obstacle}.")),
                    None => self.controls.ask(Asking::SaveDecided, ""),
                }
            }
            (Action::Difference(forward), _) => match rows.next_undecided(selected, forward) {
                Some(row) => self.values_list.selected = row,
                None if rows.decisions.total(initial_review) == 0 => self.say("Nothing needs a decision."),
                None => self.say("Nothing is left to decide."),
            },
            (Action::Enter | Action::Sideways(NEXT), _) if is_folded => {
                self.log()?.unfolded.extend([flag?.index]);
            }
            (Action::Sideways(forward), _) if forward != NEXT => {
                let outer = flag?.group().or(flag)?.index;
                self.log()?.unfolded.remove(&outer);
                self.values_list.selected = rows.row_of(outer);
            }
            _ => return None,
        }
        Some(Flow::Continue)
    }

    fn decide(&mut self, rows: &ReviewRows, decision: Decision) {
        let row = rows.get(self.values_list.selected);
        let Some(ReviewRow::Flag(flag)) = row else { return self.say(nothing_to_decide(row)) };
        let mut decisions = Decisions::clone(&rows.decisions);
        if let Err(reason) = decisions.decide(flag, decision.clone()) {
            return self.say(format!("Not possible: {reason}."));
        }
        if flag.unit().index != flag.index {
            self.say(format!("That decides all of {}, which changed its type.", flag.unit().value().place()));
        } else if decision == Decision::Original && flag.respelled().is_some() {
            self.say(format!("At {}, {}.", flag.value().place(), flag.effect(&decision)));
        }
        self.adopt_decisions(decisions);
    }

    /// For a change that takes time in proportion to the texts.
    fn change_decisions(
        &mut self,
        change: impl FnOnce(&Scene, &Decisions) -> Option<Change> + Send + 'static,
    ) {
        let scene = self.scene();
        let Some(log) = self.log() else { return };
        let decisions = Arc::clone(&log.decisions);
        let mut job = Job::start(scene.size(), move || change(&scene, &decisions));
        job.wait(FRAME);
        log.changing = Some(job);
    }

    fn decide_rest(&mut self, decision: Decision) {
        self.change_decisions(move |scene, before| {
            let (initial_review, mut decisions) = (&scene.repair()?.review, before.clone());
            decisions.decide_rest(initial_review, &decision, |_| true);
            let has_open_flags =
                decisions.left(initial_review) > usize::from(decisions.lacks_reading(initial_review));
            let message = has_open_flags.then(|| {
                "For what is left the original has no one value to take. Decide each on its own.".into()
            });
            Some(Change { decisions: (decisions.count() > before.count()).then_some(decisions), message })
        });
    }

    fn choose_reading(&mut self, index: usize) {
        self.change_decisions(move |scene, before| {
            let (repair, comparison) = scene.repair().zip(scene.comparison())?;
            let texts = roles(repair).map(|side| comparison.text(side));
            Some(match before.with_reading(&repair.review, texts, index) {
                Ok(chosen) => {
                    Change { decisions: (before.reading() != Some(index)).then_some(chosen), message: None }
                }
                Err(limit) => Change { decisions: None, message: Some(limit.to_string()) },
            })
        });
    }

    fn save_decided(&mut self, decisions: Arc<Decisions>, path: String) {
        let scene = self.scene();
        self.errands.push(Job::start(scene.size(), move || {
            let Some((repair, decided)) = scene.repair().zip(carry_out(&scene, &decisions)) else {
                anyhow::bail!("There is no repair to save.")
            };
            if let Some(obstacle) = &decided.obstacle {
                anyhow::bail!("It cannot be saved yet: {obstacle}.");
            }
            host::save_new(&[(path.as_str().into(), decided.text.clone())])?;
            let repair =
                DecidedRepair { initial_review: &repair.review, decisions: &decisions, decided: &decided };
            let mut page = Vec::new();
            Saved { repair, name: &path, limit: 0 }.print(&mut Out::new(&mut page, false))?;
            Ok(Outcome::Saved(decisions, Overlay::page("Saved", &page)))
        }));
    }

    pub(super) fn note_saved(&mut self, decisions: &Arc<Decisions>) {
        for log in self.decision_logs.iter_mut().filter(|log| Arc::ptr_eq(&log.decisions, decisions)) {
            log.saved = Arc::clone(decisions);
        }
    }

    /// Whether `R` has something to work on.
    pub fn can_mend(&self) -> bool {
        let inspection = self.base.analysed(self.side).filter(|_| self.base.comparison().is_none());
        inspection
            .and_then(|inspection| inspection.analysis.layout().payload())
            .is_some_and(|payload| !payload.valid)
    }

    /// Opens the text under the cursor beside its built-in repair.
    pub(super) fn open_built_in_repair(&mut self) -> Flow {
        if !self.is_showing_wanted() {
            self.say("That text is still being read.");
            return Flow::Continue;
        }
        let (scene, theme, open_options) = (self.scene(), self.theme, self.open_options);
        let side = if self.tab == Tab::Turns { self.turns.side } else { self.side };
        let (original, contract) = (Arc::clone(scene.analysis(side)), scene.inspection(side).contract());
        let settings = Settings { error: None, user_parser: None, tool: None, ..self.settings() };
        let load = move || {
            let text = Text { bytes: original.text.view.bytes(), layout: original.layout() };
            anyhow::ensure!(
                !crate::json::strict::is_valid(text.bytes),
                "This is valid JSON, so there is nothing to repair."
            );
            let draft = repair::draft(text, &contract)
                .map_err(|refusal| anyhow::anyhow!("No repair: {}.", refusal.reason))?;
            let repaired = Arc::new(InputFile::as_is(Source::new("built-in", draft)));
            let reports = [(Arc::clone(&original.file), original.part_index), (repaired, None)]
                .map(|(file, part)| Arc::new(FileReport::new(file, settings.clone(), part, original.limit)));
            let mut state =
                State::new(Files::new(reports.into(), Some(None)), None, theme, open_options, vec![None; 2]);
            (state.can_go_back, state.returns_to_turns) = (true, false);
            state.tab = Tab::Values;
            Ok(Box::new(state))
        };
        Flow::Open(Box::new(Inspector { theme, stage: Stage::Loading(Job::start(scene.size(), load), None) }))
    }
}

fn nothing_to_decide(row: Option<ReviewRow>) -> &'static str {
    match row {
        Some(ReviewRow::Reading(_)) => "Enter chooses this reading.",
        _ => "This value is as in the original, so there is nothing to decide.",
    }
}
