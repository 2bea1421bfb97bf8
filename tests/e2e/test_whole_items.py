"""Rules that create, delete and move items, on the manual's own recipes."""

import pytest
from scene import on, post
from shapes import BOARD, CARTS, CASCADE, MARKERS, MIRRORS, TAGS, TOTALS


def given(scene, shape, damage=None):
    rules, items = shape
    scene.given_rules(rules, {key: item for key, item in (items | (damage or {})).items() if item is not None})


def below(items, *prefixes):
    return dict.fromkeys(key for key in items if key.startswith(prefixes))


def kinds(scene, *flags):
    return sorted(finding["kind"] for finding in scene("audit", "--format", "jsonl", *flags, exit=2).lines())


def effects(scene):
    counts = scene("show", "p", "--format", "json").json()["effects"]
    return {(each["entity"], verb): n for each in counts for verb, n in each.items() if verb != "entity" and n}


PROJECT_P = below(CASCADE[1], "PROJECT#p", "TASK#p")
RANK_1 = BOARD[1]["BOARD 00000010#1"]
MOVED = {"BOARD 00000010#1": None, "BOARD 00000030#1": RANK_1}
NEW_EMAIL = "UPDATE user SET email = 'new@x' WHERE userId = '1'"
EMAIL_CHANGED = {"USER#1 PROFILE": {"email": "new@x"}, "EMAIL#ada@x EMAIL": None, "EMAIL#new@x EMAIL": {"owner": "1"}}

# The shape, what an interrupted application left, the findings, and what is different from the shape once it is repaired.
DRIFT = {
    "markers": (MARKERS, {"EMAIL#ada@x EMAIL": None, "EMAIL#old@x EMAIL": {"owner": "2"}}, "missing_item orphan", {}),
    "no markers yet": (MARKERS, below(MARKERS[1], "EMAIL#"), "missing_item missing_item", {}),
    "mirrors": (
        MIRRORS,
        {"USER#2 FOLLOWER#1": None, "USER#2 PROFILE": {"followers": 1}, "USER#3 FOLLOWER#1": {"since": 1}},
        "missing_item orphan stale",
        {},
    ),
    "tags": (TAGS, {"TAG#a POST#1": None, "TAG#z POST#2": {"title": "Two"}}, "missing_item orphan", {}),
    "totals": (TOTALS, {"SHOP#s DAY#2026-03-01": None}, "missing_item", {}),
    "board": (
        BOARD,
        {"BOARD 00000010#1": None, "BOARD 00000005#1": RANK_1, "BOARD 00000007#1": {}, "BOARD 00000020#2": None},
        "missing_item orphan stale",
        {},
    ),
    "half a move": (BOARD, {"BOARD 00000005#1": RANK_1}, "orphan", {}),
    "cascade": (CASCADE, {"PROJECT#p META": None}, "orphan " * 6, PROJECT_P),
    "elements": (
        CARTS,
        {"PRODUCT#a META": None, "PRODUCT#c META": {"price": 9}},
        "orphan stale stale",
        {
            "PRODUCT#a META": None,
            "PRODUCT#c META": {"price": 9},
            "CART#1 META": {"lines": [{"sku": "b", "price": 2}, {"sku": "c", "price": 9}], "total": 11},
        },
    ),
}


@pytest.mark.parametrize("case", DRIFT)
def test_one_plan_repairs_drift_and_undo_restores_it(scene, case):
    shape, damage, found, repaired = DRIFT[case]
    given(scene, shape, damage)
    assert kinds(scene) == found.split()
    scene.plan()
    scene.apply()
    scene.holds(dict.fromkeys(damage) | shape[1] | repaired)
    scene.plan(name="second")
    assert scene.states("second") == {}
    scene.undo()
    scene.holds()


