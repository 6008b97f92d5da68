//! Every key of every screen, in one table. The help and the line of keys are made from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use Action::*;
use Motion::*;
use Scope::*;

/// Where a key works. A screen names the scopes that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Everywhere,
    /// Every tab of the inspector.
    Tabs,
    /// Its list of turns.
    Turns,
    /// Its other tabs.
    Inspector,
    /// Its Values tab, in a review.
    Decisions,
    /// A list whose rows open in the inspector.
    Browser,
    /// A survey's records, which can be marked and charted.
    Records,
    /// A file that is still growing.
    Live,
    /// An error on its own.
    Error,
    /// A failure, reduced for passing on.
    Share,
}

/// In an [`Action`] or a [`Motion`], a `bool` is the direction.
pub const NEXT: bool = true;
pub const PREVIOUS: bool = false;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Rows(isize),
    HalfPages(isize),
    Edge(bool),
}

impl Motion {
    /// How far it goes where `page` rows are in sight.
    pub fn rows(self, page: usize) -> isize {
        match self {
            Rows(count) => count,
            HalfPages(halves) => (page.cast_signed() * halves.abs() / 2).max(1) * halves.signum(),
            Edge(NEXT) => isize::MAX,
            Edge(PREVIOUS) => isize::MIN,
        }
    }
}

/// What a prompt is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asking {
    Search,
    Filter,
    Place,
    Error,
    Consumer,
    SavePath,
    SaveDecided,
    Value,
}

/// What to do about a flagged value of a review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deciding {
    Original,
    Repair,
    Drop,
    Type,
    RestOriginal,
    RestRepair,
    Undo,
}

/// What a list of turns is filtered by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Speaker,
    Tool,
    Status,
}

impl Field {
    pub fn name(self) -> &'static str {
        ["speaker", "tool", "status"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Show(usize),
    Move(Motion),
    Sideways(bool),
    RowEdge(bool),
    SwitchSide,
    Difference(bool),
    Fault(bool),
    Step(bool),
    Residue,
    Part(bool),
    Ask(Asking),
    Enter,
    Mark,
    Preset,
    FilterBy(Field),
    Fold,
    Follow,
    FoldAll,
    Layout,
    Decode,
    Period,
    CopyPlace,
    CopyPayload,
    CopyMarkdown,
    CopyCommand,
    Wrap,
    Unwrap,
    Review,
    Mend,
    Decide(Deciding),
    Reload,
    Report,
    Doctor,
    OpenShare,
    Help,
    Escape,
    Suspend,
    Quit,
}

/// One line of the help: where it applies, its keys, and what they do. `"↓ j"` is two keys for one action.
type Binding = (Scope, &'static [(&'static str, Action)], &'static str);

