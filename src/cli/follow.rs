//! `--follow`: the screen on a file that is still growing, or a line for each new part.

use std::io::{self, BufWriter, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;

use super::show::{ShowOptions, theme};
use super::surveys::FieldOptions;
use super::{answer, say};
use crate::follow::{Follower, NO_TURN_YET, Plan, Standing};
use crate::host::Remote;
use crate::print::{self, Out};
use crate::report::Severity;
use crate::source::{LimitsMet, RawOffset};
use crate::tui::{self, Live};

/// A log may open with this many lines that hold no turn, before the user is told.
const QUIET_LINES: usize = 20;

pub fn run(path: PathBuf, fields: FieldOptions, options: &ShowOptions) -> anyhow::Result<ExitCode> {
    ensure!(
        Remote::parse(&path).is_none(),
        "--follow reads no other host; use `ssh HOST tail -n +1 -F PATH | fencescope --follow -`"
    );
    let is_for_screen = options.output.wants_screen();
    let plan = Plan {
        path,
        text: fields.text,
        time: fields.time,
        settings: options.settings()?,
        max_size: options.input.max_size,
        window: Plan::WINDOW,
        is_for_screen,
    };
    if !is_for_screen {
        return print_lines(plan, options);
    }
    ensure!(plan.path != *"-" || !io::stdin().is_terminal(), "--follow - needs a pipe on standard input");
    tui::run(&mut Live::start(plan, options.open_options(), theme(&options.output)))?;
    Ok(ExitCode::SUCCESS)
}

/// Returns only when a pipe ends, or nobody reads any more.
fn print_lines(plan: Plan, options: &ShowOptions) -> anyhow::Result<ExitCode> {
    let settings = plan.settings.clone();
    ensure!(
        settings.error.is_none() && settings.user_parser.is_none(),
        "with --follow, --error and --run work only on the screen"
    );
    let mut out =
        Out::new(BufWriter::new(io::stdout()), options.output.color.is_on(io::stdout().is_terminal()));
    let print = if options.output.json { print::follow::json } else { print::follow::text };
    let (name, mut follower) = (plan.name(), Follower::new(plan));
    let (mut passes, mut before, mut has_hinted) = (true, Standing::Waiting, false);
    let mut limits_said = LimitsMet::default();
    loop {
        let (standing, snapshot) = follower.step()?;
        if let Some(snapshot) = snapshot {
            for limit in snapshot.file.limits_met().iter() {
                if !limits_said.iter().any(|said| said == limit) {
                    say(limit.words());
                }
                limits_said.add(limit);
            }
            snapshot.news.iter().try_for_each(|news| print(&mut out, &snapshot, news, &settings))?;
            out.flush()?;
            passes &= snapshot.news.iter().all(|news| news.severity != Some(Severity::Broken));
            let lines = || snapshot.file.position(RawOffset::at(snapshot.file.raw().len())).line;
            snapshot.exit.inspect(|exit| say(format!("the recorded program {}", exit.words())));
            if snapshot.is_unknown && !has_hinted && lines() > QUIET_LINES {
                has_hinted = true;
                say(NO_TURN_YET);
            }
        }
        match standing {
            Standing::Ended => return Ok(answer(passes)),
            Standing::Restarted(fate) => {
                say(format!("{name} was {}; following it from its start", fate.word()))
            }
            Standing::Missing if before != standing => say(format!("{name} does not exist; waiting for it")),
            _ => {}
        }
        before = standing;
        follower.rest();
    }
}
