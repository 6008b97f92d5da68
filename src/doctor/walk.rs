//! Follows the startup files as a shell would, taking every branch and running nothing.

mod folders;
mod hooks;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use self::folders::SearchFolders;
use self::hooks::ShellHook;
use super::helpers::{ShellHelper, judge};
use super::paths::{MAX_VALUES, STEP, ShellVariables};
use super::rules::{CommandCall, assignment, is_variable_name, program_name};
use super::script::{MAX_NESTING, ScriptDoubt, ShellDialect, Statement, StatementKind, StdoutTarget};
use super::startup::{LOGOUT_FILES, STARTUP_FILES, StartupFile, read_regular};
use super::{Offence, Suspect, Unexamined, excerpt};
use crate::source::{Span, grouped};

const MAX_FILE_BYTES: usize = 4 << 20;
const MAX_TOTAL_BYTES: usize = 8 << 20;
const MAX_FILES: usize = 2000;
/// Files that source files and functions that call functions, counted together.
const MAX_CHAIN: usize = 16;
const MAX_LISTED: usize = 1000;

/// The work of finding a line number.
const LINE_LOOKUP: usize = 256 * STEP;

#[derive(Default)]
pub struct StartupFindings {
    pub suspects: Vec<Suspect>,
    pub files: Vec<String>,
    pub unread: BTreeSet<Unexamined>,
}

/// `is_own` says that this is the home of the user who runs us, so that the environment and the
/// system's files belong with it.
pub fn examine(home: &Path, is_own: bool) -> StartupFindings {
    let mut walk = StartupWalk::new(home, is_own);
    walk.add_first_folders(is_own);
    for (word, dialect) in STARTUP_FILES.into_iter().filter(|(word, _)| is_own || !word.starts_with('/')) {
        for path in walk.resolve(word, home).unwrap_or_default() {
            walk.read(&path, dialect, StatementContext::default());
        }
    }
    for path in LOGOUT_FILES.iter().flat_map(|word| walk.resolve(word, home)).flatten().collect::<Vec<_>>() {
        let flow = StatementContext { moment: Some("when a login shell exits"), ..Default::default() };
        walk.read(&path, ShellDialect::Posix, flow);
    }
    walk.finish()
}

/// Examines one startup file's bytes as if there were no other file.
#[cfg(any(fuzzing, test))]
pub fn examine_alone(raw: &[u8], dialect: ShellDialect) -> StartupFindings {
    let home = Path::new("/home/user");
    let mut walk = StartupWalk { sees_disk: false, ..StartupWalk::new(home, false) };
    walk.follow(&home.join("startup"), raw.to_vec(), dialect, StatementContext::default());
    walk.finish()
}

struct StartupWalk {
    home: PathBuf,
    scope: ShellVariables,
    found: StartupFindings,
    bytes_left: usize,
    /// Each file is read once, which also ends cycles.
    seen: HashSet<PathBuf>,
    helpers: Vec<ShellHelper>,
    functions: HashMap<String, (Rc<StartupFile>, Rc<[Statement]>)>,
    /// Each function is followed once for each list of arguments.
    calls: HashSet<(String, Vec<String>, bool)>,
    reported: HashSet<(PathBuf, usize)>,
    search: SearchFolders,
    hooks: Vec<ShellHook>,
    /// False where a made-up script must not lead to real files.
    sees_disk: bool,
}

/// How control reached a statement.
#[derive(Clone, Copy, Default)]
struct StatementContext<'a> {
    is_conditional: bool,
    /// Something before it may return, as the usual check for an interactive shell does.
    is_after_return: bool,
    /// Its stdout is not the shell's.
    is_muted: bool,
    chain: usize,
    /// The function in which it stands, when a startup file calls that.
    function: Option<&'a str>,
    /// When it runs, if not at start-up.
    moment: Option<&'static str>,
}

impl StartupWalk {
    fn new(home: &Path, is_own: bool) -> Self {
        Self {
            home: home.to_owned(),
            scope: ShellVariables::new(home, is_own),
            found: StartupFindings::default(),
            bytes_left: MAX_TOTAL_BYTES,
            seen: HashSet::new(),
            helpers: Vec::new(),
            functions: HashMap::new(),
            calls: HashSet::new(),
            reported: HashSet::new(),
            search: SearchFolders::default(),
            hooks: Vec::new(),
            sees_disk: true,
        }
    }

