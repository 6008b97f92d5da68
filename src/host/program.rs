//! Runs the user's program as if we were not there, and sees what it writes to stderr.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::process::{RunError, fatal_signal};

pub use platform::{is_in_foreground, wait_for_signal};

const TICK: Duration = Duration::from_secs(1);
/// A child that the program left behind may keep stderr open. After the program's end it is read only
/// while it has more at once, and for at most this many bytes.
const LAST_WAIT: Duration = Duration::from_millis(100);
const LAST_BYTES: usize = 1 << 20;

enum News {
    Stderr(Vec<u8>),
    StderrClosed,
    Ended(io::Result<ExitStatus>),
}

/// The program gets our stdin, stdout and signals. `on_stderr` is also called every second, with no bytes.
pub fn run_program(
    program: &OsString,
    arguments: &[OsString],
    variables: &[(String, String)],
    mut on_stderr: impl FnMut(&[u8]),
) -> Result<ExitStatus, RunError> {
    let failed = |error: io::Error| RunError::io(program.to_string_lossy(), &error);
    let (mut stderr, theirs, mut relay) = platform::prepare().map_err(failed)?;
    // The command is dropped at once, and with it our copy of their end of stderr.
    let spawned =
        Command::new(program).args(arguments).envs(variables.iter().cloned()).stderr(theirs).spawn();
    let mut child = spawned.map_err(failed)?;
    relay.pass_to(child.id());
    let spare = stderr.try_clone();
    let (send, news) = mpsc::sync_channel(0);
    let send_end = send.clone();
    std::thread::spawn(move || send_end.send(News::Ended(child.wait())));
    std::thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match stderr.read(&mut buffer) {
                Ok(length @ 1..) if send.send(News::Stderr(buffer[..length].to_vec())).is_ok() => {}
                Ok(length @ 1..) => _ = io::stderr().write_all(&buffer[..length]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                // A terminal's end is an error.
                _ => return send.send(News::StderrClosed),
            }
        }
    });
    let (mut ended, mut is_open, mut since_end) = (None, true, 0);
    while ended.is_none() || (is_open && since_end < LAST_BYTES) {
        match news.recv_timeout(if ended.is_some() { LAST_WAIT } else { TICK }) {
            Ok(News::Stderr(bytes)) => {
                on_stderr(&bytes);
                let _ = io::stderr().write_all(&bytes);
                since_end += if ended.is_some() { bytes.len().max(LAST_BYTES / 512) } else { 0 };
            }
            Ok(News::StderrClosed) => is_open = false,
            Ok(News::Ended(status)) => ended = Some(status),
            Err(RecvTimeoutError::Timeout) if ended.is_none() => on_stderr(&[]),
            Err(_) => break,
        }
    }
    // With no reader, that child would die of its next write once we are gone.
    if let (true, Ok(spare)) = (is_open, spare) {
        let _ = Command::new("cat").stdin(spare).stdout(io::stderr()).stderr(Stdio::null()).spawn();
    }
    ended.unwrap_or_else(|| Err(io::Error::other("its end was not seen"))).map_err(failed)
}

/// The exit code that passes `status` on. If a signal ended the program, it ends us too.
pub fn end_as(status: ExitStatus) -> ExitCode {
    let signal = fatal_signal(status).inspect(|&signal| platform::die_of(signal));
    ExitCode::from(
        status
            .code()
            .or(signal.map(|signal| 128 + signal))
            .and_then(|code| u8::try_from(code).ok())
            .unwrap_or(1),
    )
}

#[cfg(unix)]
mod platform {
    use std::fs::File;
    use std::io::{self, IsTerminal};
    use std::os::fd::OwnedFd;

