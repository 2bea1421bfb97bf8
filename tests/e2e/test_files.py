"""Every format that --from reads, as it is written and as people save it again."""

import base64
import gzip
import hashlib
import json

import boto3
import pytest

ITEMS = [
    {"id": {"S": "a"}, "n": {"N": "9007199254740993"}, "on": {"BOOL": False}, "tags": {"L": [{"S": 'é,"x"'}]}},
    {"id": {"S": "b"}, "n": {"N": "-1.5"}, "on": {"BOOL": True}, "tags": {"L": []}},
]
PLAIN = [
    {"id": "a", "n": 9007199254740993, "on": False, "tags": ['é,"x"']},
    {"id": "b", "n": -1.5, "on": True, "tags": []},
]
KEY = {"PartitionKey": {"AttributeName": "id", "AttributeType": "S"}}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def by_text(items):
    return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))


def read(prejoin, *paths, table="t", **options):
    result = prejoin("export", table, *(part for path in paths for part in ("--from", path)), **options)
    return result.stderr if options.get("exit") else by_text(line["Item"] for line in result.lines())


FORMATS = {
    "export lines": lines({"Item": item} for item in ITEMS),
    "typed lines": lines(ITEMS),
    "plain lines": lines(PLAIN),
    "indented values": "\n".join(json.dumps(item, indent=2) for item in ITEMS),
    "typed array": json.dumps(ITEMS, indent=2),
    "plain array": json.dumps(PLAIN),
    "object of arrays": json.dumps({"other": [{"x": 1}], "t": PLAIN}, indent=1),
    "batch write": json.dumps({"t": [{"PutRequest": {"Item": item}} for item in ITEMS]}),
    "batch request": json.dumps({"RequestItems": {"t": [{"PutRequest": {"Item": item}} for item in ITEMS]}}),
    "scan": json.dumps({"Count": 2, "Items": ITEMS, "ScannedCount": 2, "ConsumedCapacity": None}, indent=4),
    "scan pages": lines([{"Items": ITEMS[:1], "LastEvaluatedKey": {"id": {"S": "a"}}}, {"Items": ITEMS[1:]}]),
    "model with facets and no version": json.dumps(
        {
            "ModelName": "m",
            "DataModel": [
                {"TableData": ITEMS[:1], "TableFacets": [{"TableData": ITEMS}], "TableName": "t", "KeyAttributes": KEY}
            ],
        }
    ),
    "csv": 'id,n,on,tags\na,9007199254740993,FALSE,"[""é,\\""x\\""""]"\nb,-1.50,true,[]\n',
    "console csv": '"id","n","on","tags"\n"a","9007199254740993","false","[{""S"":""é,\\""x\\""""}]"\n'
    '"b","-1.5","true","[]"\n',
    "typed csv": 'id (S);n (N);on (BOOL);tags (L)\na;9007199254740993;false;"[{""S"":""é,\\""x\\""""}]"\n'
    "b;-1.5;true;[]\n",
}
SAVED = {
    "as written": str.encode,
    "windows": lambda text: ("\ufeff\n" + text + "\n\n").replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "joined gzip": lambda text: gzip.compress(text.encode()[:20]) + gzip.compress(text.encode()[20:]),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_items(prejoin, name):
    for how, save in SAVED.items():
        prejoin.write("t.data", save(FORMATS[name]))
        assert read(prejoin, "t.data") == ITEMS, how
    assert read(prejoin, "t=-", input=FORMATS[name]) == ITEMS


@pytest.mark.parametrize("name", FORMATS)
def test_a_truncated_file_is_an_error(prejoin, name):
    text = FORMATS[name].encode()
    prejoin.write("t.data", text[:-12])
    assert "t.data" in read(prejoin, "t.data", exit=1)
    prejoin.write("t.data", gzip.compress(text)[:-3])
    assert "truncated" in read(prejoin, "t.data", exit=1)


@pytest.mark.parametrize("form", ["lines", "array", "csv"])
def test_records_that_straddle_chunks(prejoin, form):
    rows = [{"id": number, "text": 'x"\n]' * (60_000 if number == 77 else number % 40 + 1)} for number in range(9000)]
    quoted = "".join('{},"{}"\n'.format(row["id"], row["text"].replace('"', '""')) for row in rows)
    prejoin.write("t.data", {"lines": lines(rows), "array": json.dumps(rows), "csv": "id,text\n" + quoted}[form])
    found = prejoin("export", "t", "--from", "t.data", "--format", "jsonl").lines()
    assert sorted(found, key=lambda row: row["id"]) == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id":{"S":"a"}}\n\n{"id":{"S":"b"},"m":{"M":{"n":{"N":"x"}}}}\n', "line 3, item 2: m.n"),
        ('{"id":1}\n{"id":{"N":"2"}}\n', "first in the file is plain JSON"),
        ('[{"id":1},]', "trailing commas"),
        ('{"Items":[],"NextToken":"abc"}', "only part of the table"),
        ('{"Count":2,"ScannedCount":2}', "no Items"),
        ('{"Keys":{"id":{"S":"a"}},"Metadata":{"WriteTimestampMicros":{"N":"1"}}}\n', "incremental export"),
        ("$ion_1_0 {Item:{id:1.}}", "DYNAMODB_JSON"),
        ("", "is empty"),
        pytest.param('{"a":' + "[" * 1_000_000, "80 levels", id="deep"),
        pytest.param('{"id":1}\n{"a":"' + "x" * (17 << 20) + '"}\n', "line 2: This line or value is longer", id="long"),
        ("id,name\n1,a,b\n2,c\n3,d\n", "line 2: Cell 3 has no heading"),
        ("id,id\n1,2\n", "Two columns"),
        ("id;price\n1;1,5\n2;3\n", '"price (N)" to read this as 1.5'),
        ('id,price\n1,"1,5"\n', "holds 1,5, which could be a number or text"),
        ('id,price (N)\n1,"1,250"\n2,3\n', "holds 1,250, which could be a decimal, a number in thousands"),
        ("id;price\n1;1.250\n2;3\n", "holds 1.250, which could be a decimal, a number in thousands"),
        ("id;price\n1;1,5\n2;2.5\n", "holds 1,5"),
        ("id,n (N)\n1,x\n", "column n"),
        (b"id,name\n1,Jos\xe9\n", "line 2: The text is not UTF-8"),
    ],
)
def test_bad_input_names_its_cause(prejoin, text, message):
    prejoin.write("t.data", text)
    assert message in read(prejoin, "t.data", exit=1)


