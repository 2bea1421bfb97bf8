"""SQL: a join with GROUP BY beside hand-written DuckDB, a key look-up as a whole process, and a large table in 512 MB.

The last takes ten million items, and runs only with PREJOIN_BENCH_SCALE=1.
"""

import os
import tempfile
from pathlib import Path

from harness import DUCKDB, PREJOIN, Export, Run, blog_export, measure, report, require_same, side_by_side
from replay import replay

ITEMS = 1_000_000
TOTALS = """
SELECT u.name, count(*) AS posts, sum(p.likes) AS likes, count(*) FILTER (p.authorName <> u.name) AS stale
FROM post p JOIN "user" u ON p.authorId = 'U#' || u.userId
GROUP BY u.name ORDER BY likes DESC, u.name
"""


def by_hand(blog: Export) -> str:
    """One typed pass over only the attributes that the query needs."""
    files = [str(path) for path in blog.data_files]
    texts = ", ".join(f"{name} STRUCT(S VARCHAR)" for name in ("PK", "SK", "name", "authorId", "authorName"))
    return f"""
    WITH items AS MATERIALIZED (
      SELECT Item.PK.S AS PK, Item.SK.S AS SK, Item.name.S AS name, Item.authorId.S AS authorId,
             Item.authorName.S AS authorName, Item.likes.N AS likes
      FROM read_json({files}, format = 'newline_delimited',
                     columns = {{Item: 'STRUCT({texts}, likes STRUCT(N BIGINT))'}})),
    post AS (FROM items WHERE SK = 'META' AND starts_with(PK, 'POST#')),
    "user" AS (SELECT PK[6:] AS userId, name FROM items WHERE SK = 'PROFILE' AND starts_with(PK, 'USER#'))
    {TOTALS}"""


def prejoin(query: str, *flags: object, output: Path | None = None) -> Run:
    return measure([PREJOIN, "sql", query, "--format", "csv", *flags], output=output)


def join(shape: str, items: int, folder: Path) -> None:
    blog = blog_export(items, shape)
    ours, theirs = folder / "ours", folder / "theirs"
    contenders = {
        "prejoin": lambda: prejoin(TOTALS, *blog.flags, output=ours),
        "DuckDB read_json": lambda: measure([DUCKDB, "-csv", "-c", by_hand(blog)], output=theirs),
    }
    report(f"A join with GROUP BY over an export of {items:,} items ({shape})", side_by_side(contenders))
    require_same("the totals", ours.read_text().splitlines(), theirs.read_text().splitlines())


def look_up(folder: Path) -> None:
    blog = blog_export(100_000)
    with replay(blog) as server:
        flags = ["--rules", blog.rules, "--endpoint-url", server.url]
        queries = {
            "one item": "SELECT * FROM blog WHERE PK = 'USER#7' AND SK = 'PROFILE'",
            "a user and their posts": "FROM user u JOIN post p ON p.authorId = 'U#' || u.userId WHERE u.userId = '7'",
        }

        def run(query: str) -> Run:
            result = prejoin(query, *flags, output=folder / "rows")
            require_same("the look-up", "USER#7," in (folder / "rows").read_text(), True)
            return result

        runs = side_by_side({name: lambda query=query: run(query) for name, query in queries.items()}, rounds=15)  # type: ignore[misc]
        report("Look-ups as a whole process, on a loopback server with 5 ms of delay", runs, ratios=False)
        require_same("the number of scans", server.restore().get("Scan", 0), 0)


def scale() -> None:
    for title, query in {"The join": TOTALS, "Every post, sorted": "FROM post ORDER BY likes, PK"}.items():
        runs = {
            f"{items:,} items": prejoin(query, *blog_export(items).flags, "--memory", "512MB")
            for items in (ITEMS, 10 * ITEMS)
        }
        report(f"{title}, with --memory 512MB", runs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        join("posts", ITEMS, Path(name))
        join("wide", ITEMS // 5, Path(name))
        look_up(Path(name))
    if os.environ.get("PREJOIN_BENCH_SCALE"):
        scale()