@on("local")
@pytest.mark.parametrize("case", DRIFT)
def test_files_shards_and_samples_show_the_same_drift(scene, case):
    shape, damage, found, repaired = DRIFT[case]
    given(scene, shape, damage)
    prejoin = scene.prejoin
    prejoin("export", "app", "-o", "app.json", *scene.table.flags)
    files = ("--from", "app=app.json")
    assert sorted(f["kind"] for f in prejoin("audit", "--format", "jsonl", *files, exit=2).lines()) == found.split()
    for shard in range(2):
        scene("audit", "--shard", f"{shard}/2", "-o", "shards")
    assert sorted(f["kind"] for f in scene("merge", "shards", "--format", "jsonl", exit=2).lines()) == found.split()
    assert set(kinds(scene, "--sample", 100)) == set(found.split())
    prejoin.write("known.jsonl", scene("audit", "--format", "jsonl", exit=2).stdout)
    scene("audit", "--baseline", "known.jsonl")

    prejoin("plan", "-o", "p", *files)
    scene.apply()
    scene.holds(dict.fromkeys(damage) | shape[1] | repaired)


EDITS = {
    "email": (MARKERS, NEW_EMAIL, EMAIL_CHANGED),
    "swap": (
        MARKERS,
        "UPDATE user SET email = if(userId = '1', 'bo@x', 'ada@x')",
        {
            "USER#1 PROFILE": {"email": "bo@x"},
            "USER#2 PROFILE": {"email": "ada@x"},
            "EMAIL#ada@x EMAIL": {"owner": "2"},
            "EMAIL#bo@x EMAIL": {"owner": "1"},
        },
    ),
    "new user": (
        MARKERS,
        "INSERT INTO user (userId, email) VALUES ('3', 'cy@x'); DELETE FROM user WHERE userId = '2'",
        {
            "USER#3 PROFILE": {"email": "cy@x"},
            "EMAIL#cy@x EMAIL": {"owner": "3"},
            "USER#2 PROFILE": None,
            "EMAIL#bo@x EMAIL": None,
        },
    ),
    "follow": (
        MIRRORS,
        "INSERT INTO follow (fan, star, since) VALUES ('1', '3', 7)",
        {"USER#1 FOLLOWS#3": {"since": 7}, "USER#3 FOLLOWER#1": {"since": 7}, "USER#3 PROFILE": {"followers": 1}},
    ),
    "retag": (
        TAGS,
        "UPDATE post SET tags = ['b', 'c'], title = 'Uno' WHERE postId = '1'",
        {
            "POST#1 META": {"title": "Uno", "tags": ["b", "c"]},
            "TAG#a POST#1": None,
            "TAG#b POST#1": {"title": "Uno", "kind": "Tagged"},
            "TAG#c POST#1": {"title": "Uno", "kind": "Tagged"},
        },
    ),
    "redate": (
        TOTALS,
        "UPDATE order SET placedAt = '2026-03-03' WHERE orderId = '3'",
        {
            "SHOP#s ORDER#3": {"placedAt": "2026-03-03", "total": 1},
            "SHOP#s DAY#2026-03-02": {"orders": 0, "revenue": 0},
            "SHOP#s DAY#2026-03-03": {"orders": 1, "revenue": 1},
        },
    ),
    "score": (BOARD, "UPDATE user SET score = 30 WHERE userId = '1'", {"USER#1 PROFILE": {"score": 30}} | MOVED),
    "project": (CASCADE, "DELETE FROM project WHERE projectId = 'p'", PROJECT_P),
    "every project": (CASCADE, "DELETE FROM project", dict.fromkeys(CASCADE[1])),
    "product": (
        CARTS,
        "DELETE FROM product WHERE sku = 'b'",
        {
            "PRODUCT#b META": None,
            "CART#1 META": {"lines": [{"sku": "a", "price": 1}, {"sku": "c", "price": 3}], "total": 4},
        },
    ),
}


@pytest.mark.parametrize("case", EDITS)
def test_a_statement_fans_out_to_items(scene, case):
    shape, statement, changed = EDITS[case]
    given(scene, shape)
    scene.plan(statement)
    scene.apply()
    scene.holds(changed)
    scene.undo()
    scene.holds()


