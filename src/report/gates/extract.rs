//! `extract`: the one valid payload, or the reason why there is none.

use bytes::Bytes;

use super::{Problem, breaches, invalidity, rivalry};
use crate::diagnose::Contract;
use crate::report::Reading;

pub fn extract(reading: &Reading, contract: &Contract) -> Result<Bytes, Problem> {
    let refusal = rivalry(reading)
        .or_else(|| invalidity(reading).into_iter().next())
        .or_else(|| breaches(reading, contract).0.into_iter().next());
    refusal.map_or_else(|| Ok(reading.layout().payload_bytes().unwrap_or_default()), Err)
}
