#!/usr/bin/env bash
# The W3C tests of the SPARQL 1.1 protocol and the Graph Store protocol, against a running server.
# SPARQL_SUITE is sparql/sparql11 of github.com/w3c/rdf-tests.
set -euo pipefail
source .ci/tools.sh
suite=$(realpath -m "${SPARQL_SUITE:-../shared/conformance/sparql11}")
have_data "$suite" "the W3C protocol and Graph Store tests" || exit 0
need_python rdflib
PYTHONPATH=benches python .ci/checks/protocol_suite.py target/debug/tailboard "$suite"