@on("local")
def test_a_plan_and_the_question_start_with_what_will_happen(scene):
    given(scene, CASCADE)
    summary = "delete 4 comments, 1 project, 2 tasks"
    assert scene.plan("DELETE FROM project WHERE projectId = 'p'").stdout.startswith(f"This will {summary}.")
    scene("reject", "p", "--id", scene.id_of("PROJECT#p TASK#p1"))
    assert effects(scene) == {("comment", "deleted"): 2, ("project", "deleted"): 1, ("task", "deleted"): 1}
    scene("reject", "p", "--restore", "--id", scene.id_of("PROJECT#p TASK#p1"))
    assert summary in scene.apply().stderr
    assert summary.replace("delete", "create") in scene.undo().stderr


@on("moto")
def test_an_email_and_its_markers_are_one_transaction(scene):
    given(scene, MARKERS)
    scene.plan(NEW_EMAIL)
    assert effects(scene) == {("marker", "created"): 1, ("marker", "deleted"): 1, ("user", "changed"): 1}
    scene.apply()
    assert [request.operation for request in scene.proxy.committed] == ["TransactWriteItems"]


def test_of_two_plans_that_want_one_email_only_one_writes(scene):
    given(scene, MARKERS)
    scene.plan(NEW_EMAIL)
    scene.plan("UPDATE user SET email = 'NEW@x' WHERE userId = '2'", name="rival")
    scene.apply()
    scene.apply(name="rival", exit=2)
    scene.holds(EMAIL_CHANGED)


def test_one_taken_email_stops_only_its_own_user(scene):
    given(scene, MARKERS)
    scene.plan("UPDATE user SET email = userId || '@y'")
    scene.meanwhile({"EMAIL#1@y EMAIL": {"owner": "9"}})
    scene.apply(exit=2)
    scene.holds({"USER#2 PROFILE": {"email": "2@y"}, "EMAIL#bo@x EMAIL": None, "EMAIL#2@y EMAIL": {"owner": "2"}})


@on("local")
def test_rejecting_a_marker_rejects_its_edit(scene):
    given(scene, MARKERS)
    scene.plan(NEW_EMAIL)
    scene("reject", "p", "--id", scene.id_of("EMAIL#new@x EMAIL"))
    assert scene.states() == {"rejected": 3}


@on("local")
@pytest.mark.parametrize(
    ("shape", "statement", "words"),
    [
        (MARKERS, "UPDATE user SET email = 'BO@x' WHERE userId = '1'", "keeps unique"),
        (MARKERS, "UPDATE user SET email = 'same@x'", "another user has it"),
        (MARKERS, "DELETE FROM marker WHERE address = 'bo@x'", "would create"),
        (CASCADE, "INSERT INTO task (projectId, taskId) VALUES ('none', 'n1')", "would delete it"),
    ],
)
def test_a_statement_that_the_rules_would_reverse_is_refused(scene, shape, statement, words):
    given(scene, shape)
    assert words in scene.plan(statement, exit=1).stderr


@on("local")
def test_two_sources_that_want_one_item_are_ambiguous(scene):
    given(scene, MARKERS, {"USER#3 PROFILE": {"email": "x@x"}, "USER#4 PROFILE": {"email": "X@x"}})
    assert kinds(scene) == ["ambiguous"]
    scene.plan()
    scene.apply(exit=2)
    scene.holds()


@on("local")
def test_two_items_that_want_one_key_both_stay(scene):
    rules = """
entities:
  slot: {table: app, match: {PK: SLOT, SK: "${place}"}}
rules:
  slot-key: {holder: slot, copy: {SK: "${pad(rank, 2)}"}, move: true}
"""
    scene.given_rules(rules, {"SLOT a": {"rank": 1}, "SLOT b": {"rank": 1}, "SLOT c": {"rank": 2}})
    assert kinds(scene) == ["ambiguous", "ambiguous", "stale"]
    scene.plan()
    scene.apply(exit=2)
    scene.holds({"SLOT c": None, "SLOT 02": {"rank": 2}})


