"""Grading by a table, beside a plain baseline: tables.py BINARY FOLDER... (needs scikit-learn)

Each folder holds table.csv, task.json and jobs.jsonl, as data/evaluation/table-apart does.
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer

LEVEL = "风险等级"
VECTORS = {
    "with terms and constraints": "",
    "and sentence vectors": "sentence_vectors = 0.15",
    "and structure vectors": "structure_vectors = 0.15",
}


def nearest_rows(rows: list[dict[str, str]], texts: list[str]) -> list[str | None]:
    """The level of each text's nearest row, by TF-IDF of one to three characters."""
    wordings = ["".join(cell for header, cell in row.items() if header != LEVEL) for row in rows]
    vectoriser = TfidfVectorizer(analyzer="char", ngram_range=(1, 3))
    table = vectoriser.fit_transform(wordings)
    return [rows[at][LEVEL] for at in (vectoriser.transform(texts) @ table.T).toarray().argmax(axis=1)]


def graded(binary: str, folder: Path, scale: list[str], texts: list[str], setting: str) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        workspace, plan = Path(scratch, "workspace"), Path(scratch, "plan.csv")

        def run(*words: str | Path) -> str:
            return subprocess.run([binary, *words], check=True, capture_output=True, text=True).stdout

        run("init", workspace)
        run("-w", workspace, "import", "rules", folder / "table.csv", "--scale", ",".join(scale))
        (workspace / "tailboard.toml").write_text(f"[grading]\n{setting}\n", encoding="utf-8")
        with plan.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["作业内容"], *([text] for text in texts)])
        rows = json.loads(run("-w", workspace, "--json", "grade", "--plan", plan))["rows"]
    grades = [row["grade"] for row in sorted(rows, key=lambda row: row["row"])]
    return [grade | {"level": dict(zip(grade["scale"], scale)).get(grade["level"])} for grade in grades]


def outcome(scale: list[str], wanted: str | None, given: str | None) -> str:
    if wanted is None:
        return "uncovered but graded" if given else "declined"
    if given is None:
        return "no level"
    steps = scale.index(given) - scale.index(wanted)
    return "right" if steps == 0 else "too mild" if steps > 0 else "too severe"


def report(method: str, scale: list[str], jobs: list[dict[str, Any]], levels: list[str | None]) -> None:
    counts = Counter(outcome(scale, job["level"], level) for job, level in zip(jobs, levels))
    covered = sum(job["level"] is not None for job in jobs)
    shares = [f"{name} {100 * counts[name] / covered:.1f}%" for name in ("right", "too mild", "too severe", "no level")]
    print(
        f"  {method}: {', '.join(shares)}; {counts['uncovered but graded']} of {len(jobs) - covered} uncovered graded"
    )


def main(binary: str, folders: list[str]) -> None:
    for folder in map(Path, folders):
        scale = json.loads((folder / "task.json").read_text(encoding="utf-8"))["scale"]
        jobs = [json.loads(line) for line in (folder / "jobs.jsonl").read_text(encoding="utf-8").splitlines()]
        texts = [job["text"] for job in jobs]
        with (folder / "table.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        print(folder.name)
        report("TF-IDF alone", scale, jobs, nearest_rows(rows, texts))
        for method, setting in VECTORS.items():
            grades = graded(binary, folder, scale, texts, setting)
            report(method, scale, jobs, [grade["level"] for grade in grades])
            firm = [
                grade["level"] == job["level"]
                for job, grade in zip(jobs, grades)
                if grade["level"] and not grade["provisional"]
            ]
            print(f"    firm: {len(firm)}, of which right: {sum(firm)}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
