"""The rows of a query are the same from every store, by any route, and the same as SQLite's."""

import json
import random
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from harness import Prejoin
from music_store import draw_tables, in_sqlite
from sql_data import BLOG, ODD, RULES, Table, exact_rows, in_comparable_order, read_cases, store_flags

MODES = ([], ["--no-pushdown"])


class Data:
    def __init__(self, request, folder, tables, rules=None):
        self.live = request.param != "files"
        self.prejoin = Prejoin(folder)
        self.flags = store_flags(request.param, tables, self.prejoin, lambda: request.getfixturevalue("dynalite"))
        if rules:
            self.prejoin.write("prejoin.yaml", rules)

    def rows(self, query, *more):
        return exact_rows(self.prejoin("sql", query, "--format", "jsonl", *self.flags, *more).stdout)


@pytest.fixture(scope="module", params=["files", "local", "dynalite"])
def small(request, tmp_path_factory):
    return Data(request, tmp_path_factory.mktemp("small"), {"blog": BLOG, "odd": ODD}, RULES)


@pytest.mark.parametrize("case", read_cases("cases.sql"), ids=lambda case: case.name)
def test_case(small, case):
    for mode in MODES:
        rows = small.rows(case.query, *mode)
        assert in_comparable_order(rows, case.query) == in_comparable_order(case.rows, case.query), mode
    if case.reads and small.live:
        assert [step["route"] for step in small.rows(f"EXPLAIN ANALYZE {case.query}")] == case.reads


CASED_RULES = """
entities:
  task: {table: app, match: {pk: "task#${lower(taskId)}"}}
  note: {table: app, match: {pk: "note#${noteId}"}}
  bin: {table: app, match: {pk: "bin#${upper(binId)}"}}
rules: {}
"""
CASED_ITEMS = [
    {"pk": "task#ab-1", "taskId": "AB-1", "title": "first"},
    {"pk": "task#cd-2", "taskId": "cd-2", "title": "second"},
    {"pk": "note#1", "about": "AB-1"},
    {"pk": "bin#12", "binId": 12, "title": "third"},
]


@pytest.fixture(scope="module", params=["local", "dynalite"])
def cased(request, tmp_path_factory):
    return Data(request, tmp_path_factory.mktemp("cased"), {"app": Table(("pk",), CASED_ITEMS)}, CASED_RULES)


@pytest.mark.parametrize(
    ("source", "titles", "routes"),
    [
        ("task WHERE taskId = 'AB-1'", ["first"], ["GetItem"]),
        ("task WHERE taskId = 'ab-1'", [], ["GetItem"]),
        ("task WHERE taskId IN ('AB-1', 'cd-2', 'none')", ["first", "second"], ["GetItem"]),
        ("note n JOIN task t ON t.taskId = n.about WHERE n.noteId = '1'", ["first"], ["GetItem", "GetItem"]),
        ("bin WHERE binId = '12'", ["third"], ["GetItem"]),
        ("bin WHERE binId = 12", ["third"], ["Scan"]),
        ("bin WHERE binId = '012'", ["third"], ["Scan"]),
        ("bin WHERE binId = ' 1.2e1'", ["third"], ["Scan"]),
    ],
)
def test_a_key_made_by_changing_case_is_looked_up(cased, source, titles, routes):
    query = f"SELECT title FROM {source} ORDER BY title"
    assert cased.rows(query) == [{"title": title} for title in titles]
    assert cased.rows(query, "--no-pushdown") == cased.rows(query)
    assert [step["route"] for step in cased.rows(f"EXPLAIN ANALYZE {query}")] == routes


CHINOOK_INDEXES = {
    "Album": {"byArtist": ("ArtistId",)},
    "Track": {"byAlbum": ("AlbumId", "TrackId")},
    "Invoice": {"byCustomer": ("CustomerId",)},
    "InvoiceLine": {"byInvoice": ("InvoiceId",)},
}


@pytest.fixture(scope="module", params=["files", "dynalite"])
def music(request, tmp_path_factory):
    """The drawn store, and the same rows in SQLite."""
    rows = draw_tables(seed=1)
    tables = {}
    for name, items in rows.items():
        key = ("PlaylistId", "TrackId") if name == "PlaylistTrack" else (f"{name}Id",)
        tables[name] = Table(key, items, CHINOOK_INDEXES.get(name, {}), dict.fromkeys(items[0], "N"))
    with closing(in_sqlite(rows)) as oracle:
        yield Data(request, tmp_path_factory.mktemp("music"), tables), oracle


def plain(value):
    """SQLite has only doubles, so the queries round what they add up."""
    return float(value) if isinstance(value, int | Decimal) else value


def json_answers(result):
    """Of a script of several queries."""
    return [json.loads(f"{text}]") for text in result.stdout.split("]\n")[:-1]]


