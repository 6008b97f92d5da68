//! Entry points for the fuzz targets in `tests/fuzz`. Each panics if a promise is broken.

#![allow(clippy::expect_used, reason = "a panic is how a fuzz target reports")]

mod files;
mod texts;

pub use files::{errors, recordings, report, share, transcripts, wrappers};
pub use texts::{fences, markup, repair, scanner, shell};

use crate::finding::Edit;
use crate::source::Span;

/// Parts an input into two files, for the targets that take a pair.
const DIVIDER: &str = "\n====\n";

#[track_caller]
fn assert_inside(span: Span, text: &[u8]) {
    assert!(span.start <= span.end && span.end <= text.len(), "{span} is outside {} bytes", text.len());
}

#[track_caller]
fn assert_edits_inside(edits: &[Edit], text: &[u8]) {
    for edit in edits {
        assert_inside(edit.span, text);
    }
}

/// No control character and no bidirectional override or isolate.
#[track_caller]
fn assert_printable(line: &str) {
    let is_obeyed =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    assert!(!line.contains(is_obeyed), "unsafe to print: {line:?}");
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keeps the targets in step with the code.
    #[test]
    fn the_seeds_pass_their_targets() {
        type Targets<'t> = &'t [fn(&[u8])];
        let general: Targets = &[scanner, fences, wrappers, repair, shell, report];
        let seeds: [(&str, Targets); 8] = [
            ("cases/single/*", general),
            ("cases/repairs/*", general),
            ("fuzz/seeds/*/*", general),
            ("cases/single/*", &[share]),
            ("cases/transcripts/[r-z]*", &[transcripts]),
            ("cases/errors/*.txt", &[errors]),
            ("cases/tool-calls/*.txt", &[markup]),
            ("traffic/*.jsonl", &[recordings]),
        ];
        for (pattern, targets) in seeds {
            let paths = Vec::from_iter(glob::glob(&format!("tests/{pattern}")).unwrap().flatten());
            assert!(!paths.is_empty(), "{pattern}");
            for path in paths {
                println!("{}", path.display());
                let bytes = std::fs::read(path).unwrap();
                targets.iter().for_each(|target| target(&bytes));
            }
        }
        for first in glob::glob("tests/cases/pairs/*.a.txt").unwrap().flatten() {
            let second = first.to_string_lossy().replace(".a.", ".b.");
            let pair =
                [std::fs::read(&first).unwrap(), DIVIDER.into(), std::fs::read(second).unwrap()].concat();
            println!("{}", first.display());
            [report, repair, transcripts].iter().for_each(|target| target(&pair));
        }
    }
}
