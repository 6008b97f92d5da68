//! One record for each of the model's turns in a file, and for each place that was not read.

use std::sync::Arc;

use foldhash::HashSet;

use super::record::PartPlace;
use super::trial::Untried;
use super::{Plan, Record, SurveyFile};
use crate::report::{Analysis, Cause, InputFile, Judgement, Oddity, Status};
use crate::source::RawOffset;
use crate::transcript::{Part, Role, Unread};

/// Lines and spans are those of `read`, which may be one block of the file.
pub fn records(file: &Arc<SurveyFile>, read: &Arc<InputFile>, plan: &Plan) -> Vec<Record> {
    let judged = |(judgement, analysis): (Judgement, Option<Analysis>)| {
        let needs_cause = judgement.status == Status::Rejected || judgement.is_broken;
        let cause = analysis.filter(|_| needs_cause).and_then(|analysis| {
            Cause::of(&analysis.without_rival_readings(), judgement.status, &plan.settings)
        });
        Record { cause: cause.map(Box::new), ..Record::new(file, Ok(judgement)) }
    };
    let has_parser = plan.settings.user_parser.is_some();
    let mut records = Vec::with_capacity(read.parts().len() + 1);
    if !read.has_turns() {
        let (judgement, analysis) = Judgement::of_file(read, &plan.settings);
        let untried = Vec::from_iter(has_parser.then(|| Untried::of(&analysis, &plan.settings)));
        let oddity = Oddity::of_file(&judgement, analysis.layout());
        records.push(Record { untried, oddity, ..judged((judgement, Some(analysis))) });
    }
    // A broken line is listed as unreadable, and not counted as a rejected reply too.
    let broken_lines: HashSet<usize> =
        read.unread().filter(|unread| unread.fails).filter_map(|unread| unread.line).collect();
    let is_counted = |part: &Part| {
        part.role != Role::Record && !part.line().is_some_and(|line| broken_lines.contains(&line))
    };
    let is_lone = read.parts().first().map(|part| part.turn) == read.parts().last().map(|part| part.turn);
    let mut first = 0;
    for turn in read.parts().chunk_by(|one, next| one.turn == next.turn) {
        let parts = (first..).zip(turn).filter(|(_, part)| is_counted(part));
        first += turn.len();
        let mut oddity = None;
        let worst = parts
            .clone()
            .map(|(index, part)| (part, Judgement::of_part(read, index, part, &plan.settings)))
            .filter(|(part, (judgement, _))| {
                let own = Oddity::of(part, judgement, &plan.settings);
                oddity = oddity.or(own);
                judgement.status != Status::Unjudged || own.is_some()
            })
            .reduce(|worst, next| if next.1.0.urgency() > worst.1.0.urgency() { next } else { worst });
        let Some((part, judgement)) = worst else { continue };
        let line = part.line().or_else(|| (!is_lone).then(|| read.position(part.span().start).line));
        let span = part.record.filter(|_| file.is_read_by_line).map(|record| record.span.as_span());
        let origin = RawOffset::at(span.map_or(0, |span| span.start));
        let place = |part| plan.keep.then(|| Box::new(PartPlace::of(part, origin)));
        // An API's error never reaches the program's parser.
        let is_tried = |(_, part): &(usize, &Part)| {
            has_parser && plan.settings.exemption(part).is_none() && part.api_error().is_none()
        };
        let untried = parts.filter(is_tried).map(|(index, part)| {
            let analysis = Analysis::of_part(Arc::clone(read), Some(index), 1);
            let mut untried = Untried::of(&analysis, &plan.settings);
            (untried.noun, untried.place) = ((turn.len() > 1).then(|| part.noun()), place(part));
            untried
        });
        records.push(Record {
            line,
            span,
            part: place(part),
            untried: untried.collect(),
            time: part.time,
            oddity,
            ..judged(judgement)
        });
    }
    if let Some(last) = records.last_mut() {
        last.oddity = last.oddity.or_else(|| Oddity::of_program(read));
    }
    let unreadable = |unread: &Unread| {
        let span = Some(unread.span.as_span()).filter(|_| file.is_read_by_line && unread.line.is_some());
        Record { line: unread.line, span, ..Record::new(file, Err(unread.reason.to_string())) }
    };
    if read.unread().next().is_some() {
        records.extend(read.unread().map(unreadable));
        records.sort_by_key(|record| record.line.unwrap_or(usize::MAX));
    }
    records
}
