"""Fixtures for tests through the real binary. Run them with `make e2e`."""

import os
from pathlib import Path

import pytest
from harness import TOOLS, Prejoin, serve


@pytest.fixture
def prejoin(tmp_path):
    """Runs the binary in the test's own folder."""
    return Prejoin(tmp_path)


@pytest.fixture
def demo(prejoin):
    """The same, with the demo's blog.db and prejoin.yaml there."""
    prejoin("demo", "--keep", ".", "--no-story")
    return prejoin


@pytest.fixture(scope="session")
def dynalite():
    command = [TOOLS / "build/bin/node", TOOLS / "node/node_modules/dynalite/cli.js", "--host", "127.0.0.1"]
    with serve([*command, "--createTableMs", "0", "--deleteTableMs", "0", "--port"]) as server:
        yield server


@pytest.fixture(scope="session")
def moto():
    with serve([TOOLS / "test/bin/moto_server", "-H", "127.0.0.1", "-p"]) as server:
        yield server


@pytest.fixture(scope="session")
def samples():
    """Public sample data. Rules and expected findings for it are in `samples.parent / "examples"`."""
    if not os.environ.get("PREJOIN_SAMPLES"):
        pytest.skip("PREJOIN_SAMPLES is not set")
    return Path(os.environ["PREJOIN_SAMPLES"])
