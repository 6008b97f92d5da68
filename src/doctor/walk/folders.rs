//! The folders in which a shell looks a command up: PATH, zsh's `fpath` and `fish_function_path`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::ByteSlice;
use glob::Pattern;

use super::{StartupWalk, StatementContext};
use crate::doctor::helpers::ShellHelper;
use crate::doctor::paths::STEP;
use crate::doctor::rules::{CommandCall, is_carrier, text_programs};
use crate::doctor::script::{ShellDialect, StatementKind};
use crate::doctor::startup::{FUNCTION_FOLDERS, StartupFile, read_regular};
use crate::host::find_program;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FolderUse {
    Programs,
    /// Added at the end of PATH, where it hides no other program.
    LastPrograms,
    Functions(ShellDialect),
}

#[derive(Default)]
pub struct SearchFolders {
    folders: Vec<(FolderUse, PathBuf)>,
    /// zsh looks these up when they are first called, so `fpath` may be set after `autoload`.
    autoloads: BTreeSet<String>,
    /// The shells start from the PATH of this process.
    has_our_path: bool,
}

impl FolderUse {
    pub fn of(variable: &str) -> Option<Self> {
        Some(match variable {
            "PATH" | "path" | "fish_user_paths" => Self::Programs,
            "FPATH" | "fpath" => Self::Functions(ShellDialect::Posix),
            "fish_function_path" => Self::Functions(ShellDialect::Fish),
            _ => return None,
        })
    }
}

impl StartupWalk {
    /// The folders that a shell has before it reads a startup file.
    pub(super) fn add_first_folders(&mut self, is_own: bool) {
        let home = self.home.clone();
        for (word, dialect) in FUNCTION_FOLDERS.iter().filter(|(word, _)| is_own || !word.starts_with('/')) {
            self.add_folders(FolderUse::Functions(*dialect), word, &home);
        }
        self.search.has_our_path = is_own;
        if let Some(list) = std::env::var_os("FPATH").filter(|_| is_own) {
            std::env::split_paths(&list).for_each(|folder| self.add_literal("FPATH", &folder));
        }
        for path in self.resolve("$XDG_CONFIG_HOME/fish/fish_variables", &home).unwrap_or_default() {
            for (variable, folder) in universal_variables(&self.load(&path).unwrap_or_default()) {
                self.add_literal(&variable, Path::new(&folder));
            }
        }
    }

    fn add_literal(&mut self, variable: &str, folder: &Path) {
        if let Some(purpose) = FolderUse::of(variable).filter(|_| folder.is_absolute()) {
            self.add_folder(purpose, folder.to_owned());
        }
    }

    /// False if only running the file would tell which folders `word` names.
    fn add_folders(&mut self, purpose: FolderUse, word: &str, file: &Path) -> bool {
        let folders = self.resolve(word, file);
        folders.map(|all| all.into_iter().for_each(|folder| self.add_folder(purpose, folder))).is_some()
    }

    fn add_folder(&mut self, purpose: FolderUse, folder: PathBuf) {
        let (known, entry) = (&mut self.search.folders, (purpose, folder));
        if self.scope.spend(STEP * known.len()).is_some() && !known.contains(&entry) {
            known.push(entry);
        }
    }

    /// Takes the folders from an assignment at `offset`, if `variable` is a list of them.
    pub(super) fn extend_search(
        &mut self,
        file: &StartupFile,
        offset: usize,
        variable: &str,
        values: &[&str],
        mut is_appended: bool,
    ) {
        let Some(purpose) = FolderUse::of(variable) else { return };
        for entry in values.iter().flat_map(|value| list_entries(value, variable)) {
            if is_list_itself(&entry) {
                is_appended = true;
                continue;
            }
            // fish puts all of `fish_user_paths` in front of PATH.
            let is_last = is_appended && variable.eq_ignore_ascii_case("path");
            if !self.add_folders(if is_last { FolderUse::LastPrograms } else { purpose }, &entry, &file.path)
            {
                let reason = format!("adds a folder to {variable} that is known only when it runs");
                self.not_followed(file, offset, reason);
            }
        }
    }