    fn finish(mut self) -> StartupFindings {
        self.follow_hooks();
        self.search_folders();
        let StartupWalk { mut found, helpers, scope, home, .. } = self;
        let has_more_unread = found.unread.len() >= MAX_LISTED;
        let room = MAX_LISTED + 1;
        found.suspects.splice(..0, judge(&helpers, &scope.fence_holders).take(room));
        let mut limit = |reason| {
            found.unread.insert(Unexamined { file: home.to_string_lossy().into_owned(), line: None, reason })
        };
        if scope.is_exhausted() {
            limit("the startup files expand past the work limit; the rest was not followed".into());
        }
        if has_more_unread {
            limit(format!("only the first {} unexamined places are listed", grouped(MAX_LISTED)));
        }
        if found.suspects.len() > MAX_LISTED {
            limit(format!("only the first {} suspects are listed", grouped(MAX_LISTED)));
            found.suspects.truncate(MAX_LISTED);
        }
        found
    }

    fn resolve(&mut self, word: &str, file: &Path) -> Option<Vec<PathBuf>> {
        let (patterns, sees_disk) = (self.scope.expand(word, file)?, self.sees_disk);
        Some(patterns.iter().filter(|_| sees_disk).flat_map(|pattern| self.scope.matches(pattern)).collect())
    }

    fn note(&mut self, path: &Path, line: Option<usize>, reason: impl Into<String>) {
        if self.found.unread.len() < MAX_LISTED {
            self.found.unread.insert(Unexamined {
                file: path.to_string_lossy().into_owned(),
                line,
                reason: reason.into(),
            });
        }
    }

    fn read(&mut self, path: &Path, dialect: ShellDialect, flow: StatementContext) {
        if let Some(raw) = self.load(path) {
            self.follow(path, raw, dialect, flow);
        }
    }

    /// The bytes of a file that was not read before.
    fn load(&mut self, path: &Path) -> Option<Vec<u8>> {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if real == Path::new("/dev/null") || !self.seen.insert(real) {
            return None;
        } else if self.found.files.len() >= MAX_FILES {
            self.note(path, None, format!("past the limit of {} files", grouped(MAX_FILES)));
            return None;
        }
        let read = read_regular(path, MAX_FILE_BYTES.min(self.bytes_left));
        let (raw, is_whole) = read.map_err(|cause| self.note(path, None, cause)).ok()?;
        self.bytes_left -= raw.len();
        if !is_whole {
            let limits = format!("{} MiB a file, {} MiB in all", MAX_FILE_BYTES >> 20, MAX_TOTAL_BYTES >> 20);
            self.note(
                path,
                None,
                format!("only the first {} bytes were read (limit: {limits})", grouped(raw.len())),
            );
        }
        Some(raw)
    }

    fn follow(&mut self, path: &Path, raw: Vec<u8>, dialect: ShellDialect, flow: StatementContext) {
        let file = self.open(path, raw, dialect);
        self.list(&file, &file.script.statements, StatementContext { function: None, ..flow });
    }

    /// Parses a file, and takes note of the aliases and functions in it.
    fn open(&mut self, path: &Path, raw: Vec<u8>, dialect: ShellDialect) -> Rc<StartupFile> {
        let file = Rc::new(StartupFile::new(path, &self.home, raw, dialect));
        self.found.files.push(file.name());
        if let Some((offset, doubt)) = file.script.doubt {
            let reason = match doubt {
                ScriptDoubt::Unclosed => {
                    "a quote or block seems to stay open, so what follows may be misread".into()
                }
                ScriptDoubt::TooDeep => {
                    format!("nested deeper than the limit of {MAX_NESTING}; the rest was not read")
                }
            };
            self.note(path, Some(file.line_at(offset)), reason);
        }
        ShellHelper::collect(&file, &file.script.statements, &mut self.helpers);
        file
    }