@on("dynalite")
def test_an_empty_source_table_deletes_nothing(scene, dynalite):
    rules = CASCADE[0].replace("project: {table: app", "project: {table: other")
    scene.given_rules(rules, {key: item for key, item in CASCADE[1].items() if not key.endswith("META")})
    other = ("--table", f"other={dynalite.create_table()}")
    scene("plan", "-o", "p", *other)
    assert {change["state"] for change in scene.changes()} == {"blocked"}
    assert "no project at all" in scene.changes()[0]["reason"]


@on("local")
def test_an_export_without_any_source_deletes_nothing(scene, prejoin):
    rules = CASCADE[0].replace("SK: META}", "SK: META}, may_be_empty: true")
    scene.given_rules(rules, {key: item for key, item in CASCADE[1].items() if not key.endswith("META")})
    scene("export", "app", "-o", "app.jsonl")
    prejoin("plan", "-o", "p", "--from", "app=app.jsonl")
    assert [change["state"] for change in scene.changes()] == ["blocked"] * 3
    assert "no project at all" in scene.changes()[0]["reason"]


@on("local")
def test_a_group_of_orphans_names_no_reference_that_they_do_not_share(scene):
    given(scene, CASCADE, {"PROJECT#p TASK#p1": None, "PROJECT#p TASK#p2": None})
    scene.plan()
    assert "deleted, as no task fits\n" in scene("show", "p").stdout
    assert 'deleted, as no task fits "p1"' in scene("show", "p", "--items").stdout


def test_an_orphan_that_has_changed_or_has_a_source_again_stays(scene):
    given(scene, CASCADE, {"PROJECT#p TASK#p1": None, "PROJECT#p TASK#p2": None})
    scene.plan()
    scene.meanwhile({"PROJECT#p TASK#p1": {}, "TASK#p2 COMMENT#0": {"text": "p2", "at": [0], "pinned": True}})
    scene.apply(exit=2)
    scene.holds({"TASK#p2 COMMENT#1": None})


@on("dynalite", "moto")
@pytest.mark.parametrize(
    ("shape", "damage", "race"),
    [
        (MARKERS, {"EMAIL#new@x EMAIL": {"owner": "3"}}, {"USER#3 PROFILE": {"email": "new@x"}}),
        (MARKERS, {"EMAIL#bo@x EMAIL": None}, {"USER#2 PROFILE": None}),
        (CARTS, {"PRODUCT#a META": None}, {"PRODUCT#a META": {"price": 1}}),
    ],
    ids=["delete", "create", "element"],
)
def test_a_write_is_taken_back_if_its_source_changes_meanwhile(scene, shape, damage, race):
    given(scene, shape, damage)
    scene.plan()
    scene.before_write(lambda: scene.meanwhile(race))
    assert "taken back" in scene.apply(exit=2).stdout
    scene.holds()


@on("dynalite", "moto")
def test_an_attribute_that_is_added_during_a_move_is_kept(scene):
    given(scene, BOARD, {"USER#2 PROFILE": {"score": 21}})
    scene.plan()
    scene.before_write(lambda: scene.meanwhile({"BOARD 00000020#2": {"badge": "new"}}))
    scene.apply()
    scene.holds({"BOARD 00000020#2": None, "BOARD 00000021#2": {"badge": "new"}})


@on("dynalite", "moto")
@pytest.mark.parametrize("case", ["score", "project", "follow"])
@pytest.mark.parametrize("landed", [True, False])
def test_a_killed_run_goes_on_and_is_undone(scene, case, landed):
    shape, statement, changed = EDITS[case]
    given(scene, shape)
    scene.plan(statement)
    scene.killed("apply", number=2, landed=landed)
    scene.apply()
    scene.holds(changed)
    scene.killed("undo", number=2, landed=landed)
    scene.undo()
    scene.holds()


