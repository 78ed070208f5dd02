"""Checks the direction of dependencies: no cycle among `safety`'s modules, and no face that reaches past them."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FACES = ["api/src", "src"]
# These ignore the actor's rights or write to the store, so only use cases may call them.
PAST_THE_USE_CASES = re.compile(r"\.unrestricted\(|\.snapshot\b|\.store\(\)|\.commit\(|\.rewrite\(")
TEST_MODULE = re.compile(r"#\[cfg\(test\)\]\s*(?:pub(?:\(\w+\))? )?mod (\w+)")


def product_code(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each source file below a folder, without its comments and tests."""
    texts = {path: path.read_text(encoding="utf-8") for path in sorted(folder.rglob("*.rs"))}
    tests = set()
    for path, text in texts.items():
        parent = path.parent if path.stem in ("lib", "main", "mod") else path.with_suffix("")
        tests |= {parent / name for name in TEST_MODULE.findall(text)}
    for path, text in texts.items():
        if tests.isdisjoint([path.with_suffix(""), *path.parents]):
            yield path, re.sub(r"(?m)^\s*//.*", "", text.split("#[cfg(test)]\nmod tests {")[0])


def modules_used(code: str, depth: int) -> set[str]:
    """The first name of each path from the crate's root, in a file that lies `depth` modules below it."""
    root = r"(?<!::)\b(?:crate::|" + "super::" * depth + ")"
    names = set(re.findall(root + r"(\w+)", code))
    for group in re.findall(root + r"\{([^;]*)\};", code):
        names |= set(re.findall(r"(?<!::)\b\w+", re.sub(r"::\{[^}]*\}", "", group)))
    return names


def cycle_in(source: Path) -> list[str]:
    """One cycle among a crate's top modules, or none."""
    uses: dict[str, set[str]] = {}
    for path, code in product_code(source):
        parts = [part for part in path.relative_to(source).with_suffix("").parts if part != "mod"]
        if parts != ["lib"]:
            uses.setdefault(parts[0], set()).update(modules_used(code, len(parts)) - {parts[0]})
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return []


def main() -> None:
    problems = [
        f"{path.relative_to(ROOT)} reaches past the use cases with `{found}`"
        for face in FACES
        for path, code in product_code(ROOT / face)
        for found in PAST_THE_USE_CASES.findall(code)
    ]
    if cycle := cycle_in(ROOT / "safety/src"):
        problems.append("safety's modules use each other in a cycle: " + " → ".join(cycle))
    if problems:
        sys.exit("\n".join(problems))
    print("safety's modules have no cycle, and the faces call only use cases")


if __name__ == "__main__":
    main()
