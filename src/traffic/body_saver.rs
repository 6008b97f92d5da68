//! Turns the chunks of a body into those that may be saved.
//!
//! A chunk that ends in what may be the start of a credential waits for the next. A compressed body is
//! saved as it came, unless it repeats a credential: then it is saved again, decompressed and masked.

use std::io::{self, ErrorKind};

use super::Secrets;
use super::secrets::MASK;
use super::unpacker::Unpacker;
use crate::transcript::Packing;

/// This much of a compressed body's text is kept, in case it must be saved again.
const KEPT: usize = 4 << 20;
/// Compressed bytes are fed in slices this long, so that little comes out at once.
const SLICE: usize = 2 << 10;

#[derive(Debug, PartialEq)]
pub struct Saved {
    pub ms: f64,
    pub bytes: Vec<u8>,
    /// The body starts again here, decompressed.
    pub unpacked: bool,
}

#[derive(Default)]
pub struct BodySaver {
    waiting: Vec<Saved>,
    state: State,
    pub has_masked: bool,
}

#[derive(Default)]
enum State {
    #[default]
    Plain,
    /// No credential so far, so it is saved as it comes.
    Packed(Box<Watch>),
    Unpacking(Box<Unpacker>),
    /// It cannot be masked, so no more of it is saved.
    Withheld,
}

struct Watch {
    unpacker: Unpacker,
    text: Vec<u8>,
    /// This much of `text` has no credential, nor the start of one.
    clean: usize,
    has_start: bool,
    has_secret: bool,
}

impl Watch {
    fn look_at(&mut self, more: &[u8], secrets: &Secrets) {
        self.text.extend_from_slice(more);
        self.has_secret |= !secrets.places(&self.text[self.clean..]).is_empty();
        self.clean = self.text.len() - secrets.open_end(&self.text[self.clean..]);
        if self.clean > KEPT && !self.has_secret {
            self.text.drain(..self.clean);
            (self.clean, self.has_start) = (0, false);
        }
    }
}

impl BodySaver {
    /// `encoding` is the header `Content-Encoding`.
    pub fn new(encoding: &str) -> Self {
        let watch = Packing::named(encoding.trim().to_ascii_lowercase().as_bytes()).map(|packing| {
            let unpacker = Unpacker::new(packing);
            Box::new(Watch { unpacker, text: Vec::new(), clean: 0, has_start: true, has_secret: false })
        });
        Self { state: watch.map_or(State::Plain, State::Packed), ..Self::default() }
    }

    pub fn is_withheld(&self) -> bool {
        matches!(self.state, State::Withheld)
    }

    pub fn push(&mut self, ms: f64, bytes: &[u8], secrets: &Secrets) -> Vec<Saved> {
        let chunk = |bytes| Saved { ms, bytes, unpacked: false };
        match &mut self.state {
            State::Plain => self.waiting.push(chunk(bytes.into())),
            State::Unpacking(unpacker) => match unpacker.feed(bytes) {
                Ok(text) => self.waiting.push(chunk(text)),
                Err(_) => self.state = State::Withheld,
            },
            State::Packed(watch) => {
                self.waiting.push(chunk(bytes.into()));
                let fed = bytes.chunks(SLICE).try_for_each(|slice| {
                    watch.unpacker.feed(slice).map(|text| watch.look_at(&text, secrets))
                });
                self.settle(ms, fed);
            }
            State::Withheld => {}
        }
        match &self.state {
            State::Packed(watch) if watch.clean < watch.text.len() || !watch.unpacker.is_caught_up() => {
                Vec::new()
            }
            State::Packed(_) => std::mem::take(&mut self.waiting),
            _ => self.release(secrets, false),
        }
    }

    pub fn finish(&mut self, ms: f64, secrets: &Secrets) -> Vec<Saved> {
        if let State::Packed(watch) = &mut self.state {
            let fed = watch.unpacker.finish().map(|text| watch.look_at(&text, secrets));
            self.settle(ms, fed);
        }
        self.release(secrets, true)
    }

    /// Decides how a compressed body goes on.
    fn settle(&mut self, ms: f64, fed: io::Result<()>) {
        self.state = match (std::mem::take(&mut self.state), fed) {
            (State::Packed(watch), _) if watch.has_secret && watch.has_start => {
                self.waiting = vec![Saved { ms, bytes: watch.text, unpacked: true }];
                State::Unpacking(Box::new(watch.unpacker))
            }
            (State::Packed(watch), fed)
                if watch.has_secret
                    || fed.as_ref().is_err_and(|error| error.kind() == ErrorKind::FileTooLarge) =>
            {
                self.waiting.clear();
                State::Withheld
            }
            // It is not what its header says.
            (_, Err(_)) => State::Plain,
            (state, Ok(())) => state,
        };
    }

