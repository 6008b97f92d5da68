//! Puts stand-ins in place of the user's words, and lists those that had to stay.

use std::collections::BTreeSet;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use memchr::memmem;

use super::draft::{CONTRACT, Draft, Token, characters, is_in_word, pieces};
use super::reduce::Reducer;
use crate::diagnose::is_schema_word;
use crate::source::char_at;

/// None of them starts an escape, a literal or an exponent.
const LETTERS: &[u8] = b"xyzwqjkv";
/// With more words than this, the ways that take many trials are left out or put off.
const FEW_WORDS: usize = 24;

/// Everything that the user gave.
pub struct Inputs(pub Vec<Bytes>);

impl Inputs {
    fn has_word(&self, word: &[u8]) -> bool {
        self.0.iter().any(|text| {
            let is_edge = |at: usize| text.get(at).is_none_or(|byte| !byte.is_ascii_alphanumeric());
            memmem::find_iter(text, word).any(|at| is_edge(at.wrapping_sub(1)) && is_edge(at + word.len()))
        })
    }

    /// `x`, `y`, … `xx`, `yx`, …, or with `are_numbers` 1, 2, …; but none that could be taken for the user's.
    fn stand_ins(&self, are_numbers: bool) -> impl Iterator<Item = Vec<u8>> {
        let spell = move |number: usize| {
            let rests = std::iter::successors(Some(number - 1), |rest| (rest / LETTERS.len()).checked_sub(1));
            match are_numbers {
                true => number.to_string().into_bytes(),
                false => rests.map(|rest| LETTERS[rest % LETTERS.len()]).collect(),
            }
        };
        // A long table may have every small number.
        let tried = (1..100).chain((3..10).map(|digits| 10_usize.pow(digits) - 1));
        tried.map(spell).filter(|word| !self.has_word(word)).chain((1000..).map(spell))
    }

    /// What the draft still has of the inputs, in order. A stand-in that happens to be a word of theirs counts.
    pub fn kept_in(&self, draft: &Draft) -> Vec<Bytes> {
        let (mut kept, mut known) = (Vec::<Bytes>::new(), HashMap::<Vec<u8>, bool>::default());
        for text in [0, 1, CONTRACT] {
            let tokens: Vec<Token> = draft.tokens.iter().copied().filter(|token| token.is_in(text)).collect();
            let spellings = tokens.iter().map(|&token| draft.spelling(token));
            let whole: Vec<u8> = spellings.clone().flatten().copied().collect();
            let is_private: Vec<bool> = (tokens.iter().zip(spellings))
                .flat_map(|(token, spelling)| std::iter::repeat_n(token.is_private, spelling.len()))
                .collect();
            let mut at = 0;
            for piece in pieces(&whole) {
                let is_theirs = piece[0].is_ascii_alphanumeric()
                    && *known.entry(piece.to_vec()).or_insert_with(|| self.has_word(piece));
                for run in is_private[at..at + piece.len()].chunk_by(|a, b| is_theirs || a == b) {
                    kept.extend(
                        (is_theirs || run[0]).then(|| Bytes::copy_from_slice(&whole[at..at + run.len()])),
                    );
                    at += run.len();
                }
            }
        }
        let mut seen = HashSet::default();
        kept.retain(|word| seen.insert(word.clone()));
        kept
    }
}

