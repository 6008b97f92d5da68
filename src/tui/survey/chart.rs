//! Shapes over time as stacked bars, with the rejections under them on a scale of their own.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};

use crate::shape::Shape;
use crate::source::grouped;
use crate::survey::{Counts, Period, Tally, timestamp};
use crate::tui::Theme;

const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
/// From the bottom up. The shapes that bring trouble lie on the axis, where their trend is easiest to see.
pub const STACK: [Shape; 7] = [
    Shape::Empty,
    Shape::NoJson,
    Shape::UnclosedFence,
    Shape::BareInProse,
    Shape::Raw,
    Shape::Fenced,
    Shape::FencedInProse,
];

/// A shape's glyph and style. Without colour, the glyph alone tells the shapes apart.
pub fn swatch(shape: Shape, theme: Theme) -> (&'static str, Style) {
    let (glyph, colour) = match shape {
        Shape::Raw => ("▓", Color::Green),
        Shape::Fenced => ("▒", Color::Cyan),
        Shape::FencedInProse => ("░", Color::Blue),
        Shape::BareInProse => ("█", Color::Yellow),
        Shape::UnclosedFence => ("▚", Color::Magenta),
        Shape::NoJson => ("#", Color::Red),
        Shape::Empty => ("·", Color::DarkGray),
    };
    if theme.colour { ("█", Style::new().fg(colour)) } else { (glyph, Style::new()) }
}

/// How time is cut into bars.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub period: Period,
    first: i64,
    /// More than one if the periods outnumber the columns.
    periods_a_bar: i64,
    bars: usize,
}

impl Scale {
    /// By `period`, or else by the one that suits the extent and fits the columns.
    pub fn fit((earliest, latest): (i64, i64), period: Option<Period>, columns: usize) -> Self {
        let count = |period: Period| (period.start(latest) - period.start(earliest)) / period.seconds() + 1;
        let columns = columns.max(1) as i64;
        let period = period.unwrap_or(match count(Period::Day) {
            ..=3 if count(Period::Hour) <= columns => Period::Hour,
            days if days <= columns => Period::Day,
            _ => Period::Week,
        });
        let periods_a_bar = (count(period) + columns - 1) / columns;
        let bars = ((count(period) + periods_a_bar - 1) / periods_a_bar) as usize;
        Self { period, first: period.start(earliest), periods_a_bar, bars }
    }

    pub fn bar(self, second: i64) -> i64 {
        (second - self.first).div_euclid(self.period.seconds() * self.periods_a_bar)
    }

    fn start(self, bar: usize) -> i64 {
        self.first + bar as i64 * self.period.seconds() * self.periods_a_bar
    }

    pub fn title(self) -> String {
        match self.periods_a_bar {
            1 => format!("by {}, UTC", self.period.name()),
            count => format!("by {} {}s, UTC", grouped(count as usize), self.period.name()),
        }
    }

    fn label(self, bar: usize) -> String {
        let is_long = self.start(self.bars) - self.first > 300 * Period::Day.seconds();
        let format = match self.period {
            _ if is_long => "%b %Y",
            Period::Hour => "%-d %b %Hh",
            _ => "%-d %b",
        };
        timestamp(self.start(bar)).strftime(format).to_string()
    }
}

/// Fewer records than this, or fewer periods, show no trend.
pub const TREND_RECORDS: usize = 20;
const TREND_PERIODS: usize = 3;

/// There are enough records, over enough time, and they are not all alike.
pub fn has_trend(tally: &Tally, period: Period) -> bool {
    let all = &tally.all;
    (all.shapes.len() > 1 || (all.rejected > 0 && all.accepted > 0))
        && all.total - tally.undated >= TREND_RECORDS
        && tally.periods(period).len() >= TREND_PERIODS
}

/// The most columns that the bars' counts may take on the left.
pub fn widest_gutter(tally: &Tally) -> u16 {
    grouped(tally.all.total).len() as u16 + 3
}

