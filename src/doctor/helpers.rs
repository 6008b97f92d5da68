//! Aliases, functions and scripts, and which of them touch a reply.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use bstr::ByteSlice;

use super::rules::{CommandCall, find_fence, is_carrier, is_variable_name, mentions_json_work, program_name};
use super::script::{ShellDialect, ShellWord, Statement, StatementKind, parse};
use super::startup::StartupFile;
use super::{Offence, SCRIPT, Suspect, excerpt};
use crate::source::Span;

pub struct ShellHelper {
    file: Rc<StartupFile>,
    name: String,
    span: Span,
    form: HelperForm,
    deeds: HelperActions,
}

enum HelperForm {
    /// The command that defines it, and its value.
    Alias(String, String),
    Function,
    Script,
}

/// What a body does, and at which offsets.
#[derive(Default)]
struct HelperActions {
    fences: Vec<usize>,
    json_tools: Vec<(String, usize)>,
    calls: Vec<(String, usize)>,
    variables: Vec<(String, usize)>,
}

impl HelperActions {
    fn gather(&mut self, statements: &[Statement], text: &[u8], dialect: ShellDialect) {
        for statement in statements.iter().filter(|statement| statement.kind != StatementKind::Function) {
            for word in statement.words.iter().chain(&statement.attached) {
                if find_fence(&word.text).is_some() {
                    self.fences.push(line_with(word, text, |line| find_fence(line).is_some()));
                }
                let names = word.text.split('$').skip(1).filter_map(|after| {
                    after
                        .trim_start_matches('{')
                        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                        .next()
                });
                self.variables.extend(
                    names
                        .filter(|name| is_variable_name(name))
                        .map(|name| (name.to_owned(), word.span.start)),
                );
            }
            if let Some(call) = CommandCall::of(statement, dialect) {
                if call.edits_backticks(statement) {
                    self.fences.push(call.word.span.start);
                }
                if let Some(tool) = call.json_tool(statement) {
                    let code = call
                        .arguments
                        .iter()
                        .chain(&statement.attached)
                        .find(|word| mentions_json_work(&word.text));
                    self.json_tools.push((
                        tool,
                        code.map_or(call.word.span.start, |code| line_with(code, text, mentions_json_work)),
                    ));
                }
                // `command cat` and `/bin/cat` go round any helper.
                let is_direct = statement.words.iter().all(|word| word.text != "command")
                    && !call.word.text.contains('/');
                if is_direct {
                    self.calls.push((call.program, call.word.span.start));
                }
            }
            self.gather(&statement.body, text, dialect);
        }
    }
}

/// An offset on the first line of a word that passes `test`.
fn line_with(word: &ShellWord, text: &[u8], test: impl Fn(&str) -> bool) -> usize {
    let lines = word.span.of(text).lines_with_terminator();
    let before: usize = lines.take_while(|line| !test(&line.to_str_lossy())).map(<[u8]>::len).sum();
    word.span.start + if before < word.span.len() { before } else { 0 }
}

impl ShellHelper {
    /// Adds every alias and function that is defined in `statements`, at any depth.
    pub fn collect(file: &Rc<StartupFile>, statements: &[Statement], helpers: &mut Vec<Self>) {
        for statement in statements {
            let mut add = |name: &str, form, body: &[Statement], text: &[u8]| {
                let mut deeds = HelperActions::default();
                deeds.gather(body, text, file.dialect);
                helpers.push(Self {
                    file: Rc::clone(file),
                    name: name.to_owned(),
                    span: statement.span,
                    form,
                    deeds,
                });
            };
            if let (StatementKind::Function, Some(name)) = (statement.kind, statement.words.first()) {
                add(
                    name.text.trim_start_matches("global:"),
                    HelperForm::Function,
                    &statement.body,
                    &file.text,
                );
            } else if let Some(call) = CommandCall::of(statement, file.dialect) {
                for (name, value) in call.aliases(file.dialect) {
                    let script = parse(value.as_bytes(), file.dialect);
                    add(
                        &name,
                        HelperForm::Alias(call.word.text.clone(), value.clone()),
                        &script.statements,
                        value.as_bytes(),
                    );
                }
            }
            Self::collect(file, &statement.body, helpers);
        }
    }

    /// A function whose body is a whole file.
    pub fn of_function_file(file: &Rc<StartupFile>, name: &str) -> Self {
        let mut deeds = HelperActions::default();
        deeds.gather(&file.script.statements, &file.text, file.dialect);
        let span = Span::new(0, file.text.len());
        Self { file: Rc::clone(file), name: name.to_owned(), span, form: HelperForm::Function, deeds }
    }

    pub fn of_script(file: &Rc<StartupFile>, name: &str) -> Self {
        let mut script = Self { form: HelperForm::Script, ..Self::of_function_file(file, name) };
        for function in file.script.statements.iter().filter(|each| each.kind == StatementKind::Function) {
            script.deeds.gather(&function.body, &file.text, file.dialect);
        }
        // It runs in a process of its own, without the shell's functions and variables.
        script.deeds.calls.clear();
        script.deeds.variables.clear();
        script
    }

