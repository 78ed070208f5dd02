#!/usr/bin/env bash
# Real files import whole, and briefings quote them exactly.
set -euo pipefail
[ -d ../shared/data ] || { echo "skipped: the public data sets are not at ../shared/data"; exit 0; }
PYTHONPATH=benches python3 .ci/checks/briefing.py target/debug/tailboard ../shared/data
