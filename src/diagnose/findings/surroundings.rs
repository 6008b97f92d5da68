//! Everything outside the payload: fences, prose, think blocks, tokens and other candidates.

use super::{Collector, quoted};
use crate::finding::{Edit, Finding, Kind};
use crate::json::skip_whitespace;
use crate::json::tolerant::special_token_end;
use crate::shape::{Candidate, Fence, Layout, Shape, Standing, skip_blank, starts_with_html};
use crate::source::{BOM, Span, ansi, char_at, char_span, counted, grouped, visible};

pub(super) fn describe(layout: &Layout, found: &mut Collector) {
    let text = layout.json_text();
    let start = if text.starts_with(BOM) { BOM.len() } else { 0 };
    for &block in &layout.thinking {
        found.add(|| think_block(layout, block));
    }
    if let Some(tail) = layout.tail {
        let finding = Finding::new(
            Kind::MismatchedBracket,
            Span::at(tail.start),
            format!("the JSON lost its start: the text begins inside it, at {}", quoted(tail, text)),
        );
        found.add_always(
            finding
                .with_next("Find what dropped the first bytes: a stream, a prefilled reply or a bad join."),
        );
    }
    let Some(payload) = layout.payload() else { return without_payload(layout, found) };
    // What other findings account for is not prose.
    let mut claimed = vec![Span::new(payload.span.start, glued_end(layout, payload))];
    claimed.extend(&layout.thinking);
    if let Some(fence) = layout.payload_fence() {
        claimed.extend([
            Span::new(fence.span.start, fence.body.start),
            Span::new(fence.body.end, fence.span.end),
        ]);
        describe_fence(text, fence, found);
    }
    describe_glued(layout, payload, found);
    describe_rivals(layout, payload, &mut claimed, found);
    claimed.sort();
    describe_prose(text, Span::new(start, payload.span.start.max(start)), &claimed, Kind::ProseBefore, found);
    describe_prose(text, Span::new(payload.span.end, text.len()), &claimed, Kind::ProseAfter, found);
}

fn think_block(layout: &Layout, block: Span) -> Finding {
    let first = layout.candidates.partition_point(|candidate| candidate.span.start < block.start);
    let drafts =
        layout.candidates[first..].iter().take_while(|candidate| block.covers(candidate.span)).count();
    let is_all =
        layout.payload().is_none() && skip_blank(layout.json_text(), block.end) == layout.json_text().len();
    let message = match drafts {
        _ if is_all => "the reply ends with its reasoning; no answer follows".into(),
        0 => "a reasoning block is part of the reply".into(),
        _ => format!(
            "a reasoning block holds {} that an extractor may take for the answer",
            counted(drafts, "draft")
        ),
    };
    let finding = Finding::new(Kind::ThinkBlock, block, message);
    if is_all {
        finding.with_next("Raise the token limit: the reasoning may have used it up.")
    } else {
        finding.with_fix([Edit::delete(block)])
    }
}

fn without_payload(layout: &Layout, found: &mut Collector) {
    if layout.tail.is_some() {
        return;
    }
    let text = layout.json_text();
    let start = layout
        .thinking
        .last()
        .filter(|block| block.start <= skip_blank(text, 0))
        .map_or(0, |block| block.end);
    let rest = Span::new(skip_blank(text, start), text.len()).trimmed(text);
    found.add_always(match layout.shape {
        Shape::Empty if text.is_empty() => {
            Finding::new(Kind::Empty, Span::at(0), "there are no bytes at all")
        }
        Shape::Empty => {
            Finding::new(Kind::Empty, Span::new(0, text.len()), "there is nothing but blank space")
        }
        Shape::UnclosedFence => {
            return layout.fences.last().into_iter().for_each(|fence| {
                found.add_always(Finding::new(
                    Kind::UnclosedFence,
                    fence.span,
                    "a fence opens and the text ends before any JSON",
                ));
            });
        }
        _ if starts_with_html(text) => {
            Finding::new(Kind::Html, rest, format!("this is an HTML page{}", page_title(text)))
        }
        _ if rest.is_empty() => return,
        _ => match layout.passed_over {
            Some((span, reason)) => {
                let message = format!("the text is not JSON: {} {}", quoted(span, text), reason.phrase());
                Finding::new(Kind::NoJson, span, message)
            }
            None => Finding::new(
                Kind::NoJson,
                rest,
                format!("there is no JSON in the text, which begins {}", quoted(rest, text)),
            ),
        },
    });
}

fn page_title(text: &[u8]) -> String {
    let title = memchr::memmem::find(text, b"<title>").and_then(|tag| {
        let start = tag + "<title>".len();
        Some(Span::sized(start, memchr::memchr(b'<', &text[start..])?).trimmed(text))
    });
    title.map_or_else(String::new, |title| format!(" titled {}", quoted(title, text)))
}

