//! The text, or the two, that an entry stands for.

use std::sync::Arc;

use bytes::Bytes;

use super::entries::severity_of;
use super::{Entries, Entry, Item};
use crate::report::{Analysis, Answer, InputFile, Inspection, LIST_LIMIT, Settings};
use crate::source::{RawOffset, Side, Source, grouped};

impl Entries {
    /// Ready to inspect under `settings`, which are for parts alone.
    pub fn texts(&self, entry: &Entry, settings: &Settings) -> Vec<Arc<Inspection>> {
        let inspect = |analysis: Arc<Analysis>| {
            let inspection = Inspection::new(Arc::clone(&analysis), settings.clone());
            // A pasted error is no news about the parts that do not give it.
            Arc::new(match inspection.error_match() {
                Some(found) if found.outcome.is_none() => {
                    Inspection::new(analysis, settings.clone().with_error(""))
                }
                _ => inspection,
            })
        };
        let files = &self.files;
        let attached = |side: Side, part| inspect(Arc::new(files.report(side).analysis_of(Some(part))));
        let detached = |side: Side, part| inspect(files.report(side).detached(part));
        match (entry.first(), files.runs()) {
            (None, _) => files.leads().to_vec(),
            (Some((side, Item::Unread(index))), _) => {
                let (file, place) = (&files.report(side).file, &self.unread[side.index()][index]);
                let name = format!("{} from {}", file.source.name, file.position(place.span.start));
                vec![loose(name, file.raw().slice_ref(place.span.as_span().of(file.raw())))]
            }
            (Some((_, Item::Setting(index))), runs) => {
                let member = |side: Side| {
                    let setting = &runs?.settings[index];
                    let key = serde_json::Value::from(setting.name.as_str()).to_string();
                    let value = setting.json[side.index()].as_ref();
                    let member =
                        value.map(|value| [key.as_bytes(), b": ", value].concat()).unwrap_or_default();
                    let name = format!("{} request", files.report(side).file.source.name);
                    Some(loose(name, [b"{", &member[..], b"}"].concat().into()))
                };
                Side::BOTH.into_iter().filter_map(member).collect()
            }
            (Some(_), None) if files.pair.is_some() => {
                let or_lead = |side: Side| {
                    entry
                        .part(side)
                        .map_or_else(|| Arc::clone(&files.leads()[side.index()]), |part| attached(side, part))
                };
                Side::BOTH.map(or_lead).into()
            }
            (Some((side, Item::Part(part))), _) => {
                match (entry.part(side.other()), self.before_change(entry)) {
                    (Some(other), _) => vec![detached(Side::A, part), detached(Side::B, other)],
                    (None, Some(earlier)) => vec![detached(side, earlier), detached(side, part)],
                    (None, None) => vec![attached(side, part)],
                }
            }
        }
    }

    /// In one file, the part that this one should have repeated.
    pub fn before_change(&self, entry: &Entry) -> Option<usize> {
        let part = self.part(entry, Side::A).filter(|_| self.files.pair.is_none())?;
        let (parts, turn) = (self.files.report(Side::A).parts(), part.changed_from?);
        let of_turn =
            parts.partition_point(|old| old.turn < turn)..parts.partition_point(|old| old.turn <= turn);
        let alike = of_turn.filter(|&index| parts[index].kind_hash() == part.kind_hash());
        alike.max_by_key(|&index| parts[index].call_id == part.call_id)
    }

    /// The file's offset for one in a text that was taken out of it.
    pub fn offset_in_file(&self, entry: &Entry, side: Side, offset: RawOffset) -> RawOffset {
        match (entry.items[side.index()], self.part(entry, side)) {
            (_, Some(part)) => part.view.raw_offset(offset.0.min(part.text().len())),
            (Some(Item::Unread(index)), _) => {
                RawOffset::at(self.unread[side.index()][index].span.start.0 + offset.0)
            }
            _ => RawOffset::at(0),
        }
    }

    /// `Turn 14`, `Turn 14 (15 in B)` or `The request`.
    pub fn title(&self, entry: &Entry) -> String {
        let is_runs = self.files.runs().is_some();
        match Side::BOTH.map(|side| self.part(entry, side).map(|part| grouped(part.turn))) {
            [Some(a), Some(b)] if a != b => format!("Turn {a} ({b} in B)"),
            [Some(a), None] if is_runs => format!("Turn {a}, only in A"),
            [None, Some(b)] if is_runs => format!("Turn {b}, only in B"),
            [Some(turn), _] | [_, Some(turn)] => format!("Turn {turn}"),
            [None, None] => "The request".into(),
        }
    }

    /// Of an unread place, what matters is why, and not what its bytes would be on their own.
    pub fn unread_answer(&self, entry: &Entry) -> Option<Answer> {
        let (side, Item::Unread(index)) = entry.first()? else { return None };
        let place = &self.unread[side.index()][index];
        Some(Answer::new(severity_of(place), format!("Not read: {}.", place.reason), Some(&place.next)))
    }
}

/// Bytes that are no part, so that no consumer or contract of the user's applies.
fn loose(name: String, bytes: Bytes) -> Arc<Inspection> {
    let file = Arc::new(InputFile::as_is(Source::new(name, bytes)));
    Arc::new(Inspection::new(Arc::new(Analysis::of(file, LIST_LIMIT)), Settings::default()))
}
