"""Audit, plan and apply against an independent server: the right writes, no others, and none that lose a race."""

import pytest
from blog_model import blog_rules, post_key, user_item, user_key
from harness import free_port
from live_blog import live_blog, make_post


def repaired(post, name):
    return post | {"authorName": {"S": name}, "version": {"N": "2"}}


def test_twenty_stale_posts_take_twenty_writes_and_a_rename_takes_fifty_one(prejoin, dynalite):
    stale = range(7, 2000, 101)
    assert len(stale) == 20
    with live_blog(prejoin, dynalite, users=40, posts=2000, stale=stale) as blog:
        expected = blog.items()
        findings = blog("audit", "--format", "jsonl", exit=2).lines()
        assert sorted(finding["key"]["PK"]["S"] for finding in findings) == sorted(f"POST#{n}" for n in stale)

        assert "20 writes" in blog("plan", "-o", "fix.plan").stdout
        assert not blog.proxy.committed
        blog("apply", "fix.plan", "--yes")
        assert blog.proxy.counts["UpdateItem"] == len(blog.proxy.committed) == 20
        expected |= {f"POST#{n}": repaired(expected[f"POST#{n}"], f"Author {n % 40}") for n in stale}
        assert blog.items() == expected

        blog.proxy.reset()
        assert "50 posts: Author 12 → Mara V." in blog.plan_rename(12, "Mara V.", "rename.plan").stdout
        blog("apply", "rename.plan", "--yes")
        assert blog.proxy.counts["UpdateItem"] == len(blog.proxy.committed) == 51
        assert blog.proxy.counts["Scan"] == 0
        assert blog.proxy.committed[0].body["Key"] == user_key(12)
        blog("audit")


# What the application does to post 1, by user 1, and the name that the post may hold afterwards.
INTERFERENCE = {
    "deleted": (lambda blog: blog.delete(post_key(1)), None),
    "reassigned": (lambda blog: blog.set(post_key(1), authorId="U#2", authorName="Author 2"), "Author 2"),
    "reassigned with the old name": (lambda blog: blog.set(post_key(1), authorId="U#2"), "Old name"),
    "edited": (lambda blog: blog.set(post_key(1), authorName="By hand"), "By hand"),
}


def once_before_writing(blog, key, action):
    """Runs the action between prejoin's last read and its first write of the item."""
    pending = [action]

    def hook(request):
        if request.operation == "UpdateItem" and request.body["Key"] == key and pending:
            pending.pop()(blog)

    blog.proxy.before = hook
    return pending


@pytest.mark.parametrize("moment", ["after the plan", "during the write"])
@pytest.mark.parametrize("case", INTERFERENCE)
def test_a_post_that_changes_is_left_alone_and_reported(prejoin, dynalite, case, moment):
    interfere, name = INTERFERENCE[case]
    with live_blog(prejoin, dynalite, stale=[1, 2]) as blog:
        blog("plan", "-o", "fix.plan")
        pending = interfere(blog) if moment == "after the plan" else once_before_writing(blog, post_key(1), interfere)
        result = blog("apply", "fix.plan", "--yes", exit=2)

        assert not pending
        assert (blog.post(1) and blog.name_on(1)) == name
        assert blog.name_on(2) == "Author 2"
        assert "1 change skipped" in result.stdout and "POST#1" in result.stdout
        assert blog.changes()["POST#1"]["state"] == "skipped"


def test_an_edit_to_another_attribute_survives_and_is_no_conflict(prejoin, dynalite):
    with live_blog(prejoin, dynalite, stale=[1]) as blog:
        blog("plan", "-o", "fix.plan")
        once_before_writing(blog, post_key(1), lambda blog: blog.set(post_key(1), title="Newer"))
        blog("apply", "fix.plan", "--yes")
        assert blog.post(1) == repaired(make_post(1, 1, ""), "Author 1") | {"title": {"S": "Newer"}}


@pytest.mark.parametrize("change", ["renamed", "deleted"])
def test_a_source_that_changes_after_the_plan_stops_the_write(prejoin, dynalite, change):
    with live_blog(prejoin, dynalite, stale=[1]) as blog:
        blog("plan", "-o", "fix.plan")
        blog.set(user_key(1), name="Newer") if change == "renamed" else blog.delete(user_key(1))
        assert "skipped" in blog("apply", "fix.plan", "--yes", exit=2).stdout
        assert not blog.proxy.committed


def test_a_source_that_changes_during_the_write_is_followed_and_reported(prejoin, dynalite):
    with live_blog(prejoin, dynalite, stale=[1]) as blog:
        blog("plan", "-o", "fix.plan")
        once_before_writing(blog, post_key(1), lambda blog: blog.set(user_key(1), name="Newer"))
        assert "1 change followed a source" in blog("apply", "fix.plan", "--yes").stdout
        assert blog.name_on(1) == "Newer"


def test_a_rename_that_lost_to_another_writes_no_copy(prejoin, dynalite):
    with live_blog(prejoin, dynalite) as blog:
        blog.plan_rename(1, "Ours")
        blog.set(user_key(1), name="Theirs")
        blog("apply", "fix.plan", "--yes", exit=2)
        assert not blog.proxy.committed
        assert blog.states() == {"skipped": 6}


