//! The whitespace between tokens, as read off a text that later steps may have damaged.

use bstr::ByteSlice;

use crate::json::Quotes;

const LONGEST_INDENT: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spacing {
    /// `None` keeps everything on one line.
    pub indent: Option<String>,
    pub comma: String,
    pub colon: String,
}

impl Spacing {
    pub fn new(indent: Option<&str>, comma: &str, colon: &str) -> Self {
        Self { indent: indent.map(str::to_owned), comma: comma.into(), colon: colon.into() }
    }

    pub fn is_minified(&self) -> bool {
        self.indent.is_none() && self.comma == "," && self.colon == ":"
    }

    /// The spacings that `text` may have been written with, the likeliest first.
    pub fn of(text: &[u8]) -> Vec<Self> {
        let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
        let blanks = |at: usize| text[at..].iter().take(LONGEST_INDENT).take_while(is_blank).count();
        let separator = |mark: u8| {
            let mut quotes = Quotes::new(text);
            let at = memchr::memchr_iter(mark, text).find(|&at| !quotes.is_inside(at))?;
            let before = text[..at].iter().rev().take(1).take_while(is_blank).count();
            Some(text[at - before..at + 1 + blanks(at + 1)].to_str_lossy().into_owned())
        };
        let (comma, colon) = (separator(b','), separator(b':'));
        let is_spaced = colon.as_ref().or(comma.as_ref()).is_some_and(|mark| mark.len() > 1);
        let (usual_comma, usual_colon) = if is_spaced { (", ", ": ") } else { (",", ":") };
        let mut found = Vec::new();
        // A mask may stand for the bracket.
        let opener = text.iter().take_while(|&&byte| byte == b'*').count().saturating_sub(1);
        let second_line = text.trim_ascii_end().find_byte(b'\n').map(|at| at + 1);
        let opens_alone = |at: &usize| text[..*at].trim_ascii().len() <= 3 || blanks(*at) > 0;
        if let Some(start) = second_line.filter(opens_alone) {
            let indent = text[start..start + blanks(start)].to_str_lossy();
            let comma = if text.contains_str(", \n") { ", " } else { "," };
            found.push(Self::new(Some(&indent), comma, colon.as_deref().unwrap_or(": ")));
        } else if let [b'{' | b'[' | b'*', b' ' | b'\t' | b'\r', ..] = text[opener..] {
            // Its lines were joined.
            let indent = text[opener + 1..=opener + blanks(opener + 1)].to_str_lossy();
            found.push(Self::new(
                Some(if indent.len() > 1 || indent == "\t" { &indent } else { "  " }),
                ",",
                ": ",
            ));
        }
        if second_line.is_none_or(|start| text[..start].trim_ascii().len() > 3) {
            found.push(Self::new(
                None,
                comma.as_deref().unwrap_or(usual_comma),
                colon.as_deref().unwrap_or(usual_colon),
            ));
            // The first comma may be a decimal one, or stand in a string that lost its quotes.
            found.push(Self::new(None, usual_comma, usual_colon));
            found.dedup();
        }
        found
    }
}
