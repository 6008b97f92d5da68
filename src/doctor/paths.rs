//! Works out which files a word such as `"$ZSH"/custom/*.zsh` names, as far as that can be known
//! without running anything.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::rules::find_fence;

/// How many values one word or variable may have.
pub const MAX_VALUES: usize = 1000;

/// How many values survive an assignment that may not run. Each such `PATH=x:$PATH` doubles them.
const MAX_EARLIER_VALUES: usize = 16;

/// All the expanding of one run, in bytes built; a folder entry or a statement counts as [`STEP`].
const MAX_WORK: usize = 256 << 20;
pub const STEP: usize = 64;

pub struct ShellVariables {
    home: PathBuf,
    /// Every value that a variable may have by now.
    variables: HashMap<String, Vec<String>>,
    /// The variables that were ever given a markdown fence.
    pub fence_holders: HashSet<String>,
    /// The variables that have more values than are kept.
    shortened: HashSet<String>,
    /// A word has reached a limit on values.
    pub dropped_values: bool,
    /// The process's environment describes this home.
    trusts_environment: bool,
    work: usize,
}

impl ShellVariables {
    pub fn new(home: &Path, trusts_environment: bool) -> Self {
        Self {
            home: home.to_owned(),
            variables: HashMap::new(),
            fence_holders: HashSet::new(),
            shortened: HashSet::new(),
            dropped_values: false,
            trusts_environment,
            work: 0,
        }
    }

    /// `None` once the work limit is reached.
    pub fn spend(&mut self, work: usize) -> Option<()> {
        self.work = self.work.saturating_add(work);
        (!self.is_exhausted()).then_some(())
    }

    pub fn is_exhausted(&self) -> bool {
        self.work > MAX_WORK
    }

    /// An assignment that may not run adds to the values instead of replacing them.
    pub fn assign(&mut self, name: &str, words: &[&str], is_certain: bool, file: &Path) {
        self.dropped_values = false;
        let mut values: Vec<String> =
            words.iter().filter_map(|word| self.expand(word, file)).flatten().collect();
        if words.iter().any(|word| find_fence(word).is_some()) {
            self.fence_holders.insert(name.to_owned());
        }
        if !is_certain {
            let mut earlier = self.variables.remove(name).unwrap_or_default();
            self.dropped_values |= earlier.len() > MAX_EARLIER_VALUES || self.shortened.contains(name);
            earlier.truncate(MAX_EARLIER_VALUES);
            earlier.retain(|value| !values.contains(value));
            values.extend(earlier);
        }
        if self.dropped_values || values.len() > MAX_VALUES {
            self.shortened.insert(name.to_owned());
        } else {
            self.shortened.remove(name);
        }
        values.truncate(MAX_VALUES);
        self.variables.insert(name.to_owned(), values);
    }

    fn known(&self, name: &str) -> &[String] {
        self.variables.get(name).map_or(&[], Vec::as_slice)
    }

    fn lookup(&mut self, name: &str, file: &Path) -> Option<Vec<String>> {
        self.dropped_values |= self.shortened.contains(name);
        let literal = |path: &Path| Some(vec![Pattern::escape(&path.to_string_lossy())]);
        match name.strip_prefix("env:").unwrap_or(name) {
            "HOME" | "Home" | "home" | "USERPROFILE" | "UserProfile" => literal(&self.home),
            "PSScriptRoot" => literal(file.parent()?),
            "__fish_config_dir" => literal(&self.home.join(".config/fish")),
            name if !self.known(name).is_empty() => Some(self.known(name).to_vec()),
            name => {
                let value =
                    std::env::var_os(name).filter(|value| self.trusts_environment && !value.is_empty())?;
                match name {
                    "XDG_DATA_DIRS" => Some(
                        std::env::split_paths(&value).flat_map(|path| literal(&path)).flatten().collect(),
                    ),
                    _ => literal(Path::new(&value)),
                }
            }
        }
    }

    /// The glob patterns that a word stands for, or `None` if only running the file would tell.
    pub fn expand(&mut self, word: &str, file: &Path) -> Option<Vec<String>> {
        self.expand_within(word, file, 4).filter(|values| !values.is_empty())
    }

