"""Damages the starter ontology at random and checks that `ontology check` and pySHACL find the same violations."""

import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pyshacl
from rdflib import RDF, SH, Graph, Literal, URIRef

EDITS = 400


def our_findings(binary: str, workspace: Path) -> set[tuple[str, str]]:
    """The focus node and constraint of each SHACL violation that the command reports."""
    command = [binary, "-w", str(workspace), "--json", "ontology", "check"]
    problems = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["problems"]
    matches = (re.match(r"(\S+) .*breaks a SHACL (\w+) constraint", problem["cause"]) for problem in problems)
    return {(match[1], match[2]) for match in matches if match}


def peer_findings(data: Graph, shapes: Graph) -> set[tuple[str, str]]:
    _, report, _ = pyshacl.validate(data, shacl_graph=shapes)
    found = set()
    for result in report.objects(None, SH.result):
        component = str(report.value(result, SH.sourceConstraintComponent)).removeprefix(str(SH))
        focus = report.value(result, SH.focusNode).n3(data.namespace_manager)
        found.add((focus, component.removesuffix("ConstraintComponent")))
    return found


def damage(data: Graph) -> None:
    """Drops, doubles and replaces values, evenly over the properties."""
    rng = random.Random(8)
    resources = sorted({node for node in data.subjects(RDF.type) if "/ns" not in str(node)}, key=str)
    properties = sorted({name for node in resources for name in data.predicates(node)} - {RDF.type}, key=str)
    for _ in range(EDITS):
        name = rng.choice(properties)
        pairs = sorted(pair for pair in data.subject_objects(name) if "/ns" not in str(pair[0]))
        if not pairs:
            continue
        subject, value = rng.choice(pairs)
        wrong: list[URIRef | Literal] = [Literal(""), Literal("词", lang="zh"), Literal(-1), Literal(2000)]
        if rng.random() < 0.6:
            data.remove((subject, name, value))
        if rng.random() < 0.7:
            data.add((subject, name, rng.choice([*wrong, URIRef(str(rng.choice(resources)))])))


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch)
        subprocess.run([binary, "init", scratch], check=True, capture_output=True)
        shapes, data = Graph().parse(workspace / "ontology/shapes.ttl"), Graph()
        for file in sorted((workspace / "ontology").glob("*.ttl")):
            if file.name != "shapes.ttl":
                data.parse(file)
                file.unlink()

        data.serialize(workspace / "ontology/all.ttl")
        diff = subprocess.run([binary, "-w", scratch, "--json", "ontology", "diff"], check=True, capture_output=True)
        assert json.loads(diff.stdout)["changes"] == [], "the files as rdflib saves them show a change"

        damage(data)
        data.serialize(workspace / "ontology/all.ttl")
        ours, peers = our_findings(binary, workspace), peer_findings(data, shapes)
        assert ours == peers, f"only ours: {sorted(ours - peers)}\nonly pySHACL's: {sorted(peers - ours)}"
        assert len(ours) > 100, "the damage is too light to compare on"
        print(f"pySHACL agrees on all {len(ours)} violations, of {len({kind for _, kind in ours})} kinds")


if __name__ == "__main__":
    main(sys.argv[1])
