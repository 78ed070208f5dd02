"""How long the analysis of a report takes with the models, by its shape and length: causes.py BINARY."""

import csv
import re
import sys
import tempfile
from collections.abc import Callable
from itertools import count, pairwise
from pathlib import Path

from common import DATA, Tailboard

LENGTHS = [12_500, 50_000, 200_000]


def demo_sentences() -> list[str]:
    with (DATA / "demo/accidents.csv").open(encoding="utf-8") as demo:
        lines = [line for row in csv.DictReader(demo) for line in row["事故报告"].splitlines() if len(line) > 80]
    return [sentence for line in lines for sentence in line.split("。") if sentence]


def story(length: int, written: Callable[[str, int], str]) -> str:
    """The demo's sentences, each written with a number of its own, since the encoder would read a repeated one once."""
    sentences, text = demo_sentences(), ""
    for number in count():
        text += written(sentences[number % len(sentences)], number)
        if len(text) >= length:
            break
    return text[:length]


def prose(sentence: str, number: int) -> str:
    return f"{sentence}（{number}）。"


def unpunctuated(sentence: str, number: int) -> str:
    return re.sub(r"\W", "", sentence) + str(number)


def short_lines(sentence: str, number: int) -> str:
    return "".join(f"{clause[:8]}{number}\n" for clause in sentence.split("，"))


def investigation(length: int) -> str:
    """A report with the usual sections, of which the causes take a sixth."""
    text = story(length, prose)
    sections = {"一、事故经过": 3, "二、事故原因": 1, "三、责任认定": 1, "四、防范措施": 1}
    parts, start = [], 0
    for heading, sixths in sections.items():
        parts.append(f"{heading}\n{text[start : start + sixths * length // 6]}\n")
        start += sixths * length // 6
    return "".join(parts)


def main(binary: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tailboard, report = Tailboard(binary, Path(scratch, "workspace")), Path(scratch, "report.txt")
        tailboard.run("init")

        def analyse(name: str, text: str) -> float:
            report.write_text(text, encoding="utf-8")
            run = tailboard.run("analyze", report)
            print(f"{name}, {len(text)} characters: {run.seconds:.2f} s, {run.peak_mb:.0f} MB", flush=True)
            return run.seconds

        analyse("first use", story(100, prose))
        analyse("start-up", story(100, prose))
        analyse("a report with sections", investigation(6_000))
        analyse("a story without", story(6_000, prose))
        for written in (prose, unpunctuated, short_lines):
            times = [analyse(written.__name__, story(length, written)) for length in LENGTHS]
            growth = ", then ".join(f"{longer / shorter:.1f}" for shorter, longer in pairwise(times))
            print(f"{written.__name__}: four times the length takes {growth} times as long")


if __name__ == "__main__":
    main(sys.argv[1])
