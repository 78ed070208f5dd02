#!/usr/bin/env bash
# Profiles of real ledgers equal scikit-learn's and statsmodels' figures, and their behaviours keep their negation.
set -euo pipefail
source .ci/tools.sh
export PYTHONPATH=benches
python3 .ci/checks/typical_violations.py target/debug/tailboard
have_data ../shared/data "profiles beside scikit-learn and statsmodels" || exit 0
need_python scikit-learn statsmodels openpyxl
python .ci/checks/profiles.py target/debug/tailboard ../shared/data
