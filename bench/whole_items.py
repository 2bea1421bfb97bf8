"""Markers and mirrors beside DuckDB's anti-join, a cascade beside an SDK script, and a cascade of a million in 512 MB."""

import json
import tempfile
from pathlib import Path

from harness import DATA, DUCKDB, PREJOIN, Export, blog_export, measure, report, require_same, side_by_side
from live import CELEBRITY_SHARE, ITEMS, PEER, peer, plan_and_apply, race
from replay import replay

ERASE = "DELETE FROM user WHERE userId = '0'"


def anti_join(export: Export) -> str:
    return f"""
        SET preserve_insertion_order = false;
        COPY (
          WITH items AS MATERIALIZED (
            SELECT Item.PK.S AS pk, Item.SK.S AS sk, Item.email.S AS email
            FROM read_json({[str(path) for path in export.data_files]}, format = 'newline_delimited',
                           columns = {{Item: 'STRUCT(PK STRUCT(S VARCHAR), SK STRUCT(S VARCHAR), email STRUCT(S VARCHAR))'}})),
          wanted AS MATERIALIZED (
            SELECT 'EMAIL#' || email AS pk, 'EMAIL' AS sk FROM items WHERE sk = 'PROFILE'
            UNION ALL SELECT 'USER#' || sk[9:], 'FOLLOWER#' || pk[6:] FROM items WHERE starts_with(sk, 'FOLLOWS#')),
          present AS MATERIALIZED (SELECT pk, sk FROM items WHERE sk = 'EMAIL' OR starts_with(sk, 'FOLLOWER#'))
          SELECT 'missing_item' AS kind, * FROM wanted ANTI JOIN present USING (pk, sk)
          UNION ALL SELECT 'orphan', * FROM present ANTI JOIN wanted USING (pk, sk)
        ) TO '/dev/stdout' (FORMAT json, USE_TMP_FILE false)"""


def audit_pairs(folder: Path) -> None:
    export = blog_export(1_000_000, "pairs")
    ours, theirs = folder / "ours", folder / "theirs"
    contenders = {
        "prejoin": lambda: measure([PREJOIN, "audit", "--format", "jsonl", *export.flags], 2, ours),
        "DuckDB": lambda: measure([DUCKDB, "-c", anti_join(export)], 0, theirs),
    }
    runs = side_by_side(contenders, rounds=15)
    found = {
        (f["kind"], f["key"]["PK"]["S"], f["key"]["SK"]["S"]) for f in map(json.loads, ours.read_text().splitlines())
    }
    require_same("the findings", found, {tuple(json.loads(line).values()) for line in theirs.read_text().splitlines()})
    require_same("the count that was generated", len(found), export.findings)
    report(f"Audit markers and mirrors: {export.items:,} items, {export.findings:,} findings", runs)


def cascading_rules(export: Export, folder: Path) -> Path:
    rules = folder / "cascade.yaml"
    rules.write_text(export.rules.read_text() + "    orphans: delete\n")
    return rules


def cascade(folder: Path) -> None:
    blog = blog_export(ITEMS, celebrity=CELEBRITY_SHARE)
    with replay(blog) as server:
        contenders = {
            "prejoin": lambda: plan_and_apply(server, cascading_rules(blog, folder), ERASE),
            PEER: lambda: peer(server, "erase", "0", output=folder / "backup"),
        }
        asked = race(f"Plan and apply a cascade to {blog.celebrity_posts:,} posts", server, contenders, rounds=3)
    require_same("the items deleted", asked["prejoin"]["changes"], asked[PEER]["changes"])
    require_same("the number of writes", asked["prejoin"]["DeleteItem"], blog.celebrity_posts + 1)


def indexed_table(folder: Path) -> Path:
    index = {"IndexName": "byAuthor", "KeySchema": [{"AttributeName": "authorId", "KeyType": "HASH"}]}
    table = {
        "TableName": "blog",
        "KeySchema": [{"AttributeName": "PK", "KeyType": "HASH"}, {"AttributeName": "SK", "KeyType": "RANGE"}],
        "AttributeDefinitions": [{"AttributeName": name, "AttributeType": "S"} for name in ("PK", "SK", "authorId")],
        "GlobalSecondaryIndexes": [index | {"Projection": {"ProjectionType": "KEYS_ONLY"}}],
    }
    (folder / "table.json").write_text(json.dumps(table))
    return folder / "table.json"


def large_cascade(folder: Path) -> None:
    blog = blog_export(1_120_000, stale=0, celebrity=0.95)
    flags = ["--rules", cascading_rules(blog, folder), "--local", folder / "blog.db", "--memory", "512MB"]
    plan, result = folder / "erase.plan", folder / "result"
    measure([PREJOIN, "import", blog.folder, "--yes", "--schema", indexed_table(folder), *flags])
    print(f"\nA cascade to {blog.celebrity_posts:,} posts on a local store, with --memory 512MB")
    for command in (["plan", "-o", plan, ERASE], ["apply", plan, "--yes"], ["undo", plan, "--yes"]):
        run = measure([PREJOIN, *command, "--format", "json", *flags], output=result)
        print(
            f"  {command[0]:<6} {run.seconds:8.1f} s  {run.cpu_seconds:8.1f} s CPU  {run.peak_mb:6.0f} MB", flush=True
        )
        if command[0] != "plan":
            require_same("the number of writes", json.loads(result.read_text())["writes"], blog.celebrity_posts + 1)
    measure([PREJOIN, "audit", *flags])


if __name__ == "__main__":
    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DATA) as scratch:
        for job in (audit_pairs, cascade, large_cascade):
            job(Path(scratch))
