//! The flags that say who reads a payload and what it must look like.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::input::InputOptions;
use crate::consumer::Consumer;
use crate::diagnose::{Contract, Formats, Keys, Schema};
use crate::report::{FileSchemas, Settings};

#[derive(Args, Clone, Debug, Default)]
pub struct ContractOptions {
    /// Who reads it: EXTRACTOR+PARSER, a parser or a framework
    ///
    /// Extractors: whole, outer-fence, first-fence, braces, fence-or-braces, anchored.
    /// Parsers: strict, python3.11, python3.13, node20, node26, jq1.6, jq1.8, go, serde, pydantic;
    /// python, node and jq mean the newest.
    /// Frameworks: langchain, instructor, llama-index, pydantic-ai, smolagents.
    #[arg(long, value_name = "NAME")]
    pub consumer: Option<Consumer>,
    #[command(flatten)]
    pub shape: ShapeOptions,
}

impl ContractOptions {
    pub fn settings(&self, input: &InputOptions) -> anyhow::Result<Settings> {
        Ok(Settings { consumer: self.consumer, ..self.shape.settings(input)? })
    }
}

#[derive(Args, Clone, Debug, Default)]
pub struct ShapeOptions {
    /// Validate the payload against this JSON Schema, offline
    ///
    /// The file may also be a tool definition of OpenAI, Anthropic, Gemini or MCP, or a response_format.
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// Make a schema's `format` binding; without this, a string that is no date-time is only a note
    #[arg(long)]
    formats: bool,
    /// Require exactly these keys, as in name:str,dry_run:bool
    ///
    /// The types are str, int, float, bool, list, dict and null, and are exact: 1 is no float or bool.
    #[arg(long, value_name = "SPEC")]
    keys: Option<Keys>,
    /// Judge only this tool's calls, and hold only them to the contract
    ///
    /// It also picks that tool's definition, if the schema's file has several.
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
}

impl ShapeOptions {
    pub fn settings(&self, input: &InputOptions) -> anyhow::Result<Settings> {
        let formats = if self.formats { Formats::Binding } else { Formats::Noted };
        let source = self.schema.as_ref().map(|path| input.load(path)).transpose()?;
        let schema =
            source.map(|source| Schema::compile(&source, self.tool.as_deref(), formats)).transpose()?;
        Ok(Settings {
            contract: Arc::new(Contract { keys: self.keys.clone(), schema }),
            tool: self.tool.clone(),
            schemas: Arc::new(FileSchemas::new(self.formats)),
            ..Settings::default()
        })
    }
}
