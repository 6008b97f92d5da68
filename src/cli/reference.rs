//! Makes the tables of docs/reference/commands.md from the definitions of the arguments.

use clap::{Arg, Command, CommandFactory};

use super::Cli;
use crate::testing::docs::{BY_HAND, code, keep_table};

/// `-o, --output FILE`, or `[OTHER]` for an argument that may be left out.
fn spelling(arg: &Arg) -> String {
    let spelt = arg.to_string().replace(['<', '>'], "");
    arg.get_short().map_or(String::new(), |short| format!("-{short}, ")) + &spelt
}

fn meaning(arg: &Arg) -> String {
    let help = arg.get_long_help().or(arg.get_help()).map(ToString::to_string).unwrap_or_default();
    let mut sentences: Vec<String> =
        help.split("\n\n").filter(|text| !text.is_empty()).map(Into::into).collect();
    if arg.get_action().takes_values() {
        let values: Vec<_> = arg.get_possible_values().iter().map(|value| code(value.get_name())).collect();
        sentences.extend((!values.is_empty()).then(|| format!("One of {}", values.join(", "))));
        let default = arg.get_default_values().first().filter(|_| !arg.is_hide_default_value_set());
        sentences.extend(default.map(|value| format!("The default is {}", code(value.display()))));
    }
    sentences.iter().map(|sentence| sentence.trim_end_matches('.')).collect::<Vec<_>>().join(". ")
}

fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help")
}

#[test]
fn the_docs_have_every_command_and_flag() {
    let mut root = Cli::command().name("screen").disable_help_subcommand(true);
    root.build();
    let commands: Vec<&Command> = root.get_subcommands().filter(|command| !command.is_hide_set()).collect();
    let row = |command: &&Command| {
        let inputs = arguments(command).filter(|arg| arg.is_positional()).map(spelling);
        let usage: Vec<_> = [command.get_name().to_owned()].into_iter().chain(inputs).collect();
        [code(usage.join(" ")), command.get_about().unwrap().to_string(), BY_HAND]
    };
    keep_table("commands.md", "commands", commands.iter().map(row));

    // A flag that means the same in several commands has one row.
    let mut rows: Vec<[String; 3]> = Vec::new();
    for command in [&root].into_iter().chain(commands) {
        for arg in arguments(command).filter(|arg| !arg.is_positional()) {
            let (flag, meaning) = (code(spelling(arg)), meaning(arg));
            match rows.iter_mut().find(|row| row[0] == flag && row[1] == meaning) {
                Some(row) => row[2] += &format!(", {}", command.get_name()),
                None => rows.push([flag, meaning, command.get_name().into()]),
            }
        }
    }
    rows.sort_by_key(|row| row[0].split("--").nth(1).map(String::from));
    keep_table("commands.md", "flags", rows);
}
