//! Finds the consumer that printed an error, from a pasted line or a whole traceback.

use bstr::ByteSlice;
use memchr::{memchr, memchr_iter};
use serde::Serialize;

use super::text::{last_line, utf16_length};
use super::{Consumer, ConsumerInput, Extractor, Framework, Outcome, Parser};
use crate::error_text::{Complaint, ErrorText, Place, Unit};
use crate::json::string;
use crate::source::{BOM, Encoding, Span, View, ViewBuilder, decode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Closeness {
    /// A consumer says exactly that.
    Exact,
    /// A consumer stops at that position, in other words.
    Position,
    /// We model that message, and no consumer gives it: these are probably not the bytes that failed.
    None,
    /// A message that we do not model, or a part of one. It says nothing of these bytes.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct ErrorMatch {
    pub closeness: Closeness,
    /// The matching consumer's outcome, in the subject's offsets.
    pub outcome: Option<Outcome>,
    /// Set if the match needs the bytes to have been read in some way; completes "after …".
    pub preprocessing: Option<&'static str>,
    /// Other parsers that say exactly the same of the same bytes.
    pub ties: Vec<Parser>,
    /// Other consumers that say exactly the same, perhaps for other reasons.
    pub others: Vec<Outcome>,
}

impl ErrorMatch {
    pub fn without_consumer(closeness: Closeness) -> Self {
        Self { closeness, outcome: None, preprocessing: None, ties: Vec::new(), others: Vec::new() }
    }
}

/// Whether a program's output has the words of `error`.
pub fn says_error(output: &str, error: &ErrorText) -> bool {
    // An unknown error's words run to the end of their line, and may be a part of the output's.
    let words = collapsed(&error.message());
    let output = collapsed(output);
    let is_whole =
        |(at, _): (usize, &str)| !output[at + words.len()..].starts_with(|next: char| next.is_ascii_digit());
    !words.is_empty() && output.match_indices(&words).any(is_whole)
}

/// One consumer's rejection of one reading of the bytes.
struct Trial {
    outcome: Outcome,
    /// The length of the longest of its messages that was pasted.
    matched: Option<usize>,
    at_position: bool,
    preprocessing: Option<&'static str>,
}

/// Prefers `chosen`, and after it the simplest consumer.
pub fn match_error(input: &ConsumerInput, error: &ErrorText, chosen: Consumer) -> ErrorMatch {
    PastedError::new(error).matched_with(input, chosen)
}

fn best_match(input: &ConsumerInput, pasted: &PastedError, chosen: Consumer) -> ErrorMatch {
    let error = pasted.error;
    let mut trials: Vec<Trial> = try_all(input, pasted, chosen, |_| true).collect();
    for (preprocessing, view, applies) in preprocessings(input) {
        if trials.iter().any(|trial| trial.matched.is_some()) {
            break;
        }
        let reread = ConsumerInput::new(view.bytes().clone(), None);
        trials.extend(try_all(&reread, pasted, chosen, applies).map(|mut trial| {
            trial.outcome.span = trial.outcome.span.map(|span| view.to_raw(span).as_span());
            trial.outcome.stop = trial.outcome.stop.map(|stop| view.raw_offset(stop).0);
            Trial { preprocessing: Some(preprocessing), ..trial }
        }));
    }
    // A framework's message may hold a parser's, and pydantic's holds serde_json's: the longer wins.
    let longest =
        trials.iter().rev().filter(|trial| trial.matched.is_some()).max_by_key(|trial| trial.matched);
    let of_chosen = trials.iter().find(|trial| trial.outcome.consumer == chosen && trial.matched.is_some());
    // An extraction that we do not model can fail at its first character on any text that is not JSON.
    let may_be_extracted = error.stops_at_start() && !input.run(Consumer::DEFAULT).accepted;
    let (closeness, trial) = match (of_chosen.or(longest), trials.iter().find(|trial| trial.at_position)) {
        (Some(trial), _) => (Closeness::Exact, trial),
        (None, Some(trial)) => (Closeness::Position, trial),
        (None, None) if error.is_modelled_in_full() && !may_be_extracted => {
            return ErrorMatch::without_consumer(Closeness::None);
        }
        (None, None) => return ErrorMatch::without_consumer(Closeness::Unknown),
    };
    let ties = trials
        .iter()
        .filter(|other| other.matched.is_some() && other.matched == trial.matched && of_chosen.is_none());
    let others = ties.clone().filter(|other| other.outcome.consumer != trial.outcome.consumer);
    let ties = ties.filter_map(|other| match (trial.outcome.consumer, other.outcome.consumer) {
        (Consumer::Pipeline(extractor, parser), Consumer::Pipeline(same, other))
            if extractor == same && parser != other =>
        {
            Some(other)
        }
        _ => None,
    });
    ErrorMatch {
        closeness,
        outcome: Some(trial.outcome.clone()),
        preprocessing: trial.preprocessing,
        ties: ties.collect(),
        others: others.map(|other| other.outcome.clone()).collect(),
    }
}

/// Every consumer, simplest and newest first.
fn every_consumer() -> impl Iterator<Item = Consumer> {
    use Parser::*;
    let parsers = [Python313, Python311, Node26, Node20, Jq18, Jq16, Go, Serde, Pydantic, Strict];
    let pipelines = Extractor::ALL
        .into_iter()
        .flat_map(move |extractor| parsers.map(|parser| Consumer::Pipeline(extractor, parser)));
    pipelines.chain(Framework::ALL.map(Consumer::Framework))
}

fn try_all(
    input: &ConsumerInput,
    pasted: &PastedError,
    chosen: Consumer,
    applies: fn(Consumer) -> bool,
) -> impl Iterator<Item = Trial> {
    let others = every_consumer().filter(move |&consumer| consumer != chosen);
    [chosen].into_iter().chain(others).filter(move |&consumer| applies(consumer)).filter_map(
        move |consumer| {
            let (outcome, inner) = input.run_with_inner_message(consumer);
            // An extractor that finds nothing makes its parser say the same of any bytes.
            if outcome.span.is_none() && consumer != chosen && matches!(consumer, Consumer::Pipeline(..)) {
                return None;
            }
            let message = outcome.message.as_deref()?;
            let without_help = message.rsplit_once("\nFor troubleshooting").map(|(words, _)| words);
            let matched = [Some(message), without_help, inner.as_deref()]
                .into_iter()
                .flatten()
                .find(|words| pasted.says(words));
            let at_position = pasted.is_at_stop_of(&outcome, input.text());
            let matched = matched.map(str::len);
            (matched.is_some() || at_position).then_some(Trial {
                outcome,
                matched,
                at_position,
                preprocessing: None,
            })
        },
    )
}

fn is_python(consumer: Consumer) -> bool {
    matches!(
        consumer,
        Consumer::Framework(_)
            | Consumer::Pipeline(_, Parser::Python311 | Parser::Python313 | Parser::Pydantic)
    )
}

/// A way of reading the bytes, the text that it gives, and the consumers that may be behind it.
type Preprocessing = (&'static str, View, fn(Consumer) -> bool);

/// What programs do to a file on the way to their parser.
fn preprocessings(input: &ConsumerInput) -> Vec<Preprocessing> {
    let raw = View::raw(input.bytes().clone());
    let decoded = decode(&raw);
    let mut readings: Vec<Preprocessing> = Vec::new();
    if let Some(translated) = translate_newlines(&raw) {
        readings.push(("Python's open() has turned CRLF and CR into LF", translated, is_python));
    }
    if decoded.has_bom() || !matches!(decoded.encoding, Encoding::Utf8 | Encoding::InvalidUtf8) {
        let start = if decoded.has_bom() { BOM.len() } else { 0 };
        let body = decoded.view.slice(Span::new(start, decoded.view.len()));
        let translated = translate_newlines(&body);
        readings.push(("the text has been decoded and any BOM dropped", body, |_| true));
        let words = "the text has been decoded, any BOM dropped, and CRLF and CR turned into LF";
        readings.extend(translated.map(|view| (words, view, is_python as fn(Consumer) -> bool)));
    }
    let pieces = crate::shape::Markup::of(input.bytes()).map(|markup| markup.parsed_pieces(input.text()));
    for piece in pieces.into_iter().flatten() {
        readings.push(("a tool parser has taken off the markers", raw.slice(piece), |_| true));
    }
    readings
}

fn translate_newlines(view: &View) -> Option<View> {
    let text = view.text();
    memchr(b'\r', text)?;
    let mut builder = ViewBuilder::new(view);
    let mut copied = 0;
    for at in memchr_iter(b'\r', text) {
        builder.copy(Span::new(copied, at));
        copied = at + 1 + usize::from(text.get(at + 1) == Some(&b'\n'));
        builder.put(Span::new(at, copied), b"\n");
    }
    builder.copy(Span::new(copied, text.len()));
    Some(builder.finish())
}

/// An error, made ready to be held against many texts.
pub struct PastedError<'e> {
    error: &'e ErrorText,
    /// As pasted, and as if it came from inside a quoted string in a log; both with whitespace collapsed.
    forms: [String; 2],
    position: Option<Place>,
}

fn collapsed(text: &str) -> String {
    text.split_ascii_whitespace().collect::<Vec<_>>().join(" ")
}

impl<'e> PastedError<'e> {
    pub fn matched_with(&self, input: &ConsumerInput, chosen: Consumer) -> ErrorMatch {
        best_match(input, self, chosen)
    }

    pub fn new(error: &'e ErrorText) -> Self {
        let text = &*String::from_utf8_lossy(error.view.text());
        let unescaped = String::from_utf8_lossy(&string::decode(text.as_bytes())).replace("\\'", "'");
        let forms = [collapsed(text), collapsed(&unescaped)];
        // What an error quotes may name places of its own.
        let words = if error.place.is_some() { collapsed(&error.message()) } else { forms[0].clone() };
        Self { position: Place::last_in(words.as_bytes()), forms, error }
    }

    fn is_at_stop_of(&self, outcome: &Outcome, text: &[u8]) -> bool {
        let error = self.error;
        let is_foreign = error.dialect.is_some_and(|dialect| !dialect.is_modelled && dialect.name != "node");
        if !is_foreign {
            return self.position.is_some_and(|position| is_stop_of(position, outcome, text));
        }
        let (Consumer::Pipeline(_, Parser::Strict), Some(span), Some(stop), Some(place)) =
            (outcome.consumer, outcome.span, outcome.stop, error.place)
        else {
            return false;
        };
        let (text, stop) = (span.of(text), stop.saturating_sub(span.start));
        let is_cut = matches!(error.complaint, Complaint::Cut | Complaint::CutInString | Complaint::Empty);
        if is_cut != (stop >= text.len()) {
            return false;
        }
        // Ruby's json counts one line too few after the first.
        let lower = place.line_and_column.filter(|_| error.parser() == Some("ruby"));
        let lower = lower.map(|(line, column)| Place { line_and_column: Some((line + 1, column)), ..place });
        [Some(place), lower]
            .into_iter()
            .flatten()
            .filter_map(|place| place.byte_in(text))
            .any(|at| is_one_step(&text[at.min(stop)..at.max(stop).min(text.len())]))
    }

    fn says(&self, message: &str) -> bool {
        let first_line = collapsed(message.lines().next().unwrap_or_default());
        let message = collapsed(message);
        self.forms.iter().any(|form| {
            let (form, message) = (form.as_bytes(), message.as_bytes());
            form.find_iter(&first_line).any(|at| match form[at..].strip_prefix(message) {
                // Otherwise `column 1` would match `column 12`, and Node 20 the start of Node 26.
                Some(rest) => !rest.first().is_some_and(u8::is_ascii_digit) && !rest.starts_with(b" (line "),
                // Only the first lines of a longer message were pasted.
                None => message.starts_with(&form[at..]),
            })
        })
    }
}

/// Parsers differ by this much on where a fault is: a character, a bare word, or a comma and its spaces.
fn is_one_step(between: &[u8]) -> bool {
    let between = between.strip_prefix(b",").unwrap_or(between).trim_ascii();
    let marks = between.chars().filter(|mark| !mark.is_alphanumeric() && *mark != '_');
    between.len() <= 256 && marks.count() <= 1
}

/// Whether a consumer stops at `place`, which comes from [`Place::last_in`].
fn is_stop_of(place: Place, outcome: &Outcome, text: &[u8]) -> bool {
    let (Consumer::Pipeline(_, parser), Some(span), Some(stop)) =
        (outcome.consumer, outcome.span, outcome.stop)
    else {
        return false;
    };
    let before = Span::new(span.start, stop.max(span.start)).of(text);
    let printed = outcome.message.as_deref().and_then(|message| Place::last_in(message.as_bytes()));
    match place.offset {
        Some(offset) if place.unit == Unit::Utf16 => {
            matches!(parser, Parser::Node20 | Parser::Node26) && utf16_length(before) == offset
        }
        None if printed.is_none_or(|printed| printed.offset.is_some()) => {
            let (line, on_line) = last_line(before);
            place.line_and_column == Some((line, bytecount::num_chars(on_line) + 1))
        }
        _ => printed == Some(place),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `CLOSENESS CONSUMER STOP`
    fn found(text: &str, pasted: &str, chosen: &str) -> String {
        let input = ConsumerInput::new(text.to_owned().into(), None);
        let found = match_error(&input, &ErrorText::of(pasted), chosen.parse().unwrap());
        let outcome = found.outcome.map(|outcome| format!(" {} {}", outcome.consumer, outcome.stop.unwrap()));
        format!("{:?}{}", found.closeness, outcome.unwrap_or_default())
    }

    #[test]
    fn a_message_leads_to_its_consumer_and_byte() {
        let prose = "Sure: {\"é\": 1} see f.{x,y}";
        let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 9, in main\n\
                         json.decoder.JSONDecodeError: Extra data: line 1 column 10 (char 9)\n";
        let fenced = "```json\n{\"a\": 1, \"b\": 2}\n```";
        for (text, pasted, expected) in [
            (prose, traceback, "Exact braces+python3.13 16"),
            ("[1,]", "Expecting value: line 1 column 4 (char 3)", "Exact whole+python3.11 3"),
            ("{\r\n\"b\":?}", "Expecting value: line 2 column 5 (char 6)", "Exact whole+python3.13 7"),
            (
                "\u{feff}[1 2]",
                "Expecting ',' delimiter: line 1 column 4 (char 3)",
                "Exact outer-fence+python3.13 6",
            ),
            (
                "[1 2]",
                "SyntaxError: Expected ',' or ']' after array element in JSON at position 3",
                "Exact whole+node20 3",
            ),
            (
                "[1 2]",
                "Expected ',' or ']' after array element in JSON at position 3 (line 1 column 4)",
                "Exact whole+node26 3",
            ),
            (
                fenced,
                "SyntaxError: Unexpected token '`', \"```json\n{\"\"... is not valid JSON\n at x",
                "Exact whole+node26 0",
            ),
            (
                fenced,
                r#"{"err":"Unexpected token '`', \"```json\n{\"\"... is not valid JSON"}"#,
                "Exact whole+node26 0",
            ),
            (fenced, "SyntaxError: Unexpected token '`', \"```json", "Exact whole+node26 0"),
            (fenced, "decode: invalid character '`' looking for beginning of value", "Exact whole+go 0"),
            (fenced, "jq: parse error: Invalid numeric literal at line 2, column 0", "Exact whole+jq1.8 7"),
            (
                fenced,
                "  Invalid JSON: expected value at line 1 column 1 [type=json_invalid",
                "Exact whole+pydantic 0",
            ),
            (
                "No.",
                "OutputParserException: Invalid json output: No.\nFor troubleshooting, visit: x",
                "Exact langchain 0",
            ),
            ("[1,]", "Unexpected token ] in JSON at position 3", "Position whole+node26 3"),
            ("[1 2]", "Expecting , delimiter: line 1 column 4 (char 3)", "Position whole+python3.13 3"),
            ("[1,\n x]", "Unexpected character (x) at line 2, column 2", "Position whole+strict 5"),
            (fenced, "expected value at line 1 column 17", "None"),
            ("{}", "Expecting value: line 1 column 1 (char 0)", "None"),
            ("[1 2]", "", "Unknown"),
            ("[1 2]", "Expecting ',' delimiter", "Unknown"),
        ] {
            assert_eq!(found(text, pasted, "strict"), expected, "{pasted}");
        }
        assert_eq!(
            found(prose, traceback, "fence-or-braces+python3.11"),
            "Exact fence-or-braces+python3.11 16"
        );
    }
}
