#!/usr/bin/env python3
"""Write what the tagger of people learns from: compose.py JIEBA_DICT FOLDER.

Counts how names are spelt into reader/data/people-characters.tsv, and composes labelled sentences into FOLDER.
"""

import csv
import json
import math
import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = HERE.parents[1]
READER_DATA = DATA.parent / "reader/data"
FILLINGS_OF_EACH_SENTENCE = 100
FILLINGS_OF_PROSE = 30
RANDOM_SENTENCES = 40000
# From this count on, a dictionary word of two characters that begins with a less common surname is seldom a name.
ORDINARY_COUNT = 35
PLAIN_SURNAMES = set(
    "王李张刘陈杨赵吴徐孙朱郭郑谢宋韩邓冯曹彭肖董潘袁蔡蒋杜魏吕姚沈"
    "姜崔谭汪廖贾邹周黄胡林罗梁唐何苏卢薛郝邵孟秦邱侯尹熊陆范丁陶"
)

Draw = Callable[[], str]
# A text, and where it names people.
Example = tuple[str, list[tuple[int, int]]]
rng = random.Random(1)


def sections(path: Path) -> dict[str, list[str]]:
    """The words under each [heading] of a file."""
    text = re.sub(r"(?m)^#.*", "", path.read_text(encoding="utf-8"))
    return {name: words.split() for name, words in re.findall(r"\[(.+)\]([^\[]*)", text)}


def drawing(weights: dict[str, float]) -> Draw:
    items, sums = list(weights), list(accumulate(weights.values()))
    return lambda: rng.choices(items, cum_weights=sums)[0]


def any_of(items: Iterable[str]) -> Draw:
    return drawing(dict.fromkeys(items, 1))


def shares(*parts: tuple[float, Iterable[str]]) -> dict[str, float]:
    """A mixture of the distributions of several samples of characters."""
    mixed: dict[str, float] = {}
    for weight, sample in parts:
        counts = Counter(sample)
        total = counts.total()
        for char, count in counts.items():
            mixed[char] = mixed.get(char, 0) + weight * count / total
    return mixed


