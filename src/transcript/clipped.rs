//! Records that all end at one length, which no model would do: the logger clipped them.

use super::{Ending, Part, Role};
use crate::finding::{Finding, Kind};
use crate::source::{Span, grouped};

pub fn mark_clipped(parts: &mut [Part]) {
    let is_stored = |part: &Part| {
        matches!(part.role, Role::Quoted | Role::Text) && !part.speaker.prompts() && part.record.is_some()
    };
    let is_cut = |part: &Part| {
        let count =
            |bytes: &[u8; 2]| bytes.iter().map(|&byte| bytecount::count(part.text(), byte)).sum::<usize>();
        part.ending == Ending::Unknown && count(b"{[") > count(b"}]")
    };
    for (unit, length) in [("characters", bytecount::num_chars as fn(&[u8]) -> usize), ("bytes", <[u8]>::len)]
    {
        let lengths = || {
            parts
                .iter()
                .enumerate()
                .filter(|(_, part)| is_stored(part) && part.ending == Ending::Unknown)
                .map(|(index, part)| (index, length(part.text())))
        };
        let longest = lengths().map(|(_, length)| length).max().unwrap_or(0);
        let cut: Vec<usize> = lengths()
            .filter(|&(index, length)| length == longest && is_cut(&parts[index]))
            .map(|(index, _)| index)
            .collect();
        // Two may be chance, unless the length is one that a person would choose. The same reply again is no sign.
        let enough = if longest % 50 == 0 || longest.is_power_of_two() { 2 } else { 3 };
        if longest < 32
            || cut.len() < enough
            || cut.iter().all(|&index| parts[index].text() == parts[cut[0]].text())
        {
            continue;
        }
        let message = format!(
            "{} stored replies end at exactly {} {unit} and none is longer, so the logger clipped them",
            grouped(cut.len()),
            grouped(longest)
        );
        let next = format!(
            "Store the whole reply: these end at exactly {} {unit}. Whatever fault one had is lost with the rest.",
            grouped(longest)
        );
        for &index in &cut {
            let finding = Finding::new(Kind::Truncated, Span::at(parts[index].view.len()), &message);
            parts[index].faults.push(finding.with_next(&next));
        }
        return;
    }
}
