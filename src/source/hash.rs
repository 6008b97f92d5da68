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

    /// The hashes of `bytes[..split]` and of all of `bytes`, in one pass.
    pub fn of_prefix_and_whole(bytes: &[u8], split: usize) -> (Self, Self) {
        let (head, tail) = bytes.split_at(split.min(bytes.len()));
        let prefix = Sha256::new_with_prefix(head);
        let whole = prefix.clone().chain_update(tail);
        (Self(prefix.finalize().into()), Self(whole.finalize().into()))
    }

    /// The first eight and last four digits.
    pub fn short(&self) -> String {
        let full = self.to_string();
        format!("{}…{}", &full[..8], &full[60..])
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
        let (prefix, whole) = Digest::of_prefix_and_whole(b"abc\n", 3);
        assert_eq!(prefix.to_string(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
        assert_eq!(whole, Digest::of(b"abc\n"));
    }
}
