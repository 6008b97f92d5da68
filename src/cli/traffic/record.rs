use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

use anyhow::{anyhow, ensure};

use super::{LARGEST_JUDGED_RESPONSE, RunOptions, assignments, ending, environment};
use crate::cli::contract::ContractOptions;
use crate::cli::input::InputOptions;
use crate::cli::{say, show};
use crate::host::{self, Backend, Forward, Journal, Overwrite, Server};
use crate::report::{OpenOptions, Settings};
use crate::source::{Source, counted};
use crate::traffic::{Route, Routes};
use crate::transcript::recording::Exit;

#[derive(clap::Args)]
#[command(
    override_usage = "fencescope record [-o FILE] [--to URL] [--env NAME] -- CMD...\n       fencescope record [-o FILE] [--to URL] --port PORT"
)]
pub struct Record {
    /// Where to save the recording [default: fencescope-DATE-TIME.jsonl]
    #[arg(short, long = "output", value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Overwrite FILE if it exists
    #[arg(long)]
    force: bool,
    /// Another upstream, for the variable of --env; without one it takes the place of the vendors' defaults
    #[arg(long, value_name = "URL")]
    to: Vec<String>,
    /// Another variable that the program takes a base URL from; its upstream is --to, or else its value
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    env: Vec<String>,
    #[command(flatten)]
    contract: ContractOptions,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    run: RunOptions,
}

fn parse_name(name: &str) -> Result<String, &'static str> {
    let is_name = !name.is_empty() && !name.contains(['=', '\0']);
    is_name.then(|| name.to_owned()).ok_or("give only the variable's name, and its URL with --to")
}

