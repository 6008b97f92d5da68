//! What the Overview says about one file.

use ratatui::layout::Rect;

use crate::report::Inspection;
use crate::source::{Digest, Side, counted};
use crate::tui::Theme;
use crate::tui::inspector::{Level, Scene, State};
use crate::tui::widgets::words::{self, Styled, Words};

const LABEL: usize = 8;

fn mark(theme: Theme, good: bool, text: impl std::fmt::Display) -> Styled {
    if good {
        Styled::new(format!("✓ {text}"), theme.good())
    } else {
        Styled::new(format!("✗ {text}"), theme.bad())
    }
}

/// One entry for each kind of fact, in the same order for both sides; an entry may have no lines.
/// `is_roomy` adds what a small terminal has no rows for.
pub fn of(state: &State, scene: &Scene, side: Side, width: usize, is_roomy: bool) -> Vec<Vec<Words>> {
    let (theme, analysis) = (state.theme, scene.analysis(side));
    let fact = |label: &str, text: Words, most| {
        words::labelled(Styled::new(format!("{label:<LABEL$}"), theme.faint()), &text, width, most)
    };
    let pending = |what: &str| vec![Styled::new(format!("{what}…"), theme.warn())];
    let size = counted(analysis.file.source.bytes.len(), "byte");
    let digits =
        |digest: Digest| if width >= LABEL + 66 + size.len() { digest.to_string() } else { digest.short() };
    let hash =
        scene.sha256(side).map_or_else(|| pending("hashing"), |digest| vec![Styled::raw(digits(digest))]);
    let gap = " ".repeat(width.saturating_sub(LABEL + words::width(&hash) + size.len() + 1).max(1));
    let mut facts = vec![
        fact("sha256", [hash, vec![Styled::raw(gap), Styled::raw(size).unbroken()]].concat(), 2),
        fact(
            "inside",
            analysis.wrapper_words().map(|words| Styled::new(words, theme.special())).into_iter().collect(),
            2,
        ),
    ];
    let Some(inspection) = scene.analysed(side) else {
        facts.extend([
            fact("shape", pending("parsing"), 1),
            fact("parse", pending("parsing"), 1),
            Vec::new(),
            Vec::new(),
            fact("payload", pending("parsing"), 1),
        ]);
        return facts;
    };
    let (file, verdict) = (&analysis.file, inspection.verdict());
    let is_plain = !file.decoded.has_bom() && file.decoded.encoding == crate::source::Encoding::Utf8;
    let shape = vec![
        Styled::raw(format!("{} · ", analysis.shape_words())),
        Styled::new(file.encoding_words(), if is_plain { Default::default() } else { theme.warn() }),
        Styled::raw(format!(" · {}", file.line_ending_words())),
    ];
    let (parse, culprit) = parse_and_culprit(theme, inspection);
    let payload = match analysis.layout().payload() {
        Some(payload) => {
            let hash = scene
                .payload_sha256(side)
                .filter(|_| is_roomy || width > 56)
                .map(|digest| Styled::new(format!(" · {}", digest.short()), theme.faint()));
            let state = mark(theme, payload.valid, if payload.valid { "valid" } else { "broken" });
            [state, Styled::raw(format!(", bytes {}", analysis.to_raw(payload.span)))]
                .into_iter()
                .chain(hash)
                .collect()
        }
        None if !inspection.is_judged() => Vec::new(),
        None => vec![mark(theme, false, "none")],
    };
    let says = (!verdict.accepted
        && inspection.is_judged()
        && (is_roomy || (inspection.has_own_consumer() && scene.comparison().is_none())))
    .then(|| Styled::raw(verdict.words(240)));
    let errors = inspection.schema_errors().total;
    let has_contract = inspection.is_judged()
        && inspection.settings.has_contract(analysis.part())
        && (inspection.passes() || analysis.layout().payload().is_some_and(|payload| payload.valid));
    let schema = has_contract.then(|| {
        mark(theme, errors == 0, if errors == 0 { "holds".into() } else { counted(errors, "error") })
    });
    let run = scene.user_verdict(side).map(|run| {
        run.map_or_else(|error| mark(theme, false, error), |run| mark(theme, run.accepted, run.words(120)))
    });
    facts.extend([
        fact("shape", shape, 2),
        fact("parse", parse, 2),
        fact("says", says.into_iter().collect(), 2),
        fact("culprit", culprit, 2),
        fact("payload", payload, 2),
        fact(
            "",
            scene
                .payload_stop(side)
                .filter(|_| is_roomy)
                .map(|stop| Styled::raw(stop.to_string()))
                .into_iter()
                .collect(),
            3,
        ),
        fact("schema", schema.into_iter().collect(), 1),
        fact("--run", run.into_iter().collect(), 1),
        fact(
            "note",
            analysis
                .limits_met()
                .into_iter()
                .map(|limit| Styled::new(format!("{limit}. "), theme.warn()))
                .collect(),
            2,
        ),
    ]);
    facts
}

