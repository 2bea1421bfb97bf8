"""Ten million items: the time against one million, then every step of a repair in 512 MB with everything drifted.

PREJOIN_BENCH_ITEMS sets another size. The whole run takes about 25 GB of disk.
"""

import os
import tempfile
from pathlib import Path

from harness import DATA, PREJOIN, Export, Run, blog_export, measure, report, require_same, side_by_side

ITEMS = int(os.environ.get("PREJOIN_BENCH_ITEMS", 10_000_000))
CELEBRITY_SHARE = 0.21  # two million copies of one source, among ten million items
BUDGET = ["--memory", "512MB"]


def count_lines(path: Path) -> int:
    with open(path, "rb") as lines:
        return sum(1 for _ in lines)


def growth(folder: Path) -> None:
    def audit(export: Export) -> Run:
        run = measure([PREJOIN, "audit", "--format", "jsonl", *export.flags], 2, folder / "findings")
        require_same("the number of findings", count_lines(folder / "findings"), export.findings)
        return run

    exports = [blog_export(ITEMS // 10), blog_export(ITEMS)]
    contenders = {f"{export.items:,} items": lambda export=export: audit(export) for export in exports}
    report("Audit an export, and one ten times as large", side_by_side(contenders))


def repair(folder: Path) -> None:
    export = blog_export(ITEMS, stale=1, celebrity=CELEBRITY_SHARE)
    plan, partials = folder / "fix.plan", folder / "partials"
    store = ["--rules", export.rules, "--local", folder / "blog.db"]
    steps: dict[str, tuple[list[object], int]] = {
        "audit": (["audit", *export.flags], 2),
        "audit --format jsonl": (["audit", "--format", "jsonl", *export.flags], 2),
        "audit --shard 0/2": (["audit", "--shard", "0/2", "-o", partials, *export.flags], 0),
        "audit --shard 1/2": (["audit", "--shard", "1/2", "-o", partials, *export.flags], 0),
        "merge": (["merge", partials, *export.flags], 2),
        "plan": (["plan", "-o", plan, *export.flags], 0),
        "show": (["show", plan], 0),
        "import --local": (["import", export.folder, "--yes", *store], 0),
        "apply --local": (["apply", plan, "--yes", "--settle", "0s", *store], 0),
        "audit --local, clean": (["audit", *store], 0),
    }
    print(
        f"\n{export.items:,} items, {export.findings:,} stale, {export.celebrity_posts:,} of them copies of one source"
    )
    for name, (arguments, status) in steps.items():
        run = measure([PREJOIN, *arguments, *BUDGET], status)
        print(f"  {name:<21} {run.seconds:8.1f} s  {run.cpu_seconds:8.1f} s CPU  {run.peak_mb:6.0f} MB", flush=True)


if __name__ == "__main__":
    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DATA) as scratch:
        growth(Path(scratch))
        repair(Path(scratch))
