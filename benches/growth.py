"""What growth and a busy office cost: growth.py BINARY WORKSPACE SCALE [--no-models]. It needs Linux.

SCALE 1 is a large utility's year on top of the demo; run it at 1 and at 10 to compare. A WORKSPACE that does not exist
is made first, with each import's time and peak memory. The run adds a few records and decisions to it.
"""

import itertools
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import quote

from common import Server, Tailboard, jobs_written_apart, milliseconds, write_usual_files

JOBS = jobs_written_apart()
ROUNDS = 7
PEOPLE = 8
OFFICE_SECONDS = 20
# Far busier than any office: each person acts about once a second.
LONGEST_PAUSE = 2
PAGES = ["/", "/briefings", "/plan", "/profile", "/accidents", "/review", "/imports", f"/?text={quote(JOBS[7])}"]
BRIEFING = f'{{ brief(job: {{text: "{JOBS[7]}"}}) {{ grade {{ level }} }} }}'
PROFILE = "query ($to: String) { profile(filter: {to: $to}) { __typename } }"
SEARCH = '{ search(words: "安全帽") { id label } }'
# A profile is kept until a write changes what it read. Asked under a new last month, all the records are counted again.
MONTHS = (f"{year}-{month:02}" for year in range(2050, 2100) for month in range(1, 13))
READS: dict[str, Callable[[Server], object]] = {
    "briefing": lambda server: server.graphql(BRIEFING),
    "new profile": lambda server: server.graphql(PROFILE, to=next(MONTHS)),
    "kept profile": lambda server: server.graphql(PROFILE),
    "search": lambda server: server.graphql(SEARCH),
}


def make(tailboard: Tailboard, scale: float, options: list[str]) -> None:
    tailboard.run("demo", "--no-serve", *options)
    with tempfile.TemporaryDirectory() as scratch:
        for kind, file in write_usual_files(Path(scratch), scale).items():
            run = tailboard.run("import", kind, file, *options)
            print(f"import {kind}: {run.seconds:.0f} s, peak memory {run.peak_mb:.0f} MB", flush=True)


def cold_commands(tailboard: Tailboard) -> None:
    """A command verifies the whole store if none has within the hour. Deleting the note of that stands for the hour."""
    rows = tailboard.run("query", "SELECT ?r { ?r a tb:Job } LIMIT 1").result["results"]["bindings"]
    commands = {
        "point query": ("query", f"SELECT * {{ <{rows[0]['r']['value']}> ?p ?o }}"),
        "brief": ("brief", JOBS[7]),
    }
    for name, command in commands.items():
        (tailboard.workspace / "store.redb.verified").unlink(missing_ok=True)
        # A file that was written in the last two seconds is never noted as verified.
        time.sleep(2.5)
        verifying, *later = (tailboard.run(*command) for _ in range(4))
        after_write = []
        for _ in range(3):
            tailboard.run("token", "create", "--role", "reader")
            after_write.append(tailboard.run(*command).seconds)
        seconds, peak = statistics.median(run.seconds for run in later), max(run.peak_mb for run in later)
        print(
            f"cold {name}: {seconds:.2f} s, {peak:.0f} MB; the first after a write {statistics.median(after_write):.2f} s, "
            f"and after an hour {verifying.seconds:.2f} s",
            flush=True,
        )
    for file in sorted(tailboard.workspace.glob("store.redb*")):
        print(f"{file.name}: {file.stat().st_size >> 20} MB")


def review(server: Server, skip: int = 0) -> None:
    queue = server.graphql("query ($skip: Int!) { reviewQueue(first: 1, skip: $skip) { items { id } } }", skip=skip)
    for item in queue["reviewQueue"]["items"]:
        server.graphql("mutation ($id: String!) { review(id: $id, verdict: ACCEPTED) }", id=item["id"])


def issue(server: Server, job: str) -> None:
    server.graphql("mutation ($text: String!) { issueBriefing(job: {text: $text}) { id } }", text=job)


def add_triple(server: Server) -> None:
    triple = f'<urn:note> <urn:says> "{random.random()}"'
    server.request("/sparql", f"INSERT DATA {{ GRAPH <urn:notes> {{ {triple} }} }}", "application/sparql-update")


def import_violation(tailboard: Tailboard) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "one.csv"
        file.write_text(
            f"日期,违章描述\n2026-06-01,作业人员未戴安全帽（{random.randrange(10**9)}）\n", encoding="utf-8"
        )
        tailboard.run("import", "violations", file, "--no-models")


def after_small_writes(tailboard: Tailboard, server: Server) -> None:
    """Times the very next read after a write, beside the same read again."""
    writes: dict[str, Callable[[], None]] = {
        "a triple": partial(add_triple, server),
        "a review": partial(review, server),
        "an issued briefing": partial(issue, server, JOBS[3]),
        "a one-row import": partial(import_violation, tailboard),
    }
    for (read, query), (written, write) in itertools.product(READS.items(), writes.items()):
        ask, following, steady = partial(query, server), [], []
        ask()
        for _ in range(ROUNDS):
            write()
            following.append(milliseconds(ask))
            steady.append(milliseconds(ask, 3))
        after, usual = statistics.median(following), statistics.median(steady)
        print(f"{read} after {written}: {after:.1f} ms, steady {usual:.1f} ms, {after / usual:.2f} times", flush=True)


def busy_office(server: Server) -> None:
    """Each person reviews or issues and then opens a page, again and again."""
    times, refusals, end = defaultdict(list), [], time.monotonic() + OFFICE_SECONDS
    for page in PAGES:
        server.request(page)

    def work(person: int) -> None:
        draw = random.Random(person)
        while time.monotonic() < end:
            time.sleep(draw.uniform(0, LONGEST_PAUSE))
            write = partial(review, server, 3 * person) if person % 2 else partial(issue, server, draw.choice(JOBS))
            page = draw.choice(PAGES)
            try:
                times["reviews" if person % 2 else "issues"].append(milliseconds(write))
                times[page[:10]].append(milliseconds(partial(server.request, page)))
            except RuntimeError as refusal:
                refusals.append(str(refusal))

    people = [threading.Thread(target=work, args=(person,)) for person in range(PEOPLE)]
    for person in people:
        person.start()
    for person in people:
        person.join()
    for name, taken in sorted(times.items()):
        print(f"{name}: {len(taken)}, median {statistics.median(taken):.0f} ms, slowest {max(taken):.0f} ms")
    pages = [taken for name in times if name.startswith("/") for taken in times[name]]
    print(f"while {PEOPLE} people review and issue: 95% of pages under {statistics.quantiles(pages, n=20)[-1]:.0f} ms")
    print(f"refused: {len(refusals)}", *refusals[:1])


def main(binary: str, workspace: Path, scale: float, options: list[str]) -> None:
    tailboard = Tailboard(binary, workspace)
    if not workspace.exists():
        make(tailboard, scale, options)
    cold_commands(tailboard)
    with tailboard.serve("admin") as server:
        after_small_writes(tailboard, server)
        busy_office(server)
        print(f"the server's peak memory: {server.peak_mb():.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]), sys.argv[4:])
