//! What a tokenizer or a tool parser left behind: `Ġ` for a space, or a piece of markup in a key.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use bstr::ByteSlice;

use super::{Collector, Findings, quoted};
use crate::finding::{Edit, Edited, Finding, Kind};
use crate::json::{Scalar, Visitor, strict, string};
use crate::shape::Layout;
use crate::source::{Span, View, counted, decode};

/// How vocabularies spell blank space. The first three show that a text was not decoded.
const FORMS: [(&str, &str); 5] = [("Ġ", " "), ("Ċ", "\n"), ("▁", " "), ("ĉ", "\t"), ("č", "\r")];
const MARKUP: [&str; 9] =
    ["<arg_", "</arg_", "<parameter", "</parameter", "<tool_call", "</tool_call", "<escape>", "<|", "<｜"];
/// The same forms, as a writer that keeps to ASCII spells them.
const ESCAPED: [&str; 4] = ["\\u0120", "\\u010a", "\\u010A", "\\u2581"];

static SIGNS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let signs = FORMS[..3].iter().map(|(form, _)| form).chain(&MARKUP).chain(&ESCAPED);
    // Only the leftmost kinds search with vector instructions.
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(signs).ok()
});

/// If the blank space between the JSON's tokens is not decoded: that, and the findings of the decoded text.
pub(super) fn undecoded(layout: &Layout, limit: usize) -> Option<Findings> {
    let text = layout.json_text();
    let sound = layout.payload().filter(|payload| payload.valid).map(|payload| payload.span);
    if sound == Some(Span::new(0, text.len()).trimmed(text)) {
        return None;
    }
    // `Ġ` is also a letter of Maltese, but there it never follows JSON's punctuation directly.
    let forms = SIGNS.as_ref()?.find_iter(text).filter(|sign| sign.pattern().as_usize() < 3);
    let mut forms =
        forms.filter(|form| sound.is_none_or(|payload| !payload.contains(form.start()))).peekable();
    let first = *forms.peek()?;
    let sign = forms.find(|form| {
        let (before, after) = (&text[..form.start()], &text[form.end()..]);
        ["\":", "\",", "{", "```json"].iter().any(|mark| before.ends_with(mark.as_bytes()))
            || after.starts_with(b"{\"")
    })?;
    let is_byte_level = sign.pattern().as_usize() < 2;
    let forms = FORMS.iter().filter(|(form, _)| (*form != "▁") == is_byte_level);
    let fix: Vec<Edit> = forms
        .flat_map(|&(form, meant)| {
            text.find_iter(form).map(move |at| Edit::replace(Span::sized(at, form.len()), meant))
        })
        .collect();
    let edited = Edited::new(layout.json_bytes(), &fix);
    let inner = Layout::of(&edited.text);
    let decoded = decode(&View::raw(edited.text.clone()));
    inner.payload().filter(|_| decoded.view.text() == edited.text)?;
    let mut all = Findings::of(&decoded, &inner, limit);
    for finding in &mut all.list {
        finding.span = edited.original_span(finding.span);
        finding.fix.iter_mut().for_each(|edit| edit.span = edited.original_span(edit.span));
    }
    let forms = if is_byte_level {
        "`Ġ` stands for a space and `Ċ` for a line end"
    } else {
        "`▁` stands for a space"
    };
    let message = format!(
        "the model's tokens were joined without being decoded: {forms}, in {}",
        counted(fix.len(), "place")
    );
    let first = if (first.pattern().as_usize() < 2) == is_byte_level { first } else { sign };
    all.list.push(
        Finding::new(Kind::TokenArtefact, Span::new(first.start(), first.end()), message).with_fix(fix),
    );
    all.list.sort_by_key(|finding| finding.span.start);
    all.total += 1;
    Some(all)
}

/// The artefacts in the keys and strings of a valid payload.
pub(super) fn in_strings(layout: &Layout, found: &mut Collector) {
    let Some(payload) = layout.payload().filter(|payload| payload.valid) else { return };
    let text = &layout.json_text()[..payload.span.end];
    if SIGNS.as_ref().is_some_and(|signs| signs.is_match(payload.span.of(text))) {
        let _ = strict::value(text, payload.span.start, &mut Strings { text, found, has_form: false });
    }
}

