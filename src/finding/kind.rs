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
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name),* }
            }

            pub fn category(self) -> Category {
                match self { $(Self::$kind => Category::$category),* }
            }

            /// The usual next move.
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
    ProseBefore "prose-before" AroundPayload "Extract the payload before parsing, or ask for JSON only."
    ProseAfter "prose-after" AroundPayload "Stop parsing where the payload ends, or ask for JSON only."
    StrayBrace "stray-brace" AroundPayload "Fence the payload, and stop taking the first { to the last }."
    ThinkBlock "think-block" AroundPayload "Remove the reasoning block before extracting; it may hold drafts."
    SpecialToken "special-token" AroundPayload "Fix the server's chat template or its stop tokens."
    ToolCallMarkup "tool-call-markup" AroundPayload "Send `tools`, and turn on the server's tool parser for this model."
    Concatenated "concatenated" AroundPayload "Find what joined them: parallel tool calls, a retry or a shared buffer."
    MultipleCandidates "multiple-candidates" AroundPayload "Reject the reply and ask for exactly one payload."
    Html "html" AroundPayload "Check the HTTP status and the URL; this page is not the model's reply."
    ApiError "api-error" AroundPayload "Check the status and the error field before parsing, and deal with that error."
    StreamFraming "stream-framing" AroundPayload "Find what framed or joined the stream's pieces."
    Empty "empty" AroundPayload "Check the exit status, the stop reason and any tool-call field."
    NoJson "no-json" AroundPayload "Read the text: it may be a refusal, a question or an error message."

    Truncated "truncated" Syntax "Check the token limit and the stream. Ask again; do not guess the rest."
    UnclosedString "unclosed-string" Syntax "Close the string here, or ask again."
    Restart "restart" Syntax "Drop the first attempt, or ask again; do not join the two."
    TrailingComma "trailing-comma" Syntax "Remove the comma."
    MissingComma "missing-comma" Syntax "Insert a comma."
    SingleQuotes "single-quotes" Syntax "Use double quotes. If Python printed this, call json.dumps, not str."
    SmartQuotes "smart-quotes" Syntax "Use straight quotes, and keep the text out of editors and chat apps."
    UnquotedKey "unquoted-key" Syntax "Put keys in double quotes; check whether a shell removed them."
    PythonLiteral "python-literal" Syntax "Write true, false and null. In Python, call json.dumps, not str."
    NonFiniteNumber "non-finite-number" Syntax "Have the writer send null or a string; parsers disagree on this."
    BadNumber "bad-number" Syntax "Write a plain JSON number, or a string if the spelling matters."
    Comment "comment" Syntax "Remove the comment."
    Ellipsis "ellipsis" Syntax "Ask again for the whole value; the omitted items cannot be recovered."
    UnescapedQuote "unescaped-quote" Syntax "Write each quote inside a string as \\\"."
    ControlCharacter "control-character" Syntax "Escape it, and check whether an echo expanded the escapes."
    InvalidEscape "invalid-escape" Syntax "Double the backslash if it is meant literally."
    MismatchedBracket "mismatched-bracket" Syntax "Balance the brackets, and check how the pieces were joined."
    DoubledBraces "doubled-braces" Syntax "Use single braces; the prompt's template escaping may have leaked."
    Syntax "syntax" Syntax "Correct the text at this byte, or ask again."

    Bom "bom" Bytes "Save the file without a BOM, or read it as utf-8-sig."
    Utf16 "utf-16" Bytes "Save it as UTF-8. Windows PowerShell's > writes UTF-16."
    InvalidUtf8 "invalid-utf8" Bytes "Find what re-encoded or cut the text, and keep it UTF-8 throughout."
    LoneSurrogate "lone-surrogate" Bytes "Find what cut the string between the two halves of a character."
    InvisibleCharacter "invisible-character" Bytes "Remove it, and find what inserted it: often a copy from a page or a chat."
    LookalikeCharacter "lookalike-character" Bytes "Replace it with the ASCII character."
    AnsiEscape "ansi-escape" Bytes "Turn colour off in the program that printed this, and capture again."

    DoubleEncoded "double-encoded" Suspect "Serialise once: find the second json.dumps or JSON.stringify."
    AccidentalEscape "accidental-escape" Suspect "Double the backslash; as it stands the string is silently damaged."
    DuplicateKey "duplicate-key" Suspect "Reject the reply; most parsers silently keep only the last value."
    UnsafeInteger "unsafe-integer" Suspect "Send it as a string; JavaScript, Go and jq 1.6 read it as a double."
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

    /// Prose or a fence, which many consumers cope with.
    pub fn is_packaging(self) -> bool {
        matches!(self, Self::MarkdownFence | Self::ProseBefore | Self::ProseAfter)
    }
}
