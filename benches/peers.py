"""Times Tailboard beside its peers, and prints the table of docs/speed.md.

    pip install torch transformers onnx onnxruntime faiss-cpu pyoxigraph maplib    # and Debian's virtuoso-opensource-7-bin
    python benches/peers.py RESUME

RESUME is a folder with train.jsonl, dev.jsonl and test.jsonl of the Resume NER data, in the format of `train entities`.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import onnx_peer
import search
import store
import torch_peer
from common import Row, Tailboard, build, milliseconds
from transformers import AutoTokenizer, BertModel, logging

DEV_F1 = 95.5
SHAPES = [(1, 32), (32, 32), (1, 512)]


@dataclass
class Bench:
    programs: dict[str, str]
    resume: Path
    folder: Path

    @cached_property
    def checkpoint(self) -> str:
        return str(Tailboard(self.programs["tailboard"], self.folder).run("model", "fetch").result["folder"])

    @cached_property
    def tokenizer(self) -> Any:
        return AutoTokenizer.from_pretrained(self.checkpoint)

    @cached_property
    def onnx(self) -> onnx_peer.Encoder:
        return onnx_peer.Encoder(Path(self.checkpoint), self.folder)

    def bert(self) -> Any:
        return BertModel.from_pretrained(self.checkpoint, add_pooling_layer=False).requires_grad_(False)

    def ours(self, *arguments: object) -> float:
        # As the binary sets it. Stock candle keeps its threads.
        threads = {} if arguments[0] == "stock" else {"CANDLE_NUM_THREADS": "1"}
        return float(subprocess.check_output([self.programs["speed"], *map(str, arguments)], env=os.environ | threads))

    def encoder(self) -> Iterator[Row]:
        ratios = []
        for count, tokens in SHAPES:
            run = partial(self.onnx.run, [random.choices(range(700, 7000), k=tokens) for _ in range(count)])
            run()
            onnx = milliseconds(run, max(5, 1000 // (count * tokens))) / 1000
            work, ours = f"Encoder, 12 layers, {count} × {tokens} tokens", self.ours("encoder", count, tokens)
            ratios.append(onnx / ours)
            yield work, "ONNX Runtime, int8", ours, onnx
            yield work, "candle-transformers", ours, self.ours("stock", count, tokens)
        print(f"against ONNX Runtime, geometric mean: {statistics.geometric_mean(ratios):.2f}")

    def train(self) -> float:
        """Trains the default model to its end, and gives the time at which it first reached the dev F1."""
        files = [word for name in ("train", "dev") for word in (f"--{name}", str(self.resume / f"{name}.jsonl"))]
        command = [self.programs["tailboard"], "train", "entities", *files, "--out", str(self.folder / "model")]
        began, times = time.perf_counter(), []
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
            for line in process.stderr or ():
                if (found := re.match(r"epoch .* dev ([\d.]+)", line)) and float(found[1]) >= DEV_F1:
                    times.append(time.perf_counter() - began)
        return times[0]

    def training(self) -> Iterator[Row]:
        theirs, reached = torch_peer.seconds_to_reach(DEV_F1, self.bert(), self.tokenizer, self.resume)
        yield f"`train entities` to a dev F1 of {DEV_F1}", f"PyTorch, which reached {reached:.1f}", self.train(), theirs

    def extraction(self) -> Iterator[Row]:
        if not (self.folder / "model").exists():
            self.train()
        lines = (self.resume / "test.jsonl").read_text(encoding="utf-8").splitlines()
        texts = list(dict.fromkeys(json.loads(line)["text"] for line in lines))
        (self.folder / "texts.txt").write_text("\n".join(texts), encoding="utf-8")
        ids = self.tokenizer(texts)["input_ids"]
        for how, group, sizes in [("together", len(texts), [8, 32]), ("one at a time", 1, [1])]:
            ours = self.ours("extraction", self.folder / "model", self.folder / "texts.txt", group)
            yield (
                f"Extraction of {len(texts)} texts, {how}",
                "ONNX Runtime, encoder only",
                ours,
                self.onnx.seconds(ids, sizes),
            )

    def tuning(self) -> Iterator[Row]:
        for count, tokens in [(16, 32), (4, 256)]:
            theirs = torch_peer.tuning_step(self.bert(), count, tokens)
            for how, rank in [("whole", 0), ("by adapters", 32)]:
                work = f"A tuning step of three layers, {count} × {tokens} tokens, {how}"
                yield work, "PyTorch, whole, f32", self.ours("tuning", count, tokens, rank), theirs

    def store(self) -> Iterator[Row]:
        return store.beside_peers(self.programs["workload"])

    def search(self) -> Iterator[Row]:
        return search.beside_faiss(self.programs["search"], self.folder / "search")


def main() -> None:
    parts = ["encoder", "training", "extraction", "tuning", "store", "search"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("resume", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--keep", type=Path, help="a folder for what is built, so that another run only times")
    options = parser.parse_args()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(build(), options.resume, options.keep or Path(scratch))
        bench.folder.mkdir(exist_ok=True)
        runs: list[Callable[[], Iterator[Row]]] = [getattr(bench, part) for part in options.only]
        rows = [row for run in runs for row in run()]
    print("\n| Work | Peer | Tailboard, ms | Peer, ms | Times as fast |\n|---|---|---|---|---|")
    for work, peer, ours, theirs in rows:
        times = (f"{1000 * seconds:,.{0 if seconds > 0.1 else 2}f}" for seconds in (ours, theirs))
        print(f"| {work} | {peer} | {' | '.join(times)} | {theirs / ours:.2f} |")


if __name__ == "__main__":
    main()
