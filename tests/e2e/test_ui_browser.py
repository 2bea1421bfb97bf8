"""The workbench in real Chromium. The steps are in web/tests/scenarios.js."""

import shutil
import subprocess

import pytest
from blog_model import RENAME, post_item, texts
from harness import ROOT, TOOLS
from workbench import BIO, MARKUP, WIDE_NUMBER, Blog, launch

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on PATH")


@pytest.fixture(scope="module", autouse=True)
def playwright():
    subprocess.run([ROOT / "scripts/web-packages"], check=True)


@pytest.fixture
def blog(prejoin, dynalite):
    return Blog(prejoin, dynalite)


@pytest.fixture
def browse(prejoin):
    def run(scenario, *arguments, flags=("--allow-writes",)):
        with launch(prejoin, *flags) as ui:
            command = [TOOLS / "build/bin/node", ROOT / "web/tests/scenarios.js", scenario, ui.address, *arguments]
            result = subprocess.run(command, capture_output=True, text=True, timeout=600)
            assert result.returncode == 0, result.stderr

    return run


def test_rename_review_reject_one_apply_and_undo(prejoin, blog, browse):
    browse("rename")
    copy = texts(authorName="Mara V.")
    assert blog.items() == blog.original_with(USER_12=texts(name="Mara V."), POST_a=copy, POST_c=copy)
    shown = prejoin("show", "edit-1.plan", "--format", "jsonl", exit=None).lines()
    assert sorted(change["state"] for change in shown) == ["applied", "applied", "applied", "rejected"]
    applied = blog.items()
    browse("undo")
    assert blog.items() == blog.original
    browse("applyAgain")
    assert blog.items() == applied


def test_a_plan_from_the_command_line_shows_what_was_skipped(prejoin, blog, browse):
    prejoin("plan", "-o", "rename.plan", RENAME)
    blog.server.put(blog.table, [post_item("a", 7, "Ines Roy")])
    browse("skipped")
    assert blog.items()["POST#a"] == post_item("a", 7, "Ines Roy")


def test_a_costly_apply_asks_and_can_be_found_again_and_stopped(prejoin, blog, browse):
    blog.server.put(blog.table, [post_item(f"n{number}", 12, "Mara Vance") for number in range(1000)])
    prejoin("plan", "-o", "rename.plan", RENAME)
    browse("stopAfterReload", flags=("--allow-writes", "--max-wcu", "2", "--max-cost", "0"))
    names = [item.get("authorName") for item in blog.items().values()]
    assert {"S": "Mara Vance"} in names
    prejoin("apply", "rename.plan", "--yes", "--settle", "0s", "--max-wcu", "unlimited")
    assert {"S": "Mara Vance"} not in [item.get("authorName") for item in blog.items().values()]


def test_join_with_completion_errors_explain_history_and_download(blog, browse):
    browse("join")
    assert blog.items() == blog.original


@pytest.mark.parametrize("scenario", ["lastOfTwoMillionRows", "cancelQuery", "builder", "costAndAdvice"])
def test_views_that_only_read(blog, browse, scenario):
    browse(scenario)
    assert blog.items() == blog.original


def test_audit_jump_between_copy_and_source_and_repair(blog, browse):
    browse("auditAndRepair")
    assert blog.items() == blog.original_with(POST_d=texts(authorName="Ines Roy"))


def test_add_and_delete_in_one_plan(blog, browse):
    browse("addAndDeleteByKeyboard")
    assert blog.items().keys() == blog.original.keys() - {"POST#b"} | {"NOTE#1"}


def test_long_text_differs_word_by_word(blog, browse):
    browse("wordDiff", BIO.replace("rivers", "glaciers"))


def test_numbers_keep_every_digit_and_markup_stays_text(blog, browse):
    typed = str(int(WIDE_NUMBER) + 1)
    browse("exactNumbersAndPlainText", WIDE_NUMBER, typed, MARKUP)
    assert blog.items() == blog.original_with(USER_12={"balance": {"N": typed}})


def test_the_page_runs_no_added_script_and_reaches_no_other_server(blog, browse):
    browse("policy", blog.server.url)


def test_account_and_region_stay_in_view_and_apply_is_off_when_read_only(blog, browse):
    arn = blog.server.client.describe_table(TableName=blog.table)["Table"]["TableArn"]
    browse("readOnly", arn.split(":")[4], flags=())
    assert blog.items() == blog.original


def test_discovery_saves_only_the_accepted_rule(prejoin, demo, browse, tmp_path):
    (tmp_path / "prejoin.yaml").unlink()
    browse("discover", flags=("--local", "blog.db"))
    rules = prejoin("check", "--local", "blog.db", "--format", "json").json()["rules"]
    assert [rule["repair"] for rule in rules] == [False]
