"""The manual works as written: each page's `sh` blocks run in order on the demo's store, and its `yaml` blocks load."""

import os
import re
import subprocess

import jsonschema
import pytest
import yaml
from harness import BINARY, ROOT
from manual import SCHEMA, command_names, rules_error

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"
# Exit status 2 reports drift, which the demo's store has.
SHELL_PRELUDE = """set -e -o pipefail
prejoin() { command prejoin "$@" || [[ $? == 2 ]]; }
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if page != TUTORIAL and blocks(page, language)]


def run_block(prejoin, block):
    env = prejoin.env | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    command = ["bash", "-c", SHELL_PRELUDE + block]
    result = subprocess.run(command, cwd=prejoin.folder, env=env, input="", capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, f"{block}\n{result.stderr}"
    return result.stdout


@pytest.mark.parametrize("page", pages_with("sh"))
def test_commands_run(prejoin, demo, page):
    for block in blocks(page, "sh"):
        run_block(prejoin, block)


def test_the_tutorial_runs_in_an_empty_folder_and_shows_what_it_says(prejoin):
    output = ""
    for language, block in re.findall(r"^```(sh|text)\n(.*?)^```$", TUTORIAL.read_text(), re.MULTILINE | re.DOTALL):
        if language == "sh":
            output = run_block(prejoin, block)
        else:
            assert block.strip() in output


@pytest.mark.parametrize("page", pages_with("yaml"))
def test_rules_load(prejoin, page):
    for block in blocks(page, "yaml"):
        assert rules_error(prejoin, block) is None
        jsonschema.validate(yaml.safe_load(block), SCHEMA)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_every_command(prejoin):
    reference = (ROOT / "docs/commands.md").read_text()
    assert [name for name in command_names(prejoin) if f"[`{name}`]" not in reference] == []


def test_the_page_of_flags_is_up_to_date(prejoin):
    assert (ROOT / "docs/flags.md").read_text() == prejoin("man", "--markdown").stdout, "run `make flags`"
