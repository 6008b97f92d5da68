//! Places at which a large gap can be cut in two.

use foldhash::HashMap;
use memchr::memmem;

use super::common::{Cut, Gap, Texts, common_prefix};
use crate::source::{Cancel, Cancelled, Span};

/// A realignment is believed if this many equal bytes follow it.
const CONFIRMATION: usize = 4096;
const PROBE: usize = 48;
const PROBE_REACHES: [usize; 8] = [16, 128, 1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20];
/// Repetitive text matches a probe everywhere; this many matches are tried on each side of the diagonal.
const PROBE_MATCHES: usize = 256;

/// The next place after an isolated edit at which the texts run together again. Reads little more than
/// the edit, where [`unique`] reads the whole gap.
pub fn after_edit(texts: Texts, gap: Gap) -> Option<Cut> {
    let (a, b) = (gap.a.of(texts.a), gap.b.of(texts.b));
    PROBE_REACHES.into_iter().find_map(|reach| {
        let reach = (reach..reach + 4).find(|&at| !matches!(a.get(at), Some(0x80..0xc0)))?;
        let wanted = a.get(reach..reach + CONFIRMATION)?;
        let confirmed = |&at: &usize| common_prefix(wanted, &b[at..]) == CONFIRMATION;
        let probe = &wanted[..PROBE];
        let later = memmem::find_iter(Span::sized(reach, reach + PROBE).of(b), probe);
        let later = later.map(|at| reach + at).take(PROBE_MATCHES).find(confirmed);
        let earlier = memmem::rfind_iter(Span::new(0, reach + PROBE - 1).of(b), probe);
        let earlier = earlier.take(PROBE_MATCHES).find(confirmed);
        let found = later.into_iter().chain(earlier).min_by_key(|at| at.abs_diff(reach))?;
        Some((gap.a.start + reach, gap.b.start + found))
    })
}

/// Cuts at fingerprints that each side has exactly once, as many as are in the same order on both.
pub fn unique(texts: Texts, gap: Gap, cancel: &Cancel) -> Result<Vec<Cut>, Cancelled> {
    const WANTED_SAMPLES: usize = 4096;
    const SPARSEST: usize = 512;
    let threshold = u64::MAX / (gap.longer() / WANTED_SAMPLES).clamp(4, SPARSEST) as u64;
    let in_a = fingerprints(texts.a, gap.a, threshold, cancel)?;
    let in_b = fingerprints(texts.b, gap.b, threshold, cancel)?;
    let mut cuts: Vec<Cut> =
        in_a.iter().filter_map(|(print, &at)| Some((at?, (*in_b.get(print)?)?))).collect();
    cuts.retain(|&cut| cut != gap.end() && !texts.splits_a_character(cut));
    cuts.sort_unstable();
    Ok(longest_rising(&cuts))
}

/// One fixed, well-mixed number for each byte, with bit 1 set; zero for whitespace.
const GEAR: [u64; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < 256 {
        let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ (mixed >> 31)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        table[index] =
            if matches!(index as u8, b' ' | b'\n' | b'\r' | b'\t') { 0 } else { (mixed ^ (mixed >> 29)) | 2 };
        index += 1;
    }
    table
};

/// Hashes of the last 32 bytes that are not whitespace, with the offset past them, or `None` if repeated.
/// Only hashes below `threshold` are kept, so both sides sample the same places whatever their layout.
fn fingerprints(
    text: &[u8],
    span: Span,
    threshold: u64,
    cancel: &Cancel,
) -> Result<HashMap<u64, Option<usize>>, Cancelled> {
    const CHUNK: usize = 1 << 20;
    let expected = span.len() / usize::try_from(u64::MAX / threshold).unwrap_or(usize::MAX);
    let mut found = HashMap::with_capacity_and_hasher(expected, Default::default());
    let mut hash = 0_u64;
    for (number, chunk) in span.of(text).chunks(CHUNK).enumerate() {
        cancel.check()?;
        for (index, &byte) in chunk.iter().enumerate() {
            // Whitespace changes nothing here. A branch to skip it would be mispredicted at every word.
            let gear = GEAR[usize::from(byte)];
            hash = (hash << (gear & 2)).wrapping_add(gear);
            if hash < threshold && gear != 0 {
                let past = span.start + number * CHUNK + index + 1;
                found.entry(hash).and_modify(|place| *place = None).or_insert(Some(past));
            }
        }
    }
    Ok(found)
}

/// The longest selection of `cuts`, which rise in A, that also rises in B.
pub fn longest_rising(cuts: &[Cut]) -> Vec<Cut> {
    let mut ends: Vec<usize> = Vec::new();
    let mut before = Vec::with_capacity(cuts.len());
    for (index, cut) in cuts.iter().enumerate() {
        let length = ends.partition_point(|&end| cuts[end].1 < cut.1);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut chosen: Vec<Cut> = std::iter::successors(ends.last().copied(), |&index| before[index])
        .map(|index| cuts[index])
        .collect();
    chosen.reverse();
    chosen
}
