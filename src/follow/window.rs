//! Reads a growing file again and again with the one reader, and tells what is new in it.
//!
//! A long file is read through a window, so that the work stays bounded:
//!
//! ```text
//! [ head ][ gap, no longer read ][ the latest lines ]
//! ```
//!
//! The head stays for what the first lines declare, such as a recording's format or a server's tools.

use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;

use super::finished::{hold_back, last_line_start, whole_lines};
use super::{Item, News, Plan, Shift, Snapshot};
use crate::json::digest::ValueDigest;
use crate::report::{InputFile, Judgement, Severity};
use crate::source::{
    Hasher, Limit, LimitsMet, LoadError, RawOffset, RawSpan, Source, Span, View, ViewBuilder, counted,
};
use crate::transcript::{self, Expectation, Packing, Part, ReadOptions, Transcript, Unread, Wrapper};

/// A part or an unread place, from one reading to the next: its offset in the file, and its content.
type Key = (usize, ValueDigest);

struct Seen {
    /// It is judged again if later lines change what is expected of it.
    expectation: Expectation,
    is_fault: bool,
    /// It shows only because the window starts where it does, as a history that an earlier request gave.
    is_artefact: bool,
}

#[derive(Default)]
pub struct Window {
    bytes: Bytes,
    /// How many of them were last read.
    read: usize,
    /// Empty until the window first moves. It is empty after that too, if its bytes are not kept.
    gap: Span,
    gap_lines: usize,
    /// What was taken out of `bytes`.
    shift: Shift,
    /// Added to the reader's numbers, which start anew in each window.
    turn_shift: isize,
    /// The reader's own number for the last turn, finished or not.
    last_turn: usize,
    faults_before: usize,
    /// The window may not move past this offset.
    needed_from: Option<usize>,
    seen: HashMap<Key, Seen>,
    hasher: Hasher,
    has_exited: bool,
    /// Some part came with a schema or a history, which later lines may rely on.
    has_context: bool,
    limits: LimitsMet,
}

impl Window {
    /// How many bytes a reading takes in.
    pub fn size(&self) -> usize {
        self.bytes.len() - self.gap.len()
    }

    /// How many more to take at once. Steps that grow with what is held keep the work of catching up linear.
    pub fn step(&self, plan: &Plan) -> usize {
        (plan.window.max(self.size()) / 2).max(self.bytes.len() / 4)
    }

    pub fn append(&mut self, mut more: &[u8], plan: &Plan) -> Result<(), LoadError> {
        // After a truncation, a writer that keeps its offset leaves a hole of NULs.
        if self.bytes.is_empty() && (self.shift.bytes > 0 || more.starts_with(&[0; 2])) {
            let hole = more.iter().take_while(|&&byte| byte == 0).count();
            (more, self.shift.bytes) = (&more[hole..], self.shift.bytes + hole);
        }
        if self.size() + more.len() > plan.window {
            self.move_on(plan);
        }
        if (self.bytes.len() + more.len()) as u64 > plan.max_size {
            return Err(LoadError::too_large(&plan.name(), plan.max_size));
        }
        // This copies only while a snapshot still holds the bytes.
        let mut bytes = Vec::from(std::mem::take(&mut self.bytes));
        bytes.extend_from_slice(more);
        self.bytes = bytes.into();
        match Packing::by_signature(&self.bytes) {
            Some(_) => {
                Err(LoadError::new(&plan.name(), "is compressed; unpack it into a pipe, and follow -"))
            }
            None => Ok(()),
        }
    }

    fn has_moved(&self) -> bool {
        self.gap.end > 0
    }

