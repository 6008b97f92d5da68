//! The extraction built into LLM frameworks, each as measured on Python 3.11.

mod instructor;
mod langchain;
mod llama_index;
mod pydantic_ai;
mod smolagents;
#[cfg(test)]
mod table;

use super::Attempt;
use super::parser::python;
use super::scan::Slice;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Framework {
    Langchain,
    Instructor,
    LlamaIndex,
    PydanticAi,
    Smolagents,
}

impl Framework {
    pub const ALL: [Self; 5] =
        [Self::Langchain, Self::Instructor, Self::LlamaIndex, Self::PydanticAi, Self::Smolagents];

    pub fn name(self) -> &'static str {
        match self {
            Self::Langchain => "langchain",
            Self::Instructor => "instructor",
            Self::LlamaIndex => "llama-index",
            Self::PydanticAi => "pydantic-ai",
            Self::Smolagents => "smolagents",
        }
    }

    /// The start of one of its messages, if the whole reply follows.
    pub fn words_before_reply(self, message: &str) -> Option<&str> {
        let last_words = match self {
            Self::Langchain => "Invalid json output: ",
            Self::LlamaIndex => "from output: ",
            Self::Smolagents => "JSON blob was: ",
            Self::Instructor | Self::PydanticAi => return None,
        };
        Some(&message[..message.find(last_words)? + last_words.len()])
    }

    /// As people call it.
    pub fn plain_name(self) -> &'static str {
        match self {
            Self::Langchain => "LangChain",
            Self::Instructor => "Instructor",
            Self::LlamaIndex => "LlamaIndex",
            Self::PydanticAi => "Pydantic AI",
            Self::Smolagents => "smolagents",
        }
    }

    pub(super) fn run(self, whole: Slice) -> Attempt {
        // They all take a `str`, which other bytes never become.
        if let Err(rejection) = python::decode(whole) {
            return (Some(whole.span), Err(rejection));
        }
        match self {
            Self::Langchain => langchain::run(whole),
            Self::Instructor => instructor::run(whole),
            Self::LlamaIndex => llama_index::run(whole),
            Self::PydanticAi => pydantic_ai::run(whole),
            Self::Smolagents => smolagents::run(whole),
        }
    }
}
