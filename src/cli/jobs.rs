//! The first page of `--help`, which groups the commands as the manual groups its pages.

use clap::builder::styling::Style;

/// A job, and what to type for it with what that does.
type Job = (&'static str, &'static [(&'static str, &'static str)]);

#[rustfmt::skip]
const JOBS: [Job; 8] = [
    ("I have an error", &[
        ("--error TEXT", "Explain a message or a traceback; with a file, find the byte"),
    ]),
    ("I have a reply", &[
        ("FILE", "Open it on the screen, at the character that got it rejected"),
        ("inspect", "Print the same report"),
        ("share", "Cut a failure down and replace your words, for a bug report"),
    ]),
    ("I have a log", &[
        ("survey", "Count shapes, causes of rejection and their trend"),
        ("--follow FILE", "Show each turn as it is written"),
    ]),
    ("Two hosts disagree", &[
        ("A B", "Open two replies, runs or folders side by side"),
        ("compare", "Print how two files differ, and what explains it"),
        ("capture", "Save a command's exact output, with no shell between"),
        ("doctor", "Find the alias, function or startup file that rewrites output"),
    ]),
    ("I have a repair", &[
        ("review", "Show what a repair made up, and decide each doubtful value"),
        ("repair", "Mend broken JSON, unless that would take a guess"),
        ("bench", "Score a repairer on documents whose truth is known"),
    ]),
    ("Record and replay", &[
        ("record", "Run a program, and save what it and its models say"),
        ("replay", "Run a program against a recording, with no model"),
    ]),
    ("Gates in CI", &[
        ("check", "Fail if your parser or your schema would reject a file"),
        ("lint", "Fail if a message is not safe to hand to a machine"),
        ("extract", "Print the payload's exact bytes, or refuse"),
    ]),
    ("Getting started", &[
        ("demo", "Open a case that is built in"),
        ("completions", "Print a shell's completion script"),
        ("man", "Print the man page"),
        ("help", "Print a command's flags"),
    ]),
];

/// clap can put commands under only one heading, so the list is a part of the template.
pub fn help_template() -> String {
    let (heading, typed) = (Style::new().bold().underline(), Style::new().bold());
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n\n");
    for (job, commands) in JOBS {
        template += &format!("{heading}{job}:{heading:#}\n");
        for (command, does) in commands {
            template += &format!("  {typed}{command:<15}{typed:#}{does}\n");
        }
        template.push('\n');
    }
    template
        + &format!("{heading}Arguments:{heading:#}\n{{positionals}}\n\n")
        + &format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn the_help_lists_every_command_once_under_a_job_of_the_manual() {
        let mut root = Cli::command();
        let help = root.render_help().to_string();
        for command in root.get_subcommands().filter(|command| !command.is_hide_set()) {
            let name = command.get_name();
            assert_eq!(help.matches(&format!("\n  {name} ")).count(), 1, "add {name} to JOBS");
        }
        for (job, _) in JOBS {
            assert!(help.contains(&format!("\n{job}:\n")));
            assert!(include_str!("../../README.md").contains(&format!("[{job}](docs/")), "{job}");
        }
    }
}
