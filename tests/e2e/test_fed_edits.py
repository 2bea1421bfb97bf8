"""Edits that a query feeds, or that move items, with rules and on servers: what they read, and what follows them."""

import pytest
from scene import on, post

BLOG = {
    "USER#1": {"name": "Ada", "userId": 1},
    "USER#2": {"name": "Bo"},
    "POST#a": post("1", "Ada", comments=1),
    "POST#b": post("2", "Bo"),
    "COMMENT#x": {"postId": "a"},
}


def reads_of(scene, *statements):
    operations = []
    scene.proxy.before = lambda request: operations.append(request.operation)
    scene.plan(*statements)
    scene.proxy.before = None
    return [name for name in operations if name in ("Scan", "Query", "BatchGetItem", "GetItem")]


def test_copies_follow_a_file(scene):
    scene.given(BLOG, "post-author")
    scene.prejoin.write("names.csv", "id,name\n1,007\n2,12\n")
    scene.plan("UPDATE user SET name = s.name FROM 'names.csv' s WHERE userId = s.id")
    scene.apply()
    scene.holds(
        {
            "USER#1": {"name": "007", "userId": 1},
            "USER#2": {"name": "12"},
            "POST#a": post("1", "007", comments=1),
            "POST#b": post("2", "12"),
        }
    )


@on("dynalite")
def test_rows_lead_to_items_by_key_and_a_scan_is_made_once(scene):
    scene.given(BLOG)
    assert set(reads_of(scene, "DELETE FROM post WHERE postId IN (SELECT 'a' UNION SELECT 'z')")) == {"BatchGetItem"}
    assert "Scan" not in reads_of(
        scene, "UPDATE post SET n = s.n FROM (SELECT '1' AS a, 1 AS n) s WHERE authorId = s.a"
    )
    fed = "UPDATE post SET n = s.n FROM (SELECT postId, len(authorName) AS n FROM post) s WHERE postId = s.postId"
    assert reads_of(scene, fed) == reads_of(scene, "UPDATE post SET n = 1")


def test_a_move_takes_its_attributes_along_and_says_what_refers_to_the_old_key(scene):
    scene.given(BLOG, "post-author")
    log = scene.plan("UPDATE user SET userId = '7' WHERE userId = '1'").stderr
    assert "1 post, such as PK=POST#a, would still refer to a user by its old key (rule post-author)" in log
    log = scene.plan(
        "UPDATE user SET userId = '7', name = 'Eve' WHERE userId = '1'",
        "UPDATE post SET authorId = '7' WHERE authorId = '1'",
    ).stderr
    assert "old key" not in log
    scene.meanwhile({"USER#1": BLOG["USER#1"] | {"late": True}})
    scene.apply()
    moved = {"name": "Eve", "userId": 7, "late": True}
    scene.holds({"USER#1": None, "USER#7": moved, "POST#a": post("7", "Eve", comments=1)})
    scene.undo()
    scene.holds()


def test_a_moved_item_gets_the_copies_of_its_new_key(scene):
    scene.given(BLOG | {"COMMENT#y": {"postId": "a"}}, "post-comments")
    scene.plan("UPDATE post SET postId = 'c' WHERE postId = 'a'", "UPDATE comment SET postId = 'c'")
    scene.apply()
    comments = {key: {"postId": "c"} for key in ("COMMENT#x", "COMMENT#y")}
    scene.holds({"POST#a": None, "POST#c": post("1", "Ada", comments=2), **comments})
    scene.undo()
    scene.holds()


@on("local")
def test_a_new_key_must_keep_an_item_in_its_entity(scene):
    scene.given(BLOG, "post-comments")
    for target in ("comment", "app"):
        refused = scene.plan(f"UPDATE {target} SET PK = 'C#x' WHERE PK = 'COMMENT#x'", exit=1)
        assert "PK=COMMENT#x would no longer fit entity comment" in refused.stderr
    scene.plan("UPDATE comment SET PK = 'TAG#x' WHERE PK = 'COMMENT#x'")


@on("local")
@pytest.mark.parametrize(
    ("statement", "status", "words"),
    [
        ("UPDATE user SET DEPTID = 'd'", 0, "That is no index's key: deptId has deptId"),
        ("UPDATE post SET k = 'U#${authorId}'", 0, "write 'text' || name"),
        ("UPDATE post SET k = 'U#' || authorID", 1, "Did you mean authorId?"),
        ("UPDATE post SET k = 'U#' + authorId", 1, "To join text, write ||"),
        ("UPDATE post SET k = s.k FROM keys.csv AS s WHERE postId = s.id", 1, "A file's name goes in 'single quotes'"),
        ("step.sql", 1, "Put -f before it"),
    ],
)
def test_a_newcomers_slip_is_named(scene, statement, status, words):
    scene.given(BLOG, "post-author")
    assert words in scene.plan(statement, exit=status).stderr