    fn expand_within(&mut self, word: &str, file: &Path, depth: usize) -> Option<Vec<String>> {
        let (mut values, mut rest) = match word.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => (self.lookup("HOME", file)?, rest),
            _ => (vec![String::new()], word),
        };
        self.spend(word.len())?;
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(piece_length(rest));
            let choices = self.choices(piece, file, depth.checked_sub(1)?)?;
            self.spend(choices.iter().map(|choice| choice.len() + STEP).sum())?;
            self.dropped_values |= values.len() * choices.len() >= MAX_VALUES;
            let mut longer = Vec::new();
            for (value, choice) in values
                .iter()
                .flat_map(|value| choices.iter().map(move |choice| (value, choice)))
                .take(MAX_VALUES)
            {
                self.spend(value.len() + choice.len() + STEP)?;
                longer.push(format!("{value}{choice}"));
            }
            // Past the longest path, a value is something else, such as PATH.
            longer.retain(|value| value.len() <= 4096);
            (values, rest) = (longer, after);
        }
        Some(values)
    }

    fn choices(&mut self, piece: &str, file: &Path, depth: usize) -> Option<Vec<String>> {
        let inside = |open: &str, close: char| piece.strip_prefix(open)?.strip_suffix(close);
        if names_own_folder(piece) {
            self.lookup("PSScriptRoot", file)
        } else if let Some(parameter) = inside("${", '}') {
            let Some((name, default)) =
                [":-", ":=", "-"].iter().find_map(|operator| parameter.split_once(operator))
            else {
                return self.lookup(parameter.trim_end_matches("[@]"), file);
            };
            self.lookup(name, file).or_else(|| self.expand_within(&default.replace('"', ""), file, depth))
        } else if let Some(list) = inside("{", '}') {
            Some(
                list.split(',')
                    .filter_map(|item| self.expand_within(item, file, depth))
                    .flatten()
                    .take(MAX_VALUES)
                    .collect(),
            )
        } else if inside("(", ')').is_some_and(is_glob_qualifier) {
            Some(vec![String::new()])
        } else if piece.starts_with(['(', '`']) || piece.starts_with("$(") {
            None
        } else if let Some(name) = piece.strip_prefix('$') {
            self.lookup(name, file).or_else(|| match name {
                "XDG_CONFIG_HOME" => self.expand_within("~/.config", file, depth),
                "ZDOTDIR" => self.lookup("HOME", file),
                _ => None,
            })
        } else {
            Some(vec![piece.to_owned()])
        }
    }

    /// What exists of the paths that a pattern matches. A relative one starts at home, as a login does.
    pub fn matches(&mut self, pattern: &str) -> Vec<PathBuf> {
        let mut paths = vec![self.home.clone()];
        for part in Path::new(pattern).components() {
            let name = part.as_os_str().to_string_lossy();
            self.spend(paths.len() * STEP);
            paths = match Pattern::new(&name) {
                Ok(_) if name == "**" => self.with_subfolders(paths),
                Ok(glob) if name.contains(['*', '?', '[']) => {
                    paths.iter().flat_map(|folder| self.entries(folder, &glob)).collect()
                }
                _ => paths.iter().map(|path| path.join(part)).collect(),
            };
        }
        paths.retain(|path| path.try_exists().unwrap_or(true));
        paths
    }

    fn entries(&mut self, folder: &Path, glob: &Pattern) -> Vec<PathBuf> {
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        // The disk is slower than a statement.
        let affordable = entries.take_while(|_| self.spend(16 * STEP).is_some());
        let matching =
            affordable.filter(|entry| glob.matches_with(&entry.file_name().to_string_lossy(), options));
        let mut paths: Vec<_> = matching.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    }

    fn with_subfolders(&mut self, mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
        let Ok(any) = Pattern::new("*") else { return folders };
        let mut next = 0;
        while let Some(folder) = folders.get(next).cloned() {
            folders.extend(
                self.entries(&folder, &any).into_iter().filter(|path| path.is_dir() && !path.is_symlink()),
            );
            next += 1;
        }
        folders
    }
}

/// The length of the variable, bracket or plain text at the start of `text`, which is not empty.
fn piece_length(text: &str) -> usize {
    let name_from = |start: usize| {
        start + text[start..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
    };
    match text.as_bytes() {
        [b'$', b'(' | b'{', ..] | [b'(' | b'{', ..] => {
            let mut depth = 0;
            let close = text.bytes().position(|byte| {
                depth += i64::from(matches!(byte, b'(' | b'{')) - i64::from(matches!(byte, b')' | b'}'));
                depth == 0 && byte != b'$'
            });
            close.map_or(text.len(), |close| close + 1)
        }
        [b'`', ..] => text.rfind('`').map_or(text.len(), |close| close + 1),
        [b'$', b'@' | b'*', ..] => 2,
        [b'$', ..] => name_from(if text.starts_with("$env:") { 5 } else { 1 }),
        _ => text.find(['$', '(', '{', '`']).unwrap_or(text.len()),
    }
}

/// The usual ways for a script to ask for the folder that it is in.
fn names_own_folder(piece: &str) -> bool {
    let is_own = ["BASH_SOURCE", "$0", "${0", "%x", "%N", "(status "].iter().any(|name| piece.contains(name));
    is_own && ["dirname", "%/*", ":h"].iter().any(|folder| piece.contains(folder))
}

/// zsh's `(N)`, `(.N)` and the like, which only narrow a glob.
fn is_glob_qualifier(text: &str) -> bool {
    text.chars().all(|character| "N.-@Dnr/x*".contains(character))
}