    /// True if the list may leave the file or function early.
    fn list(&mut self, file: &Rc<StartupFile>, statements: &[Statement], mut flow: StatementContext) -> bool {
        let mut may_return = false;
        for pipeline in statements.split_inclusive(|statement| statement.output != StdoutTarget::Pipe) {
            for statement in pipeline {
                if self.scope.spend(STEP * (1 + statement.words.len())).is_none() {
                    return may_return;
                }
                let inner = StatementContext {
                    is_conditional: flow.is_conditional || statement.is_chained,
                    is_muted: flow.is_muted || statement.output != StdoutTarget::Inherited,
                    ..flow
                };
                may_return |= self.statement(file, statement, pipeline, inner);
            }
            flow.is_after_return |= may_return;
        }
        may_return
    }

    fn statement(
        &mut self,
        file: &Rc<StartupFile>,
        statement: &Statement,
        pipeline: &[Statement],
        flow: StatementContext,
    ) -> bool {
        let Statement { kind, words, body, .. } = statement;
        match (kind, words.first()) {
            (StatementKind::Function, Some(name)) => {
                self.functions
                    .insert(program_name(&name.text, file.dialect), (Rc::clone(file), Rc::clone(body)));
                self.hook_function(file, statement, flow);
                false
            }
            (StatementKind::Function | StatementKind::Deferred, _) => false,
            (StatementKind::Group, _) => self.list(file, body, flow),
            (StatementKind::Substitution, _) => {
                self.list(file, body, StatementContext { is_muted: true, ..flow });
                false
            }
            (StatementKind::Branch | StatementKind::Loop, variable) => {
                if let Some(variable) = variable.filter(|_| *kind == StatementKind::Loop) {
                    let values: Vec<&str> = words[1..].iter().map(|word| word.text.as_str()).collect();
                    self.scope.assign(&variable.text, &values, true, &file.path);
                }
                self.list(file, body, StatementContext { is_conditional: true, ..flow })
            }
            (StatementKind::Command, _) => {
                self.list(file, body, flow);
                self.assignments(file, statement, flow);
                self.command(file, statement, pipeline, flow);
                words.first().is_some_and(|word| matches!(word.text.as_str(), "return" | "exit"))
            }
        }
    }

    fn assignments(&mut self, file: &StartupFile, statement: &Statement, flow: StatementContext) {
        let words: Vec<&str> = statement.words.iter().map(|word| word.text.as_str()).collect();
        let offset = statement.span.start;
        let assign = |walk: &mut Self, name: &str, values: &[&str]| {
            walk.scope.assign(name, values, !flow.is_conditional, &file.path)
        };
        match (file.dialect, &words[..]) {
            (ShellDialect::Fish, ["set", rest @ ..]) => {
                let (flags, rest) =
                    rest.split_at(rest.iter().take_while(|word| word.starts_with('-')).count());
                if let [name, values @ ..] = rest
                    && !values.is_empty()
                {
                    let appends =
                        |flag: &&str| *flag == "--append" || !flag.starts_with("--") && flag.contains('a');
                    if *name != "path" {
                        self.extend_search(file, offset, name, values, flags.iter().any(appends));
                    }
                    assign(self, name, values);
                }
            }
            (ShellDialect::Fish, ["setenv", name, value]) => {
                self.extend_search(file, offset, name, &[value], false);
                assign(self, name, &[value]);
            }
            (ShellDialect::PowerShell, [name, "=", value @ ..]) => assign(
                self,
                name.trim_start_matches('$').trim_start_matches("env:"),
                &[&powershell_path(value)],
            ),
            (ShellDialect::PowerShell, [joined]) => {
                if let Some((name, value)) = joined.strip_prefix('$').and_then(assignment) {
                    assign(self, name, &[&powershell_path(&[value])]);
                }
            }
            (ShellDialect::Posix, [first, ..]) | (ShellDialect::Fish, [first @ "export", ..]) => {
                let declares = ["export", "local", "declare", "typeset", "readonly"].contains(first);
                // `PATH=x command` holds for that command only.
                let lasts = declares || words.iter().all(|word| assignment(word).is_some());
                for word in words.iter().filter(|_| declares || assignment(first).is_some()) {
                    let Some((name, value)) = assignment(word) else { continue };
                    let array = array_items(value);
                    let values: Vec<&str> = array
                        .as_ref()
                        .map_or(vec![value], |items| items.iter().map(String::as_str).collect());
                    let appends = word[name.len()..].starts_with('+');
                    let is_item = word[name.len()..].starts_with('[');
                    // Outside zsh, `path` is a name like any other.
                    if lasts && (name != "path" || array.is_some() || appends || is_item) {
                        self.extend_search(file, offset, name, &values, appends);
                        self.hook_list(file, offset, name, &values, flow);
                    }
                    if is_item {
                        self.scope.assign(name, &values, false, &file.path);
                        continue;
                    }
                    assign(self, name, &values);
                }
            }
            _ => {}
        }
    }

