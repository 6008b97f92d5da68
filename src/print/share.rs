//! A shared failure as text, as Markdown and as JSON. All three are made from one list of sections.

use std::io;

use bstr::ByteSlice;
use serde::Serialize;

use super::{Out, Tone};
use crate::consumer::Consumer;
use crate::explain::Step;
use crate::finding::Kind;
use crate::report::{Answer, Severity};
use crate::share::{ContractForm, Share, SharedText};
use crate::source::{Side, View, counted, decode, visible};

/// A parser's message is cut to this many characters.
const MESSAGE_LENGTH: usize = 600;

/// All of its text is safe to print.
pub struct Section {
    pub label: String,
    pub lines: Vec<String>,
    pub style: SectionStyle,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SectionStyle {
    Sentence,
    /// Shown exactly as it is.
    Verbatim,
    Shell,
}

/// Its lines, with a glyph for each byte that could not be seen.
fn spelled_out(bytes: &bytes::Bytes) -> Vec<String> {
    let decoded = decode(&View::raw(bytes.clone()));
    let text = if decoded.encoding.is_utf16() { decoded.view.text() } else { bytes };
    let body = text.trim_end_with(|last| last == ' ');
    let mut lines: Vec<String> = body.lines_with_terminator().map(visible::line).collect();
    match (lines.last_mut().filter(|_| !body.ends_with(b"\n")), "‹SP›".repeat(text.len() - body.len())) {
        (Some(last), spaces) => *last += &spaces,
        (None, spaces) => lines.extend((!spaces.is_empty()).then_some(spaces)),
    }
    if lines.is_empty() { vec!["‹empty›".into()] } else { lines }
}

fn size_words(text: &SharedText) -> String {
    let encoding = decode(&View::raw(text.bytes.clone())).encoding;
    let size = counted(text.bytes.len(), "byte");
    if encoding.is_utf16() { format!("{size} of {}", encoding.label()) } else { size }
}

/// The headline: what was made, and whether anything of the original is in it.
pub fn answer(share: &Share) -> Answer {
    let sizes: Vec<String> = share.texts.iter().map(size_words).collect();
    let made = match (&sizes[..], &share.texts[0].fault) {
        ([a, b], _) if share.keeps_only_failures() => {
            format!("Two texts of {a} and {b} fail or pass as the two files do.")
        }
        ([a, b], _) => format!("Two texts of {a} and {b} differ in the same way."),
        (_, Some(fault)) if fault.is_of_contract => {
            format!("A text of {} breaks the contract in the same way.", sizes.concat())
        }
        (_, Some(fault)) if fault.kind == Kind::ApiError.name() => {
            format!("A text of {} holds an API's error in the same way.", sizes.concat())
        }
        _ => format!("A text of {} fails in the same way for {}.", sizes.concat(), share.consumer_name()),
    };
    match share.kept.len() {
        0 => Answer::new(Severity::Fine, format!("{made} No word of yours is in it."), None),
        count => {
            let sentence = format!("{made} {} of the original had to stay.", counted(count, "piece"));
            Answer::new(Severity::Wary, sentence, Some("Read what was kept before you pass it on."))
        }
    }
}

pub fn sections(share: &Share) -> Vec<Section> {
    use SectionStyle::*;
    let mut sections = Vec::new();
    let mut add = |label: &str, style, lines| sections.push(Section { label: label.into(), lines, style });
    if let Some(difference) = &share.difference {
        add("Difference", Sentence, vec![difference.text().to_string()]);
    }
    for (text, side) in share.texts.iter().zip(Side::BOTH) {
        let of = |label: &str| if share.texts.len() == 1 { label.into() } else { format!("{label} {side}") };
        if let Some(fault) = &text.fault {
            add(&of("Cause"), Sentence, vec![format!("{}: {}", fault.kind, fault.description)]);
        }
        add(&format!("{}, {}", of("Text"), size_words(text)), Verbatim, spelled_out(&text.bytes));
        let Some(fault) = &text.fault else { continue };
        let speaker = match &share.contract {
            Some((ContractForm::Keys, _)) if fault.is_of_contract => "the check of the keys",
            _ if fault.is_of_contract => "the schema",
            _ => share.consumer_name(),
        };
        let label = format!("{} of {speaker}", of("Message"));
        match &fault.message {
            Some(message) => {
                let lines = message.lines().map(|line| visible::excerpt(line.as_bytes(), MESSAGE_LENGTH));
                add(&label, Verbatim, lines.collect());
            }
            None if share.is_user_parser => {
                add(&label, Sentence, vec!["left out, since it may name your files or fields".into()])
            }
            None => {}
        }
    }
    if let Some((form, contract)) = &share.contract {
        add(if *form == ContractForm::Keys { "Keys" } else { "Schema" }, Verbatim, spelled_out(contract));
    }
    let is_bare_printf = share.is_user_parser && share.texts.len() == 1;
    add(if is_bare_printf { "Pipe this into the parser" } else { "Reproduce" }, Shell, vec![share.command()]);
    match kept(share) {
        kept if kept.is_empty() => add("Kept", Sentence, vec!["only punctuation and white space".into()]),
        kept => add("Kept from the original", Verbatim, vec![kept.join(" ")]),
    }
    share.limits.iter().for_each(|limit| add("Note", Sentence, vec![limit.clone()]));
    sections
}

fn kept(share: &Share) -> Vec<String> {
    share.kept.iter().map(|word| visible::line(word)).collect()
}

pub fn report(out: &mut Out, share: &Share) -> io::Result<()> {
    super::inspect::answer(out, &answer(share))?;
    out.line("")?;
    for Section { label, lines, style } in sections(share) {
        let label = out.paint(Tone::Strong, format!("{label}:"));
        let gap = if style == SectionStyle::Sentence { " " } else { "\n  " };
        out.line(format!("{label}{gap}{}", lines.join(gap)))?;
    }
    Ok(())
}

/// No character of a sentence is left to mean markup, a mention or a link.
fn escaped(sentence: &str) -> String {
    let escape =
        |character| r"\`*_[]<>&|~#@$".contains(character).then_some('\\').into_iter().chain([character]);
    sentence.chars().flat_map(escape).collect()
}

/// The same, but what the sentence quotes in backticks becomes code, unless a backtick may be quoted itself.
fn with_code_spans(sentence: &str) -> String {
    let pieces: Vec<&str> = sentence.split('`').collect();
    if pieces.len().is_multiple_of(2) || sentence.contains("``") {
        return escaped(sentence);
    }
    let piece =
        |(index, piece): (usize, &str)| if index % 2 == 0 { escaped(piece) } else { format!("`{piece}`") };
    pieces.into_iter().enumerate().map(piece).collect()
}

pub fn markdown(share: &Share) -> String {
    let section = |Section { label, lines, style }: Section| {
        let (label, text) = (escaped(&label), lines.join("\n"));
        let longest_run = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        match style {
            SectionStyle::Sentence => format!("**{label}:** {}\n\n", with_code_spans(&text)),
            SectionStyle::Verbatim => format!("**{label}:**\n\n{fence}text\n{text}\n{fence}\n\n"),
            SectionStyle::Shell => format!("**{label}:**\n\n{fence}sh\n{text}\n{fence}\n\n"),
        }
    };
    let sections: String = sections(share).into_iter().map(section).collect();
    format!(
        "{sections}Reduced by fencescope {}, which replaced the other words.\n",
        env!("CARGO_PKG_VERSION")
    )
}

#[derive(Serialize)]
pub struct ShareJson<'a> {
    answer: AnswerJson,
    shared: bool,
    consumer: Option<String>,
    texts: Vec<TextJson<'a>>,
    chain: Option<ChainJson<'a>>,
    schema: Option<String>,
    keys: Option<String>,
    command: Option<String>,
    kept: Vec<String>,
    limits: &'a [String],
}

