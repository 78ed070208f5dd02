#!/usr/bin/env bash
# Masking's recall on the sentences that were written apart from its word lists: the tagger, then with the real encoder.
set -euo pipefail

cargo test --workspace --test masking -- --ignored --nocapture
PYTHONPATH=benches python3 .ci/checks/names.py target/debug/tailboard