def test_undo_leaves_what_the_rules_still_want(scene):
    given(scene, MIRRORS)
    scene.plan(EDITS["follow"][1])
    scene.apply()
    scene.known = scene.known_with(EDITS["follow"][2])
    scene.meanwhile({"USER#1 FOLLOWS#3": {"since": 7, "muted": True}})
    assert "still asks for it" in scene.undo(exit=2).stdout
    scene.holds()


@on("local")
def test_a_retry_stages_what_is_still_missing(scene):
    given(scene, TAGS, {"TAG#b POST#2": None})
    scene.plan()
    scene.meanwhile({"POST#2 META": {"title": "Deux", "tags": {"b"}}})
    scene.apply(exit=2)
    scene.holds()
    scene.retry()
    scene.apply(name="again")
    scene.holds({"TAG#b POST#2": {"title": "Deux", "kind": "Tagged"}})


USER_AND_MARKER = """
entities:
  user: {table: app, match: {PK: "USER#${userId}", SK: PROFILE}}
  marker: {table: app, match: {PK: "EMAIL#${address}", SK: "${kind}"}}
rules:
"""
MARKER = "holder: marker, source: user, join: {address: email}"


@on("local")
@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ([f"{MARKER}, create: true"], "nothing gives kind"),
        ([f"{MARKER}, copy: {{SK: role}}, unique: true"], "does not come from the `join`"),
        ([f"{MARKER}, copy: {{owner: userId}}, move: true"], "names no attribute of the table's key"),
        ([f"{MARKER}, each: 'all[*]', create: true"], "source_each"),
        ([f"{MARKER}, copy: {{n: key(t)}}"], "key() takes"),
        ([f"{MARKER}, source_each: {{t: tags}}"], "tags[*]"),
        (["holder: user, source: user, join: {boss: userId}, orphans: delete"], "its own sources"),
        (
            [f"{MARKER}, create: {{SK: role}}", "holder: user, source: marker, join: {userId: owner}, create: true"],
            "form a cycle",
        ),
    ],
)
def test_a_bad_rule_is_refused_with_its_line(scene, rules, words):
    scene.given_rules(USER_AND_MARKER + "".join(f"  r{n}: {{{rule}}}\n" for n, rule in enumerate(rules)), MARKERS[1])
    error = scene("check", exit=1).stderr
    assert words in " ".join(error.split())
    assert "prejoin.yaml:" in error


@on("local")
def test_elements_go_only_by_the_rules_that_may_repair(scene):
    rule = "{{holder: cart, source: {0}, each: 'lines[*]', where: kind = '{0}', join: {{id: id}}, orphans: delete{1}}}"
    kinds = {"book": "", "film": "", "game": ", repair: false"}
    rules = "entities:\n" + "".join(
        f"  {name}: {{table: app, match: {{PK: {name}, SK: '${{id}}'}}}}\n" for name in [*kinds, "cart"]
    )
    rules += "rules:\n" + "".join(f"  {name}s: {rule.format(name, rest)}\n" for name, rest in kinds.items())
    lines = [{"kind": kind, "id": id} for id in ["gone", "1"] for kind in kinds]
    scene.given_rules(rules, {f"{kind} 1": {} for kind in kinds} | {"cart 1": {"lines": lines}})
    scene.plan()
    scene.apply(exit=2)
    scene.holds({"cart 1": {"lines": lines[2:]}})


@on("local")
def test_a_retry_passes_no_new_drift_down_a_chain(scene):
    items = {"USER#1": {"name": "Ada"}, "POST#1": post("1", "Ada"), "COMMENT#1": {"postId": "1", "postAuthor": "Old"}}
    scene.given(items, "post-author", "comment-post")
    scene.plan()
    scene.meanwhile({"POST#1": post("1", "Wrong")})
    scene.apply(exit=2)
    scene.retry()
    assert [change["expected"] for change in scene.changes("again")] == [{"S": "Ada"}]
