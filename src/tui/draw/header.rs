//! The tabs, and the answer that stands above every one of them.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::explain::Explanation;
use crate::report::Answer;
use crate::source::{Printable, Side, counted};
use crate::tui::Theme;
use crate::tui::inspector::{Scene, State, Tab};
use crate::tui::widgets::headline::{self, spinner};
use crate::tui::widgets::pane::{indented, rows, take_top};
use crate::tui::widgets::words::{self, Styled, Words};

/// Where advice names the command, the screen names its key.
const REPAIR_BY_KEY: [(&str, &str); 2] =
    [("Run `fencescope repair`", "Press R"), ("`fencescope repair`", "R (repair)")];

pub fn tabs(buffer: &mut Buffer, area: Rect, state: &mut State) {
    let (theme, is_narrow) = (state.theme, usize::from(area.width) < 10 * state.tabs().len() + 2);
    let mut line = Vec::new();
    for &tab in state.tabs() {
        let (start, is_shown) = (words::width(&line), tab == state.tab);
        let name = if is_narrow && !is_shown { String::new() } else { format!("{tab:?} ") };
        let styles = if is_shown { [theme.selected(); 2] } else { [theme.accent(), Default::default()] };
        line.extend([Styled::new(format!(" {} ", tab as usize), styles[0]), Styled::new(name, styles[1])]);
        let cells = Rect { x: area.x + rows(start), width: rows(words::width(&line) - start), ..area };
        state.geometry.tabs.push((cells, tab));
    }
    let right = match state.waiting_for() {
        Some(work) => Styled::new(format!("{} {work} ", spinner()), theme.warn()),
        None => Styled::new("fencescope ", theme.faint()),
    };
    words::put_apart(buffer, area, line, vec![right], usize::MAX);
}

fn answer_lines(state: &State, width: usize, most: usize) -> Vec<Words> {
    let theme = state.theme;
    let Some((about, answer)) = state.headline() else {
        return vec![
            vec![Styled::new(
                format!("{} {}…", spinner(), state.waiting_for().unwrap_or("working")),
                theme.warn(),
            )],
            Vec::new(),
        ];
    };
    let with_keys = |next: Printable| match state.can_mend() {
        true => REPAIR_BY_KEY
            .iter()
            .fold(next.to_string(), |next, (command, key)| next.replace(command, key))
            .into(),
        false => next,
    };
    let next = state.files().review_error.clone().map(Into::into).or(answer.next.map(with_keys));
    headline::lines(theme, &about, Answer { next, ..answer }, width, most)
}

pub fn answer_alone(buffer: &mut Buffer, area: Rect, state: &State) {
    words::put_lines(buffer, area, answer_lines(state, area.width.into(), usize::from(area.height) + 1));
}

fn step_lines(theme: Theme, explanation: &Explanation, count: usize, width: usize) -> Vec<Words> {
    let Some(step) = explanation.steps.get(count - 1) else { return Vec::new() };
    let mut chain = vec![Styled::new(
        format!("Step {count} of {}: {}", explanation.steps.len(), explanation.from),
        theme.strong(),
    )];
    for (index, step) in explanation.steps.iter().enumerate() {
        let style = match (index + 1).cmp(&count) {
            std::cmp::Ordering::Less => theme.accent(),
            std::cmp::Ordering::Equal => theme.selected(),
            std::cmp::Ordering::Greater => theme.faint(),
        };
        chain.extend([Styled::raw(" → "), Styled::new(step.name(), style)]);
    }
    let mut lines = words::wrap(&chain, width, 2);
    let lossy = Styled::new(if step.is_lossy() { "Lossy. " } else { "" }, theme.bad().bold());
    lines.extend(words::labelled(
        Styled::new("Cause: ", theme.accent()),
        &[lossy, Styled::raw(step.cause())],
        width,
        1,
    ));
    let shell =
        step.shell().map_or_else(|| Styled::new("no shell line does just this", theme.faint()), Styled::raw);
    lines.extend(words::labelled(Styled::new("Shell: ", theme.accent()), &[shell], width, 2));
    lines
}

