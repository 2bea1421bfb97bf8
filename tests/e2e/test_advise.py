"""`prejoin advise`, from numbers alone and from a table."""

import json
import shlex

import pytest
from blog_model import USER_POSTS, blog_rules

RULES = blog_rules() + USER_POSTS
WORKLOAD = """
patterns:
  show a post: {statement: "SELECT * FROM post WHERE postId = '1'", rate: 300/s}
  show a title: {statement: "SELECT title FROM blog WHERE PK = 'POST#1' AND SK = 'META'", rate: 7/s}
  rename: {statement: "UPDATE user SET name = 'x' WHERE userId = '1'", rate: 1/min}
  move house: {statement: "UPDATE user SET city = 'x' WHERE userId = '1'", rate: 2/s}
  publish: {statement: "INSERT INTO post (postId) VALUES ('1')", rate: 3/s}
  drafts: {statement: "SELECT title FROM post WHERE mood = 'draft'", rate: 1/s}
"""
MONTH = 730 * 3600
NAME = "--fan-out 50 --parent-size 500B --child-size 800B --copy-size 20B --reads 500/s --changes 10/day"
COUNTER = NAME.replace("10/day", "50/s")
TAGS = "--fan-out 5 --max-fan-out 10 --parent-size 1KB --child-size 20B --list-reads 500/s --child-writes 1/s"
COMMENTS = "--fan-out 4 --max-fan-out 50k --parent-size 1KB --child-size 300B --list-reads 500/s --child-writes 1/s"


def advise(prejoin, flags, *more):
    return prejoin("advise", *flags.split(), *more, "--format", "json").json()


@pytest.mark.parametrize(
    ("flags", "design", "flagged"),
    [
        (NAME, "duplicate", []),
        (COUNTER, "normalize", ["changes_too_often"]),
        (TAGS, "embed", []),
        (COMMENTS, "normalize", ["unbounded_list"]),
        (COMMENTS.replace("50k", "50"), "embed", []),
        (COMMENTS.replace("50k", "50 --growth 20/day"), "normalize", ["unbounded_list"]),
        (NAME + " --max-fan-out 100k --indexes 1", "duplicate", ["unbounded_list", "hot_index_key"]),
        ("--holder parent --fan-out 2000 --reads 100/s --changes 1/s", "duplicate", ["unbounded_list"]),
    ],
)
def test_the_recommendation_is_the_cheapest_design_that_fits(prejoin, flags, design, flagged):
    advice = advise(prejoin, flags)
    (relationship,) = advice["relationships"]
    assert relationship["recommended"] == design
    assert [flag["kind"] for flag in advice["flags"]] == flagged
    possible = [each for each in relationship["designs"] if not each["ruled_out"]]
    assert min(possible, key=lambda each: each["dollars"])["design"] == design
    shown = prejoin("advise", *flags.split()).stdout
    for each in possible:
        units = [
            (line["read_units"] * 0.125 + line["write_units"] * 0.625) * line["per_second"] for line in each["lines"]
        ]
        assert each["dollars"] == pytest.approx(sum(units) * MONTH / 1e6)
        assert all(line["arithmetic"] in shown for line in each["lines"] if line["per_second"])


def test_the_units_are_those_worked_by_hand(prejoin):
    (relationship,) = advise(prejoin, NAME)["relationships"]
    units = {
        each["design"]: [
            each["requests_per_read"],
            *((line["read_units"], line["write_units"]) for line in each["lines"]),
        ]
        for each in relationship["designs"]
    }
    # Embedded, the user is 40,500 bytes. The 50 copies are 41,000 bytes to find, and the source is read twice.
    assert units == {
        "embed": [2, (0.5 + 5, 0), (0, 40)],
        "duplicate": [1, (0.5, 0), (5.5 + 2, 1 + 50)],
        "normalize": [2, (1, 0), (0, 1)],
    }


def test_the_two_designs_cost_the_same_at_the_break_even_rate(prejoin):
    flags = NAME + " --child-writes 20/s --list-reads 3/s"
    rate = advise(prejoin, flags)["relationships"][0]["break_even"]["changes_per_second"]
    _, duplicate, normalize = advise(prejoin, flags.replace("10/day", f"{rate}/s"))["relationships"][0]["designs"]
    assert duplicate["dollars"] == pytest.approx(normalize["dollars"])


def test_a_region_without_prices_is_advised_at_named_ones(prejoin):
    assert "no prices for sa-east-1" in advise(prejoin, NAME, "--region", "sa-east-1")["prices"]