    /// Masks and gives out the waiting chunks that no credential can run on from.
    fn release(&mut self, secrets: &Secrets, is_last: bool) -> Vec<Saved> {
        let joined: Vec<u8>;
        let text = match &self.waiting[..] {
            [only] => &only.bytes,
            several => {
                joined = several.iter().flat_map(|chunk| &chunk.bytes).copied().collect();
                &joined
            }
        };
        let places = secrets.places(text);
        let safe = text.len() - if is_last { 0 } else { secrets.open_end(text) };
        let (mut count, mut end) = (0, 0);
        for (index, chunk) in self.waiting.iter().enumerate() {
            end += chunk.bytes.len();
            if end <= safe && !places.iter().any(|place| place.start < end && end < place.end) {
                count = index + 1;
            }
        }
        let (mut released, mut start): (Vec<Saved>, usize) = (self.waiting.drain(..count).collect(), 0);
        for chunk in &mut released {
            let length = chunk.bytes.len();
            for place in &places {
                let [from, to] = [place.start, place.end].map(|at| at.saturating_sub(start).min(length));
                chunk.bytes[from..to].fill(MASK);
                self.has_masked |= from < to;
            }
            start += length;
        }
        released
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};

    use super::*;

    const KEY: &str = "sk-secret-sk-123";

    fn saved(encoding: &str, body: &[u8], size: usize) -> Vec<Saved> {
        let (mut saver, mut secrets) = (BodySaver::new(encoding), Secrets::default());
        secrets.learn(KEY);
        let mut saved: Vec<Saved> =
            body.chunks(size).flat_map(|chunk| saver.push(0.0, chunk, &secrets)).collect();
        saved.extend(saver.finish(0.0, &secrets));
        saved
    }

    fn joined(chunks: &[Saved]) -> Vec<u8> {
        chunks.iter().flat_map(|chunk| chunk.bytes.clone()).collect()
    }

    fn packed(text: &str) -> [(&'static str, Vec<u8>); 5] {
        fn through<W: Write>(mut writer: W, text: &str, finish: fn(W) -> io::Result<Vec<u8>>) -> Vec<u8> {
            writer.write_all(text.as_bytes()).unwrap();
            finish(writer).unwrap()
        }
        let (level, length) = (Compression::default(), text.len() as u32);
        // One uncompressed block, then an empty last one.
        let brotli = [&((length - 1) << 4 | 1 << 20).to_le_bytes()[..3], text.as_bytes(), &[3]].concat();
        let zstd =
            ruzstd::encoding::compress_to_vec(text.as_bytes(), ruzstd::encoding::CompressionLevel::Fastest);
        [
            ("gzip", through(GzEncoder::new(Vec::new(), level), text, GzEncoder::finish)),
            ("deflate", through(ZlibEncoder::new(Vec::new(), level), text, ZlibEncoder::finish)),
            ("deflate", through(DeflateEncoder::new(Vec::new(), level), text, DeflateEncoder::finish)),
            ("br", brotli),
            ("zstd", zstd),
        ]
    }

    #[test]
    fn a_key_is_masked_wherever_the_chunks_part_and_they_keep_their_sizes() {
        let body = format!("sk-sk-se {KEY}{KEY} ends in sk-sec");
        for size in 1..=body.len() {
            let chunks = saved("", body.as_bytes(), size);
            assert_eq!(joined(&chunks), body.replace(KEY, &"*".repeat(KEY.len())).as_bytes(), "{size}");
            assert!(
                chunks
                    .iter()
                    .map(|chunk| chunk.bytes.len())
                    .eq(body.as_bytes().chunks(size).map(<[u8]>::len))
            );
        }
    }

    #[test]
    fn a_compressed_body_is_exact_unless_it_repeats_a_key() {
        for size in [1, 7, 1000] {
            for (encoding, body) in packed("no key here, though it ends in sk-sec") {
                assert_eq!(joined(&saved(encoding, &body, size)), body, "{encoding}");
            }
            for (encoding, body) in packed(&format!("wrong key: {KEY}, try another")) {
                let chunks = saved(encoding, &body, size);
                let (before, after) =
                    chunks.split_at(chunks.iter().position(|chunk| chunk.unpacked).unwrap());
                assert_eq!(joined(after), b"wrong key: ****************, try another", "{encoding}");
                let packing = Packing::named(encoding.as_bytes()).unwrap();
                let leaked = packing.unpack(&joined(before), 1000).unwrap().bytes;
                assert!(b"wrong key: ".starts_with(&leaked), "{encoding}: {leaked:?}");
            }
        }
    }

    #[test]
    fn a_compressed_body_too_long_to_mask_is_withheld() {
        let mut secrets = Secrets::default();
        secrets.learn(KEY);
        let mut late_key = GzEncoder::new(Vec::new(), Compression::none());
        write!(late_key, "{}{KEY}", " ".repeat(KEPT + 2 * SLICE + (64 << 10))).unwrap();
        for (encoding, body) in [("gzip", late_key.finish().unwrap()), ("zstd", vec![0; 9 << 20])] {
            let mut saver = BodySaver::new(encoding);
            saver.push(0.0, &body, &secrets);
            saver.finish(0.0, &secrets);
            assert!(saver.is_withheld(), "{encoding}");
        }
    }

    #[test]
    fn a_body_that_is_not_what_its_header_says_is_masked_as_text() {
        let body = format!("this is no gzip, and has {KEY}");
        assert_eq!(
            joined(&saved("gzip", body.as_bytes(), 100)),
            b"this is no gzip, and has ****************"
        );
    }
}
