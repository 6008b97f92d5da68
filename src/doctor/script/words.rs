//! Blanks, comments, quotes, substitutions and here-documents.

use bstr::ByteSlice;

use super::ShellDialect::{Fish, Posix, PowerShell};
use super::{ScriptParser, ShellWord, Statement, StatementKind};
use crate::source::Span;

impl ScriptParser<'_> {
    fn escape(&self) -> u8 {
        if self.is(PowerShell) { b'`' } else { b'\\' }
    }

    fn line_end(&self, from: usize) -> usize {
        self.text[from..].find_byte(b'\n').map_or(self.text.len(), |length| from + length)
    }

    /// Moves past the next `end`, or to the end of the text.
    fn skip_past(&mut self, end: &[u8]) {
        let found = self.rest().find(end);
        if found.is_none() {
            self.unclosed(self.at);
        }
        self.advance(found.map_or(self.text.len(), |length| length + end.len()));
    }

    /// Skips spaces, continuations and comments, but stays on the line.
    pub(super) fn blanks(&mut self) {
        loop {
            let start = self.at;
            match *self.rest() {
                [b' ' | b'\t', ..] => self.at += 1,
                [byte, b'\n', ..] if byte == self.escape() => self.at += 2,
                [b'#', ..] => {
                    self.at = self.line_end(start);
                    self.comments.push(Span::new(start, self.at));
                }
                [b'<', b'#', ..] if self.is(PowerShell) => {
                    self.skip_past(b"#>");
                    self.comments.push(Span::new(start, self.at));
                }
                _ => return,
            }
        }
    }

    /// Skips blanks, line ends and the here-documents after them.
    pub(super) fn blank_lines(&mut self) {
        self.blanks();
        while self.eat("\n") {
            self.at = self.at.max(self.after_heredocs.take().unwrap_or(0));
            self.blanks();
        }
    }

    /// The body of a here-document, which starts after the line we are on.
    pub(super) fn heredoc(&mut self, delimiter: &str) -> ShellWord {
        let start = self.after_heredocs.unwrap_or_else(|| (self.line_end(self.at) + 1).min(self.text.len()));
        let (mut end, mut after) = (start, None);
        for line in self.text[start..].lines_with_terminator() {
            if line.trim_ascii() == delimiter.as_bytes() {
                after = Some(end + line.len());
                break;
            }
            end += line.len();
        }
        if after.is_none() {
            self.unclosed(self.at);
        }
        self.after_heredocs = after.or(Some(end));
        self.verbatim(Span::new(start, end))
    }

    pub(super) fn verbatim(&self, span: Span) -> ShellWord {
        ShellWord { text: span.of(self.text).to_str_lossy().into_owned(), span }
    }

    /// Reads one word, if one starts here, and adds the blocks inside it to `inner`.
    pub(super) fn word(&mut self, inner: &mut Vec<Statement>) -> Option<ShellWord> {
        let start = self.at;
        let mut text = Vec::new();
        while let Some(byte) = self.peek() {
            let from = self.at;
            if self.substitution(inner) || self.bracketed(from > start, inner) {
                text.extend_from_slice(&self.text[from..self.at]);
            } else if self.is(PowerShell) && (self.sees("@'\n") || self.sees("@\"\n")) {
                self.skip_past(&[b'\n', self.text[from + 1], b'@']);
                text.extend_from_slice(&self.text[from..self.at]);
            } else if self.is(Posix) && self.eat("$'") {
                self.single_quoted(true, &mut text);
            } else if self.eat("'") {
                self.single_quoted(self.is(Fish), &mut text);
            } else if self.eat("\"") {
                self.double_quoted(&mut text, inner);
            } else if byte == self.escape() {
                text.extend(self.text.get(from + 1).filter(|&&next| next != b'\n'));
                self.advance(2);
            } else if b" \t\n;&|<>()`".contains(&byte) || (byte == b'}' && self.is(PowerShell)) {
                break;
            } else {
                text.push(byte);
                self.at += 1;
            }
        }
        (self.at > start)
            .then(|| ShellWord { text: text.to_str_lossy().into_owned(), span: Span::new(start, self.at) })
    }

    /// What is an expansion inside double quotes as well as outside.
    fn substitution(&mut self, inner: &mut Vec<Statement>) -> bool {
        let start = self.at;
        if self.is(Posix) && self.sees("$((") {
            self.at += 1;
            self.balanced(b'(', b')');
        } else if self.sees("${") {
            self.at += 1;
            self.balanced(b'{', b'}');
        } else if self.eat("$(") {
            inner.push(self.block(StatementKind::Substitution, start, ")"));
        } else if self.is(Posix) && !self.closers.contains(&"`") && self.eat("`") {
            inner.push(self.block(StatementKind::Substitution, start, "`"));
        }
        self.at > start
    }

    /// Brackets that belong to an unquoted word.
    fn bracketed(&mut self, in_word: bool, inner: &mut Vec<Statement>) -> bool {
        let start = self.at;
        if self.is(Posix) {
            if self.eat_any(&["<(", ">("]) {
                inner.push(self.block(StatementKind::Substitution, start, ")"));
            } else if in_word && self.sees("(") && !self.sees_empty_parentheses() {
                // An array, an extended glob or a glob qualifier.
                self.balanced(b'(', b')');
            } else if in_word && self.text[start - 1] == b'=' {
                self.eat("()");
            }
        } else if self.eat("(") {
            inner.push(self.block(StatementKind::Substitution, start, ")"));
        } else if self.is(PowerShell) && self.eat("{") {
            inner.push(self.block(StatementKind::Deferred, start, "}"));
        }
        self.at > start
    }

    pub(super) fn sees_empty_parentheses(&self) -> bool {
        self.sees("()") || self.sees("( )")
    }

    /// Skips from an opening bracket past its partner.
    pub(super) fn balanced(&mut self, open: u8, close: u8) {
        let (start, mut depth) = (self.at, 0_usize);
        // An array or a parameter list; in arithmetic and in zsh's patterns `#` is an operator.
        let has_comments = open == b'(' && (!self.is(Posix) || self.text[..start].ends_with(b"="));
        while let Some(byte) = self.peek() {
            self.at += 1;
            match byte {
                b'\\' => self.advance(1),
                // A lone apostrophe, as in `${x:-it's}`, is not a quote.
                b'\'' | b'"' => {
                    let mut nearby = self.rest().iter().take(256).take_while(|&&next| next != b'\n');
                    self.advance(nearby.position(|&next| next == byte).map_or(0, |length| length + 1));
                }
                b'$' if open == b'(' && self.sees("{") => self.balanced(b'{', b'}'),
                b'#' if has_comments && self.text[self.at - 2].is_ascii_whitespace() => {
                    self.at -= 1;
                    self.blanks();
                }
                _ if byte == open => depth += 1,
                _ if byte == close && depth <= 1 => return,
                _ if byte == close => depth -= 1,
                _ => {}
            }
        }
        self.unclosed(start);
    }

    fn single_quoted(&mut self, has_escapes: bool, text: &mut Vec<u8>) {
        let start = self.at;
        while let Some(byte) = self.peek() {
            match *self.rest() {
                [b'\\', next @ (b'\\' | b'\''), ..] if has_escapes => {
                    text.push(next);
                    self.at += 1;
                }
                _ if self.eat("'") => return,
                _ => text.push(byte),
            }
            self.at += 1;
        }
        self.unclosed(start);
    }

    fn double_quoted(&mut self, text: &mut Vec<u8>, inner: &mut Vec<Statement>) {
        let start = self.at;
        while let Some(byte) = self.peek() {
            let from = self.at;
            if self.eat("\"") {
                return;
            } else if byte == self.escape()
                && self.rest().get(1).is_some_and(|next| *next == byte || b"\"`$".contains(next))
            {
                text.push(self.text[from + 1]);
                self.at += 2;
            } else {
                if !self.substitution(inner) {
                    self.at += 1;
                }
                text.extend_from_slice(&self.text[from..self.at]);
            }
        }
        self.unclosed(start);
    }
}
