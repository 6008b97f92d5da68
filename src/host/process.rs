//! Children with bounded time and output.

use std::io::{self, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::interrupt::HeldSignals;
use super::os_words;
use crate::source::MAX_STDERR;

/// How long a pipe may stay open after the child is gone, held by something it left running.
pub(super) const LINGER: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub struct Finished {
    pub status: ExitStatus,
    /// At most `max_output` bytes.
    pub stdout: Vec<u8>,
    /// The last 64 KiB.
    pub stderr: Vec<u8>,
    /// We ended it at the timeout.
    pub timed_out: bool,
    /// We ended it for writing more than `max_output`.
    pub overflowed: bool,
    pub elapsed: Duration,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.status.success() && !self.timed_out && !self.overflowed
    }
}

/// The command never got to judge its input: it was not found, is not executable, or is bad shell.
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot run `{command}`: {cause}")]
pub struct RunError {
    command: String,
    cause: String,
}

impl RunError {
    pub(super) fn io(command: impl Into<String>, error: &io::Error) -> Self {
        let missing = error.kind() == io::ErrorKind::NotFound;
        Self {
            command: command.into(),
            cause: if missing { "command not found".into() } else { os_words(error) },
        }
    }
}

/// Runs a line in the platform's shell with `stdin` as its input. A rejection is an `Ok`.
pub fn run_filter(
    command_line: &str,
    stdin: &[u8],
    timeout: Duration,
    max_output: u64,
) -> Result<Finished, RunError> {
    let mut shell = platform::shell(command_line);
    platform::own_group(&mut shell);
    let finished =
        run(&mut shell, stdin, timeout, max_output).map_err(|error| RunError::io(command_line, &error))?;
    match shell_complaint(&finished) {
        Some(cause) => Err(RunError { command: command_line.into(), cause }),
        None => Ok(finished),
    }
}

/// The shell's own words if it could not start the line. The status alone does not tell, because
/// `missing | jq .` exits 0.
fn shell_complaint(finished: &Finished) -> Option<String> {
    const COMPLAINTS: [&str; 4] = ["not found", "syntax error", "unexpected eof", "permission denied"];
    let stderr = String::from_utf8_lossy(&finished.stderr);
    let said = stderr.lines().find(|line| {
        let line = line.to_lowercase();
        (line.starts_with("sh: ") && COMPLAINTS.iter().any(|words| line.contains(words)))
            || (cfg!(windows) && line.contains("is not recognized as an internal or external command"))
    });
    match finished.status.code() {
        Some(126 | 127) => Some(said.or(stderr.lines().last()).unwrap_or("command not found").to_owned()),
        _ => said.filter(|_| finished.stdout.is_empty()).map(str::to_owned),
    }
}

/// The last line of a child's stderr, which usually holds the cause.
pub fn last_words(stderr: &[u8]) -> Option<String> {
    let line = stderr.trim_ascii_end().rsplit(|&byte| byte == b'\n').next()?.trim_ascii();
    (!line.is_empty()).then(|| crate::source::visible::excerpt(line, 200))
}

/// The signal that ended a child, if one did.
pub fn fatal_signal(status: ExitStatus) -> Option<i32> {
    platform::signal(status)
}

/// Runs a command that leads its own process group, and ends that group at a limit or on Ctrl-c.
pub(super) fn run(
    command: &mut Command,
    stdin: &[u8],
    timeout: Duration,
    max_output: u64,
) -> io::Result<Finished> {
    let started = Instant::now();
    let left = || timeout.saturating_sub(started.elapsed());
    let held = HeldSignals::hold();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let id = child.id();
    let guard = held.release(move || platform::end_group(id));
    let (Some(mut input), Some(output), Some(errors)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::Error::other("no pipe to the child"));
    };
    let bytes = stdin.to_vec();
    // The write fails if the child does not read it all, which is its right.
    thread::spawn(move || input.write_all(&bytes));
    let stdout = Drain::start(output.take(max_output.saturating_add(1)), usize::MAX);
    let stderr = Drain::stderr(errors);

    let closed = stdout.wait(left());
    let mut stdout = stdout.take();
    let overflowed = stdout.len() as u64 > max_output;
    stdout.truncate(usize::try_from(max_output).unwrap_or(usize::MAX));
    let exited = if closed && !overflowed { wait_for(&mut child, left())? } else { None };
    if exited.is_none() {
        platform::end_group(id);
        let _ = child.kill();
    }
    drop(guard);
    let status = child.wait()?;
    let elapsed = started.elapsed();
    stderr.wait(LINGER);
    let timed_out = exited.is_none() && !overflowed;
    Ok(Finished { status, stdout, stderr: stderr.take(), timed_out, overflowed, elapsed })
}

pub(super) fn wait_for(child: &mut Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    loop {
        let (status, waited) = (child.try_wait()?, started.elapsed());
        if status.is_some() || waited >= limit {
            return Ok(status);
        }
        thread::sleep((waited / 8).clamp(Duration::from_micros(100), Duration::from_millis(20)));
    }
}

