#!/usr/bin/env bash
# Dependencies run one way: among safety's modules, and from the faces to the use cases.
set -euo pipefail
python3 "$(dirname "$0")/layers.py"
