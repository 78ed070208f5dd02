"""The binary killed at random moments of imports and updates, and a disk that fills."""

import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from common import Tailboard
from conftest import BINARY, table

KILLS = int(os.environ.get("KILLS", "16"))
ROWS = 30


@pytest.fixture
def empty(tmp_path: Path) -> Tailboard:
    tailboard = Tailboard(BINARY, tmp_path / "workspace")
    tailboard.run("init")
    return tailboard


def ledger(folder: Path, batch: int, rows: int) -> list[object]:
    lines = "".join(f"批次{batch},{row}号杆作业人员未戴安全帽\n" for row in range(rows))
    (folder / "ledger.csv").write_text(f"供电局,违章描述\n{lines}", encoding="utf-8")
    return ["import", "violations", folder / "ledger.csv", "--no-models"]


def sizes(tailboard: Tailboard) -> dict[object, object]:
    query = "SELECT ?batch (COUNT(*) AS ?n) { ?r tb:bureau|<urn:batch> ?batch } GROUP BY ?batch"
    return {batch: size for batch, size in table(tailboard.run("query", query).result)}


def test_a_kill_loses_nothing_acknowledged_and_leaves_no_half(empty: Tailboard, tmp_path: Path) -> None:
    store, rng, acknowledged = empty.workspace / "store.redb", random.Random(1), set()
    for batch in range(KILLS):
        triples = " ".join(f"<urn:{batch}.{row}> <urn:batch> '批次{batch}' ." for row in range(ROWS))
        arguments = ledger(tmp_path, batch, ROWS) if batch % 2 else ["query", f"INSERT DATA {{ {triples} }}"]
        untouched = store.stat().st_mtime_ns
        with subprocess.Popen(empty.command(*arguments), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            # Until the file is first written there is nothing to break.
            while store.stat().st_mtime_ns == untouched and process.poll() is None:
                time.sleep(0.001)
            time.sleep(rng.random() ** 3 * 0.2)
            process.kill()
            if process.communicate()[0]:
                acknowledged.add(f"批次{batch}")
        found = sizes(empty)
        assert acknowledged <= found.keys()
        assert set(found.values()) <= {ROWS}
    print(f"{KILLS} kills: {len(acknowledged)} acknowledged, {len(found)} committed")


def test_a_full_disk_is_named_and_changes_nothing(empty: Tailboard, tmp_path: Path) -> None:
    empty.run(*ledger(tmp_path, 0, ROWS))
    size, before = (empty.workspace / "store.redb").stat().st_size, empty.run("log").result
    large = tmp_path / "large.nt"
    large.write_text("".join(f'<urn:{row}> <urn:p> "{row:01000}" .\n' for row in range(size // 500)))

    def fill_disk() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = subprocess.run(empty.command("import", "rdf", large), preexec_fn=fill_disk, capture_output=True, check=False)
    assert done.returncode == 1
    assert b"the disk is full" in done.stderr
    assert empty.run("log").result == before
    assert empty.run("import", "rdf", large).result["added"] == size // 500


def test_the_next_backup_removes_a_killed_ones_draft(empty: Tailboard, tmp_path: Path) -> None:
    folder = tmp_path / "backups"
    folder.mkdir()
    # A backup reads the workspace's files once its draft is made, and waits for ever at a pipe.
    pipe = empty.workspace / "queries/pipe"
    os.mkfifo(pipe)
    with subprocess.Popen(empty.command("backup", folder / "monday")) as process, pipe.open("w"):
        process.kill()
    pipe.unlink()
    assert [path.name.rpartition("-")[0] for path in folder.iterdir()] == ["tailboard-draft"]
    empty.run("backup", folder / "tuesday")
    assert [path.name for path in folder.iterdir()] == ["tuesday"]
