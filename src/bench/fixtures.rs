//! Broken texts with their truth: generated, or read from JSON Lines.

use std::collections::HashSet;

use anyhow::{anyhow, ensure};
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::damage::{CLASSES, inflict};
use super::documents::document;
use crate::source::{self, Digest, Source, View};

pub const DEFAULT_PER_CLASS: usize = 15;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(expecting = "an object with the keys class and broken")]
pub struct Fixture {
    pub class: String,
    pub broken: String,
    /// Kept as written, so that no number is rounded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub truth: Option<Box<RawValue>>,
}

impl Fixture {
    /// A seed gives the same fixtures everywhere, and fewer per class gives the first of them.
    pub fn generate(seed: u64, per_class: usize) -> Vec<Self> {
        let mut seeds = Rng::with_seed(seed);
        let of_class = |(class, damage)| {
            let (mut random, mut seen) = (seeds.fork(), HashSet::new());
            let attempts = std::iter::repeat_with(move || {
                let truth = document(&mut random);
                let text = if random.bool() { format!("{truth:#}") } else { truth.to_string() };
                let broken =
                    inflict(damage, &text, &mut random).filter(|broken| seen.insert(broken.clone()))?;
                Some(Self {
                    class: String::from(class),
                    broken,
                    truth: serde_json::value::to_raw_value(&truth).ok(),
                })
            });
            attempts.flatten().take(per_class)
        };
        CLASSES.into_iter().flat_map(of_class).collect()
    }

    pub fn read(source: &Source) -> anyhow::Result<Vec<Self>> {
        let decoded = source::decode(&View::raw(source.bytes.clone()));
        let fixtures = match decoded.body() {
            list if list.trim_ascii_start().starts_with(b"[") => serde_json::from_slice(list),
            lines => serde_json::Deserializer::from_slice(lines).into_iter().collect(),
        };
        let fixtures: Vec<Self> = fixtures.map_err(|error| {
            anyhow!(
                "{}: {error}; fixtures are JSON Lines of {{class, broken, truth}}, where broken is text",
                source.name
            )
        })?;
        ensure!(!fixtures.is_empty(), "{}: holds no fixtures", source.name);
        Ok(fixtures)
    }

    /// Names the fixture in any run, wherever it stands in the list.
    pub fn fingerprint(&self) -> String {
        let truth = self.truth.as_ref().map_or("", |truth| truth.get());
        let digest = Digest::of([&self.class, &self.broken, truth].join("\0").as_bytes());
        digest.to_string().chars().take(16).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A baseline is comparable only as long as this holds.
    #[test]
    fn the_built_in_fixtures_stay_the_same() {
        let fixtures = Fixture::generate(0, DEFAULT_PER_CLASS);
        let prints: String = fixtures.iter().map(Fixture::fingerprint).collect();
        assert_eq!((fixtures.len(), Digest::of(prints.as_bytes()).short()), (240, "3fb2fdfc…6c59".into()));
        assert_eq!(Fixture::generate(0, 1)[1].broken, fixtures[DEFAULT_PER_CLASS].broken);
    }
}
