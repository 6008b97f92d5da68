//! `HOST:PATH`, read through the user's own ssh client.
//!
//! The remote side sends one header line (a marker, the checksum, the size) and then the file.
//! Whatever startup files print before the marker is skipped; whatever they add or change after it
//! fails the checksum.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use bstr::ByteSlice;
use crc::{CRC_32_CKSUM, Crc, Table};

use super::os_words;
use super::process::{Drain, LINGER, RunError, last_words, wait_for};
use crate::source::{Cancel, counted};

/// How much a remote shell may print before the file begins.
const MAX_BANNER: u64 = 1 << 20;

/// What a user's ssh configuration sets up for working on a host, and a copy must do without.
const COPY_OPTIONS: [&str; 7] = [
    "-T",
    "-oForwardAgent=no",
    "-oForwardX11=no",
    "-oClearAllForwardings=yes",
    "-oTunnel=no",
    "-oPermitLocalCommand=no",
    // An open shared connection is used. One that we opened would lack the forwardings for later logins.
    "-oControlMaster=no",
];

/// The same, from OpenSSH 7.6 and from 8.7. An older ssh refuses these, and `IgnoreUnknown` is no way
/// out: ours would replace the user's, and so break a configuration that relies on it.
const NEWER_COPY_OPTIONS: [&[&str]; 2] =
    [&["-oRemoteCommand=none"], &["-oSessionType=default", "-oForkAfterAuthentication=no"]];

const URL_SCHEMES: [&str; 8] = ["http", "https", "ftp", "file", "ssh", "sftp", "s3", "gs"];

#[derive(Debug, PartialEq, Eq)]
pub struct Remote {
    /// `host` or `user@host`, known to be neither an option nor shell code.
    pub host: String,
    path: Vec<u8>,
}

pub struct Fetched {
    pub bytes: Vec<u8>,
    /// How many bytes the remote startup files printed first.
    pub banner: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    #[error("larger than the limit")]
    TooLarge,
    #[error("{0}")]
    Failed(String),
    /// ssh's own last words say more about this than we can.
    #[error("the connection ended before the file did")]
    Cut,
}

fn failed(cause: impl Into<String>) -> RemoteError {
    RemoteError::Failed(cause.into())
}

impl From<io::Error> for RemoteError {
    fn from(error: io::Error) -> Self {
        failed(os_words(&error))
    }
}

impl Remote {
    /// `None` if the argument can only be local; an error if it has the form but cannot be used.
    pub fn parse(argument: &Path) -> Option<Result<Self, RemoteError>> {
        let text = argument.as_os_str().as_encoded_bytes();
        let first = text.find_byte(b':')?;
        let bracketed = text.starts_with(b"[") || text[..first].contains_str("@[");
        let colon = if bracketed { text.find("]:").map_or(first, |at| at + 1) } else { first };
        let (host, path) = (text[..colon].to_str_lossy(), &text[colon + 1..]);
        let is_drive = host.len() == 1 && text[0].is_ascii_alphabetic();
        if host.is_empty() || is_drive || host.contains(['/', '\\']) || argument.symlink_metadata().is_ok() {
            return None;
        }
        let host = if bracketed { host.replace(['[', ']'], "") } else { host.into_owned() };
        // ssh puts these names into the shell lines of ProxyCommand and Match exec.
        let is_name = |part: &str| {
            part.starts_with(|c: char| c != '-')
                && part.chars().all(|c| c.is_alphanumeric() || "._-+:%".contains(c))
        };
        Some(if path.starts_with(b"//") && URL_SCHEMES.contains(&host.as_str()) {
            Err(failed("URLs are not fetched"))
        } else if !host.split('@').all(is_name) {
            Err(failed(format!("`{host}` is not a host name")))
        } else if path.is_empty() {
            Err(failed("there is no path after the colon"))
        } else {
            Ok(Self { host, path: path.to_vec() })
        })
    }