#[derive(Serialize)]
struct AnswerJson {
    text: String,
    next: Option<String>,
}

#[derive(Serialize)]
struct TextJson<'a> {
    /// `None` unless it is UTF-8.
    text: Option<&'a str>,
    hex: String,
    bytes: usize,
    cause: Option<&'static str>,
    message: Option<&'a str>,
}

#[derive(Serialize)]
struct ChainJson<'a> {
    from: Side,
    steps: &'a [Step],
}

impl<'a> ShareJson<'a> {
    /// `Err` is the sentence that says why there is nothing to share.
    pub fn of(share: Result<&'a Share, String>) -> Self {
        let answer = share.clone().map_or_else(|why| Answer::new(Severity::Fine, why, None), answer);
        let share = share.ok();
        let contract = |is_keys: bool| {
            let (form, text) = share?.contract.as_ref()?;
            ((*form == ContractForm::Keys) == is_keys).then(|| text.to_str_lossy().into_owned())
        };
        let text = |SharedText { bytes, fault }: &'a SharedText| TextJson {
            text: bytes.to_str().ok(),
            hex: data_encoding::HEXLOWER.encode(bytes),
            bytes: bytes.len(),
            cause: fault.as_ref().map(|fault| fault.kind),
            message: fault.as_ref().and_then(|fault| fault.message.as_deref()),
        };
        let chain = share.and_then(|share| share.chain.as_ref());
        Self {
            answer: AnswerJson {
                text: answer.text().to_string(),
                next: answer.next.map(|next| next.to_string()),
            },
            shared: share.is_some(),
            consumer: share.map(|share| {
                if share.is_user_parser {
                    "run".into()
                } else {
                    share.consumer.unwrap_or(Consumer::DEFAULT).to_string()
                }
            }),
            texts: share.iter().flat_map(|share| &share.texts).map(text).collect(),
            chain: chain.map(|chain| ChainJson { from: chain.from, steps: &chain.steps }),
            schema: contract(false),
            keys: contract(true),
            command: share.map(Share::command),
            kept: share.map(kept).unwrap_or_default(),
            limits: share.map_or(&[], |share| &share.limits),
        }
    }
}
