"""The demo's, the briefing's and the check's budgets: briefing.py BINARY [demo|large]. The encoder must already be downloaded.

`large` times the server at 48,000 violations, 3,240 jobs, 500 accidents and 5,000 clauses.
"""

import os
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from common import DATA, Tailboard, jobs_written_apart, milliseconds, write_usual_files

BRIEF = """query ($text: String!) { brief(job: {text: $text}) {
    grade { level reason } watch { title control basis quote { text } } distances { summary } clauses { citation quote }
    precedents { level quote { text } } violations { label count examples { text } }
    causes { cause { label } evidence { text } } controls { text } } }"""
CHECK = """query ($text: String!) { check(job: {text: $text}) {
    grade { level } missing { measure why source clause { quote } record { text } } advice { measure } } }"""
CLAUSES = "query ($text: String!) { clauses(text: $text) { citation quote } }"
# It leaves its earthing out, so that a clause and a record are looked up for what is missing.
TICKET = """工作票
工作任务：{}
应拉开的断路器和隔离开关：拉开各侧断路器和隔离开关，断开操作电源。
应装接地线或应合接地刀闸：无
应设遮栏和应挂标示牌：工作地点四周设围栏，操作把手上挂“禁止合闸，有人工作”。
保留带电部位：相邻间隔带电。
其他安全措施：高处作业系安全带，工具用绳索传递，设专人监护。"""


def write_code(path: Path, clauses: int) -> Path:
    """A safety code whose every clause is three of the starter ontology's labels, so that most bear on some job."""
    labels = [
        label
        for file in ("hazards.ttl", "violations.ttl")
        for label in re.findall(r'"([^"]{14,})"@zh', (DATA.parent / "ontology/starter" / file).read_text("utf-8"))
    ]
    draw = random.Random(1)
    articles = [f"第{number}条 {'。'.join(draw.sample(labels, 3))}。" for number in range(1, clauses + 1)]
    path.write_text("\n".join(["测试安全工作规程", *articles]), encoding="utf-8")
    return path


def report(name: str, ask: Callable[..., object], texts: list[str]) -> None:
    """The first request builds the indexes. No text is sent twice."""
    first, *times = [milliseconds(partial(ask, text=text)) for text in texts]
    median, high = statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"{name}: median {median:.0f} ms, 95% {high:.0f} ms, slowest {max(times):.0f} ms; the first {first:.0f} ms")


def time_server(tailboard: Tailboard) -> None:
    jobs = jobs_written_apart()
    with tailboard.serve() as server:
        report("brief", partial(server.graphql, BRIEF), jobs)
        report("check", partial(server.graphql, CHECK), [TICKET.format(job) for job in jobs])
        report("clauses", partial(server.graphql, CLAUSES), jobs)
        print(f"server: {server.peak_mb():.0f} MB")


def time_demo(binary: str, scratch: Path) -> None:
    demo = Tailboard(binary, scratch / "demo")
    for name, tailboard in [
        ("first demo", demo),
        ("the next time", demo),
        ("another demo", Tailboard(binary, scratch / "other")),
    ]:
        run = tailboard.run("demo", "--no-serve")
        print(f"{name}: {run.seconds:.2f} s, {run.peak_mb:.0f} MB")
    cold = statistics.median(demo.run("brief", job).seconds for job in jobs_written_apart()[:5])
    print(f"brief, cold command line: {cold:.2f} s")
    time_server(demo)


def time_large(binary: str, scratch: Path) -> None:
    large = Tailboard(binary, scratch / "large")
    large.run("demo", "--no-serve", "--no-models")
    for kind, file in write_usual_files(scratch).items():
        large.run("import", kind, file, "--no-models")
    print(f"{large.run('import', 'regulations', write_code(scratch / 'code.txt', 5_000)).result['added']} clauses")
    time_server(large)


def main(binary: str, *parts: str) -> None:
    cache = Path(os.environ.get("TAILBOARD_CACHE", Path.home() / ".cache/tailboard"))
    with tempfile.TemporaryDirectory() as scratch:
        # A cache with the encoders but no trained model, as after a first download.
        fresh = Path(scratch, "cache")
        fresh.mkdir()
        (fresh / "encoders").symlink_to(cache / "encoders")
        os.environ["TAILBOARD_CACHE"] = str(fresh)
        for part in parts or ("demo", "large"):
            print(f"# {part}")
            {"demo": time_demo, "large": time_large}[part](binary, Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
