//! The places that can be read in several ways, and the readings that they add up to.

use super::{Doubt, MOST_READINGS, Readings};
use crate::finding::Edit;
use crate::json::tolerant::Fault;
use crate::source::Span;

/// The ways to read one place, the likeliest first. `None` is the tolerant reader's own, and
/// each comes with whether it is remote.
pub struct Choice {
    pub ways: Vec<(Option<Fault>, bool)>,
    pub doubt: Doubt,
}

/// What is known so far, in offsets of the document.
#[derive(Default)]
pub struct Choices {
    pub list: Vec<Choice>,
    pub open_doubt: Option<Doubt>,
    /// See [`Readings::work`].
    pub work: usize,
}

impl Choices {
    pub fn settle(&mut self, slip: Fault) {
        let doubt = Doubt { span: slip.span, phrase: slip.phrase };
        self.list.push(Choice { ways: vec![(Some(slip), false)], doubt });
    }

    /// Adds `other` as a second way to read its place. Several places with the same doubt are one choice.
    pub fn doubt(&mut self, other: Fault, phrase: &'static str) {
        match self.list.iter_mut().rev().take(MOST_READINGS).find(|choice| choice.doubt.phrase == phrase) {
            Some(Choice { ways, .. }) => {
                ways.iter_mut().flat_map(|way| &mut way.0).for_each(|slip| slip.fix.extend(other.fix.clone()))
            }
            None => {
                let doubt = Doubt { span: other.span, phrase };
                self.list.push(Choice { ways: vec![(None, false), (Some(other), false)], doubt });
            }
        }
    }

    pub fn leave_open(&mut self, span: Span, phrase: &'static str) {
        self.open_doubt.get_or_insert(Doubt { span, phrase });
    }

    pub fn likeliest(&self) -> impl Iterator<Item = &Fault> {
        self.list.iter().filter_map(|choice| choice.ways[0].0.as_ref())
    }

    pub fn likeliest_edits(&self) -> impl Iterator<Item = &Edit> {
        self.likeliest().flat_map(|slip| &slip.fix)
    }

    /// Moves every offset as `place` says.
    pub fn moved(mut self, place: impl Fn(Span) -> Span) -> Self {
        for choice in &mut self.list {
            choice.doubt.span = place(choice.doubt.span);
            choice.ways.iter_mut().flat_map(|way| &mut way.0).for_each(|slip| slip.move_by(&place));
        }
        self.open_doubt = self.open_doubt.map(|doubt| Doubt { span: place(doubt.span), ..doubt });
        self
    }

    /// Every combination of ways, as far as there is room.
    pub fn into_readings(self, room: usize) -> Readings {
        let mut readings = Readings { open_doubt: self.open_doubt, work: self.work, ..Readings::default() };
        for Choice { ways, doubt } in self.list {
            let has_rival = ways.iter().skip(1).any(|(_, is_remote)| !is_remote);
            if ways.len() > 1
                && (readings.doubt.is_none()
                    || has_rival && readings.all[1..].iter().all(|other| other.is_remote))
            {
                readings.doubt = Some(doubt);
            }
            let known = readings.all.len();
            let others = ways.iter().skip(1).flat_map(|way| (0..known).map(move |index| (way, index)));
            for ((slip, is_remote), index) in others {
                if readings.all.len() >= room {
                    readings.open_doubt = readings.open_doubt.or(has_rival.then_some(doubt));
                    break;
                }
                let mut other = readings.all[index].clone();
                other.slips.extend(slip.clone());
                other.is_remote |= is_remote;
                readings.all.push(other);
            }
            readings.all[..known].iter_mut().for_each(|reading| reading.slips.extend(ways[0].0.clone()));
        }
        readings
    }
}
