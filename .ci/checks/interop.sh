#!/usr/bin/env bash
# The binary with stock SPARQL clients, its exports in Virtuoso and Ladybug, kills and a full disk.
set -euo pipefail
source .ci/tools.sh
need_debian curl virtuoso-opensource-7-bin
need_python pytest SPARQLWrapper rdflib ladybug
no_proxy=127.0.0.1 PYTHONPATH=benches python -m pytest --quiet -p no:cacheprovider tests/interop "$@"