struct Strings<'t> {
    text: &'t [u8],
    found: &'t mut Collector,
    /// One finding speaks for all the forms.
    has_form: bool,
}

impl Visitor for Strings<'_> {
    fn key(&mut self, span: Span) {
        let key = span.of(self.text);
        let is_markup = |at: &usize| MARKUP.iter().any(|word| key[*at..].starts_with(word.as_bytes()));
        let Some(at) = memchr::memchr_iter(b'<', key).find(is_markup) else { return };
        let end = key[at..].find_byte(b'>').map_or(key.len() - 1, |close| at + close + 1);
        // A key that is one token and no more belongs to a vocabulary.
        if at > 1 || end < key.len() - 1 {
            let piece = Span::new(span.start + at, span.start + end);
            let message = format!(
                "the key {} holds {}, a piece of tool-call markup",
                quoted(span, self.text),
                quoted(piece, self.text)
            );
            self.found.add(|| {
                Finding::new(Kind::TokenArtefact, piece, message).with_next(Kind::MARKUP_IN_KEY_NEXT)
            });
        }
    }

    fn scalar(&mut self, scalar: Scalar, span: Span) {
        if scalar != Scalar::String || self.has_form || span.of(self.text).contains(&b' ') {
            return;
        }
        let words = string::text_of(self.text, span, true);
        let joins_words = |form: &str| {
            words.find_iter(form).any(|at| {
                words[..at].last().is_some_and(u8::is_ascii_lowercase)
                    && words.get(at + form.len()).is_some_and(u8::is_ascii_alphanumeric)
            })
        };
        let is_suspect = !words.is_ascii() && !words.contains_str("｜");
        if let Some((form, _)) = FORMS[..3].iter().find(|(form, _)| is_suspect && joins_words(form)) {
            self.has_form = true;
            let place =
                span.of(self.text).find(form).map_or(span, |at| Span::sized(span.start + at, form.len()));
            let message = format!(
                "{} has `{form}` between its words, which is how a tokenizer spells blank space",
                quoted(span, self.text)
            );
            self.found.add_always(Finding::new(Kind::TokenArtefact, place, message));
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::diagnose::Evidence;
    use crate::finding::Kind::{self, *};

    #[test]
    fn artefacts_are_told_from_letters_and_vocabularies() {
        // `⟨` stands before each culprit.
        let cases: &[(&str, &[Kind])] = &[
            ("{⟨ĊĠĠ\"a\":Ġ\"xĠy\"Ċ}", &[TokenArtefact]),
            ("{\"a\":⟨▁[1,▁2⟨,]}", &[TokenArtefact, TrailingComma]),
            ("⟨```json⟨Ċ{\"a\":Ġ1}Ċ```", &[MarkdownFence, TokenArtefact]),
            (r#"{"a":"north⟨Ġwing","b":"southĠwing"}"#, &[TokenArtefact]),
            (r#"{"a":⟨"north\u2581wing"}"#, &[TokenArtefact]),
            (r#"{"path⟨</arg_key>": 1}"#, &[TokenArtefact]),
            (r#"{"Ġthe": 1, "<|im_end|>": 2, "bars": "▁▂▃", "mt": "San Ġiljan, Ċirkewwa"}"#, &[]),
            (r#"{"mt": "Ġgantija"⟨,}"#, &[TrailingComma]),
        ];
        for (marked, kinds) in cases {
            let offsets =
                marked.match_indices('⟨').enumerate().map(|(index, (at, mark))| at - index * mark.len());
            let found: Vec<_> = Evidence::ask(marked.replace('⟨', ""), "strict", |evidence, _| {
                evidence.findings.iter().map(|found| (found.kind, found.span.start)).collect()
            });
            assert_eq!(found, kinds.iter().copied().zip(offsets).collect::<Vec<_>>(), "{marked}");
        }
    }
}
