//! From a complaint, and the little that its message adds, to the likely causes in order.

use bstr::ByteSlice;

use super::Complaint::{self, *};

#[derive(Debug, PartialEq, Eq)]
pub struct Cause {
    /// The kind of finding that the bytes would show, or `schema` or `consumer`.
    pub kind: &'static str,
    pub name: &'static str,
    /// What tells it from the others.
    pub sign: &'static str,
    pub next: &'static str,
}

impl Cause {
    /// The parser was given None, null or undefined.
    pub fn is_absent_text(&self) -> bool {
        self == NOTHING
    }
}

macro_rules! causes {
    ($($constant:ident $kind:literal $name:literal $sign:literal $next:literal)*) => {
        $(pub(super) const $constant: &Cause = &Cause { kind: $kind, name: $name, sign: $sign, next: $next };)*
    };
}

causes! {
    EMPTY "empty" "an empty reply or body" "its length is 0"
        "Log the HTTP status, the stop reason and any tool calls, and check for an empty text before parsing."
    FENCE "markdown-fence" "a Markdown fence" "the text has ``` around the JSON"
        "Take the fence's body before parsing, or turn on the API's JSON mode."
    BEFORE "prose-before" "prose before the JSON" "it opens with a sentence, and a { comes later"
        "Extract the payload before parsing, or turn on the API's JSON mode."
    PLAIN "no-json" "plain words in place of JSON" "it has no {: an error, a log line or a chat answer"
        "Check the HTTP status, and read the text before parsing it."
    HTML "html" "an HTML page" "it opens with <!DOCTYPE or <html, and the status is seldom 200"
        "Check the URL, the HTTP status and any proxy; the model did not write this."
    NOT_FOUND "no-json" "the body \"404 page not found\", whose 404 reads as a number" "the HTTP status is 404"
        "Check the URL's path, often a missing or doubled /v1, and the status before parsing."
    THINK "think-block" "a reasoning block" "it opens with <think>"
        "Turn on the server's reasoning parser, or remove the block before parsing."
    TOKEN "special-token" "a chat template's token or tag" "something like <|im_end|> or <tool_call> is in the text"
        "Check the server's chat template, stop tokens and tool-call parser."
    EVENTS "stream-framing" "a stream's framing, parsed as JSON" "it opens with data:, a colon or [DONE]"
        "Read the response as server-sent events and skip comments and [DONE], or turn streaming off."
    SPLIT "stream-framing" "a stream's event that was split or glued on the way" "the text is half an event, or has data: in its middle"
        "Buffer what is read until the blank line that ends an event, and check any proxy; the model did not write this."
    AFTER "prose-after" "prose after the JSON" "a sentence starts at that position"
        "Stop parsing where the value ends, or turn on the API's JSON mode."
    GLUED "concatenated" "several values in a row" "another { starts there: a stream's lines, parallel calls or a retry"
        "Parse a stream line by line, and keep the arguments of each tool call apart."
    STRAY "stray-brace" "a brace in the prose that stretched the extraction" "your code takes the first { to the last }"
        "Let the parser find where the value ends."
    BRACKET "mismatched-bracket" "a bracket too many or too few" "the brackets before that position do not pair up"
        "Turn on the API's structured output, or ask again."
    CUT "truncated" "a text that was cut short" "the position is its end; a stop reason of length means the token limit"
        "Check the stop reason, and that the whole stream was read before parsing."
    LIMIT "truncated" "a reply cut by the token limit" "the stop reason is length"
        "Raise the token limit or ask for less; reasoning and a reply that loops use it up too."
    UNCLOSED "unclosed-string" "a closing quote that is missing" "the text goes on to its last brace"
        "Turn on the API's structured output, or ask again."
    INNER_FENCE "fence-in-string" "an extraction that stopped at ``` inside a string" "the reply is whole, and has code in a value"
        "Let the parser find where the value ends, not the next backticks."
    QUOTE "unescaped-quote" "an unescaped quote inside a string" "a \" stands just before that position, in mid-sentence"
        "Turn on the API's structured output; if your code builds this JSON, use a serialiser."
    NO_COMMA "missing-comma" "a missing comma" "the next key or item starts at that position"
        "Turn on the API's structured output, or mend it with `fencescope repair`."
    LAST_COMMA "trailing-comma" "a trailing comma" "a comma stands before the closing bracket"
        "Turn on the API's JSON mode, or mend it with `fencescope repair`."
    SINGLE "single-quotes" "single quotes, as in a Python dict" "a ' stands at that position"
        "If your code printed it, use json.dumps and not str; else turn on the API's JSON mode."
    SMART "smart-quotes" "curly quotes" "a “ or ” stands at that position"
        "Turn on the API's JSON mode, and keep the text out of editors and chat apps."
    BARE_KEY "unquoted-key" "a key without quotes" "a bare name stands before a colon"
        "Turn on the API's JSON mode, and check whether a shell removed the quotes."
    DOUBLED "doubled-braces" "doubled braces" "it opens with {{"
        "Check the prompt's template: its escaped braces reached the model."
    COMMENT "comment" "a comment" "//, /* or # stands at that position"
        "Take comments out of the prompt's example, or mend it with `fencescope repair`."
    PYTHON "python-literal" "Python's True, False or None" "that word stands at the position"
        "If your code printed it, use json.dumps and not str; else turn on the API's JSON mode."
    NAN "non-finite-number" "NaN or Infinity" "that word stands at the position"
        "Have the writer send null; in Python, pass allow_nan=False."
    DOTS "ellipsis" "an ellipsis in place of items" "... stands at that position"
        "Take any ... out of the prompt's example, and ask again."
    NUMBER "bad-number" "a number that JSON does not allow" "it has a leading zero, a unit, a sum or a separator"
        "Turn on the API's structured output, or ask for that field as a string."
    BARE "syntax" "a bare word or a missing value" "no quoted string or number stands at that position"
        "Turn on the API's structured output, or ask again."
    NEWLINE "control-character" "a raw line break or tab inside a string" "the string goes on in the next line"
        "Turn on the API's JSON mode, and check that no echo or second decoding expanded \\n."
    ESCAPE "invalid-escape" "a backslash that starts no escape" "a path, a regex, LaTeX, \\' or \\_ stands there"
        "Turn on the API's JSON mode, or mend it with `fencescope repair`."
    ESCAPED "double-encoded" "JSON that was escaped once too often" "it has \\\" or \\n outside any string"
        "Find the second json.dumps, str or JSON.stringify."
    HALF "lone-surrogate" "half of an escaped emoji" "a \\ud83d or its like stands alone"
        "Find what cut the string between the two halves."
    BOM "bom" "a byte order mark" "the first bytes are EF BB BF"
        "Save the file without one, or read it as utf-8-sig."
    BYTES "invalid-utf8" "bytes that are not UTF-8" "it is compressed, in another encoding or cut inside a character"
        "Decompress and decode the whole body before parsing."
    COLOUR "ansi-escape" "a terminal's colour codes" "it has ESC [ in it"
        "Turn colour off in the program that printed it."
    WIDE "lookalike-character" "full-width punctuation" "， or ： stands in place of the ASCII mark"
        "Turn on the API's JSON mode, or mend it with `fencescope repair`."
    ZEROS "invisible-character" "NUL bytes" "a file was left half written, or is UTF-16"
        "Find what wrote or decoded those bytes; a model seldom does."
    OBJECT "consumer" "an object from your own code" "no JSON could give that value"
        "Look at the call in the traceback, and at the libraries' versions; no reply is at fault."
    DEEP "consumer" "nesting past the parser's limit" "the reply repeats an opening bracket"
        "Check whether the model looped; else raise the parser's limit."
    NOTHING "empty" "an empty field, such as the content of a reply that only calls a tool" "it is None, null or undefined"
        "Check for tool calls and refusals before parsing, and that the field's name is right."
    PARSED "consumer" "a value that was already parsed" "it is an object or a list, not a string"
        "Use the value as it is; parse only if it is a string."
    FIELDS "schema" "fields that differ from the schema" "the names above are missing or hold something else"
        "Send the schema as the API's structured output, or loosen those fields."
    NESTED "wrong-nesting" "an answer at the wrong depth" "the fields sit under properties, a class's name or a list"
        "Send the schema as the API's structured output, not in the prompt, or unwrap that level."
    ECHOED "wrong-nesting" "the schema itself, sent back in place of an answer" "the reply has a $schema key"
        "Send the schema as the API's structured output, or put an example answer in the prompt in its place."
    STRINGIFIED "stringified-value" "an array or object sent as a string" "the field's value is JSON in quotes"
        "Parse that field before validating, or turn on strict tool calls."
    COMPLETED "truncated" "a cut reply that LangChain silently completed" "the missing fields are the last, and the stop reason is length"
        "Check the stop reason, and raise the token limit."
}

