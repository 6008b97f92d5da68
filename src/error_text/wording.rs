//! What an error proves, in words.

use super::{Complaint, ErrorText, Field, causes};
use crate::source::visible;

impl ErrorText {
    /// `Python's json, under LangChain,`, ready for a verb.
    pub fn speaker(&self) -> String {
        let label = self
            .dialect
            .map(|dialect| if self.parser() == Some("pydantic") { "pydantic" } else { dialect.label });
        match (label, self.framework) {
            (Some(parser), Some(framework)) => format!("{parser}, under {framework},"),
            (Some(name), None) | (None, Some(name)) => name.into(),
            (None, None) => "The program".into(),
        }
    }

    /// What the message proves, as a sentence without its full stop. Safe to print.
    pub fn proof(&self) -> String {
        let speaker = self.speaker();
        if self.complaint.is_about_fields() {
            let extent = if self.complaint == Complaint::Contract { "" } else { " as far as it was read" };
            let mut named: Vec<String> = self.fields.iter().take(3).map(Field::words).collect();
            named.extend((self.fields.len() > 3).then(|| format!("and {} more", self.fields.len() - 3)));
            let named = if named.is_empty() { "it names no field".into() } else { named.join(" · ") };
            return match self.causes.first() {
                Some(&cause) if cause == causes::OBJECT => {
                    format!("{speaker} rejected a value that is not from JSON ({named})")
                }
                Some(&cause) if cause == causes::NOTHING => {
                    format!("{speaker} was given no value to check ({named})")
                }
                _ => format!("The JSON was valid{extent}, and {speaker} rejected what it holds ({named})"),
            };
        }
        let mut words =
            format!("{speaker} {}", causes::proof(self.complaint, self.distance, self.found.is_some()));
        let is_placed = self.distance != Some(0) && self.complaint != Complaint::Empty;
        let found = self.found.as_ref().filter(|_| self.complaint != Complaint::Empty);
        let details = [
            found.map(|found| format!("found `{}`", visible::excerpt(found.as_bytes(), 24))),
            self.place.filter(|_| is_placed).map(|place| match (self.parser(), self.complaint) {
                (Some("python"), Complaint::CutInString) => format!("it opens at {}", place.words()),
                _ => format!("at {}", place.words()),
            }),
        ];
        let details: Vec<String> = details.into_iter().flatten().collect();
        if !details.is_empty() {
            words += &format!(" ({})", details.join(" "));
        }
        self.layer.map(|layer| format!("In {layer}, {words}")).unwrap_or(words)
    }
}
