"""How soon the workbench shows a large plan and a large result, and how smoothly they scroll, in headless Chromium."""

import json
import signal
import statistics
import subprocess
import tempfile
from collections.abc import Sequence

from harness import NODE, PREJOIN, ROOT, blog_export, measure

ROUNDS = 3


def show(title: str, what: str, flags: Sequence[object]) -> None:
    command = [str(part) for part in (PREJOIN, "ui", "--no-open", *flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as ui:
        try:
            assert ui.stdout
            browser = [str(NODE), str(ROOT / "web/bench/measure.js"), what, ui.stdout.readline().strip()]
            runs = [json.loads(subprocess.check_output(browser)) for _ in range(ROUNDS)]
        finally:
            ui.send_signal(signal.SIGINT)
    middle = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    print(f"\n{title} of {middle['rows']:,} rows (medians of {ROUNDS} fresh browsers)")
    print(f"  first screen         {middle['firstScreen']:6.0f} ms")
    print(f"  jump to the end      {middle['lastScreen']:6.0f} ms")
    print(f"  frame in a scroll    {middle['median']:6.1f} ms, {middle['p95']:.1f} at the 95th percentile")
    print(f"  page CPU in a frame  {middle['busyPerFrame']:6.1f} ms", flush=True)


subprocess.run([ROOT / "scripts/web-packages"], check=True)
with tempfile.TemporaryDirectory() as plans:
    drifted = blog_export(250_000, stale=0.42)
    measure([PREJOIN, "plan", "-o", f"{plans}/repair.plan", *drifted.flags])
    show("A plan", "plan", [*drifted.flags, "--plans", plans])
    show("A result", "sql", [*blog_export(1_000_000).flags, "--plans", plans])
