//! What one command does, judged by its words.

use super::script::{ShellDialect, ShellWord, Statement, StatementKind};

/// Programs that carry a reply, so that a stand-in for one changes evidence.
const CARRIERS: [&str; 5] = ["jq", "cat", "curl", "sed", "python"];

const JSON_TOOLS: [&str; 14] = [
    "jq",
    "gojq",
    "jaq",
    "jless",
    "fx",
    "gron",
    "jello",
    "json_pp",
    "json_xs",
    "json_reformat",
    "jsonrepair",
    "json_repair",
    "convertfrom-json",
    "convertto-json",
];

/// Signs of JSON work in code that is handed to an interpreter.
const JSON_CODE: [&str; 9] = [
    "json.tool",
    "json.load",
    "json.dump",
    "json_repair",
    "JSON.parse",
    "JSON.stringify",
    "JSON.pretty_generate",
    "decode_json",
    "json_decode",
];

const FENCE_SPELLINGS: [&str; 8] =
    ["```", "`{3", "`\\{3", "[`]{3", "\\`\\`\\`", "\\x60\\x60\\x60", "\\x60{3", "\\140\\140\\140"];

/// Commands that write to stdout whatever their arguments.
const PRINTERS: [&str; 36] = [
    "echo",
    "printf",
    "print",
    "fortune",
    "cowsay",
    "figlet",
    "toilet",
    "neofetch",
    "fastfetch",
    "screenfetch",
    "pfetch",
    "archey",
    "date",
    "cal",
    "uptime",
    "uname",
    "hostname",
    "whoami",
    "who",
    "w",
    "id",
    "pwd",
    "ls",
    "df",
    "free",
    "clear",
    "tput",
    "which",
    "set_color",
    "lsb_release",
    "write-host",
    "write-output",
    "write",
    "get-date",
    "get-content",
    "out-host",
];

/// Commands that print what they are given to read.
const FILTERS: [&str; 15] = [
    "cat", "bat", "head", "tail", "sed", "awk", "tr", "cut", "sort", "column", "grep", "tee", "lolcat",
    "boxes", "jq",
];

/// Words that only say how to run the command after them.
const LAUNCHERS: [&str; 11] =
    ["command", "builtin", "exec", "env", "sudo", "noglob", "nocorrect", "xargs", "npx", "uvx", "return"];

/// A command without the assignments and launchers before it.
pub struct CommandCall<'s> {
    pub word: &'s ShellWord,
    /// Without its folder; in lower case for PowerShell.
    pub program: String,
    pub arguments: &'s [ShellWord],
}

impl<'s> CommandCall<'s> {
    pub fn of(statement: &'s Statement, dialect: ShellDialect) -> Option<Self> {
        let mut words = &statement.words[..];
        if statement.kind != StatementKind::Command {
            return None;
        }
        loop {
            words = match words {
                [_, equals, rest @ ..] if dialect == ShellDialect::PowerShell && equals.text == "=" => rest,
                [first, rest @ ..] if dialect == ShellDialect::Posix && assignment(&first.text).is_some() => {
                    rest
                }
                [first, next, ..]
                    if LAUNCHERS.contains(&first.text.as_str()) && !next.text.starts_with('-') =>
                {
                    &words[1..]
                }
                _ => break,
            };
        }
        let (word, arguments) = words.split_first()?;
        Some(Self { word, program: program_name(&word.text, dialect), arguments })
    }

    pub fn is_any(&self, programs: &[&str]) -> bool {
        programs.contains(&self.program.as_str())
    }

    pub fn operands(&self) -> impl Iterator<Item = &'s str> + use<'s> {
        self.arguments.iter().map(|word| word.text.as_str()).filter(|text| !text.starts_with('-'))
    }

    pub fn has(&self, argument: &str) -> bool {
        self.arguments.iter().any(|word| word.text == argument)
    }

    pub fn has_short_flag(&self, letters: &[char]) -> bool {
        self.arguments.iter().any(|word| {
            word.text.starts_with('-') && !word.text.starts_with("--") && word.text.contains(letters)
        })
    }

    /// zsh's `autoload`, or its other spellings such as `typeset -fu`.
    pub fn autoloads(&self) -> bool {
        let is_of_functions = self.program == "functions"
            || (self.is_any(&["typeset", "declare"]) && self.has_short_flag(&['f']));
        self.program == "autoload" || (is_of_functions && self.has_short_flag(&['u']))
    }

    pub fn is_printer(&self) -> bool {
        self.is_any(&PRINTERS)
    }

    /// Its arguments are a small program or a pattern, which is what a reader needs to see.
    pub fn is_text_tool(&self) -> bool {
        self.is_any(&FILTERS)
            || self.is_any(&JSON_TOOLS)
            || self.is_interpreter()
            || self.is_any(&["string", "rg", "sd", "gsed", "gawk", "iconv"])
    }

    fn is_interpreter(&self) -> bool {
        is_python(&self.program) || self.is_any(&["py", "node", "deno", "bun", "ruby", "perl", "php", "uv"])
    }

