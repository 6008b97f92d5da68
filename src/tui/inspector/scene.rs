//! The reports on show, and which of their sections are ready. Drawing asks only for those, so it never waits.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::Files;
use super::spot::{self, Level, ReviewMarks, Spot};
use crate::diff::ValueTable;
use crate::json::syntax::Syntax;
use crate::report::{Analysis, Answer, Comparison, ConsumerVerdict, Inspection, PairReport, Repair};
use crate::source::{Cancel, Cancelled, Digest, RawOffset, Side, Span, counted};
use crate::tui::grid::{Alignment, Folds};
use crate::tui::job::INSTANT;

#[derive(Default)]
struct SideProgress {
    /// Set once the layout, the findings and the verdict are ready.
    spots: OnceLock<Vec<Spot>>,
    syntax: OnceLock<Arc<Syntax>>,
    sha256: OnceLock<Digest>,
    payload_sha256: OnceLock<Option<Digest>>,
    parsers: OnceLock<()>,
    user_parser: OnceLock<()>,
}

struct Aligned {
    text: Arc<Alignment>,
    raw: Arc<Alignment>,
    summary: String,
}

#[derive(Default)]
struct Progress {
    sides: [SideProgress; 2],
    aligned: OnceLock<Aligned>,
    equal_values: OnceLock<Folds>,
    explained: OnceLock<()>,
    answer: OnceLock<Answer>,
    values: OnceLock<()>,
    repair: OnceLock<ReviewMarks>,
    running: AtomicUsize,
    cancel: Cancel,
}

pub struct Scene {
    sides: Vec<Arc<Inspection>>,
    pair: Option<Arc<PairReport>>,
    /// Set if these texts lead whole files, whose answer is then the scene's.
    files: Option<Files>,
    /// Of the texts and of the raw files, until the diff is ready.
    unaligned: [Alignment; 2],
    progress: Arc<Progress>,
}

impl Scene {
    pub fn of_files(files: &Files) -> Self {
        let pair = files.pair.as_ref().map(|files| Arc::clone(&files.pair));
        Self::start(files.leads().to_vec(), pair, Some(files.clone()))
    }

    /// One text or two, with an answer of their own. `is_review` takes B for a repair of A.
    pub fn of_texts(sides: Vec<Arc<Inspection>>, is_review: bool) -> Self {
        let pair = <[_; 2]>::try_from(sides.clone()).ok().map(|sides| Arc::new(PairReport::new(sides)));
        if let Some(pair) = pair.as_ref().filter(|pair| is_review && pair.sides[0].is_judged()) {
            // Texts too large to review are still compared.
            let _ = pair.comparison.review_b(&sides[0].contract(), None);
        }
        Self::start(sides, pair, None)
    }

    fn start(sides: Vec<Arc<Inspection>>, pair: Option<Arc<PairReport>>, files: Option<Files>) -> Self {
        let has_user_parser = sides[0].settings.user_parser.is_some();
        let lengths = |length: fn(&Analysis) -> usize| {
            [0, 1].map(|index| sides.get(index).map_or(0, |side| length(&side.analysis)))
        };
        let lengths =
            [lengths(|analysis| analysis.text.view.len()), lengths(|analysis| analysis.file.raw().len())];
        let scene = Self {
            sides,
            pair,
            files,
            unaligned: lengths.map(Alignment::unaligned),
            progress: Arc::default(),
        };
        // An answer may wait for the user's command, however small the text.
        let size = if has_user_parser { usize::MAX } else { scene.size() };
        for (index, side) in scene.sides.iter().enumerate() {
            scene.spawn(size, Arc::clone(side), move |side, progress| {
                analyse(side, &progress.sides[index], &progress.cancel)
            });
            scene.spawn(size, Arc::clone(&side.analysis), move |analysis, progress| {
                hash(analysis, &progress.sides[index], &progress.cancel)
            });
            if has_user_parser {
                scene.spawn(size, Arc::clone(side), move |side, progress| {
                    side.user_verdict();
                    let _ = progress.sides[index].user_parser.set(());
                    Ok(())
                });
            }
        }
        if let Some(pair) = &scene.pair {
            scene.spawn(size, Arc::clone(pair), move |pair, progress| {
                align(&pair.comparison, lengths, progress)?;
                fold_equal_values(pair, progress)
            });
            scene.spawn(size, Arc::clone(pair), compare);
        }
        let (files, pair) = (scene.files.clone(), scene.pair.clone());
        scene.spawn(size, Arc::clone(&scene.sides[0]), move |lone, progress| {
            let answer = match (&files, &pair) {
                (Some(files), _) => files.answer()?,
                (None, Some(pair)) => pair.answer()?,
                (None, None) => lone.answer(),
            };
            let _ = progress.answer.set(answer.clone());
            Ok(())
        });
        scene
    }

