"""import and export, on the local store and on dynalite."""

import csv
import gzip
import io
import json
import uuid

import pytest

ALL_TYPES = {
    "id": {"S": "007"},
    "text": {"S": 'two\nlines, "quoted"; 日本語'},
    "formula": {"S": "=1+1"},
    "digits": {"S": "12"},
    "n": {"N": "-12345678901234567890.123456789012345678"},
    "b": {"B": "AP8="},
    "on": {"BOOL": False},
    "nothing": {"NULL": True},
    "l": {"L": [{"S": ""}, {"N": "1"}, {"BS": ["AQID"]}]},
    "m": {"M": {"S": {"S": "x"}, "deep": {"M": {}}}},
    "ss": {"SS": ["dark red", "x,y"]},
    "ns": {"NS": ["1.5", "9007199254740993"]},
    "bs": {"BS": ["AP8=", "AQID"]},
}
ITEMS = [ALL_TYPES, {"id": {"S": "b"}, "n": {"S": "text here"}}]


@pytest.fixture(params=["local", "dynalite"])
def store(request, prejoin):
    """The flags that choose it."""
    if request.param == "local":
        return ["--local", "store.db"]
    prejoin.use(request.getfixturevalue("dynalite"))
    return []


@pytest.fixture
def table():
    return f"t-{uuid.uuid4().hex[:12]}"


def write_lines(prejoin, name, items):
    return prejoin.write(name, "".join(json.dumps(item) + "\n" for item in items))


def exported(prejoin, table, *flags):
    return sorted((line["Item"] for line in prejoin("export", table, *flags).lines()), key=lambda item: str(item["id"]))


@pytest.mark.parametrize("form", ["dynamodb", "typed-csv"])
def test_export_then_import_returns_all_ten_types(prejoin, store, table, form):
    write_lines(prejoin, "in.jsonl", ITEMS)
    prejoin("import", f"{table}=in.jsonl", "--key", "id", *store)
    prejoin("export", table, "--format", form, "-o", "out.gz", *store)
    assert b"007" in gzip.decompress((prejoin.folder / "out.gz").read_bytes())
    prejoin("import", f"{table}-copy=out.gz", "--key", "id", *store)
    assert exported(prejoin, f"{table}-copy", *store) == ITEMS


def test_plain_json_and_csv(prejoin):
    write_lines(prejoin, "t.jsonl", ITEMS)
    as_array = prejoin("export", "t", "--from", "t.jsonl", "--format", "json").json()
    assert as_array == prejoin("export", "t", "--from", "t.jsonl", "--format", "jsonl").lines()
    assert as_array[0]["ns"] == [1.5, 9007199254740993]
    rows = list(csv.DictReader(io.StringIO(prejoin("export", "t", "--from", "t.jsonl", "--format", "csv").stdout)))
    assert (rows[0]["formula"], rows[0]["n"], rows[1]["formula"]) == ("'=1+1", ALL_TYPES["n"]["N"], "")
    assert rows[0]["text"] == ALL_TYPES["text"]["S"]


def test_import_overwrites_only_when_asked(prejoin, store, table):
    write_lines(prejoin, f"{table}.jsonl", [{"id": 1, "v": "old"}, {"id": 2}])
    prejoin("import", f"{table}.jsonl", "--key", "id", *store)
    write_lines(prejoin, f"{table}.jsonl", [{"id": 1, "v": "new"}, {"id": 2}, {"id": 3}])
    (report,) = prejoin("import", f"{table}.jsonl", "--format", "json", *store, exit=2).json()["tables"]
    assert (report["written"], report["identical"], report["kept"]) == (1, 1, 1)
    assert exported(prejoin, table, *store)[0]["v"] == {"S": "old"}
    prejoin("import", f"{table}.jsonl", "--overwrite", *store)
    assert exported(prejoin, table, *store)[0]["v"] == {"S": "new"}


@pytest.mark.parametrize(
    ("last", "message"),
    [({"other": 1}, "is missing"), ({"id": "x"}, "must be N"), ({"id": 1, "v": 2}, "two items with the key id=1")],
)
def test_one_bad_item_stops_an_import_before_it_starts(prejoin, last, message):
    write_lines(prejoin, "things.jsonl", [{"id": 1}, last])
    assert message in prejoin("import", "things.jsonl", "--key", "id", "--local", "s.db", exit=1).stderr
    assert "things" in prejoin("export", "things", "--local", "s.db", exit=1).stderr


def test_a_description_gives_the_table_its_indexes_and_csv_its_key_types(prejoin, dynalite, table):
    prejoin.use(dynalite)
    model = dynalite.create_table(key=["id"], indexes={"byRank": ["rank"]}, types={"rank": "N"})
    prejoin.write("schema.json", json.dumps(dynalite.client.describe_table(TableName=model), default=str))
    prejoin.write("rows.csv", "\ufeffid,rank\n12,007\n")
    prejoin("import", f"{table}=rows.csv", "--schema", "schema.json")
    assert dynalite.client.scan(TableName=table, IndexName="byRank")["Items"] == [
        {"id": {"S": "12"}, "rank": {"N": "7"}}
    ]


def test_the_rules_give_the_table_its_key_and_index(prejoin, dynalite, table):
    prejoin.use(dynalite)
    prejoin.write(
        "prejoin.yaml",
        f"tables: {{staff: {{key: [id], name: {table}}}}}\nentities: {{person: {{table: staff}}}}\n"
        "rules: {boss: {holder: person, source: person, join: {bossId: id}, copy: {bossName: name}, via: byBoss}}\n",
    )
    write_lines(prejoin, "any.jsonl", [{"id": 1, "name": "A"}, {"id": 2, "bossId": 1, "bossName": "A"}])
    prejoin("import", "any.jsonl")
    assert dynalite.client.scan(TableName=table, IndexName="byBoss")["Count"] == 1
