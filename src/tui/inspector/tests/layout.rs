//! The text as the inspector lays it out: with its notes, wrapped or not, structured or as it lies.

use proptest::prelude::*;

use super::{Session, request};
use crate::testing::{damaged_document, seeded};
use crate::tui::grid::{Look, RowAt};

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn no_key_of_the_layout_changes_or_skips_a_byte(
        texts in prop::collection::vec(damaged_document(), 1..3),
        keys in "[wbezZj]{1,5}",
        width in 30..140_u16,
    ) {
        let files: Vec<(&str, &[u8])> = texts.iter().map(|text| ("reply", &text[..])).collect();
        let mut session = Session::new(request(&files), (width, 24));
        session.press("2");
        for key in keys.chars() {
            let state = session.press(&key.to_string()).state();
            let scene = state.scene();
            let grid = state.grid(&scene);
            for &side in scene.sides() {
                let (text, mut end) = (scene.texts()[side.index()], 0);
                for row in grid.rows_from(RowAt::default()).filter(|row| !row.is_note) {
                    for (_, glyph, ..) in grid.glyphs(row, side) {
                        prop_assert_eq!(glyph.span.start, end);
                        prop_assert!(glyph.look != Look::Text || glyph.symbol.as_bytes() == glyph.span.of(text));
                        end = glyph.span.end;
                    }
                }
                prop_assert_eq!(end, text.len());
            }
        }
    }
}
