"""Times reading violations with the models, beside ONNX Runtime's 12-layer int8 encoder alone on the same texts.

pip install onnx onnxruntime safetensors 'tokenizers<1'
python benches/reading.py target/release/tailboard [SCALE]    # SCALE of a large utility's year; 0.1 by default
"""

import csv
import sys
import tempfile
from pathlib import Path

import onnx_peer
from common import DATA, Tailboard, milliseconds, write_usual_files
from tokenizers import Tokenizer

EXTRACT = "query($text: String!) { extract(text: $text, kind: VIOLATION) { entities { text } } }"
LONE_SENTENCES = 400


def report(work: str, ours: float, theirs: float) -> None:
    print(f"{work}: {ours:.2f} s, ONNX Runtime {theirs:.2f} s; {theirs / ours:.2f} times as fast", flush=True)


def main(binary: str, scale: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tailboard, ledger = Tailboard(binary, folder / "workspace"), write_usual_files(folder, scale)["violations"]
        tailboard.run("init")
        # The first use trains the starter models, which is no part of a usual import.
        tailboard.run("import", "violations", DATA / "demo/violations.csv")
        checkpoint = Path(tailboard.run("model", "fetch").result["folder"])
        onnx, tokenizer = onnx_peer.Encoder(checkpoint, folder), Tokenizer.from_file(str(checkpoint / "tokenizer.json"))
        with ledger.open(encoding="utf-8") as file:
            texts = [row["违章描述"] for row in csv.DictReader(file)]
        ids = [tokenizer.encode(text.lower()).ids for text in texts]

        whole_import = tailboard.run("import", "violations", ledger).seconds
        report(f"An import of {len(texts)} distinct texts, from a cold start", whole_import, onnx.seconds(ids, [8, 32]))

        lone = texts[:LONE_SENTENCES]
        with tailboard.serve("reader") as server:
            server.graphql(EXTRACT, text=texts[-1])
            calls = milliseconds(lambda: [server.graphql(EXTRACT, text=text) for text in lone]) / 1000
        report(f"{len(lone)} sentences, one a call over HTTP", calls, onnx.seconds(ids[: len(lone)], [1]))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]) if sys.argv[2:] else 0.1)
