"""The SQL shell, on a pseudo-terminal."""

import contextlib
import os
import pty
import select
import signal
import termios
import time

import pytest
from harness import wait_until
from sql_data import BLOG, RULES, store_flags


class Shell:
    def __init__(self, process, terminal):
        self.process = process
        self.terminal = terminal
        self.unread = b""

    def expect(self, text):
        """Returns all that came before it."""
        deadline = time.monotonic() + 60
        while text.encode() not in self.unread:
            assert select.select([self.terminal], [], [], deadline - time.monotonic())[0], (text, self.unread)
            self.unread += os.read(self.terminal, 65536)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def type(self, keys, prompt="prejoin> "):
        self.expect(prompt)
        wait_until(lambda: not termios.tcgetattr(self.terminal)[3] & termios.ICANON, "the editor to take over")
        os.write(self.terminal, keys.encode())


@pytest.fixture
def open_shell(prejoin):
    prejoin.write("prejoin.yaml", RULES)
    flags = store_flags("files", {"blog": BLOG}, prejoin, None)
    env = {"HOME": prejoin.folder, "XDG_STATE_HOME": None, "TMPDIR": prejoin.folder, "TERM": "dumb", "LC_ALL": "C"}

    @contextlib.contextmanager
    def opened():
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 200))
        with prejoin.start("sql", *flags, env=env, stdin=theirs, stdout=theirs, stderr=theirs) as process:
            try:
                yield Shell(process, ours)
            finally:
                process.kill()
                os.close(ours)
                os.close(theirs)

    return opened


def test_a_statement_of_several_lines_comes_back_from_the_history(open_shell, prejoin):
    with open_shell() as shell:
        shell.type("SELECT upper(name || 'é') -- not yet;\n")
        shell.type("FROM user WHERE userId = '1';\n", prompt="... ")
        shell.expect("ADAÉ")
        shell.type("\x04")
        assert shell.process.wait() == 0
    assert (prejoin.folder / ".local/state/prejoin/sql_history").stat().st_mode & 0o077 == 0
    with open_shell() as shell:
        shell.type("\x10\n")
        shell.expect("ADAÉ")


def test_tab_completes_tables_and_attributes(open_shell):
    with open_shell() as shell:
        shell.type("FROM po\t p SEL\t p.authorn\t WHERE tit\t = 'Stale';\n")
        shell.expect("Old Bo")


def test_an_error_or_ctrl_c_leaves_the_shell_open(open_shell, prejoin):
    with open_shell() as shell:
        shell.type("FROM nowhere;\n")
        shell.expect("no table or entity")
        shell.type("SELECT sum(hash(range)) FROM range(1000000000000000);\n")
        wait_until(lambda: list(prejoin.folder.glob("prejoin-*")), "the query to start")
        shell.process.send_signal(signal.SIGINT)
        shell.expect("Cancelled.")
        shell.type(".format jsonl\n")
        shell.type("SELECT count(*) AS n FROM post;\n")
        shell.expect('{"n":4}')
        shell.type(".quit\n")
        assert shell.process.wait() == 0
