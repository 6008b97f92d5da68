use std::io::{ErrorKind, Read};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;

use crate::source::{LoadError, Source, counted};

/// What a gzip file holds. These bytes then count as the raw file.
#[derive(Clone, Debug)]
pub struct Gunzipped {
    pub bytes: Bytes,
    /// Why `bytes` may be incomplete, as a phrase to show.
    pub damage: Option<&'static str>,
}

pub fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b, 8])
}

/// Expands gzip, also several members or layers of it, to at most `max_size` bytes.
pub fn gunzip(source: &Source, max_size: u64) -> Result<Option<Gunzipped>, LoadError> {
    let mut opened: Option<Gunzipped> = None;
    for _ in 0..super::MAX_NESTING {
        let packed = opened.as_ref().map_or(&source.bytes, |opened| &opened.bytes);
        if !is_gzip(packed) {
            break;
        }
        let mut bytes = Vec::new();
        let outcome =
            MultiGzDecoder::new(&packed[..]).take(max_size.saturating_add(1)).read_to_end(&mut bytes);
        if bytes.len() as u64 > max_size {
            let limit = counted(bytes.len() - 1, "byte");
            let cause = format!("gzip expands past the limit of {limit}; raise it with --max-size");
            return Err(LoadError::new(&source.name, cause));
        }
        let damage = match outcome {
            Ok(_) => opened.and_then(|outer| outer.damage),
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                return Err(LoadError::io(&source.name, &error));
            }
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                Some("the gzip stream is cut off; this is what arrived")
            }
            Err(_) => Some("the gzip stream is damaged; this is what could be read"),
        };
        opened = Some(Gunzipped { bytes: bytes.into(), damage });
    }
    Ok(opened)
}
