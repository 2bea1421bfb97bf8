"""The tarball, unpacked elsewhere, needs nothing of the checkout or the build environment."""

import re
import signal
import subprocess
import tarfile
import urllib.request
from pathlib import Path

import pytest
from harness import BUILD, ROOT, TOOLS
from live_blog import BRISK, live_blog
from proxy import Proxy
from tls import LOOPBACK, tls_identity

BARE_ENV = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_EC2_METADATA_DISABLED": "true"}
BARE_ENV["AWS_ENDPOINT_URL"] = "http://127.0.0.1:9"


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    archive = Path(subprocess.check_output([ROOT / "scripts/package", folder], text=True).strip())
    assert re.fullmatch(r"prejoin-[\d.]+-linux-\w+\.tar\.gz", archive.name)
    with tarfile.open(archive) as tar:
        tar.extractall(folder / "un packed", filter="data")
    (top,) = (folder / "un packed").iterdir()
    return top


def run(top, folder, *args, exit=0, env=None):
    command = [top / "bin/prejoin", *args]
    result = subprocess.run(command, cwd=folder, env=BARE_ENV | (env or {}), capture_output=True, text=True, input="")
    assert result.returncode == exit, result.stderr
    return result


def test_it_holds_the_manual_and_the_notices(top):
    assert "prejoin apply" in (top / "share/man/man1/prejoin.1").read_text()
    for script in [
        "bash-completion/completions/prejoin",
        "zsh/site-functions/_prejoin",
        "fish/vendor_completions.d/prejoin.fish",
    ]:
        assert "max-wcu" in (top / "share" / script).read_text()
    notices = (top / "share/doc/prejoin/THIRD-PARTY-NOTICES").read_text()
    assert all(name in notices for name in ["simdjson", "aws-crt-cpp", "cli11", "DuckDB", "react"])


def test_it_runs_the_demo_and_sql_on_its_own_libraries(top, tmp_path):
    assert "50 posts" in run(top, tmp_path, "demo", "--keep", ".").stdout
    query = ["sql", "--local", "blog.db", "--format", "jsonl", "SELECT count(*) AS n FROM post"]
    result = run(top, tmp_path, *query, env={"LD_DEBUG": "libs"})
    assert result.stdout == '{"n":150}\n'
    loaded = re.findall(r"calling init: (.*)", result.stderr)
    assert any("libduckdb" in path for path in loaded)
    assert [path for path in loaded if path.startswith((str(TOOLS), str(BUILD)))] == []


def test_it_serves_the_workbench(top, tmp_path):
    command = [top / "bin/prejoin", "demo", "--ui", "--no-open", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, env=BARE_ENV, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\S+", process.stdout.readline())[0]
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor)
            assert b"<script" in browser.open(address).read()
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_it_audits_and_applies_over_tls(top, prejoin, dynalite, tmp_path):
    context, authority = tls_identity(tmp_path / "tls", LOOPBACK)
    with live_blog(prejoin, dynalite, stale=[1]) as blog, Proxy(dynalite, tls=context) as secure:
        env = {"AWS_ENDPOINT_URL": secure.url, "AWS_CA_BUNDLE": str(authority)}
        flags = ["--region", "us-east-1", *BRISK]
        run(top, tmp_path, "audit", *flags, env=env, exit=2)
        run(top, tmp_path, "plan", "-o", "fix.plan", *flags, env=env)
        run(top, tmp_path, "apply", "fix.plan", "--yes", *flags, env=env)
        assert blog.name_on(1) == "Author 1"
