//! A suspect's own lines, safe to paste into a ticket.
//!
//! A list of what secrets look like would miss most, so this works the other way round: a word is
//! shown only where secrets do not usually stand, and even there not if it looks like one.

use bstr::ByteSlice;

use super::ExcerptLine;
use super::rules::{CommandCall, assignment, find_fence, is_variable_name, mentions_json_work};
use super::script::{Script, ShellDialect, ShellWord, Statement, StatementKind, StdoutTarget, parse};
use super::startup::StartupFile;
use crate::source::Span;

/// A longer suspect is cut down to its first line and its guilty ones.
const MAX_LINES: usize = 8;
const MAX_LINE_BYTES: usize = 240;

const SECRET_NAMES: [&str; 9] =
    ["token", "secret", "passw", "passphrase", "bearer", "authoriz", "credential", "cookie", "apikey"];
const SECRET_PREFIXES: [&str; 9] = ["sk-", "sk_", "pk_", "ghp_", "gsk_", "hf_", "xox", "glpat-", "AKIA"];

/// The lines of `span`, of which those that hold one of the `guilty` offsets are marked.
pub fn of_span(file: &StartupFile, span: Span, guilty: &[usize]) -> Vec<ExcerptLine> {
    let hidden = file.hidden.get_or_init(|| hidden_bytes(&file.text, &file.script, file.dialect));
    let first = file.line_at(span.start);
    let is_short = span.of(&file.text).lines().nth(MAX_LINES).is_none();
    let mut start = span.start;
    let lines = span.of(&file.text).lines().enumerate().filter_map(|(index, text)| {
        let line = Span::sized(start, text.len());
        start = line.end + 1;
        let guilty = guilty.iter().any(|&offset| line.contains(offset));
        (is_short || guilty || index == 0).then(|| ExcerptLine {
            line: first + index,
            text: masked(&file.text, hidden, line),
            guilty,
        })
    });
    lines.filter(|line| line.guilty || !line.text.trim().is_empty()).take(MAX_LINES).collect()
}

/// An alias is one word to the shell, so its value is read as a script of its own.
pub fn of_alias(
    dialect: ShellDialect,
    line: usize,
    command: &str,
    name: &str,
    value: &str,
) -> Vec<ExcerptLine> {
    let hidden = hidden_bytes(value.as_bytes(), &parse(value.as_bytes(), dialect), dialect);
    let shown = masked(value.as_bytes(), &hidden, Span::new(0, value.len()));
    let quote = if shown.contains('\'') { '"' } else { '\'' };
    let text = match dialect {
        ShellDialect::Posix => format!("alias {name}={quote}{shown}{quote}"),
        ShellDialect::Fish => format!("{command} {name} {quote}{shown}{quote}"),
        ShellDialect::PowerShell => format!("{command} {name} {shown}"),
    };
    vec![ExcerptLine { line, text, guilty: true }]
}

fn masked(text: &[u8], hidden: &[bool], line: Span) -> String {
    let mut shown = Vec::new();
    for at in line.start..line.end {
        if shown.len() >= MAX_LINE_BYTES && text[at] & 0xc0 != 0x80 {
            shown.extend("…".bytes());
            break;
        } else if !hidden[at] {
            shown.push(text[at]);
        } else if at == line.start || !hidden[at - 1] {
            shown.extend("…".bytes());
        }
    }
    shown.trim_ascii_end().to_str_lossy().into_owned()
}

fn hidden_bytes(text: &[u8], script: &Script, dialect: ShellDialect) -> Vec<bool> {
    let mut mask = SecretMask { text, dialect, hidden: vec![false; text.len()] };
    script.statements.iter().for_each(|statement| mask.statement(statement));
    for comment in &script.comments {
        mask.hidden[comment.start + 1..comment.end].fill(true);
    }
    mask.hidden
}

struct SecretMask<'t> {
    text: &'t [u8],
    dialect: ShellDialect,
    hidden: Vec<bool>,
}

