"""`prejoin watch` on a scripted stream and a table that answers in 5 ms: coalescing, latency and memory."""

import contextlib
import gzip
import http.client
import http.server
import json
import os
import queue
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from harness import PREJOIN, Export, blog_export, require_same
from replay import Replay, replay

COPIES = 50
Json = dict[str, Any]


class StreamHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Stream"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        body = '{"StreamDescription":{"Shards":[{"ShardId":"only"}]},"ShardIterator":"next"}'
        if self.headers["X-Amz-Target"].endswith("GetRecords"):
            records = ""
            if not self.server.pages.empty():
                records = self.server.pages.get()
                self.server.served_at = time.time()
            body = f'{{"NextShardIterator":"next","Records":[{records}]}}'
        self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()


class Stream(http.server.ThreadingHTTPServer):
    """One shard, which gives the pages that are put in its queue."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), StreamHandler)
        self.pages: queue.Queue[str] = queue.Queue(maxsize=4)
        self.served_at = 0.0
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Watch:
    def __init__(self, process: subprocess.Popen[str], stream: Stream) -> None:
        self.process, self.stream = process, stream

    def await_events(self, event: str, count: int = 1) -> Json:
        assert self.process.stderr
        for line in self.process.stderr:
            entry: Json = json.loads(line)
            count -= entry["event"] == event
            if count == 0:
                return entry
        raise SystemExit(f"watch ended before logging {event}")

    def resident_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024


@contextlib.contextmanager
def watching(export: Export, table: Replay, *flags: str) -> Iterator[Watch]:
    with Stream() as stream, tempfile.TemporaryDirectory() as folder:
        endpoints = {
            "AWS_ENDPOINT_URL": table.url,
            "AWS_ENDPOINT_URL_DYNAMODB_STREAMS": f"http://127.0.0.1:{stream.server_port}",
        }
        command = [str(PREJOIN), "watch", "--rules", str(export.rules), "--exit-when-idle", "1s", *flags]
        environment = {**os.environ, **endpoints}
        with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True) as process:
            try:
                watch = Watch(process, stream)
                watch.await_events("started")
                yield watch
            finally:
                process.kill()
                stream.shutdown()


def texts(**attributes: str) -> Json:
    return {name: {"S": value} for name, value in attributes.items()}


def record(key: Json, old: Json | None, new: Json) -> str:
    images = {"NewImage": key | new} | ({"OldImage": key | old} if old else {})
    return json.dumps({"dynamodb": {"Keys": key, **images, "SequenceNumber": "1"}})


def renames(table: Replay, user: str, names: list[str]) -> str:
    """Gives the user the last of the names, and returns the records of them all."""
    key = texts(PK=f"USER#{user}", SK="PROFILE")
    update = {
        "Key": key,
        "UpdateExpression": "SET #n = :n",
        "ExpressionAttributeNames": {"#n": "name"},
        "ExpressionAttributeValues": texts(**{":n": names[-1]}),
    }
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", table.port)) as connection:
        connection.request("POST", "/", json.dumps(update, separators=(",", ":")), {"X-Amz-Target": "Blog.UpdateItem"})
        require_same("the rename's status", connection.getresponse().status, 200)
    return ",".join(record(key, texts(name=old), texts(name=new)) for old, new in zip(["before", *names], names))


def coalescing(export: Export, table: Replay) -> None:
    print(f"\nRenames of one source with {COPIES} copies, in one batch (the fan-out and its sweep)")
    for count in (1, 1000):
        with watching(export, table, "--settle", "500ms") as watch:
            watch.stream.pages.put(renames(table, "0", [f"name {number}" for number in range(count)]))
            watch.await_events("stopped")
        requests = Counter(table.restore())
        writes = requests["UpdateItem"] - 1
        require_same("the writes", writes, COPIES)
        print(f"  {count:5,}: {requests['Query']} queries, {requests['BatchGetItem']} batch reads, {writes} writes")


def latencies(export: Export, table: Replay, *flags: str) -> str:
    times = []
    with watching(export, table, *flags) as watch:
        for number in range(12):
            watch.stream.pages.put(renames(table, "0", [f"name {number}"]))
            logged = datetime.fromisoformat(watch.await_events("repaired", COPIES)["time"])
            times.append((logged.timestamp() - watch.stream.served_at) * 1000)
    table.restore()
    return f"first {times[0]:.0f} ms, then median {statistics.median(times[1:]):.0f} ms, worst {max(times[1:]):.0f} ms"


def latency(export: Export, table: Replay) -> None:
    """A brake starts with no credit, so the first fan-out of a process goes at its rate."""
    print(f"\nFrom reading a record to the last of {COPIES} copies, written and checked against the source again")
    print("  default brakes:", latencies(export, table))
    print("  no write brake:", latencies(export, table, "--max-wcu", "unlimited"))


def memory(export: Export, table: Replay, author: str) -> None:
    """Every record is about a different item: 5% rename a source, 45% add a holder, and the rest concern no rule."""
    source = [record(texts(PK=f"USER#@-{n}", SK="PROFILE"), texts(name="a"), texts(name="b")) for n in range(50)]
    post = texts(authorId="U#0", authorName=author, title="A title of a usual length")
    holder = [record(texts(PK=f"POST#@-{n}", SK="META"), None, post) for n in range(450)]
    other = [record(texts(PK=f"POST#@+{n}", SK="META"), post, post | texts(title="Another")) for n in range(500)]
    page = ",".join(source + holder + other)
    print("\nResident memory over a million records")
    with watching(export, table, "--max-rcu", "unlimited") as watch:
        start = time.perf_counter()
        for number in range(1, 1001):
            watch.stream.pages.put(page.replace("@", str(number)), timeout=60)
            if number % 200 == 0:
                print(f"  {number * 1000:9,}  {watch.resident_mb():4.0f} MB", flush=True)
        seconds = time.perf_counter() - start
        require_same("the records read", watch.await_events("stopped")["records"], 1_000_000)
    print(f"  read at {1_000_000 / seconds:,.0f} records a second")


def famous_name(export: Export) -> str:
    for path in export.data_files:
        with gzip.open(path) as lines:
            for line in lines:
                if (item := json.loads(line)["Item"])["PK"]["S"] == "USER#0":
                    return str(item["name"]["S"])
    raise SystemExit("The blog has no USER#0.")


def main() -> None:
    export = blog_export(10_000, stale=0, celebrity=0.0032)
    require_same("the famous user's posts", export.celebrity_posts, COPIES)
    with replay(export) as table:
        coalescing(export, table)
        latency(export, table)
        memory(export, table, famous_name(export))


if __name__ == "__main__":
    main()
