//! Actions that change what is shown, or reach outside the screen.

use std::path::Path;
use std::sync::Arc;

use super::state::{Arrival, Outcome};
use super::{Scene, State};
use crate::host::{self, Overwrite};
use crate::print::{self, Out};
use crate::report::{Analysis, FilePair, FileReport, InputFile, Settings};
use crate::source::{LoadError, Side, Source, counted};
use crate::transcript::Part;
use crate::tui::job::Job;
use crate::tui::widgets::overlay::Overlay;
use crate::tui::{Flow, draw};

/// Terminals drop longer clipboard writes without a word.
const MOST_COPIED: usize = 70_000;

impl State {
    pub(super) fn settings(&self) -> Settings {
        self.base.inspection(Side::A).settings.clone()
    }

    /// Shows other readings of the files, made in the background.
    fn replace(
        &mut self,
        settings: Settings,
        message: String,
        analyses: impl FnOnce() -> anyhow::Result<Vec<Arc<Analysis>>> + Send + 'static,
    ) {
        let (review, compared) = (self.review.clone(), self.base.comparison().cloned());
        self.arrival = Some(Job::start(self.base.size(), move || {
            let analyses = analyses()?;
            let compared = compared.filter(|comparison| {
                comparison.sides.iter().zip(&analyses).all(|(old, new)| Arc::ptr_eq(old, new))
            });
            Ok(Arrival::Base(
                Scene::start(analyses, &settings, review.filter(|_| compared.is_none()), compared),
                message,
            ))
        }));
    }

    pub(super) fn judge_anew(&mut self, settings: Settings) {
        let analyses = self.base.analyses();
        self.replace(settings, String::new(), move || Ok(analyses));
        (self.is_untouched, self.wants_review) = (true, Some(false));
    }

    pub(super) fn reload(&mut self) {
        let (old, paths, open_options) = (self.base.analyses(), self.paths.clone(), self.open_options);
        let message = match paths.iter().flatten().count() {
            0 => return self.say("This input is not a local file, so it cannot be read again."),
            count if count < paths.len() => "Read the file again; the other input cannot be.",
            _ => "Read again.",
        };
        self.replace(self.settings(), message.into(), move || {
            let sources = old.iter().zip(paths).map(|(old, path)| {
                match path {
                    None => Ok(old.file.source.clone()),
                    // Opening a pipe that nobody writes to would wait for ever.
                    Some(path) if path.exists() && !path.is_file() => {
                        Err(LoadError::new(&path.to_string_lossy(), "is no longer a regular file"))
                    }
                    Some(path) => Source::load(&path, open_options.max_size),
                }
            });
            Ok(open_options.open_all(sources.collect::<Result<_, _>>()?)?)
        });
    }

    /// Shows each side at the part that `choose` gives for it; `None` is the file itself.
    fn show_parts(&mut self, message: String, choose: impl Fn(Side, &Analysis) -> Option<usize>) {
        let analyses = self.base.analyses();
        let parts: Vec<_> =
            analyses.iter().zip(Side::BOTH).map(|(analysis, side)| choose(side, analysis)).collect();
        let reread = |(old, part): (Arc<Analysis>, _)| {
            if part == old.part_index {
                old
            } else {
                Arc::new(Analysis::of_part(Arc::clone(&old.file), part, old.limit))
            }
        };
        self.replace(self.settings(), message, move || {
            Ok(analyses.into_iter().zip(parts).map(reread).collect())
        });
    }

    /// The cursor stays on its raw byte, so an inner character leads to the escape that it came from.
    pub(super) fn switch_layer(&mut self) {
        let analyses = self.base.analyses();
        if analyses.iter().all(|analysis| analysis.file.transcript.is_none()) {
            return self.say(if self.open_options.unwrap {
                "There is no wrapper around this text."
            } else {
                "--raw has turned unwrapping off."
            });
        }
        if analyses.iter().any(|analysis| analysis.part_index.is_some()) {
            return self
                .show_parts("The outer text, as the file has it. u goes back in.".into(), |_, _| None);
        }
        let (cursor, settings) = ((self.side, self.offset), self.settings());
        self.show_parts(String::new(), |side, analysis| {
            let report = FileReport::new(Arc::clone(&analysis.file), settings.clone(), None, analysis.limit);
            let covers_cursor =
                |part: &Part| side == cursor.0 && (part.span().start..=part.span().end).contains(&cursor.1);
            let first = (!report.parts().is_empty()).then_some(0);
            report.parts().iter().position(covers_cursor).or_else(|| report.worst()).or(first)
        });
    }

    pub(super) fn change_part(&mut self, forward: bool) {
        let (own, analysis) = (self.side, self.base.analysis(self.side));
        let count = analysis.file.parts().len();
        if count < 2 {
            return self.say("This file has no other choices, tool calls or records.");
        }
        let index =
            analysis.part_index.map_or(0, |index| (index + if forward { 1 } else { count - 1 }) % count);
        self.show_parts(
            String::new(),
            |side, analysis| if side == own { Some(index) } else { analysis.part_index },
        );
        self.is_untouched = true;
    }

