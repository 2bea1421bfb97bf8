"""A newcomer's slips in rules, queries and flags: none passes in silence, and each hint points the right way."""

import json

import pytest
from sql_data import typed

RULES = """
tables:
  clinic: {key: [PK, SK]}
entities:
  doctor: {table: clinic, match: {PK: "DOC#${doctorId}", SK: PROFILE}}
  visit: {table: clinic, match: {PK: "VISIT#${visitId}", SK: META}, touch: {version: increment}}
rules:
  visit-keys:
    holder: visit
    copy:
      GSI1PK: DOC#${doctorId}
  visit-doctor:
    holder: visit
    source: doctor
    join: {doctorId: doctorId}
    copy: {doctorName: name}
"""
VISIT = {"SK": "META", "doctorId": "1", "GSI1PK": "DOC#1", "doctorName": "Ada", "version": 1, "room": "room1"}
ITEMS = [
    {"PK": "DOC#1", "SK": "PROFILE", "name": "Ada"},
    {**VISIT, "PK": "VISIT#1", "status": "booked", "fee": 9, "bill": {"due": 9}},
    {**VISIT, "PK": "VISIT#2", "status": "unpaid", "fee": 100, "bill": {"due": "9"}},
    {**VISIT, "PK": "VISIT#3", "status": "booked", "fee": "54"},
]


@pytest.fixture
def clinic(prejoin):
    prejoin.write("clinic.jsonl", "".join(json.dumps(typed(item)["M"]) + "\n" for item in ITEMS))

    def run(*args, rules=RULES, **options):
        prejoin.write("prejoin.yaml", rules)
        return prejoin(*args, "--from", "clinic=clinic.jsonl", **options)

    return run


@pytest.fixture
def live(prejoin, dynalite):
    """Visit 4 is stale, and visit 5 is an orphan."""
    stale = {**VISIT, "PK": "VISIT#4", "doctorName": "Old"}
    orphan = {**VISIT, "PK": "VISIT#5", "doctorId": "2", "GSI1PK": "DOC#2"}
    items = [typed(item)["M"] for item in [*ITEMS, stale, orphan]]
    table = dynalite.create_table(indexes={"byRoom": ["room"], "GSI1": ["GSI1PK"]}, items=items)
    prejoin.use(dynalite)

    def run(*args, rules=RULES, **options):
        prejoin.write("prejoin.yaml", rules)
        return prejoin(*args, "--table", f"clinic={table}", "--settle", "0s", **options)

    return run


@pytest.mark.parametrize(
    ("query", "column"),
    [
        ("SELECT PK FROM visit ORDER BY fee DESC", "fee"),
        ("SELECT fee AS f FROM visit ORDER BY 1", "fee"),
        ("SELECT max(fee) FROM visit", "fee"),
        ("SELECT min(f) FROM (SELECT fee AS f FROM visit)", "fee"),
        ("SELECT arg_max(PK, fee) FROM visit", "fee"),
        ("SELECT median(fee) FROM visit", "fee"),
        ("SELECT list(PK ORDER BY fee) FROM visit", "fee"),
        ("SELECT list_sort(list(fee)) FROM visit", "fee"),
        ("SELECT list_max(list(fee)) FROM visit", "fee"),
        ("SELECT rank() OVER (ORDER BY fee) FROM visit", "fee"),
        ("SELECT PK FROM visit WHERE fee > '50'", "fee"),
        ("SELECT a.PK FROM visit a JOIN visit b ON a.fee < b.fee", "fee"),
        ("SELECT PK FROM visit ORDER BY bill.due", "bill.due"),
        ("SELECT PK FROM visit v JOIN 'rooms.csv' USING (room) ORDER BY v.fee", "fee"),
        ("SELECT fee AS f, rooms.floor FROM visit JOIN './rooms.csv' USING (room) ORDER BY f", "fee"),
        ("SELECT fee FROM visit JOIN read_csv('rooms.csv', delim = (',')) r USING (room) ORDER BY 1", "fee"),
        ("SELECT visit.fee AS f FROM visit, read_json('clinic.jsonl') ORDER BY f", "fee"),
        ("SUMMARIZE SELECT max(fee) FROM visit", "fee"),
        ("PIVOT (SELECT status, fee AS f FROM visit) ON status IN ('booked') USING max(f)", "fee"),
    ],
)
def test_a_mixed_column_is_never_ordered_as_text(prejoin, clinic, query, column):
    prejoin.write("rooms.csv", "room,floor\nroom1,2\n")
    error = clinic("sql", query, exit=1).stderr
    assert f"needs `{column}` in order" in error and f"TRY_CAST({column} AS" in error


def test_a_mixed_column_is_ordered_once_it_is_cast(clinic):
    def fees(order):
        rows = clinic("sql", "--format", "jsonl", f"SELECT fee FROM visit ORDER BY {order}").lines()
        return [row["fee"] for row in rows]

    assert fees("TRY_CAST(fee AS DECIMAL(38, 9))") == [9, "54", 100]
    assert fees("fee ->> '$'") == [100, "54", 9]
    assert fees("PK") == [9, 100, "54"]
    assert fees("fee::VARCHAR LIKE '1%' DESC, PK") == [100, 9, "54"]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT PK FROM visit WHERE fee LIKE '5%'",
        "SELECT 'F#' || bill.due FROM visit",
        "SELECT a.PK FROM visit a JOIN visit b ON a.fee = b.doctorId",
        "SELECT f FROM (SELECT fee AS f FROM visit) WHERE f IN ('54', '9')",
    ],
)
def test_a_mixed_column_is_never_taken_for_text(clinic, query):
    assert "as text, and text in JSON has quotes" in clinic("sql", query, exit=1).stderr