def test_a_post_created_after_a_rename_was_planned_is_reported(prejoin, dynalite):
    with live_blog(prejoin, dynalite) as blog:
        blog.plan_rename(1, "New")
        dynalite.put(blog.table, [make_post(99, 1, "Author 1")])
        result = blog("apply", "fix.plan", "--yes", exit=2)
        assert "does not cover" in result.stdout and "POST#99" in result.stdout
        assert blog.name_on(99) == "Author 1"


def assert_error(result, cause, next_step):
    assert result.stdout == ""
    first, *rest = result.stderr[result.stderr.index("error: ") :].splitlines()
    assert cause in first
    assert next_step in " ".join(rest)


@pytest.mark.parametrize("command", [["audit"], ["plan", "-o", "fix.plan"]])
def test_failures_exit_1_with_the_cause_and_the_next_step(prejoin, dynalite, command):
    with live_blog(prejoin, dynalite) as blog:
        assert_error(blog(*command, "--table", "blog=no-such-table", exit=1), "no-such-table", "--")

        port = free_port()
        assert_error(blog(*command, "--endpoint-url", f"http://127.0.0.1:{port}", exit=1), str(port), "endpoint")

        no_keys = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None, "HOME": prejoin.folder}
        assert_error(blog(*command, env=no_keys, exit=1), "credentials", "aws ")

        prejoin.write("broken.yaml", "entities:\n  user:\n    tabel: blog\n")
        assert_error(blog(*command, "--rules", "broken.yaml", exit=1), "broken.yaml:3:5", "`table`")

        prejoin.write("cut.jsonl", '{"PK":{"S":"USER#1"},"SK":{"S":"PROFILE"}}\n{"PK":{"S":"POST#1"},"SK":{"S":"ME')
        rules = (prejoin.folder / "prejoin.yaml").read_text()
        prejoin.write("keyed.yaml", rules.replace(f"name: {blog.table}", "key: [PK, SK]"))
        assert_error(blog(*command, "--rules", "keyed.yaml", "--from", "cut.jsonl", exit=1), "cut.jsonl", " ")

        assert not list(prejoin.folder.glob("fix.plan*"))


def test_the_least_policies_allow_every_request_of_their_job(prejoin, dynalite):
    def assert_allowed(job):
        requests, arn = list(blog.proxy.requests), f"arn:aws:dynamodb:us-east-1:000000000000:table/{blog.table}"
        grants = blog("check", "--iam", "--for", job).json()["Statement"]
        allowed = {
            (action, resource) for grant in grants for action in grant["Action"] for resource in grant["Resource"]
        }
        for request in requests:
            index = request.body.get("IndexName")
            resources = [f"{arn}/index/{index}", f"{arn}/index/*"] if index else [arn]
            assert any((f"dynamodb:{request.operation}", resource) in allowed for resource in resources), request

    with live_blog(prejoin, dynalite, stale=[1]) as blog:
        blog("plan", "-o", "fix.plan")
        assert_allowed("audit")
        blog("apply", "fix.plan", "--yes")
        blog("undo", "fix.plan", "--yes")
        assert_allowed("apply")
        blog.plan_rename(1, "New", "rename.plan")
        blog("apply", "rename.plan", "--yes")
        assert_allowed("edit")


@pytest.mark.parametrize("server", ["dynalite", "moto"])
def test_a_list_or_map_is_guarded_on_all_that_it_holds(prejoin, request, server):
    def links(last):
        leaves = [{"S": ""}, {"BOOL": False}, {"NULL": True}, {"N": "0"}, {"SS": ["a"]}, {"L": []}, {"M": {}}, last]
        return {"M": {"all.of it": {"L": leaves}}}

    with live_blog(prejoin, request.getfixturevalue(server), users=1, posts=2) as blog:
        old, newer = {"links": links({"S": "old"})}, {"links": links({"S": "newer"})}
        blog.server.put(blog.table, [blog.post(0) | old, blog.post(1) | old])
        blog("plan", "-o", "fix.plan", "UPDATE post SET links = [1] WHERE postId IN ('0', '1')")
        blog.server.put(blog.table, [blog.post(1) | newer])
        blog("apply", "fix.plan", "--yes", exit=2)
        assert [blog.post(n)["links"] for n in range(2)] == [{"L": [{"N": "1"}]}, newer["links"]]
        blog("undo", "fix.plan", "--yes")
        assert blog.post(0)["links"] == old["links"]


def test_a_scan_of_a_table_that_reports_no_size_is_priced_by_what_planning_read(prejoin, dynalite):
    posts = [make_post(n, 1, "Old") | {"body": {"S": "x" * 40_000}} for n in range(10)]
    table = dynalite.create_table(items=[user_item(1, "Old"), *posts])
    assert dynalite.client.describe_table(TableName=table)["Table"]["TableSizeBytes"] == 0
    prejoin.write("prejoin.yaml", blog_rules(f"blog: {{name: {table}, key: [PK, SK]}}"))
    prejoin.use(dynalite)
    rename = ("plan", "-o", "fix.plan", "UPDATE user SET name = 'New' WHERE userId = '1'")
    cost = prejoin(*rename, "--format", "json").json()["cost"]
    assert cost["read_units"] >= 400_000 / 4096 / 2  # dynalite charges half for a consistent scan
    assert not cost["leaves_out_scans"]

    prejoin.write("blog.jsonl", prejoin("export", "blog").stdout)
    assert "plus scans of a table of unknown size" in prejoin(*rename, "--from", "blog.jsonl").stdout
