//! The brackets, commas and strings of a text that may be broken anywhere.
//!
//! It only suggests what to cut, and every cut is tried, so a wrong guess costs a trial and no more.

use std::ops::Range;

use super::draft::Draft;

/// An object or an array, in indexes of tokens.
pub struct Group {
    pub depth: usize,
    pub parent: Option<usize>,
    /// Its opening bracket, its commas, and its closing bracket or else the end of the text.
    pub marks: Vec<usize>,
}

impl Group {
    pub fn span(&self) -> Range<usize> {
        self.marks[0]..self.marks[self.marks.len() - 1] + 1
    }

    pub fn inside(&self) -> Range<usize> {
        self.span().start + 1..self.span().end - 1
    }

    /// Every member but the last, with the comma after it.
    pub fn leading_members(&self) -> impl Iterator<Item = Range<usize>> {
        self.marks[..self.marks.len() - 1].windows(2).map(|pair| pair[0] + 1..pair[1] + 1)
    }

    /// Every member but the first, with the comma before it.
    pub fn trailing_members(&self) -> impl Iterator<Item = Range<usize>> {
        self.marks[1..].windows(2).map(|pair| pair[0]..pair[1])
    }
}

#[derive(Default)]
pub struct CutCandidates {
    pub groups: Vec<Group>,
    /// What stands between the quotes.
    pub strings: Vec<Range<usize>>,
    pub lines: Vec<Range<usize>>,
}

impl CutCandidates {
    pub fn of(draft: &Draft, text: usize) -> Self {
        let own = || draft.tokens.iter().enumerate().filter(|(_, token)| token.is_in(text));
        let (Some((mut line, _)), Some((last, _))) = (own().next(), own().next_back()) else {
            return Self::default();
        };
        let (mut found, mut marks) = (Self::default(), Vec::new());
        for (index, &token) in own() {
            let first = draft.spelling(token)[0];
            if first == b'\n' || index == last {
                found.lines.push(std::mem::replace(&mut line, index + 1)..index + 1);
            }
            marks.extend((!first.is_ascii_whitespace()).then_some((index, first)));
        }
        let (mut open, mut string): (Vec<usize>, _) = (Vec::new(), None);
        for (at, &(index, mark)) in marks.iter().enumerate() {
            // A quote that stands where no string can start or end is a stray one.
            let is_among = |at: usize, set: &[u8]| marks.get(at).is_none_or(|(_, mark)| set.contains(mark));
            match (mark, string, open.last().copied()) {
                (b'"', Some(start), _) if is_among(at + 1, b",:]}") => {
                    found.strings.push(start..index);
                    string = None;
                }
                (_, Some(_), _) => {}
                (b'"', ..) if is_among(at.wrapping_sub(1), b",:[{") => string = Some(index + 1),
                (b'{' | b'[', _, parent) => {
                    found.groups.push(Group { depth: open.len(), parent, marks: vec![index] });
                    open.push(found.groups.len() - 1);
                }
                (b',' | b']' | b'}', _, Some(group)) => {
                    found.groups[group].marks.push(index);
                    open.pop_if(|_| mark != b',');
                }
                _ => {}
            }
        }
        open.into_iter().for_each(|group| found.groups[group].marks.push(last + 1));
        found.strings.extend(string.map(|start| start..last + 1));
        found
    }
}
