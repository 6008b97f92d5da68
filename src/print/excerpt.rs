//! Bytes as a person reads them: a line with a caret, and a hexdump.

use std::io;

use memchr::{memchr, memrchr};
use unicode_width::UnicodeWidthStr;

use super::{Out, Tone};
use crate::source::{Span, char_start, visible};

/// Bytes shown on each side of a span, and of the span itself.
const CONTEXT: usize = 32;

/// Writes the part of its line around `span`, and carets under the span.
pub fn caret(out: &mut Out, label: &str, text: &[u8], span: Span, tone: Tone) -> io::Result<()> {
    let from = char_start(text, span.start.saturating_sub(CONTEXT));
    let line_start = memrchr(b'\n', &text[from..span.start]).map(|newline| from + newline + 1);
    let to = char_start(text, text.len().min(span.start + span.len().min(CONTEXT) + CONTEXT)).max(span.start);
    let line_end = memchr(b'\n', &text[span.start..to]).map(|newline| span.start + newline + 1);
    let (start, end) = (line_start.unwrap_or(from), line_end.unwrap_or(to));
    let marked_end = span.end.min(end);
    let before = format!(
        "{}{}",
        if line_start.is_none() && from > 0 { "…" } else { "" },
        visible::line(&text[start..span.start])
    );
    let marked = visible::line(&text[span.start..marked_end]);
    let after = format!(
        "{}{}",
        visible::line(&text[marked_end..end]),
        if line_end.is_none() && to < text.len() { "…" } else { "" }
    );
    let gutter = |label: &str| out.paint(Tone::Faint, format!("{label:>10} │"));
    let source = format!("{} {before}{}{after}", gutter(label), out.paint(tone, &marked));
    let carets = format!(
        "{} {}{}",
        gutter(""),
        " ".repeat(before.width()),
        out.paint(tone, "^".repeat(marked.width().max(1)))
    );
    out.line(source.trim_end())?;
    out.line(carets)
}

/// One row of a hexdump.
pub fn hex_row(bytes: &[u8], start: usize) -> String {
    let row = Span::sized(start, 16).of(bytes);
    let digits: String = row.iter().map(|byte| format!("{byte:02x} ")).collect();
    format!(
        "{start:02x}  {digits:<48} {}",
        row.iter().map(|&byte| visible::dump_glyph(byte)).collect::<String>()
    )
}