    use rustix::fs::{Mode, OFlags};
    use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, setrlimit};
    use rustix::pty::{self, OpenptFlags};
    use rustix::termios::{self, OptionalActions, OutputModes};
    use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH};
    use signal_hook::iterator::exfiltrator::WithOrigin;
    use signal_hook::iterator::{Handle, Signals, SignalsInfo};

    use crate::host::interrupt::signals::not_ignored;

    /// Hands the signals that are sent to us on to the program, until it is dropped.
    pub struct Relay {
        signals: Option<SignalsInfo<WithOrigin>>,
        handle: Handle,
        /// Our end of the terminal that stands in for stderr.
        terminal: Option<OwnedFd>,
    }

    fn copy_size(terminal: &OwnedFd) {
        let _ = termios::tcgetwinsize(io::stderr()).and_then(|size| termios::tcsetwinsize(terminal, size));
    }

    /// Through a pipe, a program would lose its colours and progress bars.
    fn terminal_pair() -> io::Result<(OwnedFd, OwnedFd)> {
        let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC)?;
        pty::grantpt(&ours)?;
        pty::unlockpt(&ours)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let theirs = rustix::fs::open(pty::ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
        let mut modes = termios::tcgetattr(&theirs)?;
        modes.output_modes.remove(OutputModes::OPOST);
        termios::tcsetattr(&theirs, OptionalActions::Now, &modes)?;
        copy_size(&ours);
        Ok((ours, theirs))
    }

    /// Our end of stderr, the program's end, and the relay, which collects signals from now on.
    pub fn prepare() -> io::Result<(File, OwnedFd, Relay)> {
        let wanted = not_ignored(&[SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH]);
        let signals = SignalsInfo::<WithOrigin>::new(wanted)?;
        let (ours, theirs, terminal) = match io::stderr().is_terminal().then(terminal_pair) {
            Some(Ok((ours, theirs))) => (ours.try_clone()?, theirs, Some(ours)),
            _ => io::pipe().map(|(ours, theirs)| (ours.into(), theirs.into(), None))?,
        };
        Ok((ours.into(), theirs, Relay { handle: signals.handle(), signals: Some(signals), terminal }))
    }

    /// Each exchange takes two. Done after the program has started, so that its own limit is as it was.
    fn allow_more_files() {
        let limit = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    }

    impl Relay {
        pub fn pass_to(&mut self, program: u32) {
            allow_more_files();
            let program = i32::try_from(program).ok().and_then(Pid::from_raw);
            let (Some(program), Some(mut signals), terminal) =
                (program, self.signals.take(), self.terminal.take())
            else {
                return;
            };
            std::thread::spawn(move || {
                for origin in signals.forever() {
                    terminal.iter().filter(|_| origin.signal == SIGWINCH).for_each(copy_size);
                    // What comes from the keyboard has reached the program too, as it is in our group.
                    let has_it = origin.process.is_none() && matches!(origin.signal, SIGINT | SIGQUIT);
                    if let Some(signal) = Signal::from_named_raw(origin.signal).filter(|_| !has_it) {
                        let _ = kill_process(program, signal);
                    }
                }
            });
        }
    }

    impl Drop for Relay {
        fn drop(&mut self) {
            self.handle.close();
        }
    }

    /// Calls `when_ready`, then waits for Ctrl-c, a hang-up or `kill`.
    pub fn wait_for_signal(when_ready: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        allow_more_files();
        let mut signals = Signals::new([vec![SIGINT, SIGTERM], not_ignored(&[SIGHUP])].concat())?;
        when_ready()?;
        signals.forever().next();
        Ok(())
    }

    /// A job in the background would be stopped if it took the terminal.
    pub fn is_in_foreground() -> bool {
        termios::tcgetpgrp(io::stdout()).is_ok_and(|group| group == rustix::process::getpgrp())
    }

    pub fn die_of(signal: i32) {
        // A core dump of ours would hold credentials, and overwrite the program's.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
}

#[cfg(not(unix))]
mod platform {
    use std::io::{self, PipeReader, PipeWriter};

    pub struct Relay;

    impl Relay {
        pub fn pass_to(&mut self, _: u32) {}
    }

    pub fn prepare() -> io::Result<(PipeReader, PipeWriter, Relay)> {
        io::pipe().map(|(ours, theirs)| (ours, theirs, Relay))
    }

    pub fn wait_for_signal(when_ready: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        when_ready()?;
        loop {
            std::thread::park();
        }
    }

    pub fn is_in_foreground() -> bool {
        true
    }

    pub fn die_of(_: i32) {}
}
