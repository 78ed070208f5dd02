#!/usr/bin/env bash
# Walks each user's day through the console in headless Chromium.
set -euo pipefail
source .ci/tools.sh
need_debian chromium fonts-noto-cjk
need_python playwright pypdfium2 openpyxl
PYTHONPATH=benches python .ci/checks/console.py target/debug/tailboard "$@"