/// A word of the same length and shape: `Order_17` gives `Xxxxx_99`. Where it is a misspelling of `twin`,
/// it stays one.
fn masked(word: &[u8], twin: &[u8]) -> Vec<u8> {
    if let [b'\\', rest @ ..] = word {
        return match rest.to_ascii_lowercase()[..] {
            [b'u', b'd', b'8'..=b'b', ..] => br"\ud800".into(),
            [b'u', b'd', b'c'..=b'f', ..] => br"\udc00".into(),
            _ => br"\u00e9".into(),
        };
    }
    let mut twins = characters(twin).filter(|_| twin.len() == word.len());
    let mask = |character: &[u8]| -> &[u8] {
        let differs = twins.next().is_some_and(|twin| !twin.eq_ignore_ascii_case(character));
        let choices = match character {
            [b'_'] => ["_", "_"],
            [b'$'] => ["$", "$"],
            [b'0'..=b'9'] => ["9", "8"],
            [b'A'..=b'Z'] => ["X", "Y"],
            [..0x80] => ["x", "y"],
            [_] => return b"\xe9",
            [_, _] => ["é", "ü"],
            [_, _, _] => ["あ", "い"],
            _ => ["𝑥", "𝑦"],
        };
        choices[usize::from(differs)].as_bytes()
    };
    characters(word).flat_map(mask).copied().collect()
}

/// The tokens at some indexes, and the spelling that is to stand there.
type Replacement = (Vec<usize>, u32);

fn replace(tokens: &mut [Token], (places, spelling): &Replacement) {
    for &place in places {
        tokens[place] = Token { spelling: *spelling, is_private: false, ..tokens[place] };
    }
}

