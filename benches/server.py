"""The server's budgets on loopback: server.py BINARY WORKSPACE [SECONDS]. It needs Linux, for the memory readings.

A WORKSPACE that does not exist is made first: the demo and a large utility's year. The run adds records to it.
"""

import base64
import itertools
import json
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from common import DATA, Server, Tailboard, jobs_written_apart, write_usual_files

CLIENTS = 64
# The import's size for each second of the run: five minutes bring a large utility's two months.
ROWS_PER_SECOND = 8000 / 300
EXAMPLES = DATA.parent / "queries/graphql"

Request = tuple[str, str | None]


def graphql(query: str, **variables: object) -> Request:
    return "/graphql", json.dumps({"query": query, "variables": variables})


def example(name: str, **variables: object) -> Request:
    return graphql((EXAMPLES / f"{name}.graphql").read_text("utf-8"), **variables)


def page(path: str, **fields: str) -> Request:
    return f"{path}?{urlencode(fields)}", None


QUERIES: dict[str, Request] = {
    "stats": graphql("{ stats { violations triples } }"),
    "page of violations": graphql("{ violations { totalCount nodes { id date text } pageInfo { endCursor } } }"),
    "filtered page": graphql('{ violations(filter: {terms: ["接地线"], from: "2026-01-01"}) { nodes { id text } } }'),
    "accidents with causes": example("accidents"),
    "bureau rates": example("bureau-rates"),
    "plain question": example("ask"),
    "taxonomy": graphql("{ taxonomy { label children { label children { code label } } } }"),
    "search": graphql('{ search(words: "安全帽") { id label } }'),
    "SPARQL count": page("/sparql", query="SELECT ?b (COUNT(*) AS ?n) { ?r tb:bureau ?b } GROUP BY ?b"),
    "Cypher count": page("/cypher", query="MATCH (j:Job) RETURN j.bureau, count(*)"),
    **{
        f"page {path}": page(path)
        for path in ["/", "/briefings", "/profile", "/accidents", "/review", "/imports", "/taxonomy"]
    },
}


class Client:
    """One connection, kept alive."""

    def __init__(self, server: Server) -> None:
        self.connection = HTTPConnection(urlsplit(server.url).netloc, timeout=120)
        self.headers = {"Authorization": f"Bearer {server.token}", "Content-Type": "application/json"}

    def send(self, request: Request) -> tuple[str, float]:
        """The status, or what else went wrong, and the milliseconds taken."""
        (path, body), start = request, time.perf_counter()
        try:
            self.connection.request("GET" if body is None else "POST", path, body and body.encode(), self.headers)
            response = self.connection.getresponse()
            failed = b'"errors":[' in response.read() and response.status == 200
            outcome = "GraphQL error" if failed else str(response.status)
        except OSError as error:
            self.connection.close()
            outcome = type(error).__name__
        return outcome, 1000 * (time.perf_counter() - start)


def spread(times: list[float]) -> str:
    return f"median {statistics.median(times):.0f} ms, 95% under {statistics.quantiles(times, n=20)[-1]:.0f} ms"


def alone(server: Server) -> None:
    client, everything = Client(server), []
    for name, request in QUERIES.items():
        (outcomes, (first, *times)) = zip(*(client.send(request) for _ in range(11)), strict=True)
        assert set(outcomes) == {"200"}, (name, outcomes)
        print(f"{name}: median {statistics.median(times):.0f} ms (the first {first:.0f} ms)")
        everything += times
    print(f"pages and queries alone: {spread(everything)}")
    outcomes, (first, *times) = zip(
        *(client.send(example("briefing", text=job)) for job in jobs_written_apart()), strict=True
    )
    assert set(outcomes) == {"200"}, outcomes
    print(f"a lone briefing: {spread(times)} (the first {first:.0f} ms)")


def new_ledger(count: int) -> str:
    """The demo's violations with a new mark in every text, so that none is known already."""
    header, *rows = (DATA / "demo/violations.csv").read_text("utf-8").splitlines()
    violations = itertools.cycle(row for row in rows if ",是," in row)
    marked = (row.replace(",是,", f",是,（{random.randrange(10**6)}）") for row in violations)
    return "\n".join([header, *itertools.islice(marked, count)])