/// Where the parser stopped.
#[derive(Clone, Copy)]
enum At {
    Anywhere,
    /// At the first character, unless the message does not say.
    MaybeStart,
    Offsets(usize, usize),
}
use At::*;

const OUTSIDE_STRINGS: &[Complaint] = &[Value, Key, Colon, Comma, Trailing, Syntax];
const ANY_VALUE: &[Complaint] = &[Value, Syntax];
/// Stands for anything that the message names, in a list of what was found.
const NAMED: &[&str] = &[""];

/// The complaints, the place, how what was found may begin (if that matters), and the causes. With a `$`
/// at its end, a beginning is all that was found.
type Rule = (&'static [Complaint], At, &'static [&'static str], &'static [&'static Cause]);

/// The first rule that fits is the answer.
#[rustfmt::skip]
const RULES: &[Rule] = &[
    (&[Trailing], MaybeStart, &["p"], &[NOT_FOUND, AFTER]),
    (&[Trailing, Syntax], Offsets(4, 4), &["p"], &[NOT_FOUND]),
    (ANY_VALUE, Anywhere, &["404 page"], &[NOT_FOUND]),
    (&[Trailing], Anywhere, &["{", "["], &[GLUED]),
    (&[Trailing], Offsets(4, 4), &[], &[NOT_FOUND, PLAIN, BEFORE]),
    (&[Trailing], Offsets(2, 2), &[], &[GLUED, BEFORE, PLAIN]),
    (&[Trailing], Offsets(1, 3), &[], &[BEFORE, PLAIN]),
    (&[Trailing], Anywhere, &["}", "]"], &[BRACKET, QUOTE]),
    (&[Trailing], Anywhere, &[",", ":"], &[BRACKET, GLUED]),
    (&[Trailing], Anywhere, &["<"], &[TOKEN, AFTER]),
    (OUTSIDE_STRINGS, Anywhere, &["\u{feff}", "\\ufeff"], &[BOM]),
    // A byte order mark and full-width punctuation share their first byte.
    (ANY_VALUE, MaybeStart, &["ï", "0xEF"], &[BOM, WIDE]),
    (&[Value, Key, Colon, Comma, Syntax], Anywhere, &["ï", "0xEF"], &[WIDE, QUOTE]),
    (OUTSIDE_STRINGS, Anywhere, &["\x1b", "\\x1b", "0x1B"], &[COLOUR]),
    (ANY_VALUE, MaybeStart, &["\x1f", "\\x1f", "0x1F", "\u{fffd}", "ÿ"], &[BYTES]),
    (OUTSIDE_STRINGS, Anywhere, &["\0", "\\x00", "0x00"], &[ZEROS]),
    (&[Value, Syntax, Trailing], MaybeStart, &["`"], &[FENCE]),
    (&[Trailing], Anywhere, &["`"], &[FENCE, AFTER]),
    (&[Trailing], Anywhere, NAMED, &[AFTER, STRAY]),
    (&[Trailing], Anywhere, &[], &[AFTER, GLUED, BRACKET, TOKEN, STRAY]),

    (ANY_VALUE, MaybeStart, &["<think", "<reason"], &[THINK]),
    (ANY_VALUE, MaybeStart, &["<!", "<html", "<HTML", "<head", "<body", "<?xml", "<h1", "<br"], &[HTML]),
    (ANY_VALUE, MaybeStart, &["<|", "<tool", "<function"], &[TOKEN]),
    (ANY_VALUE, MaybeStart, &["<"], &[HTML, THINK, TOKEN]),
    (ANY_VALUE, Anywhere, &["data:", "event:", "DONE]", "DONE$", "[DONE"], &[EVENTS]),
    (ANY_VALUE, Anywhere, &["data$", "event$"], &[EVENTS, PLAIN, BEFORE]),
    (ANY_VALUE, MaybeStart, &["d$", ":"], &[EVENTS, PLAIN, BEFORE, BARE]),
    (&[Syntax], Offsets(0, 0), &["u"], &[NOTHING, PLAIN]),
    (&[Syntax], Offsets(1, 1), &["o"], &[PARSED, PLAIN]),
    // At the start, these are more often a sentence's first word or a heading.
    (ANY_VALUE, Offsets(0, 0), &["True", "False", "None"], &[BEFORE, PLAIN, PYTHON]),
    (ANY_VALUE, Offsets(0, 0), &["Infinity ", "#"], &[BEFORE, PLAIN]),
    (ANY_VALUE, MaybeStart, &["True", "False", "None"], &[PYTHON, BEFORE, PLAIN]),
    (ANY_VALUE, Anywhere, &["NaN", "Infinity", "-Inf"], &[NAN]),
    (ANY_VALUE, Anywhere, &["True", "False", "None"], &[PYTHON]),
    (&[Value, Key, Syntax], Anywhere, &["'", "\\'"], &[SINGLE]),
    (&[Value, Key, Syntax], Anywhere, &["“", "”", "‘", "â", "0xE2"], &[SMART, DOTS]),
    (OUTSIDE_STRINGS, Anywhere, &["，", "：", "｛"], &[WIDE]),
    (&[Syntax], MaybeStart, &["{", "["], &[CUT, QUOTE, LAST_COMMA, NEWLINE, GLUED]),
    (ANY_VALUE, Offsets(0, 0), NAMED, &[BEFORE, PLAIN]),
    (&[Comma], Anywhere, &["/", "#"], &[COMMENT, QUOTE, NUMBER]),
    (OUTSIDE_STRINGS, Anywhere, &["/", "#"], &[COMMENT, BEFORE]),
    (&[Value, Key, Syntax], Anywhere, &[".", "…"], &[DOTS, NUMBER]),
    (&[Value, Key, Syntax], Anywhere, &["\\"], &[ESCAPED, QUOTE]),
    (&[Value, Syntax], Anywhere, &["]"], &[LAST_COMMA, BRACKET, BARE]),
    (&[Key], Anywhere, &["}"], &[LAST_COMMA]),
    (&[Syntax], Anywhere, &["}"], &[LAST_COMMA, BRACKET, BARE]),
    (&[Value], Anywhere, &["}", ","], &[BARE, BRACKET, LAST_COMMA]),
    (&[Key], Offsets(1, 1), &["{"], &[DOUBLED]),
    (&[Key], Anywhere, &["{"], &[DOUBLED, BRACKET, GLUED]),
    (&[Syntax], Anywhere, &["{"], &[GLUED, NO_COMMA, DOUBLED, BRACKET]),
    (&[Syntax], Anywhere, &["\n", "\r", "\t"], &[NEWLINE, UNCLOSED]),
    (&[Syntax], MaybeStart, &["T", "F", "N", "I"], &[BEFORE, PLAIN, AFTER, PYTHON, NAN]),
    (&[Value], MaybeStart, &["T", "F", "N", "I"], &[BEFORE, PLAIN, PYTHON, NAN]),
    (ANY_VALUE, Anywhere, &["T", "F", "N", "I"], &[PYTHON, NAN, BARE, AFTER, QUOTE]),
    (&[Syntax], MaybeStart, NAMED, &[BEFORE, PLAIN, AFTER, QUOTE]),
    (&[Value], MaybeStart, NAMED, &[BEFORE, PLAIN, BARE]),
    (&[Syntax], Anywhere, NAMED, &[QUOTE, AFTER, BARE_KEY, BARE]),
    (&[Value], Anywhere, NAMED, &[BARE, QUOTE, BEFORE]),
    (ANY_VALUE, Offsets(0, 0), &[], &[EMPTY, FENCE, BEFORE, HTML, PLAIN, THINK]),
    (&[Value], MaybeStart, &[], &[EMPTY, FENCE, BEFORE, HTML, CUT, LAST_COMMA]),
    (&[Value], Offsets(1, 1), &[], &[SINGLE, EVENTS, BEFORE, TOKEN]),
    (&[Value], Anywhere, &[], &[CUT, LAST_COMMA, PYTHON, DOTS, NAN, SINGLE, COMMENT, BARE]),
    (&[Syntax], Offsets(1, 2), &[], &[SINGLE, BARE_KEY, DOUBLED, SMART]),
    (&[Syntax], MaybeStart, &[], &[FENCE, BEFORE, EMPTY, QUOTE, CUT, LAST_COMMA, AFTER, HTML]),
    (&[Syntax], Anywhere, &[], &[AFTER, SINGLE, COMMENT, PYTHON, NAN, BARE_KEY]),

    (&[Key], Anywhere, NAMED, &[BARE_KEY, QUOTE]),
    (&[Key], Offsets(1, 6), &[], &[SINGLE, BARE_KEY, DOUBLED, SMART, COMMENT, CUT, ESCAPED]),
    (&[Key], Anywhere, &[], &[LAST_COMMA, COMMENT, CUT, QUOTE, DOTS, SINGLE, BARE_KEY]),
    (&[Colon], Anywhere, &[], &[QUOTE, CUT, UNCLOSED, BRACKET, WIDE]),
    (&[Comma], Anywhere, &["\""], &[NO_COMMA, QUOTE]),
    (&[Comma], Anywhere, &["{", "["], &[NO_COMMA, QUOTE, GLUED]),
    (&[Comma], Anywhere, &["}", "]", ":"], &[BRACKET, QUOTE]),
    (&[Comma], Anywhere, NAMED, &[QUOTE, UNCLOSED, NUMBER]),
    (&[Comma], Anywhere, &[], &[QUOTE, NO_COMMA, CUT, BRACKET, NUMBER, COMMENT]),
    (&[Word], Offsets(7, 7), &[], &[FENCE, BEFORE, HTML, SINGLE, BARE_KEY, PLAIN]),
    (&[Word], Offsets(0, 12), &[], &[BEFORE, FENCE, HTML, SINGLE, BARE_KEY, PLAIN]),
    (&[Word], MaybeStart, &[], &[PLAIN, BEFORE, BARE, CUT]),
    (&[Word], Anywhere, &[], &[QUOTE, AFTER, PYTHON, BARE_KEY, COMMENT, SINGLE, CUT]),
    (&[TrailingComma], Anywhere, &[], &[LAST_COMMA]),
    (&[Bracket], Anywhere, &[], &[BRACKET, QUOTE, NO_COMMA]),
    (&[Cut], Anywhere, &[], &[CUT, BRACKET]),
    (&[CutInString], Anywhere, &[], &[CUT, UNCLOSED, INNER_FENCE, QUOTE]),
    (&[CutOrEmpty], Anywhere, &[], &[EMPTY, CUT]),
    (&[OpenString], Anywhere, &[], &[CUT, NEWLINE, UNCLOSED]),
    (&[Empty], Anywhere, &[], &[EMPTY]),
    (&[Control], Anywhere, &[], &[NEWLINE, UNCLOSED, CUT]),
    (&[Escape], Anywhere, &[], &[ESCAPE]),
    (&[Surrogate], Anywhere, &[], &[HALF]),
    (&[Number], Offsets(0, 2), &[], &[BEFORE, PLAIN, NUMBER]),
    (&[Number], Anywhere, &[], &[NUMBER, CUT, NAN]),
    (&[SingleQuote], Anywhere, &[], &[SINGLE, BEFORE]),
    (&[Bom], Anywhere, &[], &[BOM]),
    (&[Encoding], Anywhere, &[], &[BYTES]),
    (&[Depth], Anywhere, &[], &[DEEP]),
    (&[NotText], Anywhere, &["None", "\"undefined"], &[NOTHING]),
    (&[NotText], Anywhere, &[], &[PARSED]),
    (&[NoPayload], Anywhere, &[], &[PLAIN, EMPTY, CUT]),
    (&[TokenLimit], Anywhere, &[], &[LIMIT]),
];

/// `offset` is where the parser stopped, and `found` the text from there on, if the error tells.
pub fn likely(complaint: Complaint, offset: Option<usize>, found: Option<&str>) -> Vec<&'static Cause> {
    let fits = |(complaints, at, starts, _): &&Rule| {
        let is_there = match *at {
            Anywhere => true,
            MaybeStart => offset.is_none_or(|offset| offset == 0),
            Offsets(first, last) => offset.is_some_and(|offset| (first..=last).contains(&offset)),
        };
        let is_found = |start: &&str| {
            found.is_some_and(|found| {
                start.strip_suffix('$').map_or(found.starts_with(start), |all| found == all)
            })
        };
        complaints.contains(&complaint) && is_there && (starts.is_empty() || starts.iter().any(is_found))
    };
    RULES.iter().find(fits).map(|rule| rule.3.to_vec()).unwrap_or_default()
}

/// The one cause that the text on both sides of the stop leaves, if there is one.
pub fn at_stop(complaint: Complaint, before: &[u8], ahead: &[u8]) -> Option<&'static Cause> {
    let word = ahead.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    match (complaint, ahead.first()?) {
        (Value | Key | Syntax, b']' | b'}') if before.trim_ascii_end().ends_with(b",") => Some(LAST_COMMA),
        // In `"a, "b": 1` the quote opens a key, and it is the one before that is missing.
        (Comma, _)
            if before.ends_with(b"\"")
                && word > 0
                && !ahead[word..].starts_with(b"\":")
                && ahead[word..].contains(&b'"') =>
        {
            (!ahead[word..].ends_with(b"\"")).then_some(QUOTE)
        }
        _ => None,
    }
}

/// Code that parses something other than the model's text, known by its words in a traceback.
pub struct Layer {
    signs: &'static [&'static str],
    /// What it parses.
    pub name: &'static str,
    /// What can go wrong there, likeliest first, and what is named if the message allows none of it.
    causes: &'static [&'static Cause],
    otherwise: &'static Cause,
}

