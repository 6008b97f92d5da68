//! Styles by meaning. Only the terminal's own sixteen colours are used, so light themes work.

use ratatui::style::{Color, Modifier, Style};

use crate::report::Severity;
use crate::source::Side;

#[derive(Clone, Copy, Debug)]
pub struct Theme {
    pub colour: bool,
}

impl Theme {
    fn ink(self, colour: Color) -> Style {
        if self.colour { Style::new().fg(colour) } else { Style::new() }
    }

    /// A block of colour; without colour, an underline, since reverse video is the cursor's.
    fn block(self, colour: Color) -> Style {
        if self.colour { self.ink(colour).reversed() } else { Style::new().bold().underlined() }
    }

    pub fn strong(self) -> Style {
        Style::new().bold()
    }

    /// Borders, labels, whitespace and the prose around a payload.
    pub fn faint(self) -> Style {
        if self.colour { self.ink(Color::DarkGray) } else { Style::new().dim() }
    }

    pub fn accent(self) -> Style {
        self.ink(Color::LightBlue)
    }

    pub fn good(self) -> Style {
        self.ink(Color::Green)
    }

    pub fn warn(self) -> Style {
        self.ink(Color::Yellow)
    }

    pub fn bad(self) -> Style {
        self.ink(Color::Red)
    }

    pub fn severity(self, severity: Severity) -> Style {
        match severity {
            Severity::Fine => self.good(),
            Severity::Wary => self.warn(),
            Severity::Broken => self.bad(),
        }
    }

    /// Fences, and the glyphs that stand for invisible or invalid bytes.
    pub fn special(self) -> Style {
        self.ink(Color::Magenta)
    }

    /// Syntax keeps clear of the colours of differences and culprits.
    pub fn key(self) -> Style {
        self.accent()
    }

    pub fn string(self) -> Style {
        self.ink(Color::Green)
    }

    /// Numbers, `true`, `false` and `null`.
    pub fn literal(self) -> Style {
        self.ink(Color::Magenta)
    }

    pub fn escape(self) -> Style {
        self.faint()
    }

    /// A string from where it goes wrong, or all of one that never closes.
    pub fn runaway(self) -> Style {
        self.warn().italic()
    }

    /// The label of a fold.
    pub fn folded(self) -> Style {
        self.faint().italic()
    }

    fn side_colour(side: Side) -> Color {
        [Color::Yellow, Color::Cyan][side.index()]
    }

    pub fn side(self, side: Side) -> Style {
        self.ink(Self::side_colour(side))
    }

    pub fn difference(self, side: Side) -> Style {
        self.block(Self::side_colour(side))
    }

    /// For differences so long that a block of colour would be unreadable.
    pub fn long_difference(self, side: Side) -> Style {
        if self.colour { self.side(side).bold() } else { self.difference(side) }
    }

    pub fn culprit(self) -> Style {
        self.block(Color::Red).bold()
    }

    /// A later case of a fault, which must not outshine the first.
    pub fn repeat(self) -> Style {
        self.bad().bold().underlined()
    }

    pub fn doubt(self) -> Style {
        self.block(Color::Yellow)
    }

    pub fn found(self) -> Style {
        self.block(Color::Green)
    }

    /// What an extractor took of the payload.
    pub fn taken(self) -> Style {
        if self.colour { self.good() } else { self.strong() }
    }

    /// What an extractor took beyond the payload, or left of it.
    pub fn mistaken(self) -> Style {
        if self.colour { self.bad() } else { Style::new().underlined() }
    }

    pub fn selected(self) -> Style {
        self.accent().reversed().bold()
    }

    /// The cursor, on a cell that has the style `under`.
    pub fn cursor(self, under: Style) -> Style {
        let is_block = under.add_modifier.contains(Modifier::REVERSED);
        let cursor = Style::new().reversed().bold();
        if is_block { cursor.underlined() } else { cursor }
    }
}