/// A name that is free.
fn dated_name() -> PathBuf {
    let stem = format!("fencescope-{}", jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"));
    let name = |copy: u32| {
        PathBuf::from(if copy == 1 { format!("{stem}.jsonl") } else { format!("{stem}-{copy}.jsonl") })
    };
    (1..1000).map(name).find(|path| !path.exists()).unwrap_or_else(|| name(1))
}

/// The `.env` files that the program may load: those here, beside its script, or above either.
fn dotenvs(command: &[OsString]) -> Vec<(String, String)> {
    const NAMES: [&str; 4] = [".env", ".env.local", ".env.development", ".env.production"];
    // `python -m app.main` and `uvicorn app.main:app` name the folder `app`.
    let package =
        |word: &OsString| PathBuf::from(word.to_string_lossy().split(['.', ':']).next().unwrap_or_default());
    let named = command.iter().skip(1).flat_map(|word| [PathBuf::from(word), package(word)]);
    let starts = named
        .chain(command.first().map(PathBuf::from))
        .chain([".".into()])
        .filter_map(|path| path.canonicalize().ok());
    let folders: BTreeSet<PathBuf> =
        starts.flat_map(|path| path.ancestors().map(Path::to_owned).collect::<Vec<_>>()).collect();
    let files =
        folders.iter().flat_map(|folder| NAMES.map(|name| folder.join(name))).filter(|file| file.is_file());
    let read = |file: PathBuf| {
        Some((file.display().to_string(), String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned()))
    };
    files.filter_map(read).collect()
}

impl Record {
    /// The routes, each with what forwards it. A vendor's variable that holds no URL is left as it is.
    fn routes(&self) -> anyhow::Result<(Routes, Vec<Forward>)> {
        let planned = Routes::plan(&self.to, &self.env, environment, &dotenvs(&self.run.command));
        let (Routes { list, mut notes }, mut kept) =
            (planned.map_err(|why| anyhow!(why))?, (Vec::new(), Vec::new()));
        for route in list {
            match Forward::new(&route) {
                Ok(forward) => kept.extend([(route, forward)]),
                Err(error) if route.is_named => return Err(error),
                Err(error) => notes.push(format!("{error}, so its requests were not recorded")),
            }
        }
        Ok((Routes { list: kept.0, notes }, kept.1))
    }

    pub fn run(self) -> anyhow::Result<ExitCode> {
        self.run.check_program()?;
        let (settings, (routes, forwards)) = (self.contract.settings(&self.input)?, self.routes()?);
        let path = self.output_file.clone().unwrap_or_else(dated_name);
        ensure!(path != Path::new("-"), "-o needs a file, since standard output is the program's");
        let name = path.display().to_string();
        let on_failure = {
            let name = name.clone();
            move |cause: &str| say(format!("{name}: {cause}; the program goes on, and nothing more is saved"))
        };
        let logins: Vec<Option<String>> = forwards.iter().map(Forward::login).collect();
        let (server, journal) = Server::start(
            self.run.port.unwrap_or(0),
            routes.list.iter().map(|route| route.variable.clone()).collect(),
            Backend::Forward(forwards),
            || Journal::create(&path, Overwrite::when(self.force), on_failure),
        )?;
        journal.begin(self.run.program_name(), &routes.list);
        // The SDK gets the upstream's `user:password`, to treat it as it would have.
        let with_login = |((name, url), login): (&(String, String), Option<String>)| {
            (name.clone(), login.map_or(url.clone(), |login| url.replacen("://", &format!("://{login}@"), 1)))
        };
        let variables = server.urls.iter().zip(logins).map(with_login).collect();
        let status = self.run.run(variables, &url_lines(&routes.list, &server.urls), &journal);
        server.stop();
        let status = status?;
        let (exit, totals) = journal.finish(status.and_then(ending));
        routes.notes.iter().for_each(say);
        totals.limits.iter().for_each(|limit| say(limit.words()));
        if totals.requests == 0 {
            say(why_no_request(&routes.list, status));
        } else {
            let saved = if totals.is_whole { "saved in" } else { "seen, and saved only in part, in" };
            say(format!("{} {saved} {name}", counted(totals.requests as usize, "request")));
            let limit =
                if totals.largest_response > LARGEST_JUDGED_RESPONSE { 0 } else { self.input.max_size };
            match journal.read_back(limit) {
                Some(bytes) if !bytes.is_empty() => {
                    let reported = self.report(Source::new(name, bytes), settings, exit);
                    reported.unwrap_or_else(|error| say(format!("{error:#}")));
                }
                _ if totals.is_whole && path.is_file() => {
                    say("it is large, so it was not judged; open it to do that")
                }
                _ => {}
            }
        }
        Ok(status.map_or(ExitCode::SUCCESS, host::end_as))
    }

    /// The headline on stderr, after the screen if something failed.
    fn report(&self, recording: Source, settings: Settings, exit: Option<Exit>) -> anyhow::Result<()> {
        let options = OpenOptions { max_size: self.input.max_size, ..OpenOptions::default() };
        for report in options.open_reports(vec![recording.clone()], &settings)? {
            self.run.tell(&[report.answer().clone()]);
            let has_failed = !report.passes() || exit.is_some_and(|exit| exit.status != 0);
            if has_failed && self.run.may_open_screen(exit) {
                show::sources(vec![recording.clone()], settings.clone(), &self.run.output())?;
            }
        }
        Ok(())
    }
}

/// The one URL that `--to` asked for; or else each variable's, as a shell assigns it.
fn url_lines(routes: &[Route], urls: &[(String, String)]) -> Vec<String> {
    match (routes.first(), urls.first()) {
        (Some(route), Some((_, url))) if route.has_own_variable() => vec![url.clone()],
        _ => assignments(urls),
    }
}

fn why_no_request(routes: &[Route], status: Option<ExitStatus>) -> String {
    let Some(status) = status else {
        return "no request came; a client needs the whole URL, with its path, as its base URL".into();
    };
    let names: Vec<&str> = routes.iter().map(|route| route.variable.as_str()).collect();
    format!(
        "no request came. {} its base URL is set in code, or comes from a variable other than {}. \
         Have it read one of those, or name its own with --env NAME",
        if status.success() {
            "Most likely"
        } else {
            "The program may have failed before its first. Otherwise"
        },
        names.join(", "),
    )
}
