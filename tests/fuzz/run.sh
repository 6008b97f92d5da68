#!/usr/bin/env bash
# Fuzzes one target, seeded from tests/cases. Needs cargo-fuzz and Python; stable Rust is enough.
# Usage: tests/fuzz/run.sh TARGET [SECONDS [LIBFUZZER-FLAG...]]
set -euo pipefail
cd "$(dirname "$0")"

target=${1:?name a target: one of the files in tests/fuzz/targets}
python3 seed.py "$target" "corpus/$target"
dictionary=transcripts.dict
[[ $target != shell ]] || dictionary=shell.dict

# The versions that the product is built with.
cp ../../Cargo.lock .
# An input that takes longer than the timeout is a failure. Quick ones are mutated more often than slow ones.
cargo fuzz run --fuzz-dir . --sanitizer none --codegen-units 16 "$target" "corpus/$target" -- \
    -dict=$dictionary -max_len=65536 -timeout=30 -entropic_scale_per_exec_time=1 \
    -max_total_time="${2:-600}" -print_final_stats=1 "${@:3}"
