"""Runs bench/replay.cpp over a generated blog."""

import contextlib
import gzip
import http.client
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness import Export, program


@dataclass(frozen=True)
class Replay:
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def restore(self) -> dict[str, Any]:
        """Takes back all writes. Returns their hash as `changes`, and the requests by operation since the last call."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", "/", "{}", {"X-Amz-Target": "Replay.Restore"})
            done: dict[str, Any] = json.load(connection.getresponse())
        return done


@contextlib.contextmanager
def replay(export: Export, delay_ms: int = 5) -> Iterator[Replay]:
    with tempfile.NamedTemporaryFile() as items:
        for path in export.data_files:
            with gzip.open(path) as data:
                shutil.copyfileobj(data, items)
        items.flush()
        command = [str(program("replay")), items.name, str(delay_ms)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdout
            yield Replay(int(server.stdout.readline()))
