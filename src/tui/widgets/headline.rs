//! The answer that leads every screen, and the sign of work in progress.

use std::time::{SystemTime, UNIX_EPOCH};

use super::words::{self, Styled, Words};
use crate::report::Answer;
use crate::tui::Theme;

pub fn spinner() -> char {
    let tick = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() / 120);
    ['◐', '◓', '◑', '◒'][(tick % 4) as usize]
}

/// The sentence after `caveat`, then the next move, in at most `most` lines; and under those any limits.
pub fn lines(theme: Theme, caveat: &str, answer: Answer, width: usize, most: usize) -> Vec<Words> {
    let Answer { severity, sentence, chain, next, limits } = answer;
    let glyph = Styled::new(format!("{} ", severity.glyph()), theme.severity(severity).bold());
    let mut sentence = vec![Styled::new(caveat, theme.warn()), Styled::new(sentence, theme.strong())];
    if let Some((chain, is_proven)) = chain {
        let (proof, style) =
            if is_proven { ("✓ proven", theme.good()) } else { ("≈ in part", theme.warn()) };
        let chain = Styled::new(format!(" {chain} "), theme.accent().bold());
        sentence.extend([chain, Styled::new(proof, style.bold()).unbroken()]);
    }
    let mut lines = words::labelled(glyph, &sentence, width, most.saturating_sub(1).max(most.min(2)));
    let (label, room) = (Styled::new("Next: ", theme.accent()), most.saturating_sub(lines.len()));
    lines.extend(words::labelled(label, next.map(Styled::raw).as_slice(), width, room));
    for limit in limits.iter() {
        let label = Styled::new("Limit: ", theme.warn());
        lines.extend(words::labelled(label, &[Styled::raw(format!("{}.", limit.words()))], width, 2));
    }
    lines
}
