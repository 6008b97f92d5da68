use std::fmt;

use serde::{Serialize, Serializer};

/// One layer between the file and a part's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
    Base64,
    Hex,
    Http,
    Chunked,
    Har,
    Recording,
    /// Server-sent events or one chunk a line. The API's name follows it.
    Stream,
    OpenAiChat,
    OpenAiCompletion,
    OpenAiResponses,
    OpenAiBatch,
    Anthropic,
    AnthropicBatch,
    Gemini,
    Ollama,
    Bedrock,
    ChatMessage,
    /// A list of messages.
    Conversation,
    /// A tool call outside any message.
    ToolCall,
    Mcp,
    /// An array of records.
    JsonArray,
    /// A string of a document whose layout we do not know.
    JsonString,
    ApiError,
    JsonLines,
    DockerLog,
    CriLog,
    LogLine,
    QuotedString,
    PythonRepr,
    NodeDump,
    EscapedNewlines,
    /// An error that quotes the reply.
    ErrorMessage,
}

impl Wrapper {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Deflate => "deflate",
            Self::Brotli => "brotli",
            Self::Zstd => "zstd",
            Self::Base64 => "base64",
            Self::Hex => "hex",
            Self::Http => "http",
            Self::Chunked => "chunked",
            Self::Har => "har",
            Self::Recording => "recording",
            Self::Stream => "stream",
            Self::OpenAiChat => "openai-chat",
            Self::OpenAiCompletion => "openai-completion",
            Self::OpenAiResponses => "openai-responses",
            Self::OpenAiBatch => "openai-batch",
            Self::Anthropic => "anthropic",
            Self::AnthropicBatch => "anthropic-batch",
            Self::Gemini => "gemini",
            Self::Ollama => "ollama",
            Self::Bedrock => "bedrock",
            Self::ChatMessage => "chat-message",
            Self::Conversation => "conversation",
            Self::ToolCall => "tool-call",
            Self::Mcp => "mcp",
            Self::JsonArray => "json-array",
            Self::JsonString => "json-string",
            Self::ApiError => "api-error",
            Self::JsonLines => "jsonl",
            Self::DockerLog => "docker-log",
            Self::CriLog => "cri-log",
            Self::LogLine => "log-line",
            Self::QuotedString => "quoted-string",
            Self::PythonRepr => "python-repr",
            Self::NodeDump => "node-dump",
            Self::EscapedNewlines => "escaped-newlines",
            Self::ErrorMessage => "error-message",
        }
    }
}

impl fmt::Display for Wrapper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Wrapper {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
