//! Actions that change what is shown, or reach outside the screen.

use std::sync::Arc;

use super::showing::Subject;
use super::state::{Arrival, Outcome};
use super::{Files, Scene, State};
use crate::host;
use crate::print::{self, Out};
use crate::report::{Analysis, FileReport, InputFile, Inspection, Settings};
use crate::source::{LoadError, Side, Source, counted};
use crate::tui::job::Job;
use crate::tui::share::SharePage;
use crate::tui::turns::{Entries, Turns};
use crate::tui::widgets::controls::copied;
use crate::tui::widgets::overlay::Overlay;
use crate::tui::{Flow, draw};

fn listed(reports: Vec<Arc<FileReport>>, old: Files) -> Box<Turns> {
    Box::new(Turns::new(Entries::of(Files::new(reports, old.review))))
}

impl State {
    pub(super) fn settings(&self) -> Settings {
        self.files().settings().clone()
    }

    pub(super) fn judge_anew(&mut self, settings: Settings) {
        let old = self.files().clone();
        self.arrival = Some(Job::start(old.size(), move || {
            let anew = |old: &Arc<FileReport>| {
                Arc::new(FileReport::new(Arc::clone(&old.file), settings.clone(), old.chosen, old.limit))
            };
            Ok(Arrival::Judged(listed(old.reports.iter().map(anew).collect(), old)))
        }));
        self.wants_review = Some(false);
    }

    pub(super) fn reload(&mut self) {
        let (old, paths, open_options) = (self.files().clone(), self.paths.clone(), self.open_options);
        let message = match paths.iter().flatten().count() {
            0 if self.can_go_back => {
                return self.say("Go back to the list with Esc; r there reads the files again.");
            }
            0 => return self.say("This input is not a local file, so it cannot be read again."),
            count if count < paths.len() => "Read the file again; the other input cannot be.",
            _ => "Read again.",
        };
        self.arrival = Some(Job::start(old.size(), move || {
            let sources = old.reports.iter().zip(paths).map(|(old, path)| {
                match path {
                    None => Ok(old.file.source.clone()),
                    // Opening a pipe that nobody writes to would wait for ever.
                    Some(path) if path.exists() && !path.is_file() => {
                        Err(LoadError::new(&path.to_string_lossy(), "is no longer a regular file"))
                    }
                    Some(path) => Source::load(&path, open_options.max_size),
                }
            });
            let reports = open_options.open_reports(sources.collect::<Result<_, _>>()?, old.settings())?;
            Ok(Arrival::Reloaded(listed(reports, old), message))
        }));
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
        let subject = self.wanted;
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
                let analysis = Analysis::of(Arc::new(InputFile::as_is(source)), analysis.limit);
                Arc::new(Inspection::new(Arc::new(analysis), settings.clone()))
            });
            Ok(Arrival::Step(subject, count, Arc::new(Scene::of_texts(applied.collect(), false))))
        }));
    }

    pub(super) fn save_copy(&mut self, path: String) {
        let Some(copy) = self.selected_copy() else { return };
        self.errands.push(Job::start(copy.len(), move || {
            Ok(Outcome::Message(host::save_new(&[(path.into(), copy)])?))
        }));
    }

    /// One line for a bug report: the file, the place, the character, and the finding there.
    pub(super) fn copy_place(&mut self) -> Flow {
        let scene = self.scene();
        let here = self.spots(&scene, self.side).iter().rfind(|spot| {
            spot.raw.start == self.offset || (spot.has_note() && spot.raw.contains(self.offset))
        });
        let finding = here.map_or_else(String::new, |spot| format!(" · {}", spot.message));
        let pointer = draw::pointer(self, &scene).map_or_else(String::new, |pointer| format!(" · {pointer}"));
        let line = format!(
            "{}: {}{finding}",
            scene.analysis(self.side).file.name(),
            draw::place_words(self, &scene) + &pointer
        );
        self.say(copied(&line));
        Flow::Copy(line)
    }

    pub(super) fn copy_payload(&mut self) -> Flow {
        let payload = self
            .scene()
            .analysed(self.side)
            .and_then(|inspection| inspection.analysis.layout().payload_bytes());
        match payload {
            Some(payload) => return self.controls.copy("the payload", &payload, "use `fencescope extract`"),
            None => self.say("There is no payload to copy."),
        }
        Flow::Continue
    }

    fn show_page(
        &mut self,
        title: &'static str,
        write: impl FnOnce(&mut Out) -> anyhow::Result<()> + Send + 'static,
    ) {
        self.errands.push(Job::briefly_awaited(move || {
            let mut page = Vec::new();
            write(&mut Out::new(&mut page, false))?;
            Ok(Outcome::Page(Overlay::page(title, &page)))
        }));
    }

    pub(super) fn show_report(&mut self) {
        let files = self.files().clone();
        self.show_page("Report", move |out| files.print(out));
    }

    pub(super) fn share(&mut self) -> Flow {
        if !self.is_showing_wanted() {
            self.say("Still opening that text; press S again.");
            return Flow::Continue;
        }
        let sides =
            if self.wanted == Subject::Outer { self.files().leads() } else { self.base.inspections() };
        Flow::Open(Box::new(SharePage::open(sides.to_vec(), self.theme)))
    }

    pub(super) fn show_doctor(&mut self) {
        self.show_page("Doctor, on this host", |out| {
            Ok(print::doctor::checkup(out, &crate::doctor::examine(None)?, false)?)
        });
    }
}
