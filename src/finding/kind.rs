use std::fmt;

use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    AroundPayload,
    Syntax,
    Bytes,
    /// Parses, but is probably not what the writer meant.
    Suspect,
}

macro_rules! kinds {
    ($($kind:ident $name:literal $category:ident $next:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($kind),* }

        impl Kind {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name),* }
            }

            pub fn category(self) -> Category {
                match self { $(Self::$kind => Category::$category),* }
            }

            /// The usual next move, for whoever owns the code.
            pub fn next(self) -> &'static str {
                match self { $(Self::$kind => $next),* }
            }
        }
    };
}

kinds! {
    MarkdownFence "markdown-fence" AroundPayload "Extract the fence's body before parsing, the same way on every host."
    UnclosedFence "unclosed-fence" AroundPayload "Check whether the reply was cut; do not rely on a closing fence."
    FenceInString "fence-in-string" AroundPayload "Let the JSON parser find the payload's end, not the next backticks."
    ProseBefore "prose-before" AroundPayload "Extract the payload before parsing, or turn on JSON mode."
    ProseAfter "prose-after" AroundPayload "Stop parsing where the payload ends, or turn on JSON mode."
    StrayBrace "stray-brace" AroundPayload "Fence the payload, and stop taking the first { to the last }."
    ThinkBlock "think-block" AroundPayload "Turn on the server's --reasoning-parser, or cut the block off before extracting; it may hold drafts."
    SpecialToken "special-token" AroundPayload "Fix the server's chat template or its stop tokens."
    ToolCallMarkup "tool-call-markup" AroundPayload "Send `tools`, and turn on the server's tool parser for this model."
    Concatenated "concatenated" AroundPayload "Find what joined them: parallel tool calls, a retry or a shared buffer."
    MultipleCandidates "multiple-candidates" AroundPayload "Reject the reply, and turn on JSON mode so that there is only one payload."
    Html "html" AroundPayload "Check the HTTP status and the URL; this page is not the model's reply."
    ApiError "api-error" AroundPayload "Check the status and the error field before parsing, and deal with that error."
    StreamFraming "stream-framing" AroundPayload "Find what framed or joined the stream's pieces."
    Empty "empty" AroundPayload "Check the exit status, the stop reason and any tool-call field."
    NoJson "no-json" AroundPayload "Read the text: it may be a refusal, a question or an error message."

    Truncated "truncated" Syntax "Check the token limit and the stream. Ask again; do not guess the rest."
    UnclosedString "unclosed-string" Syntax "A retry with the error in the prompt may also do."
    Restart "restart" Syntax "Clear your buffer when a request is retried. If the model itself started over, retry; do not join the two."
    TrailingComma "trailing-comma" Syntax "`fencescope repair` drops such a comma."
    MissingComma "missing-comma" Syntax "`fencescope repair` shows where a comma fits."
    SingleQuotes "single-quotes" Syntax "If Python printed this, call json.dumps, not str. If the model wrote it, turn on JSON mode."
    SmartQuotes "smart-quotes" Syntax "Keep the text and the prompt's examples out of editors and chat apps. If the model wrote it, turn on JSON mode."
    UnquotedKey "unquoted-key" Syntax "Check whether a shell or console.log removed the quotes. If the model wrote it, turn on JSON mode."
    PythonLiteral "python-literal" Syntax "In Python, call json.dumps, not str, also for the prompt's examples. If the model wrote it, turn on JSON mode."
    NonFiniteNumber "non-finite-number" Syntax "Send null or a string in its place (in Python, allow_nan=False finds it); parsers disagree on this."
    BadNumber "bad-number" Syntax "Where the spelling matters, make that field a string."
    Comment "comment" Syntax "Take any comments out of the prompt's examples."
    Ellipsis "ellipsis" Syntax "Ask for fewer items at a time, and keep ... out of the prompt's examples; the omitted items cannot be recovered."
    UnescapedQuote "unescaped-quote" Syntax "If your own code puts text into this JSON, serialise it instead."
    ControlCharacter "control-character" Syntax "Check whether an echo or a second decoding expanded the escapes. If the model wrote it, turn on JSON mode; Python reads it with strict=False."
    InvalidEscape "invalid-escape" Syntax "If your own code puts paths or patterns into this JSON, serialise them instead."
    MismatchedBracket "mismatched-bracket" Syntax "If it was streamed, check how your code joins the pieces."
    DoubledBraces "doubled-braces" Syntax "Print the prompt as it is sent: a template's {{ and }} may have reached the model."
    Syntax "syntax" Syntax "A retry with the error in the prompt may also do."

    Bom "bom" Bytes "Save the file without a BOM, or read it as utf-8-sig."
    Utf16 "utf-16" Bytes "Save it as UTF-8. Windows PowerShell's > writes UTF-16."
    InvalidUtf8 "invalid-utf8" Bytes "Find what re-encoded or cut the text, and keep it UTF-8 throughout."
    LoneSurrogate "lone-surrogate" Bytes "Find what cut the string between the two halves of a character."
    InvisibleCharacter "invisible-character" Bytes "Find what inserted it, often a copy from a page or a chat, and strip it there."
    LookalikeCharacter "lookalike-character" Bytes "Keep full-width punctuation out of the prompt's examples."
    AnsiEscape "ansi-escape" Bytes "Turn colour off in the program that printed this, and capture again."

    DoubleEncoded "double-encoded" Suspect "Serialise once: find the second json.dumps or JSON.stringify."
    AccidentalEscape "accidental-escape" Suspect "Parsing silently damages this string. Check such fields for control characters, and show a doubled backslash in the prompt's example."
    DuplicateKey "duplicate-key" Suspect "Reject the reply; most parsers silently keep only the last value."
    UnsafeInteger "unsafe-integer" Suspect "Make that field a string in your schema; JavaScript, Go and jq 1.6 read it as a double."
    TokenArtefact "token-artefact" Suspect "Decode the tokens with the tokenizer's decode(), not by joining them; check that the server loads this model's own tokenizer."
    StringifiedValue "stringified-value" Suspect "Give that field a plain `type` in a strict schema, or parse the string before you validate it."
    WrongNesting "wrong-nesting" Suspect "Send the schema as response_format or a strict tool, or unwrap the value before you validate it."
    NearKey "near-key" Suspect "Spell the key the same in the prompt and the schema, and make the schema strict; or accept it as an alias."
    Mojibake "mojibake" Suspect "Find what read UTF-8 as Windows-1252 or Latin-1, and make it read UTF-8."
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl Kind {
    pub const MARKUP_IN_KEY_NEXT: &str = "The server's tool parser split the call wrongly. Check that --tool-call-parser suits the model, or update the server.";

    /// A mistake in spelling JSON, which a model cannot make where the server constrains its output.
    pub fn is_slip(self) -> bool {
        use Kind::*;
        matches!(self, UnclosedString | TrailingComma | MissingComma | BadNumber | Comment | UnescapedQuote)
            || matches!(self, InvalidEscape | MismatchedBracket | Syntax | LookalikeCharacter)
    }

    /// Prose or a fence, which many consumers cope with.
    pub fn is_packaging(self) -> bool {
        matches!(self, Self::MarkdownFence | Self::ProseBefore | Self::ProseAfter)
    }
}