    /// Keeps the last quarter of the window, and reads it to learn what is no news in it.
    fn move_on(&mut self, plan: &Plan) {
        let first_line = memchr::memchr(b'\n', &self.bytes).map_or(0, |at| at + 2);
        let head = first_line.max(plan.window / 64).min(self.read);
        let head = if self.has_moved() { self.gap.start } else { last_line_start(&self.bytes, head) };
        let cut = self.read.saturating_sub(plan.window / 4).min(self.needed_from.unwrap_or(usize::MAX));
        let left =
            Span::new(self.gap.end.max(head), last_line_start(&self.bytes, cut).max(self.gap.end).max(head));
        if left.is_empty() || head == 0 {
            return;
        }
        self.limits |= Limit::FollowWindow.when(self.has_context);
        let before = self.file(plan);
        let lines =
            before.position(RawOffset::at(left.end)).line - before.position(RawOffset::at(left.start)).line;
        let gone = self.seen.extract_if(|key, _| key.0 < left.end + self.shift.bytes);
        self.faults_before += gone.filter(|(_, seen)| seen.is_fault).count();
        (self.gap, self.gap_lines) = (Span::new(head, left.end), self.gap_lines + lines);
        if !plan.is_for_screen {
            self.bytes = [&self.bytes[..head], &self.bytes[left.end..]].concat().into();
            self.shift = Shift { bytes: self.shift.bytes + left.len(), lines: self.shift.lines + lines };
            (self.gap, self.read) = (Span::at(head), self.read - left.len());
        }
        // Both readings end on the same turn, whatever each calls it.
        let (last_turn, file) = (self.last_turn, self.file(plan));
        let (transcript, _) = self.transcript(&file, plan, false);
        self.turn_shift += last_turn.cast_signed() - self.last_turn.cast_signed();
        let parts = transcript.parts.iter().map(|part| self.part_key(part));
        for key in
            parts.chain(transcript.unread.iter().map(|place| self.place_key(place))).collect::<Vec<_>>()
        {
            let artefact = Seen { expectation: Expectation::Never, is_fault: false, is_artefact: true };
            self.seen.entry(key).or_insert(artefact);
        }
    }

    fn part_key(&self, part: &Part) -> Key {
        let (start, call) = (part.span().start, part.call_id.as_deref());
        (
            start.0 + self.shift.bytes,
            ValueDigest::of_leaf((start.offset_in_body(), part.speaker, call, part.text())),
        )
    }

    fn place_key(&self, place: &Unread) -> Key {
        (place.span.start.0 + self.shift.bytes, ValueDigest::of_leaf(place.fails))
    }

    fn file(&self, plan: &Plan) -> InputFile {
        InputFile::as_is(Source::new(plan.name(), self.bytes.slice(..self.read)))
    }

    fn view(&self, file: &InputFile) -> View {
        let whole = &file.decoded.view;
        if self.gap.is_empty() {
            return whole.clone();
        }
        let (gap, mut view) = (whole.span_of_raw(RawSpan::from_span(self.gap)), ViewBuilder::new(whole));
        view.copy(Span::new(0, gap.start));
        view.copy(Span::new(gap.end, whole.len()));
        view.finish()
    }

    /// What is finished after the gap, numbered as in the whole file; and where unfinished turns start.
    fn transcript(&mut self, file: &InputFile, plan: &Plan, has_ended: bool) -> (Transcript, Vec<RawOffset>) {
        let view = self.view(file);
        let options =
            ReadOptions { text: plan.text.clone(), time: plan.time.clone(), ..ReadOptions::default() };
        let mut transcript = transcript::read_growing(&view, &options).unwrap_or_default();
        self.last_turn = transcript.parts.last().map_or(0, |part| part.turn);
        // An exchange that begins in the head has its end in the gap.
        if let Some(program) = &mut transcript.program {
            program.unfinished.retain(|request| request.start.0 >= self.gap.end);
        }
        let mut open = if has_ended { Vec::new() } else { hold_back(&mut transcript, &view) };
        if self.has_moved() {
            let is_listed = |start: RawOffset| start.0 >= self.gap.end;
            open.retain(|&start| is_listed(start));
            transcript.parts.retain(|part| is_listed(part.span().start));
            transcript.unread.retain(|place| is_listed(place.span.start));
            let renumber = |turn: &mut usize| *turn = turn.saturating_add_signed(self.turn_shift).max(1);
            for part in &mut transcript.parts {
                [&mut part.turn].into_iter().chain(&mut part.changed_from).for_each(renumber);
            }
            let of_parts = transcript.parts.iter_mut().filter_map(|part| part.record.as_mut()?.line.as_mut());
            let of_places = transcript.unread.iter_mut().flat_map(|place| &mut place.line);
            of_parts.chain(of_places).for_each(|line| *line += self.gap_lines);
        }
        (transcript, open)
    }

