//! A tool call that was left in the text, and what is wrong with it.

use super::{Collector, Findings, payload};
use crate::finding::{Category, Edit, Finding, Kind};
use crate::json::skip_whitespace;
use crate::shape::{Dialect, Flaw, Layout, Markup};
use crate::source::{Span, char_span, grouped, visible};

/// Puts the markup's findings in the place of those that only describe its pieces.
pub(super) fn explain(layout: &Layout, limit: usize, all: &mut Findings) {
    let Some(markup) = &layout.markup else { return };
    let (text, before) = (layout.json_text(), all.list.len());
    let is_payload = |span: Span| layout.payload().is_some_and(|payload| payload.span == span);
    all.list.retain(|found| match (found.kind, found.kind.category()) {
        (Kind::NoJson | Kind::Html | Kind::StrayBrace, _) => false,
        // Prose runs up to the JSON, and so takes in the markers before it.
        (Kind::ProseBefore | Kind::ProseAfter, _) => false,
        (_, Category::AroundPayload) => !markup.holds(found.span.start),
        (Kind::MismatchedBracket, _) if layout.payload().is_none_or(|payload| payload.valid) => {
            !markup.holds(found.span.start)
        }
        _ => true,
    });
    all.total -= before - all.list.len();
    let mut added = Collector { found: Findings::default(), limit };
    let (what, mut own) = (subject(markup), whole(layout, markup));
    match &markup.flaw {
        None => {}
        Some(Flaw::Cut) => added.add_always(Finding::new(
            Kind::Truncated,
            Span::at(text.len()),
            format!("{what}, and the text ends inside the call"),
        )),
        Some(Flaw::Markup { at, phrase }) => {
            own.span = char_span(text, *at);
            own.message = format!("{what}, and is itself broken: {phrase}");
            (own.next, own.has_own_next) = (BROKEN_NEXT.into(), true);
        }
        Some(Flaw::Json(json)) => {
            if !is_payload(json.span) {
                let mut suspects = Collector { found: Findings::default(), limit: 0 };
                payload::broken(layout, json, &mut added, &mut suspects);
            }
            let is_closed = skip_whitespace(text, json.limit) < text.len();
            let is_fault = |found: &&mut Finding| {
                matches!(found.kind.category(), Category::Syntax | Category::Bytes)
                    && (json.span.start..=json.limit).contains(&found.span.start)
                    && !markup.dialect.is_unmarked
            };
            for fault in all.list.iter_mut().chain(&mut added.found.list).filter(is_fault) {
                fault.message = format!("{what}, and is itself broken: {}", fault.message);
                // The model went on to close the call, so no limit cut it.
                if fault.kind == Kind::Truncated && is_closed {
                    fault.kind = Kind::MismatchedBracket;
                }
                if fault.kind != Kind::Truncated {
                    (fault.next, fault.has_own_next) = (BROKEN_NEXT.into(), true);
                }
            }
        }
    }
    added.add_always(own);
    all.total += added.found.total;
    all.list.append(&mut added.found.list);
}

const BROKEN_NEXT: &str = "A tool parser passes a broken call on as text. Send the model the error and ask \
    again, or constrain its calls with strict tools or tool_choice \"required\".";

/// `Mistral markup in the text calls save and send`
fn subject(markup: &Markup) -> String {
    let names: Vec<String> = markup
        .calls
        .iter()
        .filter_map(|call| Some(visible::excerpt(call.name.as_ref()?.as_bytes(), 48)))
        .take(2)
        .collect();
    let calls = match (&names[..], markup.calls.len()) {
        ([], _) => "begins a call".into(),
        ([name], 1) => format!("calls {name}"),
        ([first, second], 2) => format!("calls {first} and {second}"),
        ([first, ..], count) if markup.is_partial() => {
            format!("makes at least {} calls, the first to {first}", grouped(count))
        }
        ([first, ..], count) => format!("makes {} calls, the first to {first}", grouped(count)),
    };
    match markup.dialect {
        Dialect { is_unmarked: true, title, .. } => format!("it reads like {title} output that {calls}"),
        Dialect { title, .. } => format!("{title} markup in the text {calls}"),
    }
}

fn whole(layout: &Layout, markup: &Markup) -> Finding {
    let span = markup.span();
    let fix = match (markup.as_json(), &markup.flaw) {
        // An answer stands beside the calls, and would be lost.
        _ if layout.payload().is_some_and(|payload| !markup.holds(payload.span.start)) => Vec::new(),
        (Some(json), None | Some(Flaw::Markup { .. })) => {
            vec![Edit::replace(Span::new(0, layout.json_text().len()), json)]
        }
        (_, Some(Flaw::Json(json))) if markup.calls.len() == 1 => {
            let around = [Span::new(0, json.span.start), Span::new(json.span.end, layout.json_text().len())];
            around.into_iter().filter(|span| !span.is_empty()).map(Edit::delete).collect()
        }
        _ => Vec::new(),
    };
    Finding::new(Kind::ToolCallMarkup, span, subject(markup)).with_next(setting(markup.dialect)).with_fix(fix)
}

/// What makes a server return this dialect as calls.
fn setting(dialect: &Dialect) -> String {
    let [vllm, sglang] = dialect.parsers;
    let lead = if dialect.is_unmarked { "If you expected a tool call, send" } else { "Send" };
    match (vllm, sglang) {
        _ if dialect.is_for_client() => format!(
            "No server parses {}: have your client read the action before it parses JSON, or send `tools` instead.",
            dialect.title
        ),
        ("", _) if dialect.is_unmarked => format!(
            "{lead} `tools`, turn on the server's --tool-call-parser for this model, and keep its special tokens."
        ),
        ("", _) => "vLLM and SGLang have no parser for this spelling. Send `tools` in the request, and keep \
                    examples of it out of the prompt and history; or parse it in your client."
            .into(),
        (_, "") => format!(
            "{lead} `tools`, and start vLLM with --enable-auto-tool-choice --tool-call-parser {vllm} (llama.cpp: --jinja)."
        ),
        _ => format!(
            "{lead} `tools`, and start vLLM with --enable-auto-tool-choice --tool-call-parser {vllm} \
             (SGLang: --tool-call-parser {sglang}; llama.cpp: --jinja)."
        ),
    }
}
