"""Random statements, built by `prejoin expr` and run on independent servers, against our own evaluator.

PREJOIN_STATEMENT_COUNT=5000 makes a longer run.
"""

import collections
import json
import os
import subprocess

import pytest
from harness import BUILD
from wire import call, canonical

KEY = {"PK": {"S": "w"}, "SK": {"S": "w"}}
OUTCOMES = {None: "written", "ConditionalCheckFailedException": "condition failed", "ValidationException": "refused"}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    path = tmp_path_factory.mktemp("statements") / "cases.jsonl"
    command = [BUILD / "prejoin_tests", "--gtest_filter=Statement.EvaluatesRandomCasesForTheServers"]
    subprocess.run(command, env={**os.environ, "PREJOIN_STATEMENT_CASES": str(path)}, check=True, capture_output=True)
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def build(prejoin, statement, *flags):
    """The operation and its requests; or nothing and the error."""
    result = prejoin("expr", "--key", "PK,SK", *flags, "-", input=statement, exit=None)
    if result.returncode:
        return None, result.stderr
    operation = next(word for word in result.stderr.split() if not word.isdigit())
    requests = result.json()
    return operation, requests if isinstance(requests, list) else [requests]


def read(server, table, operation, requests, statement):
    items = []
    for request in requests:
        start = {}
        while True:
            error, reply = call(server, operation, {**request, "TableName": table, **start})
            if error:
                return reply
            items += reply.get("Items", [reply["Item"]] if "Item" in reply else [])
            if "LastEvaluatedKey" not in reply:
                break
            start = {"ExclusiveStartKey": reply["LastEvaluatedKey"]}
    return arranged(items[: int(statement.split()[-1])] if " LIMIT " in statement else items, statement)


def arranged(items, statement):
    texts = [canonical(item) for item in items]
    return texts if " ORDER BY " in statement else sorted(texts)


def write(server, table, operation, request, before):
    call(
        server,
        *(
            ("PutItem", {"TableName": table, "Item": before})
            if before
            else ("DeleteItem", {"TableName": table, "Key": KEY})
        ),
    )
    error, _ = call(server, operation, {**request, "TableName": table})
    _, reply = call(server, "GetItem", {"TableName": table, "Key": KEY, "ConsistentRead": True})
    return OUTCOMES.get(error, error), canonical(reply.get("Item"))


def test_selects(prejoin, cases, dynalite, moto):
    tables = {"dynalite": (dynalite, dynalite.create_table()), "moto": (moto, moto.create_table())}
    for server, table in tables.values():
        for item in (case["item"] for case in cases if "item" in case):
            assert call(server, "PutItem", {"TableName": table, "Item": item})[0] is None
    tally = collections.Counter()
    for case in (case for case in cases if "items" in case):
        statement = case["statement"]
        operation, requests = build(prejoin, statement)
        if not operation and "--scan" in requests:
            operation, requests = build(prejoin, statement, "--scan")
        tally[operation] += 1
        if operation:
            assert read(*tables[case["server"]], operation, requests, statement) == arranged(
                case["items"], statement
            ), statement
        elif "No item can fit" in requests:
            assert not case["items"], statement
        else:
            assert "has no order" in requests or "across requests" in requests, statement
    print(tally)
    assert set(tally) == {"GetItem", "Query", "Scan", None}
    assert tally[None] < 0.2 * tally.total()


def test_writes(prejoin, cases, dynalite):
    table = dynalite.create_table()
    tally = collections.Counter()
    for case in (case for case in cases if "outcome" in case):
        operation, requests = build(prejoin, case["statement"])
        if not operation:
            assert case["outcome"] != "written", (case, requests)
            tally["explained"] += 1
            continue
        outcome, after = write(dynalite, table, operation, requests[0], case["before"])
        assert after == canonical(case["after"]), case
        assert case["outcome"] in (outcome, "nothing to delete"), case
        tally[outcome] += 1
    print(tally)
    assert set(tally) == {*OUTCOMES.values(), "explained"}
