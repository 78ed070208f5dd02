"""Times the import of generated ledgers, and `ontology check`.

    python3 benches/importing.py target/release/tailboard 48000 480000

The rows are the demo ledger's, each with a date and a place of its own so that no two are equal.
"""

import csv
import datetime
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def write_ledger(path: Path, count: int) -> None:
    with (Path(__file__).parent.parent / "data/demo/violations.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*header, "违章地点"])
        for number in range(count):
            day = datetime.date(2016, 1, 1) + datetime.timedelta(days=number * 3650 // count)
            writer.writerow([day, *rows[number % len(rows)][1:], f"{number}号杆"])


def timed(label: str, command: list[str]) -> str:
    """Runs a command under GNU time, prints its time and peak memory, and gives its output."""
    started = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *command], check=True, capture_output=True, text=True)
    print(f"{label}: {time.perf_counter() - started:.2f} s, {int(done.stderr.split()[-1]) // 1024} MB", flush=True)
    return done.stdout


def main(binary: str, counts: list[int]) -> None:
    for count in counts:
        with tempfile.TemporaryDirectory() as scratch:
            ledger = Path(scratch) / "ledger.csv"
            write_ledger(ledger, count)
            tailboard = [binary, "--json", "-w", f"{scratch}/workspace"]
            subprocess.run([*tailboard, "init"], check=True, capture_output=True)
            timed("ontology check", [*tailboard, "ontology", "check"])
            command = [*tailboard, "import", "violations", str(ledger), "--no-models"]
            timed(f"{count} rows read (--dry-run)", [*command, "--dry-run"])
            report = timed(f"{count} rows read, matched to the dictionary and stored", command)
            assert json.loads(report)["added"] == count


if __name__ == "__main__":
    main(sys.argv[1], [int(count) for count in sys.argv[2:]] or [48_000])
