//! `extract`: the one valid payload, or the reason why there is none.

use bytes::Bytes;

use super::{Problem, breaches, invalidity, rivalry};
use crate::diagnose::Contract;
use crate::report::Analysis;

pub fn extract(analysis: &Analysis, contract: &Contract) -> Result<Bytes, Problem> {
    let refusal = rivalry(analysis)
        .or_else(|| invalidity(analysis).into_iter().next())
        .or_else(|| breaches(analysis, contract).0.into_iter().next());
    refusal.map_or_else(|| Ok(analysis.layout().payload_bytes().unwrap_or_default()), Err)
}
