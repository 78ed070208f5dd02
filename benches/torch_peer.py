"""Training in PyTorch: a BiLSTM tagger on a frozen encoder, and a step that tunes an encoder's top layers."""

import json
import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from common import milliseconds
from torch import nn
from torch.nn.utils import rnn

Span = tuple[int, int, str]
BATCH, EPOCHS = 32, 8


def read(path: Path) -> list[tuple[str, set[Span]]]:
    """Texts with their entities, shortest first, so that batches need little padding."""
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    labelled = ((row["text"], {(e["start"], e["end"], e["type"]) for e in row["entities"]}) for row in rows)
    return sorted(labelled, key=lambda row: len(row[0]))


def to_tags(length: int, spans: set[Span], kinds: list[str]) -> list[int]:
    """0 is outside; then each type's begin, middle, end and single."""
    tags = [0] * length
    for start, end, kind in spans:
        places = [4] if end - start == 1 else [1, *[2] * (end - start - 2), 3]
        tags[start:end] = [4 * kinds.index(kind) + place for place in places]
    return tags


def to_spans(tags: list[int], kinds: list[str]) -> Iterator[Span]:
    start = None
    for at, tag in enumerate(tags):
        kind, place = divmod(tag - 1, 4)
        if tag and place in (0, 3):
            start = at
        if tag and place in (2, 3) and start is not None:
            yield start, at + 1, kinds[kind]
        if not tag or place in (2, 3):
            start = None


def seconds_to_reach(goal: float, bert: Any, tokenizer: Any, task: Path) -> tuple[float, float]:
    """The time until the dev F1 reaches the goal or the epochs end, and that F1. Every text is encoded once."""
    began = time.perf_counter()
    torch.manual_seed(1)
    train, dev = read(task / "train.jsonl"), read(task / "dev.jsonl")
    kinds = sorted({kind for _, spans in train for *_, kind in spans})

    def batches(rows: list[tuple[str, set[Span]]]) -> Iterator[tuple[Any, list[tuple[str, set[Span]]]]]:
        for first in range(0, len(rows), BATCH):
            batch = rows[first : first + BATCH]
            characters = (["[CLS]", *text.lower(), "[SEP]"] for text, _ in batch)
            ids = rnn.pad_sequence([torch.tensor(tokenizer.convert_tokens_to_ids(c)) for c in characters], True)
            with torch.no_grad():
                states = bert(ids, attention_mask=ids > 0)[0][:, 1:-1]
            yield states, batch

    narrow, lstm = nn.Linear(bert.config.hidden_size, 256), nn.LSTM(256, 128, batch_first=True, bidirectional=True)
    head = nn.ModuleList([narrow, lstm, drop := nn.Dropout(0.3), out := nn.Linear(256, 4 * len(kinds) + 1)])
    optimiser = torch.optim.AdamW(head.parameters(), 2e-3, fused=True)
    training, held_out = list(batches(train)), list(batches(dev))
    for _ in range(EPOCHS):
        head.train()
        for states, rows in random.Random(1).sample(training, len(training)):
            tags = rnn.pad_sequence([torch.tensor(to_tags(len(t), spans, kinds)) for t, spans in rows], True, -100)
            logits = out(drop(lstm(narrow(drop(states)))[0]))
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits.flatten(0, 1), tags.flatten()).backward()
            optimiser.step()
        head.eval()
        right = total = 0
        for states, rows in held_out:
            with torch.no_grad():
                predicted = out(lstm(narrow(states))[0]).argmax(2).tolist()
            for tags, (text, spans) in zip(predicted, rows, strict=True):
                found = set(to_spans(tags[: len(text)], kinds))
                right, total = right + len(found & spans), total + len(found) + len(spans)
        if (f1 := 200 * right / total) >= goal:
            break
    return time.perf_counter() - began, f1


def tuning_step(bert: Any, count: int, tokens: int) -> float:
    """The seconds of one step of the top three layers in f32, with dropout, clipping and AdamW. It changes `bert`."""
    layers = bert.encoder.layer[-3:].requires_grad_(True).train()
    optimiser = torch.optim.AdamW(layers.parameters(), 1e-4, fused=True)
    states = torch.rand(count, tokens, bert.config.hidden_size) * 2 - 1

    def step() -> None:
        rows = states
        for layer in layers:
            rows = layer(rows)
        optimiser.zero_grad()
        (rows * states).mean().backward()
        nn.utils.clip_grad_norm_(layers.parameters(), 1.0)
        optimiser.step()

    step()
    return milliseconds(step, 7) / 1000