def test_csv_types(prejoin):
    prejoin.write("t.csv", 'Report of May\n\nid,zip,c (SS),d\n1,70174,dark red,"{""x"",""y""}"\n,,,\n2,00530,,null\n')
    assert read(prejoin, "t.csv") == [
        {"id": {"N": "1"}, "zip": {"S": "70174"}, "c": {"SS": ["dark red"]}, "d": {"SS": ["x", "y"]}},
        {"id": {"N": "2"}, "zip": {"S": "00530"}, "d": {"NULL": True}},
    ]


def test_csv_as_people_type_it(prejoin):
    prejoin.write("t.csv", "id, size, price\n1e3, 1.2345E+03, 1\nb, 5e-2, 2\nc, 7, n/a\n")
    result = prejoin("export", "t", "--from", "t.csv", "--format", "jsonl")
    assert [list(row.values()) for row in result.lines()] == [["1e3", "1", 1234.5], ["b", "2", 0.05], ["c", "n/a", 7]]
    assert 'column price is read as text, because it holds "n/a"' in result.stderr


@pytest.mark.parametrize(
    ("heading", "cells", "values"),
    [
        ("v", ["1,250.00", "-3", "1,250"], [1250, -3, 1250]),
        ("v", ["1,250", "0.5"], [1250, 0.5]),
        ("v", ["-1.250.000,25", "1.250", "0,5"], [-1250000.25, 1250, 0.5]),
        ("v", ["1\u202f250,5", "1 000"], [1250.5, 1000]),
        ("v", ["1'250.5"], [1250.5]),
        ("v (N)", ["1,5", "3"], [1.5, 3]),
        ("v (N)", ["1,250,000", "1 250"], [1250000, 1250]),
        ("v (N)", ["1.250"], [1.25]),
        ("v (S)", ["1,250.00"], None),
        ("v", ["555 123 456"], None),
        ("v", ["192.168.100.200"], None),
        ("v", ["1,250.00", "12,34.5", "1,2,3"], None),
    ],
)
def test_numbers_written_for_people(prejoin, heading, cells, values):
    for separator in ",;":
        rows = [f"id{separator}{heading}", *(f'{row}{separator}"{cell}"' for row, cell in enumerate(cells))]
        prejoin.write("t.csv", "\n".join(rows) + "\n")
        found = prejoin("export", "t", "--from", "t.csv", "--format", "jsonl").lines()
        assert [row["v"] for row in found] == (values or cells)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('price,qty\n"1,234.5","1,200"\n', 1200),
        ("price (N);qty (N)\n12,25;1.200\n", 1200),
        ("price;qty\n1 234,5;1 200\n", 1200),
        ("price;qty\n12.25;1.200\n", 1.2),
    ],
)
def test_one_columns_numbers_show_how_anothers_are_written(prejoin, text, value):
    prejoin.write("t.csv", text)
    assert prejoin("export", "t", "--from", "t.csv", "--format", "jsonl").lines()[0]["qty"] == value


