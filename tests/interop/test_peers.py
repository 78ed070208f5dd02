"""Exports loaded into other engines, which must then give the same rows."""

import csv
import json
import re
import tomllib
import urllib.parse
import urllib.request
from collections import defaultdict
from pathlib import Path

import ladybug
import pytest
import virtuoso
from common import Tailboard
from conftest import ROOT, table

# Neo4j's types as Ladybug spells them.
TYPES = {"string": "STRING", "boolean": "BOOL", "long": "INT64", "double": "DOUBLE", "date": "DATE"}


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def columns(row: dict[str, str], words: set[str]) -> dict[str, str]:
    """The file's properties that the queries name, each with its declaration."""
    typed = {heading: heading.split(":") for heading in row}
    return {it: f"`{name}` {TYPES[kind]}" for it, (name, kind) in typed.items() if name in words and kind in TYPES}


def load_into_ladybug(folder: Path, queries: str) -> ladybug.Connection:
    """Loads what the queries name, under the export's own names. Ladybug gives a node one table, and no labels."""
    words = set(re.findall(r"\w+", queries))
    connection = ladybug.Connection(
        ladybug.Database(str(folder / "ladybug"), buffer_pool_size=256 << 20, max_num_threads=1)
    )

    def copy(name: str, rows: list[list[str]], options: str = "") -> None:
        with (folder / "rows.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
        options = f"header=false, parallel=false, auto_detect=false, escape='\"'{options}"
        connection.execute(f"COPY {name} FROM '{folder / 'rows.csv'}' ({options})")

    nodes, table_of = read(folder / "nodes.csv"), {}
    declared = columns(nodes[0], words)
    for label in sorted(set(re.findall(r"\(\w*:(\w+)", queries))):
        members = [node for node in nodes if label in node[":LABEL"].split("\x1f")]
        assert members, f"the export lacks the label {label}"
        table_of |= {node["iri:ID"]: label for node in members}
        connection.execute(f"CREATE NODE TABLE {label}(iri STRING PRIMARY KEY, {', '.join(declared.values())})")
        copy(label, [[node[column] for column in ["iri:ID", *declared]] for node in members])
    relationships = read(folder / "relationships.csv")
    declared = columns(relationships[0], words)
    for name in sorted(set(re.findall(r"\[\w*:(\w+)", queries))):
        pairs = defaultdict(list)
        for row in relationships:
            start, end = row[":START_ID"], row[":END_ID"]
            if row[":TYPE"] == name and start in table_of and end in table_of:
                pairs[table_of[start], table_of[end]].append([start, end, *(row[column] for column in declared)])
        ends = [f"FROM {start} TO {end}" for start, end in pairs]
        connection.execute(f"CREATE REL TABLE {name}({', '.join([*ends, *declared.values()])})")
        for (start, end), rows in pairs.items():
            copy(name, rows, f", from='{start}', to='{end}'")
    return connection


def test_the_manuals_cypher_agrees_with_ladybug(demo: Tailboard, tmp_path: Path) -> None:
    demo.run("export", tmp_path, "--format", "neo4j")
    examples = re.findall(r"```cypher\n(.*?)```", (ROOT / "docs/queries.md").read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) >= 4
    connection = load_into_ladybug(tmp_path, "\n".join(examples))
    for query in examples:
        ours = table(demo.run("query", query).result)
        assert ours, query
        assert ours == [tuple(row) for row in connection.execute(query).get_all()], query


def roughly(cell: object) -> object:
    """Virtuoso writes a double with six digits."""
    return pytest.approx(cell, rel=1e-5) if isinstance(cell, float) and not cell.is_integer() else cell


def test_saved_sparql_agrees_with_virtuoso(demo: Tailboard, tmp_path: Path) -> None:
    demo.run("export", tmp_path / "all.nq", "--profiles")
    files = {
        path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in demo.workspace.glob("queries/*.toml")
    }
    portable = {
        name: it
        for name, it in files.items()
        if not re.search("^$|tb:matchesText|tb:nearestTo", it.get("sparql", "").strip())
    }
    assert portable
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with virtuoso.holding(tmp_path / "all.nq", tmp_path / "virtuoso") as peer:
        for name, question in sorted(portable.items()):
            examples = {key: it["example"] for key, it in question.get("parameters", {}).items() if "example" in it}
            texts = {key: ",".join(value) if isinstance(value, list) else value for key, value in examples.items()}
            arguments = ["query", name, *(f"--param={key}={text}" for key, text in texts.items())]
            form = {
                "query": demo.run(*arguments, "--explain").result,
                "default-graph-uri": virtuoso.GRAPH,
                "format": "json",
            }
            with opener.open(peer.endpoint, urllib.parse.urlencode(form).encode()) as response:
                theirs = table(json.load(response))
            ours = table(demo.run(*arguments).result)
            assert ours, name
            assert sorted(ours, key=repr) == [tuple(map(roughly, row)) for row in sorted(theirs, key=repr)], name
