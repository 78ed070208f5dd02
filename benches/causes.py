"""How long the analysis of a report takes, by its length: causes.py BINARY."""

import csv
import sys
import tempfile
from pathlib import Path

from common import DATA, Tailboard


def main(binary: str) -> None:
    with (DATA / "demo/accidents.csv").open(encoding="utf-8") as demo:
        lines = [line for row in csv.DictReader(demo) for line in row["事故报告"].splitlines() if len(line) > 80]
    # No sentence comes twice, since the encoder would read it once.
    story = "".join("".join(lines).replace("。", f"（{copy}）。") for copy in range(3))
    with tempfile.TemporaryDirectory() as scratch:
        tailboard, report = Tailboard(binary, Path(scratch, "workspace")), Path(scratch, "report.txt")
        tailboard.run("init")
        for name, length in [("first use", 100), ("then", 2_000), ("then", 10_000), ("then", 20_000)]:
            report.write_text(story[:length], encoding="utf-8")
            run = tailboard.run("analyze", report)
            print(f"{name}, {length} characters: {run.seconds:.2f} s, {run.peak_mb:.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1])
