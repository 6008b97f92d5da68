//! Opens one file: JSON Lines block by block, and anything else whole.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;

use super::lines::{BLOCK, Block, Blocks};
use super::pipeline::Progress;
use super::record::Fingerprint;
use super::{Plan, Record, SurveyFile, turns};
use crate::report::InputFile;
use crate::source::{Decoded, Encoding, LoadError, Source, Span, View, decode, visible};
use crate::transcript::{self, Fields, Packing, Part, SAMPLE_RECORDS, Sample, Wrapper};

/// At most this many bytes are read to get the lines that decide a file's fields.
const SAMPLE_BYTES: usize = 16 * BLOCK;
/// With no other sign, this many objects on as many lines are records and not one concatenated reply.
const LINES_IF_NAMED: usize = 3;
const LINES_IN_FOLDER: usize = 20;

pub enum Work {
    Done(Vec<Record>),
    Block(Block),
}

/// Why a file is unreadable, in the words that other commands put after its name.
fn cause(nameless: &LoadError) -> String {
    nameless.to_string().trim_start_matches(": ").into()
}

pub fn failure(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "the compressed stream is cut off".into(),
        _ => cause(&LoadError::io("", error)),
    }
}

pub fn too_large(max_size: u64) -> String {
    cause(&LoadError::too_large("", max_size))
}

/// Hands over the work on one file, in order, for as long as `emit` returns true.
pub fn split(file: SurveyFile, plan: &Plan, progress: &Progress, emit: &mut dyn FnMut(Work) -> bool) {
    if let Err(cause) = try_split(file.clone(), plan, progress, emit) {
        emit(Work::Done(vec![Record::new(&Arc::new(file), Err(cause))]));
    }
}

fn try_split(
    mut file: SurveyFile,
    plan: &Plan,
    progress: &Progress,
    emit: &mut dyn FnMut(Work) -> bool,
) -> Result<(), String> {
    let (mut reader, mut head, is_packed) = open(&file, progress).map_err(|error| failure(&error))?;
    let mut damage = read_sample(&mut reader, &mut head, &file).err();
    let keep = plan.keep && (is_packed || file.size.is_none());
    let sample = decode(&View::raw(head.clone()));
    if let Some(fields) = record_fields(&file, &sample, plan)? {
        (file.fields, file.is_read_by_line) = (Some(fields), true);
        file.encoding = if sample.encoding.is_utf16() { sample.encoding } else { Encoding::Utf8 };
        let reader: Box<dyn Read> = damage.map_or(reader, |error| Box::new(Failed(Some(error))));
        for block in Blocks::new(Arc::new(file), head, reader, plan.max_size, keep) {
            if !emit(block.map_or_else(|record| Work::Done(vec![*record]), Work::Block)) {
                break;
            }
        }
        return Ok(());
    }
    if file.size.is_some_and(|size| size > plan.max_size) {
        return Err(too_large(plan.max_size));
    }
    let room = plan.max_size.saturating_add(1).saturating_sub(head.len() as u64);
    damage = damage.or_else(|| reader.take(room).read_to_end(&mut head).err());
    if head.len() as u64 > plan.max_size {
        return Err(too_large(plan.max_size));
    } else if let Some(error) = damage {
        return Err(failure(&error));
    }
    let bytes = Bytes::from(head);
    let kept = (plan.keep && file.size.is_none()).then(|| bytes.clone());
    let fingerprint = plan.keep.then(|| Fingerprint::of(&bytes));
    let records = whole_file(file, bytes, plan).into_iter().map(|record| Record {
        kept: kept.clone(),
        fingerprint,
        ..record
    });
    emit(Work::Done(records.collect()));
    Ok(())
}

/// Repeats an error that came while sampling, once the lines before it are dealt with.
struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// A reader of the file's bytes once unpacked, those that it has already given, and whether it was packed.
fn open<'p>(file: &SurveyFile, progress: &'p Progress) -> io::Result<(Box<dyn Read + 'p>, Vec<u8>, bool)> {
    let mut reader: Box<dyn Read> = match file.path.as_os_str() == "-" {
        true => Box::new(progress.counting(io::stdin())),
        false => Box::new(progress.counting(std::fs::File::open(&file.path)?)),
    };
    let mut magic = Vec::with_capacity(file.size.map_or(0, |size| size.min(BLOCK as u64) as usize + 1));
    reader.by_ref().take(Packing::SIGNATURE_LENGTH as u64).read_to_end(&mut magic)?;
    if let Some(packing) = Packing::by_signature(&magic) {
        return Ok((
            packing.file_reader(io::BufReader::with_capacity(32 << 10, io::Cursor::new(magic).chain(reader))),
            Vec::new(),
            true,
        ));
    }
    Ok((reader, magic, false))
}

/// Reads until there are lines enough to judge by. From a pipe, fewer bytes are waited for.
fn read_sample(reader: &mut impl Read, head: &mut Vec<u8>, file: &SurveyFile) -> io::Result<()> {
    let step = if file.size.is_some() { BLOCK } else { 4096 };
    let mut lines = 0;
    while lines < SAMPLE_RECORDS && head.len() < SAMPLE_BYTES {
        let known = head.len();
        if reader.take(step as u64).read_to_end(head)? < step {
            break;
        }
        lines += bytecount::count(&head[known..], b'\n');
    }
    Ok(())
}

