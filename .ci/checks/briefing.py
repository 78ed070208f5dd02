"""Imports three public data sets and checks every quote of a briefing against its record: briefing.py BINARY DATA."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import Tailboard

CASES = [
    ("violations", "shenzhen-hazards/train.csv", 12_000, ["--map", "text=content"], "配电箱检修"),
    (
        "accidents",
        "osha-goh/tagged1000.xlsx",
        1_000,
        ["--map", "text=Summary2"],
        "Repair an overhead power line from a ladder",
    ),
    (
        "jobs",
        "ihm-stefanini/accidents.csv",
        425,
        ["--map", "text=Description", "--map", "level=Potential Accident Level", "--scale", "VI,V,IV,III,II,I"],
        "Remove the drill rod of the jumbo for maintenance",
    ),
]
SECTION = {"violations": "violations", "accidents": "causes", "jobs": "precedents"}


def quotes(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict) and {"record", "start", "end"} <= value.keys():
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from quotes(inner)


def main(binary: str, data: Path) -> None:
    for kind, file, rows, options, job in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            tailboard = Tailboard(binary, Path(scratch))
            tailboard.run("init")
            imported = tailboard.run("import", kind, data / file, "--no-models", *options).result
            assert (imported["added"], imported["rejected"]) == (rows, []), file
            found = list(quotes(tailboard.run("brief", job).result[SECTION[kind]]))
            assert found, f"{file}: nothing is quoted"
            stored = tailboard.run("query", "SELECT ?record ?text { ?record tb:text ?text }").result
            texts = {row["record"]["value"]: row["text"]["value"] for row in stored["results"]["bindings"]}
            for quote in found:
                assert texts[quote["record"]][quote["start"] : quote["end"]] == quote["text"], quote
            print(f"{file}: {rows} records, {len(found)} exact quotes")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
