"""Discovery on a million-item export, with no hints. The goal is under 10 seconds and 1 GB."""

import json
import tempfile
from pathlib import Path

from harness import PREJOIN, blog_export, measure, report, require_same


def main() -> None:
    export = blog_export(1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "found.json"
        run = measure([PREJOIN, "discover", "--from", export.folder, "--format", "json"], output=output)
        found = json.loads(output.read_text())
    copies = {copy["path"]: copy["value"] for rule in found["rules"] for copy in rule["copies"]}
    require_same("the source of authorName", copies.get("authorName"), "name")
    report(f"Discover from {found['items_read']:,} items of a gzip export", {"prejoin": run}, ratios=False)


if __name__ == "__main__":
    main()