#[rustfmt::skip]
static LAYERS: [Layer; 2] = [
    Layer {
        signs: &["SseAsyncEnumerator", "SseParser", "Error parsing chunk", "/_streaming.py", "Could not parse message into JSON"],
        name: "a stream's event",
        causes: &[EVENTS, EMPTY, HTML, GLUED],
        otherwise: SPLIT,
    },
    Layer {
        signs: &["HttpTransporter", "requests.exceptions.JSONDecodeError", "httpx/_models.py", "client_reqrep.py", "parseJSONFromBytes"],
        name: "an HTTP body",
        causes: &[NOT_FOUND, HTML, EMPTY, PLAIN, EVENTS, GLUED, BYTES, BOM, ZEROS, CUT],
        otherwise: PLAIN,
    },
];

impl Layer {
    pub fn of(traceback: &[u8]) -> Option<&'static Self> {
        LAYERS.iter().find(|layer| layer.signs.iter().any(|sign| traceback.contains_str(sign)))
    }

    /// Those of `causes` that can arise here. The model's slips cannot: its text is still inside a string.
    pub fn narrow(&self, causes: &[&'static Cause]) -> Vec<&'static Cause> {
        let mut left: Vec<_> = self.causes.iter().copied().filter(|cause| causes.contains(cause)).collect();
        left.extend(left.is_empty().then_some(self.otherwise));
        left
    }
}

/// What is certain, as words that follow the parser's name.
pub fn proof(complaint: Complaint, offset: Option<usize>, has_found: bool) -> &'static str {
    match complaint {
        Value | Syntax if offset == Some(0) => "found no value at the very start",
        Value => "needed a value",
        Syntax if has_found => "met something out of place",
        Key => "needed a key in double quotes",
        Colon => "needed a colon after a key",
        Comma => "needed a comma or a closing bracket after a value",
        Trailing => "read one whole value, and more text followed",
        TrailingComma => "met a closing bracket straight after a comma",
        Bracket => "met punctuation that does not fit the open brackets",
        Cut => "ran out of text before the JSON was closed",
        CutInString => "ran out of text inside a string",
        CutOrEmpty => "ran out of text",
        OpenString => "met a line break or the end of the text inside a string",
        Empty => "was given no text",
        Control => "met a control character inside a string",
        Escape => "met an escape that JSON does not have",
        Surrogate => "met half of a surrogate pair",
        Number => "met a malformed number",
        Word => "met a bare word outside any string",
        SingleQuote => "met a single quote outside any string",
        Bom => "met a byte order mark",
        Encoding => "could not decode the bytes",
        Depth => "reached its limit of nesting",
        NotText => "was given something that is not a text",
        Syntax => "could not parse the text, and does not say why",
        NoPayload => "found no JSON that it could use",
        TokenLimit => "saw the stop reason `length`",
        Contract | ContractSoFar => "rejected the value",
        Unknown => "failed",
    }
}
