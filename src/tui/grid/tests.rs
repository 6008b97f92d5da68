use std::sync::Arc;

use bytes::Bytes;
use proptest::prelude::*;

use super::chunks::CHUNK;
use super::*;
use crate::diff::Diff;
use crate::shape::Layout;
use crate::source::{Cancel, Side};
use crate::testing::{any_transcript, damaged_document, seeded};

fn aligned(a: &[u8], b: &[u8]) -> Alignment {
    Alignment::of([a.len(), b.len()], Arc::new(Diff::of(a, b, &Cancel::default()).unwrap()))
}

/// Every byte is drawn once, in order and as itself, or else is behind a label; and its row and cell lead back to it.
fn check(grid: &TextGrid, width: usize) -> Result<(), TestCaseError> {
    let (mut ends, mut end_marks) = ([0, 0], [0, 0]);
    for (index, row) in grid.rows_from(RowAt::default()).enumerate() {
        for side in Side::BOTH {
            let (text, end) = (grid.texts[side.index()], &mut ends[side.index()]);
            prop_assert_eq!(row.span(side).start, *end);
            for (nth, (cell, glyph, ..)) in grid.glyphs(row, side).enumerate() {
                prop_assert_eq!(glyph.span.start, *end);
                prop_assert!(nth == 0 || cell + glyph.width <= width);
                prop_assert!(glyph.look != Look::Text || glyph.symbol.as_bytes() == glyph.span.of(text));
                *end = glyph.span.end;
                if glyph.look == Look::Fold || index % 61 == 0 && nth % 7 == 0 {
                    prop_assert_eq!(grid.row(grid.locate(side, glyph.span.end - 1)).spans, row.spans);
                    prop_assert_eq!(grid.cell_of(row, side, glyph.span.start), cell);
                    prop_assert_eq!(grid.offset_in_cell(row, side, cell), Some(glyph.span.start));
                }
            }
            prop_assert_eq!(row.span(side).end, *end);
            end_marks[side.index()] += usize::from(row.ends[side.index()]);
        }
    }
    prop_assert_eq!((ends, end_marks), (grid.texts.map(<[u8]>::len), [1, 1]));
    let last = grid.step(RowAt::default(), isize::MAX / 2);
    let rows = grid.rows_from(RowAt::default()).count().cast_signed();
    prop_assert_eq!(grid.step(last, 1 - rows), RowAt::default());
    prop_assert!(rows == 1 || grid.step(last, 2 - rows) != RowAt::default());
    Ok(())
}

/// Groups of records, some chunks long, with `odd` as one record.
fn records(count: usize, separator: &str, odd: (usize, &[u8])) -> Vec<u8> {
    let record = |index: usize| match index == odd.0 {
        true => odd.1.to_vec(),
        false => format!(
            r#"{{"id": {index},{separator}"text": "{}", "tags": [1, {{}}]}}"#,
            r"青 é two\nwords ".repeat(index % 17)
        )
        .into(),
    };
    let comma = format!(",{separator}").into_bytes();
    let group = |range: std::ops::Range<usize>| range.map(record).collect::<Vec<_>>().join(&comma[..]);
    [&b"{\"a\": ["[..], &group(0..count), b"], \"b\": [", &group(count..count + 9), b"]}\n"].concat()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn rows_hold_every_byte_once_across_chunks(unit in any_transcript(), other in any_transcript(), run in 0..3 * CHUNK, width in 1..90_usize) {
        let filler = |unit: &[u8], length| unit.iter().copied().cycle().take(length).collect::<Vec<u8>>();
        let a = [filler(&unit, CHUNK + 9), filler(&other, run), filler(&unit, CHUNK)].concat();
        let b = [other.clone(), filler(&unit, CHUNK + 9), filler(&unit, CHUNK + run / 2)].concat();
        check(&TextGrid::new([&a, &b], &aligned(&a, &b), width, Default::default()), width)?;
    }

    #[test]
    fn the_structured_layout_never_changes_or_skips_a_byte(
        count in 0..220_usize,
        separators in prop::array::uniform2(prop::sample::select(&["", "", "\n  "][..])),
        odd in prop::array::uniform2((0..220_usize, damaged_document())),
        is_pair: bool,
        toggles in prop::collection::vec(0..40_000_usize, 0..6),
        width in 1..120_usize,
    ) {
        let [a, b] = [0, 1].map(|side| Bytes::from(records(count, separators[side], (odd[side].0, &odd[side].1))));
        let b = if is_pair { b } else { Bytes::new() };
        let alignment = if is_pair { aligned(&a, &b) } else { Alignment::unaligned([a.len(), 0]) };
        let (texts, syntax) = ([&a[..], &b], [&a, &b].map(|text| Layout::of(text).syntax()));
        let equal = Folds::of_equal_values(texts, &alignment, &syntax[0], &[]);
        let outline = Folds::of_members((texts, &alignment), &syntax[0], Side::A, 0);
        let toggled = toggles.iter().fold(equal.clone(), |folds, at| {
            let side = Side::BOTH[at % 2 * usize::from(is_pair)];
            let offset = at % texts[side.index()].len();
            folds.toggled((texts, &alignment), &syntax[side.index()], side, offset).map_or(folds, |(folds, _)| folds)
        });
        for fold in equal.all() {
            prop_assert_eq!(fold.spans[0].of(&a), fold.spans[1].of(&b));
        }
        for folds in [Folds::default(), outline, toggled] {
            let grid = TextGrid::new(texts, &alignment, width, Default::default());
            check(&grid.with_syntax(syntax.each_ref().map(Some), Some(folds)), width)?;
        }
    }
}
