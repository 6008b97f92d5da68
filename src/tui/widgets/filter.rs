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

fn matcher(text: &str) -> impl Fn(&str) -> bool + use<> {
    let term = |word: &str| {
        (!word.starts_with('-'), Finder::new(word.strip_prefix('-').unwrap_or(word)).into_owned())
    };
    let terms: Vec<_> =
        text.to_lowercase().split_whitespace().filter(|word| *word != "-").map(term).collect();
    move |words| terms.iter().all(|(wanted, term)| term.find(words.as_bytes()).is_some() == *wanted)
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
        let matches = matcher(&self.text);
        self.shown.extend((self.seen..words.len()).filter(|&item| is_wanted(item) && matches(&words[item])));
        self.seen = words.len();
    }

    /// The next of `presets` that matches anything, and after the last no filter.
    pub fn next_preset(&self, presets: &[&'static str], words: &[Box<str>]) -> &'static str {
        let next = presets.iter().position(|preset| *preset == self.text).map_or(0, |index| index + 1);
        let has_match = |preset: &&str| words.iter().map(|words| &**words).any(matcher(preset));
        presets[next..].iter().copied().find(has_match).unwrap_or_default()
    }
}
