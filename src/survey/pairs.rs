//! Two hosts' folders, paired by name and grouped by why the pairs differ.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::pipeline::files;
use crate::report::{Answer, FilePair, FileReport, OpenOptions, Settings, Severity};
use crate::source::{Cancelled, LimitsMet, LoadError, Printable, Side, Source, counted, grouped, visible};

/// Pairs are compared this many at a time, or fewer if they hold more than `BYTES_A_BATCH`.
const PAIRS_A_BATCH: usize = 64;
const BYTES_A_BATCH: u64 = 16 << 20;

/// Why two files differ. Pairs of the same likeness are one group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Explained { from: usize, steps: Vec<&'static str>, verified: bool },
    DifferentValues,
    NotJson,
    SameValue,
    OnlyIn(usize),
    Unreadable,
    Identical,
}

impl Likeness {
    /// The name in JSON reports.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Explained { .. } => "explained",
            Self::DifferentValues => "different-values",
            Self::NotJson => "invalid-payload",
            Self::SameValue => "same-value",
            Self::OnlyIn(side) => ["only-in-a", "only-in-b"][*side],
            Self::Unreadable => "unreadable",
            Self::Identical => "identical",
        }
    }

    pub fn title(&self) -> String {
        match self {
            Self::Explained { from, steps, verified } => {
                let from = Side::BOTH[*from];
                format!(
                    "{} = {from} → {}{}",
                    from.other(),
                    steps.join(" → "),
                    if *verified { "" } else { ", in part" }
                )
            }
            Self::DifferentValues => "different values".into(),
            Self::NotJson => "unexplained, and not both valid".into(),
            Self::SameValue => "same value, unexplained".into(),
            Self::OnlyIn(side) => format!("only in {}", Side::BOTH[*side]),
            Self::Unreadable | Self::Identical => self.name().into(),
        }
    }
}

/// The files of one name.
#[derive(Clone, Debug)]
pub struct Twins {
    /// Within the folders. Safe to print.
    pub name: String,
    pub paths: [Option<PathBuf>; 2],
    bytes: u64,
}

impl Twins {
    pub fn open(
        &self,
        open_options: OpenOptions,
        settings: &Settings,
    ) -> Result<Vec<Arc<FileReport>>, LoadError> {
        let load = |path: &PathBuf| match path.is_file() || !path.exists() {
            true => Source::load(path, open_options.max_size),
            false => Err(LoadError::new(&path.to_string_lossy(), "not a regular file")),
        };
        open_options.open_reports(self.paths.iter().flatten().map(load).collect::<Result<_, _>>()?, settings)
    }
}

#[derive(Clone, Debug)]
pub struct Paired {
    pub twins: Twins,
    pub likeness: Likeness,
    pub answer: Answer,
}

/// Pairs the files by their path within each folder; then what is left by that path less its
/// extension, where only one on each side has it.
pub fn match_names(folders: &[PathBuf; 2]) -> Vec<Twins> {
    let mut by_name: BTreeMap<PathBuf, Twins> = BTreeMap::new();
    for (side, folder) in folders.iter().enumerate() {
        for file in files(folder).map(|file| file.unwrap_or_else(|record| Arc::unwrap_or_clone(record.file)))
        {
            let name = file.path.strip_prefix(folder).unwrap_or(&file.path);
            let blank = || Twins { name: shown(name), paths: [None, None], bytes: 0 };
            let twins = by_name.entry(name.into()).or_insert_with(blank);
            twins.bytes += file.size.unwrap_or(0);
            twins.paths[side] = Some(file.path);
        }
    }
    let mut by_stem: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for (name, _) in by_name.iter().filter(|(_, twins)| twins.paths.contains(&None)) {
        by_stem.entry(name.with_extension("")).or_default().push(name.clone());
    }
    for (stem, names) in by_stem {
        if let [one, other] = &names[..]
            && by_name[one].paths[0].is_some() != by_name[other].paths[0].is_some()
            && let Some((other, twins)) = by_name.remove(other).zip(by_name.get_mut(one))
        {
            (twins.name, twins.bytes) = (format!("{}.*", shown(&stem)), twins.bytes + other.bytes);
            twins.paths.iter_mut().zip(other.paths).for_each(|(path, other)| *path = path.take().or(other));
        }
    }
    by_name.into_values().collect()
}

fn shown(path: &Path) -> String {
    visible::line(path.as_os_str().as_encoded_bytes())
}

/// Compares the pairs on all cores, a batch at a time and in order.
pub fn compare_all(
    twins: Vec<Twins>,
    open_options: OpenOptions,
    settings: Settings,
) -> impl Iterator<Item = Vec<Paired>> {
    let mut twins = twins.into_iter().peekable();
    std::iter::from_fn(move || {
        let mut batch = vec![twins.next()?];
        let mut bytes = batch[0].bytes;
        while let Some(next) =
            twins.next_if(|next| batch.len() < PAIRS_A_BATCH && bytes + next.bytes <= BYTES_A_BATCH)
        {
            bytes += next.bytes;
            batch.push(next);
        }
        Some(batch.into_par_iter().map(|twins| compare(twins, open_options, &settings)).collect())
    })
}

