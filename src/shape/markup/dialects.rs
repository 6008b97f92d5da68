//! How each family of models spells a tool call.
//!
//! A pattern is a list of words, between which blank space may stand. `?word` may be missing, `!word`
//! is a fault if it is, and `a¦b` is either. `NAME`, `ID` and `KEY` match one, and `GLUED` a name that
//! only its look tells from prose. The words that begin with `AT_` look ahead and take nothing.

use Grammar::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grammar {
    /// JSON objects with a name and arguments, in a row or in an array.
    Envelopes,
    /// One JSON object.
    Arguments,
    /// A JSON object, or else the rest of the line.
    Input,
    /// Raw values, each between a pattern and a closing tag.
    Tags(&'static str, &'static str),
    /// `[name(key="value")]`
    Python,
    /// `{key:value}`, with strings between two of this token.
    BareKeys(&'static str),
    /// Lines that fit no other grammar.
    Unknown,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Dialect {
    pub name: &'static str,
    pub title: &'static str,
    /// The name of its parser in vLLM and in SGLang; empty where there is none.
    pub parsers: [&'static str; 2],
    /// What stands before the first call and after the last.
    pub wrapper: [&'static str; 2],
    pub head: &'static str,
    pub grammar: Grammar,
    pub tail: &'static str,
    /// It has no marker, so it is a call only by its look.
    pub is_unmarked: bool,
}

impl Dialect {
    const fn new(name: &'static str, title: &'static str, parsers: [&'static str; 2]) -> Self {
        let grammar = Grammar::Envelopes;
        Self { name, title, parsers, wrapper: ["", ""], head: "", grammar, tail: "", is_unmarked: false }
    }

    const fn within(self, opener: &'static str, closer: &'static str) -> Self {
        Self { wrapper: [opener, closer], ..self }
    }

    const fn call(self, head: &'static str, grammar: Grammar, tail: &'static str) -> Self {
        Self { head, grammar, tail, ..self }
    }

    const fn unmarked(self) -> Self {
        Self { is_unmarked: true, ..self }
    }

    /// A convention of the prompt, which the client is meant to parse.
    pub fn is_for_client(&self) -> bool {
        self.head.starts_with("Action:")
    }

    /// The words that it can begin with.
    pub fn openers(&self) -> Vec<&'static str> {
        let mut openers = Vec::new();
        for word in self.wrapper[0].split_whitespace().chain(self.head.split_whitespace()) {
            openers.extend(word.trim_start_matches('?').split('¦'));
            if !word.starts_with('?') {
                break;
            }
        }
        openers
    }
}

const NONE: [&str; 2] = ["", ""];
const PARAMETER: Grammar =
    Tags("<parameter name=\" KEY \" ?string=\"true\"¦string=\"false\" >", "</parameter>");
const INVOKE: &str = "<invoke name=\" NAME \" >";
const DEEPSEEK_OPENER: &str = "?<｜tool▁calls▁begin｜>";
const DEEPSEEK_CLOSER: &str = "<｜tool▁calls▁end｜>";

const HERMES: Dialect = Dialect::new("hermes", "Hermes or Qwen", ["hermes", "hermes"]);
const DEEPSEEK_V3: Dialect = Dialect::new("deepseek_v3", "DeepSeek V3", ["deepseek_v3", "deepseekv3"]);
const DSML: Dialect = Dialect::new("deepseek_v32_dsml", "DeepSeek DSML", ["deepseek_v32", "deepseekv32"]);
const KIMI: Dialect = Dialect::new("kimi_k2", "Kimi K2", ["kimi_k2", "kimi_k2"]);
const GEMMA: Dialect = Dialect::new("gemma4", "Gemma 4", ["gemma4", "gemma4"]);
const PYTHON_TAG: Dialect = Dialect::new("llama3_python_tag", "Llama 3", ["llama3_json", "llama3"]);
const UNKNOWN: Dialect = Dialect::new("unknown", "`<tool_call>`", NONE);

const fn mistral(name: &'static str) -> Dialect {
    Dialect::new(name, "Mistral", ["mistral", "mistral"])
}

const fn harmony(name: &'static str) -> Dialect {
    Dialect::new(name, "gpt-oss harmony", ["openai", "gpt-oss"])
}

const fn glm(name: &'static str, parsers: [&'static str; 2], head: &'static str) -> Dialect {
    let pair = Tags("<arg_key> KEY </arg_key> <arg_value>", "</arg_value>");
    Dialect::new(name, "GLM", parsers).call(head, pair, "</tool_call>")
}

/// Where several fit, the first wins.
pub static DIALECTS: &[Dialect] = &[
    Dialect::new("granite3", "Granite 3", ["granite", ""]).call("<tool_call> AT_ARRAY", Envelopes, "</tool_call>"),
    HERMES.call("<tool_call>", Envelopes, "</tool_call>"),
    Dialect::new("qwen3_coder", "Qwen3-Coder", ["qwen3_coder", "qwen3_coder"])
        .within("?<tool_call>", "</tool_call>")
        .call("<function= NAME >", Tags("<parameter= KEY >", "</parameter>"), "</function>"),
    Dialect::new("llama3_function_tag", "Llama 3 function-tag", NONE).call(
        "<function= NAME !>",
        Arguments,
        "?) ?> </function>",
    ),
    glm("glm45", ["glm45", "glm"], "<tool_call> NAME AT_NEWLINE"),
    glm("glm47", ["glm47", "glm47"], "<tool_call> NAME"),
    UNKNOWN.call("<tool_call> NAME", Arguments, "</tool_call>"),
    UNKNOWN.call("<tool_call>", Python, "</tool_call>"),
    UNKNOWN.call("<tool_call> AT_NEWLINE", Unknown, "</tool_call>"),
    DEEPSEEK_V3.within(DEEPSEEK_OPENER, DEEPSEEK_CLOSER).call(
        "<｜tool▁call▁begin｜> function <｜tool▁sep｜> NAME ?```json",
        Arguments,
        "``` <｜tool▁call▁end｜>",
    ),
    Dialect::new("deepseek_v31", "DeepSeek V3.1", ["deepseek_v31", "deepseekv31"])
        .within(DEEPSEEK_OPENER, DEEPSEEK_CLOSER)
        .call("<｜tool▁call▁begin｜> NAME !<｜tool▁sep｜>", Arguments, "<｜tool▁call▁end｜>"),
    DSML.within("?<｜DSML｜function_calls>¦<｜DSML｜tool_calls>", "</｜DSML｜function_calls>¦</｜DSML｜tool_calls>").call(
        "<｜DSML｜invoke name=\" NAME \" >",
        Tags("<｜DSML｜parameter name=\" KEY \" ?string=\"true\"¦string=\"false\" >", "</｜DSML｜parameter>"),
        "</｜DSML｜invoke>",
    ),
    DSML.within("?<function_calls>¦<tool_calls>", "</function_calls>¦</tool_calls>").call(
        "<invoke name=\" NAME \" > AT_TYPED_PARAMETER",
        PARAMETER,
        "</invoke>",
    ),
    Dialect::new("minimax_m2", "MiniMax M2", ["minimax_m2", "minimax-m2"])
        .within("<minimax:tool_call>", "</minimax:tool_call>")
        .call(INVOKE, PARAMETER, "</invoke>"),
    Dialect::new("minimax_m1", "MiniMax M1", NONE).call("<tool_calls>", Envelopes, "</tool_calls>"),
    Dialect::new("anthropic_invoke", "Anthropic-style invoke", NONE)
        .within("?<function_calls>", "</function_calls>")
        .call(INVOKE, PARAMETER, "</invoke>"),
    KIMI.within("?<|tool_calls_section_begin|>", "<|tool_calls_section_end|>").call(
        "<|tool_call_begin|> ?functions. NAME ?: ?ID !<|tool_call_argument_begin|>",
        Arguments,
        "<|tool_call_end|>",
    ),
    KIMI.call("functions. NAME : ID", Arguments, ""),
    mistral("mistral_array").call("[TOOL_CALLS]", Envelopes, ""),
    mistral("mistral_args").call("[TOOL_CALLS] NAME ?[ARGS]", Arguments, ""),
    mistral("mistral_call_id").call("[TOOL_CALLS] NAME [CALL_ID] ID ![ARGS]", Arguments, ""),
    PYTHON_TAG.call("<|python_tag|>", Envelopes, "<|eom_id|>"),
    PYTHON_TAG.call("<|python_tag|>", Python, "<|eom_id|>"),
    Dialect::new("llama4_pythonic", "Llama 4", ["llama4_pythonic", "pythonic"]).call(
        "<|python_start|>",
        Python,
        "<|python_end|>",
    ),
    harmony("harmony").call(
        "?<|start|>assistant ?<|channel|>¦assistant commentary¦analysis to= ?functions. NAME ?<|constrain|> ?json¦code ?<|message|>",
        Arguments,
        "<|call|>",
    ),
    harmony("harmony_role_recipient").call(
        "?<|start|>assistant¦assistant to=functions. NAME ?<|channel|> ?commentary¦analysis ?<|constrain|> ?json ?<|message|>",
        Arguments,
        "<|call|>",
    ),
    GEMMA.call("<|tool_call> call: NAME", BareKeys("<|\"|>"), "<tool_call|>"),
    Dialect::new("functiongemma", "FunctionGemma", ["functiongemma", ""]).call(
        "<start_function_call> call: NAME",
        BareKeys("<escape>"),
        "<end_function_call>",
    ),
    GEMMA.call("call: AT_WORD NAME", BareKeys("<|\"|>"), "<tool_call|>"),
    Dialect::new("granite3", "Granite 3", ["granite", ""]).call("<|tool_call|>", Envelopes, ""),
    Dialect::new("cohere_action_tokens", "Cohere", ["cohere_command3", "cohere_command4"]).call(
        "<|START_ACTION|>",
        Envelopes,
        "<|END_ACTION|>",
    ),
    Dialect::new("cohere_command_r", "Command R", NONE).call("Action: ```json", Envelopes, "```"),
    Dialect::new("react", "ReAct", NONE).call("Action: NAME Action Input: ?```json", Input, "?```"),
    Dialect::new("llama3_json", "Llama 3", ["llama3_json", "llama3"]).call("AT_LLAMA", Envelopes, "").unmarked(),
    Dialect::new("bare_json", "Hermes, Mistral, Granite or Cohere", NONE).call("", Envelopes, "").unmarked(),
    Dialect::new("pythonic", "Llama pythonic", ["pythonic", "pythonic"]).call("AT_ARRAY", Python, "").unmarked(),
    DEEPSEEK_V3.call("function AT_WORD NAME ```json", Arguments, "```").unmarked(),
    Dialect::new("bare_name", "Mistral or DeepSeek", NONE).call("GLUED", Arguments, "").unmarked(),
];
