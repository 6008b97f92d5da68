//! What the Overview says about one file.

use ratatui::layout::Rect;

use crate::report::{Analysis, Inspection};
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
        let cells = if self.label.is_empty() { 0 } else { LABEL };
        let label = Styled::new(format!("{:<cells$}", self.label), theme.faint());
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
    let own_hash = scene.payload_sha256(side).filter(|&own| width > 52 && Some(own) != scene.sha256(side));
    let (shape, payload) = match scene.analysed(side) {
        None => (pending(theme, "parsing"), pending(theme, "parsing")),
        Some(inspection) => (shape(theme, analysis), payload(theme, inspection, own_hash)),
    };
    vec![
        Fact::new("sha256", hash.into_iter().chain([" · ".into(), Styled::raw(size).unbroken()]), 2),
        Fact::new("inside", analysis.wrapper_words().map(|words| Styled::new(words, theme.special())), 2),
        Fact::new("shape", shape, 2),
        Fact::new("payload", payload, 2),
    ]
}

/// `raw`, ` · UTF-8` and ` · LF`.
fn shape(theme: Theme, analysis: &Analysis) -> Words {
    let file = &analysis.file;
    let is_plain = !file.decoded.has_bom() && file.decoded.encoding == crate::source::Encoding::Utf8;
    let encoding = if is_plain { Default::default() } else { theme.warn() };
    // A wrapper's line endings say nothing of the text in it.
    let endings = analysis.part().is_none().then(|| format!(" · {}", file.line_ending_words()).into());
    let known =
        [analysis.shape_words().into(), Styled::new(format!(" · {}", file.encoding_words()), encoding)];
    known.into_iter().chain(endings).collect()
}

/// The hash and the size, in as many of `width` cells as there are.
pub fn identity(theme: Theme, scene: &Scene, side: Side, width: usize) -> Words {
    let Some(hash) = scene.sha256(side).map(|digest| digest.short()) else { return Vec::new() };
    let size = counted(scene.analysis(side).file.source.bytes.len(), "byte");
    let head: String = hash.chars().take_while(char::is_ascii_hexdigit).collect();
    let spellings = [format!("sha256 {hash} · {size}"), format!("sha256 {head}")];
    let fitting = spellings
        .into_iter()
        .map(|words| Styled::new(words, theme.faint()))
        .find(|words| words.width() <= width);
    fitting.into_iter().collect()
}

/// The verdict and the shape on one row, then only what must not be missed. If the shape does not fit
/// there, it is given back.
pub fn in_brief(theme: Theme, scene: &Scene, side: Side, width: usize) -> (Vec<Fact>, Words) {
    let mut facts = of_parsing(theme, scene, side, Detail::Brief(width));
    let Some(inspection) = scene.analysed(side) else { return (facts, Vec::new()) };
    let wrapper =
        inspection.analysis.wrapper_words().map(|words| Styled::new(format!(" · {words}"), theme.special()));
    let shape: Words = shape(theme, &inspection.analysis).into_iter().chain(wrapper).collect();
    let verdict = &mut facts[0];
    verdict.label = "";
    if words::width(&verdict.words) + 3 + words::width(&shape) > width {
        return (facts, shape);
    }
    verdict.words.extend([" · ".into()].into_iter().chain(shape));
    (facts, Vec::new())
}

fn payload(theme: Theme, inspection: &Inspection, hash: Option<Digest>) -> Words {
    let layout = inspection.analysis.layout();
    let Some(payload) = layout.payload() else {
        return inspection.is_judged().then(|| mark(theme, false, "none")).into_iter().collect();
    };
    // Where the payload is all of the text, a parse that succeeds says that it is valid.
    let validity = (layout.shape != Shape::Raw || !payload.valid || !inspection.verdict().accepted)
        .then(|| [mark(theme, payload.valid, if payload.valid { "valid" } else { "broken" }), ", ".into()]);
    let hash = hash.map(|digest| Styled::new(format!(" · {}", digest.short()), theme.faint()));
    let bytes = Styled::raw(format!("bytes {}", inspection.analysis.to_raw(payload.span)));
    validity.into_iter().flatten().chain([bytes]).chain(hash).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// The verdict on one row of so many cells, if it can be.
    Brief(usize),
    Usual,
    /// With the parser's words, for a pair too.
    Roomy,
}

