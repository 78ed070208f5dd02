#!/usr/bin/env bash
# The manual's links and anchors resolve.
set -euo pipefail
python3 .ci/checks/links.py
