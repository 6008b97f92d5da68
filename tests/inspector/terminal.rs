//! The real binary in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use vt100::{MouseProtocolMode, Screen};

use crate::{BINARY, case};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    written: Vec<u8>,
    parser: vt100::Parser,
    child: Box<dyn Child + Send + Sync>,
    first_settings: String,
}

impl Terminal {
    /// Runs a line of `sh`, in which `$0` is the binary and `$1` a fenced reply.
    pub fn run(line: &str) -> Self {
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let first_settings = format!("{:?}", pty.master.get_termios());
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", line, BINARY, &case("single/fence-plain.txt")]);
        command.env("TERM", "xterm");
        command.env_remove("NO_COLOR");
        let child = pty.slave.spawn_command(command).unwrap();
        let (sender, output) = channel();
        let mut reader = pty.master.try_clone_reader().unwrap();
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        let keyboard = pty.master.take_writer().unwrap();
        Self {
            master: pty.master,
            keyboard,
            output,
            written: Vec::new(),
            parser: vt100::Parser::default(),
            child,
            first_settings,
        }
    }

    #[track_caller]
    pub fn wait_until(&mut self, is_so: impl Fn(&Screen) -> bool) -> &mut Self {
        while !is_so(self.parser.screen()) {
            let Ok(bytes) = self.output.recv_timeout(PATIENCE) else {
                panic!("gave up at:\n{}", self.parser.screen().contents())
            };
            self.parser.process(&bytes);
            self.written.extend(bytes);
        }
        self
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) -> &mut Self {
        self.wait_until(|screen| screen.contents().contains(text))
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// The shell line prints `text` once the inspector has given the terminal back.
    #[track_caller]
    fn is_restored_at(&mut self, text: &str) -> &mut Self {
        self.wait_for(text);
        let screen = self.parser.screen();
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), MouseProtocolMode::None);
        assert_eq!(format!("{:?}", self.master.get_termios()), self.first_settings);
        self
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

const THEN_WAIT: &str = "; echo ended $?; read line";

#[test]
fn quitting_and_ctrl_c_restore_the_terminal() {
    for key in ["q", "\x03"] {
        let mut terminal = Terminal::run(&format!(r#""$0" "$1"{THEN_WAIT}"#));
        terminal.wait_for("q quit");
        assert_ne!(terminal.parser.screen().mouse_protocol_mode(), MouseProtocolMode::None);
        terminal.press(key).is_restored_at("ended 0");
    }
}

#[test]
fn sigterm_restores_the_terminal() {
    let mut terminal =
        Terminal::run(&format!(r#"sh -c 'echo pid $$; read line; exec "$0" "$1"' "$0" "$1"{THEN_WAIT}"#));
    terminal.wait_until(|screen| screen.cursor_position().0 > 0);
    let pid = terminal.parser.screen().contents().trim().replace("pid ", "");
    terminal.press("\n").wait_for("q quit");
    assert!(std::process::Command::new("sh").args(["-c", r#"kill "$0""#, &pid]).status().unwrap().success());
    terminal.is_restored_at("ended 143");
}

#[test]
fn ctrl_z_restores_the_terminal_and_fg_takes_it_again() {
    let mut terminal =
        Terminal::run(&format!(r#"set -m; "$0" "$1"; echo suspended; read line; fg{THEN_WAIT}"#));
    terminal.wait_for("q quit").press("\x1a").is_restored_at("suspended");
    terminal.press("\n").wait_for("q quit").press("q").is_restored_at("ended 0");
}

#[test]
fn keys_work_when_the_transcript_is_piped_in() {
    let mut terminal = Terminal::run(&format!(r#"cat "$1" | "$0" - "$1"{THEN_WAIT}"#));
    terminal.wait_for("Identical bytes").press(":8\r").wait_for("7b · {").press("Y").wait_for("Copied");
    assert!(String::from_utf8_lossy(&terminal.written).contains("\x1b]52;c;eyJzdGVw"));
    terminal.press("q").is_restored_at("ended 0");
}

#[test]
fn an_input_that_never_ends_shows_progress_and_can_be_quit() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe").display().to_string();
    let mut terminal = Terminal::run(&format!(r#"mkfifo '{pipe}'; "$0" - <>'{pipe}'{THEN_WAIT}"#));
    terminal.wait_for("reading").press("q").is_restored_at("ended 0");
}

#[test]
fn an_input_past_the_limit_is_refused_on_a_restored_terminal() {
    let mut terminal = Terminal::run(&format!(r#""$0" /dev/zero --max-size 200M{THEN_WAIT}"#));
    terminal.is_restored_at("ended 2").wait_for("--max-size");
}

#[test]
fn no_color_leaves_every_cell_in_the_default_colours() {
    let mut terminal = Terminal::run(r#"NO_COLOR=1 "$0" demo"#);
    terminal.wait_for("q quit");
    let cells = (0..24)
        .flat_map(|row| (0..80).map(move |column| (row, column)))
        .filter_map(|(row, column)| terminal.parser.screen().cell(row, column));
    let (coloured, underlined) = cells.fold((0, 0), |(coloured, underlined), cell| {
        (
            coloured + usize::from(cell.fgcolor() != vt100::Color::Default),
            underlined + usize::from(cell.underline()),
        )
    });
    assert!(coloured == 0 && underlined > 20, "{coloured} {underlined}");
}

#[test]
fn with_no_argument_it_waits_for_a_paste_and_explains_it() {
    let paste = |text: &str| format!("\x1b[200~{text}\x1b[201~");
    let mut terminal = Terminal::run("exec \"$0\"");
    terminal.wait_for("Paste an error line");
    terminal
        .press(&paste("invalid character 'p' after top-level value"))
        .wait_for("1. the body \"404 page not found\"");
    terminal.press("\r").wait_for("Overview").press("\x1b").wait_for("1. the body");
    // An error that quotes the reply opens on it.
    terminal.press(&paste("OutputParserException: Invalid json output: {'a': 1}\r")).wait_for("Overview");
    terminal.wait_for("LangChain failed").press("q");
    assert!(terminal.child.wait().unwrap().success());
}

#[test]
fn following_holds_still_off_the_end_and_keeps_what_was_rotated_away() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("log");
    let append = |reply: &str| {
        let mut log = std::fs::File::options().create(true).append(true).open(&path).unwrap();
        log.write_all(format!("{{\"reply\": \"{reply}\"}}\n").as_bytes()).unwrap();
    };
    let mut terminal = Terminal::run(&format!(r#""$0" --follow '{}'{THEN_WAIT}"#, path.display()));
    terminal.wait_for("does not exist yet");
    append("[101]");
    terminal.wait_for("row 1 of 1");
    append("[102]");
    terminal.wait_for("row 2 of 2").press("k").wait_for("paused");
    append("[103,]");
    terminal.wait_for("1 new fault · 1 new turn");
    assert!(!terminal.parser.screen().contents().contains("[103"));
    terminal.press("F").wait_for("row 3 of 3").press("\r").wait_for("paused");
    std::fs::rename(&path, folder.path().join("log.1")).unwrap();
    append("[201]");
    terminal.wait_for("the file was rotated since these bytes were read").wait_for("[103,]");
    terminal.press("F").wait_for("[201]").press("k").wait_for("row 3 of 3");
    terminal.press("j").wait_for("[201]").press("q").is_restored_at("ended 0");
}

/// What `line` writes to a terminal from `folder`, which must be nothing that steers one.
#[track_caller]
fn harmless_output(folder: &std::path::Path, line: &str) -> String {
    let mut terminal =
        Terminal::run(&format!("cd '{}'; export NO_COLOR=1; {line}{THEN_WAIT}", folder.display()));
    terminal.wait_for("ended ");
    let written = String::from_utf8(std::mem::take(&mut terminal.written)).unwrap().replace("\r\n", "\n");
    assert!(
        !written.contains(|c: char| c == '\u{202e}' || c.is_control() && c != '\n'),
        "{line}: {written:?}"
    );
    written
}

#[test]
fn a_name_in_an_error_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ok"), "[1]").unwrap();
    for arguments in [
        "inspect a $name",
        "inspect --$name",
        "inspect ok --color $name",
        "inspect ok --consumer $name",
        "inspect ok --keys a:$name",
        "demo $name",
        "inspect $name",
        "inspect ok --schema $name",
        "survey $name",
        "doctor --home $name",
        "bench --baseline $name",
        "replay $name -- true",
        "record -o $name/x -- true",
        "capture -o x -- $name",
        "review ok ok -o $name/x",
    ] {
        let line = format!(r#"IFS=; name=$(printf 'a\033[2J\302\233\342\200\256\nz'); "$0" {arguments}"#);
        let written = harmless_output(folder.path(), &line);
        assert!(written.contains("a‹ESC›[2J‹U+009B›‹U+202E›↵z") && written.contains("ended 2"), "{written}");
    }
}

#[test]
fn a_payload_is_escaped_for_a_terminal_and_exact_for_a_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let payload = "[\"a\u{9b}2J\u{202e}\u{7f}\"]";
    std::fs::write(folder.path().join("ok"), payload).unwrap();
    for arguments in
        ["extract ok", "repair ok", "review ok ok -o /dev/stdout", "capture -o /dev/stdout -- cat ok"]
    {
        let written = harmless_output(folder.path(), &format!(r#""$0" {arguments}"#));
        assert!(written.contains(r#"["a\u009b2J\u202e\u007f"]"#), "{written}");
        harmless_output(folder.path(), &format!(r#""$0" {arguments} | cat >piped"#));
        assert!(std::fs::read_to_string(folder.path().join("piped")).unwrap().starts_with(payload));
    }
    // These two are the fault, so a reproducer has to keep them.
    std::fs::write(folder.path().join("broken"), "[\u{9b}\u{202e}1]").unwrap();
    for flags in ["", "--markdown", "--json", "-o /dev/stdout"] {
        let written = harmless_output(folder.path(), &format!(r#""$0" share broken {flags}"#));
        assert!(written.contains("ended 0"), "{written}");
    }
}

#[test]
fn a_followed_pipe_leaves_the_keyboard_working() {
    let mut terminal = Terminal::run(&format!(r#"cat "$1" | "$0" --follow -{THEN_WAIT}"#));
    terminal.wait_for("the pipe has closed").wait_for("fence").press("q").is_restored_at("ended 0");
}
