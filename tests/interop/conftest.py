"""The demo's records in a workspace, and a server on it. Nothing here needs an encoder."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from common import Server, Tailboard

ROOT = Path(__file__).parents[2]
BINARY = os.environ.get("TAILBOARD", str(ROOT / "target/debug/tailboard"))


def table(results: dict[str, Any]) -> list[tuple[object, ...]]:
    """SPARQL results JSON as rows, with numbers by value."""

    def value(term: dict[str, str] | None) -> object:
        datatype = (term or {}).get("datatype", "").rpartition("#")[2]
        if term is None:
            return None
        if datatype == "boolean":
            return term["value"] in ("true", "1")
        return float(term["value"]) if datatype in ("integer", "decimal", "double") else term["value"]

    return [tuple(value(row.get(name)) for name in results["head"]["vars"]) for row in results["results"]["bindings"]]


@pytest.fixture(scope="session")
def demo(tmp_path_factory: pytest.TempPathFactory) -> Tailboard:
    tailboard = Tailboard(BINARY, tmp_path_factory.mktemp("demo") / "演示")
    tailboard.run("demo", "--no-serve", "--no-models")
    return tailboard


@pytest.fixture(scope="session")
def server(demo: Tailboard) -> Iterator[Server]:
    with demo.serve() as running:
        yield running