def test_an_item_that_comes_twice_is_an_error(prejoin, full):
    prejoin.write("prejoin.yaml", "tables: {t: {key: [id]}}\nentities: {thing: {table: t}}\n")
    prejoin.write("a.jsonl", lines(PLAIN))
    prejoin.write("b.csv", "id,n\nc,1\nb,2\n")
    prejoin.write("twice.json", json.dumps([*PLAIN, PLAIN[0]]))
    assert "two items with the key id=b, in a.jsonl and b.csv." in read(prejoin, "a.jsonl", "b.csv", exit=1)
    assert "two items with the key id=a, in twice.json." in read(prejoin, "twice.json", exit=1)
    assert "full-2.json.gz and b.csv" in read(prejoin, full, "b.csv", exit=1)
    assert "id=b" in prejoin("sql", "SELECT sum(n) FROM t", "--from", "a.jsonl", "--from", "b.csv", exit=1).stderr


def test_a_repeat_is_found_among_more_keys_than_memory_holds(prejoin):
    prejoin.write("prejoin.yaml", "tables: {t: {key: [id]}}\nentities: {thing: {table: t}}\n")
    prejoin.write("t.csv", "\n".join(map(str, ["id", *range(2_300_000), 7])))
    assert "key id=7," in prejoin("sql", "SELECT count(*) FROM t", "--from", "t.csv", exit=1).stderr


def test_which_table_a_file_gives(prejoin):
    prejoin.write("posts.jsonl", lines(ITEMS))
    assert read(prejoin, "posts.jsonl", "./posts.jsonl", table="posts") == ITEMS
    assert "No file gives table t. The files give: posts." in read(prejoin, "posts.jsonl", exit=1)
    prejoin.write("prejoin.yaml", "tables: {t: {name: prod-t}}\nentities: {post: {table: t}}\n")
    assert read(prejoin, "posts.jsonl") == ITEMS


def test_a_delete_request_removes_an_earlier_files_item(prejoin):
    prejoin.write("first.json", FORMATS["batch write"])
    prejoin.write("second.json", json.dumps({"t": [{"DeleteRequest": {"Key": {"id": {"S": "a"}}}}]}))
    assert read(prejoin, "first.json", "second.json") == ITEMS[1:]
    assert read(prejoin, "second.json", "first.json") == ITEMS


def md5(data):
    return base64.b64encode(hashlib.md5(data).digest()).decode()


