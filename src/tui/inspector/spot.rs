//! The places that `e` visits: findings, schema errors, and a review's flagged values.

use crate::report::{Analysis, Comparison, Inspection, Repair};
use crate::source::{RawSpan, Span};

/// The Values tab lists every value of a review; this many are also marked in the text.
const MOST_MARKED: usize = 5000;
/// Of all findings together.
const MOST_REPEATS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// Prose or a fence.
    Mild,
    Doubtful,
    Faulty,
    /// A later case of a fault. It is marked and visited, but not listed.
    Repeat,
    /// Where the original of a repair ends.
    Cut,
}

#[derive(Clone, Debug)]
pub struct Spot {
    pub kind: &'static str,
    pub message: String,
    /// For a message that starts with its kind, the rest of it.
    pub story: Option<String>,
    pub level: Level,
    pub raw: RawSpan,
    /// The same in the decoded, unwrapped text.
    pub text: Span,
    /// The headline is about this one.
    pub leads: bool,
}

impl Spot {
    pub fn has_note(&self) -> bool {
        !matches!(self.level, Level::Mild | Level::Repeat) || self.leads
    }
}

pub fn of_culprits(inspection: &Inspection) -> Vec<Spot> {
    let spots = inspection.culprits().iter().enumerate().map(|(index, culprit)| Spot {
        kind: culprit.kind,
        message: culprit.message.clone(),
        story: None,
        level: if culprit.is_mild { Level::Mild } else { Level::Faulty },
        raw: culprit.span,
        text: inspection.analysis.text.view.span_of_raw(culprit.span),
        leads: Some(index) == inspection.lead(),
    });
    let repeats = inspection.culprits().iter().flat_map(|culprit| {
        culprit.again.iter().map(|&text| Spot {
            kind: culprit.kind,
            message: format!("another {}", culprit.kind),
            story: None,
            level: Level::Repeat,
            raw: inspection.analysis.to_raw(text),
            text,
            leads: false,
        })
    });
    let mut spots: Vec<Spot> = spots.chain(repeats.take(MOST_REPEATS)).collect();
    spots.sort_by_key(|spot| spot.raw.start);
    spots
}

/// What a review marks on each side, in text order.
pub struct ReviewMarks {
    pub spots: [Vec<Spot>; 2],
    /// The characters that changed.
    pub changed: [Vec<Span>; 2],
}

pub fn of_review(comparison: &Comparison, Repair { original, review, .. }: &Repair) -> ReviewMarks {
    let mut spots = [Vec::new(), Vec::new()];
    let mut add = |side: crate::source::Side, text: Span, kind, message, story, level| {
        let analysis: &Analysis = &comparison.sides[side.index()];
        let leads = spots.iter().all(Vec::is_empty);
        spots[side.index()].push(Spot {
            kind,
            message,
            story,
            level,
            raw: analysis.to_raw(text),
            text,
            leads,
        });
    };
    if let Some(stop) = review.invalid {
        add(
            original.other(),
            Span::at(stop.at),
            "invalid",
            format!("expected {}", stop.expected.words()),
            None,
            Level::Faulty,
        );
    }
    let mut changed = [Vec::new(), Vec::new()];
    for flag in review.flags().take(MOST_MARKED).filter(|flag| flag.value().status().needs_decision()) {
        let (status, changes, story) = (flag.value().status(), flag.changes(), flag.story());
        let level = if status.is_unfaithful() { Level::Faulty } else { Level::Doubtful };
        let in_repair = changes.first().and_then(|change| change[1]).map(|span| (original.other(), span));
        let in_original = changes.first().and_then(|change| change[0]).map(|span| (*original, span));
        // Characters that were only taken out are best seen where they still are.
        let first = in_repair.into_iter().chain(in_original).min_by_key(|(_, span)| span.is_empty());
        if let Some((side, span)) = first {
            add(side, span, status.name(), format!("{status}: {story}"), Some(story), level);
        }
        for (role, side) in
            [*original, original.other()].into_iter().enumerate().filter(|_| level == Level::Faulty)
        {
            changed[side.index()].extend(changes.iter().filter_map(|change| change[role]));
        }
    }
    changed.iter_mut().for_each(|spans: &mut Vec<Span>| spans.sort_unstable());
    if let Some(ambiguity) = &review.ambiguity {
        add(
            *original,
            ambiguity.doubt.span,
            "ambiguous",
            ambiguity.doubt.phrase.into(),
            None,
            Level::Doubtful,
        );
    }
    if let Some(cut) = review.cut {
        add(*original, Span::at(cut), "cut", "the original ends here".into(), None, Level::Cut);
    }
    spots.iter_mut().for_each(|spots| spots.sort_by_key(|spot| spot.text.start));
    ReviewMarks { spots, changed }
}
