#!/usr/bin/env bash
# The W3C SPARQL 1.1 suite, and a writer killed 200 times. SPARQL_SUITE is sparql/sparql11 of github.com/w3c/rdf-tests.
set -euo pipefail
cargo test --workspace --test kg -- --ignored two_hundred_kills
SPARQL_SUITE=$(realpath -m "${SPARQL_SUITE:-../shared/conformance/sparql11}")
if [ ! -d "$SPARQL_SUITE" ]; then
    echo "skipped: there is no W3C suite at $SPARQL_SUITE"
    exit
fi
SPARQL_SUITE=$SPARQL_SUITE cargo test --workspace --test kg -- --ignored --nocapture w3c_suite
