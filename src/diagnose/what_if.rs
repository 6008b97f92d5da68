//! Applies each candidate fix to a copy, and runs the same consumer on the copy.

use bytes::Bytes;

use super::Evidence;
use crate::consumer::{ConsumerInput, Outcome, Payload};
use crate::finding::{self, Category, Edit, Finding, Kind};
use crate::source::{BOM, Span, View, counted};

/// The edited copies of one transcript come to at most this many bytes.
const MAX_COPIED: usize = 32 << 20;

const REENCODE: &str = "reencode-utf-8";

/// One experiment. The first of a list applies no fix.
#[derive(Clone, Debug)]
pub struct WhatIf {
    pub fixes: Vec<&'static str>,
    /// In offsets of the decoded text, in order and without overlaps.
    pub edits: Vec<Edit>,
    /// The edited copy, which is what the consumer was run on.
    pub copy: Bytes,
    /// In offsets of `copy`.
    pub outcome: Outcome,
    /// The payload of `copy`, in its offsets.
    pub payload: Option<Span>,
    /// What the extractor took, carried back to offsets of the unedited decoded text.
    pub extracted: Option<Span>,
    /// In how many ways what the consumer returns breaks the contracts; `None` if that was not checked.
    pub breaches: Option<usize>,
}

impl WhatIf {
    pub fn label(&self) -> String {
        if self.fixes.is_empty() { "no fix".into() } else { self.fixes.join(" + ") }
    }

    pub fn passes(&self) -> bool {
        self.outcome.accepted && self.breaches.is_none_or(|count| count == 0)
    }

