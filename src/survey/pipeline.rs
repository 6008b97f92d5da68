//! One thread walks and reads, all cores judge, and the caller receives the records in input order.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use jiff::Timestamp;
use walkdir::WalkDir;

use super::lines::BLOCK;
use super::read::{self, Work, failure};
use super::{Plan, Record, SurveyFile, trial};

/// Small files go to a thread this many at a time.
const FILES_A_BATCH: usize = 32;
/// However many cores there are, no more batches than this are under way.
const MAX_UNDER_WAY: usize = 64;

/// Bytes read so far, out of those found so far.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    read: Arc<AtomicU64>,
    found: Arc<AtomicU64>,
    /// Records for the user's parser, and how many it has been through.
    to_try: Arc<AtomicU64>,
    tried: Arc<AtomicU64>,
}

impl Progress {
    /// `(read, total)`. The total is 0 until it is known, and for a pipe.
    pub fn bytes(&self) -> (u64, u64) {
        let [read, found, to_try, tried] =
            [&self.read, &self.found, &self.to_try, &self.tried].map(|count| count.load(Ordering::Relaxed));
        // Reading runs far ahead of the user's parser.
        let share = if to_try == 0 { 1.0 } else { tried as f64 / to_try as f64 };
        ((read as f64 * share) as u64, found)
    }

    pub(super) fn count_tried(&self) {
        self.tried.fetch_add(1, Ordering::Relaxed);
    }

    /// Adds up the inputs' sizes in the background. Only a progress bar needs this.
    pub fn measure(&self, plan: &Plan) {
        let (found, paths) = (Arc::clone(&self.found), plan.paths.clone());
        std::thread::spawn(move || {
            let sizes = paths.iter().flat_map(|path| files(path)).flatten().map(|file| file.size);
            found.store(sizes.sum::<Option<u64>>().unwrap_or(0), Ordering::Relaxed);
        });
    }

    pub(super) fn counting<R: Read>(&self, reader: R) -> impl Read {
        struct Counting<'p, R>(R, &'p AtomicU64);
        impl<R: Read> Read for Counting<'_, R> {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Ordering::Relaxed))
            }
        }
        Counting(reader, &self.read)
    }
}

/// The files at or under `path`, sorted by name. Logs are usually git-ignored, so nothing is filtered
/// but `.git` itself.
pub(super) fn files(path: &Path) -> Box<dyn Iterator<Item = Result<SurveyFile, Box<Record>>>> {
    if path.as_os_str() == "-" {
        return Box::new([Ok(SurveyFile::at(path.into(), true))].into_iter());
    } else if !path.is_dir() {
        return Box::new([described(SurveyFile::at(path.into(), true))].into_iter());
    }
    let root = path.to_owned();
    let walk = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    Box::new(walk.filter_entry(|entry| entry.depth() == 0 || entry.file_name() != ".git").filter_map(
        move |entry| match entry {
            Ok(entry) if entry.file_type().is_dir() => None,
            Ok(entry) => Some(described(SurveyFile::at(entry.into_path(), false))),
            Err(error) => {
                let file = SurveyFile::at(error.path().unwrap_or(&root).into(), false);
                let cause =
                    error.io_error().map_or("a link that leads back to its own folder".into(), failure);
                Some(Err(unreadable(file, cause)))
            }
        },
    ))
}

fn unreadable(file: SurveyFile, cause: impl Into<String>) -> Box<Record> {
    Box::new(Record::new(&Arc::new(file), Err(cause.into())))
}

fn described(file: SurveyFile) -> Result<SurveyFile, Box<Record>> {
    match std::fs::metadata(&file.path) {
        Ok(found) if found.is_file() => {
            let modified = found.modified().ok().and_then(|time| Timestamp::try_from(time).ok());
            Ok(SurveyFile { size: Some(found.len()), modified, ..file })
        }
        Ok(_) if file.is_named => Ok(file),
        // Opening a pipe that nobody writes to would wait for ever.
        Ok(_) => Err(unreadable(file, "not a regular file")),
        Err(error) => Err(unreadable(file, failure(&error))),
    }
}

/// Holds a place in the output for each batch, so that they may finish in any order.
struct Queue {
    places: SyncSender<Receiver<Vec<Record>>>,
    plan: Arc<Plan>,
    progress: Progress,
    small_files: Vec<SurveyFile>,
}

impl Queue {
    /// Returns false once nobody is listening.
    fn push(&self, job: impl FnOnce(&Plan, &Progress) -> Vec<Record> + Send + 'static) -> bool {
        let (sender, place) = sync_channel(1);
        let (plan, progress) = (Arc::clone(&self.plan), self.progress.clone());
        rayon::spawn(move || {
            let records = job(&plan, &progress);
            if plan.settings.user_parser.is_some() {
                progress.to_try.fetch_add(records.len() as u64, Ordering::Relaxed);
            }
            let _ = sender.send(records);
        });
        self.places.send(place).is_ok()
    }

    fn push_small_files(&mut self) -> bool {
        let files = std::mem::take(&mut self.small_files);
        files.is_empty()
            || self.push(|plan, progress| {
                let mut records = Vec::new();
                for file in files {
                    read::split(file, plan, progress, &mut |work| {
                        records.extend(finish(work, plan));
                        true
                    });
                }
                records
            })
    }

    fn push_file(&mut self, file: Result<SurveyFile, Box<Record>>) -> bool {
        let is_packed = |file: &SurveyFile| {
            file.path.extension().is_some_and(|extension| extension == "gz" || extension == "zst")
        };
        match file {
            // A small gzip file may hold a long log, which must not be gathered into one batch.
            Ok(file)
                if file
                    .size
                    .is_some_and(|size| size <= (BLOCK >> if is_packed(&file) { 6 } else { 0 }) as u64) =>
            {
                self.small_files.push(file);
                let bytes: u64 = self.small_files.iter().filter_map(|file| file.size).sum();
                (self.small_files.len() < FILES_A_BATCH && bytes < BLOCK as u64) || self.push_small_files()
            }
            Ok(file) => {
                let mut is_heard = self.push_small_files();
                read::split(file, &self.plan, &self.progress, &mut |work| {
                    is_heard = self.push(|plan, _| finish(work, plan));
                    is_heard
                });
                is_heard
            }
            Err(record) => self.push_small_files() && self.push(|_, _| vec![*record]),
        }
    }
}

fn finish(work: Work, plan: &Plan) -> Vec<Record> {
    match work {
        Work::Done(records) => records,
        Work::Block(block) => block.judge(plan),
    }
}

/// The records, a batch at a time. Dropping the iterator stops the work.
pub fn run(plan: &Plan, progress: &Progress) -> Box<dyn Iterator<Item = Vec<Record>> + Send> {
    let (places, batches) = sync_channel((2 * rayon::current_num_threads() + 4).min(MAX_UNDER_WAY));
    let mut queue =
        Queue { places, plan: Arc::new(plan.clone()), progress: progress.clone(), small_files: Vec::new() };
    std::thread::spawn(move || {
        let plan = Arc::clone(&queue.plan);
        plan.paths.iter().flat_map(|path| files(path)).all(|file| queue.push_file(file))
            && queue.push_small_files()
    });
    let batches = batches.into_iter().filter_map(|place| place.recv().ok());
    let Some(parser) = &plan.settings.user_parser else { return Box::new(batches) };
    let jobs = plan.jobs.unwrap_or_else(rayon::current_num_threads);
    Box::new(trial::run_all(batches, parser, jobs, progress.clone()))
}