    pub(super) fn fish_add_path(&mut self, file: &StartupFile, call: &CommandCall) {
        let has = |letter, long| call.has_short_flag(&[letter]) || call.has(long);
        let is_last = has('a', "--append") && has('P', "--path");
        self.extend_search(file, call.word.span.start, "PATH", &call.operands().collect::<Vec<_>>(), is_last);
    }

    /// zsh's `autoload NAME`, `autoload FILE`, `autoload FOLDER/*(:t)` or `autoload ${file:t}`.
    pub(super) fn autoload(&mut self, file: &StartupFile, call: &CommandCall) {
        for word in call.operands().filter(|word| !word.starts_with('+')) {
            let word = [(":t", ""), ("[1]", ""), ("$^", "$")]
                .iter()
                .fold(word.to_owned(), |word, (syntax, plain)| word.replace(syntax, plain));
            let Some(names) = self.scope.expand(&word, &file.path) else {
                let reason = "autoloads something that is known only when it runs";
                self.not_followed(file, call.word.span.start, reason.into());
                continue;
            };
            for name in names {
                if !name.contains('/') {
                    self.search.autoloads.insert(name);
                } else if self.sees_disk {
                    self.scope.matches(&name).iter().for_each(|path| self.read_zsh_function(path));
                }
            }
        }
    }

    /// What exists of the files that match `pattern` in the folders that serve one purpose.
    fn files_in(&mut self, purpose: FolderUse, pattern: &str) -> Vec<PathBuf> {
        self.scope.spend(STEP * self.search.folders.len());
        let folders = self.search.folders.iter().filter(|(each, _)| *each == purpose);
        let mut files = Vec::new();
        for (_, folder) in folders {
            if self.scope.spend(16 * STEP).is_some() {
                files.extend(self.scope.matches(&format!("{}/{pattern}", escaped(folder))));
            }
        }
        files
    }

    /// Reads the file that defines a function, as the shell does when that is first called.
    pub(super) fn load_function(&mut self, name: &str, dialect: ShellDialect) {
        if dialect == ShellDialect::Fish {
            self.read_fish_functions(&Pattern::escape(name));
        } else if self.search.autoloads.contains(name) {
            let files = self.files_in(FolderUse::Functions(dialect), &Pattern::escape(name));
            files.iter().for_each(|path| self.read_zsh_function(path));
            if files.is_empty() && is_carrier(name) {
                let home = self.home.clone();
                self.note(&home, None, format!("{name} is autoloaded from a folder that is not known"));
            }
        }
    }

    fn read_fish_functions(&mut self, names: &str) {
        for path in self.files_in(FolderUse::Functions(ShellDialect::Fish), &format!("{names}.fish")) {
            // fish loads these files on demand, not at start-up.
            self.read(&path, ShellDialect::Fish, StatementContext { is_muted: true, ..Default::default() });
        }
    }

    /// The file is the function's body, unless it defines a function of its own name.
    fn read_zsh_function(&mut self, path: &Path) {
        let Some(raw) = path.is_file().then(|| self.load(path)).flatten() else { return };
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file = self.open(path, raw, ShellDialect::Posix);
        let statements = &file.script.statements;
        let definition = statements.iter().find(|statement| {
            statement.kind == StatementKind::Function
                && statement.words.first().is_some_and(|word| word.text == name)
        });
        if definition.is_none() {
            self.helpers.push(ShellHelper::of_function_file(&file, &name));
        }
        let body = Rc::clone(definition.map_or(statements, |definition| &definition.body));
        self.functions.insert(name, (file, body));
    }