def test_a_mixed_column_may_stand_beside_a_csv_file_or_an_open_pivot(prejoin, clinic):
    prejoin.write("rooms.csv", "room,floor\nroom1,2\n")
    query = "SELECT fee FROM visit JOIN 'rooms.csv' USING (room) WHERE _item LIKE '%booked%' ORDER BY rooms.floor, PK"
    assert clinic("sql", "--format", "jsonl", query).lines() == [{"fee": 9}, {"fee": "54"}]
    pivot = "PIVOT (SELECT status, {} AS f FROM visit) ON status USING max(f)"
    assert clinic("sql", "--format", "jsonl", pivot.format("version")).lines() == [{"booked": 1, "unpaid": 1}]
    assert "Give each PIVOT its values" in clinic("sql", pivot.format("fee"), exit=1).stderr


@pytest.mark.parametrize("where", ["status = 'Booked'", "status IN ('gone', 'boked')", "status = 'bokoed'"])
def test_a_misspelt_value_in_where_is_an_error(clinic, where):
    rules = f"{RULES}    where: {where}\n"
    assert "The nearest value is 'booked'" in clinic("audit", rules=rules, exit=1).stderr
    assert "checked nothing" in clinic("audit", rules=f"{rules}    optional: [status]\n").stderr


@pytest.mark.parametrize("where", ["status = 'paid'", "room = 'room2'", "status = 'booked' AND room = 'none'"])
def test_a_where_that_fits_nothing_is_noted(clinic, where):
    assert "Rule visit-doctor checked nothing" in clinic("audit", rules=f"{RULES}    where: {where}\n").stderr


def test_right_rules_and_a_backfill_get_no_note(clinic):
    assert clinic("audit", rules=f"{RULES}    where: status = 'unpaid'\n").stderr == ""
    assert clinic("audit", rules=RULES.replace("doctorName:", "seenBy:"), exit=2).stderr == ""


def test_unquoted_text_is_told_to_take_quotes(clinic):
    error = clinic("audit", rules=f"{RULES}    where: status = booked\n", exit=1).stderr
    assert "single quotes: 'booked'" in error and "nearest" not in error


@pytest.mark.parametrize(("right", "slip"), [("doctorName", "docterName"), ("version", "verison")])
@pytest.mark.parametrize("command", [["audit"], ["plan", "-o", "fix.plan"]])
def test_a_misspelt_written_name_is_refused_unless_it_is_new(clinic, command, right, slip):
    rules = RULES.replace(right, slip)
    error = clinic(*command, rules=rules, exit=1).stderr
    assert f"write {slip}, which no visit seen has. The nearest name is {right}." in error
    assert clinic(*command, rules=rules.replace("touch:", f"optional: [{slip}], touch:"), exit=None).returncode != 1


@pytest.mark.parametrize("template", ["DOC#{doctorId}", "$status#$room", '"{status}#{room}"'])
def test_another_template_syntax_is_shown_ours(clinic, template):
    rules = RULES.replace("GSI1PK: DOC#${doctorId}", f"GSI1PK: {template}")
    assert "${...}" in clinic("check", rules=rules, exit=1).stderr


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        (["plan", "-o", "x.plan", "DELETE FROM visit WHERE status LIKE 'b%'"], "begins_with("),
        (["apply", "x.plan", "--dry-run"], "prejoin show"),
        (["audit", "--rule", "prejoin.yaml"], "--rules"),
        (["audit", "clinic"], "tables come from the rules"),
    ],
)
def test_habits_from_other_tools_get_the_right_hint(clinic, args, hint):
    assert hint in clinic(*args, exit=1).stderr


def test_an_index_on_a_derived_key_is_suggested_for_via(live):
    for command in ("check", "advise"):
        advice = live(command, "--format", "json", exit=None).stdout
        assert "`via: GSI1`" in advice and "update-table" not in advice
    assert live("check", "--format", "json", rules=f"{RULES}    via: GSI1\n").json()["advice"] == []


def test_apply_and_undo_say_what_is_left(live, prejoin):
    live("plan", "-o", "fix.plan")
    assert "Nothing to take back" in live("undo", "fix.plan", "--yes").stdout
    applied = live("apply", "fix.plan", "--yes", exit=2).stdout
    assert "Everything that can be written is written" in applied and "--state blocked" in applied
    assert "Done. 1 write." in live("undo", "fix.plan", "--yes").stdout


def test_a_plan_that_may_write_nothing_says_which_line_to_remove(live):
    rules = f"{RULES}    repair: false\n"
    assert "remove its `repair: false` line" in live("plan", "-o", "fix.plan", rules=rules).stdout


def test_discover_writes_the_key_of_a_live_table(live):
    assert "key: [PK, SK]" in live("discover", "clinic", rules="rules: {}").stdout
