#!/usr/bin/env bash
# The grader against its targets on the two public graded sets.
set -euo pipefail
source .ci/tools.sh

have_data ../shared/eval "the grader on public data" || exit 0
for task in defects incidents; do
    python3 ../shared/eval/run.py target/debug/tailboard ../shared/eval/tasks/$task
done
