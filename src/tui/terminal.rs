//! Takes the terminal over, and gives it back after a quit, a signal, a suspension or a panic.

use std::io::{self, Stdout, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Context;
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

use super::palette::SixteenColours;
use crate::host::{OnInterrupt, on_interrupt};

static TAKEN: AtomicBool = AtomicBool::new(false);

fn take() -> io::Result<Terminal<CrosstermBackend<SixteenColours<Stdout>>>> {
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    execute!(io::stdout(), EnterAlternateScreen, Clear(ClearType::All), EnableMouseCapture)?;
    // The old Windows console lacks it; a paste then arrives as keys.
    let _ = execute!(io::stdout(), EnableBracketedPaste);
    Terminal::new(CrosstermBackend::new(SixteenColours::new(io::stdout())))
}

/// Errors are ignored: the terminal may be gone, and each step is worth trying.
fn give_back() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(io::stdout(), DisableBracketedPaste);
        let _ = execute!(io::stdout(), DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

pub struct Session {
    /// Never dropped, since its own drop panics once the terminal has hung up.
    terminal: std::mem::ManuallyDrop<Terminal<CrosstermBackend<SixteenColours<Stdout>>>>,
    stop_requested: Arc<AtomicBool>,
    _on_interrupt: OnInterrupt,
}

impl Session {
    pub fn start() -> anyhow::Result<Self> {
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report_panic(panic);
            // A worker's panic must not leave the screen waiting for it.
            std::process::exit(101);
        }));
        let on_interrupt = on_interrupt(|| {
            // Holding the lock until the process dies keeps a late frame off the restored terminal.
            let lock = io::stdout().lock();
            give_back();
            std::mem::forget(lock);
        });
        let stop_requested = Arc::default();
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGTSTP, Arc::clone(&stop_requested))?;
        let terminal = take()
            .inspect_err(|_| give_back())
            .context("cannot use the terminal; --plain prints the report")?;
        Ok(Self {
            terminal: std::mem::ManuallyDrop::new(terminal),
            stop_requested,
            _on_interrupt: on_interrupt,
        })
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.terminal.draw(draw).map(drop)
    }

    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?;
        io::stdout().flush()
    }

    pub fn was_asked_to_stop(&self) -> bool {
        self.stop_requested.load(Ordering::SeqCst)
    }

    /// Returns when the shell resumes the job. Off Unix there is no such thing, and it only redraws.
    pub fn suspend(&mut self) -> io::Result<()> {
        give_back();
        #[cfg(unix)]
        {
            // In raw mode Ctrl-z is only a key, so the rest of a pipeline has to be told.
            if !self.was_asked_to_stop() {
                rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
            }
            signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP)?;
        }
        self.stop_requested.store(false, Ordering::SeqCst);
        *self.terminal = take()?;
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        give_back();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    const CHILD: &str = "FENCESCOPE_PANICKING_CHILD";

    /// Runs itself in a pseudo-terminal, where it panics, since the product has no way to.
    #[test]
    fn a_panic_restores_the_terminal() {
        if std::env::var_os(CHILD).is_some() {
            let _session = super::Session::start().unwrap();
            std::thread::spawn(|| panic!("on purpose")).join().unwrap();
        }
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let settings = pty.master.get_termios();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["a_panic_restores_the_terminal", "--nocapture"]);
        command.env(CHILD, "1");
        command.env("RUST_BACKTRACE", "0");
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut output = Vec::new();
        let _ = pty.master.try_clone_reader().unwrap().read_to_end(&mut output);
        let mut terminal = vt100::Parser::default();
        terminal.process(&output);
        let screen = terminal.screen();
        assert_eq!(child.wait().unwrap().exit_code(), 101);
        assert!(String::from_utf8_lossy(&output).contains("\x1b[?1049h"));
        assert!(!screen.alternate_screen() && screen.contents().contains("on purpose"));
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_eq!(pty.master.get_termios(), settings);
    }
}
