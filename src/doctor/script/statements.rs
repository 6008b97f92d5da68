//! Lists, blocks and commands.

use super::ShellDialect::{Fish, Posix, PowerShell};
use super::{MAX_NESTING, ScriptDoubt, ScriptParser, ShellWord, Statement, StatementKind, StdoutTarget};
use crate::source::Span;

/// PowerShell keywords whose script block runs where it stands.
const POWERSHELL_BRANCHES: [&str; 14] = [
    "if", "elseif", "else", "foreach", "for", "while", "do", "switch", "try", "catch", "finally", "begin",
    "process", "end",
];

impl ScriptParser<'_> {
    fn sees_keyword(&self, keyword: &str) -> bool {
        let Some((head, tail)) = self.rest().split_at_checked(keyword.len()) else { return false };
        let matches = head == keyword.as_bytes()
            || (self.is(PowerShell) && head.eq_ignore_ascii_case(keyword.as_bytes()));
        matches
            && tail
                .first()
                .is_none_or(|next| b" \t\n;&|<>()`".contains(next) || (self.is(PowerShell) && *next == b'{'))
    }

    fn eat_keyword(&mut self, keywords: &[&str]) -> bool {
        let found = keywords.iter().find(|keyword| self.sees_keyword(keyword));
        self.advance(found.map_or(0, |keyword| keyword.len()));
        found.is_some()
    }

    fn sees_closer(&self, closer: &str) -> bool {
        match closer {
            ";;" => self.sees(";;") || self.sees(";&") || self.sees(";|"),
            ")" | "`" => self.sees(closer),
            "}" if self.is(PowerShell) => self.sees(closer),
            _ => self.sees_keyword(closer),
        }
    }

    /// Statements up to the end of any open block, so that one block left open swallows little.
    pub(super) fn list(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        let mut is_chained = false;
        loop {
            self.blank_lines();
            if self.peek().is_none() || self.closers.iter().any(|closer| self.sees_closer(closer)) {
                return statements;
            }
            if self.eat_any(&["&&", "||"]) || (self.is(Fish) && self.eat_keyword(&["and", "or"])) {
                is_chained = true;
            } else if !self.filler() {
                let Some(mut statement) = self.statement() else {
                    self.advance(1);
                    continue;
                };
                statement.is_chained = is_chained;
                if !self.sees("||") && self.eat_any(&["|&", "&|", "|"]) {
                    statement.output = if statement.output == StdoutTarget::Inherited {
                        StdoutTarget::Pipe
                    } else {
                        statement.output
                    };
                } else {
                    is_chained = false;
                }
                statements.push(statement);
            }
        }
    }

    /// Skips a keyword that neither opens nor closes a block.
    fn filler(&mut self) -> bool {
        match self.dialect {
            Posix => self.eat_keyword(&["then", "elif", "else", "do", "!", "time"]),
            Fish if self.sees_keyword("else") => {
                self.eat("else");
                self.blanks();
                self.eat_keyword(&["if"]);
                true
            }
            Fish => self.eat_keyword(&["not", "!", "time"]),
            PowerShell => false,
        }
    }

    fn enter(&mut self, closer: &'static str) {
        self.closers.push(closer);
        if self.closers.len() > MAX_NESTING {
            self.doubt = Some((self.at, ScriptDoubt::TooDeep));
            self.at = self.text.len();
        }
    }

    fn leave(&mut self, start: usize) {
        match self.closers.pop() {
            Some(closer) if self.sees_closer(closer) => self.advance(closer.len()),
            _ => self.unclosed(start),
        }
    }

    /// A block whose opener, from `start` to here, has been read.
    pub(super) fn block(&mut self, kind: StatementKind, start: usize, closer: &'static str) -> Statement {
        self.enter(closer);
        let body = self.list().into();
        self.leave(start);
        Statement { kind, span: Span::new(start, self.at), body, ..Statement::default() }
    }

    fn statement(&mut self) -> Option<Statement> {
        let start = self.at;
        let compound = match self.dialect {
            Posix => self.posix_compound(start),
            Fish => self.fish_compound(start),
            PowerShell => self.powershell_compound(start),
        };
        let Some(mut statement) = compound else { return self.command() };
        self.blanks();
        while self.redirection(&mut statement, &mut Vec::new()) {
            statement.span.end = self.at;
            self.blanks();
        }
        Some(statement)
    }

    fn posix_compound(&mut self, start: usize) -> Option<Statement> {
        Some(if self.eat_keyword(&["if"]) {
            self.block(StatementKind::Branch, start, "fi")
        } else if self.eat_keyword(&["while", "until"]) {
            self.block(StatementKind::Branch, start, "done")
        } else if self.eat_keyword(&["for", "select"]) {
            self.posix_loop(start)
        } else if self.eat_keyword(&["case"]) {
            self.case(start)
        } else if self.eat_keyword(&["[["]) {
            self.test(start)
        } else if self.eat_keyword(&["function"]) {
            self.blanks();
            let name = if self.sees_keyword("{") { None } else { self.word(&mut Vec::new()) };
            self.posix_function(start, name)
        } else if self.sees_empty_parentheses() {
            self.posix_function(start, None)
        } else if self.sees("((") {
            self.balanced(b'(', b')');
            let span = Span::new(start, self.at);
            Statement { span, words: vec![self.verbatim(span)], ..Statement::default() }
        } else if self.eat("(") {
            self.block(StatementKind::Group, start, ")")
        } else if self.eat_keyword(&["{"]) {
            self.block(StatementKind::Group, start, "}")
        } else {
            return None;
        })
    }

    /// A block whose body is the one statement that comes next.
    fn wrapping(&mut self, kind: StatementKind, start: usize, words: Vec<ShellWord>) -> Statement {
        // No text closes it; the entry only counts towards the depth.
        self.enter("\0");
        self.blank_lines();
        let body = self.statement();
        self.closers.pop();
        let span = Span::new(start, body.as_ref().map_or(self.at, |body| body.span.end));
        Statement { kind, span, words, body: body.into_iter().collect(), ..Statement::default() }
    }

    fn posix_function(&mut self, start: usize, name: Option<ShellWord>) -> Statement {
        self.blanks();
        self.eat_any(&["()", "( )"]);
        // zsh runs a function without a name at once.
        let kind = if name.is_some() { StatementKind::Function } else { StatementKind::Group };
        self.wrapping(kind, start, name.into_iter().collect())
    }

    /// The words up to the next operator or line end.
    fn header(&mut self) -> Vec<ShellWord> {
        std::iter::from_fn(|| {
            self.blanks();
            self.word(&mut Vec::new())
        })
        .collect()
    }

    fn loop_header(&mut self) -> Vec<ShellWord> {
        let mut words = self.header();
        words.retain(|word| word.text != "in");
        words
    }

    fn posix_loop(&mut self, start: usize) -> Statement {
        let mut words = self.loop_header();
        if self.sees("((") {
            self.balanced(b'(', b')');
        } else if self.eat("(") {
            // zsh's `for name (values)`, which may span lines.
            while let Some(word) = self.after_blank_lines() {
                words.push(word);
            }
            self.eat(")");
        }
        self.blanks();
        self.eat(";");
        self.blank_lines();
        if words.last().is_some_and(|word| word.text == "do") || self.sees_keyword("do") {
            Statement { words, ..self.block(StatementKind::Loop, start, "done") }
        } else {
            self.wrapping(StatementKind::Loop, start, words)
        }
    }

    fn after_blank_lines(&mut self) -> Option<ShellWord> {
        self.blank_lines();
        self.word(&mut Vec::new())
    }

    fn case(&mut self, start: usize) -> Statement {
        self.enter("esac");
        // The subject and `in`.
        let mut words: Vec<ShellWord> = (0..2).filter_map(|_| self.after_blank_lines()).collect();
        let mut body = Vec::new();
        loop {
            self.blank_lines();
            if self.peek().is_none() || self.sees_keyword("esac") {
                break;
            }
            words.push(self.pattern());
            self.enter(";;");
            body.extend(self.list());
            self.closers.pop();
            if !self.eat_any(&[";;&", ";;", ";&", ";|"]) {
                break;
            }
        }
        self.leave(start);
        Statement {
            kind: StatementKind::Branch,
            span: Span::new(start, self.at),
            words,
            body: body.into(),
            ..Statement::default()
        }
    }

    /// `a | b)`, `(a | b)`, or zsh's `(a|b)*)`.
    fn pattern(&mut self) -> ShellWord {
        let start = self.at;
        if self.sees("(") {
            self.balanced(b'(', b')');
            if self.peek().is_none_or(|next| next.is_ascii_whitespace() || next == b';') {
                return self.verbatim(Span::new(start, self.at));
            }
        }
        loop {
            self.header();
            if self.sees("(") {
                self.balanced(b'(', b')');
            } else if !self.eat("|") {
                break;
            }
        }
        let span = Span::new(start, self.at);
        self.eat(")");
        self.verbatim(span)
    }

    /// `[[ … ]]`, in which operators are plain text.
    fn test(&mut self, start: usize) -> Statement {
        let mut words = vec![self.verbatim(Span::new(start, self.at))];
        loop {
            self.blank_lines();
            if self.eat_keyword(&["]]"]) {
                break;
            } else if self.peek().is_none() {
                self.unclosed(start);
                break;
            }
            let from = self.at;
            if self.sees("(") {
                self.balanced(b'(', b')');
            }
            if self.word(&mut Vec::new()).is_some() || self.at > from {
                words.push(self.verbatim(Span::new(from, self.at)));
            } else {
                self.advance(1);
            }
        }
        Statement { span: Span::new(start, self.at), words, ..Statement::default() }
    }

    fn fish_compound(&mut self, start: usize) -> Option<Statement> {
        let (kind, words) = if self.eat_keyword(&["function"]) {
            (StatementKind::Function, self.header())
        } else if self.eat_keyword(&["for"]) {
            (StatementKind::Loop, self.loop_header())
        } else if self.eat_keyword(&["switch"]) {
            (StatementKind::Branch, self.header())
        } else if self.eat_keyword(&["if", "while"]) {
            (StatementKind::Branch, Vec::new())
        } else if self.eat_keyword(&["begin"]) {
            (StatementKind::Group, Vec::new())
        } else {
            return None;
        };
        Some(Statement { words, ..self.block(kind, start, "end") })
    }

    fn powershell_compound(&mut self, start: usize) -> Option<Statement> {
        let (kind, mut words) = if self.eat_keyword(&["function", "filter"]) {
            self.blanks();
            let name = self.rest().iter().take_while(|byte| !b" \t\n({".contains(byte)).count();
            self.advance(name);
            (StatementKind::Function, vec![self.verbatim(Span::new(self.at - name, self.at))])
        } else if self.eat_keyword(&POWERSHELL_BRANCHES) {
            (StatementKind::Branch, Vec::new())
        } else {
            return None;
        };
        // Parameters, a condition, switches or exception types.
        loop {
            self.blank_lines();
            let from = self.at;
            match self.peek() {
                Some(b'(') => self.balanced(b'(', b')'),
                Some(b'[') => self.balanced(b'[', b']'),
                Some(b'-') => self.advance(
                    self.rest()
                        .iter()
                        .take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'-')
                        .count(),
                ),
                _ => break,
            }
            words.push(self.verbatim(Span::new(from, self.at)));
        }
        let block = if self.eat("{") { self.block(kind, start, "}") } else { Statement::default() };
        Some(Statement { kind, words, span: Span::new(start, self.at), ..block })
    }

    fn command(&mut self) -> Option<Statement> {
        let mut command = Statement { span: Span::at(self.at), ..Statement::default() };
        let mut inner = Vec::new();
        // zsh needs no semicolon before a closing brace.
        while !(self.closers.last() == Some(&"}") && self.sees_closer("}")) {
            if !self.redirection(&mut command, &mut inner) {
                let Some(word) = self.word(&mut inner) else { break };
                command.words.push(word);
            }
            command.span.end = self.at;
            self.blanks();
            if self.is(Posix) && command.words.len() == 1 && self.sees_empty_parentheses() {
                return Some(self.posix_function(command.span.start, command.words.pop()));
            }
        }
        command.words.shrink_to_fit();
        (!command.span.is_empty()).then(|| Statement { body: inner.into(), ..command })
    }

    fn redirection(&mut self, statement: &mut Statement, inner: &mut Vec<Statement>) -> bool {
        let (descriptor, operator) = match self.rest() {
            [descriptor @ (b'0'..=b'9' | b'&' | b'*'), operator @ ..] => (*descriptor, operator),
            operator => (b'1', operator),
        };
        let writes = match operator {
            [b'<' | b'>', b'(', ..] if self.is(Posix) => return false,
            [direction @ (b'<' | b'>'), ..] => *direction == b'>',
            _ => return false,
        };
        self.at = self.text.len() - operator.len();
        let is_heredoc = self.is(Posix) && !self.sees("<<<") && self.eat_any(&["<<-", "<<"]);
        if !is_heredoc {
            self.eat_any(&["<<<", ">>", ">&", "<&", ">|", ">!", "<>", "<", ">"]);
        }
        self.blanks();
        let target = self.word(inner).unwrap_or_default();
        if !writes {
            statement.is_fed = true;
        } else if b"1&*".contains(&descriptor) && !matches!(target.text.as_str(), "1" | "/dev/stdout") {
            statement.output = StdoutTarget::Elsewhere;
        }
        statement.attached.push(if is_heredoc { self.heredoc(&target.text) } else { target });
        true
    }
}