    fn command(
        &mut self,
        file: &Rc<StartupFile>,
        statement: &Statement,
        pipeline: &[Statement],
        flow: StatementContext,
    ) {
        let Some(call) = CommandCall::of(statement, file.dialect) else { return };
        let span = Span::new(
            pipeline.first().map_or(statement.span.start, |first| first.span.start),
            statement.span.end,
        );
        // A function file's own commands load no further ones, which bounds the depth.
        if !self.functions.contains_key(&call.program) && !flow.is_muted {
            self.load_function(&call.program, file.dialect);
        }
        if call.is_any(&["source", "."]) {
            self.source(file, &call, flow);
        } else if call.is_any(&["trap", "add-zsh-hook"]) {
            self.hook_command(file, &call, flow);
        } else if call.autoloads() {
            self.autoload(file, &call);
        } else if call.program == "fish_add_path" {
            self.fish_add_path(file, &call);
        } else if call.program == "exec"
            && call.arguments.is_empty()
            && statement.output == StdoutTarget::Elsewhere
        {
            self.report(
                file,
                span,
                "exec",
                Offence::Redirects,
                "redirects the shell's own output".into(),
                flow,
            );
        } else if let Some((owner, body)) =
            self.functions.get(&call.program).filter(|(owner, _)| owner.dialect == file.dialect).cloned()
            && !call.prints(statement, false)
        {
            self.call(file, &call, &owner, &body, flow);
        } else if !flow.is_muted
            && let Some(name) = printer(file, statement, &call, pipeline)
        {
            let moment = flow.moment.unwrap_or("at start-up");
            let when = if flow.is_conditional {
                format!("may print {moment} (it depends on a condition)")
            } else if flow.is_after_return {
                format!("prints {moment}, unless an earlier line returns")
            } else {
                format!("prints {moment}")
            };
            let through =
                flow.function.map(|function| format!(", as part of {function}")).unwrap_or_default();
            self.report(file, span, &name, Offence::Prints, format!("{when}{through}"), flow);
        }
    }

    fn report(
        &mut self,
        file: &StartupFile,
        span: Span,
        name: &str,
        kind: Offence,
        reason: String,
        flow: StatementContext,
    ) {
        let is_certain = !flow.is_conditional && !flow.is_after_return;
        if (file.is_library && !is_certain) || self.found.suspects.len() > MAX_LISTED {
            return;
        }
        self.scope.spend(LINE_LOOKUP);
        let line = file.line_at(span.start);
        if self.reported.insert((file.path.clone(), line)) {
            let excerpt = excerpt::of_span(file, span, &[span.start]);
            self.found.suspects.push(Suspect {
                file: file.name(),
                line,
                name: name.into(),
                reason,
                kind,
                excerpt,
            });
        }
    }

