#!/usr/bin/env bash
# The real encoders against candle-transformers, and the starter extractors against the dictionary alone.
set -euo pipefail

cargo test --workspace --test inference -- --ignored the_default_encoders
if [ -d ../shared/data/maintnorm ]; then
    cargo test --workspace --test inference -- --ignored --nocapture maintnorm
else
    echo "skipped the aligner's check: there is no ../shared"
fi

workspace=$(mktemp -d)
trap 'rm -rf "$workspace"' EXIT
target/debug/tailboard init "$workspace" >/dev/null
for kind in violation job accident; do
    target/debug/tailboard -w "$workspace" --json evaluate --kind $kind "data/evaluation/entities-${kind}s.jsonl"
done | python3 .ci/checks/starter_extractors.py
