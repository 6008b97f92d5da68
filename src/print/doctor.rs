//! The report of `doctor`.

use std::io;

use serde::Serialize;

use super::{Out, Tone};
use crate::doctor::{Checkup, HostDifferences, HostFacts, InstalledProgram, Offence, Suspect, from_home};
use crate::source::{counted, visible};

/// How many entries of a list are printed without `--all`.
const SHOWN: usize = 20;

fn safe(text: &str) -> String {
    visible::excerpt(text.replace('\t', "    ").as_bytes(), 4096)
}

pub fn json(out: &mut Out, checkup: &Checkup, against: Option<&HostDifferences>) -> io::Result<()> {
    #[derive(Serialize)]
    struct DoctorJson<'a> {
        #[serde(flatten)]
        checkup: &'a Checkup,
        #[serde(skip_serializing_if = "Option::is_none")]
        against: Option<&'a HostDifferences>,
    }
    out.report(&DoctorJson { checkup, against })
}

pub fn checkup(out: &mut Out, checkup: &Checkup, all: bool) -> io::Result<()> {
    let Checkup { host, suspects, files, .. } = checkup;
    let read = counted(files.len(), "startup file");
    if let Some(first) = suspects.first() {
        let place = place(&first.file, Some(first.line), &host.home);
        let headline = match first.kind {
            Offence::Prints | Offence::Redirects => format!("{place} {}.", safe(&first.reason)),
            _ => format!("{place} defines {}, {}.", safe(&first.name), safe(&first.reason)),
        };
        out.line(out.mark(false, headline))?;
        out.line(match first.kind {
            Offence::Prints => "Next: send that output to stderr (>&2), or remove the line.".into(),
            _ if first.is_script() => {
                format!("Next: rename that script, or run the real {} by its full path.", safe(&first.name))
            }
            _ => "Next: capture again with no shell between: fencescope capture -o FILE -- CMD".to_owned(),
        })?;
        heading(out, &format!("{} in {read}", counted(suspects.len(), "suspect")))?;
        list(out, suspects, all, |out, one| suspect(out, one, &host.home))?;
    } else if files.is_empty() {
        out.line(
            out.mark(
                true,
                format!("Nothing suspect: no startup file could be read in {}.", safe(&host.home)),
            ),
        )?;
    } else {
        let but = if checkup.unread.is_empty() { "" } else { ", as far as they could be followed" };
        out.line(out.mark(true, format!("Nothing suspect in {read}{but}.")))?;
        out.line("Next: to test one command line, run fencescope capture --shells 'COMMAND LINE'")?;
    }
    unread(out, checkup, all)?;
    facts(out, host)?;
    if all {
        heading(out, "Files read")?;
        list(out, files, all, |out, file| out.line(format!("  {}", place(file, None, &host.home))))?;
    }
    Ok(())
}

pub fn differences(
    out: &mut Out,
    checkup: &Checkup,
    differences: &HostDifferences,
    all: bool,
) -> io::Result<()> {
    let HostDifferences { path, host, only_here, only_there } = differences;
    let other = safe(path);
    out.line(if differences.count() == 0 {
        out.mark(true, format!("Nothing differs from {other}."))
    } else {
        let (here, settings) = (counted(only_here.len(), "suspect"), counted(host.len(), "setting"));
        let summary = format!(
            "This host differs from {other}: {here} only here, {} only there, {settings}.",
            only_there.len()
        );
        out.mark(false, summary)
    })?;
    let shared = checkup.suspects.len() - only_here.len();
    if shared > 0 {
        out.line(format!(
            "Both have {}; run doctor without --against for the list.",
            counted(shared, "suspect")
        ))?;
    }
    for (title, suspects) in [("Only here".to_owned(), only_here), (format!("Only in {other}"), only_there)] {
        if !suspects.is_empty() {
            heading(out, &title)?;
            list(out, suspects, all, |out, one| suspect(out, one, ""))?;
        }
    }
    if !host.is_empty() {
        let cell = |value: &Option<String>| value.as_deref().map_or("(none)".into(), safe);
        let width = host.iter().map(|fact| cell(&fact.here).chars().count()).max().unwrap_or(0).max(4);
        heading(out, &format!("{:19} {:width$}  there", "Settings", "here"))?;
        list(out, host, all, |out, fact| {
            out.line(format!("  {:17} {:width$}  {}", safe(&fact.key), cell(&fact.here), cell(&fact.there)))
        })?;
    }
    unread(out, checkup, all)
}

fn heading(out: &mut Out, title: &str) -> io::Result<()> {
    out.line(format!("\n{}", out.paint(Tone::Strong, title)))
}

fn list<T>(
    out: &mut Out,
    items: &[T],
    all: bool,
    print: impl Fn(&mut Out, &T) -> io::Result<()>,
) -> io::Result<()> {
    let (shown, more) = items.split_at(if all { items.len() } else { items.len().min(SHOWN) });
    shown.iter().try_for_each(|item| print(out, item))?;
    if more.is_empty() {
        Ok(())
    } else {
        out.line(format!("  … and {} more; --all lists them", more.len()))
    }
}

fn place(file: &str, line: Option<usize>, home: &str) -> String {
    safe(&from_home(file, home)) + &line.map(|line| format!(":{line}")).unwrap_or_default()
}

fn suspect(out: &mut Out, suspect: &Suspect, home: &str) -> io::Result<()> {
    let place = out.paint(Tone::Accent, place(&suspect.file, Some(suspect.line), home));
    out.line(format!(
        "  {place}  {}: {}",
        out.paint(Tone::Strong, safe(&suspect.name)),
        safe(&suspect.reason)
    ))?;
    suspect.excerpt.iter().try_for_each(|line| {
        let (mark, tone) = if line.guilty { ('▶', Tone::Warn) } else { (' ', Tone::Faint) };
        out.line(out.paint(tone, format!("  {mark} {:>4} │ {}", line.line, safe(&line.text))))
    })
}

fn unread(out: &mut Out, checkup: &Checkup, all: bool) -> io::Result<()> {
    if !checkup.unread.is_empty() {
        heading(out, "Not examined")?;
    }
    list(out, &checkup.unread, all, |out, unread| {
        out.line(format!(
            "  {}  {}",
            place(&unread.file, unread.line, &checkup.host.home),
            safe(&unread.reason)
        ))
    })
}

fn facts(out: &mut Out, host: &HostFacts) -> io::Result<()> {
    let program = |program: &Option<InstalledProgram>| {
        let Some(InstalledProgram { path, target, version, script }) = program else {
            return "not on PATH".to_owned();
        };
        let link =
            if target == path { String::new() } else { format!(" → {}", from_home(target, &host.home)) };
        let detail = if *script { Some("a script, which may start any version") } else { version.as_deref() };
        format!(
            "{}{link}{}",
            from_home(path, &host.home),
            detail.map(|detail| format!(" ({detail})")).unwrap_or_default()
        )
    };
    let locale: Vec<String> = host.locale.iter().map(|(name, value)| format!("{name}={value}")).collect();
    heading(out, &format!("This host ({} {})", host.os, host.arch))?;
    [
        ("jq", program(&host.jq)),
        ("python", program(&host.python)),
        ("python3", program(&host.python3)),
        ("node", program(&host.node)),
        ("sh", program(&host.sh)),
        ("shell", host.shell.clone().unwrap_or_else(|| "not set".into())),
        ("locale", if locale.is_empty() { "not set".into() } else { locale.join(" ") }),
    ]
    .iter()
    .try_for_each(|(name, value)| out.line(format!("  {name:8} {}", safe(value))))
}
