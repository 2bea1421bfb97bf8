"""The code that `prejoin expr --lang` emits, run against a server."""

import json
import subprocess

import pytest
from harness import TOOLS
from wire import call, canonical

# What ends a literal, or is run inside one, in some language.
TEXT = 'it\'s "q" \\ \\n \\u0041 \n\r\t `id` $(id) ${x} {$x} #{x} @x@ %s \x1b[31m \x00 \x85 \u2028 \u202e é 😀'
NAME = "a'\"\\ $x\n"
RUNNERS = {
    "cli": ("code.sh", ["bash", "-e"]),
    "javascript": ("code.mjs", [TOOLS / "build/bin/node"]),
    "javascript-document": ("code.mjs", [TOOLS / "build/bin/node"]),
    "python": ("code.py", [TOOLS / "test/bin/python"]),
}
LANGUAGES = [*RUNNERS, "json", "partiql", "java", "kotlin", "go", "dotnet", "rust", "php", "ruby", "cpp"]


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


LITERAL = f"""{{'PK': {quoted(TEXT)}, 'SK': 'x', {quoted(NAME)}: [true, null, [], {{}}, {{'k': -1.5}}], 'empty': '',
  'wide': 12345678901234567890123456789012345678, 'bytes': b'AP8=', 'ss': <<{quoted(TEXT)}, 'b'>>,
  'ns': <<1, 9007199254740993>>, 'bs': <<b'AQ==', b'Ag=='>>}}"""
ITEM = {
    "PK": {"S": TEXT},
    "SK": {"S": "x"},
    NAME: {"L": [{"BOOL": True}, {"NULL": True}, {"L": []}, {"M": {}}, {"M": {"k": {"N": "-1.5"}}}]},
    "empty": {"S": ""},
    "wide": {"N": "12345678901234567890123456789012345678"},
    "bytes": {"B": "AP8="},
    "ss": {"SS": [TEXT, "b"]},
    "ns": {"NS": ["1", "9007199254740993"]},
    "bs": {"BS": ["AQ==", "Ag=="]},
}


@pytest.fixture(params=RUNNERS)
def run(request, prejoin):
    """Emits a statement's code, runs it, and returns what it prints."""
    (prejoin.folder / "node_modules").symlink_to(TOOLS / "node/node_modules")
    name, command = RUNNERS[request.param]

    def run(server, statement):
        prejoin.use(server)
        code = prejoin("expr", "--lang", request.param, "--key", "PK,SK", "-", input=statement).stdout
        script = prejoin.write(name.replace("code", "emitted"), code)
        env = {**prejoin.env, "PATH": f"{TOOLS}/test/bin:{prejoin.env['PATH']}", "AWS_PAGER": ""}
        result = subprocess.run([*command, script], env=env, capture_output=True, text=True, check=False)
        assert result.returncode == 0, code + result.stderr
        return result.stdout

    return run


def stored(server, table):
    return sorted(canonical(item) for item in call(server, "Scan", {"TableName": table})[1]["Items"])


def test_text_and_every_type_arrive_unchanged(run, dynalite):
    table = dynalite.create_table()
    run(dynalite, f"INSERT INTO {table} VALUE {LITERAL}")
    assert stored(dynalite, table) == [canonical(ITEM)]

    key = f"PK = {quoted(TEXT)} AND SK = 'x'"
    run(dynalite, f"UPDATE {table} SET `{NAME}`[0] = {quoted(TEXT)} WHERE {key} AND contains(ss, {quoted(TEXT)})")
    assert stored(dynalite, table) == [canonical({**ITEM, NAME: {"L": [{"S": TEXT}, *ITEM[NAME]["L"][1:]]}})]
    assert ITEM["wide"]["N"] in run(dynalite, f"SELECT wide FROM {table} WHERE {key}")


def test_reads_follow_every_page_and_stop_at_the_limit(run, dynalite):
    """Twelve items of 300 KB take four pages."""
    items = [
        {"PK": {"S": "p"}, "SK": {"S": f"mark{n:02}"}, "n": {"N": str(n)}, "pad": {"S": "x" * 300_000}}
        for n in range(12)
    ]
    table = dynalite.create_table(items=items)

    def found(statement):
        output = run(dynalite, statement)
        return [n for n in range(12) if f"mark{n:02}" in output]

    assert found(f"SELECT SK FROM {table} WHERE n <> 5") == [n for n in range(12) if n != 5]
    assert found(f"SELECT SK FROM {table} WHERE PK = 'p' AND n < 7 ORDER BY SK DESC LIMIT 3") == [4, 5, 6]


def test_transactions(run, moto):
    table = moto.create_table(items=[{"PK": {"S": "p"}, "SK": {"S": sort}} for sort in ("edit", "drop", "check")])
    run(
        moto,
        f"""INSERT INTO {table} VALUE {LITERAL}; UPDATE {table} SET t = {quoted(TEXT)} WHERE PK = 'p' AND SK = 'edit';
        DELETE FROM {table} WHERE PK = 'p' AND SK = 'drop'; SELECT * FROM {table} WHERE PK = 'p' AND SK = 'check'""",
    )
    left = [ITEM, {"PK": {"S": "p"}, "SK": {"S": "edit"}, "t": {"S": TEXT}}, {"PK": {"S": "p"}, "SK": {"S": "check"}}]
    assert stored(moto, table) == sorted(map(canonical, left))

    output = run(
        moto, ";".join(f"SELECT SK FROM {table} WHERE PK = 'p' AND SK = '{sort}'" for sort in ("drop", "check"))
    )
    assert "check" in output
    assert "drop" not in output


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_language_lets_text_out_of_its_literal(prejoin, language):
    statement = f"UPDATE blog SET a = {quoted(TEXT)} WHERE id = 1"
    code = prejoin("expr", "--lang", language, "--key", "id", "-", input=statement).stdout
    (line,) = [line for line in code.split("\n") if "😀" in line]
    assert line.strip().isprintable()
    assert r"\"q\" \\ \\n \\u0041 \n\r\t" in line
    assert "@x@" in line
    assert (r"\${x} {\$x}" in line) == (language in ("kotlin", "php"))
    assert (r"\#{x}" in line) == (language == "ruby")


def test_partiql_passes_what_it_cannot_quote_as_parameters(prejoin):
    def partiql(statement, **options):
        return prejoin("expr", "--lang", "partiql", "--key", "id", "-", input=statement, **options)

    comment, statement = partiql(
        f"UPDATE t SET a = {quoted(TEXT)}, b = 'it''s' ADD s <<1>> WHERE id = b'AQ==' AND c IN (1, 2) AND attribute_exists(d)"
    ).stdout.splitlines()
    assert json.loads(comment.removeprefix("-- Parameters: ")) == [{"S": TEXT}, {"B": "AQ=="}]
    assert statement == (
        """UPDATE "t" SET "a" = ? SET "b" = 'it''s' SET "s" = set_add("s", <<1>>) """
        """WHERE "id" = ? AND "c" IN [1, 2] AND "d" IS NOT MISSING"""
    )
    assert "SET n = n + 1" in partiql("UPDATE t ADD n 1 WHERE id = 1", exit=1).stderr
