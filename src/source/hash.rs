use std::fmt;

use serde::{Serialize, Serializer};
use sha2::{Digest as _, Sha256};

/// A SHA-256 hash; displays as 64 hex digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest([u8; 32]);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The first eight and last four digits.
    pub fn short(&self) -> String {
        let full = self.to_string();
        format!("{}…{}", &full[..8], &full[60..])
    }
}

/// Hashes bytes that only grow, and reads each of them once.
#[derive(Default)]
pub struct Hasher {
    state: Sha256,
    length: usize,
}

impl Hasher {
    /// The hashes of `bytes[..split]` and of all of `bytes`. `split` may not fall from one call to the next.
    pub fn prefix_and_whole(&mut self, bytes: &[u8], split: usize) -> (Digest, Digest) {
        let (head, tail) = bytes.split_at(split.min(bytes.len()));
        self.state.update(head.get(self.length..).unwrap_or_default());
        self.length = head.len();
        let finish = |state: Sha256| Digest(state.finalize().into());
        (finish(self.state.clone()), finish(self.state.clone().chain_update(tail)))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_pass_gives_both_hashes() {
        let mut hasher = Hasher::default();
        hasher.prefix_and_whole(b"ab", 1);
        let (prefix, whole) = hasher.prefix_and_whole(b"abc\n", 3);
        assert_eq!(prefix.to_string(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
        assert_eq!(whole, Digest::of(b"abc\n"));
    }
}
