#!/usr/bin/env bash
# The real encoders against candle-transformers, and the starter extractors against the dictionary alone.
set -euo pipefail
source .ci/tools.sh

cargo test --workspace --test inference -- --ignored the_default_encoders
if have_data ../shared/data/maintnorm "the aligner on MaintNorm"; then
    cargo test --workspace --test inference -- --ignored --nocapture maintnorm
fi

workspace=$(mktemp -d)
trap 'rm -rf "$workspace"' EXIT
target/debug/tailboard init "$workspace" >/dev/null
for kind in violation job accident; do
    target/debug/tailboard -w "$workspace" --json evaluate --kind $kind "data/evaluation/entities-${kind}s.jsonl"
done | python3 .ci/checks/starter_extractors.py