@contextmanager
def clients(server: Server) -> Iterator[None]:
    """Keeps the clients at work, then reports on their requests. Any failure but a 503 fails the run."""
    stop, jobs = threading.Event(), jobs_written_apart()
    results: list[tuple[str, str, float]] = []

    def work(seed: int) -> None:
        client, draw = Client(server), random.Random(seed)
        while not stop.is_set():
            if draw.random() < 0.25:
                kind, request = "briefings", example("briefing", text=f"{draw.choice(jobs)}（{draw.randrange(10**4)}）")
            else:
                kind, request = "pages and queries", draw.choice(list(QUERIES.values()))
            outcome, milliseconds = client.send(request)
            results.append((kind, outcome, milliseconds))
            if outcome == "503":
                stop.wait(1)

    threads = [threading.Thread(target=work, args=(seed,)) for seed in range(CLIENTS)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()

    times = defaultdict(list)
    for kind, outcome, milliseconds in results:
        times[kind, outcome].append(milliseconds)
    for (kind, outcome), taken in sorted(times.items()):
        print(f"{CLIENTS} clients, {kind}, {outcome}: {len(taken)}" + (f", {spread(taken)}" if len(taken) > 1 else ""))
    assert {outcome for _, outcome in times} <= {"200", "503"}


def memory_mb(server: Server, seconds: float) -> str:
    """The resident memory over the next seconds."""
    samples: list[int] = []
    end = time.monotonic() + seconds
    while time.monotonic() < end or not samples:
        samples.append(int(Path(f"/proc/{server.pid}/status").read_text().split("VmRSS:")[1].split()[0]) // 1024)
        time.sleep(0.2)
    return f"median {statistics.median(samples):.0f} MB, most {max(samples)} MB"


def under_load(server: Server, seconds: float) -> None:
    """Ten stretches of load, with one import from the third on. It runs on until three have followed the import."""
    ledger = new_ledger(round(ROWS_PER_SECOND * seconds))
    files = [{"name": "more.csv", "base64": base64.b64encode(ledger.encode()).decode()}]
    start = "mutation($files: [FileInput!]!) { importRecords(input: {kind: VIOLATION, files: $files}) { id } }"
    progress = "query($id: String!) { task(id: $id) { state importReport { added } } }"
    stretch, numbers = seconds / 10, itertools.count(1)

    def watch(phase: str) -> None:
        print(f"to {next(numbers) * stretch:.0f} s, {phase} the import: {memory_mb(server, stretch)}", flush=True)

    with clients(server):
        for _ in range(2):
            watch("before")
        task_id, task, during = server.graphql(start, files=files)["importRecords"]["id"], {"state": "RUNNING"}, 0
        while task["state"] == "RUNNING":
            watch("during")
            task, during = server.graphql(progress, id=task_id)["task"], during + 1
        assert task["state"] == "DONE", task
        for _ in range(max(3, 8 - during)):
            watch("after")
    print(f"the import: {task['importReport']}")


def fresh(server: Server, seconds: float) -> None:
    """What the final store costs a server that has imported nothing, under the same load."""
    with clients(server):
        for part in (1, 2):
            print(f"a fresh server, to {part * seconds / 10:.0f} s: {memory_mb(server, seconds / 10)}", flush=True)


def main(binary: str, workspace: Path, seconds: float) -> None:
    tailboard = Tailboard(binary, workspace)
    if not workspace.exists():
        tailboard.run("demo", "--no-serve")
        with tempfile.TemporaryDirectory() as scratch:
            for kind, file in write_usual_files(Path(scratch)).items():
                tailboard.run("import", kind, file, *([] if kind == "jobs" else ["--no-models"]))
    print(tailboard.run("stats").result)
    with tailboard.serve() as server:
        alone(server)
        if seconds:
            under_load(server, seconds)
    if seconds:
        print(tailboard.run("stats").result)
        with tailboard.serve() as server:
            fresh(server, seconds)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]) if len(sys.argv) > 3 else 300)
