"""A stand-in for Lambda's runtime API, and the function's zip running against it. The benchmark uses it too."""

import contextlib
import http.server
import json
import os
import queue
import subprocess
import threading
import time

from harness import ROOT, TOOLS

DONE = ("response", {"batchItemFailures": []})


class RuntimeHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        assert self.path == "/2018-06-01/runtime/invocation/next"
        event, seconds = self.server.events.get()
        deadline = round((time.time() + seconds) * 1000)
        self.answer(200, event, {"Lambda-Runtime-Aws-Request-Id": "id-1", "Lambda-Runtime-Deadline-Ms": deadline})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer(202, b"{}", {})
        self.server.outcomes.put(
            (self.path.removeprefix("/2018-06-01/runtime/").removeprefix("invocation/id-1/"), body)
        )

    def answer(self, status, body, headers):
        self.send_response_only(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class Runtime(http.server.ThreadingHTTPServer):
    def __init__(self, log):
        super().__init__(("127.0.0.1", 0), RuntimeHandler)
        self.events, self.outcomes, self.log = queue.Queue(), queue.Queue(), log

    def invoke(self, event, seconds=120):
        self.events.put((event if isinstance(event, bytes) else json.dumps({"Records": event}).encode(), seconds))
        return self.outcomes.get(timeout=120)

    def lines(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


def unpacked_zip(folder, rules):
    tools = {**os.environ, "PATH": f"{TOOLS}/build/bin:{os.environ['PATH']}", "RULES": str(rules)}
    tools["COMPRESSION_LEVEL"] = "1"
    subprocess.run([ROOT / "scripts/package-lambda", folder], env=tools, stdout=subprocess.DEVNULL, check=True)
    archive, unpacked = folder / "prejoin-lambda.zip", folder / "task"
    assert archive.stat().st_size < 50 * 2**20, "too large to upload directly"
    unpacked.mkdir()
    subprocess.run([TOOLS / "build/bin/cmake", "-E", "tar", "xf", archive], cwd=unpacked, check=True)
    return unpacked


def rival_libraries(prefix, folder):
    """A folder with a library that cannot be loaded for each of those bundled under `prefix`."""
    folder.mkdir(exist_ok=True)
    for library in (prefix / "lib/prejoin").iterdir():
        (folder / library.name).write_text("another version")
    return folder


def lambda_environment(task, system_libraries):
    """The variables that AWS documents for a function, with a folder that stands for the system's own."""
    folders = [system_libraries, "/lib64", "/usr/lib64", "/var/runtime", "/var/runtime/lib", task, task / "lib"]
    return {
        "LD_LIBRARY_PATH": ":".join(map(str, [*folders, "/opt/lib"])),
        "PATH": "/usr/local/bin:/usr/bin/:/bin:/opt/bin",
        "LANG": "en_US.UTF-8",
        "TZ": ":UTC",
        "LAMBDA_TASK_ROOT": str(task),
        "LAMBDA_RUNTIME_DIR": "/var/runtime",
        "_HANDLER": "bootstrap",
    }


@contextlib.contextmanager
def running(task, log_path, server, flags):
    with Runtime(log_path) as runtime, runtime.log.open("w") as log:
        threading.Thread(target=runtime.serve_forever, args=(0.01,), daemon=True).start()
        inherited = ("AWS_", "ASAN_", "TSAN_", "UBSAN_")
        environment = {
            **{name: value for name, value in os.environ.items() if name.startswith(inherited)},
            **lambda_environment(task, rival_libraries(task, task.parent / "system")),
            "AWS_ENDPOINT_URL": server.url,
            "AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{runtime.server_port}",
            "AWS_LAMBDA_FUNCTION_NAME": "copies",
            "PREJOIN_OPTIONS": " ".join(flags),
        }
        with subprocess.Popen([task / "bootstrap"], env=environment, stdout=log) as runtime.process:
            try:
                yield runtime
            finally:
                runtime.process.kill()
                runtime.shutdown()