    /// Small work is done on the spot, in the job that makes the scene, so that the scene arrives whole.
    fn spawn<T: Send + Sync + 'static>(
        &self,
        size: usize,
        input: Arc<T>,
        work: impl FnOnce(&T, &Progress) -> Result<(), Cancelled> + Send + 'static,
    ) {
        let progress = Arc::clone(&self.progress);
        progress.running.fetch_add(1, Ordering::SeqCst);
        let run = move || {
            let _ = work(&input, &progress);
            progress.running.fetch_sub(1, Ordering::SeqCst);
        };
        if size < INSTANT { run() } else { drop(std::thread::spawn(run)) }
    }

    pub fn size(&self) -> usize {
        self.sides.iter().map(|side| side.analysis.file.raw().len()).sum()
    }

    /// Stops its background work, but for a comparison that belongs to the files.
    pub fn abandon(&self) {
        self.progress.cancel.cancel();
        if let Some(comparison) = self.comparison().filter(|_| self.files.is_none()) {
            comparison.cancel.cancel();
        }
    }

    pub fn is_busy(&self) -> bool {
        self.progress.running.load(Ordering::SeqCst) > 0
    }

    /// The first thing that is still being worked out.
    pub fn waiting_for(&self) -> &'static str {
        let sides = || self.progress.sides.iter().take(self.sides.len());
        let is_pair = self.pair.is_some();
        let stages = [
            (sides().any(|side| side.spots.get().is_none()), "parsing"),
            (is_pair && self.progress.aligned.get().is_none(), "comparing"),
            (is_pair && self.progress.explained.get().is_none(), "explaining"),
            (sides().any(|side| side.payload_sha256.get().is_none()), "hashing"),
            (is_pair && self.progress.values.get().is_none(), "listing values"),
        ];
        stages.into_iter().find(|(pending, _)| *pending).map_or("running parsers", |(_, stage)| stage)
    }

    pub fn sides(&self) -> &'static [Side] {
        &Side::BOTH[..self.sides.len().clamp(1, 2)]
    }

    /// With one file, either side is that file.
    pub fn inspection(&self, side: Side) -> &Inspection {
        &self.sides[side.index().min(self.sides.len() - 1)]
    }

    pub fn analysis(&self, side: Side) -> &Arc<Analysis> {
        &self.inspection(side).analysis
    }

    pub fn inspections(&self) -> &[Arc<Inspection>] {
        &self.sides
    }

    pub fn analyses(&self) -> Vec<Arc<Analysis>> {
        self.sides.iter().map(|side| Arc::clone(&side.analysis)).collect()
    }

    pub fn comparison(&self) -> Option<&Arc<Comparison>> {
        self.pair.as_ref().map(|pair| &pair.comparison)
    }

    /// Empty for the side that a single file lacks.
    pub fn texts(&self) -> [&[u8]; 2] {
        [0, 1].map(|index| self.sides.get(index).map_or(&[][..], |side| side.analysis.text.view.text()))
    }

    pub fn text_alignment(&self) -> &Alignment {
        self.progress.aligned.get().map_or(&self.unaligned[0], |aligned| &aligned.text)
    }

    pub fn raw_alignment(&self) -> &Alignment {
        self.progress.aligned.get().map_or(&self.unaligned[1], |aligned| &aligned.raw)
    }

    /// Whether the alignment is the final one.
    pub fn is_aligned(&self) -> bool {
        self.pair.is_none() || self.progress.aligned.get().is_some()
    }

    pub fn syntax(&self, side: Side) -> Option<&Arc<Syntax>> {
        self.side(side).syntax.get()
    }

    pub fn equal_values(&self) -> Folds {
        self.progress.equal_values.get().cloned().unwrap_or_default()
    }

    /// Grows as the things arrive that move the rows of the text.
    pub fn layout_stage(&self) -> usize {
        let [a, b] = Side::BOTH.map(|side| self.syntax(side).is_some());
        [a, b, self.progress.equal_values.get().is_some()].into_iter().map(usize::from).sum()
    }

    /// `7 differences: fence ×2, whitespace ×5, nothing else`.
    pub fn diff_summary(&self) -> Option<&str> {
        self.progress.aligned.get().map(|aligned| aligned.summary.as_str())
    }

    fn side(&self, side: Side) -> &SideProgress {
        &self.progress.sides[side.index()]
    }

    /// The transcript, once its layout, findings and verdict can be read without waiting.
    pub fn analysed(&self, side: Side) -> Option<&Inspection> {
        self.side(side).spots.get().map(|_| self.inspection(side))
    }

    /// The transcript, once its matrix and what-ifs can be too.
    pub fn parsed(&self, side: Side) -> Option<&Inspection> {
        self.side(side).parsers.get().map(|()| self.inspection(side))
    }

    pub fn user_verdict(&self, side: Side) -> Option<Result<&ConsumerVerdict, String>> {
        let verdict =
            self.side(side).user_parser.get().and_then(|()| self.inspection(side).user_verdict())?;
        Some(verdict.as_ref().map_err(ToString::to_string))
    }

    pub fn sha256(&self, side: Side) -> Option<Digest> {
        self.side(side).sha256.get().copied()
    }

    pub fn payload_sha256(&self, side: Side) -> Option<Digest> {
        *self.side(side).payload_sha256.get()?
    }

    pub fn spots(&self, side: Side, of_review: bool) -> &[Spot] {
        let reviewed = self.progress.repair.get().filter(|_| of_review);
        reviewed
            .map(|marks| &marks.spots[side.index()])
            .or(self.side(side).spots.get())
            .map_or(&[], Vec::as_slice)
    }

    /// The characters in `within` that a repair changed. An empty span is where the other side has more.
    pub fn changed(&self, side: Side, within: Span) -> &[Span] {
        let all = self.progress.repair.get().map_or(&[][..], |marks| &marks.changed[side.index()]);
        let all = &all[..all.partition_point(|span| span.start <= within.end)];
        &all[all.partition_point(|span| span.end < within.start)..]
    }

    /// The pair, once its explanation, diagnosis and answer are ready.
    pub fn explained(&self) -> Option<&PairReport> {
        self.progress.explained.get().and(self.pair.as_deref())
    }

    pub fn answer(&self) -> Option<&Answer> {
        self.progress.answer.get()
    }

    pub fn repair(&self) -> Option<&Repair> {
        self.progress.repair.get()?;
        self.comparison()?.repair()
    }

    /// `None` while it is being made; `Some(None)` if a payload is not valid.
    pub fn values(&self) -> Option<Option<&ValueTable>> {
        self.progress.values.get().and_then(|()| self.comparison()?.values().ok())
    }
}

