//! Masks, in a recording that is already written, the credentials that were learned later.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use foldhash::HashMap;

use crate::source::Span;
use crate::traffic::{BodySaver, Saved, Secrets};
use crate::transcript::recording::{Event, Piece};

/// One body, or stderr. A credential may run over several of its lines.
#[derive(Default)]
struct Stream {
    saver: BodySaver,
    /// The lines whose bytes the saver still holds, each with those bytes as they were.
    waiting: VecDeque<(Span, Event, Vec<u8>)>,
}

/// The event's piece, and which stream that is of.
fn piece_of(event: &mut Event) -> Option<((u8, u64), &mut Piece)> {
    match event {
        Event::Sent(chunk) => Some(((0, chunk.id), &mut chunk.bytes)),
        Event::Chunk(chunk) => Some(((1, chunk.id), &mut chunk.bytes)),
        Event::Stderr { bytes, .. } => Some(((2, 0), bytes)),
        _ => None,
    }
}

/// Rewrites lines before the offset `until`, each at its old length.
pub fn mask_in_place(file: &File, until: u64, secrets: &Secrets) -> io::Result<()> {
    let (mut reader, mut line, mut at) = (BufReader::new(file), Vec::new(), 0);
    let (mut streams, mut changed) = (HashMap::<_, Stream>::default(), Vec::new());
    let mut note = |stream: &mut Stream, released: Vec<Saved>| {
        for (masked, (place, event, old)) in
            released.into_iter().filter_map(|new| Some((new.bytes, stream.waiting.pop_front()?)))
        {
            changed.extend((masked != old).then_some((place, event, masked)));
        }
    };
    reader.rewind()?;
    while (at as u64) < until && reader.read_until(b'\n', &mut line)? > 0 {
        if let Ok(mut event) = serde_json::from_slice(&line)
            && let Some((key, piece)) = piece_of(&mut event)
            && let Some(bytes) = std::mem::replace(piece, Piece::Text(String::new())).into_bytes()
        {
            let stream = streams.entry(key).or_default();
            let released = stream.saver.push(0.0, &bytes, secrets);
            stream.waiting.push_back((Span::sized(at, line.len() - 1), event, bytes));
            note(stream, released);
        }
        at += line.len();
        line.clear();
    }
    for stream in streams.values_mut() {
        let released = stream.saver.finish(0.0, secrets);
        note(stream, released);
    }
    let mut file = file;
    for (place, mut event, masked) in changed {
        piece_of(&mut event)
            .into_iter()
            .zip([masked])
            .for_each(|((_, piece), masked)| *piece = Piece::of(masked));
        let mut line = serde_json::to_vec(&event)?;
        if line.len() <= place.len() {
            line.resize(place.len(), b' ');
            file.seek(SeekFrom::Start(place.start as u64))?;
            file.write_all(&line)?;
        }
    }
    Ok(())
}
