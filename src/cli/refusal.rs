//! clap's errors, which quote the arguments that it refuses.

use std::io::{self, Write};

use clap::builder::Styles;
use clap::error::{ContextValue, ErrorKind};

use crate::source::visible;

/// Ends the process as `error.exit()` does, but a file name in the message stays text.
pub fn exit(error: &clap::Error, command: clap::Command) -> ! {
    // The help has colours of its own, and quotes no argument.
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit()
    }
    // Parsed again without colours, so that every control character in the message is an argument's.
    let plain = error.use_stderr().then(|| command.styles(Styles::plain()).try_get_matches().err());
    let Some(plain) = plain.flatten() else { error.exit() };
    let mut message = plain.render().ansi().to_string();
    for (_, value) in plain.context() {
        // A name that is one line break cannot be told from the message's own.
        if let ContextValue::String(quoted) = value
            && !quoted.trim_matches('\n').is_empty()
        {
            message = message.replace(quoted, &visible::line(quoted.as_bytes()));
        }
    }
    for line in message.split_terminator('\n') {
        let _ = writeln!(io::stderr(), "{}", visible::line(line.as_bytes()));
    }
    std::process::exit(plain.exit_code())
}
