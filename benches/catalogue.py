"""Scores the causes that `import catalogue` gives a catalogue's entries, beside the nearest wording by TF-IDF.

    pip install scikit-learn
    python3 benches/catalogue.py target/release/tailboard data/evaluation/catalogue.csv

An entry is right if each cause that it gets fits it, wrong if none does, and otherwise mixed.
"""

import argparse
import csv
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from common import Tailboard
from sklearn.feature_extraction.text import TfidfVectorizer

CAUSES_BY_CODE = "SELECT ?key ?cause { ?v a tb:TypicalViolation ; skos:notation ?key ; tb:cause/skos:notation ?cause }"
CAUSES_BY_WORDING = """SELECT ?key ?cause {
    { ?v a tb:TypicalViolation ; skos:prefLabel|skos:altLabel ?key ; tb:cause/skos:notation ?cause } UNION
    { ?c a tb:Cause ; skos:prefLabel|tb:cue ?key ; skos:notation ?cause FILTER NOT EXISTS { ?leaf skos:broader ?c } }
}"""
CAUSES_BY_ENTRY = "SELECT ?key ?cause { ?v tb:listed true ; skos:prefLabel ?key ; tb:cause/skos:notation ?cause }"


def causes(tailboard: Tailboard, query: str) -> dict[str, set[str]]:
    found = defaultdict(set)
    for row in tailboard.run("query", query).result["results"]["bindings"]:
        found[row["key"]["value"]].add(row["cause"]["value"])
    return found


def nearest_wording(known: dict[str, set[str]], texts: list[str]) -> dict[str, set[str]]:
    wordings, tfidf = sorted(known), TfidfVectorizer(analyzer="char", ngram_range=(1, 2))
    stored = tfidf.fit_transform(wordings)
    nearest = (tfidf.transform(texts) @ stored.T).toarray().argmax(axis=1)
    return {text: known[wordings[at]] for text, at in zip(texts, nearest, strict=True)}


def verdict(given: set[str], fitting: set[str]) -> str:
    if not given:
        return "no cause"
    return "right" if given <= fitting else "mixed" if given & fitting else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("catalogue", type=Path)
    parser.add_argument("--misses", action="store_true", help="list the entries that are not right")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tailboard = Tailboard(arguments.binary, Path(scratch) / "workspace")
        tailboard.run("init")
        of_starter, of_wording = causes(tailboard, CAUSES_BY_CODE), causes(tailboard, CAUSES_BY_WORDING)
        tailboard.run("import", "catalogue", arguments.catalogue, "--map", "text=text")
        own = causes(tailboard, CAUSES_BY_ENTRY)
    with arguments.catalogue.open(encoding="utf-8") as file:
        fitting = {
            row["text"]: set(row["causes"].split()).union(*(of_starter[code] for code in row["same_as"].split()))
            for row in csv.DictReader(file)
        }
    for name, given in {"import catalogue": own, "TF-IDF": nearest_wording(of_wording, list(fitting))}.items():
        verdicts = {text: verdict(given[text], wanted) for text, wanted in fitting.items()}
        counts = Counter(verdicts.values())
        print(f"{name:18}", *(f"{kind} {counts[kind]:<4}" for kind in ["right", "mixed", "wrong", "no cause"]))
        for text, kind in verdicts.items():
            if arguments.misses and given is own and kind != "right":
                print(f"  {kind}: {text}", *sorted(given[text]))


if __name__ == "__main__":
    main()