    /// What follows "accepted", if anything does. Safe to print.
    pub fn remark(&self) -> String {
        match (&self.outcome.returned, self.breaches) {
            (Some(returned), _) => format!(", but returns {returned}"),
            (_, Some(0)) => ", and the contract holds".into(),
            (_, Some(count)) => format!(", but breaks the contract in {}", counted(count, "way")),
            _ => String::new(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct WhatIfs {
    /// No fix, then each fix alone, then all together. Empty if there is nothing to mend.
    pub rows: Vec<WhatIf>,
    /// Says which rows were left out for the transcript's size.
    pub limit: Option<String>,
}

/// A named set of edits to the decoded text.
type Fix = (&'static str, Vec<Edit>);

impl Evidence<'_> {
    /// `misfits` explain a broken contract, and their fixes are tried too.
    pub fn what_ifs(self, outcome: &Outcome, misfits: &[Finding]) -> WhatIfs {
        self.what_ifs_within(outcome, misfits, MAX_COPIED)
    }

    fn what_ifs_within(self, outcome: &Outcome, misfits: &[Finding], max_copied: usize) -> WhatIfs {
        if outcome.accepted && misfits.is_empty() {
            return WhatIfs::default();
        }
        let fixes = self.fixes(outcome, misfits);
        // In another encoding every fix implies the re-encoding, so a lone other fix is already all of them.
        let alone = if self.is_recoded() && fixes.len() == 2 { 1 } else { fixes.len() };
        let mut trials: Vec<&[Fix]> = fixes.chunks(1).take(alone).collect();
        trials.extend((fixes.len() > 1).then_some(&fixes[..]));
        // The last trial, with every fix, is the one most worth running.
        let skipped = trials.len().saturating_sub(max_copied / self.text().len().max(1));
        let limit = (skipped > 0).then(|| {
            let most = max_copied >> 20;
            format!(
                "{skipped} of {} what-ifs not run: the edited copies are limited to {most} MiB in all",
                trials.len()
            )
        });
        let as_it_is = WhatIf {
            fixes: Vec::new(),
            edits: Vec::new(),
            copy: self.seen.bytes().clone(),
            outcome: outcome.clone(),
            payload: self
                .layout
                .payload()
                .map(|payload| self.seen.span_of_raw(self.decoded.view.to_raw(payload.span))),
            extracted: outcome.span.map(|span| self.in_text(span)),
            breaches: None,
        };
        let tried = trials[skipped..].iter().map(|fixes| self.try_fixes(fixes, outcome));
        WhatIfs { rows: [as_it_is].into_iter().chain(tried).collect(), limit }
    }

    /// The fixes that bear on what this consumer was given.
    fn fixes(self, outcome: &Outcome, misfits: &[Finding]) -> Vec<Fix> {
        // Without a payload, any fix would have to make one up.
        let decodes = |found: &Finding| matches!(found.kind, Kind::ToolCallMarkup | Kind::TokenArtefact);
        let hidden = self.findings.iter().find(|found| decodes(found)).map(|found| found.span);
        let Some(payload) = self.layout.payload().map(|payload| payload.span).or(hidden) else {
            return Vec::new();
        };
        let taken = outcome.span.map(|span| self.in_text(span));
        let cause = self.cause(outcome).map(|index| &self.findings[index]);
        let is_greedy = outcome.consumer.may_take_braces()
            && self.findings.iter().any(|found| found.kind == Kind::StrayBrace);
        let bears = |found: &&Finding| match (found.kind, found.kind.category()) {
            _ if outcome.accepted => false,
            _ if decodes(found) => true,
            (_, Category::Suspect) => false,
            (Kind::StrayBrace, _) => is_greedy,
            // The braces are the smaller fix.
            (Kind::ProseBefore | Kind::ProseAfter, _) if is_greedy => false,
            (Kind::FenceInString, _) => outcome.consumer.looks_for_fence() && cause == Some(found),
            // Taking the fence off is no fix for a consumer that needs one.
            (Kind::MarkdownFence, _) if outcome.consumer.extracts() => cause == Some(found),
            _ if cause == Some(found) || payload.contains(found.span.start) => true,
            _ => taken.is_some_and(|taken| taken.overlaps(found.span)),
        };
        let mut fixes: Vec<Fix> = Vec::new();
        fixes.extend(self.is_recoded().then(|| (REENCODE, Vec::new())));
        // The markup's fix rewrites the whole text, and leaves nothing for a misfit's to edit.
        let misfits = misfits.iter().filter(|_| outcome.accepted || self.layout.markup.is_none());
        for (name, edits) in
            self.findings.iter().filter(bears).chain(misfits).map(|found| self.fix_of(found, outcome))
        {
            match fixes.iter_mut().find(|(known, _)| *known == name) {
                Some((_, earlier)) => earlier.extend(edits),
                None if edits.is_empty() => {}
                None => fixes.push((name, edits)),
            }
        }
        let misses_payload = taken.map(|span| span.trimmed(self.text())) != Some(payload);
        let needs_fence = is_greedy || (misses_payload && outcome.consumer.looks_for_fence());
        if needs_fence && !outcome.accepted && self.layout.markup.is_none() {
            fixes.extend(self.fence_payload());
        }
        fixes
    }

    fn fix_of(self, found: &Finding, outcome: &Outcome) -> Fix {
        let fence = self.layout.payload_fence();
        let is_cut = || self.findings.iter().any(|other| other.kind == Kind::Truncated);
        match (found.kind, fence) {
            // Closing the fence would only hide that the reply was cut.
            (Kind::UnclosedFence, _) if is_cut() => (fix_name(found.kind), Vec::new()),
            // A parser alone needs the fence gone, not mended.
            (Kind::UnclosedFence, Some(fence)) if !outcome.consumer.extracts() => {
                let has_own_finding = !fence.closer(self.text()).is_empty();
                let opener =
                    (!has_own_finding).then(|| Edit::delete(Span::new(fence.span.start, fence.body.start)));
                (fix_name(Kind::MarkdownFence), opener.into_iter().collect())
            }
            _ => (fix_name(found.kind), found.fix.clone()),
        }
    }

    /// Puts a bare payload in a fence, on lines of its own.
    fn fence_payload(self) -> Option<Fix> {
        let span = self.layout.payload().filter(|payload| payload.fence.is_none())?.span;
        let (before, after) = (&self.text()[..span.start], &self.text()[span.end..]);
        let opener = if matches!(before, [] | [.., b'\n']) { "```json\n" } else { "\n```json\n" };
        let closer = if matches!(after, [] | [b'\n', ..] | [b'\r', b'\n', ..]) { "\n```" } else { "\n```\n" };
        Some(("fence-payload", vec![Edit::insert(span.start, opener), Edit::insert(span.end, closer)]))
    }

    fn try_fixes(self, fixes: &[Fix], original: &Outcome) -> WhatIf {
        let text = self.text();
        let mut names: Vec<&str> = fixes.iter().map(|(name, _)| *name).collect();
        let mut edits: Vec<Edit> = fixes.iter().flat_map(|(_, edits)| edits).cloned().collect();
        // Edits are made in UTF-8, so in another encoding each of them implies the re-encoding.
        if self.is_recoded() {
            names.splice(0..0, (!names.contains(&REENCODE)).then_some(REENCODE));
            edits.extend(self.decoded.has_bom().then(|| Edit::delete(Span::new(0, BOM.len()))));
        }
        let mut edits = without_overlaps(edits);
        let copy = Bytes::from(finding::apply(text, &edits));
        let payload = Payload::find(&View::raw(copy.clone()));
        let payload_span = payload.as_ref().map(|payload| payload.span);
        let outcome = ConsumerInput::new(copy.clone(), payload).run(original.consumer);
        let extracted =
            outcome.span.map(|span| Span::new(unedited(&edits, span.start), unedited(&edits, span.end)));
        if self.is_recoded() {
            edits =
                vec![Edit::replace(Span::new(0, text.len()), String::from_utf8_lossy(&copy).into_owned())];
        }
        WhatIf { fixes: names, edits, copy, outcome, payload: payload_span, extracted, breaches: None }
    }
}

fn fix_name(kind: Kind) -> &'static str {
    match kind {
        Kind::MarkdownFence => "strip-fence",
        Kind::UnclosedFence => "close-fence",
        Kind::FenceInString => "escape-backticks",
        Kind::ProseBefore | Kind::ProseAfter => "remove-prose",
        Kind::StrayBrace => "remove-stray-braces",
        Kind::ThinkBlock => "remove-think-block",
        Kind::SpecialToken => "remove-special-tokens",
        Kind::ToolCallMarkup => "parse-tool-calls",
        Kind::TokenArtefact => "decode-tokens",
        Kind::StringifiedValue => "parse-stringified-values",
        Kind::WrongNesting => "correct-nesting",
        Kind::NearKey => "rename-keys",
        Kind::TrailingComma => "remove-trailing-commas",
        Kind::MissingComma => "insert-commas",
        Kind::SingleQuotes => "use-double-quotes",
        Kind::SmartQuotes => "straighten-quotes",
        Kind::UnquotedKey => "quote-keys",
        Kind::PythonLiteral => "use-json-literals",
        Kind::NonFiniteNumber => "quote-non-finite-numbers",
        Kind::BadNumber => "respell-numbers",
        Kind::Comment => "remove-comments",
        Kind::UnescapedQuote => "escape-quotes",
        Kind::ControlCharacter => "escape-control-characters",
        Kind::InvalidEscape => "mend-escapes",
        Kind::MismatchedBracket => "balance-brackets",
        Kind::DoubledBraces => "undouble-braces",
        Kind::Bom => "remove-bom",
        Kind::LoneSurrogate => "replace-lone-surrogates",
        Kind::InvisibleCharacter => "remove-invisible-characters",
        Kind::LookalikeCharacter => "use-ascii-punctuation",
        Kind::AnsiEscape => "remove-ansi-escapes",
        _ => "mend-syntax",
    }
}

/// The same change as [`finding::apply`] makes, in edits that anyone can apply one by one.
fn without_overlaps(mut edits: Vec<Edit>) -> Vec<Edit> {
    edits.sort_by_key(|edit| edit.span);
    let mut merged: Vec<Edit> = Vec::with_capacity(edits.len());
    for edit in edits {
        match merged.last_mut() {
            Some(last) if edit.span.start < last.span.end || edit.span.start == last.span.start => {
                last.span.end = last.span.end.max(edit.span.end);
                last.text.to_mut().push_str(&edit.text);
            }
            _ => merged.push(edit),
        }
    }
    merged
}

/// The offset in the unedited text for offset `at` of the copy. Inserted text maps to its edit's start.
fn unedited(edits: &[Edit], at: usize) -> usize {
    let (mut original, mut copied) = (0, 0);
    for edit in edits {
        let start = copied + (edit.span.start - original);
        if at < start + edit.text.len() {
            return edit.span.start.min(original + (at - copied));
        }
        (original, copied) = (edit.span.end, start + edit.text.len());
    }
    original + (at - copied)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_transcript, seeded};

    fn rows(bytes: impl Into<Vec<u8>>, consumer: &str) -> Vec<WhatIf> {
        Evidence::ask(bytes, consumer, |evidence, outcome| evidence.what_ifs(outcome, &[]).rows)
    }

    /// Each row but the first, as its fixes and a mark for the outcome.
    fn summary(bytes: impl Into<Vec<u8>>, consumer: &str) -> String {
        let mark = |row: &WhatIf| if row.outcome.accepted { '✓' } else { '✗' };
        let described = rows(bytes, consumer)
            .into_iter()
            .skip(1)
            .map(|row| format!("{} {}", row.fixes.join("+"), mark(&row)));
        described.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_stray_brace_has_two_cures() {
        let text = "Verdict:\n{\"ok\": true}\nSee f.{a,b}.";
        let rows = rows(text, "fence-or-braces+python");
        let found: Vec<_> = rows.iter().map(|row| (row.fixes.join("+"), row.outcome.accepted)).collect();
        let expected = [
            ("", false),
            ("remove-stray-braces", true),
            ("fence-payload", true),
            ("remove-stray-braces+fence-payload", true),
        ];
        assert_eq!(found, expected.map(|(fixes, accepted)| (fixes.to_owned(), accepted)));
        assert_eq!(rows[3].copy, "Verdict:\n```json\n{\"ok\": true}\n```\nSee f.a,b.");
        let extracted: Vec<_> =
            rows.iter().map(|row| row.extracted.map(|span| (span.start, span.end))).collect();
        assert_eq!(extracted, [Some((9, 33)), Some((9, 21)), Some((9, 21)), Some((9, 21))]);
    }

    #[test]
    fn each_kind_gets_its_smallest_fix_and_none_invents_data() {
        for (consumer, text, expected) in [
            ("strict", "~json\n[1]\n~", "strip-fence ✓"),
            ("strict", "~json\n[1]", "strip-fence ✓"),
            ("strict", "~json\n[1]\n``", "strip-fence ✓"),
            ("outer-fence+python", "~json\n[1]", "close-fence ✓"),
            ("outer-fence+python", "~json\n[1]\n~\nBye", "remove-prose ✓"),
            ("strict", "Hi: {\"a\": 1} in {x}", "remove-prose ✓"),
            (
                "python",
                "~\n[1,]\n~",
                "strip-fence ✗, remove-trailing-commas ✗, strip-fence+remove-trailing-commas ✓",
            ),
            ("fence-or-braces+python", "Hi\n~json\n[1,]\n~", "remove-trailing-commas ✓"),
            ("fence-or-braces+python", "~json\n[\"~\"]\n~", "escape-backticks ✓"),
            (
                "langchain",
                "Sure: {\"a\": 1}",
                "remove-prose ✓, fence-payload ✓, remove-prose+fence-payload ✓",
            ),
            ("node", "{'a': 'b'}", "use-double-quotes ✓"),
            ("python", "\u{feff}{}", "remove-bom ✓"),
            ("strict", "{\"a\": \"cut", ""),
            ("outer-fence+python", "~json\n{\"a\": [1", ""),
            ("strict", "[1, 2, ...]", ""),
            ("strict", "{\"a\": 1}{\"a\": 2}", ""),
        ] {
            assert_eq!(summary(text.replace('~', "```"), consumer), expected, "{consumer} on {text:?}");
        }
        assert!(rows("{}", "strict").is_empty());
    }

    #[test]
    fn another_encoding_is_mended_by_reencoding() {
        assert_eq!(rows(*b"[\"caf\xe9\"]", "python")[1].copy, "[\"café\"]");
        let expected = "reencode-utf-8 ✗, reencode-utf-8+remove-trailing-commas ✓";
        assert_eq!(summary(*b"\xff\xfe[\x001\0,\0]\0", "python"), expected);
    }

    #[test]
    fn a_huge_transcript_says_what_was_not_run() {
        let found =
            Evidence::ask("['a',]", "strict", |evidence, outcome| evidence.what_ifs_within(outcome, &[], 6));
        let fixes: Vec<_> = found.rows.iter().map(|row| row.fixes.len()).collect();
        assert_eq!(fixes, [0, 2]);
        assert!(found.limit.unwrap().starts_with("2 of 3 what-ifs not run"));
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn edits_applied_one_by_one_give_the_copy(text in any_transcript()) {
            for consumer in ["strict", "fence-or-braces+python"] {
                let decoded = crate::source::decode(&View::raw(text.clone())).view;
                for row in rows(text.clone(), consumer).into_iter().skip(1) {
                    let mut edited = decoded.text().to_vec();
                    for edit in row.edits.iter().rev() {
                        edited.splice(edit.span.start..edit.span.end, edit.text.bytes());
                    }
                    prop_assert_eq!(String::from_utf8_lossy(&edited), String::from_utf8_lossy(&row.copy));
                    prop_assert!(row.extracted.is_none_or(|span| span.end <= decoded.len()));
                }
            }
        }
    }

    #[test]
    fn the_docs_have_every_fix() {
        use crate::testing::docs::{code, keep_table};
        let named = Kind::ALL.iter().filter(|&&kind| fix_name(kind) != fix_name(Kind::Syntax));
        keep_table("consumers.md", "fixes", named.map(|&kind| [code(kind), code(fix_name(kind))]));
    }
}
