use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, ensure};

use super::{LARGEST_JUDGED_RESPONSE, RunOptions, assignments, ending, environment};
use crate::cli::input::InputOptions;
use crate::cli::{answer, say, show};
use crate::host::{self, Backend, Journal, Overwrite, Playback, Server};
use crate::report::Settings;
use crate::source::Source;
use crate::traffic::{Routes, RunEnd};

#[derive(clap::Args)]
#[command(override_usage = "fencescope replay FILE -- CMD...\n       fencescope replay FILE --port PORT")]
pub struct Replay {
    /// A recording that `record` made
    file: PathBuf,
    /// Save this run as a recording too, to set beside the other
    #[arg(short, long = "output", value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Overwrite that file if it exists
    #[arg(long, requires = "output_file")]
    force: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    run: RunOptions,
}

impl Replay {
    fn journal(&self) -> anyhow::Result<Journal> {
        let Some(path) = &self.output_file else { return Journal::temporary() };
        let is_input = std::fs::canonicalize(path)
            .is_ok_and(|path| std::fs::canonicalize(&self.file).is_ok_and(|input| input == path));
        ensure!(!is_input, "{}: is the recording, which is never changed", path.display());
        let name = path.display().to_string();
        Journal::create(path, Overwrite::when(self.force), move |cause| {
            say(format!("{name}: {cause}; nothing more is saved"))
        })
    }

    pub fn run(self) -> anyhow::Result<ExitCode> {
        self.run.check_program()?;
        let name = self.file.display().to_string();
        let playback = Arc::new(Playback::open(&self.file, self.input.max_size).context(name.clone())?);
        let routes = Routes::for_replay(&playback.recording.head.routes, environment);
        let (server, journal) = Server::start(
            self.run.port.unwrap_or(0),
            routes.iter().map(|route| route.variable.clone()).collect(),
            Backend::Playback(Arc::clone(&playback)),
            || self.journal(),
        )?;
        journal.begin(self.run.program_name(), &routes);
        let status = self.run.run(server.urls.clone(), &assignments(&server.urls), &journal);
        server.stop();
        let status = status?;
        let (exit, totals) = journal.finish(status.and_then(ending));
        let replayed = playback.outcome(exit.map(|exit| RunEnd::new(exit, totals.stderr_tail)))?;
        self.run.tell(&replayed.answers());
        let has_failed = status.filter(|status| !status.success());
        let is_worth_opening = (has_failed.is_some() || !replayed.asked_the_same())
            && replayed.requests > 0
            && totals.largest_response <= LARGEST_JUDGED_RESPONSE;
        if is_worth_opening && self.run.may_open_screen(exit) {
            let recorded = playback.read_back(self.input.max_size).map(|bytes| Source::new(name, bytes));
            let here = journal.read_back(self.input.max_size).map(|bytes| Source::new("this run", bytes));
            // With the same requests, this run has the recorded turns, and its own error.
            let sources = [recorded.filter(|_| !replayed.asked_the_same()), here];
            let sources: Vec<Source> = sources.into_iter().flatten().collect();
            if !sources.is_empty()
                && let Err(error) = show::sources(sources, Settings::default(), &self.run.output())
            {
                say(format!("{error:#}"));
            }
        }
        Ok(has_failed.map_or(answer(replayed.asked_the_same()), host::end_as))
    }
}