    /// Reads what is finished, or everything once the input `has_ended`. `None` if that is nothing new.
    pub fn read(&mut self, plan: &Plan, has_ended: bool) -> Option<Snapshot> {
        let length = if has_ended { self.bytes.len() } else { whole_lines(&self.bytes).max(self.read) };
        if std::mem::replace(&mut self.read, length) == length && !has_ended {
            return None;
        }
        let mut file = self.file(plan);
        let (mut transcript, open) = self.transcript(&file, plan, has_ended);
        // One document, such as a HAR file, cannot be read from its middle.
        let is_in_document = |part: &Part| part.line().is_none() && !part.wrappers.contains(&Wrapper::Stream);
        let is_document = !transcript.parts.is_empty() && transcript.parts.iter().all(is_in_document);
        self.needed_from = open.iter().map(|start| start.0).chain(is_document.then_some(0)).min();
        let is_real = |key| self.seen.get(&key).is_none_or(|seen| !seen.is_artefact);
        if self.has_moved() {
            transcript.parts.retain(|part| is_real(self.part_key(part)));
            transcript.unread.retain(|place| is_real(self.place_key(place)));
        }
        self.has_context = self.has_context
            || transcript
                .parts
                .iter()
                .any(|part| part.request.is_some() || part.wrappers.contains(&Wrapper::Conversation));
        transcript.limits |= self.limits;
        let places = transcript.unread.len();
        transcript.unread.extend(self.has_moved().then(|| self.note_on_gap(&file)));
        let is_recording = transcript.program.is_some();
        let exit = transcript.program.as_ref().and_then(|program| program.exit);
        let exit = exit.filter(|_| !std::mem::replace(&mut self.has_exited, true));
        file.is_followed = !transcript.parts.is_empty() || !transcript.unread.is_empty();
        file.transcript = file.is_followed.then_some(transcript);
        if self.has_exited && file.is_followed {
            file.read_error(false);
        }
        if plan.is_for_screen {
            file.hash_with(&mut self.hasher);
        }
        let file = Arc::new(file);
        let news = self.news(&file, places, plan);
        let is_unknown = !file.is_followed && !is_recording && open.is_empty() && !file.raw().is_empty();
        Some(Snapshot { file, news, under_way: open.len(), is_unknown, exit, shift: self.shift })
    }

    fn note_on_gap(&self, file: &InputFile) -> Unread {
        let last_line = Span::new(last_line_start(&self.bytes, self.gap.end.saturating_sub(2)), self.gap.end);
        let lines = counted(file.position(RawOffset::at(self.gap.end)).line - 1 + self.shift.lines, "line");
        let reason =
            format!("the first {lines}, with {}, have left this list", counted(self.faults_before, "fault"));
        Unread::odd(RawSpan::from_span(last_line), reason, "To see them, open the file without --follow.")
    }

    /// In the order of the file: what was not seen before, and what has since turned out to be a fault.
    fn news(&mut self, file: &Arc<InputFile>, places: usize, plan: &Plan) -> Vec<News> {
        let mut news = Vec::new();
        for (index, part) in file.parts().iter().enumerate() {
            let key = self.part_key(part);
            let known = self.seen.get(&key);
            if known.is_some_and(|known| known.is_fault || known.expectation == part.expectation) {
                continue;
            }
            let judgement = Judgement::of_part(file, index, part, &plan.settings).0;
            let severity = judgement.severity(part, &plan.settings);
            let is_fault = severity > Some(Severity::Fine);
            if known.is_none() || is_fault {
                news.push((part.span().start, News { item: Item::Part(index, judgement), severity }));
            }
            self.seen.insert(key, Seen { expectation: part.expectation, is_fault, is_artefact: false });
        }
        for place in file.unread().take(places) {
            let seen = Seen { expectation: Expectation::Never, is_fault: true, is_artefact: false };
            if self.seen.insert(self.place_key(place), seen).is_none() {
                let severity = Some(if place.fails { Severity::Broken } else { Severity::Wary });
                let after = news.partition_point(|(start, _)| *start <= place.span.start);
                news.insert(after, (place.span.start, News { item: Item::Unread(place.clone()), severity }));
            }
        }
        news.into_iter().map(|(_, news)| news).collect()
    }
}
