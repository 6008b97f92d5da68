//! Tries the slips at each place that the tolerant reader had to guess at, and ranks them.

use bytes::Bytes;

use super::choices::{Choice, Choices};
use super::cost::{self, MARGIN, SLIP, Score, Site, Trial, USUAL};
use super::slips::{self, Slip};
use super::{Doubt, MOST_READINGS, Sought, WORK};
use crate::finding::Kind;
use crate::json::tolerant::{self, Fault};
use crate::source::Span;

/// No more copies of one document are read than this.
const TRIALS: usize = 4096;
/// Past this many copies, the rest may add up to [`SPARE_WORK`] bytes, so that a short reply is quick.
const FEW_TRIALS: usize = 256;
const SPARE_WORK: usize = 16 << 20;
/// Looking this far ahead costs as much as another trial, also in a shorter document.
const SHORT: usize = 16 << 10;
/// A token takes about as long to score as this many bytes take to read.
const TOKEN_WORK: usize = 32;

const TOO_MANY: &str = "a quote or bracket is out of place, and the text is too long to try every reading";

/// For a document that is too large to weigh.
pub fn unweighed(document: &[u8]) -> Choices {
    let mut choices = Choices::default();
    let mut guesses = cost::Guesses::new(document);
    tolerant::read(document, 0, 0, &mut guesses);
    guesses.first.into_iter().for_each(|guess| choices.leave_open(guess, TOO_MANY));
    choices
}

/// Goes through the places that the reader had to guess at, from left to right.
pub fn weigh(document: &Bytes, sought: Sought) -> Choices {
    let mut choices = Choices::default();
    if cost::has_only_harmless_faults(document) {
        return choices;
    }
    let mut current = Trial::of(document, []);
    let size = document.len().max(1);
    let mut trials_left = (FEW_TRIALS + SPARE_WORK / size).min(WORK / size).min(TRIALS);
    let (mut done, mut readings) = (0, 1);
    while let Some(site) = current.sites.iter().copied().find(|site| site.original.start >= done) {
        done = site.original.start + 1;
        // A slip that alone costs as much as the text does without it cannot be the likeliest.
        let too_dear = if sought == Sought::Likeliest { current.score.total() } else { u32::MAX };
        let slips = slips::around(&current, site, too_dear);
        // One slip may explain every later site. If the first has not, there may be too many to begin on.
        let is_endless = !choices.list.is_empty() && current.sites.len() > choices.list.len() + trials_left;
        let Some(left) = trials_left.checked_sub(slips.len() + 1).filter(|_| !is_endless) else {
            let mut unweighed = current.sites.iter().filter(|other| other.original >= site.original);
            unweighed
                .find(|site| site.is_guess)
                .into_iter()
                .for_each(|site| choices.leave_open(site.original, TOO_MANY));
            break;
        };
        trials_left = left.saturating_sub(slips.len() * (current.look_ahead / size.max(SHORT)));
        choices.work += (slips.len() + 1) * (size + current.look_ahead + TOKEN_WORK * current.tokens.len());
        let ways = rank(document, &choices, &current, site, slips);
        let is_changed = ways[0].0.is_some();
        if site.is_unpaired && !is_changed && ways.len() == 1 {
            choices.leave_open(
                site.original,
                "a quote inside a string has no partner, so it may be text or end the string",
            );
        }
        let phrase = ways.iter().take(2).flat_map(|way| &way.0).next().map_or("", slips::doubt_phrase);
        readings *= ways.iter().filter(|(_, is_remote)| !is_remote).count();
        choices.list.push(Choice { ways, doubt: Doubt { span: site.original, phrase } });
        // With more readings than are kept, it stays ambiguous whatever the rest of the text says.
        if readings > MOST_READINGS {
            break;
        }
        if is_changed {
            current = Trial::of(document, choices.likeliest_edits());
        } else if site.is_hopeless {
            break;
        }
    }
    choices
}

/// The ways to read `site` that fit, the likeliest first, each with whether it is remote.
fn rank(
    document: &Bytes,
    choices: &Choices,
    current: &Trial,
    site: Site,
    slips: Vec<Slip>,
) -> Vec<(Option<Fault>, bool)> {
    struct Way {
        slip: Option<Fault>,
        score: Score,
        cost: u32,
        may_lead: bool,
        /// It is all that is wrong with the text.
        explains_all: bool,
    }
    let own = current.score;
    let mut ways =
        vec![Way { slip: None, score: own, cost: own.total(), may_lead: true, explains_all: false }];
    for Slip { mut fault, cost, may_lead } in slips {
        fault.move_by(|span| current.edited.original_span(span));
        let trial = Trial::of(document, choices.likeliest_edits().chain(&fault.fix));
        let score = trial.score;
        // Without one quote, all that follows would pass for a string that is cut.
        let swallows_rest = score.is_cut()
            && fault.kind == Kind::UnescapedQuote
            && fault.fix.len() == 1
            && trial.tokens.len() < current.tokens.len();
        if swallows_rest
            || score.hopeless > own.hopeless
            || score.left_open > own.left_open
            || trial.ends_early
        {
            continue;
        }
        let mended =
            Span::new(fault.span.start.min(site.original.start), fault.span.end.max(site.original.end));
        let left_here = || {
            trial.sites.iter().filter(|left| left.is_fault && mended.covers(Span::at(left.original.start)))
        };
        // A slip that needs a further guess to make sense of the text is only a story about it.
        let is_known = |left: &Site| {
            current.sites.binary_search_by_key(&left.original.start, |known| known.original.start).is_ok()
        };
        let is_mended = !left_here().any(|left| left.is_grave)
            && trial.sites.iter().all(|left| !left.is_grave || is_known(left));
        // Only a clearly better reading may call a text whole that looks cut.
        let hides_cut = own.is_cut() && !score.is_cut() && cost + score.total() + MARGIN > own.total();
        let explains_all = cost <= SLIP
            && score.faults == 0
            && choices.likeliest().next().is_none()
            && fault.fix.len() == 1
            && fault.fix[0].text.len() <= 1;
        let may_lead = may_lead && is_mended && !hides_cut && !(site.is_hopeless && score.is_cut());
        // Several brackets are often lost at one place, but a quote that mends nothing there explains little.
        let cost = cost
            + if is_mended && left_here().next().is_none() || fault.kind == Kind::MismatchedBracket {
                0
            } else {
                USUAL
            };
        ways.push(Way { slip: Some(fault), score, cost: cost + score.total(), may_lead, explains_all });
    }
    ways.sort_by_key(|way| way.cost);
    let first = ways.remove(ways.iter().position(|way| way.may_lead).unwrap_or(0));
    let mut seen = vec![first.score.print];
    let mut fitting = vec![(first.slip, false)];
    for way in ways {
        let fits =
            way.cost < first.cost + MARGIN || (way.explains_all && way.score.layout <= first.score.layout);
        if fits && way.score.hopeless <= first.score.hopeless && !seen.contains(&way.score.print) {
            seen.push(way.score.print);
            fitting.push((way.slip, first.score.is_cut() && !way.score.is_cut()));
        }
    }
    fitting
}
