"""Times the grouped counts behind a profile beside Ladybug's, and a whole profile from the running server.

    pip install ladybug
    python3 benches/profiles.py target/release/tailboard 48000 480000

The ledger is the demo's inspections, redrawn over ten years, 16 bureaus and a roster. Both engines must give the same counts.
"""

import argparse
import csv
import datetime
import json
import os
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import ladybug
from common import DATA, Server, Tailboard, milliseconds

FACTORS = {
    "field:operating_unit": "单位性质",
    "field:task_source": "任务来源",
    "field:work_category": "作业类别",
    "field:specialty": "作业专业",
    "field:voltage": "电压等级",
    "field:risk_level": "作业风险等级",
    "field:working_mode": "作业方式",
}
FINDINGS = {
    "field:severity": "违章级别",
    "field:problem_type": "问题类型",
    "field:violation_type": "违章类别",
    "field:code": "违章代码",
}
COLUMNS = FACTORS | FINDINGS | {"tb:bureau": "供电局", "tb:date": "检查日期", "tb:violated": "是否违章"}
GROUPINGS = [
    *([name, "tb:violated"] for name in [*FACTORS, "tb:bureau", "tb:date"]),
    *([name] for name in FINDINGS),
    *(["tb:bureau", name, "tb:violated"] for name in FACTORS),
]
STAFF = 20_000
RUNS = 11

SHARES = (
    "name shares { label count share rank rate { value low high small } filter { bureau attributes { name value } } }"
)
PEOPLE = "people byAge { label people } byQualification { label people }"
BEHAVIOURS = "behaviours { label count share examples { text record } }"
PROFILE = f"""query($filter: ProfileFilter!) {{ profile(filter: $filter) {{
    records violations rate {{ value low high }} bureaus {{ {SHARES} }} factors {{ {SHARES} }} findings {{ {SHARES} }}
    contributions {{ factors {{ label normalised corrected }} }} {BEHAVIOURS} keyTerms {{ label weight }}
    company {{ {BEHAVIOURS} }} violators {{ habitual {{ {PEOPLE} }} occasional {{ {PEOPLE} }} }}
    trend {{ months {{ month count rise rate {{ value }} }} }} gaps {{ dangerous {{ label }} unrecorded {{ lookFor }} }} }} }}"""


def prepare(tailboard: Tailboard, count: int) -> None:
    """Imports a generated ledger, and leaves the same rows in `table.csv` for Ladybug."""
    draw, folder = random.Random(1), tailboard.workspace
    tailboard.run("init")
    with (DATA / "demo/violations.csv").open(encoding="utf-8") as demo:
        models = list(csv.DictReader(demo))
    with (
        (folder / "ledger.csv").open("w", encoding="utf-8", newline="") as ledger,
        (folder / "table.csv").open("w", encoding="utf-8", newline="") as table,
    ):
        writer, plain = csv.DictWriter(ledger, list(models[0])), csv.writer(table)
        writer.writeheader()
        for number in range(count):
            row = draw.choice(models) | {
                "检查日期": str(datetime.date(2017, 1, 1) + datetime.timedelta(days=number * 3650 // count)),
                "供电局": f"第{draw.randrange(16)}供电局",
            }
            row["违章人员工号"] = row["违章人员工号"] and f"G{draw.randrange(STAFF)}"
            writer.writerow(row)
            row["是否违章"] = str(row["是否违章"] == "是").lower()
            plain.writerow([number, *(row[column] for column in COLUMNS.values())])
    staff = (f"G{number},{draw.randrange(1966, 2004)},{draw.choice('是否')}\n" for number in range(STAFF))
    (folder / "roster.csv").write_text("工号,出生年份,三种人\n" + "".join(staff), encoding="utf-8")
    tailboard.run("import", "violations", folder / "ledger.csv", "--no-models")
    tailboard.run("import", "roster", folder / "roster.csv")


def in_ladybug(table: Path) -> tuple[list[Counter[Any]], float]:
    """The counts and their time, with prepared statements on a typed table in memory and every core."""
    connection = ladybug.Connection(ladybug.Database(":memory:"))
    types = {"tb:date": "DATE", "tb:violated": "BOOLEAN"}
    columns = ", ".join(f"{name.replace(':', '_')} {types.get(name, 'STRING')}" for name in COLUMNS)
    connection.execute(f"CREATE NODE TABLE Record(id INT64 PRIMARY KEY, {columns})")
    connection.execute(f"COPY Record FROM '{table.as_posix()}' (header=false)")
    keys = (", ".join(f"r.{name.replace(':', '_')}" for name in grouping) for grouping in GROUPINGS)
    statements = [connection.prepare(f"MATCH (r:Record) RETURN {key}, count(*)") for key in keys]

    def execute() -> list[Any]:
        return [connection.execute(statement) for statement in statements]

    def text(value: object) -> str | None:
        return str(value).lower() if isinstance(value, bool) else None if value is None else str(value)

    counts = [Counter({tuple(map(text, key)): count for *key, count in result.get_all()}) for result in execute()]
    # Turning the rows into Python's objects is left out of its time.
    return counts, milliseconds(execute, RUNS)


def served(server: Server, **conditions: object) -> float:
    """A profile is kept, so each run asks for it under another last year."""
    years = iter(range(2050, 2050 + RUNS))
    return milliseconds(lambda: server.graphql(PROFILE, filter=conditions | {"to": str(next(years))}), RUNS)


def measure(tailboard: Tailboard, counter: list[str], count: int) -> None:
    groupings = " ".join(",".join(grouping) for grouping in GROUPINGS)
    environment = os.environ | {"TAILBOARD_BENCH": str(tailboard.workspace), "TAILBOARD_GROUPINGS": groupings}
    own = json.loads(subprocess.run(counter, env=environment, check=True, stdout=subprocess.PIPE).stdout)
    counts, theirs = in_ladybug(tailboard.workspace / "table.csv")
    assert [Counter({tuple(key): found for key, found in groups}) for groups in own["counts"]] == counts
    print(f"{count} records, {len(GROUPINGS)} grouped counts: {own['counts_ms']:.1f} ms", end="")
    print(f", Ladybug {theirs:.1f} ms ({theirs / own['counts_ms']:.1f} times as long)")
    print(f"  a whole profile, in process: {own['profile_ms']:.1f} ms", flush=True)
    with tailboard.serve() as server:
        server.graphql(PROFILE, filter={})
        print(f"  from the server: {served(server):.1f} ms; one bureau's: {served(server, bureau='第3供电局'):.1f} ms")
        question = "SELECT ?value { ?edge profile:toProfile ?profile ; profile:value ?value } LIMIT 1"
        for when in ["first", "again"]:
            time = milliseconds(lambda: server.request("/sparql", question, "application/sparql-query"))
            print(f"  a query on the profile graphs, {when}: {time:.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("counts", type=int, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the workspaces for the next run")
    parser.add_argument("--counter", default="cargo bench --quiet -p tailboard-safety --bench profile_counts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for count in arguments.counts:
            tailboard = Tailboard(arguments.binary, (arguments.keep or Path(scratch)).resolve() / str(count))
            if not tailboard.workspace.exists():
                prepare(tailboard, count)
            measure(tailboard, arguments.counter.split(), count)


if __name__ == "__main__":
    main()