def require_rows_of_sqlite(oracle, case, rows):
    expected = [[plain(value) for value in row] for row in oracle.execute(case.query)]
    assert expected or case.name == "a key that no item has"
    found = [[plain(value) for value in row.values()] for row in rows]
    assert in_comparable_order(found, case.query) == in_comparable_order(expected, case.query)


@pytest.mark.parametrize("case", read_cases("chinook.sql"), ids=lambda case: case.name)
def test_a_drawn_store_agrees_with_sqlite(music, case):
    data, oracle = music
    for mode in MODES:
        require_rows_of_sqlite(oracle, case, data.rows(case.query, *mode))


def test_chinook_itself_agrees_with_sqlite(prejoin, samples):
    cases = read_cases("chinook.sql")
    script = "\n".join(case.query for case in cases)
    result = prejoin("sql", "--format", "json", "--from", samples / "chinook/ChinookData.json", input=script)
    with closing(sqlite3.connect(f"file:{samples}/chinook/Chinook_Sqlite.sqlite?immutable=1", uri=True)) as oracle:
        for case, rows in zip(cases, json_answers(result), strict=True):
            require_rows_of_sqlite(oracle, case, rows)


def random_table(rng):
    items = [{"p": p, "s": s} for p in range(5) for s in range(4) if rng.random() < 0.6]
    for item in items:
        item.update({name: rng.randrange(5) for name in "gx" if rng.random() < 0.7})
    return Table(("p", "s"), items, {"byG": ("g", "s")}, dict.fromkeys("psg", "N"))


def random_condition(rng, aliases):
    def column():
        return f"{rng.choice(aliases)}.{rng.choice('pppsggx')}"

    def number():
        return rng.randrange(5)

    return rng.choice(
        [
            lambda: f"{column()} = {number()}",
            lambda: f"{column()} = {number()}",
            lambda: f"{aliases[-1]}.{rng.choice('pg')} = {column()}",
            lambda: f"{aliases[-1]}.{rng.choice('pg')} = {column()}",
            lambda: f"{column()} = coalesce({column()}, {number()})",
            lambda: f"{column()} {rng.choice(['<', '>=', '<>'])} {number()}",
            lambda: f"{column()} IN ({number()}, {number()})",
            lambda: f"{column()} IS {rng.choice(['', 'NOT '])}NULL",
            lambda: f"({column()} = {number()} OR {column()} = {number()})",
        ]
    )()


def random_query(rng):
    def conditions(aliases):
        return " AND ".join(random_condition(rng, aliases) for _ in range(rng.randint(1, 2)))

    def table():
        name = rng.choice(["one", "two", "three"])
        return rng.choice([name, name, name, f"(SELECT * FROM {name})", f"(SELECT p, s, g, x FROM {name})"])

    aliases = ["a"]
    joined = f"{table()} a"
    for alias in "bc"[: rng.randint(0, 2)]:
        aliases.append(alias)
        kind = rng.choice(["", "", "LEFT", "LEFT", "RIGHT", "FULL"])
        on = f"{alias}.{rng.choice('pg')} = {rng.choice(aliases[:-1])}.{rng.choice('psgx')}"
        joined += f" {kind} JOIN {table()} {alias} ON {on}" + rng.choice(["", f" AND {conditions(aliases)}"])
    where = conditions(aliases)
    if rng.random() < 0.3:
        where += (
            f" AND {rng.choice(['', 'NOT '])}EXISTS (SELECT 1 FROM {table()} d WHERE {conditions([*aliases, 'd'])})"
        )
    if rng.random() < 0.2:
        where += f" AND a.p IN (SELECT e.x FROM {table()} e WHERE {conditions(['e'])})"
    columns = ", ".join(f"{alias}.{name} AS {alias}_{name}" for alias in aliases for name in "psx")
    return f"SELECT {columns} FROM {joined} WHERE {where}"


def test_random_joins_agree_with_sqlite(prejoin):
    rng = random.Random(6)
    tables = {name: random_table(rng) for name in ("one", "two", "three")}
    oracle = sqlite3.connect(":memory:")
    for name, table in tables.items():
        oracle.execute(f"CREATE TABLE {name} (p, s, g, x)")
        oracle.executemany(
            f"INSERT INTO {name} VALUES (?, ?, ?, ?)", [[*map(item.get, "psgx")] for item in table.items]
        )
    queries = [random_query(rng) for _ in range(200)]
    flags = store_flags("local", tables, prejoin, None)
    result = prejoin("sql", "--format", "json", *flags, input=";\n".join(queries))
    answers = json_answers(result)
    for query, rows in zip(queries, answers, strict=True):
        assert sorted((tuple(row.values()) for row in rows), key=repr) == sorted(oracle.execute(query), key=repr), query
    oracle.close()
    assert sum(map(bool, answers)) > 60
    assert sum("Scan" not in line for line in result.stderr.splitlines()) > 20