fn describe_fence(text: &[u8], fence: &Fence, found: &mut Collector) {
    let opener = Span::new(fence.span.start, fence.body.start).trimmed(text);
    let marks = String::from_utf8_lossy(Span::new(opener.start, fence.info.start).trimmed(text).of(text))
        .into_owned();
    let closer = fence.closer(text);
    let space = Span::new(opener.start + marks.len(), fence.info.start.max(opener.start + marks.len()));
    let is_spaced = !space.is_empty() && fence.info.of(text).eq_ignore_ascii_case(b"json");
    if is_spaced {
        let message =
            "a space stands between the fence's marks and `json`, so many extractors take that word along";
        let finding = Finding::new(Kind::MarkdownFence, Span::new(space.start, fence.info.end), message);
        found.add_always(
            finding
                .with_fix([Edit::delete(space)])
                .with_next("Allow spaces after the opening marks, or skip the fence's whole first line."),
        );
    }
    if !fence.closed {
        let (span, message, fix) = if closer.is_empty() {
            let newline = if fence.body.of(text).ends_with(b"\n") { "" } else { "\n" };
            (
                opener,
                "a Markdown fence opens here and never closes".into(),
                Edit::insert(fence.span.end, format!("{newline}{marks}")),
            )
        } else {
            (
                closer,
                format!(
                    "the closing fence has {} where {} opened it",
                    counted(closer.len(), "mark"),
                    marks.len()
                ),
                Edit::replace(closer, marks),
            )
        };
        found.add_always(Finding::new(Kind::UnclosedFence, span, message).with_fix([fix]));
    }
    if fence.closed || !closer.is_empty() {
        let form = if fence.standard { "" } else { " malformed" };
        let fix = [Span::new(fence.span.start, fence.body.start), closer].map(Edit::delete);
        let spaced = if is_spaced { ", with a space before `json`" } else { "" };
        found.add_always(
            Finding::new(
                Kind::MarkdownFence,
                opener,
                format!("a{form} Markdown fence wraps the JSON{spaced}"),
            )
            .with_fix(fix),
        );
    }
}

/// The values that follow the payload with nothing but whitespace or a comma between.
fn glued<'a>(layout: &'a Layout, payload: &'a Candidate) -> impl Iterator<Item = &'a Candidate> {
    let later = &layout.candidates[layout.candidates.partition_point(|other| other.span <= payload.span)..];
    later
        .iter()
        .scan(payload, |last, next| layout.adjoins(std::mem::replace(last, next), next).then_some(next))
}

/// Spare closing brackets or a comma right after the last glued value.
fn spare_marks(layout: &Layout, payload: &Candidate) -> Span {
    let text = layout.json_text();
    let end = glued(layout, payload).last().unwrap_or(payload).span.end;
    let start = skip_whitespace(text, end);
    let run =
        Span::sized(start, text[start..].iter().take_while(|byte| b"}], \t\r\n".contains(byte)).count());
    let marks = run.trimmed(text);
    // A comma that goes on into a sentence is prose.
    let ends_line =
        run.end == text.len() || text[marks.end..run.end].contains(&b'\n') || text[run.end] == b'`';
    if marks.is_empty() || (text[start] == b',' && !ends_line) { Span::at(end) } else { marks }
}

/// The end of the payload and of whatever is glued to it.
pub(super) fn glued_end(layout: &Layout, payload: &Candidate) -> usize {
    spare_marks(layout, payload).end
}

fn describe_glued(layout: &Layout, payload: &Candidate, found: &mut Collector) {
    let text = layout.json_text();
    let mut values = glued(layout, payload);
    if let Some(second) = values.next() {
        let total = 2 + values.count();
        let sort = if layout.are_equal(payload, second) { "second, equal" } else { "second" };
        let message = match total {
            2 => format!("a {sort} JSON value follows the first"),
            _ => format!("a {sort} JSON value follows the first; there are {} in a row", grouped(total)),
        };
        found.add_always(Finding::new(Kind::Concatenated, second.span, message));
    }
    let spare = spare_marks(layout, payload);
    let (kind, message) = match spare.of(text).first() {
        Some(b',') => (Kind::TrailingComma, "a comma follows the whole value"),
        Some(_) => (Kind::MismatchedBracket, "nothing opened this closing bracket"),
        None => return,
    };
    found.add_always(Finding::new(kind, spare, message).with_fix([Edit::delete(spare)]));
}