    /// Reads the whole file, so that ssh is done with the terminal when this returns. `tell` gets
    /// ssh's messages as they come: some, such as "touch your key", are waiting for the user.
    pub fn fetch(&self, max_size: u64, tell: fn(&[u8])) -> Result<Fetched, RemoteError> {
        let nonce = format!("{:032x}", fastrand::u128(..));
        let mut ssh = Command::new("ssh")
            .args(COPY_OPTIONS)
            .args(NEWER_COPY_OPTIONS.into_iter().filter(|options| ssh_knows(options)).flatten())
            .args(["--", &self.host])
            .arg(self.command(&nonce, max_size))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| failed(RunError::io("ssh", &error).to_string()))?;
        let (stdout, pipe) = ssh.stdout.take().zip(ssh.stderr.take()).ok_or(RemoteError::Cut)?;
        let done = Cancel::default();
        let stderr = Drain::stderr(Relay { pipe, tell, done: done.clone() });
        let received = receive(BufReader::new(stdout), &nonce, max_size);
        // A remote background job can hold the connection open for ever.
        if wait_for(&mut ssh, LINGER)?.is_none() {
            ssh.kill()?;
        }
        let status = ssh.wait()?;
        let received = match received {
            Err(RemoteError::Cut) => {
                stderr.wait(LINGER);
                let said = last_words(&stderr.take()).unwrap_or_else(|| format!("ssh: {status}"));
                let by_ssh = status.code() == Some(255);
                Err(failed(if by_ssh { said } else { format!("{} ({said})", RemoteError::Cut) }))
            }
            other => other,
        };
        done.cancel();
        received
    }

    /// One line that sh, bash, zsh, fish and csh all hand to `sh` unchanged. The path is in octal,
    /// so none of its bytes is ever syntax; the dot after it protects a final newline.
    fn command(&self, nonce: &str, max_size: u64) -> String {
        let (home, path) =
            self.path.strip_prefix(b"~/").map_or(("", &self.path[..]), |path| ("$HOME/", path));
        let octal: String = path.iter().map(|byte| format!("\\{byte:03o}")).collect();
        let max_size = max_size.min(i64::MAX.unsigned_abs());
        let steps = [
            &format!(r#"say() {{ printf "%s-%s %s\n" fencescope {nonce} "$1"; }}"#),
            r#"stop() { say "$1"; exit 0; }"#,
            &format!(r#"p=$(printf "{octal}."); p="{home}${{p%.}}""#),
            r#"[ -e "$p" ] || stop missing"#,
            r#"[ -d "$p" ] && stop directory"#,
            r#"[ -f "$p" ] || [ "$p" = /dev/null ] || stop special"#,
            r#"[ -r "$p" ] || stop unreadable"#,
            &format!(r#"[ $(command wc -c <"$p") -gt {max_size} ] && stop large"#),
            r#"sum=$(command cksum <"$p") || stop unsummed"#,
            r#"say "$sum"; command cat <"$p""#,
        ];
        format!("exec sh -c '{}'", steps.join("; "))
    }
}

/// ssh checks its options in order, and at `-V` it ends without reading a file or connecting.
fn ssh_knows(options: &[&str]) -> bool {
    let mut ssh = Command::new("ssh");
    ssh.args(options).arg("-V").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    ssh.status().is_ok_and(|status| status.success())
}

fn receive(mut stream: impl BufRead, nonce: &str, max_size: u64) -> Result<Fetched, RemoteError> {
    let altered = || {
        failed(
            "the bytes fail their checksum: the file changed meanwhile, or a startup file there alters output",
        )
    };
    let (banner, header) = read_header(&mut stream, &format!("fencescope-{nonce} "))?;
    let (sum, size): (u32, u64) = match header.split_whitespace().collect::<Vec<_>>()[..] {
        ["missing"] => return Err(failed("no such file or directory")),
        ["directory"] => return Err(failed("is a directory, not a file")),
        ["special"] => return Err(failed("is a pipe or a device, not a file")),
        ["unreadable"] => return Err(failed("permission denied")),
        ["unsummed"] => return Err(failed("cksum failed there, so the bytes cannot be verified")),
        ["large"] => return Err(RemoteError::TooLarge),
        [sum, size, ..] => sum.parse().ok().zip(size.parse().ok()).ok_or_else(altered)?,
        _ => return Err(altered()),
    };
    if size > max_size {
        return Err(RemoteError::TooLarge);
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(size).unwrap_or(usize::MAX)).map_err(io::Error::from)?;
    // A log that has grown since it was summed gives what it held then.
    if (stream.take(size).read_to_end(&mut bytes)? as u64) < size {
        return Err(RemoteError::Cut);
    }
    if cksum(&bytes) == sum { Ok(Fetched { bytes, banner }) } else { Err(altered()) }
}

/// The number of bytes before the marker, and the rest of its line.
fn read_header(stream: impl BufRead, marker: &str) -> Result<(usize, String), RemoteError> {
    let mut stream = stream.take(MAX_BANNER);
    let mut skipped = 0;
    loop {
        let mut line = Vec::new();
        stream.read_until(b'\n', &mut line)?;
        if stream.limit() == 0 {
            let limit = counted(skipped + line.len(), "byte");
            return Err(failed(format!("its startup files print more than the limit of {limit}")));
        } else if !line.ends_with(b"\n") {
            return Err(RemoteError::Cut);
        } else if let Some((before, header)) = line.split_once_str(marker) {
            return Ok((skipped + before.len(), header.to_str_lossy().into_owned()));
        }
        skipped += line.len();
    }
}

/// POSIX `cksum`, the one checksum that every Unix has: a CRC of the bytes and then their count.
fn cksum(bytes: &[u8]) -> u32 {
    static CRC: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&CRC_32_CKSUM);
    let mut digest = CRC.digest();
    digest.update(bytes);
    let significant = (usize::BITS - bytes.len().leading_zeros()).div_ceil(8);
    digest.update(&bytes.len().to_le_bytes()[..significant as usize]);
    digest.finalize()
}

/// Passes on what it reads, line by line, until `done`: a shared connection outlives the copy.
struct Relay<R> {
    pipe: R,
    tell: fn(&[u8]),
    done: Cancel,
}

impl<R: Read> Read for Relay<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.pipe.read(buffer)?;
        ByteSlice::lines(&buffer[..count]).take_while(|_| self.done.check().is_ok()).for_each(self.tell);
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_local_remote_or_refused() {
        let parse = |name: &str| Remote::parse(Path::new(name));
        for local in ["a.txt", "C:\\a.txt", "c:a", "./web:a", "logs/12:30.txt", ":a"] {
            assert!(parse(local).is_none(), "{local}");
        }
        for (name, host, path) in [
            ("web:/a:b", "web", "/a:b"),
            ("me@web-1.example:~/a", "me@web-1.example", "~/a"),
            ("me@[::1]:a", "me@::1", "a"),
            ("web:a[1]:b", "web", "a[1]:b"),
        ] {
            assert_eq!(parse(name).unwrap().unwrap(), Remote { host: host.into(), path: path.into() });
        }
        for refused in ["-oX=y:a", "me@-v:a", "a;b:c", "$(x):a", "a b:c", "me@:a", "web:", "https://x/y"] {
            assert!(parse(refused).unwrap().is_err(), "{refused}");
        }
    }

    #[test]
    fn only_verified_bytes_are_returned() {
        // `printf abc | cksum` gives 1219131554 3.
        let get = |stream: &str| receive(stream.as_bytes(), "n", 3);
        let fetched = get("hi\nno newlinefencescope-n 1219131554 3\nabcbye").unwrap();
        assert_eq!((fetched.banner, &fetched.bytes[..]), (13, &b"abc"[..]));
        let endless = read_header(&vec![b'x'; 2 << 20][..], "marker").unwrap_err();
        assert!(endless.to_string().contains("the limit of 1,048,576 bytes"), "{endless}");
        assert!(get("fencescope-n 4294967295 0\n").unwrap().bytes.is_empty());
        assert!(matches!(get("fencescope-n 1219131554 3\na!bc"), Err(RemoteError::Failed(_))));
        assert!(matches!(get("fencescope-n 1219131554 3\nab"), Err(RemoteError::Cut)));
        assert!(matches!(get("fencescope-n 1 4\nabcd"), Err(RemoteError::TooLarge)));
        assert!(matches!(get(&"y\n".repeat(1 << 20)), Err(RemoteError::Failed(_))));
    }
}
