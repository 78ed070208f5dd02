#!/usr/bin/env bash
# The cold-start model of causes on the real encoder: against the cues alone, and on a very long report.
set -euo pipefail

PYTHONPATH=benches python3 .ci/checks/cold_start.py target/debug/tailboard
