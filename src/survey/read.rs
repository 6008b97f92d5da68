//! Opens one file, and decides whether it is a transcript, JSON Lines or a log.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use jiff::Timestamp;

use super::fields::Fields;
use super::lines::{BLOCK, Block, Blocks, body, judge_record};
use super::pipeline::Progress;
use super::{Plan, Record, SurveyFile, judge, time};
use crate::json::{Tree, Value};
use crate::report;
use crate::source::{
    Decoded, Encoding, LoadError, Source, Span, View, decode, filled_lines, grouped, visible,
};
use crate::wrapper::{self, Part, Wrapper};

/// How many leading lines decide a file's fields, and how many bytes are read to get them.
const SAMPLE_LINES: usize = 200;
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
        io::ErrorKind::UnexpectedEof => "the gzip stream is cut off".into(),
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
        file.fields = Some(fields);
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
    let records =
        whole_file(file, bytes, plan).into_iter().map(|record| Record { kept: kept.clone(), ..record });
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

/// A reader of the file's bytes after gzip, those that it has already given, and whether it was gzip.
fn open<'p>(file: &SurveyFile, progress: &'p Progress) -> io::Result<(Box<dyn Read + 'p>, Vec<u8>, bool)> {
    let mut reader: Box<dyn Read> = match file.path.as_os_str() == "-" {
        true => Box::new(progress.counting(io::stdin())),
        false => Box::new(progress.counting(std::fs::File::open(&file.path)?)),
    };
    let mut magic = Vec::with_capacity(file.size.map_or(0, |size| size.min(BLOCK as u64) as usize + 1));
    reader.by_ref().take(3).read_to_end(&mut magic)?;
    if wrapper::is_gzip(&magic) {
        return Ok((Box::new(MultiGzDecoder::new(io::Cursor::new(magic).chain(reader))), Vec::new(), true));
    }
    Ok((reader, magic, false))
}

/// Reads until there are lines enough to judge by. From a pipe, fewer bytes are waited for.
fn read_sample(reader: &mut impl Read, head: &mut Vec<u8>, file: &SurveyFile) -> io::Result<()> {
    let step = if file.size.is_some() { BLOCK } else { 4096 };
    let mut lines = 0;
    while lines < SAMPLE_LINES && head.len() < SAMPLE_BYTES {
        let known = head.len();
        if reader.take(step as u64).read_to_end(head)? < step {
            break;
        }
        lines += bytecount::count(&head[known..], b'\n');
    }
    Ok(())
}

/// Whether a file on disk is named as JSON Lines, and is not the stream of one reply.
pub fn is_json_lines(path: &Path, plan: &Plan) -> bool {
    let (file, progress) = (SurveyFile::at(path.into(), true), Progress::default());
    if !path.is_file() || !file.is_named_as_lines() {
        return false;
    }
    let Ok((reader, mut head, _)) = open(&file, &progress) else { return false };
    // Damage is reported by whichever reader goes on.
    let _ = reader.take(BLOCK as u64).read_to_end(&mut head);
    !matches!(record_fields(&file, &decode(&View::raw(head)), plan), Ok(None))
}