/// What a file on disk that is named as JSON Lines holds, if it is not the stream of one reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinesKind {
    Replies,
    Conversation,
}

pub fn lines_kind(path: &Path, plan: &Plan) -> Option<LinesKind> {
    let (file, progress) = (SurveyFile::at(path.into(), true), Progress::default());
    if !path.is_file() || !file.is_named_as_lines() {
        return None;
    }
    let (mut reader, mut head, _) = open(&file, &progress).ok()?;
    // Damage is reported by whichever reader goes on.
    let _ = read_sample(&mut reader, &mut head, &file);
    match record_fields(&file, &decode(&View::raw(head)), plan) {
        Ok(Some(fields)) if fields.has_messages && fields.text.is_none() => Some(LinesKind::Conversation),
        Ok(None) => None,
        _ => Some(LinesKind::Replies),
    }
}

/// The fields to read, if the file is JSON Lines.
fn record_fields(file: &SurveyFile, head: &Decoded, plan: &Plan) -> Result<Option<Fields>, String> {
    // Its exchanges are spread over many lines.
    if transcript::recording::starts_recording(head.view.text()) && plan.text.is_none() {
        return Ok(None);
    }
    let mut sample = Sample::of(&head.view);
    let (lines, braced) = (sample.lines.len(), sample.braced());
    let is_declared = file.is_named_as_lines() || (plan.text.as_deref() == Some("") && file.is_named);
    if !is_declared && (braced * 2 < lines || braced < 2 - usize::from(plan.text.is_some())) {
        return Ok(None);
    }
    let records = sample.read();
    let read =
        transcript::read(&head.view.slice(Span::new(0, sample.lines.last().map_or(0, |line| line.end))));
    let parts = read.as_ref().filter(|read| !read.is_document).map_or(&[][..], |read| &read.parts);
    let is_in_lines = |part: &Part| part.wrappers.first() == Some(&Wrapper::JsonLines);
    let is_docker = parts.first().is_some_and(|part| part.wrappers.first() == Some(&Wrapper::DockerLog));
    let runs_over_lines =
        is_docker || parts.iter().any(|part| part.wrappers.contains(&Wrapper::Stream) && !is_in_lines(part));
    let enough = if file.is_named { LINES_IF_NAMED } else { LINES_IN_FOLDER };
    let has_field = |pointer: &String| !pointer.is_empty() && sample.has_field(pointer);
    let is_lines = is_declared
        || is_docker
        || parts.iter().any(is_in_lines)
        || plan.text.as_ref().is_some_and(|pointer| has_field(pointer) || file.is_named)
        || records >= enough;
    match sample.lines.first() {
        _ if !is_lines || (runs_over_lines && plan.text.is_none()) => Ok(None),
        Some(first) if records == 0 && plan.text.as_deref() != Some("") => {
            Err(why_not_lines(first.of(head.view.text())).into())
        }
        _ => Ok(Some(sample.fields(&file.read_options(plan)))),
    }
}

fn why_not_lines(first_line: &[u8]) -> &'static str {
    if first_line.starts_with(b"[") {
        "an array, not JSON Lines; `jq -c '.[]'` converts it"
    } else if first_line.contains(&b'\r') {
        "its lines end in a bare CR, and JSON Lines need LF"
    } else {
        "no line of it is a JSON object"
    }
}

/// Reads the transcript of a file that is not read line by line. With `--text`, returns its fields if
/// it is a record, or an array of records, that has that one.
pub fn read_whole(read: &mut InputFile, file: &SurveyFile, plan: &Plan) -> Option<Fields> {
    let options = file.read_options(plan);
    let of_field = plan
        .text
        .as_ref()
        .filter(|pointer| !pointer.is_empty())
        .and_then(|_| transcript::read_field(&read.decoded.view, &options));
    let Some((fields, transcript)) = of_field else {
        if !plan.raw {
            read.read_transcript(options.written);
            read.read_likely_error();
        }
        return None;
    };
    read.transcript = Some(transcript);
    Some(fields)
}

fn whole_file(mut file: SurveyFile, bytes: Bytes, plan: &Plan) -> Vec<Record> {
    let mut read = InputFile::as_is(Source::new("", bytes));
    file.fields = read_whole(&mut read, &file, plan);
    // In a folder, plain transcripts may lie among the records. A named file must have the field.
    if let Some(pointer) =
        plan.text.as_ref().filter(|pointer| file.is_named && !pointer.is_empty() && file.fields.is_none())
    {
        let cause = format!("has no {}", visible::excerpt(pointer.as_bytes(), 80));
        return vec![Record::new(&Arc::new(file), Err(cause))];
    }
    if read.own_error().is_some() {
        return vec![Record::new(&Arc::new(file), Err("an error message, not a reply".into()))];
    }
    let modified = file.modified.map(Timestamp::as_second);
    let records = turns::records(&Arc::new(file), &Arc::new(read), plan).into_iter();
    records
        .map(|record| Record { time: record.time.or(modified).filter(|_| record.outcome.is_ok()), ..record })
        .collect()
}
