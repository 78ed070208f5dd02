"""How often a description alone is matched to the code that the demo gives it: typical_violations.py BINARY."""

import csv
import sys
import tempfile
from collections import defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

from common import DATA, Tailboard

QUERY = "SELECT ?text ?code { ?record tb:text ?text ; tb:typical/skos:notation ?code }"


def main(binary: str) -> None:
    with (DATA / "demo/violations.csv").open(encoding="utf-8") as demo:
        coded = {row["违章描述"].rstrip("。"): row for row in csv.DictReader(demo) if row["违章代码"]}
    with tempfile.TemporaryDirectory() as scratch:
        ledger = Path(scratch) / "uncoded.csv"
        with ledger.open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows(
                [["作业内容", "违章描述"], *([row["作业内容"], text] for text, row in coded.items())]
            )
        tailboard = Tailboard(binary, Path(scratch) / "workspace")
        tailboard.run("init")
        tailboard.run("import", "violations", ledger, "--no-models")
        matched = defaultdict(set)
        for row in tailboard.run("query", QUERY).result["results"]["bindings"]:
            matched[row["text"]["value"]].add(row["code"]["value"])
    # Masking may take a mistyped word for a name, as it does 师机.
    written = {text: next(own for own in coded if fnmatchcase(own, text.replace("*", "?"))) for text in matched}
    right = sum(coded[written[text]]["违章代码"] in codes for text, codes in matched.items())
    print(f"{len(coded)} descriptions: {right} matched to their code, {len(matched) - right} to another")
    assert right > 0.85 * len(coded) and right > 0.85 * len(matched)


if __name__ == "__main__":
    main(sys.argv[1])
