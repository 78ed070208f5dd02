"""How soon `analyze` stops on the longest report, at a time limit: time_limit.py BINARY SECONDS [--no-models]."""

import csv
import json
import sys
import tempfile
import time
from pathlib import Path

from common import DATA, Tailboard

LONGEST = 200_000
ANALYZE = "query($text: String!, $models: Boolean!) { analyze(text: $text, models: $models) { labels } }"


def long_texts() -> dict[str, str]:
    with (DATA / "demo/accidents.csv").open(encoding="utf-8") as demo:
        reports = "\n".join(row["事故报告"] for row in csv.DictReader(demo))
    # Numbered, since the encoder reads a repeated sentence only once.
    sentences = [f"{sentence}{n}。" for n, sentence in enumerate((reports * 30).split("。"))]
    prose = "".join(sentences)
    return {
        "many reports": prose,
        "one paragraph": prose.replace("\n", ""),
        "no punctuation": "".join(filter(str.isalnum, prose)),
        "short lines": "\n".join(prose[at : at + 4] for at in range(0, LONGEST, 4)),
    }


def main(binary: str, seconds: int, models: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tailboard = Tailboard(binary, Path(scratch, "workspace"))
        tailboard.run("init")
        if models:
            # So that the limit meets the reading of the report, and not the training of the starter models.
            report = Path(scratch, "report.txt")
            report.write_text("作业人员未验电即开始工作。", "utf-8")
            tailboard.run("analyze", report)
        settings = tailboard.workspace / "tailboard.toml"
        settings.write_text(settings.read_text("utf-8").replace("# seconds = 30", f"seconds = {seconds}"), "utf-8")
        with tailboard.serve("reader") as server:
            for shape, text in long_texts().items():
                body = json.dumps({"query": ANALYZE, "variables": {"text": text[:LONGEST], "models": models}})
                start = time.perf_counter()
                errors = json.loads(server.request("/graphql", body)).get("errors")
                outcome = errors[0]["extensions"]["code"] if errors else "answered"
                print(f"{shape}: {outcome} after {time.perf_counter() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), "--no-models" not in sys.argv)
