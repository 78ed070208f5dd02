#!/usr/bin/env bash
# The official Python client lists and calls every MCP tool, on standard input and over HTTP.
set -euo pipefail
source .ci/tools.sh
need_python 'mcp>=2.4'
PYTHONPATH=benches python .ci/checks/mcp_client.py target/debug/tailboard "$@"
