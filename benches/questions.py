"""Times answers and the bulletin from the running server, against their budgets of 200 ms and 2 s.

    python3 benches/questions.py target/release/tailboard 48000 480000

The ledger is the demo's violations, redrawn over ten years with points and rectification. No two descriptions are alike.
"""

import argparse
import csv
import datetime
import random
import tempfile
from functools import partial
from pathlib import Path

from common import DATA, Server, Tailboard, milliseconds

ANSWER_MS, BULLETIN_MS = 200, 2000
RUNS = 5
BUREAUS = [first + second for first in "青云望星" for second in "岚岫舒浦"]
CONTRACTORS = [f"{first}{second}电力工程有限公司" for first in "甲乙丙丁戊己" for second in "木禾石川泉"]
HEADER = "检查日期,供电局,施工单位,专业,作业内容,违章描述,违章级别,记分,整改期限,整改状态"
QUESTIONS = [
    "2026年12月查了多少条违章",
    "2026年哪个局严重违章最多",
    "甲木2026年一共扣了多少分",
    "各专业的违章占比",
    "2026年哪家外包单位记分最多",
    "青岚局2026年配电专业严重违章占多少",
    "超期未整改的有多少条",
    "跟安全带有关的违章有多少条",
    "2026年没戴安全帽的有几次",
    "列出青岚局2026年12月的严重违章",
    "最近一次违章是什么时候",
    "2026年最常见的违章是什么",
    "2026年配电专业最常见的违章是什么",
    "电缆作业最常见的违章是什么",
    "2026年严重违章里最常见的是什么",
    "夜班有多少条违章",
]
ASK = "query($text: String!) { ask(text: $text) { answer declined rows } }"
BULLETIN = "{ bulletin { violations sections { heading paragraphs rows } } }"


def prepare(tailboard: Tailboard, count: int) -> None:
    draw, path = random.Random(1), tailboard.workspace / "ledger.csv"
    tailboard.run("init")
    with (DATA / "demo/violations.csv").open(encoding="utf-8") as demo:
        models = [row for row in csv.DictReader(demo) if row["是否违章"] == "是"]
    with path.open("w", encoding="utf-8", newline="") as ledger:
        writer = csv.writer(ledger)
        writer.writerow(HEADER.split(","))
        for number in range(count):
            model, day = draw.choice(models), datetime.date(2017, 1, 1) + datetime.timedelta(number * 3652 // count)
            where = [day, draw.choice(BUREAUS) + "供电局", draw.choice([*CONTRACTORS, *["本单位"] * 20])]
            what = [model["作业专业"], model["作业内容"], f"{model['违章描述']}（编号{number}）", model["违章级别"]]
            state = "未整改" if draw.random() < 0.02 else "已整改"
            writer.writerow([*where, *what, draw.choice([1, 1, 2, 4, 12]), day + datetime.timedelta(15), state])
    tailboard.run("import", "violations", path, "--no-models")


def measure(server: Server) -> bool:
    """Prints each first and usual time, and tells whether every usual one is within its budget."""
    works = [(text, partial(server.graphql, ASK, text=text), ANSWER_MS) for text in QUESTIONS]
    works.append(("the bulletin", partial(server.graphql, BULLETIN), BULLETIN_MS))
    within = True
    for name, work, budget in works:
        first, usual = milliseconds(work), milliseconds(work, RUNS)
        print(f"  {usual:8.1f} ms (first {first:8.1f}) {'OVER ' if usual > budget else ''}{name}", flush=True)
        within &= usual <= budget
    return within


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("counts", type=int, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the workspaces for the next run")
    arguments, within = parser.parse_args(), True
    with tempfile.TemporaryDirectory() as scratch:
        for count in arguments.counts:
            tailboard = Tailboard(arguments.binary, (arguments.keep or Path(scratch)).resolve() / str(count))
            if not tailboard.workspace.exists():
                prepare(tailboard, count)
            print(f"{count} records")
            with tailboard.serve() as server:
                within &= measure(server)
    raise SystemExit(not within)


if __name__ == "__main__":
    main()
