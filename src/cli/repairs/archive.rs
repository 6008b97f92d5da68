//! A run on disk: each fixture with its reply, and the table so far.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use serde::{Deserialize, Serialize};

use crate::bench::{Arrival, BenchRun};
use crate::host::{Overwrite, save};
use crate::source::{self, LoadError, Source, View};

/// The version of a saved run, which is also what `bench --json` prints.
const FORMAT: u64 = 1;
const RUN: &str = "run.json";

#[derive(Deserialize, Serialize)]
struct Stored<T> {
    format: u64,
    #[serde(flatten)]
    run: T,
}

pub struct Archive {
    folder: PathBuf,
    kept: usize,
    /// How many replies the table on disk holds.
    tabled: usize,
}

impl Archive {
    /// Replies cost money, so those of an earlier run are never overwritten.
    pub fn create(folder: &Path) -> anyhow::Result<Self> {
        let name = folder.to_string_lossy();
        std::fs::create_dir_all(folder).map_err(|error| LoadError::io(&name, &error))?;
        if folder.join(RUN).exists() {
            bail!("{name}: already holds a run; give --save a new folder");
        }
        tempfile::tempfile_in(folder).map_err(|error| LoadError::io(&name, &error))?;
        Ok(Self { folder: folder.to_owned(), kept: 0, tabled: 0 })
    }

    pub fn keep(
        &mut self,
        Arrival { fixture, attempt, outcome, run_so_far }: &Arrival,
    ) -> anyhow::Result<()> {
        let files = [
            ("reply.txt", attempt.reply.as_deref().ok()),
            ("response.txt", attempt.response.as_deref()),
            ("error.txt", attempt.reply.as_ref().err().map(String::as_bytes)),
            ("broken.txt", Some(fixture.broken.as_bytes())),
            ("truth.json", fixture.truth.as_ref().map(|truth| truth.get().as_bytes())),
        ];
        for (ending, bytes) in files.into_iter().filter_map(|(ending, bytes)| Some((ending, bytes?))) {
            save(&self.folder.join(format!("{}.{ending}", outcome.id)), bytes, Overwrite::Refuse)?;
        }
        self.kept += 1;
        // The table is written whole, so in a very long run it may lag by a hundredth.
        if self.kept <= 1000 || self.kept > self.tabled + self.tabled / 100 {
            self.tabled = self.kept;
            self.write_run(&run_so_far())?;
        }
        Ok(())
    }

    pub fn write_run(&self, run: &BenchRun) -> anyhow::Result<()> {
        let text = serde_json::to_string_pretty(&Stored { format: FORMAT, run })? + "\n";
        Ok(save(&self.folder.join(RUN), text.as_bytes(), Overwrite::Allow)?)
    }

    /// The file that `--baseline` means: the one named, or the table in a saved run's folder.
    pub fn table_at(path: &Path) -> PathBuf {
        if path.is_dir() { path.join(RUN) } else { path.to_owned() }
    }

    pub fn read_run(source: &Source) -> anyhow::Result<BenchRun> {
        let decoded = source::decode(&View::raw(source.bytes.clone()));
        let not_a_run = || format!("{}: not a run saved by `bench --save` or `bench --json`", source.name);
        let stored: Stored<serde_json::Value> =
            serde_json::from_slice(decoded.body()).with_context(not_a_run)?;
        if stored.format != FORMAT {
            return Err(anyhow!(
                "{}: is in format {}, and this version reads format {FORMAT}",
                source.name,
                stored.format
            ));
        }
        BenchRun::deserialize(stored.run).with_context(not_a_run)
    }
}