fn compare(twins: Twins, open_options: OpenOptions, settings: &Settings) -> Paired {
    let saying = |severity, sentence: String| Answer::new(severity, sentence, None);
    let judge = || -> anyhow::Result<(Likeness, Answer)> {
        if let Some(missing) = twins.paths.iter().position(Option::is_none) {
            return Ok((
                Likeness::OnlyIn(1 - missing),
                saying(Severity::Wary, format!("{} has no file of this name.", Side::BOTH[missing])),
            ));
        }
        let files = twins.open(open_options, settings)?;
        let pair = FilePair::new([0, 1].map(|side| Arc::clone(&files[side])));
        Ok((likeness(&pair)?, pair.answer()?.clone()))
    };
    let (likeness, answer) =
        judge().unwrap_or_else(|error| (Likeness::Unreadable, saying(Severity::Broken, error.to_string())));
    Paired { twins, likeness, answer }
}

fn likeness(files: &FilePair) -> Result<Likeness, Cancelled> {
    if files.pair.comparison.is_identical() {
        return Ok(Likeness::Identical);
    }
    Ok(match (files.explanation()?, files.same_value()) {
        (Some(found), _) => Likeness::Explained {
            from: found.from.index(),
            steps: found.steps.iter().map(|step| step.name()).collect(),
            verified: found.verified,
        },
        (None, Some(true)) => Likeness::SameValue,
        (None, Some(false)) => Likeness::DifferentValues,
        (None, None) => Likeness::NotJson,
    })
}

#[derive(Clone, Debug)]
pub struct PairGroup {
    pub count: usize,
    /// The worst of its pairs'.
    pub severity: Severity,
    pub next: Option<Printable>,
    /// Its first pairs.
    pub members: Vec<Twins>,
}

#[derive(Clone, Debug, Default)]
pub struct PairGroups {
    groups: BTreeMap<Likeness, PairGroup>,
    pub total: usize,
    /// Those that any pair met.
    pub limits: LimitsMet,
}

impl PairGroups {
    /// A group lists at most `list_length` of its pairs.
    pub fn add(&mut self, paired: &Paired, list_length: usize) {
        let severity = paired.severity();
        let blank =
            || PairGroup { count: 0, severity, next: paired.answer.next.clone(), members: Vec::new() };
        let group = self.groups.entry(paired.likeness.clone()).or_insert_with(blank);
        group.members.extend((group.count < list_length).then(|| paired.twins.clone()));
        group.severity = if severity == Severity::Broken { severity } else { group.severity };
        group.count += 1;
        self.total += 1;
        self.limits |= paired.answer.limits;
    }

    /// The commonest differences first, then what has no pair, and last what is identical.
    pub fn ranked(&self) -> Vec<(&Likeness, &PairGroup)> {
        let mut groups: Vec<(&Likeness, &PairGroup)> = self.groups.iter().collect();
        groups.sort_by_key(|&(likeness, group)| {
            (likeness.max(&Likeness::SameValue), std::cmp::Reverse(group.count))
        });
        groups
    }

    pub fn identical(&self) -> usize {
        self.groups.get(&Likeness::Identical).map_or(0, |group| group.count)
    }

    pub fn answer(&self) -> Answer {
        let ranked = self.ranked();
        let count = |is_counted: fn(&Likeness) -> bool| -> usize {
            ranked.iter().filter(|(likeness, _)| is_counted(likeness)).map(|(_, group)| group.count).sum()
        };
        let (different, unpaired) = (
            count(|likeness| *likeness <= Likeness::SameValue),
            count(|likeness| matches!(likeness, Likeness::OnlyIn(_))),
        );
        let pairs = counted(different + self.identical(), "pair");
        let mut sentence = match ranked.first() {
            Some((likeness, group)) if different > 0 => {
                let how_many = if group.count == different {
                    String::new()
                } else {
                    format!(", {} of them alike", grouped(group.count))
                };
                let differ = if different == 1 { "differs" } else { "differ" };
                let lead = if group.count > 1 || different == 1 {
                    format!("{how_many}: {}", likeness.title())
                } else {
                    ", each in its own way".into()
                };
                format!("{} of {pairs} {differ}{lead}", grouped(different))
            }
            _ if self.identical() > 0 => format!("No difference in {pairs}"),
            _ => "No pair of files could be compared".into(),
        };
        for (count, what) in [
            (unpaired, "on one side only"),
            (count(|likeness| *likeness == Likeness::Unreadable), "unreadable"),
        ] {
            sentence.extend((count > 0).then(|| format!("; {} {what}", grouped(count))));
        }
        let severities = [Severity::Broken, Severity::Wary];
        let severity = severities
            .into_iter()
            .find(|&severity| ranked.iter().any(|(_, group)| group.severity == severity))
            .unwrap_or(Severity::Fine);
        let next = ranked.first().filter(|_| different > 0).and_then(|(_, group)| group.next.clone());
        Answer { next, limits: self.limits, ..Answer::new(severity, sentence + ".", None) }
    }
}

impl Paired {
    /// Identical files are fine here, whatever they hold.
    pub fn severity(&self) -> Severity {
        if self.likeness == Likeness::Identical { Severity::Fine } else { self.answer.severity }
    }
}
