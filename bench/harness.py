"""What the benchmarks share: generated data, side-by-side timing, peak memory and the table of results."""

import fcntl
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = Path(os.environ["TOOLS"])
BUILD = Path(os.environ["PREJOIN_BUILD"])
PREJOIN = BUILD / "prejoin"
NODE = TOOLS / "build/bin/node"
NODE_MODULES = TOOLS / "node/node_modules"
DUCKDB = TOOLS / "bench/bin/duckdb"
DATA = Path(os.environ.get("PREJOIN_BENCH_DATA") or ROOT / "build/bench-data")

Command = Sequence[object]


def program(name: str) -> Path:
    """Builds bench/NAME.cpp."""
    subprocess.run(["cmake", "--build", BUILD, "--target", f"bench_{name}"], check=True, stdout=sys.stderr)
    return BUILD / f"bench_{name}"


@dataclass(frozen=True)
class Export:
    """Table `blog`: USER#n/PROFILE has `name`; POST#x/META has `authorId` (U#n) and `authorName`. USER#0 is famous."""

    folder: Path
    items: int
    findings: int
    celebrity_posts: int
    json_bytes: int

    @property
    def rules(self) -> Path:
        return self.folder / "prejoin.yaml"

    @property
    def data_files(self) -> list[Path]:
        return sorted(self.folder.glob("AWSDynamoDB/*/data/*.json.gz"))

    @property
    def flags(self) -> list[object]:
        return ["--rules", self.rules, "--from", self.folder]


def blog_export(items: int, shape: str = "posts", stale: float = 0.01, celebrity: float = 0.03) -> Export:
    """Generated once and kept. The shapes are posts, wide, lists, aggregates, pairs and orm; the last two are shares."""
    folder = DATA / f"{shape}-{items}-{stale:g}-{celebrity:g}"
    DATA.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            draft = Path(f"{folder}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            subprocess.run([program("generate"), draft, shape, str(items), str(stale), str(celebrity)], check=True)
            draft.rename(folder)
    return Export(folder, **json.loads((folder / "expected.json").read_text()))


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float  # never below this script's own, which a child starts with


def together(first: Run, second: Run) -> Run:
    return Run(
        first.seconds + second.seconds, first.cpu_seconds + second.cpu_seconds, max(first.peak_mb, second.peak_mb)
    )


def measure(command: Command, exit: int = 0, output: Path | None = None, env: Mapping[str, str] | None = None) -> Run:
    """Runs a command once, with its standard output in `output`, and checks its exit status."""
    arguments = [str(part) for part in command]
    with open(output or os.devnull, "wb") as stdout, tempfile.TemporaryFile() as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            arguments, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env={**os.environ, **(env or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != exit:
            stderr.seek(0)
            sys.exit(f"{' '.join(arguments)} exited {process.returncode}\n{stderr.read().decode()[-3000:]}")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def side_by_side(contenders: Mapping[str, Callable[[], Run]], rounds: int = 3) -> dict[str, Run]:
    """Each contender's medians. They take turns, so that a change in the machine's speed falls on all alike."""
    runs: dict[str, list[Run]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            runs[name].append(run())
    return {
        name: Run(
            statistics.median(run.seconds for run in its_runs),
            statistics.median(run.cpu_seconds for run in its_runs),
            statistics.median(run.peak_mb for run in its_runs),
        )
        for name, its_runs in runs.items()
    }


def report(title: str, runs: Mapping[str, Run], ratios: bool = True) -> None:
    """Prints the runs, each as a multiple of the first."""
    first = next(iter(runs.values()))
    width = max(map(len, runs))
    print(f"\n{title}")
    for name, run in runs.items():
        line = f"  {name:<{width}}  {run.seconds:8.3f} s  {run.cpu_seconds:8.3f} s CPU  {run.peak_mb:6.0f} MB"
        if ratios and run is not first:
            line += f"  {run.seconds / first.seconds:5.1f}x the time, {run.peak_mb / first.peak_mb:.1f}x the memory"
        print(line, flush=True)


def require_same(what: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        sys.exit(f"The answers differ in {what}: {str(ours)[:300]} against {str(theirs)[:300]}")
