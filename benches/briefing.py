"""The demo's and the briefing's budgets: briefing.py BINARY. The encoder must already be downloaded."""

import os
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import Tailboard, jobs_written_apart, milliseconds

BRIEF = """query ($text: String!) { brief(job: {text: $text}) {
    grade { level reason } precedents { level quote { text } } violations { label count examples { text } }
    causes { cause { label } evidence { text } } controls { text } } }"""


def main(binary: str) -> None:
    cache = Path(os.environ.get("TAILBOARD_CACHE", Path.home() / ".cache/tailboard"))
    with tempfile.TemporaryDirectory() as scratch:
        # A cache with the encoders but no trained model, as after a first download.
        fresh = Path(scratch, "cache")
        fresh.mkdir()
        (fresh / "encoders").symlink_to(cache / "encoders")
        os.environ["TAILBOARD_CACHE"] = str(fresh)

        demo = Tailboard(binary, Path(scratch, "demo"))
        for name, tailboard in [
            ("first demo", demo),
            ("the next time", demo),
            ("another demo", Tailboard(binary, Path(scratch, "other"))),
        ]:
            run = tailboard.run("demo", "--no-serve")
            print(f"{name}: {run.seconds:.2f} s, {run.peak_mb:.0f} MB")
        jobs = jobs_written_apart()
        print(
            f"brief, cold command line: {statistics.median(demo.run('brief', job).seconds for job in jobs[:5]):.2f} s"
        )
        with demo.serve() as server:
            times = [milliseconds(partial(server.graphql, BRIEF, text=job)) for job in jobs]
            print(f"brief, running server: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
            print(f"server: {server.peak_mb():.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1])
