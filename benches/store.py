"""Times the store beside its peers, and prints the tables of docs/speed.md.

Needs `pip install pyoxigraph maplib` and Debian's virtuoso-opensource-7-bin.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import ledger
import maplib
import pyoxigraph
import virtuoso
from common import Row, build, milliseconds

HERE = Path(__file__).parent
RUNS = 5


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


def compare(binary: str, graph: Path, paths: list[Path], folder: Path) -> Iterator[Row]:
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
    for work, names, peer, title in [
        ("Counting queries", list(counting), "best", "The faster of Virtuoso and maplib"),
        ("Other query shapes", others, "oxigraph", "Oxigraph, memory"),
    ]:
        if names:
            times = [statistics.geometric_mean(results[name][side] for name in names) for side in ("tailboard", peer)]
            yield f"{work}, geometric mean of {len(names)}", title, times[0] / 1000, times[1] / 1000
    print(f"opening {ours['triples']} triples: {ours['open']:.0f} ms")
    rocksdb = time_rocksdb_load(graph, folder)
    yield f"Durable load of {ours['triples']:,} triples", "Oxigraph, RocksDB", ours["load"] / 1000, rocksdb / 1000


def beside_peers(binary: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        ledger.write(Path(name, "ledger.nt"), 48_000)
        yield from compare(binary, Path(name, "ledger.nt"), sorted(HERE.glob("store-queries/*.rq")), Path(name))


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
    binary, paths = options.binary or build()["workload"], sorted(options.queries.glob("*.rq"))
    with tempfile.TemporaryDirectory() as name:
        graph = (options.graph or Path(name) / "ledger.nt").resolve()
        if options.graph is None:
            ledger.write(graph, 48_000)
        if options.only != "scale":
            for work, peer, ours, theirs in compare(binary, graph, paths, Path(name)):
                print(f"{work}: {theirs / ours:.1f} times as fast as {peer}")
        if options.only != "compare":
            scale(binary, graph, paths, Path(name))


if __name__ == "__main__":
    main()
