"""Pools the `evaluate --kind` results on standard input, and fails unless the models reach F1 80 and beat the dictionary."""

import json
import sys

results = [json.loads(line) for line in sys.stdin]


def f1(reader: str) -> float:
    tallies = [result[reader]["entities"] for result in results]
    return float(200 * sum(t["right"] for t in tallies) / sum(t["labelled"] + t["predicted"] for t in tallies))


for result in results:
    print(
        {reader: {part: s[part]["f1"] for part in ("entities", "relations") if s[part]} for reader, s in result.items()}
    )
print(f"F1 {f1('models'):.1f} with the starter extractors, {f1('dictionary'):.1f} with the dictionary alone")
sys.exit(not (len(results) == 3 and f1("models") >= 80 and f1("models") > f1("dictionary")))
