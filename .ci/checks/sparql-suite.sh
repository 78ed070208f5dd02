#!/usr/bin/env bash
# The W3C SPARQL 1.1 suite, and a writer killed 200 times. SPARQL_SUITE is sparql/sparql11 of github.com/w3c/rdf-tests.
set -euo pipefail
source .ci/tools.sh
cargo test --workspace --test kg -- --ignored two_hundred_kills
SPARQL_SUITE=$(realpath -m "${SPARQL_SUITE:-../shared/conformance/sparql11}")
have_data "$SPARQL_SUITE" "the W3C SPARQL suite" || exit 0
SPARQL_SUITE=$SPARQL_SUITE cargo test --workspace --test kg -- --ignored --nocapture w3c_suite
