//! As much of CommonMark's block structure as decides where a fence may stand: block quotes and
//! list items. HTML blocks are ignored on purpose, since models put fences right after tags.

/// Deeper nesting is read as text, which keeps the work per line bounded.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Block {
    Quote,
    Item { indent: usize, has_content: bool },
}

/// A place in a line. A tab reaches to the next multiple of four and may be consumed in part.
#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    /// Without its line ending.
    line: &'t [u8],
    pub at: usize,
    column: usize,
}

impl<'t> Cursor<'t> {
    fn take_spaces(&mut self, most: usize) -> usize {
        let mut taken = 0;
        while taken < most
            && let Some(&byte @ (b' ' | b'\t')) = self.line.get(self.at)
        {
            self.column += 1;
            taken += 1;
            self.at += usize::from(byte == b' ' || self.column.is_multiple_of(4));
        }
        taken
    }

    fn take_bytes(&mut self, count: usize) {
        self.at += count;
        self.column += count;
    }

    pub fn rest(&self) -> &'t [u8] {
        &self.line[self.at..]
    }

    fn is_blank(&self) -> bool {
        self.rest().trim_ascii_start().is_empty()
    }

    /// Past its indentation, unless that makes the line indented code.
    pub fn unindented(mut self) -> Option<Self> {
        (self.take_spaces(4) < 4).then_some(self)
    }

    fn after_quote_mark(self) -> Option<Self> {
        let mut cursor = self.unindented().filter(|cursor| cursor.rest().starts_with(b">"))?;
        cursor.take_bytes(1);
        cursor.take_spaces(1);
        Some(cursor)
    }

    fn after_list_marker(self, interrupts_paragraph: bool) -> Option<(Self, Block)> {
        let mut cursor = self.unindented().filter(|cursor| !is_rule(cursor.rest()))?;
        let rest = cursor.rest();
        let digits = rest.iter().take(10).take_while(|byte| byte.is_ascii_digit()).count();
        let is_marker = matches!((digits, rest.get(digits)?), (0, b'-' | b'+' | b'*') | (1..=9, b'.' | b')'));
        cursor.take_bytes(digits + 1);
        let (marker_end, has_content) = (cursor, !cursor.is_blank());
        let spaces = cursor.take_spaces(5);
        let may_interrupt = has_content && (digits == 0 || &rest[..digits] == b"1");
        if !is_marker || (spaces == 0 && has_content) || (interrupts_paragraph && !may_interrupt) {
            return None;
        }
        if spaces > 4 || !has_content {
            cursor = marker_end;
            cursor.take_spaces(1);
        }
        let indent = cursor.column.max(marker_end.column + 1) - self.column;
        Some((cursor, Block::Item { indent, has_content }))
    }
}

fn is_rule(line: &[u8]) -> bool {
    let Some(&mark @ (b'-' | b'*' | b'_')) = line.first() else { return false };
    line.iter().all(|&byte| byte == mark || byte == b' ' || byte == b'\t')
        && bytecount::count(line, mark) >= 3
}

/// The line under a heading.
fn is_underline(line: &[u8]) -> bool {
    let line = line.trim_ascii_end();
    matches!(line.first(), Some(b'-' | b'=')) && line.iter().all(|&byte| byte == line[0])
}

/// The length of the run of backticks or tildes that `text` starts with.
pub fn marks(text: &[u8]) -> usize {
    text.iter().take_while(|&byte| matches!(byte, b'`' | b'~') && *byte == text[0]).count()
}

fn opens_fence(line: &[u8]) -> bool {
    let length = marks(line);
    length >= 3 && (line[0] == b'~' || memchr::memchr(b'`', &line[length..]).is_none())
}

#[derive(Default)]
pub struct Blocks {
    open: Vec<Block>,
    in_paragraph: bool,
    /// Set once a fence may have stood past [`MAX_DEPTH`].
    pub has_missed_fence: bool,
}

impl Blocks {
    pub fn close_all(&mut self) {
        (self.open, self.in_paragraph) = (Vec::new(), false);
    }

    pub fn is_top_level(&self) -> bool {
        self.open.is_empty()
    }

    pub fn is_quoted(&self) -> bool {
        self.open.contains(&Block::Quote)
    }

    fn matched<'t>(&self, line: &'t [u8]) -> (usize, Cursor<'t>) {
        let mut cursor = Cursor { line, at: 0, column: 0 };
        for (depth, block) in self.open.iter().enumerate() {
            let mut indented = cursor;
            let next = match *block {
                Block::Quote => cursor.after_quote_mark(),
                Block::Item { has_content, .. } if cursor.is_blank() => has_content.then_some(cursor),
                Block::Item { indent, .. } => (indented.take_spaces(indent) == indent).then_some(indented),
            };
            match next {
                Some(next) => cursor = next,
                None => return (depth, cursor),
            }
        }
        (self.open.len(), cursor)
    }

    /// For a line inside a fence: where its content starts, or `None` if the fence's container ended.
    pub fn inside<'t>(&self, line: &'t [u8]) -> Option<Cursor<'t>> {
        let (depth, cursor) = self.matched(line);
        (depth == self.open.len()).then_some(cursor)
    }

    /// Takes a line outside any fence. Returns the offset of the marks if it opens one.
    pub fn next_line(&mut self, line: &[u8]) -> Option<usize> {
        let (mut depth, mut cursor) = self.matched(line);
        while depth < MAX_DEPTH {
            let interrupts = self.in_paragraph && depth == self.open.len();
            let quote = cursor.after_quote_mark().map(|next| (next, Block::Quote));
            let Some((next, block)) = quote.or_else(|| cursor.after_list_marker(interrupts)) else { break };
            self.open.truncate(depth);
            self.open.push(block);
            (depth, cursor, self.in_paragraph) = (depth + 1, next, false);
        }
        let content = cursor.unindented();
        let fence = content.filter(|content| opens_fence(content.rest()));
        self.has_missed_fence |= depth == MAX_DEPTH
            && fence.is_none()
            && [b"```", b"~~~"].iter().any(|marks| memchr::memmem::find(cursor.rest(), *marks).is_some());
        let may_underline = self.in_paragraph && depth == self.open.len();
        let stands_alone = content.is_some_and(|content| {
            let hashes = content.rest().iter().take_while(|&&byte| byte == b'#').count();
            is_rule(content.rest())
                || (may_underline && is_underline(content.rest()))
                || ((1..=6).contains(&hashes)
                    && matches!(content.rest().get(hashes), None | Some(b' ' | b'\t')))
        });
        let is_text = !cursor.is_blank() && fence.is_none() && !stands_alone;
        // A paragraph's next line may leave out its containers' marks.
        if !(is_text && self.in_paragraph) {
            self.open.truncate(depth);
            self.in_paragraph = is_text && content.is_some();
        }
        let filled = self.open.len().saturating_sub(usize::from(cursor.is_blank()));
        for block in &mut self.open[..filled] {
            if let Block::Item { has_content, .. } = block {
                *has_content = true;
            }
        }
        fence.map(|content| content.at)
    }
}