impl Reducer<'_> {
    /// The private words with their places. Unless `are_joined`, each place of a word counts on its own.
    fn private_words(&self, are_joined: bool) -> Vec<(Bytes, Vec<usize>)> {
        let tokens = &self.draft.tokens;
        let mut places: Vec<usize> = (0..tokens.len()).filter(|&place| tokens[place].is_private).collect();
        places.sort_by_key(|&place| tokens[place].spelling);
        let words = places.chunk_by(|&a, &b| are_joined && tokens[a].spelling == tokens[b].spelling);
        words.map(|places| (self.draft.spelling(tokens[places[0]]).clone(), places.to_vec())).collect()
    }

    fn replace_by(&mut self, are_joined: bool, mut stand_in: impl FnMut(&[u8]) -> Vec<u8>) {
        let mut replacements = Vec::new();
        for (word, places) in self.private_words(are_joined) {
            let new = stand_in(&word);
            replacements.extend((new != word).then(|| (places, self.draft.index_of(&new))));
        }
        self.sift(&replacements, usize::MAX, replace);
    }

    /// Replaces every private token that can be. All of them have been tried unless the budget is spent.
    pub fn replace_words(&mut self, inputs: &Inputs) {
        let (mut names, mut numbers) = (inputs.stand_ins(false), inputs.stand_ins(true));
        let mut next = || [names.next(), numbers.next()].map(Option::unwrap_or_default);
        let (first, second) = (next(), next());
        let of_its_sort =
            |two: &[Vec<u8>; 2], word: &[u8]| two[usize::from(word[0].is_ascii_digit())].clone();
        let by_plain_stand_ins = |reducer: &mut Self, are_joined| {
            reducer.replace_by(are_joined, |word| of_its_sort(&first, word));
            reducer.replace_by(are_joined, |word| of_its_sort(&second, word));
            reducer.replace_by(are_joined, |_| first[1].clone());
            reducer.replace_by(are_joined, |word| masked(word, b""));
        };
        // One stand-in for all would repeat keys, and among many words it takes long to find which.
        if self.private_words(true).len() <= FEW_WORDS {
            by_plain_stand_ins(self, true);
        }
        self.replace_by(true, |word| {
            if word[0].is_ascii_digit() { first[1].clone() } else { names.next().unwrap_or_default() }
        });
        by_plain_stand_ins(self, true);
        self.replace_by(true, |_| b"0".into());
        self.mask_together();
        by_plain_stand_ins(self, false);
        // What is left may be needed for one letter only, as `ĠSmith` is for its first.
        self.split_words();
        let letters: Vec<usize> = self.private_words(false).iter().map(|(_, places)| places[0]).collect();
        self.sift(&letters, usize::MAX, |tokens, &place| tokens[place].texts = 0);
        self.sweep();
        self.replace_by(false, |letter| masked(letter, b""));
        self.join_letters();
    }

    /// A mask has the length and the shape of its word. This leaves of each only what the fault needs.
    pub fn shorten_stand_ins(&mut self, inputs: &Inputs) {
        let is_long_word =
            |word: &Bytes| char_at(word, 0).is_some_and(is_in_word) && characters(word).nth(1).is_some();
        let stand_ins = self.draft.tokens.iter().filter(|token| !token.is_private);
        let words: BTreeSet<Bytes> =
            stand_ins.map(|&token| self.draft.spelling(token).clone()).filter(is_long_word).collect();
        for word in words {
            let mut letters: Vec<&[u8]> = characters(&word).collect();
            // Stretches of half its length are cut, then of a quarter, and so on to single letters.
            let (mut length, mut at) = (letters.len() / 2, 0);
            while length > 0 && letters.len() > 1 && !self.is_spent {
                let shorter = [&letters[..at], letters.get(at + length..).unwrap_or_default()].concat();
                let (old, new) = (letters.concat(), shorter.concat());
                let looks_like_theirs = || new[0].is_ascii() && inputs.has_word(&new);
                match !new.is_empty() && !looks_like_theirs() && self.respell_stand_in(&old, &new) {
                    true => letters = shorter,
                    false => at += length,
                }
                if at >= letters.len() {
                    (length, at) = (length / 2, 0);
                }
            }
        }
    }

    fn respell_stand_in(&mut self, old: &[u8], new: &[u8]) -> bool {
        let (old, new) = (self.draft.index_of(old), self.draft.index_of(new));
        self.attempt(|tokens| {
            tokens
                .iter_mut()
                .filter(|token| !token.is_private && token.spelling == old)
                .for_each(|token| token.spelling = new)
        })
    }

    /// For words that must stay alike, such as a key and its misspelling.
    fn mask_together(&mut self) {
        let mut words = self.private_words(true);
        words.retain(|(word, _)| !str::from_utf8(word).is_ok_and(is_schema_word));
        let mut mask = |chosen: &[&(Bytes, Vec<usize>)]| {
            let mut replacements = Vec::new();
            for (word, places) in chosen {
                let new = masked(word, &chosen[0].0);
                let is_new = new != *word && self.draft.tokens[places[0]].is_private;
                replacements.extend(is_new.then(|| (places.clone(), self.draft.index_of(&new))));
            }
            self.attempt(|tokens| replacements.iter().for_each(|each| replace(tokens, each)))
        };
        if mask(&Vec::from_iter(&words)) || words.len() > FEW_WORDS {
            return;
        }
        for (index, first) in words.iter().enumerate() {
            words[index + 1..].iter().for_each(|second| _ = mask(&[first, second]));
        }
    }

    /// A contract's own words stay whole, or `integer` would become `int`.
    fn split_words(&mut self) {
        for token in std::mem::take(&mut self.draft.tokens) {
            let word = self.draft.spelling(token).clone();
            if !token.is_private || token.is_in(CONTRACT) || word[0] == b'\\' {
                self.draft.tokens.push(token);
                continue;
            }
            for letter in characters(&word) {
                let spelling = self.draft.index_of(letter);
                self.draft.tokens.push(Token { spelling, ..token });
            }
        }
    }

    fn join_letters(&mut self) {
        let tokens = std::mem::take(&mut self.draft.tokens);
        let is_letter = |token: Token| {
            let first = char_at(self.draft.spelling(token), 0);
            token.is_private && first.is_some_and(is_in_word)
        };
        let words: Vec<(Token, Vec<u8>)> = tokens
            .chunk_by(|&a, &b| a.texts == b.texts && is_letter(a) && is_letter(b))
            .map(|run| (run[0], run.iter().flat_map(|&token| self.draft.spelling(token)).copied().collect()))
            .collect();
        for (token, word) in words {
            let spelling = self.draft.index_of(&word);
            self.draft.tokens.push(Token { spelling, ..token });
        }
    }
}