#[rustfmt::skip]
const KEYMAP: [(&str, &[Binding]); 4] = [
    ("Move", &[
        (Tabs, &[
            ("0", Show(0)), ("1", Show(1)), ("2", Show(2)), ("3", Show(3)), ("4", Show(4)), ("5", Show(5)),
        ], "choose a tab"),
        (Everywhere, &[("↓ j", Move(Rows(1))), ("↑ k", Move(Rows(-1)))], "down, up"),
        (Inspector, &[("→ l", Sideways(NEXT)), ("← h", Sideways(PREVIOUS))], "right, left"),
        (Browser, &[("→ l", Sideways(NEXT)), ("← h", Sideways(PREVIOUS))], "to another period or group"),
        (Everywhere, &[("PgDn Ctrl-f Space", Move(HalfPages(2))), ("PgUp Ctrl-b", Move(HalfPages(-2)))], "a page"),
        (Everywhere, &[("Ctrl-d", Move(HalfPages(1))), ("Ctrl-u", Move(HalfPages(-1)))], "half a page"),
        (Inspector, &[
            ("g Home", Move(Edge(PREVIOUS))), ("G End", Move(Edge(NEXT))), ("^", RowEdge(PREVIOUS)), ("$", RowEdge(NEXT)),
        ], "ends of the file, of a row"),
        (Browser, &[("g Home", Move(Edge(PREVIOUS))), ("G End", Move(Edge(NEXT)))], "the first row, the last"),
        (Turns, &[("g Home", Move(Edge(PREVIOUS))), ("G End", Move(Edge(NEXT)))], "the first row, the last"),
        (Live, &[("F", Follow)], "follow the end, or pause"),
        (Tabs, &[("Tab", SwitchSide)], "the other side"),
    ]),
    ("Find", &[
        (Inspector, &[("e", Fault(NEXT)), ("E", Fault(PREVIOUS))], "the culprit; other findings"),
        (Browser, &[("n e", Fault(NEXT)), ("N E", Fault(PREVIOUS))], "next, previous in trouble"),
        (Turns, &[("e", Fault(NEXT)), ("E", Fault(PREVIOUS))], "next, previous fault"),
        (Tabs, &[("n", Difference(NEXT)), ("N", Difference(PREVIOUS))], "next, previous difference"),
        (Inspector, &[("/", Ask(Asking::Search))], "search text, or hex: c2 a0"),
        (Browser, &[("/", Ask(Asking::Filter))], "filter; -word excludes"),
        (Turns, &[("/", Ask(Asking::Filter))], "filter; -word excludes"),
        (Turns, &[
            ("s", FilterBy(Field::Speaker)), ("t", FilterBy(Field::Tool)), ("f", FilterBy(Field::Status)),
        ], "by speaker, tool, status"),
        (Browser, &[("f", Preset)], "the usual filters, in turn"),
        (Inspector, &[(":", Ask(Asking::Place))], "go to 120, 3:14 or /a/0"),
        (Inspector, &[("Enter", Enter)], "jump to a row's bytes"),
        (Everywhere, &[("p", Ask(Asking::Error))], "paste an error to match"),
        (Everywhere, &[("c", Ask(Asking::Consumer))], "choose the consumer"),
    ]),
    ("Look", &[
        (Browser, &[("Enter", Enter)], "inspect; Esc comes back"),
        (Turns, &[("Enter", Enter)], "inspect; Esc comes back"),
        (Error, &[("Enter", Enter)], "its text; Esc comes back"),
        (Turns, &[("z", Fold)], "fold equal turns, or not"),
        (Records, &[("Space m", Mark)], "mark, to compare two"),
        (Records, &[("b", Period)], "chart by hour, day or week"),
        (Inspector, &[("]", Step(NEXT)), ("[", Step(PREVIOUS))], "step through the chain"),
        (Inspector, &[("d", Residue)], "only what no step explains"),
        (Inspector, &[("v", Review)], "review a repair, or not"),
        (Tabs, &[("u", Unwrap), ("<", Part(PREVIOUS)), (">", Part(NEXT))], "outer or inner; other parts"),
        (Inspector, &[("z", Fold), ("Z", FoldAll)], "fold or open a value; all"),
        (Inspector, &[("\"", Decode)], "this string, decoded"),
        (Inspector, &[("b", Layout), ("w", Wrap)], "bytes as they lie; no wrap"),
        (Tabs, &[("i", Report)], "the whole report"),
        (Tabs, &[("D", Doctor)], "doctor, on this host"),
    ]),
    ("Do", &[
        (Decisions, &[("o", Decide(Deciding::Original)), ("a", Decide(Deciding::Repair))], "the original's, the repair's"),
        (Decisions, &[("O", Decide(Deciding::RestOriginal)), ("A", Decide(Deciding::RestRepair))], "the same for all the rest"),
        (Decisions, &[("x", Decide(Deciding::Drop)), ("t", Decide(Deciding::Type))], "drop a value, type one"),
        (Decisions, &[("U", Decide(Deciding::Undo))], "undo a decision"),
        (Tabs, &[("y", CopyPlace), ("Y", CopyPayload)], "copy the place, the payload"),
        (Browser, &[("y", CopyPlace)], "copy the row's place"),
        (Inspector, &[("s", Ask(Asking::SavePath))], "save a fix or a repair"),
        (Tabs, &[("R", Mend)], "review the built-in repair"),
        (Tabs, &[("S", OpenShare)], "share, without your words"),
        (Share, &[("y", CopyMarkdown), ("Y", CopyCommand)], "copy Markdown, the command"),
        (Share, &[("s", Ask(Asking::SavePath))], "save the text, or NAME.md"),
        (Everywhere, &[("r", Reload)], "read the files again"),
        (Everywhere, &[("Esc", Escape)], "close, clear or go back"),
        (Everywhere, &[("? F1", Help)], "this help"),
        (Everywhere, &[("Ctrl-z", Suspend)], "suspend"),
        (Everywhere, &[("q Ctrl-c", Quit)], "quit"),
    ]),
];

