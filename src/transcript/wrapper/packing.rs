//! Compression, of a whole file or of a body.

use std::io::{self, BufRead, ErrorKind, Read};

use brotli_decompressor::{BrotliDecompressStream, BrotliResult, BrotliState, StandardAlloc};
use bytes::Bytes;
use flate2::bufread::{DeflateDecoder, GzDecoder, MultiGzDecoder, ZlibDecoder};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::Wrapper;
use crate::source::{LoadError, Source, counted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

/// What compressed bytes hold.
#[derive(Clone, Debug)]
pub struct Unpacked {
    pub bytes: Bytes,
    pub packing: Packing,
    /// Why `bytes` may be incomplete or wrong, as a phrase to show.
    pub damage: Option<String>,
}

impl Packing {
    /// This many bytes tell the kinds that have a signature.
    pub const SIGNATURE_LENGTH: usize = 4;

    pub fn by_signature(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// By a word of the header `Content-Encoding`, in lower case.
    pub fn named(word: &[u8]) -> Option<Self> {
        match word {
            b"gzip" | b"x-gzip" => Some(Self::Gzip),
            b"deflate" => Some(Self::Deflate),
            b"br" => Some(Self::Brotli),
            b"zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn wrapper(self) -> Wrapper {
        [Wrapper::Gzip, Wrapper::Deflate, Wrapper::Brotli, Wrapper::Zstd][self as usize]
    }

    /// Unpacks a file that [`Self::by_signature`] knew, as it is read.
    pub fn file_reader<'r>(self, source: impl BufRead + 'r) -> Box<dyn Read + 'r> {
        match self {
            Self::Zstd => Box::new(ZstdFrames { source, decoder: FrameDecoder::new(), in_frame: false }),
            _ => Box::new(MultiGzDecoder::new(source)),
        }
    }

    /// `None` if there is more than `limit` bytes of it, or than memory holds.
    pub fn unpack(self, packed: &[u8], limit: u64) -> Option<Unpacked> {
        let mut bytes = Vec::new();
        let damage = match self.read_all(packed, limit.saturating_add(1), &mut bytes) {
            _ if bytes.len() as u64 > limit => return None,
            Ok(()) => None,
            Err(error) if error.kind() == ErrorKind::OutOfMemory => return None,
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Some("cut off"),
            Err(_) => Some("damaged"),
        };
        let damage = damage.map(|damage| {
            let rest = match damage {
                _ if bytes.is_empty() => "",
                "cut off" => "; this is what arrived",
                _ => "; this is what could be read",
            };
            format!("the {} stream is {damage}{rest}", self.wrapper())
        });
        Some(Unpacked { bytes: bytes.into(), packing: self, damage })
    }

    fn read_all(self, mut packed: &[u8], room: u64, out: &mut Vec<u8>) -> io::Result<()> {
        loop {
            let room = room.saturating_sub(out.len() as u64);
            match self {
                Self::Gzip => GzDecoder::new(&mut packed).take(room).read_to_end(out)?,
                Self::Zstd => self.file_reader(&mut packed).take(room).read_to_end(out)?,
                Self::Brotli => read_brotli(&mut packed, room, out)?,
                // Servers disagree on whether `deflate` has zlib's header.
                Self::Deflate if has_zlib_header(packed) => {
                    ZlibDecoder::new(&mut packed).take(room).read_to_end(out)?
                }
                Self::Deflate => DeflateDecoder::new(&mut packed).take(room).read_to_end(out)?,
            };
            // A shell or an editor may have added a newline.
            if packed.trim_ascii_start().is_empty() {
                return Ok(());
            } else if self != Self::Gzip || room == 0 {
                return Err(ErrorKind::InvalidData.into());
            }
        }
    }
}

pub fn has_zlib_header(bytes: &[u8]) -> bool {
    bytes.first_chunk().is_some_and(|&pair| pair[0] & 0x0f == 8 && u16::from_be_bytes(pair) % 31 == 0)
}

/// The crate's own reader does not tell a cut stream from a damaged one.
fn read_brotli(packed: &mut &[u8], room: u64, out: &mut Vec<u8>) -> io::Result<usize> {
    let memory = StandardAlloc::default;
    let mut state = BrotliState::new_strict(memory(), memory(), memory());
    let (mut block, mut total) = (vec![0; 16 << 10], 0);
    while (total as u64) < room {
        let (mut read, mut written) = (0, 0);
        let outcome = BrotliDecompressStream(
            &mut packed.len(),
            &mut read,
            packed,
            &mut block.len(),
            &mut written,
            &mut block,
            &mut total,
            &mut state,
        );
        out.extend_from_slice(&block[..written]);
        *packed = packed.get(read..).unwrap_or_default();
        match outcome {
            BrotliResult::ResultSuccess => break,
            BrotliResult::NeedsMoreOutput => {}
            BrotliResult::NeedsMoreInput if written > 0 => {}
            BrotliResult::NeedsMoreInput => return Err(ErrorKind::UnexpectedEof.into()),
            BrotliResult::ResultFailure => return Err(ErrorKind::InvalidData.into()),
        }
    }
    Ok(total)
}

/// The crate's own reader takes one frame, and leaves its checksum to the caller.
struct ZstdFrames<R> {
    source: R,
    decoder: FrameDecoder,
    in_frame: bool,
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { source, decoder, in_frame } = self;
        while decoder.can_collect() == 0 {
            let outcome = if *in_frame && !decoder.is_finished() {
                decoder.decode_blocks(&mut *source, BlockDecodingStrategy::UptoBlocks(1)).map(drop)
            } else if decoder
                .get_checksum_from_data()
                .is_some_and(|sum| Some(sum) != decoder.get_calculated_checksum())
            {
                return Err(io::Error::new(ErrorKind::InvalidData, "the zstd checksum fails"));
            } else if source.fill_buf()?.trim_ascii_start().is_empty() {
                return Ok(0);
            } else {
                *in_frame = true;
                decoder.reset(&mut *source)
            };
            if let Err(error) = outcome {
                let kind = if source.fill_buf()?.is_empty() {
                    ErrorKind::UnexpectedEof
                } else {
                    ErrorKind::InvalidData
                };
                return Err(io::Error::new(kind, error));
            }
        }
        decoder.read(buffer)
    }
}

/// Expands a gzip or zstd file, also several layers of it, to at most `max_size` bytes. These bytes then
/// count as the raw file.
pub fn unpack_file(source: &Source, max_size: u64) -> Result<Option<Unpacked>, LoadError> {
    let mut opened: Option<Unpacked> = None;
    for _ in 0..super::MAX_NESTING {
        let packed = opened.as_ref().map_or(&source.bytes, |opened| &opened.bytes);
        let Some(packing) = Packing::by_signature(packed) else { break };
        let inner = packing.unpack(packed, max_size).ok_or_else(|| {
            let (name, limit) = (packing.wrapper(), usize::try_from(max_size).unwrap_or(usize::MAX));
            let limit = counted(limit, "byte");
            let cause = format!("{name} expands past the limit of {limit}; raise it with --max-size");
            LoadError::new(&source.name, cause)
        })?;
        opened = Some(match opened {
            Some(outer) => Unpacked { bytes: inner.bytes, damage: inner.damage.or(outer.damage), ..outer },
            None => inner,
        });
    }
    Ok(opened)
}
