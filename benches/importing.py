"""Times the import of a large utility's ledger of one year and of ten, and `ontology check`.

python3 benches/importing.py target/release/tailboard 1 10
"""

import sys
import tempfile
from pathlib import Path

from common import Run, Tailboard, write_usual_files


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


if __name__ == "__main__":
    main(sys.argv[1], [float(years) for years in sys.argv[2:]] or [1])
