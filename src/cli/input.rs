//! Turns the paths on a command line into bytes.

use std::path::Path;

use clap::Args;

use crate::source::{DEFAULT_MAX_SIZE, Input, Source};

#[derive(Args, Clone, Debug)]
pub struct InputOptions {
    /// Refuse larger input; takes K, M and G, as in 64M [default: 1G]
    #[arg(long, value_name = "BYTES", value_parser = parse_size, default_value_t = DEFAULT_MAX_SIZE, hide_default_value = true)]
    pub max_size: u64,
}

impl InputOptions {
    /// Finds the input and does whatever may need the terminal; reading the result may still be slow.
    pub fn open(&self, path: &Path) -> anyhow::Result<Input> {
        Ok(Input::open(path, self.max_size)?)
    }

    pub fn load(&self, path: &Path) -> anyhow::Result<Source> {
        Ok(self.open(path)?.read()?)
    }
}

fn parse_size(text: &str) -> Result<u64, String> {
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        _ => None,
    };
    let size = digits.parse::<u64>().ok().zip(shift).and_then(|(count, shift)| count.checked_mul(1 << shift));
    size.ok_or_else(|| "expected a number of bytes, such as 4096, 64M or 2G".into())
}