    /// The flow one file or function further in, unless that is too far.
    fn deeper<'a>(
        &mut self,
        file: &StartupFile,
        call: &CommandCall,
        flow: StatementContext<'a>,
    ) -> Option<StatementContext<'a>> {
        if flow.chain < MAX_CHAIN {
            return Some(StatementContext { chain: flow.chain + 1, ..flow });
        }
        self.not_followed(
            file,
            call.word.span.start,
            format!("not followed: past the limit of {MAX_CHAIN} nested files and calls"),
        );
        None
    }

    fn not_followed(&mut self, file: &StartupFile, offset: usize, reason: String) {
        if !file.is_library && self.found.unread.len() < MAX_LISTED {
            self.scope.spend(LINE_LOOKUP);
            self.note(&file.path, Some(file.line_at(offset)), reason);
        }
    }

    fn source(&mut self, file: &StartupFile, call: &CommandCall, flow: StatementContext) {
        let Some(flow) = self.deeper(file, call, flow) else { return };
        let word = call.operands().next().map(|word| {
            if file.dialect == ShellDialect::PowerShell { powershell_path(&[word]) } else { word.into() }
        });
        self.scope.dropped_values = false;
        let Some(paths) = word.and_then(|word| self.resolve(&word, &file.path)) else {
            return self.not_followed(
                file,
                call.word.span.start,
                "sources something that is known only when it runs".into(),
            );
        };
        if self.scope.dropped_values {
            self.not_followed(
                file,
                call.word.span.start,
                format!(
                    "not every name was tried: only the first {} names, and 16 earlier values of a variable",
                    grouped(MAX_VALUES)
                ),
            );
        }
        // `[ -f FILE ] && . FILE` is no real condition, since we only get here if the file exists.
        let flow = StatementContext { is_conditional: flow.is_conditional && file.is_library, ..flow };
        paths.iter().for_each(|path| self.read(path, file.dialect, flow));
    }

    fn call(
        &mut self,
        file: &StartupFile,
        call: &CommandCall,
        owner: &Rc<StartupFile>,
        body: &[Statement],
        flow: StatementContext,
    ) {
        let arguments: Vec<&str> = call.arguments.iter().map(|word| word.text.as_str()).collect();
        let values =
            arguments.iter().filter_map(|word| self.scope.expand(word, &file.path)).flatten().collect();
        if !self.calls.insert((call.program.clone(), values, flow.is_muted)) {
            return;
        }
        let Some(flow) = self.deeper(file, call, flow) else { return };
        for name in ["@", "argv"] {
            self.scope.assign(name, &arguments, true, &file.path);
        }
        self.scope.assign("1", arguments.get(..1).unwrap_or_default(), true, &file.path);
        self.list(owner, body, StatementContext { function: Some(&call.program), ..flow });
    }
}

/// The name to report if this command, the last of its pipeline, prints.
fn printer(
    file: &StartupFile,
    statement: &Statement,
    call: &CommandCall,
    pipeline: &[Statement],
) -> Option<String> {
    if file.dialect == ShellDialect::PowerShell {
        let mut start = pipeline.first()?.words.iter().take(2).map(|word| word.span.of(&file.text));
        let is_assignment = start.next().is_some_and(|first| {
            first.starts_with(b"$") && (first.contains(&b'=') || start.any(|next| next.contains(&b'=')))
        });
        match &statement.words[..] {
            _ if is_assignment => return None,
            // A string on its own is output.
            [only] if matches!(only.span.of(&file.text), [b'"' | b'\'', ..] | [b'@', b'"' | b'\'', ..]) => {
                return Some("string".into());
            }
            _ => {}
        }
    }
    let is_named = is_variable_name(&call.program.replace(['-', '.'], "_"));
    call.prints(statement, pipeline.len() > 1)
        .then(|| if is_named { call.program.clone() } else { "command".into() })
}

/// The items of `(a "b c")`.
fn array_items(value: &str) -> Option<Vec<String>> {
    let inside = value.strip_prefix('(')?.strip_suffix(')')?;
    Some(
        shell_words::split(inside).unwrap_or_else(|_| inside.split_whitespace().map(str::to_owned).collect()),
    )
}

/// A PowerShell path, or `Join-Path` of some, with slashes.
fn powershell_path(words: &[&str]) -> String {
    let text = words.join(" ").replace('\\', "/");
    match text.trim_start_matches('(').strip_prefix("Join-Path ") {
        Some(parts) => {
            let parts = parts.trim_end_matches(')').split_whitespace().filter(|part| !part.starts_with('-'));
            parts.map(|part| part.trim_matches(['"', '\''])).collect::<Vec<_>>().join("/")
        }
        None => text,
    }
}