    /// The names and values of the aliases that this defines. A path that `hash` sets counts as one.
    pub fn aliases(&self, dialect: ShellDialect) -> Vec<(String, String)> {
        let pair = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
        if dialect == ShellDialect::PowerShell && self.is_any(&["set-alias", "new-alias", "sal", "nal"]) {
            return self.powershell_alias().map(pair).into_iter().collect();
        } else if dialect == ShellDialect::PowerShell
            || !(self.is_any(&["alias", "abbr"]) || (self.program == "hash" && !self.has("-d")))
            || self.has("-e")
            || self.has("--erase")
        {
            return Vec::new();
        }
        match self.operands().collect::<Vec<_>>()[..] {
            [path, ref names @ ..] if self.program == "hash" && self.has("-p") => {
                names.iter().map(|name| pair((name, path))).collect()
            }
            [name, ref value @ ..]
                if dialect == ShellDialect::Fish && !name.contains('=') && !value.is_empty() =>
            {
                vec![pair((name, &value.join(" ")))]
            }
            ref definitions => definitions.iter().filter_map(|text| text.split_once('=')).map(pair).collect(),
        }
    }

    fn powershell_alias(&self) -> Option<(&'s str, &'s str)> {
        let (mut name, mut value, mut positional) = (None, None, Vec::new());
        let mut words = self.arguments.iter().map(|word| word.text.as_str());
        while let Some(word) = words.next() {
            match word.to_lowercase().as_str() {
                "-name" => name = words.next(),
                "-value" => value = words.next(),
                "-option" | "-scope" | "-description" | "-erroraction" => drop(words.next()),
                flag if flag.starts_with('-') => {}
                _ => positional.push(word),
            }
        }
        let mut positional = positional.into_iter();
        name.or_else(|| positional.next()).zip(value.or_else(|| positional.next()))
    }

    /// `tr -d` and `sed` can remove a fence without spelling it.
    pub fn edits_backticks(&self, statement: &Statement) -> bool {
        self.is_any(&["tr", "sed"])
            && statement.body.is_empty()
            && self.operands().any(|text| text.contains('`'))
    }

    /// The JSON tool that this runs.
    pub fn json_tool(&self, statement: &Statement) -> Option<String> {
        let mut code = self.arguments.iter().chain(&statement.attached);
        let in_code =
            self.is_interpreter() && code.any(|word| JSON_CODE.iter().any(|sign| word.text.contains(sign)));
        (in_code || (self.is_any(&JSON_TOOLS) && !self.has("--version"))).then(|| {
            self.program
                .replace("convertfrom-json", "ConvertFrom-Json")
                .replace("convertto-json", "ConvertTo-Json")
        })
    }

    pub fn prints(&self, statement: &Statement, is_piped_into: bool) -> bool {
        let asks_version = self.has("--version");
        match self.program.as_str() {
            "printf" | "print" => {
                !self.has("-v") && !self.has("-u2") && !self.has("-u") && !self.has("-z") && !self.has("-s")
            }
            "grep" if self.has_short_flag(&['q']) || self.has("--quiet") => false,
            "sed" if self.has_short_flag(&['i']) => false,
            "date" | "hostname" | "which" if self.has("-s") => self.program == "hostname",
            "curl" => !self.has_short_flag(&['o', 'O']) && !self.has("--output"),
            "type" => !self.has_short_flag(&['q']) && !self.has("--query") && !self.has("--quiet"),
            "command" => self.has("-v") || self.has("-V"),
            "nvm" => self.has("use") && !self.has("--silent"),
            // The agent's reply ends in `echo Agent pid …`.
            "eval" => self.operands().any(|code| code.contains("ssh-agent") && !code.contains(['|', '>'])),
            _ if self.is_any(&FILTERS) => {
                is_piped_into || statement.is_fed || self.operands().next().is_some()
            }
            _ => self.is_printer() || asks_version,
        }
    }
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The name by which a program or a function is looked up.
pub fn program_name(word: &str, dialect: ShellDialect) -> String {
    let name = base_name(word);
    if dialect != ShellDialect::PowerShell {
        return name.to_owned();
    }
    // Without a scope such as `global:`, or the `$x=` of an assignment.
    name.rsplit([':', '=']).next().unwrap_or(name).to_lowercase().trim_end_matches(".exe").to_owned()
}

fn is_python(program: &str) -> bool {
    program
        .strip_prefix("python")
        .is_some_and(|version| version.chars().all(|c| c.is_ascii_digit() || c == '.'))
}

/// The programs that a reply is commonly passed through.
pub fn text_programs() -> impl Iterator<Item = &'static str> {
    CARRIERS.into_iter().chain(["python3"]).chain(FILTERS.into_iter().filter(|name| !is_carrier(name)))
}

pub fn is_carrier(program: &str) -> bool {
    CARRIERS.contains(&program) || is_python(program)
}

pub fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// `NAME=value`, `NAME+=value` or `NAME[1]=value`.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let name = name.split_once('[').filter(|(_, index)| index.ends_with(']')).map_or(name, |(name, _)| name);
    Some((name.trim_end_matches('+'), value)).filter(|(name, _)| is_variable_name(name))
}

/// Where `text` spells a markdown fence. Tildes count only in a pattern, since they also draw rules.
pub fn find_fence(text: &str) -> Option<usize> {
    FENCE_SPELLINGS.iter().chain(&["^~~~"]).find_map(|spelling| text.find(spelling))
}

pub fn mentions_json_work(text: &str) -> bool {
    JSON_CODE.iter().any(|sign| text.contains(sign))
}