    /// Reads every function and script that a command could turn out to be.
    pub(super) fn search_folders(&mut self) {
        self.read_fish_functions("*");
        for name in self.search.autoloads.clone() {
            self.load_function(&name, ShellDialect::Posix);
        }
        for name in text_programs() {
            let mut files = self.files_in(FolderUse::Programs, name);
            match self.sees_disk.then(|| find_program(Path::new(name))).flatten() {
                Some(installed) => files.extend(self.search.has_our_path.then_some(installed)),
                None => files.extend(self.files_in(FolderUse::LastPrograms, name)),
            }
            files.iter().filter_map(|path| find_program(path)).for_each(|path| self.read_script(&path, name));
        }
    }

    fn read_script(&mut self, path: &Path, name: &str) {
        // A shell runs any executable text, with `#!` or without.
        let is_text = read_regular(path, 256).is_ok_and(|(start, _)| !start.contains(&0));
        let Some(raw) = is_text.then(|| self.load(path)).flatten() else { return };
        let file = Rc::new(StartupFile::of_script(path, &self.home, raw));
        let script = ShellHelper::of_script(&file, name);
        // pyenv, asdf and their like put a script in front of every Python, which ends in `exec pyenv exec`.
        let is_among_shims = path.parent().is_some_and(|folder| folder.ends_with("shims"));
        let is_shim = file.is_library || (is_among_shims && file.text.contains_str(" exec "));
        if !is_shim || script.spells_fence() {
            self.helpers.push(script);
        }
    }
}

fn escaped(path: &Path) -> String {
    Pattern::escape(&path.to_string_lossy())
}

/// The entries of `a:b`. `${PATH:+:$PATH}` and its like, which only spare a colon, count as `:$PATH`.
fn list_entries(value: &str, variable: &str) -> Vec<String> {
    let list = format!("${variable}");
    let mut value = value.replace('"', "").replace(&format!("${{{variable}}}"), &list);
    for operator in [":+", "+"] {
        for plain in [format!(":{list}"), format!("{list}:")] {
            value = value.replace(&format!("${{{variable}{operator}{plain}}}"), &plain);
        }
    }
    let mut depth = 0;
    let entries = value.split(|character| {
        depth += i64::from(matches!(character, '(' | '{')) - i64::from(matches!(character, ')' | '}'));
        character == ':' && depth <= 0
    });
    entries.filter(|entry| !entry.is_empty()).map(str::to_owned).collect()
}

/// `$PATH`, `${path[@]}` or `$fish_function_path[2..]`: what the list held before.
fn is_list_itself(entry: &str) -> bool {
    let name = entry.strip_prefix('$').unwrap_or_default().trim_start_matches(['{', '^']);
    let (name, rest) =
        name.split_at(name.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(name.len()));
    // In `$path/bin`, the user has a variable of that name.
    FolderUse::of(name).is_some() && !rest.trim_start_matches('}').starts_with('/')
}

/// The names and values in fish's `fish_variables`, where `set -U` and `fish_add_path` keep them:
/// `SETUVAR fish_user_paths:/opt/my\x20bin\x1e/opt/other`.
fn universal_variables(file: &[u8]) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    for line in file.to_str_lossy().lines() {
        let Some((head, values)) = line.split_once(':') else { continue };
        let name = head.rsplit(' ').next().filter(|name| FolderUse::of(name).is_some());
        for value in values.split("\\x1e") {
            pairs.extend(name.map(|name| (name.to_owned(), fish_unescaped(value))));
        }
    }
    pairs
}

fn fish_unescaped(value: &str) -> String {
    let mut pieces = value.split('\\');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = match piece.as_bytes() {
            [b'x', ..] => 3,
            [b'u', ..] => 5,
            _ => 9,
        };
        let code = piece.get(1..end).and_then(|digits| u32::from_str_radix(digits, 16).ok());
        match code.and_then(char::from_u32) {
            Some(character) => text.extend([character].into_iter().chain(piece[end..].chars())),
            None => text.push_str(piece),
        }
    }
    text
}
