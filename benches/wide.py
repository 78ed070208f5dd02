"""Times every command, GraphQL field, saved question and console page: wide.py BINARY WORKSPACE SCALE [--no-models].

SCALE 1 is a large utility's year on top of the demo. A WORKSPACE that exists is timed as it stands. It needs Linux.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from common import Server, Tailboard, jobs_written_apart, milliseconds, write_usual_files

JOB = jobs_written_apart()[7]
VIOLATION = "吊车司机在斗臂下方逗留，未设专人指挥"
REPORT = "作业人员未核对设备名称编号，误入带电间隔触电。工作负责人当时离开了现场。" * 3
COUNT = "SELECT ?b (COUNT(*) AS ?n) { ?r tb:bureau ?b } GROUP BY ?b"
PAGES = (
    "/ /briefings /plan /overrulings /profile /profile/records /profile/export /bulletin /query /query/schema /ask "
    "/accidents /review /imports /taxonomy /explore /accounts"
)
SCHEMA = """fragment T on __Type { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name ofType { kind name } } } } } }
{ __schema { types { name fields { name args { name defaultValue type { ...T } } type { ...T } } } } }"""

# The required arguments, by their name or by field and name.
ARGUMENTS = {
    "job": f"{{text: {json.dumps(JOB)}}}",
    "text": json.dumps(VIOLATION),
    "analyze.text": json.dumps(REPORT),
    "term": '"主变"',
    "device": '"主变差动保护"',
    "words": '"接地线"',
    "by": '"bureau"',
    "date": '"2025-06-01"',
    "first": "{kilovolts: 10}",
    "second": "{kilovolts: 110}",
    "grouping": "YEAR",
}


def commands(scratch: Path, accident: str) -> Iterator[tuple[object, ...]]:
    (report := scratch / "report.txt").write_text(REPORT, encoding="utf-8")
    (plan := scratch / "plan.csv").write_text(
        "作业内容\n" + "".join(f'"{job}"\n' for job in jobs_written_apart()), "utf-8"
    )
    (ledger := scratch / "one.csv").write_text(f"违章描述\n{VIOLATION}\n", encoding="utf-8")
    plain = (
        "stats,log,undo,rules,profile,similar clusters,similar terms 主变,links 主变差动保护,overrule list,fuse mine,"
        "fuse propose,causes count,causes together,causes pending,causes unlearnt,ontology check,ontology diff,"
        "account list,token list,evaluate,ask 哪个供电局违章率最高,train grades"
    )
    yield from (tuple(line.split()) for line in plain.split(","))
    yield from ((*command.split(), JOB) for command in ("brief", "grade", "similar jobs"))
    yield from [("extract", VIOLATION), ("analyze", report), ("causes", "show", accident), ("query", COUNT)]
    yield "grade", "--plan", plan, "--out", scratch / "plan.xlsx"
    yield from [("export", scratch / "graph.nq"), ("backup", scratch / "backup")]
    yield from [("erase", "record", accident), ("import", "violations", ledger)]


def fields(server: Server, ids: dict[str, str]) -> Iterator[tuple[str, str]]:
    """A query for each root field, with all that lies up to two levels below it and takes no argument."""
    types = {found["name"]: found["fields"] for found in server.graphql(SCHEMA)["__schema"]["types"]}

    def required(field: Any) -> list[str]:
        return [arg["name"] for arg in field["args"] if arg["type"]["kind"] == "NON_NULL" and not arg["defaultValue"]]

    def selection(kind: Any, depth: int) -> str | None:
        if kind.get("ofType"):
            return selection(kind["ofType"], depth)
        if kind["kind"] in ("SCALAR", "ENUM"):
            return ""
        inner = (
            (f["name"], selection(f["type"], depth - 1)) for f in depth and types[kind["name"]] or () if not f["args"]
        )
        return (
            "{ __typename " + " ".join(name + more for name, more in inner if more is not None) + "}" if depth else None
        )

    for field in types["Query"]:
        name, known = field["name"], ARGUMENTS | ids
        given = {argument: known.get(f"{name}.{argument}", known.get(argument)) for argument in required(field)}
        # Each saved question is asked by itself.
        if all(given.values()) and name != "ask":
            arguments = ", ".join(f"{argument}: {value}" for argument, value in given.items())
            yield name, f"{{ {name}{arguments and f'({arguments})'} {selection(field['type'], 2)} }}"


def requests(server: Server, accident: str) -> Iterator[tuple[str, Callable[[], object]]]:
    found = server.graphql("{ taxonomy { id } terms { nodes { id } } savedQuestions { name example } }")
    ids = {"id": accident, "cause.id": found["taxonomy"][0]["id"], "term.id": found["terms"]["nodes"][0]["id"]}
    # These two look up what only a person's work leaves behind.
    arguments = {name: json.dumps(value) for name, value in ids.items()} | {"task.id": "", "issuedBriefing.id": ""}
    for name, query in fields(server, arguments):
        yield f"field {name}", partial(server.graphql, query)
    ask = "query ($text: String!, $parameters: JSON) { ask(text: $text, parameters: $parameters) { rows } }"
    for question in found["savedQuestions"]:
        if question["example"]:
            yield f"question {question['name']}", partial(server.graphql, ask, text=question["example"])
    details = [f"{path}?id={quote(accident)}" for path in ("/record", "/accident", "/explore")]
    for path in [*PAGES.split(), *details, f"/?text={quote(JOB)}"]:
        yield f"page {path[:24]}", partial(server.request, path)


def main(binary: str, workspace: Path, scale: float, options: list[str]) -> None:
    tailboard = Tailboard(binary, workspace)

    def timed(*command: object) -> None:
        run, name = tailboard.run(*command), " ".join(map(str, command[:2]))[:28]
        print(f"command {name}\t{1000 * run.seconds:.0f} ms\t{run.peak_mb:.0f} MB", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        if not workspace.exists():
            timed("demo", "--no-serve", *options)
            for kind, file in write_usual_files(Path(scratch), scale).items() if scale else ():
                timed("import", kind, file, *options)
        rows = tailboard.run("query", "SELECT ?a { ?a a tb:Accident } LIMIT 1").result["results"]["bindings"]
        accident = rows[0]["a"]["value"]
        with tailboard.serve("admin") as server:
            for name, request in requests(server, accident):
                try:
                    first, later = milliseconds(request), milliseconds(request)
                    print(f"{name}\t{later:.0f} ms\tat first {first:.0f} ms", flush=True)
                except RuntimeError as refusal:
                    print(f"{name}\trefused\t{str(refusal)[:160]}")
            print(f"server\t\t{server.peak_mb():.0f} MB")
        for command in commands(Path(scratch), accident):
            timed(*command)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), float(sys.argv[3]), sys.argv[4:])
