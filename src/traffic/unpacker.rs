//! Decompresses a body as its chunks arrive, to see whether it repeats a credential.

use std::io::{self, Write};

use brotli_decompressor::DecompressorWriter;
use flate2::write::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};

use crate::transcript::{Packing, has_zlib_header};

/// A zstd body is decompressed only at its end, and to at most this many bytes.
const LONGEST_ZSTD: usize = 8 << 20;

pub enum Unpacker {
    Gzip(MultiGzDecoder<Vec<u8>>),
    /// Its first two bytes say which of the next two it is.
    UnknownDeflate(Vec<u8>),
    Zlib(ZlibDecoder<Vec<u8>>),
    Deflate(DeflateDecoder<Vec<u8>>),
    Brotli(Box<DecompressorWriter<Vec<u8>>>),
    Zstd(Vec<u8>),
}

fn pass<W: Write>(decoder: &mut W, bytes: &[u8], output: fn(&mut W) -> &mut Vec<u8>) -> io::Result<Vec<u8>> {
    let written = decoder.write_all(bytes).and_then(|()| decoder.flush());
    let text = std::mem::take(output(decoder));
    // What came out before the damage must be looked at too.
    if text.is_empty() { written.map(|()| text) } else { Ok(text) }
}

impl Unpacker {
    pub fn new(packing: Packing) -> Self {
        match packing {
            Packing::Gzip => Self::Gzip(MultiGzDecoder::new(Vec::new())),
            Packing::Deflate => Self::UnknownDeflate(Vec::new()),
            Packing::Brotli => Self::Brotli(Box::new(DecompressorWriter::new(Vec::new(), 16 << 10))),
            Packing::Zstd => Self::Zstd(Vec::new()),
        }
    }

    /// Whether it has given out all that it was fed.
    pub fn is_caught_up(&self) -> bool {
        !matches!(self, Self::Zstd(_))
    }

    pub fn feed(&mut self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        match self {
            Self::Gzip(decoder) => pass(decoder, bytes, MultiGzDecoder::get_mut),
            Self::Zlib(decoder) => pass(decoder, bytes, ZlibDecoder::get_mut),
            Self::Deflate(decoder) => pass(decoder, bytes, DeflateDecoder::get_mut),
            Self::Brotli(decoder) => pass(&mut **decoder, bytes, DecompressorWriter::get_mut),
            Self::Zstd(packed) if packed.len() > LONGEST_ZSTD => Err(io::ErrorKind::FileTooLarge.into()),
            Self::UnknownDeflate(start) if start.len() + bytes.len() >= 2 => {
                let start = [&start[..], bytes].concat();
                *self = match has_zlib_header(&start) {
                    true => Self::Zlib(ZlibDecoder::new(Vec::new())),
                    false => Self::Deflate(DeflateDecoder::new(Vec::new())),
                };
                self.feed(&start)
            }
            Self::Zstd(packed) | Self::UnknownDeflate(packed) => {
                packed.extend_from_slice(bytes);
                Ok(Vec::new())
            }
        }
    }

    /// What comes out only at the body's end.
    pub fn finish(&mut self) -> io::Result<Vec<u8>> {
        let Self::Zstd(packed) = self else { return Ok(Vec::new()) };
        match Packing::Zstd.unpack(packed, LONGEST_ZSTD as u64) {
            Some(unpacked) if unpacked.bytes.is_empty() && unpacked.damage.is_some() => {
                Err(io::ErrorKind::InvalidData.into())
            }
            Some(unpacked) => Ok(unpacked.bytes.into()),
            None => Err(io::ErrorKind::FileTooLarge.into()),
        }
    }
}
