//! Code that a startup file leaves to run later: traps, and the hooks of zsh and fish.

use std::rc::Rc;

use super::{LINE_LOOKUP, StartupWalk, StatementContext};
use crate::doctor::rules::CommandCall;
use crate::doctor::script::{ShellWord, Statement};
use crate::doctor::startup::StartupFile;

const AT_EXIT: &str = "when the shell exits";

pub struct ShellHook {
    file: Rc<StartupFile>,
    body: Rc<[Statement]>,
    flow: StatementContext<'static>,
    /// The next `trap` for the same moment takes its place.
    is_trap: bool,
}

/// When the code for a trap's condition or a hook's event runs, if that is in an ordinary command's
/// time. Signals and prompts are not.
fn moment_of(event: &str) -> Option<&'static str> {
    Some(match event.to_ascii_uppercase().trim_start_matches("SIG") {
        "EXIT" | "0" | "ZSHEXIT" | "FISH_EXIT" => AT_EXIT,
        "CHPWD" => "at every cd",
        "DEBUG" => "at every command",
        "ERR" | "ZERR" => "when a command fails",
        _ => return None,
    })
}

impl StartupWalk {
    /// `trap CODE EVENT…` or `add-zsh-hook EVENT FUNCTION`.
    pub(super) fn hook_command(&mut self, file: &StartupFile, call: &CommandCall, flow: StatementContext) {
        let (code, events) = match (call.program.as_str(), call.arguments) {
            ("trap", [dashes, code, events @ ..]) if dashes.text == "--" => (code, events),
            ("trap", [code, events @ ..]) if code.text == "-" || !code.text.starts_with('-') => {
                (code, events)
            }
            ("add-zsh-hook", [.., event, code]) if !call.has_short_flag(&['d', 'D']) => {
                (code, std::slice::from_ref(event))
            }
            _ => return,
        };
        let Some(moment) = events.iter().find_map(|event| moment_of(&event.text)) else { return };
        let is_trap = call.program == "trap";
        if is_trap
            && !flow.is_conditional
            && !flow.is_after_return
            && !flow.is_muted
            && flow.function.is_none()
        {
            self.hooks.retain(|hook| !hook.is_trap || hook.flow.moment != Some(moment));
        }
        let scripts = match code.text.as_str() {
            "-" => return,
            text if text.starts_with('$') => self.scope.expand(text, &file.path),
            text => Some(vec![text.to_owned()]),
        };
        if scripts.is_none() {
            self.not_followed(
                file,
                code.span.start,
                format!("sets code to run {moment} that is known only then"),
            );
        }
        for script in scripts.into_iter().flatten() {
            if let Some(handler) = self.script_at(file, code.span.start, &script) {
                self.add_hook(&handler, &handler.script.statements, moment, flow).is_trap = is_trap;
            }
        }
    }

    /// zsh's `zshexit_functions+=(NAME)`.
    pub(super) fn hook_list(
        &mut self,
        file: &StartupFile,
        offset: usize,
        variable: &str,
        names: &[&str],
        flow: StatementContext,
    ) {
        if let Some(moment) = variable.strip_suffix("_functions").and_then(moment_of)
            && let Some(handler) = self.script_at(file, offset, &names.join(";"))
        {
            self.add_hook(&handler, &handler.script.statements, moment, flow);
        }
    }

    /// zsh's `zshexit`, `chpwd` and `TRAPEXIT`, or a fish function with `--on-event fish_exit`.
    pub(super) fn hook_function(
        &mut self,
        file: &Rc<StartupFile>,
        function: &Statement,
        flow: StatementContext,
    ) {
        let Some((name, options)) = function.words.split_first() else { return };
        let names_own_exit = |option: &ShellWord| {
            ["fish_exit", "$fish_pid", "%self"].iter().any(|end| option.text.ends_with(end))
        };
        let moment = match name.text.strip_prefix("TRAP") {
            Some(event) => moment_of(event),
            None if matches!(name.text.as_str(), "zshexit" | "chpwd") => moment_of(&name.text),
            None => options.iter().any(names_own_exit).then_some(AT_EXIT),
        };
        if let Some(moment) = moment {
            self.add_hook(file, &function.body, moment, flow);
        }
    }

    /// Code read as a script of its own, after as many empty lines as keep its line numbers.
    fn script_at(&mut self, file: &StartupFile, offset: usize, code: &str) -> Option<Rc<StartupFile>> {
        let text = "\n".repeat(file.line_at(offset) - 1) + code;
        self.scope.spend(LINE_LOOKUP + 16 * text.len())?;
        Some(Rc::new(StartupFile::new(&file.path, &self.home, text.into_bytes(), file.dialect)))
    }

    fn add_hook(
        &mut self,
        file: &Rc<StartupFile>,
        body: &Rc<[Statement]>,
        moment: &'static str,
        flow: StatementContext,
    ) -> &mut ShellHook {
        let flow = StatementContext { moment: Some(moment), function: None, ..flow };
        self.hooks.push_mut(ShellHook { file: Rc::clone(file), body: Rc::clone(body), flow, is_trap: false })
    }

    /// Call this last: a hook may name a function that is defined after it.
    pub(super) fn follow_hooks(&mut self) {
        for ShellHook { file, body, flow, .. } in std::mem::take(&mut self.hooks) {
            self.list(&file, &body, flow);
        }
    }
}
