#!/usr/bin/env bash
# Profiles of real ledgers equal scikit-learn's and statsmodels' figures, and their behaviours keep their negation.
set -euo pipefail
export PYTHONPATH=benches
python3 .ci/checks/typical_violations.py target/debug/tailboard
[ -d ../shared/data ] || { echo "skipped: the public data sets are not at ../shared/data"; exit 0; }
source .ci/tools.sh
need_python scikit-learn statsmodels openpyxl
python .ci/checks/profiles.py target/debug/tailboard ../shared/data
