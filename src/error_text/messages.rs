//! What each parser says, and what it is complaining of. A new message is a row.

use self::Complaint::*;

/// What a message proves, whoever words it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint {
    Value,
    Key,
    Colon,
    Comma,
    /// More follows a whole value.
    Trailing,
    TrailingComma,
    Bracket,
    Cut,
    CutInString,
    CutOrEmpty,
    /// One message for a cut string and for a raw line break in one.
    OpenString,
    Empty,
    Control,
    Escape,
    Surrogate,
    Number,
    /// A bare word that is no `true`, `false` or `null`.
    Word,
    SingleQuote,
    Bom,
    Encoding,
    Depth,
    /// The parser was given an object or nothing in place of a text.
    NotText,
    /// The message does not say what is wrong.
    Syntax,
    NoPayload,
    TokenLimit,
    /// A validator rejected a value that had been parsed.
    Contract,
    /// The same from a reader that checks as it parses, so the rest was never read.
    ContractSoFar,
    /// An error that is none of these.
    Unknown,
}

impl Complaint {
    pub fn is_about_fields(self) -> bool {
        matches!(self, Contract | ContractSoFar)
    }
}

/// How a parser counts its way to a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    Characters,
    Utf16,
}

#[derive(Debug)]
pub struct Dialect {
    /// As in the JSON report.
    pub name: &'static str,
    pub label: &'static str,
    pub unit: Unit,
    /// A consumer gives its messages to the letter, so one that it does not give rules the bytes out.
    pub is_modelled: bool,
    pub(super) messages: &'static [(Complaint, &'static str)],
}

type Rows = &'static [(Complaint, &'static str)];

const fn modelled(name: &'static str, label: &'static str, unit: Unit, messages: Rows) -> Dialect {
    Dialect { name, label, unit, is_modelled: true, messages }
}

const fn read(name: &'static str, label: &'static str, unit: Unit, messages: Rows) -> Dialect {
    Dialect { name, label, unit, is_modelled: false, messages }
}

/// Messages that other programs give too. Each counts only on its own, or with one of these words.
pub const SHARED: [(&str, &[&str]); 3] = [
    ("Syntax error%$", &[".php", "PHP"]),
    ("missing field `%f`", &["serde_json", "JSON", "\", line: "]),
    ("unknown field `%f`", &["serde_json", "JSON", "\", line: "]),
];

