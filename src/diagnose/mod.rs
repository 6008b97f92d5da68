//! What is wrong with a transcript, and what would mend it.
//!
//! [`Findings`] do not depend on a consumer. [`Evidence::cause`] and [`Evidence::what_ifs`] hold one
//! consumer's outcome against them, and [`Contract::check`] judges the payload's value.

mod cause;
mod contract;
mod evidence;
mod findings;
mod what_if;

pub use contract::{
    Contract, Formats, Keys, Misfits, Schema, SchemaError, SchemaErrors, is_schema_word, misfits,
};
pub use evidence::Evidence;
pub use findings::{Findings, most_telling};
pub use what_if::{WhatIf, WhatIfs};
