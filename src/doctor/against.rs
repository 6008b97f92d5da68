//! What differs between this host's report and another's.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Checkup, Suspect, from_home};
use crate::source::{LoadError, Source, View, decode};

/// The output of `doctor --json` on another host, perhaps from another version.
#[derive(Deserialize)]
pub struct OtherCheckup {
    format: u32,
    host: Map<String, Value>,
    suspects: Vec<Suspect>,
}

#[derive(Serialize)]
pub struct HostDifferences {
    /// The other report's file.
    pub path: String,
    pub host: Vec<FactDifference>,
    pub only_here: Vec<Suspect>,
    pub only_there: Vec<Suspect>,
}

#[derive(Serialize)]
pub struct FactDifference {
    /// Such as `jq.version`.
    pub key: String,
    pub here: Option<String>,
    pub there: Option<String>,
}

impl OtherCheckup {
    pub fn read(source: &Source) -> Result<Self, LoadError> {
        let refused = |cause| {
            LoadError::new(&source.name, format!("not the output of `fencescope doctor --json`: {cause}"))
        };
        let decoded = decode(&View::raw(source.bytes.clone()));
        // The very hosts that we look for print a banner before a report that is made over ssh.
        let before_key = decoded.body().find("\"format\"").map(|key| decoded.body()[..key].trim_ascii_end());
        let start = before_key.and_then(|before| before.strip_suffix(b"{")).map_or(0, <[u8]>::len);
        let report: Self =
            serde_json::from_slice(&decoded.body()[start..]).map_err(|error| refused(error.to_string()))?;
        match report.format {
            1 => Ok(report),
            format => {
                Err(LoadError::new(&source.name, format!("has format {format}; this version reads format 1")))
            }
        }
    }
}

impl HostDifferences {
    pub fn between(checkup: &Checkup, other: &OtherCheckup, path: &str) -> Self {
        let other_home = other.host.get("home").and_then(Value::as_str).unwrap_or_default();
        let own = serde_json::to_value(&checkup.host).unwrap_or_default();
        let here = own.as_object().map(|facts| flattened(facts, &checkup.host.home)).unwrap_or_default();
        let there = flattened(&other.host, other_home);
        let keys: BTreeSet<&String> = here.keys().chain(there.keys()).collect();
        let differing = keys.into_iter().filter(|key| here.get(*key) != there.get(*key));
        let host = differing.map(|key| FactDifference {
            key: key.clone(),
            here: here.get(key).cloned(),
            there: there.get(key).cloned(),
        });
        Self {
            path: path.to_owned(),
            host: host.collect(),
            only_here: missing_from(&other.suspects, &checkup.suspects, &checkup.host.home),
            only_there: missing_from(&checkup.suspects, &other.suspects, other_home),
        }
    }

    pub fn count(&self) -> usize {
        self.host.len() + self.only_here.len() + self.only_there.len()
    }
}

/// Facts by dotted key, without what differs between any two users or only repeats another fact.
fn flattened(facts: &Map<String, Value>, home: &str) -> BTreeMap<String, String> {
    let mut flat = BTreeMap::new();
    let mut add = |key: String, value: &Value| match value {
        Value::Null | Value::Bool(false) => None,
        Value::String(text) => flat.insert(key, from_home(text, home)),
        other => flat.insert(key, other.to_string()),
    };
    for (key, value) in facts.iter().filter(|(key, _)| *key != "home") {
        let Value::Object(fields) = value else {
            add(key.clone(), value);
            continue;
        };
        for (field, value) in
            fields.iter().filter(|(field, value)| *field != "target" || fields.get("path") != Some(value))
        {
            add(format!("{key}.{field}"), value);
        }
    }
    flat
}

/// A suspect that only stands in another file or line is the same suspect.
fn missing_from(others: &[Suspect], suspects: &[Suspect], home: &str) -> Vec<Suspect> {
    let identity = |suspect: &Suspect| {
        let code: Vec<String> = suspect.excerpt.iter().map(|line| line.text.trim().to_owned()).collect();
        (suspect.name.clone(), suspect.reason.clone(), code)
    };
    let known: HashSet<_> = others.iter().map(identity).collect();
    let missing = suspects.iter().filter(|suspect| !known.contains(&identity(suspect)));
    missing.map(|suspect| Suspect { file: from_home(&suspect.file, home), ..suspect.clone() }).collect()
}
