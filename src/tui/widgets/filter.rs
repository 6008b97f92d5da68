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

/// How an item's line holds `tool:get`, so that it is not confused with `tool:get_order` or with
/// the same letters in a text.
pub fn field(name: &str, value: &str) -> String {
    format!("\0{name}:{value}\0")
}

fn matcher(text: &str, items: &[Box<str>]) -> impl Fn(&str) -> bool + use<> {
    let term = |word: &str| {
        let bare = word.strip_prefix('-').unwrap_or(word);
        // A whole field if any item has it, else the start of one, else plain text.
        let fields = bare.contains(':').then(|| [format!("\0{bare}\0"), format!("\0{bare}")]);
        let mut fields = fields.into_iter().flatten().map(|field| Finder::new(&field).into_owned());
        let field = fields.find(|field| items.iter().any(|words| field.find(words.as_bytes()).is_some()));
        (!word.starts_with('-'), field.unwrap_or_else(|| Finder::new(bare).into_owned()))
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
        let matches = matcher(&self.text, words);
        self.shown.extend((self.seen..words.len()).filter(|&item| is_wanted(item) && matches(&words[item])));
        self.seen = words.len();
    }

    /// The next of `presets` that matches anything, and after the last no filter.
    pub fn next_preset(&self, presets: &[&'static str], words: &[Box<str>]) -> &'static str {
        let next = presets.iter().position(|preset| *preset == self.text).map_or(0, |index| index + 1);
        let has_match = |preset: &&str| words.iter().map(|words| &**words).any(matcher(preset, words));
        presets[next..].iter().copied().find(has_match).unwrap_or_default()
    }
}