@pytest.fixture
def blog(prejoin, dynalite):
    """Users with 1,100, 3, 1 and no posts, and one post with a long list."""
    items = [{"PK": {"S": f"USER#{n}"}, "SK": {"S": "PROFILE"}, "name": {"S": "Ada"}} for n in range(4)]
    for n, author in enumerate([0] * 1100 + [1, 1, 1, 2]):
        likes = {"L": [{"S": "x" * 99}] * (2000 if n == 0 else 2)}
        post = {"authorId": {"S": f"U#{author}"}, "authorName": {"S": "Ada"}, "status": {"S": "live"}, "likes": likes}
        items.append({"PK": {"S": f"POST#{n}"}, "SK": {"S": "META"}, **post})
    table = dynalite.create_table(indexes={"byStatus": ("status",)}, items=items)
    prejoin.use(dynalite)
    prejoin.write("prejoin.yaml", RULES)
    return table


def test_a_table_is_measured_and_patterns_give_the_rates(prejoin, blog):
    advice = advise(prejoin, f"--table blog={blog} --workload", prejoin.write("w.yaml", WORKLOAD))
    copy, count = advice["relationships"]
    for relationship in (copy, count):
        assert [relationship["fan_out"][name] for name in ("count", "median", "p99", "largest")] == [4, 1, 1100, 1100]
    rates = ("reads", "changes", "child_reads", "child_writes", "parent_writes", "copy_size", "indexes")
    assert [copy["numbers"][name] for name in rates] == pytest.approx([300, 1 / 60, 8, 3, 2, 13, 1], rel=0.01)
    assert count["numbers"]["changes"] == 3
    assert copy["recommended"] == "duplicate"
    (likes,) = next(entity for entity in advice["entities"] if entity["name"] == "post")["lists"]
    assert (likes["path"], likes["lengths"]["median"], likes["lengths"]["largest"]) == ("likes", 2, 2000)

    flags = {(flag["kind"], flag["subject"]): flag for flag in advice["flags"]}
    assert set(flags) == {
        ("no_index", "post-author"),
        ("no_index", "user-posts"),
        ("hot_index_key", "post-author"),
        ("hot_index_key", "blog.byStatus"),
        ("unbounded_list", "post.likes"),
        ("needs_scan", "drafts"),
    }
    assert "POST#0" in flags["unbounded_list", "post.likes"]["text"]


def test_a_list_that_is_short_today_is_embedded_only_if_it_is_bounded(prejoin):
    user = {"PK": "USER#1", "SK": "PROFILE", "name": "Ada", "postCount": 1}
    post = {"PK": "POST#1", "SK": "META", "authorId": "U#1", "authorName": "Ada"}
    prejoin.write("blog.json", json.dumps([user, post]))
    prejoin.write("prejoin.yaml", blog_rules("blog: {key: [PK, SK]}") + USER_POSTS)
    flags = "--from blog=blog.json --rule user-posts --reads 100/s --changes 1/s"
    assert advise(prejoin, flags)["relationships"][0]["recommended"] == "duplicate"
    assert advise(prejoin, flags + " --growth 0")["relationships"][0]["recommended"] == "embed"


def test_the_printed_index_ends_the_scan(prejoin, moto):
    post = {"PK": {"S": "POST#1"}, "SK": {"S": "META"}, "authorId": {"N": "1"}, "authorName": {"S": "Ada"}}
    table = moto.create_table(items=[{"PK": {"S": "USER#1"}, "SK": {"S": "PROFILE"}, "name": {"S": "Ada"}}, post])
    prejoin.use(moto)
    prejoin.write("prejoin.yaml", RULES.replace('"U#${userId}"', "userId"))
    flags = f"--table blog={table} --rule post-author"
    (flag,) = advise(prejoin, flags)["flags"]
    words = shlex.split(flag["command"].replace("\\\n", ""))
    given = dict(zip(words[3::2], words[4::2]))
    moto.client.update_table(
        TableName=given["--table-name"],
        AttributeDefinitions=json.loads(given["--attribute-definitions"]),
        GlobalSecondaryIndexUpdates=json.loads(given["--global-secondary-index-updates"]),
    )
    assert advise(prejoin, flags)["flags"] == []


@pytest.mark.parametrize(
    ("workload", "said"),
    [
        ("relationships: {post-autor: {reads: 1/s}}", "post-author"),
        ("patterns: {a: {statement: SELECT * FROM pots, rate: 1/s}}", "Did you mean post?"),
        ("patterns: {a: {statement: SELECT * FROM blog WHERE a = 1, rate: 1/s}}", "several entities"),
    ],
)
def test_a_slip_in_the_workload_is_caught_before_any_read(prejoin, workload, said):
    prejoin.write("prejoin.yaml", RULES)
    assert said in prejoin("advise", "--workload", prejoin.write("w.yaml", workload), exit=1).stderr
