"""What the benchmarks and checks share: the binary, timed runs, a running server and generated workspaces."""

import csv
import json
import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

DATA = Path(__file__).resolve().parents[1] / "data"


# A comparison: the work, the peer, our seconds and the peer's.
Row = tuple[str, str, float, float]


@dataclass
class Run:
    result: Any
    seconds: float
    peak_mb: float


@dataclass
class Server:
    url: str
    token: str
    pid: int

    def request(self, path: str, body: str | None = None, content_type: str = "application/json") -> bytes:
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=120)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        connection.request("GET" if body is None else "POST", path, body and body.encode(), headers)
        response = connection.getresponse()
        content = response.read()
        connection.close()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {content[:300]!r}")
        return content

    def graphql(self, query: str, **variables: object) -> Any:
        answer = json.loads(self.request("/graphql", json.dumps({"query": query, "variables": variables})))
        if answer.get("errors"):
            raise RuntimeError(answer["errors"])
        return answer["data"]

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


@dataclass
class Tailboard:
    binary: str
    workspace: Path

    def command(self, *args: object) -> list[str]:
        return [self.binary, "--json", "-w", str(self.workspace), *map(str, args)]

    def run(self, *args: object) -> Run:
        """Runs one command to its end and reads its JSON."""
        start = time.perf_counter()
        with subprocess.Popen(self.command(*args), stdout=subprocess.PIPE) as process:
            output = process.stdout.read() if process.stdout else b""
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{args} failed")
        return Run(json.loads(output), time.perf_counter() - start, usage.ru_maxrss / 1024)

    @contextmanager
    def serve(self, role: str = "editor", *options: object) -> Iterator[Server]:
        token = self.run("token", "create", "--role", role).result["token"]
        command = self.command("serve", "--port", 0, "--log", "off", *options)
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                yield Server(json.loads(process.stdout.readline() if process.stdout else "")["url"], token, process.pid)
            finally:
                process.terminate()


def build() -> dict[str, str]:
    """Builds the binary and the benchmarks' Rust halves, and gives their paths by name."""
    targets = ["--bins", "--bench", "speed", "--bench", "workload", "--example", "search"]
    command = ["cargo", "build", "--release", "--workspace", *targets, "--message-format", "json"]
    messages = map(json.loads, subprocess.check_output(command, cwd=DATA).splitlines())
    return {built["target"]["name"]: built["executable"] for built in messages if built.get("executable")}


def milliseconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median time of some work."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def jobs_written_apart() -> list[str]:
    lines = (DATA / "evaluation/briefing-jobs.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line)["text"] for line in lines]


def write_usual_files(folder: Path, scale: float = 1) -> dict[str, Path]:
    """A large utility's year, times `scale`, redrawn from the demo's records with no two texts alike."""
    draw = random.Random(1)
    files = {}
    for kind, rows, column in [
        ("violations", 48_000, "违章描述"),
        ("jobs", 3_240, "作业内容"),
        ("accidents", 500, "事故报告"),
    ]:
        with (DATA / f"demo/{kind}.csv").open(encoding="utf-8") as demo:
            models = list(csv.DictReader(demo))
        if kind == "violations":
            models = [row for row in models if row["是否违章"] == "是"]
        files[kind] = folder / f"{kind}.csv"
        with files[kind].open("w", encoding="utf-8", newline="") as out:
            writer = csv.DictWriter(out, list(models[0]))
            writer.writeheader()
            for number in range(round(rows * scale)):
                row = dict(draw.choice(models))
                while kind == "accidents" and len(row[column]) < 2_000:
                    row[column] += "\n" + draw.choice(models)[column].partition("\n")[2]
                ending = f"。\n（编号{number}）" if kind == "accidents" else f"（编号{number}）"
                writer.writerow(row | {column: row[column].rstrip("。").replace("。", f"（{number}）。") + ending})
    return files
