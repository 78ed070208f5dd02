#!/usr/bin/env bash
# The validator against pySHACL on our own shapes, and against the W3C's SHACL Core suite.
set -euo pipefail
source .ci/tools.sh

need_python pyshacl
python .ci/checks/shacl_peer.py target/debug/tailboard

suite=$PWD/../shared/conformance/shacl-core
have_data "$suite" "the W3C SHACL suite" || exit 0
SHACL_SUITE=$suite cargo test --workspace --test shacl -- --ignored --nocapture the_core_suite