def write_export(root, name, files, **summary):
    folder = root / "AWSDynamoDB" / name
    data = (folder.parent if "exportFromTime" in summary else folder) / "data"
    folder.mkdir(parents=True)
    data.mkdir(exist_ok=True)
    entries = []
    for number, records in enumerate(files):
        path = data / f"{name}-{number}.json.gz"
        path.write_bytes(gzip.compress(lines(records).encode()))
        key = f"prefix/{path.relative_to(root)}"
        entries.append({"itemCount": len(records), "md5Checksum": md5(path.read_bytes()), "dataFileS3Key": key})
    summary |= {"tableArn": "arn:aws:dynamodb:eu-west-1:1:table/t", "itemCount": sum(map(len, files))}
    for stem, text in {"manifest-files": lines(entries), "manifest-summary": json.dumps(summary)}.items():
        (folder / f"{stem}.json").write_text(text)
        (folder / f"{stem}.md5").write_text(md5(text.encode()))
    return folder


def write_changes(root, start, changes):
    records = [{"Keys": {"id": {"S": key}}, **({"NewImage": item} if item else {})} for key, item in changes.items()]
    times = {"exportFromTime": f"T{start}", "exportToTime": f"T{start + 1}", "exportType": "INCREMENTAL_EXPORT"}
    return write_export(root, f"after-{start}", [records], **times)


@pytest.fixture
def full(tmp_path):
    return write_export(tmp_path, "full", [[{"Item": ITEMS[0]}], [], [{"Item": ITEMS[1]}]], exportTime="T1")


def test_incremental_exports_lie_over_the_full_one_in_time_order(prejoin, tmp_path, full):
    new = [{"id": {"S": "b"}, "v": {"N": "3"}}, {"id": {"S": "c"}}]
    later = write_changes(tmp_path, 2, {"b": new[0], "d": None})
    assert "No export holds the changes from T1 to T2" in read(prejoin, tmp_path, exit=1)
    earlier = write_changes(tmp_path, 1, {"a": None, "b": {"id": {"S": "b"}}, "c": new[1], "d": {"id": {"S": "d"}}})
    assert read(prejoin, tmp_path) == new
    assert read(prejoin, later, full, earlier) == new
    assert read(prejoin, full / "manifest-summary.json") == ITEMS
    assert "holds only the items that changed" in read(prejoin, earlier, exit=1)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("data/full-0.json.gz", gzip.compress(lines([{"Item": ITEMS[1]}]).encode()), "MD5 checksum"),
        ("data/full-0.json.gz", gzip.compress(b"{]\n" * 100_000), "MD5 checksum"),
        ("data/full-2.json.gz", None, "lacks"),
        ("manifest-files.json", b"", "MD5 checksum"),
        ("manifest-summary.json", None, "not complete"),
    ],
    ids=["swapped", "garbled", "missing", "manifest cut", "unfinished"],
)
def test_a_damaged_export_is_refused(prejoin, full, name, content, message):
    (full / name).unlink()
    if content is not None:
        (full / name).write_bytes(content)
    assert message in read(prejoin, full, exit=1)


def test_an_ion_export_says_how_to_export_as_json(prejoin, tmp_path):
    assert "DYNAMODB_JSON" in read(prejoin, write_export(tmp_path, "ion", [], outputFormat="ION"), exit=1)


def test_an_export_in_s3(prejoin, moto, tmp_path, full):
    write_changes(tmp_path, 1, {"a": None})
    s3 = boto3.client("s3", endpoint_url=moto.url, region_name="us-east-1")
    s3.create_bucket(Bucket="file-exports")
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        s3.put_object(Bucket="file-exports", Key=f"prefix/{path.relative_to(tmp_path)}", Body=path.read_bytes())
    prejoin.use(moto)
    assert read(prejoin, "s3://file-exports/prefix") == ITEMS[1:]
    assert read(prejoin, "s3://file-exports/prefix/AWSDynamoDB/full/") == ITEMS
    assert "s3://file-exports/elsewhere" in read(prejoin, "s3://file-exports/elsewhere", exit=1)