fn describe_rivals(layout: &Layout, payload: &Candidate, claimed: &mut Vec<Span>, found: &mut Collector) {
    let glued = claimed[0];
    let rivals: Vec<&Candidate> = layout
        .rivals()
        .filter(|rival| !glued.covers(rival.span) && rival.standing > Standing::Draft)
        .collect();
    let own_fence =
        |rival: &Candidate| layout.fences.get(rival.fence.filter(|_| rival.fence != payload.fence)?);
    claimed.extend(
        rivals
            .iter()
            .copied()
            .chain(layout.repeats())
            .map(|rival| own_fence(rival).map_or(rival.span, |fence| fence.span)),
    );
    if let Some(first) = rivals.first() {
        let message = format!(
            "the text holds {}, and this one could be meant too",
            counted(rivals.len() + 1, "candidate")
        );
        found.add_always(Finding::new(Kind::MultipleCandidates, first.span, message));
    } else if let Some(repeat) = layout.repeats().next() {
        let message = format!(
            "the same value stands {} times, and the copies are equal",
            grouped(1 + layout.repeats().count())
        );
        let finding = Finding::new(Kind::MultipleCandidates, repeat.span, message);
        found.add_always(finding.with_next("Take any one of them, as `fencescope extract` does."));
    }
}

/// Reports the tokens and the prose in the parts of `side` that nothing has claimed.
fn describe_prose(text: &[u8], side: Span, claimed: &[Span], kind: Kind, found: &mut Collector) {
    let (mut prose, mut hidden, mut colours) = (Vec::<Span>::new(), Vec::new(), Vec::new());
    let mut claims = claimed.iter().peekable();
    let (mut at, mut goes_on) = (side.start, false);
    while at < side.end {
        if let Some(claim) = claims.next_if(|claim| claim.start <= at) {
            (at, goes_on) = (at.max(claim.end), false);
            continue;
        }
        let free = &text[..claims.peek().map_or(side.end, |claim| claim.start.min(side.end))];
        let words = free[at..]
            .iter()
            .take_while(|&&byte| (0x20..0x7f).contains(&byte) && byte != b'<' && byte != b'[')
            .count();
        let piece = if words > 0 { Span::sized(at, words) } else { char_span(free, at) };
        at = if let Some(end) = special_token_end(free, at) {
            let token = Span::new(at, end);
            found.add(|| {
                Finding::new(
                    Kind::SpecialToken,
                    token,
                    format!("the chat template's token {} leaked into the text", quoted(token, text)),
                )
                .with_fix([Edit::delete(token)])
            });
            goes_on = false;
            end
        } else if let Some(end) = ansi::sequence_end(free, at) {
            colours.push(Span::new(at, end));
            end
        } else if char_at(free, at).is_some_and(visible::is_invisible) {
            match hidden.last_mut() {
                Some(Span { end, .. }) if *end == at => *end = piece.end,
                _ => hidden.push(piece),
            }
            piece.end
        } else {
            let shown = piece.trimmed(text);
            match prose.last_mut() {
                _ if shown.is_empty() => {}
                Some(last) if goes_on => last.end = shown.end,
                _ => prose.push(shown),
            }
            goes_on |= !shown.is_empty();
            piece.end
        };
    }
    if let Some(&first) = colours.first() {
        found.add_always(
            Finding::new(Kind::AnsiEscape, first, "a terminal escape sequence stands in the text")
                .with_fix(colours.into_iter().map(Edit::delete)),
        );
    }
    if let (Some(first), Some(last)) = (prose.first(), prose.last()) {
        let span = Span::new(first.start, last.end);
        let place = if kind == Kind::ProseBefore { "before" } else { "after" };
        let is_comment = prose.len() == 1
            && span.of(text).starts_with(b"/")
            && skip_comments(text, span.start) >= span.end;
        let (kind, message) = match kind {
            _ if is_comment => (Kind::Comment, format!("a comment comes {place} the JSON")),
            Kind::ProseBefore if starts_with_html(text) => (Kind::Html, "HTML markup wraps the JSON".into()),
            _ => (kind, format!("text comes {place} the JSON: {}", quoted(*first, text))),
        };
        return found.add_always(
            Finding::new(kind, span, message).with_fix(prose.into_iter().chain(hidden).map(Edit::delete)),
        );
    }
    for span in hidden {
        let message =
            || format!("an invisible {} stands beside the JSON", visible::name_at(text, span.start));
        found.add(|| Finding::new(Kind::InvisibleCharacter, span, message()).with_fix([Edit::delete(span)]));
    }
}

/// The end of the `//` and `/* */` comments that follow each other from `at`.
fn skip_comments(text: &[u8], mut at: usize) -> usize {
    loop {
        let closer: &[u8] = match text[at..] {
            [b'/', b'/', ..] => b"\n",
            [b'/', b'*', ..] => b"*/",
            _ => return at,
        };
        at = skip_whitespace(
            text,
            memchr::memmem::find(&text[at..], closer).map_or(text.len(), |end| at + end + closer.len()),
        );
    }
}
