"""Times the import of a large utility's ledger of one year and of ten, and `ontology check`.

python3 benches/importing.py target/release/tailboard 1 10
python3 benches/importing.py target/release/tailboard masking 0.25   # what masking adds to a quarter's import
"""

import csv
import random
import re
import sys
import tempfile
from pathlib import Path

from common import DATA, Run, Tailboard, write_usual_files


def report(label: str, run: Run) -> None:
    print(f"{label}: {run.seconds:.2f} s, {run.peak_mb:.0f} MB", flush=True)


def main(binary: str, years: list[float]) -> None:
    for scale in years:
        with tempfile.TemporaryDirectory() as scratch:
            ledger = write_usual_files(Path(scratch), scale)["violations"]
            # With its texts kept as plain columns, a ledger is read, masked and stored with nothing to extract from.
            cases = {"extraction aside": ["--map", "text=", "--map", "work="], "with the dictionary": []}
            for case, options in cases.items():
                tailboard = Tailboard(binary, Path(scratch) / case)
                tailboard.run("init")
                run = tailboard.run("import", "violations", ledger, "--no-models", *options)
                report(f"{run.result['added']} rows, {case}", run)
                if scale > 1:
                    break
                report("ontology check", tailboard.run("ontology", "check"))


def with_full_names(path: Path) -> None:
    """Gives each 张某 of a file a given name, and begins every third violation with a person."""
    draw = random.Random(1)

    def given(_: object = None) -> str:
        return "".join(draw.choices("建国志强海涛晓明文军永华伟平春生立新德福", k=draw.choice([1, 2, 2])))

    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for number, row in enumerate(rows):
            if "违章描述" in row and number % 3 == 0:
                row["违章描述"] = draw.choice("王李张刘陈杨黄赵周吴高马") + given() + row["违章描述"]
            writer.writerow({column: re.sub("某+", given, cell) for column, cell in row.items()})


def masking(binary: str, scale: float) -> None:
    """A dry run reads, masks and validates, and extracts nothing. So its time is more than masking's."""
    with tempfile.TemporaryDirectory() as scratch:
        files = write_usual_files(Path(scratch), scale)
        for kind in ("violations", "accidents"):
            with_full_names(files[kind])
            for case, options in {"with the models": [], "without": ["--no-models"]}.items():
                tailboard = Tailboard(binary, Path(scratch, kind + case))
                tailboard.run("init")
                # The first use trains the starter models, which is no part of a usual import.
                tailboard.run("import", kind, DATA / f"demo/{kind}.csv", *options)
                dry, whole = (
                    tailboard.run("import", kind, files[kind], *options, *more).seconds for more in (["--dry-run"], [])
                )
                added = 100 * dry / (whole - dry)
                print(f"{kind}, {case}: {whole:.1f} s, dry run {dry:.1f} s; masking adds under {added:.0f}%")


if __name__ == "__main__":
    if sys.argv[2:3] == ["masking"]:
        masking(sys.argv[1], float(sys.argv[3]) if sys.argv[3:] else 0.25)
    else:
        main(sys.argv[1], [float(years) for years in sys.argv[2:]] or [1])
