"""`expr` offline as a whole process, and `advise` on a large export."""

import json
import tempfile
from pathlib import Path

from harness import PREJOIN, blog_export, measure, report, require_same, side_by_side

UPDATE = "UPDATE blog SET authorName = 'Mara V.' WHERE PK = 'POST#9f3' AND SK = 'META' AND authorName = 'Mara Vance'"


def expr() -> None:
    transaction = ";".join(UPDATE.replace("9f3", str(n)) for n in range(100))
    offline = [PREJOIN, "expr", "--key", "PK,SK"]
    runs = side_by_side(
        {
            "one update": lambda: measure([*offline, UPDATE]),
            "100 updates, as Java": lambda: measure([*offline, "--lang", "java", transaction]),
            "prejoin --version": lambda: measure([PREJOIN, "--version"]),
        },
        rounds=21,
    )
    report("expr, offline", runs, ratios=False)


def advise() -> None:
    export = blog_export(1_000_000)
    command = [PREJOIN, "advise", *export.flags, "--format", "json"]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "advice.json"
        runs = side_by_side(
            {
                "advise": lambda: measure(command, output=output),
                "advise --memory 8MB": lambda: measure([*command, "--memory", "8MB"]),
            }
        )
        largest = json.loads(output.read_text())["relationships"][0]["fan_out"]["largest"]
    require_same("the largest fan-out", largest, export.celebrity_posts)
    report(f"advise, {export.items:,} items in a gzip export", runs, ratios=False)


expr()
advise()