/// The stop is not the culprit, so the culprit has a line of its own unless both are at one byte.
fn parse_and_culprit(theme: Theme, inspection: &Inspection) -> (Words, Words) {
    let verdict = inspection.verdict();
    let place = |offset| format!("byte {offset} ({})", inspection.analysis.file.position(offset));
    let lead = inspection.lead_culprit().filter(|lead| !(verdict.accepted && lead.is_mild));
    let is_at_stop = lead.is_some_and(|lead| Some(lead.span.start) == verdict.stop);
    let parse = match (verdict.accepted, verdict.stop, lead) {
        (false, _, None) if !inspection.is_judged() => Styled::new("not judged", theme.faint()),
        (true, ..) if verdict.value_differs => Styled::new(format!("! {}", verdict.words(80)), theme.warn()),
        (true, ..) => mark(theme, true, "accepted"),
        (_, Some(stop), Some(lead)) if is_at_stop => {
            mark(theme, false, format!("{} {}", place(stop), lead.kind))
        }
        (_, Some(stop), _) => mark(theme, false, format!("stops at {}", place(stop))),
        _ => mark(theme, false, "rejected"),
    };
    let culprit = lead
        .filter(|_| !is_at_stop)
        .map(|lead| Styled::new(format!("▲ {} {}", place(lead.span.start), lead.kind), theme.bad().bold()));
    (vec![parse], culprit.into_iter().collect())
}

/// A line for each finding that fits in `area`, and the index of the first.
pub fn findings(state: &State, scene: &Scene, side: Side, area: Rect) -> (usize, Vec<Words>) {
    let count = usize::from(area.height);
    let (theme, spots) = (state.theme, state.spots(scene, side));
    let selected = state.spot.filter(|(on, _)| *on == side).map(|(_, index)| index);
    let first = selected
        .or(spots.iter().position(|spot| spot.leads))
        .map_or(0, |index| (index + 1).saturating_sub(count));
    let shown = || spots.iter().enumerate().skip(first).take(count);
    let position =
        |spot: &crate::tui::inspector::Spot| scene.analysis(side).file.position(spot.raw.start).to_string();
    let cells = shown().map(|(_, spot)| position(spot).len()).max().unwrap_or(0);
    let lines = shown().map(|(index, spot)| {
        let (glyph, style) = if matches!(spot.level, Level::Mild | Level::Doubtful) {
            ("△", theme.warn())
        } else {
            ("▲", theme.bad())
        };
        let message = spot.story.as_ref().unwrap_or(&spot.message);
        vec![
            Styled::new(format!("{glyph} "), style),
            Styled::new(format!("{:>cells$} ", position(spot)), theme.faint()),
            Styled::new(spot.kind, if selected == Some(index) { theme.selected() } else { style }),
            Styled::raw(if area.width >= 44 { format!(" {message}") } else { String::new() }),
        ]
    });
    (first, lines.collect())
}
