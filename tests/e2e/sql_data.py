"""Small tables for the SQL tests, and the means to put any tables in each kind of store."""

import base64
import json
import re
from collections import namedtuple
from decimal import Context, Decimal
from pathlib import Path

from blog_model import blog_rules

Table = namedtuple("Table", "key items indexes types", defaults=({}, {}))
Case = namedtuple("Case", "name query reads rows")

RULES = blog_rules("odd: {key: [id]}")


def user(number, name):
    return {"PK": f"USER#{number}", "SK": "PROFILE", "name": name}


def post(key, author, author_name, **more):
    return {"PK": f"POST#{key}", "SK": "META", "authorId": f"U#{author}", "authorName": author_name, **more}


BLOG = Table(
    ("PK", "SK"),
    [
        *(user(number, name) for number, name in [(1, "Ada"), (2, "Bo"), (3, "Cy"), (4, "Di"), ("04", "Padded")]),
        post("a", 1, "Ada", title="Engines", status="live", likes=5),
        post("b", 1, "Ada", title="Notes", status="draft", likes=1),
        post("c", 2, "Old Bo", title="Stale", status="live", likes=2),
        post("d", 4, "Di", title="Unliked", status="draft"),
        *({"PK": "POST#a", "SK": f"COMMENT#{n}", "authorId": "U#1", "likes": n * n} for n in (1, 2, 3)),
    ],
    {"byAuthor": ("authorId", "SK"), "byStatus": ("status", "likes")},
    {"likes": "N"},
)

ODD = Table(
    ("id",),
    [
        {
            "id": 1,
            "big": 12345678901234567890123456789012345678,
            "price": Decimal("0.1"),
            "wide": Decimal("1e-38"),
            "mixed": "5",
            "name": "lower",
            "Name": "Upper",
            "cased": {"k": 1, "K": 2},
            "address": {"city": "Bern", "zip": None, "geo": {"lat": Decimal("46.9")}},
            "lines": [{"sku": "a", "qty": 2}, {"sku": "b"}],
        },
        {
            "id": 2,
            "big": 9007199254740993,
            "price": Decimal("0.2"),
            "wide": Decimal("1e50"),
            "mixed": 5,
            "Name": "Only upper",
            "address": {"city": "Chur"},
            "lines": [],
        },
        {
            "id": 3,
            "big": 9007199254740992,
            "mixed": True,
            "name": "only lower",
            "tags": {"x", "y"},
            "bytes": b"\x00\xff",
            "empty": "",
            "nil": None,
        },
        {"id": 4, "mixed": {"k": [1, "x"]}, "seats": {f"s{n}": n for n in range(300)}},
        {"id": 5, "last": "here"},
    ],
    types={"id": "N"},
)


def typed(value):
    if value is None:
        return {"NULL": True}
    tags = [(bool, "BOOL", bool), (str, "S", str), (bytes, "B", bytes), (set, "SS", sorted), (int | Decimal, "N", str)]
    for kind, tag, convert in tags:
        if isinstance(value, kind):
            return {tag: convert(value)}
    if isinstance(value, list):
        return {"L": [typed(element) for element in value]}
    return {"M": {name: typed(field) for name, field in value.items()}}


def write_model(path, tables):
    """A NoSQL Workbench model, the one file format that carries keys and indexes."""

    def keys(table, names):
        attributes = [{"AttributeName": name, "AttributeType": table.types.get(name, "S")} for name in names]
        return dict(zip(("PartitionKey", "SortKey"), attributes))

    model = [
        {
            "TableName": name,
            "KeyAttributes": keys(table, table.key),
            "GlobalSecondaryIndexes": [
                {"IndexName": index, "KeyAttributes": keys(table, key), "Projection": {"ProjectionType": "ALL"}}
                for index, key in table.indexes.items()
            ],
            "TableData": [typed(item)["M"] for item in table.items],
        }
        for name, table in tables.items()
    ]
    path.write_text(
        json.dumps({"ModelName": "test", "DataModel": model}, default=lambda b: base64.b64encode(b).decode())
    )
    return path


def store_flags(store, tables, prejoin, server):
    """Puts the tables in `files`, `local` or `dynalite`, and returns the flags that lead there."""
    if store == "dynalite":
        flags = ["--endpoint-url", server().url, "--max-rcu", "unlimited"]
        for alias, table in tables.items():
            items = [typed(item)["M"] for item in table.items]
            flags += ["--table", f"{alias}={server().create_table(table.key, table.indexes, table.types, items)}"]
        return flags
    model = write_model(prejoin.folder / "model.json", tables)
    if store == "files":
        return ["--from", model]
    prejoin("import", model, "--local", prejoin.folder / "store.db")
    return ["--local", prejoin.folder / "store.db"]


def exact_rows(text):
    number = Context(prec=200).create_decimal
    return [json.loads(line, parse_float=number) for line in text.split("\n") if line]


def read_cases(name):
    cases = []
    for block in (Path(__file__).parent / "sql" / name).read_text().split("\n\n")[1:]:
        head, _, rows = block.partition("\n----")
        reads = re.search(r"^-- reads: (.*)", head, re.MULTILINE)
        query = "\n".join(line for line in head.split("\n") if not line.startswith("-- "))
        cases.append(Case(head.split("\n")[0][3:], query.strip(), reads and reads[1].split(", "), exact_rows(rows)))
    return cases


def in_comparable_order(rows, query):
    ordered = "ORDER BY" in query.rpartition(")")[2]
    return rows if ordered else sorted(rows, key=repr)
