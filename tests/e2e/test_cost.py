"""`prejoin cost`: plans, items and monthly bills."""

import json

import pytest
from blog_model import blog_rules, post_item, texts, user_item

MONTH = 730 * 3600


def cost(prejoin, *args, **options):
    return prejoin("cost", *args, "--format", "json", **options).json()


@pytest.mark.parametrize(("body_bytes", "copy_units"), [(500, 50), (2500, 150)])
def test_a_rename_is_priced_by_the_size_of_its_copies(prejoin, dynalite, body_bytes, copy_units):
    user = user_item(12, "Mara Vance")
    posts = [post_item(n, 12, "Mara Vance") | texts(body="x" * body_bytes) for n in range(50)]
    table = dynalite.create_table(indexes={"byAuthor": ("authorId",)}, items=[user, *posts])
    prejoin.use(dynalite)
    prejoin.write("prejoin.yaml", blog_rules())
    staged = prejoin(
        "plan", "-o", "p", "--table", f"blog={table}", "UPDATE user SET name = 'Mara V.' WHERE userId = '12'"
    )

    priced = cost(prejoin, "p")
    assert (priced["table_write_units"], priced["index_write_units"]) == (1 + copy_units, copy_units)
    assert priced["read_units"] > 0
    assert priced["dollars"] == pytest.approx(((1 + 2 * copy_units) * 0.625 + priced["read_units"] * 0.125) / 1e6)
    assert priced["text"] in staged.stdout


@pytest.mark.parametrize(
    "text",
    [
        '{"id": "é", "n": 100.5, "tags": ["a", true]}',
        '{"id": {"S": "é"}, "n": {"N": "100.5"}, "tags": {"L": [{"S": "a"}, {"BOOL": true}]}}',
        '\ufeff{"Item":\r\n{"id": {"S": "é"}, "n": {"N": "100.50"}, "tags": {"L": [{"S": "a"}, {"BOOL": true}]}}}',
    ],
)
def test_an_item_has_one_size_however_it_is_written(prejoin, text):
    priced = cost(prejoin, "--item", prejoin.write("item.json", text))
    assert [(each["name"], each["bytes"]) for each in priced["attributes"]] == [("tags", 11), ("n", 5), ("id", 4)]
    assert (priced["bytes"], priced["headroom_bytes"], priced["write_units"]) == (20, 409_580, 1)


def test_numbers_take_their_measured_sizes(prejoin):
    sizes = {"0": 1, "12": 2, "100": 2, "0.15": 2, "0.0000001": 2, "1E125": 2, "123": 3, "1010": 3, "1.5": 3, "-42": 3}
    sizes |= {"1.234": 4, "100.5": 4, "3.14159": 5, "1" * 38: 20}
    priced = cost(prejoin, "--item", json.dumps({number: {"N": number} for number in sizes}))
    assert {each["name"]: each["bytes"] - len(each["name"]) for each in priced["attributes"]} == sizes


def test_an_item_past_the_limit_says_by_how_much(prejoin):
    assert "1 over the limit" in prejoin("cost", "--item", "-", input=json.dumps({"a": "x" * 409_600})).stdout


def test_a_bill_compares_four_ways_to_pay(prejoin):
    bill = cost(prejoin, "--reads", "700/s", "--writes", "7/s", "--size", "2.5KB", "--storage", "10GB", "--peak", "2")
    assert (bill["rcu"], bill["wcu"]) == (1000, 60)
    assert {option["name"]: option["dollars"] for option in bill["options"]} == pytest.approx(
        {
            "On demand, Standard": (350 * 0.125 + 21 * 0.625) * MONTH / 1e6 + 2.5,
            "Provisioned, Standard": (1000 * 0.00013 + 60 * 0.00065) * 730 + 2.5,
            "On demand, Infrequent Access": (350 * 0.155 + 21 * 0.78) * MONTH / 1e6 + 1,
            "Provisioned, Infrequent Access": (1000 * 0.00016 + 60 * 0.00081) * 730 + 1,
        }
    )
    assert [option["name"] for option in bill["options"] if option["cheapest"]] == ["Provisioned, Standard"]


def test_patterns_round_as_dynamodb_does(prejoin):
    workload = """
    patterns:
      a page rounds once: {operation: read, rate: 1/s, size: 500 B, items: 20}
      strong: {statement: SELECT * FROM t, rate: 1/s, size: 5 KB, consistency: strong}
      a transaction rounds each: {operation: read, rate: 1/s, size: 500 B, items: 3, consistency: transactional}
      indexes are not doubled:
        {operation: write, rate: 1/s, size: 2.5 KB, consistency: transactional, index_writes: 2, index_size: 50 B}
    """
    bill = cost(prejoin, "--workload", prejoin.write("w.yaml", workload))
    assert [pattern["units"] for pattern in bill["patterns"]] == [1.5, 2, 6, 8]


@pytest.mark.parametrize(("configured", "priced"), [("eu-central-1", "eu-central-1"), ("sa-east-1", "us-east-1")])
def test_the_configured_region_is_priced_if_it_can_be(prejoin, configured, priced):
    env = {"AWS_REGION": configured}
    assert cost(prejoin, "--storage", "1GB", env=env)["region"] == priced
    assert cost(prejoin, "--item", '{"a": 1}', env=env)["prices"].startswith(priced)


def test_a_region_without_prices_says_so_until_a_file_gives_them(prejoin):
    flags = ["--writes", "1M/month", "--size", "1KB", "--region", "sa-east-1"]
    bill = cost(prejoin, *flags)
    assert [option["dollars"] for option in bill["options"]] == [None] * 4
    assert "no prices for sa-east-1" in prejoin("cost", *flags).stdout

    prices = prejoin("cost", "--print-prices").stdout.replace("eu-west-1", "sa-east-1")
    bill = cost(prejoin, *flags, "--prices", prejoin.write("prices.yaml", prices))
    assert [option["dollars"] for option in bill["options"]] == [pytest.approx(0.705), None, None, None]


@pytest.mark.parametrize(
    ("flag", "text", "said"),
    [
        ("--workload", "patterns:\n  a: {operation: read, rate: 5, size: 1 KB}", 'f:2:24: rate: "5" is not a rate'),
        ("--workload", "patterns:\n  a: {operation: read, rate: 5/s}", "has no size"),
        ("--workload", "storge: 5 GB", "Did you mean storage?"),
        ("--workload", "version: 2", "version 1 only"),
        ("--workload", "", "f"),
        ("--item", "[1]", "not one item"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(prejoin, flag, text, said):
    prejoin.write("f", text)
    assert said in prejoin("cost", flag, "f", exit=1).stderr
