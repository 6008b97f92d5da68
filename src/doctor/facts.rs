//! The tools and settings of this host that decide how bytes are read.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;

use bstr::ByteSlice;
use serde::Serialize;

use super::startup::read_regular;
use crate::host::find_program;

/// The only variables whose values are reported, besides SHELL.
const LOCALE_VARIABLES: [&str; 6] =
    ["LANG", "LC_ALL", "LC_CTYPE", "LC_NUMERIC", "PYTHONIOENCODING", "PYTHONUTF8"];

#[derive(Debug, Serialize)]
pub struct HostFacts {
    pub os: &'static str,
    pub arch: &'static str,
    pub home: String,
    pub shell: Option<String>,
    pub sh: Option<InstalledProgram>,
    pub jq: Option<InstalledProgram>,
    pub python: Option<InstalledProgram>,
    pub python3: Option<InstalledProgram>,
    pub node: Option<InstalledProgram>,
    /// The variables that are set.
    pub locale: BTreeMap<&'static str, String>,
}

#[derive(Debug, Serialize)]
pub struct InstalledProgram {
    pub path: String,
    /// `path` with links followed.
    pub target: String,
    /// From its path or its package's files, since nothing is run.
    pub version: Option<String>,
    /// A shim or a wrapper, which may start any version.
    pub script: bool,
}

impl HostFacts {
    pub fn gather(home: &Path) -> Self {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let packages = read_regular(Path::new("/var/lib/dpkg/status"), 32 << 20).unwrap_or_default().0;
        let find = |name| InstalledProgram::find(name, &packages);
        Self {
            os: env::consts::OS,
            arch: env::consts::ARCH,
            home: home.to_string_lossy().into_owned(),
            shell: variable("SHELL"),
            sh: find("/bin/sh").or_else(|| find("sh")),
            jq: find("jq"),
            python: find("python"),
            python3: find("python3"),
            node: find("node"),
            locale: LOCALE_VARIABLES.into_iter().filter_map(|name| Some((name, variable(name)?))).collect(),
        }
    }
}

impl InstalledProgram {
    fn find(name: &str, packages: &[u8]) -> Option<Self> {
        let path = find_program(Path::new(name))?;
        let target = path.canonicalize().unwrap_or_else(|_| path.clone());
        let script = read_regular(&target, 2).is_ok_and(|(start, _)| start == b"#!");
        let version = debian_version(&target, packages)
            .or_else(|| node_version(&target))
            .or_else(|| version_in_path(&target));
        let text = |path: &Path| path.to_string_lossy().into_owned();
        Some(Self { path: text(&path), target: text(&target), version: version.filter(|_| !script), script })
    }
}

fn debian_version(program: &Path, packages: &[u8]) -> Option<String> {
    let name = program.strip_prefix("/usr/bin").or_else(|_| program.strip_prefix("/bin")).ok()?.to_str()?;
    let heading = format!("Package: {}\n", if name == "node" { "nodejs" } else { name });
    let entry = packages.split_str("\n\n").find(|entry| entry.starts_with(heading.as_bytes()))?;
    let version = entry.lines().find_map(|line| line.strip_prefix(b"Version: "))?.to_str().ok()?;
    // Without Debian's epoch and revision.
    Some(version.rsplit(':').next()?.split(['-', '+']).next()?.to_owned())
}

fn node_version(program: &Path) -> Option<String> {
    let prefix = program.parent()?.parent().filter(|_| program.ends_with("node"))?;
    let (header, _) = read_regular(&prefix.join("include/node/node_version.h"), 64 << 10).ok()?;
    let number = |part| {
        header.lines().find_map(|line| {
            line.strip_prefix(format!("#define NODE_{part}_VERSION ").as_bytes())?.to_str().ok()
        })
    };
    Some(format!("{}.{}.{}", number("MAJOR")?, number("MINOR")?, number("PATCH")?))
}

/// As in `Cellar/jq/1.7.1/bin/jq`, `node/v20.1.0/bin/node` or `bin/python3.11`.
fn version_in_path(program: &Path) -> Option<String> {
    let version = |name: &str| {
        let digits = name.trim_start_matches("python").trim_start_matches('v').split('_').next()?;
        let is_version = digits.contains('.') && digits.split('.').all(|part| part.parse::<u16>().is_ok());
        is_version.then(|| digits.to_owned())
    };
    let named = |path: &Path| version(path.file_name()?.to_str()?);
    program.ancestors().nth(2).and_then(named).or_else(|| named(program))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_without_running_anything() {
        let in_path = |path| version_in_path(Path::new(path));
        assert_eq!(in_path("/opt/homebrew/Cellar/jq/1.7.1_1/bin/jq").unwrap(), "1.7.1");
        assert_eq!(in_path("/usr/local/bin/python3.13").unwrap(), "3.13");
        assert_eq!(in_path("/usr/local/bin/jq"), None);
        let packages = b"Package: jqp\nVersion: 9\n\nPackage: jq\nVersion: 1:1.6-2.1+deb12u1\n";
        assert_eq!(debian_version(Path::new("/usr/bin/jq"), packages).unwrap(), "1.6");
        assert_eq!(debian_version(Path::new("/usr/local/bin/jq"), packages), None);
    }
}
