#!/usr/bin/env bash
# Masking's recall on the sentences that were written apart from its word lists.
set -euo pipefail

cargo test --workspace --test masking -- --ignored --nocapture
