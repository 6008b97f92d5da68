//! The errors that wrap a parser's, and the copies of the reply that errors quote.

use bstr::ByteSlice;

use super::Complaint::{self, *};
use super::{stack, template};
use crate::source::{Span, View};
use crate::transcript::{Quoted, pydantic_gap};

/// A framework, its words, and what they prove where no parser's message is beside them. The first row
/// that fits names the framework, and the first with a complaint gives that.
#[rustfmt::skip]
pub const FRAMEWORKS: &[(&str, &str, Option<Complaint>)] = &[
    ("CrewAI", "Failed to convert text into a Pydantic model", None),
    ("CrewAI", "Failed to parse tool arguments as JSON", Some(Syntax)),
    ("CrewAI", "the Action Input is not a valid key, value dictionary", Some(Syntax)),
    ("instructor", "The output is incomplete due to a max_tokens length limit", Some(TokenLimit)),
    ("instructor", "InstructorRetryException", None),
    ("instructor", "<failed_attempts>", None),
    ("LangChain", "Invalid json output:", Some(Syntax)),
    ("LangChain", "Failed to parse %_ from completion", None),
    ("LangChain", "are not valid JSON. Received JSONDecodeError", Some(Syntax)),
    ("LangChain", "OutputParserException", None),
    ("LangChain4j", "OutputParsingException: Failed to parse", Some(NoPayload)),
    ("OpenAI's SDK", "Could not parse response content as the length limit was reached", Some(TokenLimit)),
    ("Vercel's AI SDK", "No object generated: the model did not return a response", Some(Empty)),
    ("Vercel's AI SDK", "No object generated: response did not match schema", Some(Contract)),
    ("Vercel's AI SDK", "No object generated: could not parse the response", Some(Syntax)),
    ("Vercel's AI SDK", "JSON parsing failed: Text:", Some(Syntax)),
    ("Vercel's AI SDK", "Type validation failed: Value:", Some(Contract)),
    ("MCP", "MCP error -32602", Some(Contract)),
    ("MCP", "Error executing tool %_: ", None),
    ("DSPy", "Adapter %_ failed to parse the LM response", Some(NoPayload)),
    ("Groq", "json_validate_failed", Some(NoPayload)),
    ("Groq", "tool_use_failed", Some(NoPayload)),
    ("Ollama", "error parsing tool call: raw=", Some(Syntax)),
    ("Ollama", "tool call parsing failed", Some(Syntax)),
    ("Spring AI", "Could not parse the given text to the desired target type", None),
    ("LlamaIndex", "Could not extract json string from output", Some(NoPayload)),
    ("smolagents", "The model output does not contain any JSON blob", Some(NoPayload)),
    ("smolagents", "The JSON blob you used is invalid", Some(Syntax)),
];

/// A reply, or its beginning, as an error quotes it.
#[derive(Clone, Debug)]
pub struct Quotation {
    pub view: View,
    /// With the words that introduce it, in the error's text.
    pub(super) span: Span,
    /// Where the rest was left out, in the error's text.
    pub(super) clip: Option<Span>,
    /// The end of a reply whose middle was left out.
    pub tail: Option<String>,
}

enum Form {
    /// As it is, up to one of these words, which say whether it is whole. `""` is the end of the error.
    Verbatim(&'static [(&'static str, bool)]),
    /// As a string literal, if the error has these words too.
    Literal(&'static str),
}
use Form::*;

const HELP: (&str, bool) = ("\nFor troubleshooting, visit", true);
const VERCEL: Form = Verbatim(&[(".\nError message:", true)]);
const JACKSON: Form = Verbatim(&[("\"; line: ", true), ("\"[truncated ", false)]);
const RUBY: &str = "unexpected token at '";

#[rustfmt::skip]
const QUOTATIONS: &[(&str, Form)] = &[
    ("Invalid json output:", Verbatim(&[HELP, ("", true)])),
    ("Failed to parse %_ from completion ", Verbatim(&[(". Got: ", true)])),
    ("Function %_ arguments:\n\n", Verbatim(&[("\n\nare not valid JSON", true)])),
    ("OutputParsingException: Failed to parse \"", Verbatim(&[("\" (base64: ", true), ("\" into ", true)])),
    ("JSON parsing failed: Text: ", VERCEL),
    ("Type validation failed: Value: ", VERCEL),
    (" text: ", Literal("No object generated")),
    ("LM Response: ", Verbatim(&[(" \n\nExpected to find output", true), ("\n\nExpected to find output", true)])),
    ("failed_generation%_: ", Literal("")),
    ("error parsing tool call: raw='", Verbatim(&[("', err=", true)])),
    (" content=", Literal("tool call parsing failed")),
    ("desired target type: \"", Verbatim(&[("\" into ", true)])),
    ("desired target type:", Verbatim(&[(" into org.", true), (" into class ", true), (" into java.", true)])),
    ("Could not extract json string from output: ", Verbatim(&[("", true)])),
    ("JSON blob was: ", Verbatim(&[(", decoding failed on", true)])),
    ("json_invalid, input_value=", Literal("")),
    ("[Source: (String)\"", JACKSON),
    ("[Source: (byte[])\"", JACKSON),
    ("Unexpected token '%c', \"", Verbatim(&[("\" is not valid JSON", true), ("\"... is not valid JSON", false)])),
    (RUBY, Verbatim(&[("' (JSON::ParserError)", true), ("'\n", true)])),
];