/// Draws into `area`, which has at least four rows. The bar of `selected`, a time, is pointed at.
pub fn draw(
    buffer: &mut Buffer,
    area: Rect,
    tally: &Tally,
    scale: Scale,
    selected: Option<i64>,
    theme: Theme,
) {
    let mut bars = vec![Counts::default(); scale.bars];
    for (start, counts) in tally.periods(scale.period) {
        if let Some(bar) = usize::try_from(scale.bar(start)).ok().and_then(|bar| bars.get_mut(bar)) {
            bar.merge(&counts);
        }
    }
    let highest = bars.iter().map(|bar| bar.total).max().unwrap_or(0).max(1);
    let worst = bars.iter().map(|bar| bar.rejected).max().unwrap_or(0).max(1);
    let gutter = grouped(highest).len().max(grouped(worst).len() + 2) as u16 + 1;
    let (left, width) = (area.x + gutter, area.width - gutter);
    let pitch = ((width + 1) / bars.len() as u16).clamp(1, 12);
    let thickness = pitch - u16::from(pitch > 1);
    let low_rows = if tally.all.rejected == 0 { 0 } else { (area.height / 4).max(1) };
    let rows = area.height - 1 - low_rows;
    let mut scale_label = |y: u16, text: String, style: Style| {
        buffer.set_string(area.x, y, format!("{text:>0$}", usize::from(gutter) - 1), style);
    };
    scale_label(area.y, grouped(highest), theme.faint());
    if low_rows > 0 {
        scale_label(area.y + rows, format!("✗ {}", grouped(worst)), theme.bad());
    }
    let selected = selected.and_then(|second| usize::try_from(scale.bar(second)).ok());
    let axis = area.bottom() - 1;
    for (index, counts) in bars.iter().enumerate() {
        let x = left + index as u16 * pitch;
        let mut paint = |y: u16, (glyph, style): (&str, Style)| {
            buffer.set_string(x, y, glyph.repeat(thickness.into()), style)
        };
        let layers = layers(counts, highest, rows.into());
        for (row, cell) in layers.chunks(8).enumerate() {
            paint(area.y + rows - 1 - row as u16, stacked_cell(cell, theme));
        }
        // A gap parts the tallest of these bars from those above.
        let height = (counts.rejected * (usize::from(low_rows) * 8).saturating_sub(2)).div_ceil(worst);
        for row in 0..low_rows {
            paint(axis - 1 - row, (EIGHTHS[height.saturating_sub(usize::from(row) * 8).min(8)], theme.bad()));
        }
    }
    draw_axis(buffer, Rect::new(left, axis, width, 1), scale, pitch, selected, theme);
}

/// A bar's shape at each eighth of a row, from the bottom. No shape that occurs is rounded away.
fn layers(counts: &Counts, highest: usize, rows: usize) -> Vec<Shape> {
    let (mut layers, mut below) = (Vec::new(), 0);
    for shape in STACK {
        let Some(count) = counts.shapes.get(&shape) else { continue };
        below += count;
        layers.resize(((below * rows * 16 + highest) / (2 * highest)).max(layers.len() + 1), shape);
    }
    layers.truncate(rows * 8);
    layers
}

/// One cell of a bar. It can show two colours: the lower shape as a block, and the upper behind it.
fn stacked_cell(eighths: &[Shape], theme: Theme) -> (&'static str, Style) {
    let count = |shape: Shape| eighths.iter().filter(|&&found| found == shape).count();
    let commonest = eighths.iter().copied().rev().max_by_key(|&shape| count(shape)).unwrap_or(Shape::Raw);
    let (glyph, style) = swatch(commonest, theme);
    let (lower, upper) = (eighths[0], eighths[eighths.len() - 1]);
    match swatch(upper, theme).1.fg {
        None => (glyph, style),
        Some(_) if eighths.len() < 8 => (EIGHTHS[eighths.len()], style),
        Some(_) if lower == upper => (glyph, style),
        Some(highest) => {
            // Of three shapes in one cell, the lowest and the commonest are kept.
            let behind = style.fg.filter(|_| commonest != lower).unwrap_or(highest);
            (EIGHTHS[count(lower)], swatch(lower, theme).1.bg(behind))
        }
    }
}

/// Dates under the bars, as many as fit, and the selected bar's before all others.
fn draw_axis(
    buffer: &mut Buffer,
    area: Rect,
    scale: Scale,
    pitch: u16,
    selected: Option<usize>,
    theme: Theme,
) {
    let place = |bar: usize, text: &str| {
        let width = text.chars().count() as u16;
        Rect::new(area.x + bar as u16 * pitch, area.y, width, 1)
    };
    let mut taken = Rect::default();
    if let Some(bar) = selected.filter(|&bar| bar < scale.bars) {
        let mut text = format!("▲{}", scale.label(bar));
        taken = place(bar, &text);
        if taken.right() > area.right() {
            text = format!("{}▲", scale.label(bar));
            taken.x = (taken.x + 1).saturating_sub(taken.width);
        }
        buffer.set_string(taken.x, area.y, text, theme.strong());
    }
    let step = (scale.label(0).len() + 4).div_ceil(pitch.into());
    for bar in (0..scale.bars).step_by(step) {
        let text = scale.label(bar);
        let spot = place(bar, &text);
        if spot.right() <= area.right() && (spot.right() < taken.x || spot.x > taken.right()) {
            buffer.set_string(spot.x, area.y, text, theme.faint());
        }
    }
}