impl SecretMask<'_> {
    fn statement(&mut self, statement: &Statement) {
        let call = CommandCall::of(statement, self.dialect);
        // What is echoed into a pipe or a file is often a password; what is echoed to the screen is not.
        let is_message =
            statement.output == StdoutTarget::Inherited && call.as_ref().is_some_and(CommandCall::is_printer);
        let is_code = call.as_ref().is_some_and(CommandCall::is_text_tool);
        let mut is_cautious = false;
        for (index, word) in statement.words.iter().enumerate() {
            let text = word.text.as_str();
            let is_argument = call.as_ref().is_some_and(|call| word.span.start > call.word.span.start);
            let is_name = match statement.kind {
                StatementKind::Function | StatementKind::Loop => index == 0,
                _ => call.is_some() && !is_argument && !is_cautious && is_plain(word.span.of(self.text)),
            };
            let tells = (is_argument && (is_code || is_message)) || find_fence(text).is_some();
            let may_hold_more = text.contains('\n') || (is_message && assignment(text).is_some());
            let is_safe = is_flag(text) || (tells && !may_hold_more && !looks_secret(text));
            if !(is_name && !has_secret_prefix(text)
                || is_reference(text.trim_matches('"'))
                || is_safe && !is_cautious)
            {
                self.hide(word, tells && !is_cautious);
            }
            is_cautious |= is_argument && (is_secret_name(text) || text == "--arg");
            // A lone word that PowerShell assigns may be a value and not a program.
            is_cautious |= text == "=" && !is_code && statement.words.len() == 3;
        }
        for word in &statement.attached {
            if !is_reference(&word.text)
                && !word.text.starts_with("/dev/")
                && !matches!(word.text.as_str(), "1" | "2")
            {
                self.hide(word, true);
            }
        }
        for inner in statement.body.iter() {
            // The code inside a hidden word is judged for itself.
            if inner.kind == StatementKind::Substitution {
                self.hidden[inner.span.start..inner.span.end].fill(false);
            }
            if inner.kind != StatementKind::Deferred {
                self.statement(inner);
            }
        }
    }

    /// Leaves a word's quotes and the name that it assigns to; in code, also the lines that tell.
    fn hide(&mut self, word: &ShellWord, is_code: bool) {
        let raw = word.span.of(self.text).to_str_lossy();
        let name = assignment(&raw).filter(|(name, _)| name.len() < 40).map_or(0, |(name, _)| name.len() + 1);
        let value = Span::new(word.span.start + name, word.span.end);
        let quotes =
            usize::from(matches!(value.of(self.text), [open @ (b'"' | b'\''), .., close] if open == close));
        if !is_reference(raw[name..].trim_matches('"')) {
            self.hidden[value.start + quotes..value.end - quotes].fill(true);
        }
        let mut start = word.span.start;
        for line in word.span.of(self.text).lines().filter(|_| is_code) {
            let text = line.to_str_lossy();
            if (find_fence(&text).is_some() || mentions_json_work(&text)) && !looks_secret(&text) {
                self.hidden[start..start + line.len()].fill(false);
            }
            start += line.len() + 1;
        }
    }
}

/// Spelled as a command is, and not as a string or an assignment.
fn is_plain(raw: &[u8]) -> bool {
    raw.len() < 64 && raw.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-./:$~[]%\\".contains(byte))
}

/// `$name`, `"$@"` or a piece of syntax: nothing that holds a value.
fn is_reference(text: &str) -> bool {
    let name = text.strip_prefix('$').map(|name| name.trim_start_matches('{').trim_end_matches('}'));
    name.is_some_and(|name| {
        is_variable_name(name.trim_start_matches("env:")) || matches!(name, "@" | "*" | "-" | "?")
    }) || matches!(text, "" | "in" | "do" | "]" | "=" | "==" | "!=" | "." | "-" | "*" | "@args")
}

/// A flag with no value joined to it.
fn is_flag(text: &str) -> bool {
    let is_words = |name: &str| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    match (text.strip_prefix("--"), text.strip_prefix('-')) {
        (Some(name), _) => is_words(name),
        (_, Some(letters)) => {
            let takes_value = letters.len() > 1 && letters.starts_with(['p', 'u']);
            letters.len() <= 7 && letters.bytes().all(|byte| byte.is_ascii_alphabetic()) && !takes_value
        }
        _ => false,
    }
}

fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

fn is_secret_name(text: &str) -> bool {
    let lower = text.to_lowercase();
    SECRET_NAMES.iter().any(|name| lower.contains(name))
        || runs(&lower).any(|run| matches!(run, "key" | "auth" | "pass" | "pw" | "pin"))
}

fn has_secret_prefix(text: &str) -> bool {
    let mut parts = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    parts.any(|part| SECRET_PREFIXES.iter().any(|prefix| part.starts_with(prefix)))
}

fn looks_secret(text: &str) -> bool {
    let is_random = |run: &str| {
        let digits = run.bytes().filter(u8::is_ascii_digit).count();
        run.len() >= 20 || (run.len() >= 6 && digits > 0 && !matches!(run, "python3" | "base64"))
    };
    let is_private_address = text.contains("://") && text.contains(['@', '?']);
    is_secret_name(text) || has_secret_prefix(text) || is_private_address || runs(text).any(is_random)
}
