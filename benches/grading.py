"""The grader's budgets, and its scores beside the plainer methods. The encoders must already be downloaded.

grading.py BINARY                        one grade, a 200-row plan and a stored one of 5,000, over 3,240 graded jobs;
                                         then the same under a table of 1,000 rows
grading.py BINARY TASK_DIR [OPTION...]   pools the folds of TASK_DIR, trained with these options of `train grades`
"""

import base64
import csv
import itertools
import json
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

from common import DATA, Server, Tailboard, jobs_written_apart, milliseconds, write_usual_files

GRADE = "query ($text: String!) { grade(job: {text: $text}) { level reason precedents { level quote { text } } } }"
KEEP_PLAN = "mutation ($file: FileInput!) { gradePlan(file: $file, keep: true) { id } }"


def speed(tailboard: Tailboard, scratch: Path) -> None:
    tailboard.run("init")
    settings = tailboard.workspace / "tailboard.toml"
    settings.write_text(settings.read_text().replace("rules = false", "rules = true"))
    print(f"import of 3,240 jobs: {tailboard.run('import', 'jobs', write_usual_files(scratch)['jobs']).seconds:.1f} s")
    time_grades(tailboard, scratch, jobs_written_apart())
    folder = DATA / "evaluation/table-apart"
    table = write_long_table(folder, scratch)
    run = tailboard.run("import", "rules", table)
    print(f"import of a table of 1,000 rows: {run.seconds:.1f} s, {run.peak_mb:.0f} MB")
    lines = (folder / "jobs.jsonl").read_text(encoding="utf-8").splitlines()
    time_grades(tailboard, scratch, [json.loads(line)["text"] for line in lines[:40]])


def write_long_table(folder: Path, scratch: Path) -> Path:
    """The folder's table over and over, each copy under headings of its own."""
    with (folder / "table.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    copies = ([n, f"{row[1]}{n // len(rows)}", *row[2:]] for n, row in zip(range(1000), itertools.cycle(rows)))
    with (scratch / "table.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *copies])
    return scratch / "table.csv"


def time_grades(tailboard: Tailboard, scratch: Path, jobs: list[str]) -> None:
    rows = zip(itertools.product(range(1, 6), jobs), range(200))
    plan = scratch / "plan.csv"
    plan.write_text("作业内容,等级\n" + "".join(f'"{n}号{job}",IV\n' for (n, job), _ in rows), encoding="utf-8")
    plan_args = ["--plan", str(plan), "--out", str(scratch / "plan.xlsx")]
    for name, args in [("one grade", [jobs[0]]), ("200-row plan", plan_args)]:
        run = tailboard.run("grade", *args)
        print(f"{name}, cold command line: {run.seconds:.2f} s, {run.peak_mb:.0f} MB")
    with tailboard.serve() as server:
        server.graphql(GRADE, text="220kV母差保护更换")
        times = [milliseconds(partial(server.graphql, GRADE, text=job)) for job in jobs]
        print(f"one grade, running server: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
        open_stored_plan(server, jobs)


def open_stored_plan(server: Server, jobs: list[str]) -> None:
    rows = zip(itertools.cycle(jobs), range(5000))
    plan = "作业内容,变电站,等级\n" + "".join(f'"{n}号{job}",{n}号站,IV\n' for job, n in rows)
    server.graphql(KEEP_PLAN, file={"name": "year.csv", "base64": base64.b64encode(plan.encode()).decode()})
    while server.graphql("{ tasks { state } }")["tasks"][0]["state"] == "RUNNING":
        time.sleep(0.2)
    address = f"/plans/{server.graphql('{ plans { id } }')['plans'][0]['id']}"
    times = [milliseconds(partial(server.request, address)) for _ in range(10)]
    print(f"stored plan of 5,000 rows, running server: median {statistics.median(times):.0f} ms")


def methods(tailboard: Tailboard, scratch: Path, task: Path, options: list[str]) -> None:
    """Each fold holds train.jsonl, dev.jsonl, test.jsonl and a task.json with the scale."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for fold in sorted(task.glob("fold*")):
        scale, model = (
            ",".join(json.loads((fold / "task.json").read_text(encoding="utf-8"))["scale"]),
            scratch / "model",
        )
        files = ["--train", fold / "train.jsonl", "--dev", fold / "dev.jsonl"]
        run = tailboard.run("train", "grades", *files, "--out", model, "--scale", scale, *options)
        print(f"{fold.name}: α {run.result['alpha']:.1f}, {run.seconds:.1f} s, {run.peak_mb:.0f} MB")
        for score in tailboard.run("evaluate", "--model", model, fold / "test.jsonl").result:
            counts = {name: score[name] for name in ("jobs", "too_mild", "exact", "abstained")}
            totals[score["method"]].update(counts, cost=round(score["cost"] * score["jobs"]))
    for method, total in totals.items():
        shares = (f"{name} {total[name] / total['jobs']:.1%}" for name in ("too_mild", "exact", "abstained"))
        print(f"{method:20}cost {total['cost'] / total['jobs']:.3f}", *shares, sep=", ")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        binary = Tailboard(sys.argv[1], Path(folder, "workspace"))
        if len(sys.argv) > 2:
            methods(binary, Path(folder), Path(sys.argv[2]), sys.argv[3:])
        else:
            speed(binary, Path(folder))
