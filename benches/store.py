"""Times the store beside its peers, and prints the tables of docs/store.md.

Needs `pip install pyoxigraph maplib` and Debian's virtuoso-opensource-7-bin.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import ledger
import maplib
import pyoxigraph
import virtuoso
from common import milliseconds

HERE = Path(__file__).parent
RUNS = 5


def build() -> str:
    command = ["cargo", "bench", "-p", "tailboard-kg", "--bench", "workload", "--no-run", "--message-format", "json"]
    messages = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return str(next(path for line in messages if (path := json.loads(line).get("executable"))))


def measure(binary: str, *arguments: object) -> dict[str, Any]:
    """One mode of the Rust half, with its peak memory."""
    with subprocess.Popen([binary, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        result: dict[str, Any] = json.load(process.stdout)  # type: ignore[arg-type]
        return result | {"peak_mb": os.wait4(process.pid, 0)[2].ru_maxrss / 1024}


def time_maplib(graph: Path, queries: list[str]) -> list[float]:
    model = maplib.Model()
    model.read(str(graph), format="ntriples")
    runs = ([milliseconds(partial(model.query, query)) for _ in range(RUNS + 1)] for query in queries)
    return [statistics.median(times[1:]) for times in runs]


def time_virtuoso(graph: Path, queries: list[str], folder: Path) -> list[float]:
    """As isql reports them, in whole milliseconds."""
    with virtuoso.holding(graph, folder / "virtuoso") as server:
        prefix = f"SPARQL define input:default-graph-uri <{virtuoso.GRAPH}>"
        reports = [server.sql(f"{prefix} {' '.join(query.split())};\n" * (RUNS + 1)) for query in queries]
    return [statistics.median(map(float, re.findall(r"Rows\. -- (\d+) msec", report)[1:])) for report in reports]


def time_rocksdb_load(graph: Path, folder: Path) -> float:
    store = pyoxigraph.Store(str(folder / "rocksdb"))

    def load() -> None:
        store.bulk_load(path=graph, format=pyoxigraph.RdfFormat.N_TRIPLES)
        store.flush()

    return milliseconds(load)


def compare(binary: str, graph: Path, paths: list[Path], folder: Path) -> None:
    ours = measure(binary, "compare", graph, *paths)
    results = {path.stem: result for path, result in zip(paths, ours["queries"], strict=True)}
    counting = {path.stem: path.read_text() for path in paths if "COUNT(" in path.read_text()}
    texts = list(counting.values())
    for name, *times in zip(counting, time_virtuoso(graph, texts, folder), time_maplib(graph, texts), strict=True):
        results[name] |= {"virtuoso": times[0], "maplib": times[1], "best": min(times)}

    print("| Query | Rows | Tailboard | Oxigraph, memory | Virtuoso | maplib |\n|---|---|---|---|---|---|")
    for name, result in results.items():
        cells = [
            f"{result[peer]:.3g}" if peer in result else "" for peer in ["tailboard", "oxigraph", "virtuoso", "maplib"]
        ]
        print(f"| {name} | {result['rows']} | {' | '.join(cells)} |")
    others = [name for name in results if name not in counting and name != "point"]
    for title, names, peer in [
        ("counting, against Oxigraph", list(counting), "oxigraph"),
        ("counting, against the faster of Virtuoso and maplib", list(counting), "best"),
        ("point lookup, against Oxigraph", ["point"], "oxigraph"),
        ("other shapes, against Oxigraph", others, "oxigraph"),
    ]:
        if ratios := [results[name][peer] / results[name]["tailboard"] for name in names]:
            print(f"{title}: {statistics.geometric_mean(ratios):.1f} times as fast, at least {min(ratios):.1f}")
    rocksdb = time_rocksdb_load(graph, folder)
    print(f"durable load of {ours['triples']} triples: {ours['load']:.0f} ms, RocksDB bulk loader {rocksdb:.0f} ms")
    print(f"opening them: {ours['open']:.0f} ms")


def scale(binary: str, graph: Path, paths: list[Path], folder: Path) -> None:
    store = folder / "large"
    triples = measure(binary, "grow", graph, store, 10)["triples"]
    size = store.stat().st_size / 1e6
    print(f"{triples} triples in {size:.0f} MB:", json.dumps(measure(binary, "use", store, *paths)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graph", type=Path, help="an N-Triples file [default: 48,000 synthetic violations]")
    parser.add_argument("--queries", type=Path, default=HERE / "store-queries", help="a folder of .rq files")
    parser.add_argument("--binary", help="the Rust half, if it is built already")
    parser.add_argument("--only", choices=["compare", "scale"])
    options = parser.parse_args()
    binary, paths = options.binary or build(), sorted(options.queries.glob("*.rq"))
    with tempfile.TemporaryDirectory() as name:
        graph = (options.graph or Path(name) / "ledger.nt").resolve()
        if options.graph is None:
            ledger.write(graph, 48_000)
        for part in [compare, scale]:
            if options.only in (None, part.__name__):
                part(binary, graph, paths, Path(name))


if __name__ == "__main__":
    main()
