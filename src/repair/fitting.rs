//! The readings of an original that remain once the contract has had its say.

use super::Text;
use super::mend::mend_reading;
use super::original::{Extent, extents};
use super::outline::Outline;
use super::respell::{BareWords, draft_reading};
use crate::diagnose::Contract;
use crate::diff::{common_prefix, same_value};
use crate::finding::{Edit, apply};
use crate::json::readings::{Doubt, Reading, Readings, Sought};
use crate::json::squeezed;
use crate::source::{Span, char_start, visible};

/// A reading is shown by this many characters, from a little before where it parts from the others.
const SHOWN: usize = 72;
const SHOWN_BEFORE: usize = 28;

#[derive(Clone, Debug)]
pub struct Fit {
    pub reading: Reading,
    /// Its repair, or a draft if the likeliest reading has none. It is made only where there are readings
    /// to tell apart.
    pub json: Option<Vec<u8>>,
}

#[derive(Clone, Debug)]
pub struct Fitting {
    /// The likeliest comes first, and no two give the same value. Never empty.
    pub fits: Vec<Fit>,
    /// Where they part, or could.
    pub doubt: Option<Doubt>,
    /// No reading can be vouched for.
    pub is_ambiguous: bool,
    /// Some readings are not listed, so no contract can settle it.
    pub is_open: bool,
    /// How many more the contract ruled out.
    pub ruled_out: usize,
}

/// Why no one reading can be vouched for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ambiguity {
    pub doubt: Doubt,
    /// The telling part of each reading that is known, as JSON. Safe to print.
    pub readings: Vec<String>,
    /// No contract can settle it.
    pub is_open: bool,
}

impl Fitting {
    pub fn only(reading: Reading) -> Self {
        let fits = vec![Fit { reading, json: None }];
        Self { fits, doubt: None, is_ambiguous: false, is_open: false, ruled_out: 0 }
    }

    pub fn of(original: Text, contract: &Contract) -> Self {
        let first = extents(original.layout).next();
        let Readings { all, doubt, open_doubt, .. } = match first {
            Some(Extent { candidate: Some(candidate), .. }) => original.layout.readings(&candidate),
            Some(Extent { span, .. }) => Readings::of(original.layout.json_bytes(), span, Sought::All),
            None => Readings::default(),
        };
        let has_choice = all.len() > 1;
        let (mut fits, mut prints) = (Vec::<Fit>::new(), Vec::new());
        // A value that cannot be mended, such as NaN, must not hide a doubt elsewhere.
        let mut are_drafts = false;
        for reading in all {
            let mut json =
                has_choice.then(|| mend_reading(original, &reading).ok()).flatten().map(|mended| mended.text);
            are_drafts |= has_choice && fits.is_empty() && json.is_none();
            if are_drafts && json.is_none() {
                json = draft_reading(original, &reading, BareWords::Quoted).ok();
            }
            // Comparing each pair in full would cost more than the weighing did.
            let print = json.as_deref().and_then(print_of);
            let is_new = |json: &Vec<u8>| {
                !fits.iter().zip(&prints).any(|(fit, &other)| other == print && fit.gives(json))
            };
            if fits.is_empty() || json.as_ref().is_some_and(is_new) {
                fits.push(Fit { reading, json });
                prints.push(print);
            }
        }
        let known = fits.len();
        let is_mendable = fits[0].json.is_some();
        let keeps_contract = |fit: &Fit| {
            fit.json.as_ref().is_some_and(|json| contract.check(json, Span::new(0, json.len()), 0).total == 0)
        };
        // The `null` in a draft is nobody's value, so no contract can judge it.
        if is_mendable && !are_drafts && !contract.is_empty() && fits.iter().any(keeps_contract) {
            fits.retain(keeps_contract);
        }
        let has_rival =
            is_mendable && fits[1..].iter().any(|fit| fit.reading.is_remote <= fits[0].reading.is_remote);
        Self {
            doubt: if has_rival { doubt } else { open_doubt.or(doubt) },
            is_ambiguous: has_rival || open_doubt.is_some(),
            is_open: open_doubt.is_some(),
            ruled_out: known - fits.len(),
            fits,
        }
    }

    /// The index of the reading that `json` takes.
    pub fn taken_by(&self, json: &[u8]) -> Option<usize> {
        self.fits.iter().position(|fit| fit.gives(json))
    }

    /// Whether the readings are equal but for the value at `pointer`.
    pub fn differ_only_at(&self, pointer: &str) -> bool {
        let without_it = |json: &Vec<u8>| {
            let outline = Outline::of_valid(&json.clone().into(), 0).ok()?;
            Some(apply(json, &[Edit::replace(outline.node(outline.find(0, pointer)?).span, "null")]))
        };
        let mut rests = self.fits.iter().flat_map(|fit| &fit.json).map(without_it);
        let first = rests.next().flatten();
        rests.all(|rest| {
            rest.zip(first.as_ref())
                .is_some_and(|(rest, first)| same_value(rest.trim_ascii(), first.trim_ascii()))
        })
    }

    pub fn ambiguity(&self) -> Option<Ambiguity> {
        let texts: Vec<Vec<u8>> =
            self.fits.iter().flat_map(|fit| &fit.json).map(|json| squeezed(json).collect()).collect();
        let shown = |(index, text): (usize, &Vec<u8>)| {
            let others = texts.iter().enumerate().filter(|&(other, _)| other != index);
            let parting = others.map(|(_, other)| common_prefix(text, other)).max().unwrap_or(0);
            let start =
                if text.len() <= SHOWN { 0 } else { char_start(text, parting.saturating_sub(SHOWN_BEFORE)) };
            format!("{}{}", if start > 0 { "…" } else { "" }, visible::excerpt(&text[start..], SHOWN))
        };
        let readings =
            if texts.len() > 1 { texts.iter().enumerate().map(shown).collect() } else { Vec::new() };
        Some(Ambiguity { doubt: self.doubt?, readings, is_open: self.is_open })
    }
}

/// Equal for equal values.
fn print_of(json: &[u8]) -> Option<u64> {
    Outline::of_valid(&json.trim_ascii().to_vec().into(), 0).ok()?.prints.first().copied()
}

impl Fit {
    fn gives(&self, json: &[u8]) -> bool {
        self.json.as_ref().is_some_and(|own| same_value(own.trim_ascii(), json.trim_ascii()))
    }
}