    pub fn spells_fence(&self) -> bool {
        !self.deeds.fences.is_empty()
    }

    fn program(&self) -> String {
        program_name(&self.name, self.file.dialect)
    }

    /// What it does by itself. A tool's completions and private helpers are not in a reply's path.
    fn own_charges(&self, fence_holders: &HashSet<String>) -> Vec<HelperOffence> {
        let HelperActions { fences, json_tools, variables, .. } = &self.deeds;
        let program = self.program();
        let mut charges = Vec::new();
        let mut charge = |kind, words: String, offsets| charges.push(HelperOffence { kind, words, offsets });
        if is_carrier(&program) {
            charge(Offence::Shadows, format!("shadows {program}"), Vec::new());
        }
        if self.file.is_library && program.starts_with('_') {
            return charges;
        }
        let through_variables =
            variables.iter().filter(|(name, _)| fence_holders.contains(name)).map(|(_, offset)| offset);
        let fences: Vec<usize> = fences.iter().chain(through_variables).copied().collect();
        let is_named = |topic| {
            !self.file.is_library
                && !program.starts_with('_')
                && program.to_lowercase().replace("fencescope", "").contains(topic)
        };
        let only_calls_us = self.deeds.calls.iter().any(|(program, _)| program == "fencescope");
        if !fences.is_empty() {
            charge(Offence::Fences, "handles markdown fences".into(), fences);
        } else if is_named("fence") && !only_calls_us {
            charge(Offence::Fences, "handles fences, to judge by its name".into(), Vec::new());
        }
        if let Some((tool, _)) = json_tools.first() {
            charge(
                Offence::Json,
                format!("passes JSON through {tool}"),
                json_tools.iter().map(|(_, offset)| *offset).collect(),
            );
        } else if is_named("json") && !only_calls_us {
            charge(Offence::Json, "handles JSON, to judge by its name".into(), Vec::new());
        }
        charges
    }

    fn suspect(&self, charges: &[HelperOffence]) -> Suspect {
        let deeds: Vec<&str> = charges.iter().map(|charge| charge.words.as_str()).collect();
        let deeds = match &deeds[..] {
            [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
            only => only.concat(),
        };
        let line = self.file.line_at(self.span.start);
        let (what, excerpt) = match &self.form {
            HelperForm::Alias(command, value) => {
                let what = if command == "hash" { "a hashed path" } else { "an alias" };
                (what, excerpt::of_alias(self.file.dialect, line, command, &self.name, value))
            }
            form => {
                let guilty: Vec<usize> =
                    charges.iter().flat_map(|charge| charge.offsets.iter().take(4)).copied().collect();
                (
                    if matches!(form, HelperForm::Script) { SCRIPT } else { "a function" },
                    excerpt::of_span(
                        &self.file,
                        self.span,
                        if guilty.is_empty() { std::slice::from_ref(&self.span.start) } else { &guilty },
                    ),
                )
            }
        };
        let kind = charges.iter().map(|charge| charge.kind).min().unwrap_or_default();
        let name = self.name.chars().take(200).collect();
        Suspect { file: self.file.name(), line, name, reason: format!("{what} that {deeds}"), kind, excerpt }
    }
}

struct HelperOffence {
    kind: Offence,
    words: String,
    offsets: Vec<usize>,
}

/// The helpers that touch a reply, by themselves or through one another.
pub fn judge<'h>(
    helpers: &'h [ShellHelper],
    fence_holders: &HashSet<String>,
) -> impl Iterator<Item = Suspect> + use<'h> {
    let mut charges: Vec<Vec<HelperOffence>> =
        helpers.iter().map(|helper| helper.own_charges(fence_holders)).collect();

    let mut callers: HashMap<&str, Vec<(usize, usize)>> = HashMap::new();
    for (index, helper) in helpers.iter().enumerate().filter(|(_, helper)| !helper.file.is_library) {
        for (program, offset) in &helper.deeds.calls {
            callers.entry(program).or_default().push((index, *offset));
        }
    }
    let mut guilty: Vec<usize> =
        (0..helpers.len()).rev().filter(|&index| !charges[index].is_empty()).collect();
    while let Some(index) = guilty.pop() {
        let (program, name) = (helpers[index].program(), &helpers[index].name);
        // Half of all functions call cat or sed; the shadow itself is the news.
        let Some(kind) =
            charges[index].iter().map(|charge| charge.kind).min().filter(|_| !is_carrier(&program))
        else {
            continue;
        };
        for (caller, offset) in callers.remove(program.as_str()).unwrap_or_default() {
            let topic = if kind == Offence::Fences { "fences" } else { "JSON" };
            if charges[caller].iter().all(|charge| charge.kind != kind) {
                charges[caller].push(HelperOffence {
                    kind,
                    words: format!("handles {topic} through {name}"),
                    offsets: vec![offset],
                });
                guilty.push(caller);
            }
        }
    }
    helpers
        .iter()
        .zip(charges)
        .filter(|(_, charges)| !charges.is_empty())
        .map(|(helper, charges)| helper.suspect(&charges))
}
