"""Audit a gzip export, beside DuckDB: one typed read_json pass over the needed attributes, then the join."""

import json
import tempfile
from pathlib import Path

from harness import DUCKDB, PREJOIN, Export, blog_export, measure, report, require_same, side_by_side

TEXT = "STRUCT(S VARCHAR)"
NUMBER = "STRUCT(N VARCHAR)"
AUTHOR = f"authorId {TEXT}, authorName {TEXT}"

# For each shape: the attributes beyond the five of post-author, the columns made of them, and the further findings.
SHAPES = {
    "lists": (
        f", comments STRUCT(L STRUCT(M STRUCT({AUTHOR}))[])",
        ", Item.comments.L AS comments",
        """UNION ALL SELECT post, 'comments[' || (position - 1) || '].authorName', comment.M.authorName.S, name
           FROM (SELECT pk AS post, unnest(comments) AS comment, generate_subscripts(comments, 1) AS position FROM posts)
           LEFT JOIN users ON comment.M.authorId.S = id WHERE comment.M.authorName.S IS DISTINCT FROM name""",
    ),
    "aggregates": (
        f", title {TEXT}, lastTitle {TEXT}, likes {NUMBER}, publishedAt {NUMBER}, postCount {NUMBER}, totalLikes {NUMBER}",
        """, Item.title.S AS title, Item.likes.N::BIGINT AS likes, Item.publishedAt.N::BIGINT AS published,
           Item.lastTitle.S AS last_title, Item.postCount.N AS post_count, Item.totalLikes.N AS total_likes""",
        """UNION ALL SELECT pk, copy.path, copy.found, copy.expected FROM (
             SELECT pk, unnest([{path: 'postCount', found: post_count, expected: coalesce(n, 0)::VARCHAR},
                                {path: 'totalLikes', found: total_likes, expected: coalesce(total, 0)::VARCHAR},
                                {path: 'lastTitle', found: last_title, expected: last}]) AS copy
             FROM users LEFT JOIN (SELECT author_id AS author, count(*) AS n, sum(likes) AS total,
                                   arg_max(title, published) AS last FROM posts GROUP BY ALL) ON author = id)
           WHERE copy.found IS DISTINCT FROM copy.expected""",
    ),
}


def peer_query(export: Export, shape: str) -> str:
    attributes, columns, more_findings = SHAPES.get(shape, ("", "", ""))
    return f"""
        SET preserve_insertion_order = false;
        COPY (
          WITH items AS MATERIALIZED (
            SELECT Item.PK.S AS pk, Item.SK.S AS sk, Item.name.S AS user_name,
                   Item.authorId.S AS author_id, Item.authorName.S AS author_name {columns}
            FROM read_json({[str(path) for path in export.data_files]}, format = 'newline_delimited',
                           columns = {{Item: 'STRUCT(PK {TEXT}, SK {TEXT}, name {TEXT}, {AUTHOR} {attributes})'}})),
          users AS (SELECT *, 'U#' || pk[6:] AS id, user_name AS name FROM items
                    WHERE sk = 'PROFILE' AND starts_with(pk, 'USER#')),
          posts AS (FROM items WHERE sk = 'META' AND starts_with(pk, 'POST#'))
          SELECT posts.pk, 'authorName' AS path, posts.author_name AS found, name AS expected
          FROM posts LEFT JOIN users ON posts.author_id = id WHERE posts.author_name IS DISTINCT FROM name
          {more_findings}
        ) TO '/dev/stdout' (FORMAT json, USE_TMP_FILE false)"""


def our_row(finding: dict) -> tuple[str, ...]:
    return finding["key"]["PK"]["S"], finding["path"], *finding["found"].values(), *finding["expected"].values()


def fingerprint(path: Path, ours: bool) -> tuple[int, int]:
    """Of the rows in any order. Holding them would raise the peak memory that later children start with."""
    count = total = 0
    with open(path) as lines:
        for finding in map(json.loads, lines):
            count += 1
            total += hash(our_row(finding) if ours else tuple(finding.values()))
    return count, total


def compare(title: str, items: int, shape: str = "posts", stale: float = 0.01, rounds: int = 3) -> None:
    export = blog_export(items, shape, stale)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
        contenders = {
            "prejoin": lambda: measure([PREJOIN, "audit", "--format", "jsonl", *export.flags], 2, ours),
            "DuckDB": lambda: measure([DUCKDB, "-c", peer_query(export, shape)], 0, theirs),
        }
        runs = side_by_side(contenders, rounds)
        answer = fingerprint(ours, ours=True)
        require_same("the findings", answer, fingerprint(theirs, ours=False))
        require_same("the count that was generated", answer[0], export.findings)
    report(f"{title}: {items:,} items, {export.json_bytes / 1e6:,.0f} MB of JSON, {export.findings:,} findings", runs)


def many_rules() -> None:
    export = blog_export(1_000_000, "orm")
    with tempfile.TemporaryDirectory() as folder:
        found = Path(folder, "found")
        contenders = {
            "SELECT count(*)": lambda: measure([PREJOIN, "sql", "SELECT count(*) FROM blog", *export.flags]),
            "audit": lambda: measure([PREJOIN, "audit", "--format", "jsonl", *export.flags], 2, found),
        }
        runs = side_by_side(contenders)
        require_same("the count that was generated", len(found.read_text().splitlines()), export.findings)
    report(f"An ORM's table under 20 rules: {export.items:,} items, {export.json_bytes / 1e6:,.0f} MB of JSON", runs)


if __name__ == "__main__":
    compare("Audit an export", 1_000_000, rounds=5)
    compare("A small one", 10_000)
    compare("Everything drifted", 1_000_000, stale=1)
    compare("Aggregates", 1_000_000, "aggregates")
    compare("Embedded lists", 300_000, "lists")
    compare("Wide items", 200_000, "wide")
    many_rules()