/// A pipe read on its own thread, so that what has arrived is at hand even if it never closes.
pub(super) struct Drain {
    bytes: Arc<Mutex<Vec<u8>>>,
    keep_last: usize,
    closed: Receiver<()>,
}

impl Drain {
    pub fn stderr(pipe: impl Read + Send + 'static) -> Self {
        Self::start(pipe, MAX_STDERR)
    }

    fn start(pipe: impl Read + Send + 'static, keep_last: usize) -> Self {
        let bytes = Arc::<Mutex<Vec<u8>>>::default();
        let (open, closed) = mpsc::channel();
        let shared = Arc::clone(&bytes);
        thread::spawn(move || {
            let _open = open;
            each_chunk(pipe, |chunk| {
                let mut bytes = shared.lock().unwrap_or_else(PoisonError::into_inner);
                let surplus = bytes.len().saturating_sub(keep_last);
                bytes.drain(..surplus);
                bytes.extend_from_slice(chunk);
                io::Result::Ok(())
            })
        });
        Self { bytes, keep_last, closed }
    }

    /// True if the pipe closed in time.
    pub fn wait(&self, limit: Duration) -> bool {
        self.closed.recv_timeout(limit) != Err(RecvTimeoutError::Timeout)
    }

    pub fn take(self) -> Vec<u8> {
        let mut bytes = std::mem::take(&mut *self.bytes.lock().unwrap_or_else(PoisonError::into_inner));
        bytes.drain(..bytes.len().saturating_sub(self.keep_last));
        bytes
    }
}

/// Hands over a pipe's bytes as they arrive, until it closes.
pub(super) fn each_chunk<E: From<io::Error>>(
    mut pipe: impl Read,
    mut take: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(), E> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match pipe.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => take(&buffer[..count])?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
    }
}

#[cfg(unix)]
pub(super) mod platform {
    use std::io;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Command, ExitStatus};

    use rustix::process::{Pid, Signal, kill_process, kill_process_group, setsid};

    fn pid(id: u32) -> Option<Pid> {
        i32::try_from(id).ok().and_then(Pid::from_raw)
    }

    pub fn signal(status: ExitStatus) -> Option<i32> {
        status.signal()
    }

    pub fn exec_detached(command: &mut Command) -> io::Error {
        setsid().map_or_else(io::Error::from, |_| command.exec())
    }

    pub fn ask_to_end(child: u32) {
        if let Some(child) = pid(child) {
            let _ = kill_process(child, Signal::TERM);
        }
    }

    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.arg0("sh").args(["-c", "--", line]);
        command
    }

    pub fn own_group(command: &mut Command) {
        command.process_group(0);
    }

    pub fn end_group(leader: u32) {
        if let Some(leader) = pid(leader) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

#[cfg(windows)]
pub(super) mod platform {
    use std::io;
    use std::os::windows::process::CommandExt;
    use std::process::{Command, ExitStatus};

    pub fn signal(_: ExitStatus) -> Option<i32> {
        None
    }

    pub fn exec_detached(_: &mut Command) -> io::Error {
        io::ErrorKind::Unsupported.into()
    }

    pub fn ask_to_end(child: u32) {
        end_group(child);
    }

    pub fn shell(line: &str) -> Command {
        let mut command = Command::new("cmd");
        command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
        command
    }

    /// The child stays on our console, which passes Ctrl-c to it.
    pub fn own_group(_: &mut Command) {}

    pub fn end_group(leader: u32) {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn filter(line: &str, input: &[u8]) -> Result<Finished, RunError> {
        run_filter(line, input, Duration::from_secs(120), 4 << 20)
    }

    #[test]
    fn big_input_is_no_deadlock_whether_it_is_read_or_not() {
        let input = vec![0xff; 4 << 20];
        let copied = filter("cat", &input).unwrap();
        assert!(copied.succeeded() && copied.stdout == input);
        assert_eq!(filter("echo hi", &input).unwrap().stdout, b"hi\n");
        let noisy = filter("cat >&2; printf end >&2", &input).unwrap();
        assert!(noisy.stderr.len() == MAX_STDERR && noisy.stderr.ends_with(b"end"));
    }

    #[test]
    fn limits_end_the_child() {
        let flood = filter("yes", b"").unwrap();
        assert!(flood.overflowed && !flood.timed_out && flood.stdout.len() == 4 << 20);
        for line in ["sleep 600 | cat", "exec >&-; sleep 600"] {
            assert!(run_filter(line, b"", Duration::from_millis(50), 10).unwrap().timed_out, "{line}");
        }
    }

    #[test]
    fn a_missing_command_is_not_a_rejection() {
        for line in ["fencescope-missing", "fencescope-missing | cat", "echo 'open", "/dev/null"] {
            assert!(filter(line, b"").is_err(), "{line}");
        }
        let rejected = filter("echo key not found >&2; exit 3", b"").unwrap();
        assert_eq!((rejected.status.code(), &rejected.stderr[..]), (Some(3), &b"key not found\n"[..]));
    }
}