/// The cells that the help has for a line's keys.
pub const LABEL_CELLS: usize = 10;

/// A screen's own keys come first, so that they win over those that work everywhere.
fn keys(scopes: &[Scope]) -> impl Iterator<Item = (&'static str, Action)> {
    let of_scope = |scope: Scope| {
        let bindings = KEYMAP.iter().flat_map(|group| group.1).filter(move |binding| binding.0 == scope);
        bindings.flat_map(|binding| binding.1)
    };
    let all = scopes.iter().copied().chain([Everywhere]).flat_map(of_scope);
    all.flat_map(|&(names, action)| names.split(' ').map(move |name| (name, action)))
}

fn name(key: KeyEvent) -> Option<String> {
    let name = match key.code {
        KeyCode::Char(letter) if key.modifiers == KeyModifiers::CONTROL => &format!("Ctrl-{letter}"),
        KeyCode::Char(' ') => "Space",
        KeyCode::Char(character) => &character.to_string(),
        KeyCode::F(number) => &format!("F{number}"),
        KeyCode::Down => "↓",
        KeyCode::Up => "↑",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::PageDown => "PgDn",
        KeyCode::PageUp => "PgUp",
        KeyCode::Home => "Home",
        KeyCode::End => "End",
        KeyCode::Tab | KeyCode::BackTab => "Tab",
        KeyCode::Enter => "Enter",
        KeyCode::Esc => "Esc",
        _ => return None,
    };
    Some(name.to_owned())
}

pub fn action_of(key: KeyEvent, scopes: &[Scope]) -> Option<Action> {
    let pressed = name(key)?;
    keys(scopes).find(|(name, _)| *name == pressed).map(|(_, action)| action)
}

/// `n/N`: the first key of each action. `None` if one has no key here.
pub fn keys_for(actions: &[Action], scopes: &[Scope]) -> Option<String> {
    let key = |wanted: &Action| keys(scopes).find(|(_, action)| action == wanted).map(|(name, _)| name);
    Some(actions.iter().map(key).collect::<Option<Vec<_>>>()?.join("/"))
}

/// `↓ ↑ j k`: each action's first key, and its second too if there is room.
fn label(keys: &[(&str, Action)]) -> String {
    let nth = |index| keys.iter().filter_map(move |(names, _)| names.split(' ').nth(index));
    let both = nth(0).chain(nth(1)).collect::<Vec<_>>().join(" ");
    let first = nth(0).collect::<Vec<_>>().join(" ").replace(" Ctrl-", " -");
    let range =
        format!("{} to {}", nth(0).next().unwrap_or_default(), nth(0).next_back().unwrap_or_default());
    [both, first].into_iter().find(|label| label.chars().count() < LABEL_CELLS).unwrap_or(range)
}

/// Each group's title, with its lines of keys and what they do.
pub fn help(scopes: &[Scope]) -> [(&'static str, Vec<(String, &'static str)>); 4] {
    KEYMAP.map(|(title, bindings)| {
        let here = bindings.iter().filter(|(scope, ..)| *scope == Everywhere || scopes.contains(scope));
        (title, here.map(|&(_, keys, meaning)| (label(keys), meaning)).collect())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::docs::{code, keep_table};

    #[test]
    fn the_docs_have_every_key() {
        let row = |&(_, keys, meaning): &Binding| {
            let names =
                |&(names, _): &(&str, Action)| names.split(' ').map(code).collect::<Vec<_>>().join(" ");
            [keys.iter().map(names).collect::<Vec<_>>().join(", "), meaning.to_owned()]
        };
        let bindings = || KEYMAP.iter().flat_map(|group| group.1);
        for (scope, ..) in bindings() {
            let rows = bindings().filter(|binding| binding.0 == *scope).map(row);
            keep_table("keys.md", &format!("{scope:?}"), rows);
        }
    }

    #[test]
    fn every_action_has_a_key_of_its_own() {
        for scopes in [
            &[Inspector, Tabs][..],
            &[Decisions, Inspector, Tabs],
            &[Turns, Tabs, Live],
            &[Browser],
            &[Records, Browser],
        ] {
            for (_, action) in keys(scopes) {
                let first = keys_for(&[action], scopes).unwrap();
                assert_eq!(keys(scopes).find(|key| key.0 == first), Some((&*first, action)));
            }
        }
    }
}