fn analyse(inspection: &Inspection, progress: &SideProgress, cancel: &Cancel) -> Result<(), Cancelled> {
    let analysis = &inspection.analysis;
    analysis.file.line_endings();
    // These build the line indexes.
    analysis.file.position(RawOffset::at(analysis.file.raw().len()));
    analysis.text_line(usize::MAX);
    analysis.layout();
    cancel.check()?;
    let _ = progress.spots.set(spot::of_culprits(inspection));
    cancel.check()?;
    let _ = progress.syntax.set(Arc::clone(analysis.syntax()));
    cancel.check()?;
    analysis.matrix();
    cancel.check()?;
    inspection.what_ifs();
    let _ = progress.parsers.set(());
    Ok(())
}

fn hash(analysis: &Analysis, progress: &SideProgress, cancel: &Cancel) -> Result<(), Cancelled> {
    let _ = progress.sha256.set(analysis.file.sha256());
    cancel.check()?;
    let _ = progress.payload_sha256.set(analysis.payload_sha256());
    Ok(())
}

fn align(
    comparison: &Comparison,
    [text_lengths, raw_lengths]: [[usize; 2]; 2],
    progress: &Progress,
) -> Result<(), Cancelled> {
    let diff = comparison.diff()?;
    let raw = Arc::new(Alignment::of(raw_lengths, Arc::clone(diff)));
    let text = if comparison.texts_are_raw() {
        Arc::clone(&raw)
    } else {
        Arc::new(Alignment::of(text_lengths, Arc::clone(comparison.text_diff()?)))
    };
    let summary = match (diff.len(), diff.approximate) {
        (0, _) => "No differences".into(),
        (count, rough) => format!(
            "{}{}: {}",
            counted(count, "difference"),
            if rough { " (approximate)" } else { "" },
            diff.summary()
        ),
    };
    let _ = progress.aligned.set(Aligned { text, raw, summary });
    Ok(())
}

/// A short pair is read whole, and in one with no difference nothing would be left.
fn fold_equal_values(pair: &PairReport, progress: &Progress) -> Result<(), Cancelled> {
    const SHORT: usize = 1024;
    let texts = pair.sides.each_ref().map(|side| side.analysis.text.view.text());
    let Some(Aligned { text: alignment, .. }) = progress.aligned.get() else { return Ok(()) };
    if texts[0].len() < SHORT || alignment.outermost_hunk(true).is_none() {
        return Ok(());
    }
    let mut culprits = Vec::new();
    for side in Side::BOTH {
        progress.cancel.check()?;
        let in_a = |spot: &Spot| alignment.offsets_at(alignment.column_of(side, spot.text.start))[0];
        culprits.extend(
            spot::of_culprits(pair.side(side)).iter().filter(|spot| spot.level != Level::Repeat).map(in_a),
        );
    }
    culprits.sort_unstable();
    let syntax = pair.sides[0].analysis.syntax();
    let _ = progress.equal_values.set(Folds::of_equal_values(texts, alignment, syntax, &culprits));
    Ok(())
}

fn compare(pair: &PairReport, progress: &Progress) -> Result<(), Cancelled> {
    let comparison = &pair.comparison;
    if let Some(repair) = comparison.repair() {
        let _ = progress.repair.set(spot::of_review(comparison, repair));
    }
    progress.cancel.check()?;
    pair.answer()?;
    pair.troubled_side();
    let _ = progress.explained.set(());
    progress.cancel.check()?;
    comparison.values()?;
    let _ = progress.values.set(());
    Ok(())
}
