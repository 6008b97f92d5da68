//! What the Overview says about one file.

use ratatui::layout::Rect;

use crate::report::Inspection;
use crate::shape::Shape;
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

/// One labelled entry. It has no lines if it has no words.
pub struct Fact {
    label: &'static str,
    words: Words,
    most_lines: usize,
}

impl Fact {
    fn new(label: &'static str, words: impl IntoIterator<Item = Styled>, most_lines: usize) -> Self {
        Self { label, words: words.into_iter().collect(), most_lines }
    }

    pub fn lines(&self, theme: Theme, width: usize) -> Vec<Words> {
        let label = Styled::new(format!("{:<LABEL$}", self.label), theme.faint());
        words::labelled(label, &self.words, width, self.most_lines)
    }
}

fn pending(theme: Theme, what: &str) -> Words {
    vec![Styled::new(format!("{what}…"), theme.warn())]
}

/// What the bytes are, in `width` cells. Both sides get the same entries in the same order.
pub fn of_bytes(theme: Theme, scene: &Scene, side: Side, width: usize) -> Vec<Fact> {
    let (analysis, file) = (scene.analysis(side), &scene.analysis(side).file);
    let size = counted(file.source.bytes.len(), "byte");
    let digits =
        |digest: Digest| if width >= LABEL + 67 + size.len() { digest.to_string() } else { digest.short() };
    let hash = scene
        .sha256(side)
        .map_or_else(|| pending(theme, "hashing"), |digest| vec![Styled::raw(digits(digest))]);
    let (shape, payload) = match scene.analysed(side) {
        None => (pending(theme, "parsing"), pending(theme, "parsing")),
        Some(inspection) => {
            let is_plain = !file.decoded.has_bom() && file.decoded.encoding == crate::source::Encoding::Utf8;
            let shape = vec![
                Styled::raw(format!("{} · ", analysis.shape_words())),
                Styled::new(file.encoding_words(), if is_plain { Default::default() } else { theme.warn() }),
                // A wrapper's line endings say nothing of the text in it.
                Styled::raw(
                    analysis
                        .part()
                        .map_or_else(|| format!(" · {}", file.line_ending_words()), |_| String::new()),
                ),
            ];
            (
                shape,
                payload(
                    theme,
                    inspection,
                    scene.payload_sha256(side).filter(|&own| width > 52 && Some(own) != scene.sha256(side)),
                ),
            )
        }
    };
    vec![
        Fact::new("sha256", hash.into_iter().chain([" · ".into(), Styled::raw(size).unbroken()]), 2),
        Fact::new("inside", analysis.wrapper_words().map(|words| Styled::new(words, theme.special())), 2),
        Fact::new("shape", shape, 2),
        Fact::new("payload", payload, 2),
    ]
}

fn payload(theme: Theme, inspection: &Inspection, hash: Option<Digest>) -> Words {
    let layout = inspection.analysis.layout();
    let Some(payload) = layout.payload() else {
        return inspection.is_judged().then(|| mark(theme, false, "none")).into_iter().collect();
    };
    // Where the payload is all of the text, the parse says whether it is valid.
    let validity = (layout.shape != Shape::Raw || payload.valid != inspection.verdict().accepted)
        .then(|| [mark(theme, payload.valid, if payload.valid { "valid" } else { "broken" }), ", ".into()]);
    let hash = hash.map(|digest| Styled::new(format!(" · {}", digest.short()), theme.faint()));
    let bytes = Styled::raw(format!("bytes {}", inspection.analysis.to_raw(payload.span)));
    validity.into_iter().flatten().chain([bytes]).chain(hash).collect()
}

/// What came of parsing them. `is_roomy` adds what a small terminal has no rows for.
pub fn of_parsing(theme: Theme, scene: &Scene, side: Side, is_roomy: bool) -> Vec<Fact> {
    let Some(inspection) = scene.analysed(side) else {
        return vec![Fact::new("parse", pending(theme, "parsing"), 1)];
    };
    let (analysis, verdict, is_alone) =
        (&inspection.analysis, inspection.verdict(), scene.comparison().is_none());
    let lead = inspection.lead_culprit().filter(|lead| !(verdict.accepted && lead.is_mild));
    let is_at_stop = lead.is_some_and(|lead| Some(lead.span.start) == verdict.stop);
    let place = |offset| format!("byte {offset} ({})", analysis.text_position_of_raw(offset));
    let (is_rejected, name) = (!verdict.accepted && inspection.is_judged(), verdict.short_name());
    // The headline of a lone file has placed its culprit, and called its consumer by a plain name.
    let parse = match (verdict.accepted, verdict.stop, lead) {
        (false, _, None) if !inspection.is_judged() => vec![Styled::new("not judged", theme.faint())],
        (true, ..) if verdict.value_differs => {
            vec![Styled::new(format!("! {name} {}", verdict.words(80)), theme.warn())]
        }
        (true, ..) if inspection.has_own_consumer() => vec![mark(theme, true, format!("accepted by {name}"))],
        (true, ..) => vec![mark(theme, true, "accepted")],
        (_, stop, _) if is_alone => {
            let stop = stop.filter(|_| !is_at_stop).map(|stop| format!(" stops at byte {stop}"));
            vec![
                mark(theme, false, name),
                format!("{}: {}", stop.unwrap_or_default(), verdict.words(240)).into(),
            ]
        }
        (_, Some(stop), Some(lead)) if is_at_stop => {
            vec![mark(theme, false, format!("{} {}", place(stop), lead.kind))]
        }
        (_, Some(stop), _) => vec![mark(theme, false, format!("stops at {}", place(stop)))],
        _ => vec![mark(theme, false, "rejected")],
    };
    let says = (is_rejected && !is_alone && (is_roomy || inspection.has_own_consumer()))
        .then(|| Styled::raw(format!("{name}: {}", verdict.words(240))));
    let culprit = lead
        .filter(|_| !is_at_stop && !is_alone)
        .map(|lead| Styled::new(format!("▲ {} {}", place(lead.span.start), lead.kind), theme.bad().bold()));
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
    let mut fixes =
        scene.parsed(side).filter(|_| is_alone).into_iter().flat_map(|parsed| &parsed.what_ifs().rows);
    let fix = fixes.find(|row| !row.fixes.is_empty() && row.passes() && !row.outcome.value_differs);
    let fix =
        fix.map(|row| [mark(theme, true, row.label()), Styled::new(", tried on a copy", theme.faint())]);
    let limits =
        analysis.limits_met().into_iter().map(|limit| Styled::new(format!("{limit}. "), theme.warn()));
    vec![
        Fact::new("parse", parse, 2),
        Fact::new("says", says, 2),
        Fact::new("culprit", culprit, 2),
        Fact::new("fix", fix.into_iter().flatten(), 1),
        Fact::new("schema", schema, 1),
        Fact::new("--run", run, 1),
        Fact::new("note", limits, 2),
    ]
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
        |spot: &crate::tui::inspector::Spot| scene.analysis(side).text_position(spot.text.start).to_string();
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
            Styled::raw(if area.width >= 44 && !state.headline_says(message) {
                format!(" {message}")
            } else {
                String::new()
            }),
        ]
    });
    (first, lines.collect())
}