/// Of two rows that fit the same words, the earlier wins.
#[rustfmt::skip]
pub static DIALECTS: &[Dialect] = &[
    modelled("python", "Python's json", Unit::Characters, &[
        (Value, "Expecting value:"),
        (Value, "Expecting value%$"),
        (Key, "Expecting property name"),
        (Colon, "Expecting ':' delimiter"),
        (Comma, "Expecting ',' delimiter"),
        (Trailing, "Extra data:"),
        (Trailing, "Extra data%$"),
        (TrailingComma, "Illegal trailing comma before end of"),
        (CutInString, "Unterminated string starting at"),
        (Control, "Invalid control character"),
        (Escape, "Invalid \\escape"),
        (Escape, "Invalid \\uXXXX escape"),
        (Bom, "Unexpected UTF-8 BOM"),
    ]),
    read("python", "Python", Unit::Characters, &[
        (NotText, "the JSON object must be str, bytes or bytearray, not %c"),
        (Encoding, "'utf-8' codec can't decode byte"),
        (Depth, "maximum recursion depth exceeded while decoding a JSON"),
    ]),
    read("orjson", "orjson", Unit::Characters, &[
        (Empty, "Input is a zero-length, empty document"),
        (Empty, "input data is empty: line"),
        (Value, "unexpected character, expected a JSON value"),
        (Key, "unexpected character, expected a string key"),
        (Colon, "unexpected character, expected ':'"),
        (Comma, "unexpected character, expected ','"),
        (Syntax, "unexpected character: line"),
        (Trailing, "unexpected content after document"),
        (Cut, "unexpected end of data: line"),
        (TrailingComma, "trailing comma is not allowed"),
        (Control, "unexpected control character in string"),
        (Escape, "invalid escaped %_ in string"),
        (Word, "invalid literal%_: line"),
        (Number, "no digit after %_: line"),
        (Number, "number with leading zero is not allowed"),
        (Surrogate, "surrogate in string: line"),
        (Bom, "byte order mark (BOM) is not supported"),
        (Encoding, "str is not valid UTF-8"),
    ]),
    read("bun", "Bun or Safari", Unit::Utf16, &[
        (CutOrEmpty, "JSON Parse error: Unexpected EOF"),
        (OpenString, "JSON Parse error: Unterminated string"),
        (Trailing, "JSON Parse error: Unable to parse JSON string"),
        (Key, "JSON Parse error: Property name must be a string literal"),
        (SingleQuote, "JSON Parse error: Single quotes"),
        (Colon, "JSON Parse error: Expected ':'"),
        (Comma, "JSON Parse error: Expected '"),
        (Escape, "JSON Parse error: Invalid escape character"),
        (TrailingComma, "JSON Parse error: Unexpected comma at the end"),
        (Value, "JSON Parse error: Unrecognized token '%c'"),
        (Value, "JSON Parse error: Unexpected identifier \"%c\""),
        (Syntax, "JSON Parse error: Unexpected token '%c'"),
        (Syntax, "JSON Parse error: Unexpected character: %c"),
        (Syntax, "JSON Parse error: %_"),
    ]),
    read("firefox", "Firefox", Unit::Utf16, &[
        (Empty, "JSON.parse: unexpected end of data at line 1 column 1 "),
        (Cut, "JSON.parse: unexpected end of data"),
        (Cut, "JSON.parse: end of data"),
        (CutInString, "JSON.parse: unterminated string"),
        (Trailing, "JSON.parse: unexpected non-whitespace character after JSON data"),
        (Value, "JSON.parse: unexpected character"),
        (Word, "JSON.parse: unexpected keyword"),
        (Key, "JSON.parse: expected property name"),
        (Key, "JSON.parse: expected double-quoted property name"),
        (Colon, "JSON.parse: expected ':'"),
        (Comma, "JSON.parse: expected ','"),
        (Control, "JSON.parse: bad control character"),
        (Escape, "JSON.parse: bad escaped character"),
    ]),
    modelled("node", "JSON.parse", Unit::Utf16, &[
        (Value, "Unexpected token '%c', "),
        (CutOrEmpty, "Unexpected end of JSON input"),
        (Key, "Expected property name or '}' in JSON"),
        (Key, "Expected double-quoted property name in JSON"),
        (Colon, "Expected ':' after property name in JSON"),
        (Comma, "Expected ',' or '%_' after %_ in JSON"),
        (Trailing, "Unexpected non-whitespace character after JSON"),
        (CutInString, "Unterminated string in JSON"),
        (Control, "Bad control character in string literal in JSON"),
        (Escape, "Bad escaped character in JSON"),
        (Escape, "Bad Unicode escape in JSON"),
        (Number, "No number after minus sign in JSON"),
        (Number, "Unterminated fractional number in JSON"),
        (Number, "Exponent part is missing a number in JSON"),
    ]),
    // Node 18 and older, and what is left of a newer message that was cut short.
    read("node", "JSON.parse", Unit::Utf16, &[
        (NotText, "\"undefined\" is not valid JSON"),
        (NotText, "\"[object %_]\" is not valid JSON"),
        (Number, "Unexpected number in JSON"),
        (Comma, "Unexpected string in JSON"),
        (Syntax, "Unexpected token %c in JSON"),
        (Value, "Unexpected token '%c'%$"),
    ]),
    modelled("go", "Go's encoding/json", Unit::Bytes, &[
        (Value, "invalid character '%c' looking for beginning of value"),
        (Key, "invalid character '%c' looking for beginning of object key string"),
        (Comma, "invalid character '%c' after object key:value pair"),
        (Comma, "invalid character '%c' after array element"),
        (Colon, "invalid character '%c' after object key"),
        (Trailing, "invalid character '%c' after top-level value"),
        (Control, "invalid character '%c' in string literal"),
        (Escape, "invalid character '%c' in string escape code"),
        (Escape, "invalid character '%c' in \\u hexadecimal"),
        (Word, "invalid character '%_' in literal %_)"),
        (Number, "invalid character '%_ numeric literal"),
        (CutOrEmpty, "unexpected end of JSON input"),
    ]),
    read("go", "Go's encoding/json", Unit::Bytes, &[
        (Contract, "cannot unmarshal %c into Go struct field %f of type %_"),
        (Contract, "cannot unmarshal %c into Go value of type %_"),
    ]),
    // pydantic's parser uses the same words, after `Invalid JSON: `.
    modelled("serde", "serde_json", Unit::Bytes, &[
        (Value, "expected value at line"),
        (Word, "expected ident at line"),
        (Key, "key must be a string at line"),
        (Colon, "expected `:` at line"),
        (Comma, "expected `,` or `%_` at line"),
        (Trailing, "trailing characters at line"),
        (TrailingComma, "trailing comma at line"),
        (Empty, "EOF while parsing a value at line 1 column 0"),
        (CutOrEmpty, "EOF while parsing a value at line 2 column 0"),
        (CutInString, "EOF while parsing a string"),
        (Cut, "EOF while parsing a%_ at line"),
        (Control, "control character (\\u0000-\\u001F) found while parsing a string"),
        (Escape, "invalid escape at line"),
        (Number, "invalid number at line"),
        (Surrogate, "lone leading surrogate in hex escape"),
        (Surrogate, "unexpected end of hex escape"),
        (Encoding, "invalid unicode code point at line"),
        (Depth, "recursion limit exceeded at line"),
    ]),
    read("serde", "serde_json", Unit::Bytes, &[
        (ContractSoFar, "missing field `%f` at line"),
        (ContractSoFar, "missing field `%f`"),
        (ContractSoFar, "unknown field `%f`%_ at line"),
        (ContractSoFar, "unknown field `%f`"),
        (ContractSoFar, "unknown variant `%_ at line"),
        (ContractSoFar, "invalid type: %c, expected %_ at line"),
    ]),
    modelled("jq", "jq", Unit::Bytes, &[
        (Word, "Invalid numeric literal at"),
        (Word, "Invalid literal at"),
        (SingleQuote, "Invalid string literal; expected \", but got '"),
        (CutInString, "Unfinished string at"),
        (Cut, "Unfinished JSON term at"),
        (Comma, "Expected separator between values"),
        (Control, "control characters from U+0000 through U+001F must be escaped"),
        (Escape, "Invalid escape at line"),
        (Escape, "\\uXXXX escape at line"),
        (Surrogate, "surrogate pair escape at line"),
        (TrailingComma, "Expected another array element"),
        (TrailingComma, "Expected another key-value pair"),
        (Bracket, "Unmatched '%c' at line"),
        (Bracket, "Objects must consist of key:value pairs"),
        (Bracket, "Expected value before ','"),
        (Bracket, "' not as part of an object"),
        (Key, "Expected string key before ':'"),
        (Key, "Object keys must be strings"),
        (Depth, "Exceeds depth limit for parsing"),
    ]),
    read("jackson", "Jackson", Unit::Utf16, &[
        (Empty, "No content to map due to end-of-input"),
        (CutInString, "Unexpected end-of-input in VALUE_STRING"),
        (CutInString, "Unexpected end-of-input: was expecting closing quote"),
        (Cut, "Unexpected end-of-input"),
        (Key, "Unexpected character ('%c' (code %_ was expecting double-quote to start"),
        (Comma, "Unexpected character ('%c' (code %_ was expecting comma"),
        (Colon, "Unexpected character ('%c' (code %_ was expecting a colon"),
        (Value, "Unexpected character ('%c' (code %_ expected a val"),
        (Syntax, "Unexpected character ('%c' (code %_"),
        (Syntax, "Unrecognized token '%c': was expecting"),
        (Value, "Non-standard token '%c'"),
        (Control, "Illegal unquoted character ((CTRL-CHAR"),
        (Escape, "Unrecognized character escape '%c'"),
        (Bracket, "Unexpected close marker '%c'"),
        (Trailing, "Trailing token (of type"),
        (Number, "Invalid numeric value: "),
        (ContractSoFar, "Unrecognized field \"%f\""),
        (ContractSoFar, "Cannot deserialize %_ from %c"),
        (ContractSoFar, "Cannot construct instance of %_"),
    ]),
    read("gson", "Gson", Unit::Utf16, &[
        (Value, "Expected BEGIN_%_ but was STRING at line 1 column 1 path $%$"),
        (ContractSoFar, "Expected %_ but was %c at line %_ path %f"),
        (Syntax, "Use JsonReader.set%_ to accept malformed JSON"),
        (Empty, "End of input at line 1 column 1 path"),
        (Cut, "End of input at line"),
        (CutInString, "Unterminated string at line"),
        (Comma, "Unterminated object at line"),
        (Comma, "Unterminated array at line"),
        (Key, "Expected name at line"),
        (Colon, "Expected ':' at line"),
        (Value, "Expected value at line"),
        (Escape, "Invalid escape sequence at line"),
        (Trailing, "JSON document was not fully consumed"),
    ]),
    read("dotnet", ".NET's System.Text.Json", Unit::Bytes, &[
        (Empty, "The input does not contain any JSON tokens"),
        (Value, "'%c' is an invalid start of a value"),
        (Key, "'%c' is an invalid start of a property name"),
        (Colon, "'%c' is invalid after a property name"),
        (Comma, "'%c' is invalid after a value"),
        (Trailing, "'%c' is invalid after a single JSON value"),
        (Control, "'%c' is invalid within a JSON string"),
        (Escape, "'%c' is an invalid escapable character"),
        (Word, "' is an invalid JSON literal"),
        (Number, "' is an invalid end of a number"),
        (Number, "' is invalid within a number"),
        (Bracket, "'%c' is invalid without a matching open"),
        (TrailingComma, "contains a trailing comma at the end"),
        (CutInString, "Expected end of string, but instead reached end of data"),
        (Cut, "but instead reached end of data"),
        (Cut, "Expected depth to be zero at the end of the JSON payload"),
        (ContractSoFar, "The JSON value could not be converted to %_ Path: %f |"),
    ]),
    read("newtonsoft", "Newtonsoft.Json", Unit::Utf16, &[
        (Value, "Unexpected character encountered while parsing value: %c. Path"),
        (Comma, "After parsing a value an unexpected character was encountered: %c. Path"),
        (Trailing, "Additional text encountered after finished reading JSON content: %c. Path"),
        (CutInString, "Unterminated string. Expected delimiter"),
        (Escape, "Bad JSON escape sequence"),
    ]),
    read("ruby", "Ruby's json", Unit::Bytes, &[
        (Empty, "unexpected token at ''%$"),
        (Empty, "unexpected token at '' (JSON"),
        (Empty, "unexpected end of input at line 1 column 1%$"),
        (Empty, "unexpected end of input at line 1 column 1 "),
        (CutInString, "unexpected end of input, expected closing"),
        (Cut, "unexpected end of input at line"),
        (Trailing, "unexpected token at end of stream '%c' at line"),
        (Syntax, "unexpected token at '%c"),
        (Value, "unexpected character: '%c' at line"),
        (Value, "unexpected token '%c' at line"),
        (Key, "expected object key, got%_ '%c' at line"),
        (Comma, "expected ',' or '%_ value, got: '%c' at line"),
        (Comma, "expected ',' or '%_' after %_ at line"),
        (Control, "invalid ASCII control character in string"),
    ]),
    read("php", "PHP's json_decode", Unit::Bytes, &[
        (OpenString, "Control character error, possibly incorrectly encoded"),
        (Bracket, "State mismatch (invalid or malformed JSON)"),
        (Encoding, "Malformed UTF-8 characters, possibly incorrectly encoded"),
        (Surrogate, "Single unpaired high surrogate in Unicode escape"),
        (Depth, "Maximum stack depth exceeded"),
        (Syntax, "JsonException%_Syntax error"),
        (Syntax, "json_%_Syntax error"),
        (Syntax, "JSON%_Syntax error"),
        (Syntax, "Syntax error%$"),
    ]),
    read("pydantic", "pydantic", Unit::Bytes, &[
        (NotText, "JSON input should be string, bytes or bytearray %_input_type=%c]"),
        (Contract, "1 validation error for %_"),
        (Contract, "validation errors for %_"),
    ]),
    read("zod", "zod", Unit::Utf16, &[
        (Contract, "Invalid arguments for tool %_: %_ at %f"),
        (Contract, "ZodError"),
        (Contract, "\"code\":%_\"invalid_type\""),
        (Contract, "\"code\":%_\"invalid_enum_value\""),
        (Contract, "\"code\":%_\"invalid_value\""),
        (Contract, "\"code\":%_\"invalid_union\""),
        (Contract, "\"code\":%_\"too_small\""),
        (Contract, "\"code\":%_\"too_big\""),
        (Contract, "\"code\": \"unrecognized_keys"),
    ]),
    read("jsonschema", "jsonschema", Unit::Characters, &[
        (Contract, "'%f' is a required property"),
    ]),
];
