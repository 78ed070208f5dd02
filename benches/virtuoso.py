"""A throwaway Virtuoso (Debian's virtuoso-opensource-7-bin) on loopback."""

import contextlib
import socket
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

GRAPH = "urn:tailboard"

SETTINGS = """
[Parameters]
ServerPort = 127.0.0.1:{sql}
DisableUnixSocket = 1
DirsAllowed = ., {allowed}
NumberOfBuffers = 60000
MaxDirtyBuffers = 45000
[HTTPServer]
ServerPort = 127.0.0.1:{http}
[SPARQL]
ResultSetMaxRows = 1000000
"""


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@dataclass
class Virtuoso:
    sql_port: int
    endpoint: str

    def sql(self, script: str) -> str:
        command = ["isql-vt", f"127.0.0.1:{self.sql_port}", "dba", "dba", "PROMPT=OFF", "BANNER=OFF"]
        done = subprocess.run(
            command, input=script, capture_output=True, encoding="utf-8", errors="replace", check=True
        )
        if "*** Error" in done.stdout + done.stderr:
            raise RuntimeError(done.stderr or done.stdout)
        return done.stdout


@contextlib.contextmanager
def holding(triples: Path, folder: Path) -> Iterator[Virtuoso]:
    """A new database in `folder`, with a file of N-Triples or N-Quads loaded into GRAPH."""
    folder.mkdir()
    sql, http = free_port(), free_port()
    (folder / "virtuoso.ini").write_text(SETTINGS.format(sql=sql, http=http, allowed=triples.parent))
    with subprocess.Popen(["virtuoso-t", "+foreground"], cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            if not any("Server online" in line and "HTTP" not in line for line in process.stderr or ()):
                raise RuntimeError("Virtuoso did not start")
            server = Virtuoso(sql, f"http://127.0.0.1:{http}/sparql")
            server.sql(f"ld_dir('{triples.parent}', '{triples.name}', '{GRAPH}');\nrdf_loader_run();\ncheckpoint;\n")
            yield server
        finally:
            process.kill()