@on("local")
def test_slips_about_a_derived_key_are_named(scene):
    scene.given(BLOG, "post-author")
    rules = scene.prejoin.folder / "prejoin.yaml"
    rules.write_text(rules.read_text() + "  by-name: {holder: user, copy: {DeptId: lower(name)}}")
    refused = scene.plan("UPDATE user SET DeptId = 'x' WHERE PK = 'USER#1'", exit=1).stderr
    assert "Rule by-name writes DeptId, which is no index's key: deptId has deptId" in refused
    assert "change the rule and plan its repair" in refused


@on("local")
def test_a_move_never_sets_off_a_cascade(scene):
    scene.given(BLOG, "post-author")
    rules = scene.prejoin.folder / "prejoin.yaml"
    rules.write_text(
        rules.read_text() + "  cascade: {holder: comment, source: post, join: {postId: postId}, orphans: delete}"
    )
    assert (
        "rule cascade would delete them" in scene.plan("UPDATE post SET postId = 'c' WHERE postId = 'a'", exit=1).stderr
    )


@on("local", "dynalite")  # moto loses other writes when it cancels a transaction
def test_a_move_to_a_key_taken_meanwhile_is_skipped_and_retried(scene):
    scene.given(BLOG)
    scene.plan("UPDATE post SET postId = postId || '2'")
    scene.meanwhile({"POST#a2": {"theirs": True}})
    scene.apply(exit=2)
    scene.holds({"POST#b": None, "POST#b2": BLOG["POST#b"]})
    scene.known = scene.known_with({"POST#b": None, "POST#b2": BLOG["POST#b"]})
    scene.meanwhile({"POST#a2": None})
    scene.retry()
    scene.apply(name="again")
    scene.holds({"POST#a": None, "POST#a2": BLOG["POST#a"]})


@on("dynalite", "moto")
@pytest.mark.parametrize("landed", [False, True])
def test_a_killed_move_resumes(scene, landed):
    scene.given(BLOG, "post-author")
    scene.plan("UPDATE post SET postId = 'c', n = 1 WHERE postId = 'a'")
    scene.killed("apply", landed=landed)
    scene.apply()
    scene.holds({"POST#a": None, "POST#c": BLOG["POST#a"] | {"n": 1}})


@on("local")
def test_a_faulty_item_stops_only_an_edit_that_chooses_it(scene):
    scene.given(BLOG | {"USER#3": {"userId": "other"}})
    scene.plan("DELETE FROM user WHERE name = 'Bo'")
    assert "USER#3" in scene.plan("DELETE FROM user", exit=1).stderr


@on("local", "dynalite")
def test_where_keeps_to_some_holders(scene):
    scene.given(
        BLOG | {"POST#a": post("1", "old", n=1), "POST#b": post("2", "old", n=2), "POST#c": post("1", "Ada")},
        "post-author",
    )
    for where, scans in {"authorId = '1'": False, "postId IN ('a', 'c')": False, "n = 1 OR n IS MISSING": True}.items():
        result = scene("audit", "--where", where, "--format", "jsonl", exit=2)
        assert [finding["key"]["PK"]["S"] for finding in result.lines()] == ["POST#a"]
        assert ("This scans" in result.stderr) == scans
    scene("audit", "--where", "postId = 'c'")
    for where in ["authorId = 'nobody'", "tenant = 1"]:
        assert "No holder of any rule meets" in scene("audit", "--where", where, exit=1).stderr
    scene("plan", "-o", "p", "--where", "authorId = '2'")
    scene.apply()
    scene.holds({"POST#b": post("2", "Bo", n=2)})


@on("local")
def test_where_by_key_removes_nothing_for_a_misspelt_rule(scene):
    scene.given(BLOG, "post-author")
    rules = scene.prejoin.folder / "prejoin.yaml"
    rules.write_text(rules.read_text().replace("authorName: name", "authorName: nmae"))
    scene("plan", "-o", "p", "--where", "authorId = '1'", exit=None)
    assert scene.states() == {"blocked": 1}
