//! Narrows a list by words. Each item has a lowercase line to match against, such as
//! `log.jsonl:7 fenced rejected`; `fenced -rejected` keeps the fenced ones that were not rejected.

use memchr::memmem::Finder;

#[derive(Default)]
pub struct Filter {
    text: String,
    /// The items that pass, in the order of the list.
    pub shown: Vec<usize>,
    /// How many items it has been shown.
    seen: usize,
}

/// A word such as `tool:get` matches `tool:get_order` only while no item has just that word.
fn matcher(text: &str, items: &[Box<str>]) -> impl Fn(&str) -> bool + use<> {
    let term = |word: &str| {
        let bare = word.strip_prefix('-').unwrap_or(word);
        let is_field = bare
            .split_once(':')
            .is_some_and(|(name, value)| name.chars().all(char::is_alphabetic) && !value.is_empty());
        let whole = Finder::new(&format!("{bare} ")).into_owned();
        let is_whole = is_field && items.iter().any(|words| whole.find(words.as_bytes()).is_some());
        (!word.starts_with('-'), if is_whole { whole } else { Finder::new(bare).into_owned() })
    };
    let terms: Vec<_> =
        text.to_lowercase().split_whitespace().filter(|word| *word != "-").map(term).collect();
    move |words| terms.iter().all(|(wanted, term)| term.find(words.as_bytes()).is_some() == *wanted)
}

fn has_match(text: &str, items: &[Box<str>]) -> bool {
    items.iter().map(|words| &**words).any(matcher(text, items))
}

impl Filter {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Tries the items that it has not seen yet. Each must also pass `is_wanted`.
    pub fn catch_up(&mut self, words: &[Box<str>], is_wanted: impl Fn(usize) -> bool) {
        let matches = matcher(&self.text, words);
        self.shown.extend((self.seen..words.len()).filter(|&item| is_wanted(item) && matches(&words[item])));
        self.seen = words.len();
    }

    /// The next of `presets` that matches anything, and after the last no filter.
    pub fn next_preset(&self, presets: &[&'static str], words: &[Box<str>]) -> &'static str {
        let next = presets.iter().position(|preset| *preset == self.text).map_or(0, |index| index + 1);
        presets[next..].iter().copied().find(|preset| has_match(preset, words)).unwrap_or_default()
    }

    /// Its text with `field:` set to the next of `values` that matches anything, and after the last unset.
    pub fn with_next_value(&self, field: &str, values: &[&str], words: &[Box<str>]) -> String {
        let prefix = format!("{field}:");
        let (own, others): (Vec<&str>, Vec<&str>) =
            self.text.split_whitespace().partition(|word| word.starts_with(&prefix));
        let current = values.iter().position(|value| own.iter().any(|word| word[prefix.len()..] == **value));
        let others = others.join(" ");
        let mut texts = values[current.map_or(0, |index| index + 1)..]
            .iter()
            .map(|value| format!("{others} {prefix}{value}"));
        texts.find(|text| has_match(text, words)).unwrap_or_else(|| others.clone()).trim().into()
    }
}
