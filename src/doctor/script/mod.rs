//! Reads the text of a shell script into statements, without running or expanding anything.
//!
//! It knows enough of each language to tell commands from strings, comments and here-documents,
//! and to see which function or condition a command stands in. It accepts any bytes.

mod statements;
#[cfg(test)]
mod tests;
mod words;

use std::rc::Rc;

use crate::source::Span;

/// Blocks and substitutions nested deeper than this end the reading. It bounds all recursion here
/// and in whatever walks the result.
pub const MAX_NESTING: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShellDialect {
    /// sh, bash and zsh.
    Posix,
    Fish,
    PowerShell,
}

#[derive(Debug)]
pub struct Script {
    pub statements: Rc<[Statement]>,
    pub comments: Vec<Span>,
    /// The first place where the text could not be followed.
    pub doubt: Option<(usize, ScriptDoubt)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScriptDoubt {
    Unclosed,
    TooDeep,
}

#[derive(Clone, Debug, Default)]
pub struct ShellWord {
    /// Without quotes and escapes; variables and substitutions stay as written.
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StatementKind {
    /// `body` holds the substitutions in its words.
    #[default]
    Command,
    /// `words` is the name.
    Function,
    /// `body` runs only sometimes. `words` holds the subject and patterns of a `case`.
    Branch,
    /// `words` is the variable and then its values.
    Loop,
    Group,
    /// `$(…)` and its like: `body` runs, and its output is captured.
    Substitution,
    /// A PowerShell script block or hash table that is handed to something else.
    Deferred,
}

/// Where a statement's stdout goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StdoutTarget {
    #[default]
    Inherited,
    /// To the next statement.
    Pipe,
    /// To a file or another descriptor.
    Elsewhere,
}

#[derive(Debug, Default)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
    pub words: Vec<ShellWord>,
    /// Here-documents, here-strings and the files of redirections.
    pub attached: Vec<ShellWord>,
    pub body: Rc<[Statement]>,
    pub output: StdoutTarget,
    /// Its stdin is a file or a here-document.
    pub is_fed: bool,
    /// It follows `&&` or `||`.
    pub is_chained: bool,
}

/// Lines must end in LF.
pub fn parse(text: &[u8], dialect: ShellDialect) -> Script {
    let mut parser = ScriptParser {
        text,
        dialect,
        at: 0,
        closers: Vec::new(),
        after_heredocs: None,
        comments: Vec::new(),
        doubt: None,
    };
    let statements = parser.list().into();
    Script { statements, comments: parser.comments, doubt: parser.doubt }
}

struct ScriptParser<'t> {
    text: &'t [u8],
    dialect: ShellDialect,
    at: usize,
    /// What ends each open block, outermost first.
    closers: Vec<&'static str>,
    /// Where the next line starts, if here-documents follow this one.
    after_heredocs: Option<usize>,
    comments: Vec<Span>,
    doubt: Option<(usize, ScriptDoubt)>,
}

impl<'t> ScriptParser<'t> {
    fn rest(&self) -> &'t [u8] {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    fn sees(&self, token: &str) -> bool {
        self.rest().starts_with(token.as_bytes())
    }

    fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        self.at += if seen { token.len() } else { 0 };
        seen
    }

    fn eat_any(&mut self, tokens: &[&str]) -> bool {
        tokens.iter().any(|token| self.eat(token))
    }

    fn advance(&mut self, count: usize) {
        self.at = (self.at + count).min(self.text.len());
    }

    fn unclosed(&mut self, start: usize) {
        self.doubt.get_or_insert((start, ScriptDoubt::Unclosed));
    }

    fn is(&self, dialect: ShellDialect) -> bool {
        self.dialect == dialect
    }
}