def ranked(lines: list[str]) -> str:
    """A sample of characters, given from the commonest down, in which each occurs about as Zipf's law has it."""
    return "".join(char * (2000 // (rank + 15)) for rank, char in enumerate(dict.fromkeys("".join(lines))))


class Names:
    """How names are spelt, by our lists of parts and the people in jieba's dictionary."""

    def __init__(self, dictionary: list[tuple[str, int, str]], classes: dict[str, list[str]]) -> None:
        ordinary = set(classes["ordinary"])
        parts = self.parts = sections(HERE / "parts.txt")
        given, seldom, sounds = ("".join(parts[key]) for key in ("given", "seldom-given", "sounds"))
        minority = self.minority = classes["name-part"]
        self.surnames = {char: 0.33 / (rank + 3) ** 1.15 for rank, char in enumerate("".join(parts["surnames"]))}
        self.surnames |= dict.fromkeys("".join(parts["rare-surnames"]), 0.0001)
        self.surnames |= dict.fromkeys(parts["double-surnames"], 0.0002)
        listed = [
            (word, count)
            for word, count, tag in dictionary
            if tag.startswith("nr") and len(word) > 1 and word not in ordinary
        ]
        unlikely, spelt = set(seldom) - set(given), set(sounds + "".join(minority))
        surnamed = {word: count for word, count in listed if len(word) <= 3 and word[0] in self.surnames}
        self.common_words = {
            word
            for word, count in listed
            if len(word) == 2 and word[0] in self.surnames and word[0] not in PLAIN_SURNAMES and count >= ORDINARY_COUNT
        } - set(classes["famous"])
        full = [
            word for word in surnamed if len(word) == 3 and word[0] in PLAIN_SURNAMES and not unlikely & set(word[1:])
        ]
        self.middle = shares((0.45, (word[1] for word in full)), (0.25, given), (0.3, ranked(parts["common-middle"])))
        self.last = shares((0.35, (word[2] for word in full)), (0.3, given), (0.35, ranked(parts["common-last"])))
        foreign = {word: count for word, count in listed if set(word) <= spelt and word not in self.common_words}
        sounded = [word for word in foreign if word[0] not in PLAIN_SURNAMES or len(word) > 3] + minority * 4
        self.sounds = [
            shares((0.95, "".join(word[at] for word in sounded)), (0.05, sorted(spelt)))
            for at in (slice(1), slice(1, -1), slice(-1, None))
        ]
        is_likely = {
            word: not unlikely & set(word[1:])
            and (
                word[0] in PLAIN_SURNAMES
                or count >= ORDINARY_COUNT
                or all(self.last.get(char, 0) > 3e-4 for char in word[1:])
            )
            for word, count in surnamed.items()
        }
        likely = {word: count for word, count in surnamed.items() if is_likely[word] and word not in self.common_words}
        # The dictionary's rare "people" are mostly scraps of sentences, such as 车开到.
        self.scrap = any_of(
            word
            for word, count in surnamed.items()
            if count < ORDINARY_COUNT / 4 and word[0] not in PLAIN_SURNAMES and not is_likely[word]
        )
        self.famous = drawing(
            {word: count**0.4 for word, count in likely.items() if len(word) == 3 or word[0] in PLAIN_SURNAMES}
        )
        self.foreign = drawing({word: count**0.5 for word, count in foreign.items() if len(word) > 2 or count < 400})
        self.short_names = classes["famous"]
        self.misfiled = any_of(
            word
            for word, count, tag in dictionary
            if tag in ("ns", "nz") and count < 100 and len(word) > 1 and set(word) <= set(sounds)
        )
        self.surname = drawing({surname: share**0.85 for surname, share in self.surnames.items()})
        self.middle_char, self.last_char = drawing(self.middle), drawing(self.last)
        self.sound = [drawing(table) for table in self.sounds]
        self.given_word = any_of(
            word
            for word, count, _ in dictionary
            if len(word) == 2
            and count > 30
            and all(self.middle.get(word[0], 0) > 0.002 and self.last.get(char, 0) > 0.001 for char in word)
        )
        self.rare_char = any_of(word for word, count, _ in dictionary if len(word) == 1 and count < 60)

    def part(self, key: str) -> str:
        return rng.choice(self.parts[key])

    def spelt(self) -> str:
        first, inner, final = self.sound
        return first() + "".join(inner() for _ in range(rng.choice([0, 1, 1, 1, 2, 3]))) + final()

    def person(self) -> str:
        kinds: list[tuple[int, Draw]] = [
            (36, lambda: self.surname() + self.middle_char() + self.last_char()),
            (5, lambda: self.surname() + self.given_word()),
            (16, lambda: self.surname() + self.last_char()),
            (4, lambda: self.surname() + rng.choice(["", self.middle_char()]) + self.rare_char()),
            (14, self.famous),
            (12, self.foreign),
            (7, self.spelt),
            (3, lambda: rng.choice(self.minority)),
            (3, lambda: rng.choice(self.minority) + rng.choice(self.minority)),
            (3, self.misfiled),
            (1, lambda: rng.choice(self.short_names)),
        ]
        return rng.choices([draw for _, draw in kinds], [weight for weight, _ in kinds])[0]()

    def place(self) -> str:
        start = rng.choice([self.surname, self.surname, self.middle_char])()
        return start + rng.choice([self.part("place-endings"), self.part("place-endings"), self.last_char()])

    def table(self) -> str:
        """Each character's log probability in each place of a name, or nothing where it is not seen there."""
        tables = [self.surnames, self.middle, self.last, *self.sounds]
        lines = ["# Written by data/starter/people/compose.py: surname, middle, last; first, inner and final sound."]
        for key in sorted({key for table in tables for key in table}):
            lines.append(
                "\t".join([key, *(f"{math.log(table[key]):.1f}" if key in table else "-" for table in tables)])
            )
        return "\n".join(lines) + "\n"


def trade_texts() -> Iterator[str]:
    """The project's other starter and demonstration texts, which name no one in full."""
    for name in ("violations", "jobs", "accidents", "causes"):
        for line in (DATA / f"starter/{name}.jsonl").read_text(encoding="utf-8").splitlines():
            yield json.loads(line)["text"]
    for name in ("violations", "jobs", "procedures"):
        with (DATA / f"demo/{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            yield from sorted({cell for row in csv.reader(file) for cell in row if not cell.isascii()})


def slots_of(dictionary: list[tuple[str, int, str]], names: Names, classes: dict[str, list[str]]) -> dict[str, Draw]:
    """What fills each slot of a sentence."""
    common = names.common_words | set(classes["ordinary"])
    # Damping the counts shows the tagger more of the rare words, which are the ones that pass for names.
    word = drawing(
        {
            word: count**0.9 if len(word) > 1 else count / 2
            for word, count, tag in dictionary
            if (not tag.startswith("nr") or word in common) and (count > 3 or len(word) > 3)
        }
    )
    slots: dict[str, Draw] = {key: any_of(words) for key, words in classes.items()}
    slots |= {
        "name": names.person,
        "place": names.place,
        "pair": lambda: names.surname() + names.last_char(),
        "side": any_of("内外上下左右前后东南西北里"),
        "far": lambda: rng.choice([names.spelt() + names.sound[2](), names.spelt()]),
        "scrap": names.scrap,
        "lookalike": any_of(
            word
            for word, count, tag in dictionary
            if len(word) == 2
            and tag in ("n", "v", "a", "vn", "d", "j")
            and (word[0] in names.surnames or set(word) <= set(names.sounds[0]))
        ),
        "firm": lambda: names.middle_char() + names.last_char(),
        "trade": lambda: names.part("trades"),
        "town": drawing({word: count**0.7 for word, count, tag in dictionary if tag == "ns" and len(word) > 1}),
        "verb": drawing({word: count for word, count, tag in dictionary if tag == "v"}),
        "n": lambda: str(rng.randint(1, 30)),
        "words": lambda: "".join(word() for _ in range(rng.randint(1, 4))) + rng.choice(["", "", "", "，"]),
    }
    return slots


def sentences(file: str) -> list[str]:
    lines = (HERE / file).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def fill(sentence: str, slots: dict[str, Draw]) -> Example:
    text, people = "", []
    for at, piece in enumerate(re.split(r"[{}]", sentence)):
        filled = slots[piece]() if at % 2 else piece
        if at % 2 and piece == "name":
            people.append((len(text), len(text) + len(filled)))
        text += filled
    return text, people


def for_the_tagger(slots: dict[str, Draw]) -> list[Example]:
    patterns = sentences("sentences.txt") * FILLINGS_OF_EACH_SENTENCE + sentences("prose.txt") * FILLINGS_OF_PROSE
    patterns += ["{words}{words}{words}{words}。"] * RANDOM_SENTENCES
    return [fill(pattern, slots) for pattern in patterns] + [(text, []) for text in trade_texts() if "某" not in text]


def for_the_encoder(slots: dict[str, Draw]) -> list[Example]:
    """Fewer and more natural sentences, since each costs a pass of the encoder."""
    patterns = sentences("prose.txt") * 10 + sentences("sentences.txt") * 3
    trade = rng.sample([text for text in trade_texts() if "某" not in text and len(text) < 60], 500)
    return sorted({text: people for text, people in (fill(pattern, slots) for pattern in patterns)}.items()) + [
        (text, []) for text in trade
    ]


def write(path: Path, examples: list[Example]) -> None:
    lines = (json.dumps({"text": text, "people": people}, ensure_ascii=False) + "\n" for text, people in examples)
    path.write_text("".join(lines), encoding="utf-8")


def main() -> None:
    entries = (line.split() for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines())
    dictionary = [(word, int(count), tag) for word, count, tag in entries]
    classes = sections(READER_DATA / "people-words.txt")
    names = Names(dictionary, classes)
    (READER_DATA / "people-characters.tsv").write_text(names.table(), encoding="utf-8")
    slots = slots_of(dictionary, names, classes)
    write(Path(sys.argv[2], "tagger.jsonl"), for_the_tagger(slots))
    write(Path(sys.argv[2], "encoder.jsonl"), for_the_encoder(slots))


if __name__ == "__main__":
    main()