/// What the differences add up to, or the review's counts.
fn tally(state: &State, scene: &Scene) -> Option<Words> {
    let theme = state.theme;
    scene.comparison()?;
    let explanation = state.base.explained().and_then(|pair| pair.comparison.explanation().ok().flatten());
    let (label, text) =
        match (scene.repair().filter(|_| state.is_reviewing()), scene.diff_summary(), &state.stepped) {
            (Some(repair), ..) => {
                let truth = repair
                    .review
                    .right_guesses()
                    .map(|(right, all)| format!("; right by the truth: {right} of {all} made up"));
                let is_decided = state.review_rows(scene).is_some_and(|rows| !rows.decisions.is_empty());
                (
                    if is_decided { "Before your decisions: " } else { "Review: " },
                    format!(
                        "{}; {}{}",
                        repair.review.verdict,
                        repair.review.summary(),
                        truth.unwrap_or_default()
                    ),
                )
            }
            (_, None, _) => ("Bytes: ", "comparing…".into()),
            (_, Some(_), Some(_)) if scene.raw_alignment().diff().is_some_and(|diff| diff.is_empty()) => {
                let bytes = counted(scene.analysis(Side::A).file.raw().len(), "byte");
                return Some(vec![
                    Styled::new("Left: ", theme.accent()),
                    Styled::new(format!("✓ nothing; all {bytes} are equal"), theme.good().bold()),
                ]);
            }
            (_, Some(summary), Some((count, _))) => (
                if explanation.is_some_and(|found| found.steps.len() == *count) {
                    "Residue: "
                } else {
                    "Left: "
                },
                summary.into(),
            ),
            (_, Some(summary), None) => ("Bytes: ", summary.into()),
        };
    Some(vec![Styled::new(label, theme.accent()), Styled::raw(text)])
}

/// Takes as many rows of `area` as the answer needs and the terminal can spare.
pub fn answer(buffer: &mut Buffer, area: &mut Rect, state: &State, scene: &Scene) {
    let width = usize::from(indented(*area).width);
    // Enough at 80×24 that the next move is read to its end.
    let most = usize::from(area.height / if area.height >= 20 { 3 } else { 4 }).clamp(2, 8);
    let explanation = state.base.explained().and_then(|pair| pair.comparison.explanation().ok().flatten());
    let mut lines = match state.stepped.as_ref().zip(explanation) {
        Some(((count, _), explanation)) => step_lines(state.theme, explanation, *count, width),
        None => answer_lines(state, width, most),
    };
    lines.truncate(if state.stepped.is_some() { most } else { usize::from(area.height / 2).max(most) });
    let has_room = area.height >= 14 && state.tab != Tab::Turns;
    if has_room && (state.tab != Tab::Parsers || state.stepped.is_some()) {
        lines.extend(
            tally(state, scene)
                .into_iter()
                .flat_map(|tally| words::wrap(&tally, width, if area.height > 26 { 2 } else { 1 })),
        );
    }
    // A cut file and its completion are the same bytes whichever came first; other proven chains have a direction.
    let may_be_repair = !state.turns.entries.opens_on_tab()
        && explanation
            .is_none_or(|found| !found.verified || found.steps.iter().any(|step| step.name() == "truncate"));
    if let Some(repair) = scene
        .repair()
        .filter(|_| may_be_repair && !state.is_reviewing() && state.stepped.is_none() && has_room)
    {
        let offer = format!(
            "if {} is a repair of {}, it is {}. Press v to review it.",
            repair.original.other(),
            repair.original,
            repair.review.verdict
        );
        lines.extend(words::labelled(
            Styled::new("Or: ", state.theme.accent()),
            &[Styled::new(offer, state.theme.warn())],
            width,
            1,
        ));
    }
    words::put_lines(buffer, indented(take_top(area, rows(lines.len()))), lines);
}