/// In text order, without those that lie inside another.
pub fn quotations(view: &View) -> Vec<Quotation> {
    let text = view.text();
    let mut all = Vec::new();
    for (opening, form) in QUOTATIONS {
        let is_said = |at: usize| !stack::is_source_code(text, at) && !stack::is_in_repr(text, at);
        for hit in template::hits(text, opening).filter(|hit| is_said(hit.span.start)) {
            let quotation = match form {
                Verbatim(closers) => Some(verbatim(view, hit.span, closers)),
                Literal(beside) => text.contains_str(beside).then(|| literal(view, hit.span)).flatten(),
            };
            all.extend(quotation.and_then(|found| match *opening {
                RUBY => of_ruby(found),
                // The row above it reads the newer spelling, which has quotes.
                "desired target type:" if text[hit.span.end..].starts_with(b" \"") => None,
                // Groq leaves the field empty when it has nothing to show.
                _ if opening.starts_with("failed_generation") && found.view.len() == 0 => None,
                _ => Some(found),
            }));
        }
    }
    all.sort_by_key(|quotation| quotation.span.start);
    all.dedup_by(|inner, outer| outer.span.contains(inner.span.start));
    all
}

/// Ruby quotes from the value that failed, which is the reply's start only if it is a container.
/// Since json 2.7 it stops, without a mark, after 32 bytes.
fn of_ruby(quotation: Quotation) -> Option<Quotation> {
    let clip = (29..=32).contains(&quotation.view.len()).then_some(Span::at(quotation.span.end));
    matches!(quotation.view.text(), [b'{' | b'[', ..] | [b'`', b'`', b'`', b'a'..=b'z', ..])
        .then(|| Quotation { clip: quotation.clip.or(clip), ..quotation })
}

fn verbatim(view: &View, opening: Span, closers: &[(&str, bool)]) -> Quotation {
    let text = view.text();
    let has_space = text[..opening.end].ends_with(b":") && text[opening.end..].starts_with(b" ");
    let start = opening.end + usize::from(has_space);
    let rest = &text[start..];
    // Between single quotes that nothing escapes, only the last closing words are sure to be the error's.
    let own = || {
        let next = rest.find(opening.of(text)).into_iter().chain(stack::next_start(rest)).min();
        &rest[..next.unwrap_or(rest.len())]
    };
    let find =
        |words: &str| if text[..start].ends_with(b"'") { own().rfind(words) } else { rest.find(words) };
    let closed = closers.iter().filter(|(words, _)| !words.is_empty()).filter_map(|&(words, is_whole)| {
        let at_end = || rest.strip_suffix(words.trim_end().as_bytes()).map(<[u8]>::len);
        Some((at_end().filter(|_| words == "'\n").or_else(|| find(words))?, is_whole))
    });
    let (length, is_whole) = closed.min().unwrap_or_else(|| {
        let length = rest[..stack::next_start(rest).unwrap_or(rest.len())].trim_ascii_end().len();
        (length, closers.contains(&("", true)))
    });
    let end = start + length;
    Quotation {
        view: view.slice(Span::new(start, end)),
        span: Span::new(opening.end, end),
        clip: (!is_whole).then_some(Span::at(end)),
        tail: None,
    }
}

fn literal(view: &View, opening: Span) -> Option<Quotation> {
    let (text, start) = (view.text(), opening.end);
    let mut quoted = Quoted::at(text, start)?;
    let mut tail = None;
    if let Some((mark, end)) = pydantic_gap(text, start) {
        quoted.clip_at(mark);
        quoted.end = end;
        tail = Some(text[mark.end..end - 1].to_str_lossy().into_owned());
    }
    let clip = quoted.clip.or((!quoted.closed).then_some(Span::at(quoted.end)));
    Some(Quotation { view: quoted.decode(view), span: Span::new(start, quoted.end), clip, tail })
}
