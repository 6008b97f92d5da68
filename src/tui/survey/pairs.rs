//! Two folders' pairs, under the groups that their explanations make.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::Feed;
use crate::report::{Answer, OpenOptions, Settings, Severity};
use crate::source::{grouped, visible};
use crate::survey::{Likeness, PairGroups, Paired, compare_all, match_names};
use crate::tui::Theme;
use crate::tui::browser::{Listing, Readings};
use crate::tui::keymap::Scope;
use crate::tui::widgets::list::Column;
use crate::tui::widgets::pane::rows;
use crate::tui::widgets::words::{self, Styled, Words};

pub struct Pairs {
    folders: [PathBuf; 2],
    open_options: OpenOptions,
    feed: Feed<Paired>,
    /// How many pairs there are, once the folders have been walked.
    total: Arc<OnceLock<usize>>,
    groups: PairGroups,
    /// The groups in the order shown.
    order: Vec<Likeness>,
}

impl Pairs {
    pub fn start(folders: [PathBuf; 2], open_options: OpenOptions, settings: &Settings) -> Self {
        // The browser looks for a pasted error itself.
        let settings = Settings { error: None, ..settings.clone() };
        let total = Arc::new(OnceLock::new());
        let (walked, counted) = (folders.clone(), Arc::clone(&total));
        // Lazy, so that the walk too is on the feed's thread.
        let batches = std::iter::once_with(move || {
            let twins = match_names(&walked);
            counted.get_or_init(|| twins.len());
            compare_all(twins, open_options, settings)
        });
        let words = |paired: &Paired| {
            format!("{} {} {}", paired.twins.name, paired.likeness.title(), paired.answer.sentence)
        };
        Self {
            folders,
            open_options,
            feed: Feed::start(batches.flatten(), words),
            total,
            groups: PairGroups::default(),
            order: Vec::new(),
        }
    }
}

impl Listing for Pairs {
    fn scopes(&self) -> &'static [Scope] {
        &[Scope::Browser]
    }

    fn restart(&mut self, settings: &Settings) -> Result<(), &'static str> {
        *self = Self::start(self.folders.clone(), self.open_options, settings);
        Ok(())
    }

    fn receive(&mut self) -> Option<f64> {
        let is_running = self.feed.receive(|paired| self.groups.add(paired, 0));
        self.order = self.groups.ranked().into_iter().map(|(likeness, _)| likeness.clone()).collect();
        is_running
            .then(|| self.total.get().map_or(0.0, |&total| self.groups.total as f64 / total.max(1) as f64))
    }

    fn words(&self) -> &[Box<str>] {
        &self.feed.words
    }

    fn titles(&self) -> (&'static str, String) {
        let [a, b] =
            self.folders.each_ref().map(|folder| visible::line(folder.as_os_str().as_encoded_bytes()));
        ("name", format!("A: {a}   B: {b}"))
    }

    fn answer(&self) -> Answer {
        self.groups.answer()
    }

    fn presets(&self) -> &'static [&'static str] {
        &["→", "different values", "unexplained", "only in", "identical"]
    }

    fn severity(&self, item: usize) -> Severity {
        self.feed.items[item].severity()
    }

    fn place(&self, item: usize) -> String {
        self.feed.items[item].twins.name.clone()
    }

    fn columns(&self) -> &'static [Column] {
        &[Column::Path]
    }

    fn cells(&self, item: usize, theme: Theme) -> Vec<Words> {
        let paired = &self.feed.items[item];
        let style = if paired.likeness == Likeness::Identical { theme.faint() } else { theme.accent() };
        let says_it_all =
            matches!(paired.likeness, Likeness::Explained { .. } | Likeness::OnlyIn(_) | Likeness::Identical);
        let sentence =
            Styled::raw(if says_it_all { String::new() } else { format!("  {}", paired.answer.sentence) });
        vec![
            vec![Styled::raw(paired.twins.name.clone())],
            vec![Styled::new(paired.likeness.title(), style), sentence],
        ]
    }

    fn about(&self, item: usize, theme: Theme) -> [Words; 2] {
        let Paired { twins, answer, .. } = &self.feed.items[item];
        let next = answer
            .next
            .iter()
            .flat_map(|next| [Styled::new("Next: ", theme.accent()), Styled::raw(next.clone())]);
        [
            vec![
                Styled::new(twins.name.clone(), theme.strong()),
                Styled::raw(format!("  {}", answer.sentence)),
            ],
            next.collect(),
        ]
    }

    fn section(&self, item: usize) -> Option<i64> {
        self.order
            .iter()
            .position(|likeness| *likeness == self.feed.items[item].likeness)
            .map(|rank| rank as i64)
    }

    fn has_pairs(&self) -> bool {
        true
    }

    fn draw_summary(
        &mut self,
        buffer: &mut Buffer,
        area: Rect,
        selected: Option<usize>,
        theme: Theme,
    ) -> (u16, String) {
        let groups = self.groups.ranked();
        let chosen = selected.and_then(|item| self.section(item)).map(|rank| rank as usize);
        let first = (chosen.unwrap_or(0) + 1).saturating_sub(area.height.into());
        let largest = groups.iter().map(|(_, group)| group.count).max().unwrap_or(0);
        let bar_width = usize::from(area.width / 5);
        for ((rank, (likeness, group)), row) in groups.iter().enumerate().skip(first).zip(area.rows()) {
            let mut line = vec![
                Styled::new(group.severity.glyph(), theme.severity(group.severity)),
                Styled::raw(format!(" {:>1$} ", grouped(group.count), grouped(largest).len())),
                Styled::new(
                    format!("{:bar_width$} ", "■".repeat((group.count * bar_width).div_ceil(largest))),
                    theme.severity(group.severity),
                ),
                Styled::new(
                    likeness.title(),
                    if chosen == Some(rank) { theme.strong() } else { Default::default() },
                ),
            ];
            if matches!(likeness, Likeness::Explained { verified: true, .. }) {
                line.push(Styled::new("  ✓ proven", theme.good()));
            }
            words::put(buffer, row, line);
        }
        let used = rows(groups.len()).min(area.height);
        let hidden = if usize::from(used) < groups.len() {
            format!(" · {used} of {} groups; → shows more", groups.len())
        } else {
            String::new()
        };
        (used, format!("by explanation{hidden}"))
    }

    fn read(&self, items: &[usize], max_size: u64) -> Readings {
        let twins: Vec<_> = items.iter().map(|&item| self.feed.items[item].twins.clone()).collect();
        let open_options = OpenOptions { max_size, ..self.open_options };
        Box::new(twins.into_iter().map(move |twins| {
            let reports = twins.open(open_options, &Settings::default())?;
            Ok(reports.iter().map(|report| Arc::new(report.analysis_of(None))).collect())
        }))
    }
}
