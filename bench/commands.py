"""Each command that has no benchmark of its own, as a whole process, on a small and a large blog with 10% stale."""

import tempfile
from pathlib import Path

from harness import DATA, PREJOIN, Run, blog_export, measure

SIZES = (10_000, 1_000_000)
RENAME = "UPDATE user SET name = 'Mara V.' WHERE userId = '0'"


def time_commands(items: int, folder: Path) -> dict[str, Run]:
    blog = blog_export(items, stale=0.1)
    store = ["--rules", blog.rules, "--local", folder / "blog.db"]
    fix, rename = folder / "fix.plan", folder / "rename.plan"
    steps: dict[str, tuple[list[object], int]] = {
        "--help": (["--help"], 0),
        "check": (["check", *blog.flags], 0),
        "cost": (["cost", "--reads", "500/s", "--size", "2KB"], 0),
        "import --local": (["import", blog.folder, "--yes", *store], 0),
        "export, to gzip": (["export", "blog", "-o", folder / "blog.json.gz", *store], 0),
        "export, to CSV": (["export", "blog", "-o", folder / "blog.csv", *store], 0),
        "audit --local": (["audit", *store], 2),
        "audit --sample 1000": (["audit", "--sample", "1000", *store], 2),
        "plan, from the export": (["plan", "-o", folder / "files.plan", *blog.flags], 0),
        "plan --local": (["plan", "-o", fix, *store], 0),
        "plan a rename --local": (["plan", "-o", rename, RENAME, *store], 0),
        "show": (["show", fix], 0),
        "show --format jsonl": (["show", fix, "--format", "jsonl"], 0),
        "cost PLAN": (["cost", fix], 0),
        "reject, one change": (["reject", fix, "--id", "1"], 0),
        "reject, a rule": (["reject", folder / "files.plan", "--rule", "post-author"], 0),
        "apply --local": (["apply", fix, "--yes", *store], 0),
        "undo --local": (["undo", fix, "--yes", *store], 0),
        "demo": (["demo"], 0),
    }
    return {name: measure([PREJOIN, *arguments], status) for name, (arguments, status) in steps.items()}


if __name__ == "__main__":
    DATA.mkdir(parents=True, exist_ok=True)
    columns = []
    for size in SIZES:
        with tempfile.TemporaryDirectory(dir=DATA) as scratch:
            columns.append(time_commands(size, Path(scratch)))
    print(f"\n{'Items':<25}" + "".join(f"{size:>22,}" for size in SIZES))
    for name in columns[0]:
        print(
            f"  {name:<23}" + "".join(f"{runs[name].seconds:11.3f} s {runs[name].peak_mb:5.0f} MB" for runs in columns)
        )
