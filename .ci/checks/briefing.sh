#!/usr/bin/env bash
# Real files import whole, and briefings quote them exactly.
set -euo pipefail
source .ci/tools.sh
have_data ../shared/data "briefings on real files" || exit 0
PYTHONPATH=benches python3 .ci/checks/briefing.py target/debug/tailboard ../shared/data
