//! Which finding explains what a consumer did. A parser stops where it notices, so the stop alone
//! says little; what matters is how the extracted span lies against the payload.

use super::Evidence;
use crate::consumer::{Consumer, Extractor, Framework, Outcome};
use crate::finding::{Category, Finding, Kind};
use crate::json::skip_whitespace;
use crate::source::{BOM, Span};

impl Evidence<'_> {
    /// The index of the finding that explains a rejection, or a result that is not the payload.
    /// `None` if the text is not at fault: a parser's own limit, or an extractor that does not suit it.
    pub fn cause(self, outcome: &Outcome) -> Option<usize> {
        if outcome.delivers() {
            return None;
        }
        // These two stand for the many findings that their pieces would have had.
        let undecoded = self.first(|found| found.kind == Kind::TokenArtefact && !found.fix.is_empty());
        let markup = || self.first_of(&[Kind::ToolCallMarkup]).filter(|_| !outcome.meets_limit());
        undecoded.or_else(|| self.cause_by_place(outcome)).or_else(markup)
    }

    fn cause_by_place(self, outcome: &Outcome) -> Option<usize> {
        // What happened around the reply comes before anything in its text.
        if let Some(around) =
            self.first_of(&[Kind::StreamFraming, Kind::ApiError]).filter(|_| !outcome.accepted)
        {
            return Some(around);
        }
        let consumer = outcome.consumer;
        let is_anchored = matches!(consumer, Consumer::Pipeline(Extractor::Anchored, _));
        let noticed = outcome.stop.or(outcome.departs_at).map(|at| self.offset_in_text(at));
        if !is_anchored && let Some(encoding) = self.first_of(&[Kind::Utf16]) {
            return Some(encoding);
        }
        if outcome.fails_to_decode() {
            return self.first_of(&[Kind::InvalidUtf8, Kind::Truncated]);
        }
        if outcome.meets_limit() {
            return self.first(|found| {
                found.kind == Kind::UnsafeInteger && noticed.is_some_and(|at| touches(found, at))
            });
        }
        let Some(payload) = self.layout.payload().map(|payload| payload.span) else {
            return self.first_of(&[
                Kind::Truncated,
                Kind::MismatchedBracket,
                Kind::Empty,
                Kind::Html,
                Kind::NoJson,
                Kind::UnclosedFence,
                Kind::ThinkBlock,
            ]);
        };
        let case =
            Case { evidence: self, consumer, payload, noticed, blames_token: outcome.blames_last_token() };
        if let Some(value) = outcome.value {
            return case.of_wrong_value(self.in_text(value));
        }
        match outcome.span.map(|span| self.in_text(span)) {
            Some(taken) => case.of_rejection(taken),
            None if is_anchored => self.first_of(&[Kind::Concatenated, Kind::MultipleCandidates]),
            // It found no closing brace, or it gave up among too many.
            None => self
                .first_of(&[Kind::Truncated, Kind::Restart])
                .or_else(|| case.around(noticed?, true))
                .or_else(|| case.fault()),
        }
    }

    /// The finding to lead with for a rejection. The consumer stopped at `cause`, but mending that is no
    /// use while the payload is cut, nor is removing prose from around a payload that is broken.
    pub fn main_cause(self, consumer: Consumer, cause: usize) -> usize {
        let Some(payload) = self.layout.payload().filter(|payload| !payload.valid) else { return cause };
        let is_in_payload = |found: &Finding| {
            found.kind == Kind::Truncated
                || (matches!(found.kind.category(), Category::Syntax | Category::Bytes)
                    && payload.span.covers(Span::at(found.span.start)))
        };
        let stopped_at = &self.findings[cause];
        let matters_more = |found: &Finding| {
            is_in_payload(found)
                && !matches!(stopped_at.kind, Kind::Utf16 | Kind::StreamFraming | Kind::ApiError)
                && !stopped_at.loses_data()
                && (found.loses_data() || (!is_in_payload(stopped_at) && !consumer.may_tolerate(found.kind)))
        };
        let cut =
            self.first(|found| matters_more(found) && matches!(found.kind, Kind::Truncated | Kind::Restart));
        cut.or_else(|| self.first(|found| matters_more(found) && found.loses_data()))
            .or_else(|| self.first(matters_more))
            .unwrap_or(cause)
    }

    fn first(self, wanted: impl Fn(&Finding) -> bool) -> Option<usize> {
        self.findings.iter().position(wanted)
    }

    /// The first finding of the first of `kinds` that has any.
    fn first_of(self, kinds: &[Kind]) -> Option<usize> {
        kinds.iter().find_map(|&kind| self.first(|found| found.kind == kind))
    }
}

