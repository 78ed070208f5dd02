"""A synthetic year of violations as N-Triples: a few common values and a long tail, as ledgers have."""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

BASE = "http://example.org/ledger/"
XSD = "http://www.w3.org/2001/XMLSchema#"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
TERMS = 1500
# Each field with its number of values, and how steeply their frequencies fall.
FIELDS = {
    "bureau": (19, 1.0),
    "severity": (4, 1.0),
    "problem": (3, 1.0),
    "category": (8, 1.0),
    "clause": (300, 1.0),
    "source": (2, 1.0),
    "age": (5, 1.0),
    "licence": (4, 1.0),
    "worker": (9000, 0.0),
    "crew": (900, 0.0),
}
FAULTS = ["未戴安全帽", "未系安全带", "接地线未挂牢", "工作票漏签名", "未验电即操作", "围栏设置不全", "监护人离开现场"]


def triples(records: int) -> Iterator[str]:
    rng = random.Random(1)

    def draws(name: str, size: int, slope: float) -> Iterator[str]:
        values = [f"<{BASE}{name}{rank}>" for rank in range(size)]
        weights = list(itertools.accumulate((rank + 1) ** -slope for rank in range(size)))
        while True:
            yield from rng.choices(values, cum_weights=weights, k=1000)

    fields = {name: draws(name, *shape) for name, shape in FIELDS.items()}
    terms = draws("term", TERMS, 1.0)
    for term in range(1, TERMS):
        yield f"<{BASE}term{term}> <{BASE}broader> <{BASE}term{(term - 1) // 5}>"
    for number in range(records):
        record = f"<{BASE}r{number}>"
        yield f"{record} {TYPE} <{BASE}Violation>"
        yield from (f"{record} <{BASE}{name}> {next(values)}" for name, values in fields.items())
        yield f'{record} <{BASE}day> "2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"^^<{XSD}date>'
        yield f'{record} <{BASE}text> "{number}号作业现场，作业人员{rng.choice(FAULTS)}"'
        yield from (f"{record} <{BASE}about> {term}" for term in dict.fromkeys(itertools.islice(terms, 4)))
        for part in range(3):
            mention = f"<{BASE}r{number}.{part}>"
            yield f"{record} <{BASE}mention> {mention}"
            yield f'{mention} <{BASE}offset> "{rng.randrange(40)}"^^<{XSD}integer>'
            yield f"{mention} <{BASE}names> {next(terms)}"


def write(path: Path, records: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{triple} .\n" for triple in triples(records))
