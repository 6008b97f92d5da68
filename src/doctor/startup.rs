//! Which files a shell starts with, and reading one safely.

use std::cell::OnceCell;
use std::io::Read;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use bytes::Bytes;

use super::script::ShellDialect::{self, Fish, Posix, PowerShell};
use super::script::{Script, ShellWord, Statement, parse};
use crate::source::os_words;
use crate::source::{LineIndex, Span, View, decode};

/// In the order in which shells read them, since an earlier file can move a later one. Those that
/// start with a slash are the system's.
pub const STARTUP_FILES: [(&str, ShellDialect); 21] = [
    ("/etc/{profile,bash.bashrc,bashrc}", Posix),
    ("/etc/profile.d/*.sh", Posix),
    ("~/.{bash_profile,bash_login,profile,bashrc,bash_aliases}", Posix),
    ("$BASH_ENV", Posix),
    ("$ENV", Posix),
    ("/etc/{zsh/,}{zshenv,zprofile,zshrc,zlogin}", Posix),
    ("~/.zshenv", Posix),
    ("$ZDOTDIR/.{zshenv,zprofile,zshrc,zlogin}", Posix),
    ("~/.{zprofile,zshrc,zlogin}", Posix),
    ("/{usr,usr/local,opt/homebrew}/share/fish/vendor_conf.d/*.fish", Fish),
    ("$XDG_DATA_DIRS/fish/vendor_conf.d/*.fish", Fish),
    ("$XDG_DATA_HOME/fish/vendor_conf.d/*.fish", Fish),
    ("~/.local/share/fish/vendor_conf.d/*.fish", Fish),
    ("/{,usr/local/,opt/homebrew/}etc/fish/{conf.d/*,config}.fish", Fish),
    ("$XDG_CONFIG_HOME/fish/{conf.d/*,config}.fish", Fish),
    ("~/.config/fish/{conf.d/*,config}.fish", Fish),
    ("/opt/microsoft/powershell/*/*rofile.ps1", PowerShell),
    ("$XDG_CONFIG_HOME/powershell/*rofile.ps1", PowerShell),
    ("~/.config/powershell/*rofile.ps1", PowerShell),
    ("~/Documents/{,Windows}PowerShell/*rofile.ps1", PowerShell),
    ("~/OneDrive*/Documents/{,Windows}PowerShell/*rofile.ps1", PowerShell),
];

pub const LOGOUT_FILES: [&str; 2] = ["~/.bash_logout", "$ZDOTDIR/.zlogout"];

/// Where zsh and fish look for a function's file, apart from the folders of their own functions.
pub const FUNCTION_FOLDERS: [(&str, ShellDialect); 8] = [
    ("/{usr,usr/local,opt/homebrew}/share/zsh/{site,vendor}-functions", Posix),
    ("$XDG_CONFIG_HOME/fish/functions", Fish),
    ("~/.config/fish/functions", Fish),
    ("/{,usr/local/,opt/homebrew/}etc/fish/functions", Fish),
    ("$XDG_DATA_HOME/fish/vendor_functions.d", Fish),
    ("~/.local/share/fish/vendor_functions.d", Fish),
    ("$XDG_DATA_DIRS/fish/vendor_functions.d", Fish),
    ("/{usr,usr/local,opt/homebrew}/share/fish/vendor_functions.d", Fish),
];

/// Folders in a home that hold a tool's code and not the user's.
const TOOL_FOLDERS: [&str; 20] = [
    ".oh-my-zsh",
    "oh-my-zsh",
    ".oh-my-bash",
    ".bash_it",
    ".zprezto",
    ".zinit",
    "zinit",
    ".zplug",
    ".antidote",
    "powerlevel10k",
    ".nvm",
    "nvm",
    ".rvm",
    ".sdkman",
    ".asdf",
    ".pyenv",
    ".fzf",
    "miniconda3",
    "anaconda3",
    "google-cloud-sdk",
];

pub struct StartupFile {
    pub path: PathBuf,
    pub dialect: ShellDialect,
    /// UTF-8 with LF, whatever the file had.
    pub text: Bytes,
    pub script: Script,
    /// Part of the system or of a tool. Such files are full of error messages and private helpers.
    pub is_library: bool,
    /// For each byte, whether it may be part of a secret.
    pub hidden: OnceCell<Vec<bool>>,
    lines: LineIndex,
}

impl StartupFile {
    pub fn new(path: &Path, home: &Path, raw: Vec<u8>, dialect: ShellDialect) -> Self {
        let text = Bytes::from(decode(&View::raw(raw)).body().replace("\r\n", "\n").replace("\r", "\n"));
        let is_in =
            |path: &Path, names: &[&str]| path.iter().any(|part| names.iter().any(|name| part == *name));
        let is_library = match path.strip_prefix(home) {
            Ok(inside) => is_in(inside, &TOOL_FOLDERS) && !is_in(inside, &["custom"]),
            Err(_) => {
                ["/etc", "/usr", "/opt", "/nix", "/home/linuxbrew"].iter().any(|root| path.starts_with(root))
            }
        };
        let (script, lines) = (parse(&text, dialect), LineIndex::new(text.clone()));
        Self { path: path.to_owned(), dialect, text, script, is_library, hidden: OnceCell::new(), lines }
    }

    /// A program in any language. One that is for no shell counts as one long string, of which an
    /// excerpt shows only the lines that tell.
    pub fn of_script(path: &Path, home: &Path, raw: Vec<u8>) -> Self {
        let interpreter = raw.lines().next().and_then(|line| line.strip_prefix(b"#!")).unwrap_or(b"sh");
        let names =
            |ending: &str| interpreter.split(u8::is_ascii_whitespace).any(|word| word.ends_with_str(ending));
        let (is_shell, dialect) = (names("sh"), if names("fish") { Fish } else { Posix });
        let mut file = Self::new(path, home, raw, dialect);
        if !is_shell {
            let span = Span::new(0, file.text.len());
            let attached = vec![ShellWord { text: file.text.to_str_lossy().into_owned(), span }];
            let statements = [Statement { span, attached, ..Statement::default() }].into();
            file.script = Script { statements, comments: Vec::new(), doubt: None };
        }
        file
    }

    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.lines.position(offset).line
    }
}

/// Up to `limit` bytes, and whether that is all. A pipe or a device is not opened: it could block.
pub fn read_regular(path: &Path, limit: usize) -> Result<(Vec<u8>, bool), String> {
    if !path.is_file() {
        return Err("not a regular file".into());
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    let is_whole = read.map_err(|error| os_words(&error))? <= limit;
    bytes.truncate(limit);
    Ok((bytes, is_whole))
}