/// `at` lies in the finding or just past it, where jq judges a token.
fn touches(finding: &Finding, at: usize) -> bool {
    finding.span.covers(Span::at(at))
}

struct Case<'a> {
    evidence: Evidence<'a>,
    consumer: Consumer,
    payload: Span,
    /// Where the consumer stopped, or where its result departs from the payload.
    noticed: Option<usize>,
    /// The fault is in the token that ends at `noticed`.
    blames_token: bool,
}

impl Case<'_> {
    fn of_rejection(&self, taken: Span) -> Option<usize> {
        let text = self.evidence.text();
        let skips_bom = self.consumer.may_tolerate(Kind::Bom) && taken.of(text).starts_with(BOM);
        let first = skip_whitespace(text, taken.start + if skips_bom { BOM.len() } else { 0 });
        let is_greedy = self.consumer.may_take_braces()
            && matches!(taken.of(text), [b'{', .., b'}'])
            && !self.consumer.took_fence(text, taken);
        if first < self.payload.start || first >= self.payload.end {
            return self.of_wrong_start(first, is_greedy);
        }
        if !taken.covers(self.payload) {
            let cut_by_fence = !is_greedy && self.consumer.looks_for_fence();
            let fence = self.evidence.first_of(&[Kind::FenceInString]).filter(|_| cut_by_fence);
            return fence.or_else(|| self.fault());
        }
        let stops_inside = self.noticed.is_some_and(|at| at < self.payload.end);
        let fault =
            self.fault().filter(|&index| stops_inside || !self.may_pass(&self.evidence.findings[index]));
        fault.or_else(|| self.of_excess(taken, is_greedy))
    }

    /// The parser was started on something that is not the payload.
    fn of_wrong_start(&self, first: usize, is_greedy: bool) -> Option<usize> {
        let evidence = self.evidence;
        let fence = evidence.layout.payload_fence().filter(|fence| fence.span.contains(first));
        let takes_off_fence = matches!(
            self.consumer,
            Consumer::Pipeline(Extractor::OuterFence, _) | Consumer::Framework(Framework::PydanticAi)
        );
        // These would have removed the fence, had the text ended as they expect.
        let spoiler = fence.filter(|_| takes_off_fence).and_then(|fence| match self.consumer {
            Consumer::Framework(_) => evidence.first_of(&[Kind::Truncated]),
            _ if !fence.closed => evidence.first_of(&[Kind::Truncated, Kind::UnclosedFence]),
            _ => evidence.first(|found| found.span.start >= fence.span.end),
        });
        spoiler
            .or_else(|| self.around(first, is_greedy))
            .or_else(|| evidence.first(|found| (first..self.payload.start).contains(&found.span.start)))
            .or_else(|| fence.and_then(|_| evidence.first_of(&[Kind::MarkdownFence, Kind::UnclosedFence])))
    }

    /// The parser was given the whole payload and then more.
    fn of_excess(&self, taken: Span, is_greedy: bool) -> Option<usize> {
        let excess = self.payload.end..taken.end;
        let is_excess =
            |found: &Finding| excess.contains(&found.span.start) && found.kind != Kind::StrayBrace;
        let is_json = |found: &Finding| {
            matches!(found.kind, Kind::Concatenated | Kind::MultipleCandidates | Kind::MismatchedBracket)
        };
        let evidence = self.evidence;
        // A greedy span is as long as its last brace makes it.
        let greedy = || {
            evidence
                .first(|found| is_excess(found) && is_json(found))
                .or_else(|| self.around(taken.end - 1, true))
        };
        is_greedy
            .then(greedy)
            .flatten()
            .or_else(|| evidence.first(|found| is_excess(found) && !self.may_pass(found)))
            .or_else(|| evidence.first(is_excess))
    }

    /// `value` is the text of what came back; it is empty, at the byte to blame, if nothing did.
    fn of_wrong_value(&self, value: Span) -> Option<usize> {
        use Kind::*;
        let at = self.noticed?;
        if value.start < self.payload.start {
            return self.around(value.start, false);
        }
        let is_lossy = |found: &Finding| {
            matches!(found.kind, UnsafeInteger | NonFiniteNumber | BadNumber | LoneSurrogate | InvalidUtf8)
        };
        let loss = self.evidence.first(|found| is_lossy(found) && found.span.start == at);
        let is_another_value = !value.is_empty() && value.start >= self.payload.end;
        let fault = || if is_another_value { None } else { self.fault() };
        loss.or_else(fault).or_else(|| self.around(at, false))
    }

    /// The first fault in the payload that this consumer cannot read past.
    fn fault(&self) -> Option<usize> {
        let is_fault = |found: &Finding| match found.kind {
            Kind::Truncated | Kind::Restart => true,
            // Inside a string it is only suspect, and has no fix.
            Kind::InvisibleCharacter if found.fix.is_empty() => false,
            _ => {
                matches!(found.kind.category(), Category::Syntax | Category::Bytes)
                    && self.payload.contains(found.span.start)
            }
        };
        let Some(noticed) = self.noticed else { return self.evidence.first(is_fault) };
        let findings = self.evidence.findings;
        let certain = self.evidence.first(|found| is_fault(found) && !self.may_pass(found));
        let latest = findings.iter().rposition(|found| is_fault(found) && found.span.start <= noticed);
        // A kind that the consumer often tolerates is to blame only if the stop says so.
        let stopped_at = latest.filter(|&index| self.blames_token || findings[index].span.contains(noticed));
        // A comma that is spare or missing shows only after the comment that follows it.
        let comment = self.evidence.first(|found| {
            found.kind == Kind::Comment && found.span.start == noticed && !self.may_pass(found)
        });
        comment
            .or(certain.filter(|&index| findings[index].span.start <= noticed))
            .or(stopped_at)
            .or(certain)
            .or(latest)
    }

    fn may_pass(&self, finding: &Finding) -> bool {
        self.consumer.may_tolerate(finding.kind)
    }

    /// The finding outside the payload that accounts for byte `at`.
    fn around(&self, at: usize, is_greedy: bool) -> Option<usize> {
        use Kind::*;
        let evidence = self.evidence;
        // A draft or a rival explains its own braces, and only the first rival has a finding.
        if let Some(block) = evidence.first(|found| found.kind == ThinkBlock && found.span.contains(at)) {
            return Some(block);
        }
        if evidence.layout.rivals().any(|rival| rival.span.contains(at)) {
            let own = evidence.first(|found| found.kind == MultipleCandidates && found.span.contains(at));
            return own.or_else(|| evidence.first_of(&[Concatenated, MultipleCandidates]));
        }
        let holds = |found: &Finding| found.span.contains(at) && (is_greedy || found.kind != StrayBrace);
        let holding = evidence.findings.iter().enumerate().filter(|(_, found)| holds(found));
        holding.min_by_key(|(_, found)| (found.kind != StrayBrace, found.span.len())).map(|(index, _)| index)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{damaged_document, seeded};

    #[test]
    fn the_cause_is_the_culprit_for_that_consumer() {
        use Kind::*;
        // `⟨` stands before the culprit, and `~` for three backticks.
        let cases = [
            ("fence-or-braces+python", r#"So: {"a": 1} in {x} and f.⟨{a,b}."#, Some(StrayBrace)),
            ("smolagents", r#"Use ⟨{x}: {"a": 1}"#, Some(StrayBrace)),
            ("strict", r#"{"a": 1} ⟨in f.{a,b}."#, Some(ProseAfter)),
            ("jq", r#"⟨Sure{"a": 1}"#, Some(ProseBefore)),
            ("jq", "⟨~json\n{\"a\": 1,}\n~", Some(MarkdownFence)),
            ("outer-fence+jq", "~json\n{\"a\": 1⟨,}\n~", Some(TrailingComma)),
            ("outer-fence+python", "~json\n{\"a\": 1}\n~\n⟨Bye", Some(ProseAfter)),
            ("outer-fence+python", "~json\n{\"a\": \"x⟨", Some(Truncated)),
            ("fence-or-braces+python", "~json\n{\"a\": \"⟨~x~\"}\n~", Some(FenceInString)),
            ("fence-or-braces+python", "⟨~JSON\n{\"a\": 1}\n~", Some(MarkdownFence)),
            ("braces+python", r#"⟨<think>{"a": 0}</think>{"a": 1}"#, Some(ThinkBlock)),
            ("braces+python", r#"{"a": {"b": 1}, "c": "x⟨"#, Some(Truncated)),
            ("braces+python", r#"{"c": "x⟨"#, Some(Truncated)),
            ("braces+python", "[1, 2]", None),
            ("braces+python", "[1, 2⟨,]", Some(TrailingComma)),
            ("braces+go", "~json\n{\"a\": 1}\n~\n~json\n⟨{\"a\": 2}\n~", Some(MultipleCandidates)),
            ("anchored+strict", r#"{"a": 1}⟨{"a": 2}"#, Some(Concatenated)),
            ("python", r#"{"a": NaN, "b": "cut⟨"#, Some(Truncated)),
            ("python", "[NaN⟨,]", Some(TrailingComma)),
            ("jq", "[⟨0x1F, 1,]", Some(BadNumber)),
            ("python", r#"{"a": NaN} ⟨Bye"#, Some(ProseAfter)),
            ("python", r#"{"a": ⟨nan, "b": 1,}"#, Some(NonFiniteNumber)),
            ("node", r#"{"a": ⟨NaN, "b": "cut"#, Some(NonFiniteNumber)),
            ("jq", "\u{feff}[012, 1⟨,]", Some(TrailingComma)),
            ("jq", r#"["⟨\ud83d and more"]"#, Some(LoneSurrogate)),
            ("python", "⟨\u{feff}{}", Some(Bom)),
            ("python", "{\"a\u{200b}\": 1⟨,}", Some(TrailingComma)),
            ("go", "⟨I cannot.", Some(NoJson)),
            ("serde", &("[".repeat(200) + "1,]"), None),
            // Accepted, but not as the payload.
            ("langchain", r#"{"a": 1, "n": 12⟨"#, Some(Truncated)),
            ("langchain", "~json\n{\"a\": [1, \n⟨", Some(Truncated)),
            ("langchain", r#"⟨3 items: {"a": 1}"#, Some(ProseBefore)),
            ("instructor", r#"{"a": 1} ⟨see [1]"#, Some(ProseAfter)),
            ("instructor", r#"{"a": {"x": 1}, "b": 2⟨,}"#, Some(TrailingComma)),
            ("jq", r#"{"a": 1}⟨{"a": 2}"#, Some(Concatenated)),
            ("langchain", "{}⟨}", Some(MismatchedBracket)),
            ("jq", "[NaN, ⟨\u{feff}1,]", Some(InvisibleCharacter)),
            ("jq", "⟨", Some(Empty)),
            ("node", "[1, ⟨9007199254740993]", Some(UnsafeInteger)),
            ("first-fence+jq", r#"{"a": 1}"#, None),
        ];
        for (consumer, marked, kind) in cases {
            let marked = marked.replace('~', "```");
            let cause = Evidence::ask(marked.replace('⟨', ""), consumer, |evidence, outcome| {
                assert!(!outcome.delivers(), "{consumer} on {marked:?}");
                evidence
                    .cause(outcome)
                    .map(|index| &evidence.findings[index])
                    .map(|found| (found.kind, found.span.start))
            });
            assert_eq!(cause, kind.zip(marked.find('⟨')), "{consumer} on {marked:?}");
        }
    }

    #[test]
    fn an_encoding_is_blamed_before_anything_that_it_hides() {
        let kind = |bytes: &[u8], consumer| {
            Evidence::ask(bytes, consumer, |evidence, outcome| {
                evidence.findings[evidence.cause(outcome).unwrap()].kind
            })
        };
        assert_eq!(kind(b"\xff\xfe[\x001\0,\0]\0", "jq"), Kind::Utf16);
        assert_eq!(kind(b"\xff\xfe[\x001\0,\0]\0", "anchored+strict"), Kind::TrailingComma);
        assert_eq!(kind(b"[1,, \"caf\xe9\"]", "python"), Kind::InvalidUtf8);
        assert_eq!(kind(b"[\"caf\xe9\",]", "node"), Kind::TrailingComma);
    }

    proptest! {
        #![proptest_config(seeded(1500))]

        #[test]
        fn whatever_a_parser_rejects_has_a_cause(text in damaged_document()) {
            for consumer in ["strict", "python", "node", "jq", "go"] {
                let explained = Evidence::ask(text.clone(), consumer, |evidence, outcome| {
                    outcome.accepted || outcome.meets_limit() || evidence.findings.is_empty() || evidence.cause(outcome).is_some()
                });
                prop_assert!(explained, "{consumer} on {}", text.escape_ascii());
            }
        }
    }
}