/// What came of parsing them. The verdict is the first entry.
pub fn of_parsing(theme: Theme, scene: &Scene, side: Side, detail: Detail) -> Vec<Fact> {
    let Some(inspection) = scene.analysed(side) else {
        return vec![Fact::new("parse", pending(theme, "parsing"), 1)];
    };
    let (analysis, verdict, is_alone) =
        (&inspection.analysis, inspection.verdict(), scene.comparison().is_none());
    let lead = inspection.lead_culprit().filter(|lead| !(verdict.accepted && lead.is_mild));
    let is_at_stop = lead.is_some_and(|lead| Some(lead.span.start) == verdict.stop);
    let place = |offset| format!("byte {offset} ({})", analysis.text_position_of_raw(offset));
    let (is_rejected, name) = (!verdict.accepted && inspection.is_judged(), verdict.short_name());
    let (obstacle, is_brief) = (inspection.earlier_obstacle(verdict), matches!(detail, Detail::Brief(_)));
    // The headline of a lone file has placed its culprit, and called its consumer by a plain name.
    let parse = match (verdict.accepted, verdict.stop, lead) {
        (false, _, None) if !inspection.is_judged() => vec![Styled::new("not judged", theme.faint())],
        (true, ..) if verdict.value_differs => {
            vec![Styled::new(format!("! {name} {}", verdict.words(80)), theme.warn())]
        }
        (true, ..) if inspection.has_own_consumer() => vec![mark(theme, true, format!("accepted by {name}"))],
        (true, ..) => vec![mark(theme, true, "accepted")],
        _ if let Some(obstacle) = obstacle.filter(|_| is_alone) => {
            vec![mark(theme, false, name), format!(" does not get that far: {}", obstacle.message).into()]
        }
        (_, stop, _) if is_alone => {
            let with =
                |stop: &str| vec![mark(theme, false, name), format!("{stop}: {}", verdict.words(240)).into()];
            let whole = with(
                &stop
                    .filter(|_| !is_at_stop)
                    .map_or_else(String::new, |stop| format!(" stops at byte {stop}")),
            );
            match detail {
                Detail::Brief(width) if words::width(&whole) > width && words::width(&with("")) <= width => {
                    with("")
                }
                _ => whole,
            }
        }
        (_, _, Some(lead)) if is_at_stop || is_brief => {
            vec![mark(theme, false, format!("{} {}", place(lead.span.start), lead.kind))]
        }
        (_, Some(stop), _) if let Some(obstacle) = obstacle => {
            vec![mark(theme, false, format!("{} {}", place(stop), obstacle.kind.name()))]
        }
        (_, Some(stop), _) => vec![mark(theme, false, format!("stops at {}", place(stop)))],
        _ => vec![mark(theme, false, "rejected")],
    };
    let is_unsaid = is_rejected && (!is_alone || obstacle.is_some());
    let says = (is_unsaid
        && ((detail == Detail::Roomy && obstacle.is_none()) || inspection.has_own_consumer()))
    .then(|| Styled::raw(format!("{name}: {}", verdict.words(240))));
    let culprit = lead
        .filter(|_| !is_at_stop && !is_alone && !is_brief)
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
    let mut fixes = scene
        .parsed(side)
        .filter(|_| is_alone && !is_brief)
        .into_iter()
        .flat_map(|parsed| &parsed.what_ifs().rows);
    let fix = fixes.find(|row| !row.fixes.is_empty() && row.passes() && !row.outcome.value_differs);
    let fix =
        fix.map(|row| [mark(theme, true, row.label()), Styled::new(", tried on a copy", theme.faint())]);
    let limits = scene
        .parsed(side)
        .and_then(|parsed| parsed.what_ifs().limit.clone())
        .map(|limit| Styled::new(limit, theme.warn()));
    vec![
        Fact::new("parse", parse, 2),
        Fact::new("says", says, 2),
        Fact::new(if obstacle.is_some() { "then" } else { "culprit" }, culprit, 2),
        Fact::new("fix", fix.into_iter().flatten(), 1),
        Fact::new("schema", schema, 1),
        Fact::new("--run", run, 1),
        Fact::new("note", limits, 2),
    ]
}

/// A line for each finding that fits in `area`, and the index of the first.
pub fn findings(state: &State, scene: &Scene, side: Side, area: Rect) -> (usize, Vec<Words>) {
    let count = usize::from(area.height);
    let (theme, spots) = (state.theme, state.listed_spots(scene, side));
    // A repeat selects the finding that it repeats.
    let selected = state.spot.filter(|(on, _)| *on == side).and_then(|(_, chosen)| {
        let kind = state.spots(scene, side).get(chosen)?.kind;
        spots.iter().rposition(|&(index, spot)| index <= chosen && spot.kind == kind)
    });
    let first = selected
        .or(spots.iter().position(|(_, spot)| spot.leads))
        .map_or(0, |index| (index + 1).saturating_sub(count));
    let shown = || spots.iter().map(|&(_, spot)| spot).enumerate().skip(first).take(count);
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
            match (area.width >= 44, spot.leads && state.headline_says(message)) {
                (false, _) => "".into(),
                (_, true) => Styled::new(" as the headline says", theme.faint()),
                _ => format!(" {message}").into(),
            },
        ]
    });
    (first, lines.collect())
}