/// The fields to read, if the file is JSON Lines.
fn record_fields(file: &SurveyFile, sample: &Decoded, plan: &Plan) -> Result<Option<Fields>, String> {
    let text = sample.view.text();
    let lines: Vec<Span> = filled_lines(text, 0).map(|(_, line)| line).take(SAMPLE_LINES).collect();
    let is_braced = |line: &&Span| line.of(text).starts_with(b"{") && line.of(text).ends_with(b"}");
    let braced = lines.iter().filter(is_braced).count();
    let is_declared = file.is_named_as_lines() || (plan.text.as_deref() == Some("") && file.is_named);
    if !is_declared && (braced * 2 < lines.len() || braced < 2 - usize::from(plan.text.is_some())) {
        return Ok(None);
    }
    let trees: Vec<Tree> = lines.iter().filter_map(|&line| wrapper::read_record(text, line).ok()).collect();
    let records: Vec<Value> = trees.iter().filter_map(Tree::root).collect();
    let opened = wrapper::open(&sample.view.slice(Span::new(0, lines.last().map_or(0, |line| line.end))));
    let wrappers =
        opened.as_ref().and_then(|opened| opened.parts.first()).map_or(&[][..], |part| &part.wrappers);
    let is_docker = wrappers.first() == Some(&Wrapper::DockerLog);
    let has_entries = opened.iter().flat_map(|opened| &opened.parts).any(|part| part.line.is_some());
    let is_stream = wrappers.contains(&Wrapper::Stream) && !wrappers.contains(&Wrapper::JsonLines);
    let is_one_text = (is_stream || (is_docker && !has_entries)) && plan.text.is_none();
    let enough = if file.is_named { LINES_IF_NAMED } else { LINES_IN_FOLDER };
    let has_field = |pointer: &String| {
        !pointer.is_empty() && records.iter().any(|&record| wrapper::follow(record, pointer).is_some())
    };
    let is_lines = is_declared
        || is_docker
        || wrappers.first() == Some(&Wrapper::JsonLines)
        || plan.text.as_ref().is_some_and(|pointer| has_field(pointer) || file.is_named)
        || records.len() >= enough;
    if is_one_text || !is_lines {
        return Ok(None);
    } else if lines.is_empty() {
        return Ok(Some(Fields {
            text: String::new(),
            time: Err(Vec::new()),
            time_instead: None,
            hint: String::new(),
        }));
    }
    if records.is_empty() && plan.text.as_deref() != Some("") {
        return Err(why_not_lines(lines[0].of(text)).into());
    }
    Fields::of(&records, plan, file.written()).map(Some)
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

fn whole_file(mut file: SurveyFile, bytes: Bytes, plan: &Plan) -> Vec<Record> {
    let modified = file.modified.map(Timestamp::as_second);
    let mut read = report::InputFile::as_is(Source::new("", bytes));
    let text = body(&read.decoded).of(read.decoded.view.text());
    // With --text, a file that is one record is read like a line.
    if let Some(pointer) = plan.text.as_ref().filter(|pointer| !pointer.is_empty())
        && let Ok(tree) = wrapper::read_record(text, Span::new(0, text.len()))
        && let Some(record) = tree.root().filter(|&record| wrapper::follow(record, pointer).is_some())
        && let Ok(fields) = Fields::of(&[record], plan, file.written())
    {
        let (time, outcome) = judge_record(read.raw(), text, &fields, plan, file.written());
        file.fields = Some(fields);
        return vec![Record { time: time.or(modified), ..Record::new(&Arc::new(file), outcome) }];
    }
    // In a folder, plain transcripts may lie among the records. A named file must have the field.
    if let Some(pointer) = plan.text.as_ref().filter(|pointer| file.is_named && !pointer.is_empty()) {
        let missing = format!("has no {}", visible::excerpt(pointer.as_bytes(), 80));
        let cause = if text.starts_with(b"[") { why_not_lines(text).into() } else { missing };
        return vec![Record::new(&Arc::new(file), Err(cause))];
    }
    if !plan.raw {
        read.opened = wrapper::open(&read.decoded.view);
    }
    let parts = read.opened.as_ref().map_or(&[][..], |opened| &opened.parts);
    if parts.iter().any(|part| part.line.is_some()) {
        return log_entries(&Arc::new(file), &Arc::new(read), plan);
    }
    vec![Record { time: modified, ..Record::new(&Arc::new(file), Ok(judge::file(read, plan))) }]
}

/// One record for each line of a log that holds a reply.
fn log_entries(file: &Arc<SurveyFile>, read: &Arc<report::InputFile>, plan: &Plan) -> Vec<Record> {
    let Some(opened) = &read.opened else { return Vec::new() };
    let text = read.decoded.view.text();
    let (mut lines, mut first) = (filled_lines(text, 0), 0);
    let entry = |parts: &[Part]| {
        let index = first + wrapper::most_telling(parts);
        first += parts.len();
        let line = parts[0].line;
        let span = line.and_then(|line| lines.find(|&(number, _)| number == line));
        let time = span.and_then(|(_, span)| time::of_line(span.of(text), file.written())).or(file.modified);
        let record = Record::new(file, Ok(judge::part(read, index, plan)));
        Record { line, part: Some(index), time: time.map(Timestamp::as_second), ..record }
    };
    let mut records: Vec<Record> =
        opened.parts.chunk_by(|one, next| one.line == next.line).map(entry).collect();
    if opened.parts.len() == wrapper::MAX_PARTS {
        let cause = format!(
            "the rest is not read: a text log is limited to {} replies; split it",
            grouped(wrapper::MAX_PARTS)
        );
        records.push(Record {
            line: records.last().and_then(|last| last.line),
            ..Record::new(file, Err(cause))
        });
    }
    records
}
