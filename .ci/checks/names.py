"""Fails unless the encoder's second opinion masks better than the tagger alone: names.py BINARY."""

import csv
import json
import sys
import tempfile
from pathlib import Path

from common import DATA, Tailboard

lines = (DATA / "evaluation/masking.jsonl").read_text(encoding="utf-8").splitlines()
rows = [json.loads(line) for line in lines]


def score(tailboard: Tailboard, ledger: Path, *options: str) -> tuple[int, int]:
    """The names that an import leaves any of, and the other characters that it hides."""
    tailboard.run("init")
    tailboard.run("import", "violations", ledger, *options)
    stored = tailboard.run("query", "SELECT ?text { ?record tb:text ?text }").result["results"]["bindings"]
    assert len(stored) == len(rows)
    left = others = 0
    for found in stored:
        number, _, masked = found["text"]["value"].partition("。")
        row = rows[int(number)]
        personal = {at for span in row["personal"] for at in range(span["start"], span["end"])}
        names = [masked[span["start"] : span["end"]] for span in row["personal"] if span["kind"] == "name"]
        # 某 and × stand where the author has already taken the name out.
        left += sum(bool(name.strip("*某×Xx")) for name in names)
        others += sum(char == "*" != row["text"][at] and at not in personal for at, char in enumerate(masked))
    return left, others


with tempfile.TemporaryDirectory() as scratch:
    ledger = Path(scratch, "ledger.csv")
    with ledger.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["违章描述"], *([f"{number}。{row['text']}"] for number, row in enumerate(rows))])
    alone = score(Tailboard(sys.argv[1], Path(scratch, "alone")), ledger, "--no-models")
    helped = score(Tailboard(sys.argv[1], Path(scratch, "helped")), ledger)
    print(f"names left, and other characters hidden: {helped} with the encoder, {alone} without")
    assert helped[0] <= alone[0] and sum(helped) < sum(alone)
