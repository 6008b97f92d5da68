//! Shell completions and the man page, both made from the definitions of the arguments.

use std::io::{self, Write};
use std::process::ExitCode;

use bstr::ByteSlice;
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::Cli;
use super::options::Stdout;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a shell's completion script
    Completions {
        /// The shell to print it for
        shell: Shell,
    },
    /// Print the man page, in roff
    Man,
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut text = Vec::new();
        match self {
            Self::Completions { shell } => text = completions(shell),
            Self::Man => man_page(&mut text)?,
        }
        Stdout.write_all(&text)?;
        Stdout.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}

/// The first word is a command or a file, which clap_complete cannot express: for zsh it expects two
/// files and then a command, and for fish it offers no flag after a file. So these two scripts are
/// told that what follows a file is what follows `inspect`.
fn completions(shell: Shell) -> Vec<u8> {
    let mut root = Cli::command();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut root, "fencescope", &mut script);
    let names: Vec<_> = root.get_subcommands().map(clap::Command::get_name).collect();
    match shell {
        Shell::Zsh => {
            let [files, commands] =
                ["'::a -- ", "\":: :_fencescope_commands\""].map(|line| script.find(line));
            let Some((files, commands)) = files.zip(commands) else { return script };
            script.drain(files..commands);
            let fallback = format!("[[ $line[1] == ({}) ]] || line[1]=inspect", names.join("|"));
            script
                .replace(":_fencescope_commands\"", ":{_fencescope_commands; _files}\"")
                .replace("words=($line[3]", format!("{fallback}\n        words=($line[1]"))
                .replace("$line[3]", "$line[1]")
        }
        Shell::Fish => {
            let known = format!("contains -- $argv[1] {}", names.join(" "));
            script.replace("echo $argv[1]", format!("{known}; and echo $argv[1]; or echo inspect"))
        }
        _ => script,
    }
}

/// One page for all commands. Left to itself, clap_mangen refers to a page for each.
fn man_page(page: &mut Vec<u8>) -> io::Result<()> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let about = about_of(&root);
    let (summary, examples) = about.split_once("\n\nExamples:\n").unwrap_or((&about, ""));
    let man = Man::new(root.clone().about(summary.to_owned()));
    man.render_title(page)?;
    man.render_name_section(page)?;
    man.render_synopsis_section(page)?;

    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]).control("nf", []);
    for example in examples.lines() {
        roff.text([roman(example.trim_start())]);
    }
    roff.control("fi", []).to_writer(page)?;
    man.render_options_section(page)?;

    Roff::new().control("SH", ["COMMANDS"]).to_writer(page)?;
    for command in root.get_subcommands().filter(|command| !command.is_hide_set()) {
        let man = Man::new(command.clone().mut_args(|arg| match arg.get_id().as_str() {
            "help" => arg.hide(true),
            _ => arg,
        }));
        Roff::new().control("SS", [command.get_name()]).to_writer(page)?;
        let mut sections = Vec::new();
        man.render_synopsis_section(&mut sections)?;
        man.render_description_section(&mut sections)?;
        man.render_options_section(&mut sections)?;
        if command.get_after_help().is_some() {
            man.render_extra_section(&mut sections)?;
        }
        for line in sections.lines_with_terminator() {
            page.extend_from_slice(if line.starts_with(b".SH ") { b".PP\n" } else { line });
        }
    }

    let exit_status = root.get_after_help().map(ToString::to_string).unwrap_or_default();
    Roff::new().control("SH", ["EXIT STATUS"]).text([roman(exit_status)]).to_writer(page)
}

fn about_of(command: &clap::Command) -> String {
    command.get_about().map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_man_page_holds_every_flag_of_every_command() {
        let mut page = Vec::new();
        man_page(&mut page).unwrap();
        let page = String::from_utf8(page).unwrap().replace("\\-", "-");
        assert!(page.contains("\nfencescope laptop.json server.txt"));
        for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
            let (_, rest) = page.split_once(&format!("\n.SS {}\n", command.get_name())).unwrap();
            let section = rest.split("\n.SS ").next().unwrap();
            for flag in
                command.get_arguments().filter(|arg| !arg.is_hide_set()).filter_map(clap::Arg::get_long)
            {
                assert!(section.contains(&format!("--{flag}")), "{} --{flag}", command.get_name());
            }
        }
    }

    #[test]
    fn zsh_and_fish_take_a_command_or_a_file_first() {
        let zsh = completions(Shell::Zsh);
        assert!(zsh.contains_str("{_fencescope_commands; _files}") && zsh.contains_str("|| line[1]=inspect"));
        assert!(!zsh.contains_str("$line[3]"));
        assert!(completions(Shell::Fish).contains_str("or echo inspect"));
    }

    #[test]
    fn the_arguments_are_consistent() {
        Cli::command().debug_assert();
    }
}
