"""Clustered search over 100,000 synthetic jobs, beside faiss-cpu on the same vectors. `peers.py` runs it.

Each side runs on one thread and is swept for its fastest setting with a recall@10 of 0.99. faiss gets all the queries
in one call, which is its best case. What is built stays in the folder, so a second run only times.
"""

import json
import random
import re
import subprocess
import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from common import Row
from numpy.typing import NDArray

JOBS, QUERIES, RECALL = 100_000, 1_000, 0.99
VOCABULARY = Path(__file__).resolve().parents[1] / "ontology/starter/vocabulary.ttl"
PROBES = [f"nprobe={n}" for n in (32, 64, 96, 112, 128, 160, 176, 192, 256, 384)]
PEERS = {
    "IVF1024,Flat": PROBES,
    "IVF1024,SQ8": PROBES,
    "IVF1024,SQ8,RFlat": [f"{probes},k_factor_rf=2" for probes in PROBES],
    "IVF1024,PQ96x4fsr,RFlat": [f"{probes},k_factor_rf=20" for probes in PROBES],
    "HNSW32": [f"efSearch={n}" for n in (32, 64, 96, 128, 160, 192, 256, 320, 384, 512, 768)],
}


def terms(kind: str) -> list[list[str]]:
    """The Chinese spellings of each term of a kind."""
    blocks = VOCABULARY.read_text(encoding="utf-8").split("\n\n")
    return [re.findall(r'"([^"]+)"@zh', block) for block in blocks if f"tb:kind tb:{kind} " in block]


def write_jobs(folder: Path) -> None:
    """Tickets with a skewed choice of work, synonyms, and 2,000 names of stations and lines."""
    draw = random.Random(1)
    equipment, acts = terms("Equipment"), terms("Act")
    names = [
        "".join(draw.sample("青岚星浦望舒云岫鹿鸣松风竹溪桂影雾汀萤川芦花笙歌银钩霞光苔石雨屏月岭东南西北新兴", 2))
        for _ in range(2_000)
    ]

    def skewed(choices: list[list[str]]) -> list[str]:
        return choices[int(len(choices) * draw.random() ** 2.5)]

    def job() -> str:
        voltage, mode = (
            draw.choice([10, 10, 35, 110, 110, 220, 220, 500]),
            draw.choice(["", "停电", "停电", "不停电", "带电"]),
        )
        device, act = skewed(equipment), skewed(acts)
        place = draw.choice(names) + draw.choice(
            ["变", "线", f"变{draw.randint(1, 4)}号", f"线{draw.randint(1, 90)}号杆"]
        )
        nodes = [("Voltage", f"{voltage}kV"), ("Equipment", device[0]), ("Act", act[0]), ("Mode", mode)]
        row = {
            "text": f"{voltage}kV{place}{draw.choice(device)}{draw.choice(act)}{mode and f'（{mode}）'}",
            "nodes": [{"kind": kind, "name": name} for kind, name in nodes if name],
            "rank": 4 - (voltage > 35) - (voltage > 220) - (mode in ("不停电", "带电")) - acts.index(act) % 2,
        }
        return json.dumps(row, ensure_ascii=False) + "\n"

    for name, count in [("jobs", JOBS), ("queries", QUERIES)]:
        (folder / f"{name}.jsonl").write_text("".join(job() for _ in range(count)), encoding="utf-8")


def ours(binary: str, *args: object) -> Any:
    return json.loads(subprocess.run([binary, *map(str, args)], check=True, stdout=subprocess.PIPE).stdout)


def peer(name: str, folder: Path, jobs: NDArray[np.float32], queries: NDArray[np.float32]) -> Iterator[dict[str, Any]]:
    """One faiss index at each setting, the cheapest first."""
    path = folder / f"{name}.faiss"
    if not path.exists():
        built = faiss.index_factory(jobs.shape[1], name)
        built.train(jobs[:40_000])
        built.add(jobs)
        faiss.write_index(built, str(path))
    index = faiss.read_index(str(path))
    for setting in PEERS[name]:
        faiss.ParameterSpace().set_index_parameters(index, setting)
        yield {"setting": setting, "hits": index.search(queries, 10)[1], "search": lambda: index.search(queries, 10)}


def beside_faiss(binary: str, folder: Path) -> Iterator[Row]:
    folder.mkdir(exist_ok=True)
    prepared = folder / "prepared.json"
    if not prepared.exists():
        write_jobs(folder)
        prepared.write_text(json.dumps(ours(binary, "prepare", folder)))
    whole_path = json.loads(prepared.read_text())
    print("hybrid similarity, clustered against exact:", whole_path)
    width = whole_path["width"]
    jobs, queries = (np.fromfile(folder / f"{name}.f32", "<f4").reshape(-1, width) for name in ("jobs", "queries"))
    tenth = np.concatenate([np.partition(part @ jobs.T, -10)[:, -10] for part in np.array_split(queries, 10)])

    faiss.omp_set_num_threads(1)
    sweeps = {"tailboard": iter(ours(binary, "time", folder, width))}
    sweeps |= {f"faiss {name}": peer(name, folder, jobs, queries) for name in PEERS}
    times = {}
    for name, runs in sweeps.items():
        line = f"does not reach {RECALL}"
        for run in runs:
            # Equally near jobs are equally right.
            hits = np.array(run["hits"])
            recall = np.mean((np.einsum("qkw,qw->qk", jobs[hits], queries) >= tenth[:, None] - 1e-6) & (hits >= 0))
            if recall >= RECALL:
                seconds = run.get("seconds") or min(timeit.repeat(run["search"], number=1, repeat=3))
                times[name] = seconds / QUERIES
                line = f"{1e6 * seconds / QUERIES:7.1f} µs a query, recall {recall:.4f}, {run['setting']}"
                break
        print(f"{name:32}{line}", flush=True)
    own, fastest = times.pop("tailboard"), min(times, key=times.__getitem__)
    yield f"The ten nearest of {JOBS:,} jobs, on one thread", fastest, own, times[fastest]