    pub(super) fn switch_review(&mut self) {
        if self.base.repair().is_none() {
            return self
                .say("Neither side looks like a repair of the other; `fencescope review` compares any two.");
        }
        self.wants_review = Some(!self.is_reviewing());
        self.leave_steps();
        self.is_untouched = true;
    }

    /// Shows the pair with as many of the explanation's steps applied as `choose` says, given how many are.
    pub(super) fn step_to(&mut self, choose: impl Fn(usize) -> usize) {
        let Some(pair) = self.base.explained() else {
            return self.say(if self.base.comparison().is_some() {
                "Still explaining."
            } else {
                "There is one file; give two to compare them."
            });
        };
        let Some(explanation) = pair.comparison.explanation().ok().flatten().cloned() else {
            return self.say("No chain of known transforms connects these files.");
        };
        let count = choose(self.stepped.as_ref().map_or(0, |(count, _)| *count)).min(explanation.steps.len());
        (self.is_untouched, self.arrival) = (true, None);
        if count == 0 {
            return self.leave_steps();
        }
        let (analyses, settings) =
            (self.base.analyses(), Settings { error: None, user_parser: None, ..self.settings() });
        self.arrival = Some(Job::start(self.base.size(), move || {
            let applied = analyses.iter().zip(Side::BOTH).map(|(analysis, side)| {
                let (name, bytes) = (&analysis.file.source.name, analysis.file.raw());
                let source = match explanation.from == side {
                    true => Source::new(
                        format!("{name} after {}", counted(count, "step")),
                        explanation.after(count, bytes),
                    ),
                    false => Source::new(name, bytes.clone()),
                };
                Arc::new(Analysis::of(Arc::new(InputFile::as_is(source)), analysis.limit))
            });
            Ok(Arrival::Step(count, Scene::start(applied.collect(), &settings, None, None)))
        }));
    }

    pub(super) fn save_copy(&mut self, path: String) {
        let Some(copy) = self.selected_copy() else { return };
        self.errands.push(Job::start(copy.len(), move || {
            Ok(Outcome::Message(match host::save(Path::new(&path), &copy, Overwrite::when(false)) {
                Ok(()) => format!("Saved {} to {path}.", counted(copy.len(), "byte")),
                Err(_) if Path::new(&path).exists() => {
                    format!("{path} exists and was left alone. Choose a new name.")
                }
                Err(error) => error.to_string(),
            }))
        }));
    }

    /// One line for a bug report: the file, the place, the character, and the finding there.
    pub(super) fn copy_place(&mut self) -> Flow {
        let scene = self.scene();
        let here = self.spots(&scene, self.side).iter().rfind(|spot| {
            spot.raw.start == self.offset || (spot.has_note() && spot.raw.contains(self.offset))
        });
        let finding = here.map_or_else(String::new, |spot| format!(" · {}", spot.message));
        let line = format!(
            "{}: {}{finding}",
            scene.analysis(self.side).file.name(),
            draw::place_words(self, &scene)
        );
        self.say(format!("Copied: {line}"));
        Flow::Copy(line)
    }

    pub(super) fn copy_payload(&mut self) -> Flow {
        let payload = self
            .scene()
            .analysed(self.side)
            .and_then(|inspection| inspection.analysis.layout().payload_bytes());
        let refusal = match payload.as_deref().map(str::from_utf8) {
            Some(Ok(text)) if text.len() <= MOST_COPIED => {
                self.say(format!("Copied the payload, {}.", counted(text.len(), "byte")));
                return Flow::Copy(text.to_owned());
            }
            Some(Ok(_)) => format!(
                "A terminal's clipboard takes at most {}; use `fencescope extract`.",
                counted(MOST_COPIED, "byte")
            ),
            Some(Err(_)) => "The payload is not UTF-8, so a clipboard would change it.".into(),
            None => "There is no payload to copy.".into(),
        };
        self.say(refusal);
        Flow::Continue
    }

    fn show_page(
        &mut self,
        title: &'static str,
        write: impl FnOnce(&mut Out) -> anyhow::Result<()> + Send + 'static,
    ) {
        self.errands.push(Job::start(0, move || {
            let mut page = Vec::new();
            write(&mut Out::new(&mut page, false))?;
            Ok(Outcome::Page(Overlay::page(title, &page)))
        }));
    }

    pub(super) fn show_report(&mut self) {
        let scene = self.scene();
        if scene.is_busy() {
            return self.say(format!("Still {}.", scene.waiting_for()));
        }
        self.show_page("Report", move |out| {
            let report = |side| {
                let (analysis, settings) = (scene.analysis(side), scene.inspection(side).settings.clone());
                Arc::new(FileReport::new(
                    Arc::clone(&analysis.file),
                    settings,
                    analysis.part_index,
                    analysis.limit,
                ))
            };
            match scene.explained() {
                Some(_) => print::compare::report(out, &FilePair::new(Side::BOTH.map(report))),
                None => Ok(print::inspect::report(out, &report(Side::A))?),
            }
        });
    }

    pub(super) fn show_doctor(&mut self) {
        self.show_page("Doctor, on this host", |out| {
            Ok(print::doctor::checkup(out, &crate::doctor::examine(None)?, false)?)
        });
    }
}
