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
from collections import Counter, defaultdict
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from common import DATA, Server, Tailboard, jobs_written_apart, write_usual_files

CLIENTS = 64
ROWS_PER_IMPORT = 1000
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


def keep_importing(server: Server, stop: threading.Event, ended: Counter[str]) -> None:
    header, *rows = (DATA / "demo/violations.csv").read_text("utf-8").splitlines()
    start = "mutation($files: [FileInput!]!) { importRecords(input: {kind: VIOLATION, files: $files}) { id } }"
    while not stop.is_set():
        # A new mark in every text, so that none is known already.
        marked = (row.replace(",是,", f",是,（{random.randrange(10**6)}）") for row in rows if ",是," in row)
        file = "\n".join([header, *itertools.islice(marked, ROWS_PER_IMPORT)])
        files = [{"name": "more.csv", "base64": base64.b64encode(file.encode()).decode()}]
        task, state = server.graphql(start, files=files)["importRecords"]["id"], "RUNNING"
        while state == "RUNNING" and not stop.wait(0.5):
            state = server.graphql("query($id: String!) { task(id: $id) { state } }", id=task)["task"]["state"]
        ended[state] += 1


def under_load(server: Server, seconds: float) -> None:
    stop, jobs = threading.Event(), jobs_written_apart()
    results: list[tuple[str, str, float]] = []
    imports: Counter[str] = Counter()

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
    threads.append(threading.Thread(target=keep_importing, args=(server, stop, imports)))
    for thread in threads:
        thread.start()
    memory = []
    for _ in range(10):
        time.sleep(seconds / 10)
        memory.append(int(Path(f"/proc/{server.pid}/status").read_text().split("VmRSS:")[1].split()[0]) // 1024)
    stop.set()
    for thread in threads:
        thread.join()

    times = defaultdict(list)
    for kind, outcome, milliseconds in results:
        times[kind, outcome].append(milliseconds)
    for (kind, outcome), taken in sorted(times.items()):
        print(f"{CLIENTS} clients, {kind}, {outcome}: {len(taken)}" + (f", {spread(taken)}" if len(taken) > 1 else ""))
    print(f"imports: {dict(imports)}; memory in MB at each tenth of {seconds:.0f} s: {memory}")
    assert {outcome for _, outcome in times} <= {"200", "503"} and imports and "FAILED" not in imports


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


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]) if len(sys.argv) > 3 else 300)
