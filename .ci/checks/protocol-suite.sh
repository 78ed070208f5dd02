#!/usr/bin/env bash
# The W3C tests of the SPARQL 1.1 protocol and the Graph Store protocol, against a running server.
# SPARQL_SUITE is sparql/sparql11 of github.com/w3c/rdf-tests.
set -euo pipefail
source .ci/tools.sh
suite=$(realpath -m "${SPARQL_SUITE:-../shared/conformance/sparql11}")
if [ ! -d "$suite" ]; then
    echo "SKIPPED the W3C protocol and Graph Store tests: there is no suite at $suite"
    exit
fi
need_python rdflib
PYTHONPATH=benches python .ci/checks/protocol_suite.py target/debug/tailboard "$suite"
