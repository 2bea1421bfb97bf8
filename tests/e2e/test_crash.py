"""A rename that is killed, throttled, lied to and left with no disk still ends right, and can be taken back.

PREJOIN_FULL_SIZE=1 runs it with 10,000 copies.
"""

import collections
import itertools
import os
import random
import resource
import signal
import threading

import pytest
from harness import Server, wait_until
from live_blog import live_blog
from proxy import HANG_UP

COPIES = 10_000 if os.environ.get("PREJOIN_FULL_SIZE") else 600
KILLS = 20
STEPS = {"BatchGetItem", "UpdateItem"}
NEW_NAME = "Mara V."


class SortedIndex(Server):
    """dynalite tells an index's ties apart by a 24-bit hash, and so drops a few of 10,000. A sort key avoids ties."""

    def create_table(self, indexes, **options):
        return super().create_table(indexes={name: [*key, "PK"] for name, key in indexes.items()}, **options)


@pytest.fixture
def blog(prejoin, dynalite):
    with live_blog(prejoin, SortedIndex(dynalite.url), users=1, posts=COPIES) as blog:
        yield blog


def expected(original, name, version):
    items = {key: dict(item) for key, item in original.items()}
    for item in items.values():
        if "authorName" in item:
            item.update(authorName={"S": name}, version={"N": str(version)})
        else:
            item["name"] = {"S": name}
    return items


def assert_each_written_once(blog, original, name, version):
    assert blog.items() == expected(original, name, version)
    writes = collections.Counter(request.body["Key"]["PK"]["S"] for request in blog.proxy.committed)
    assert writes == dict.fromkeys(original, 1)
    blog("audit")
    blog.proxy.reset()


def kill_after(blog, command, requests):
    """Lets that many reads and writes through, and sends SIGKILL between the last one's effect and its reply."""
    arrivals, answered = itertools.count(1), itertools.count(1)
    due, dead = threading.Event(), threading.Event()

    def admit(request):
        if request.operation in STEPS and next(arrivals) > requests:
            dead.wait()
            return HANG_UP

    def hold_the_last(request, reply):
        if request.operation in STEPS and next(answered) >= requests:
            due.set()
            dead.wait()

    blog.proxy.before, blog.proxy.after = admit, hold_the_last
    with blog.start(command, "fix.plan", "--yes") as process:
        try:
            wait_until(lambda: due.is_set() or process.poll() is not None, "the moment to kill", seconds=600)
        finally:
            process.kill()
            output = process.communicate()
            dead.set()
    assert process.returncode == -signal.SIGKILL, output


def run_through_kills(blog, command, kills):
    draws = random.Random(kills)
    share = COPIES // kills
    # The first two fall on the source's own write and the reads around it.
    for requests in [1, 2, *(draws.randrange(share // 2, share) for _ in range(kills - 2))]:
        kill_after(blog, command, requests)
    assert len(blog.proxy.committed) > COPIES // 10
    blog.proxy.before = blog.proxy.after = None
    blog(command, "fix.plan", "--yes")


def test_twenty_kills_leave_every_copy_written_once_and_undo_restores_them(blog):
    original = blog.items()
    blog.plan_rename(0, NEW_NAME)
    blog.proxy.throttle, blog.proxy.lose_replies = 0.02, 0.05

    run_through_kills(blog, "apply", KILLS)
    print(f"{blog.proxy.throttled} requests throttled, {blog.proxy.lost} committed writes answered with a 500")
    assert blog.proxy.throttled and blog.proxy.lost
    assert blog.states() == {"applied": COPIES + 1}
    assert_each_written_once(blog, original, NEW_NAME, version=2)

    run_through_kills(blog, "undo", 6)
    assert_each_written_once(blog, original, "Author 0", version=3)


@pytest.mark.parametrize("commits", [0, 1, COPIES // 2])
def test_a_full_disk_loses_nothing(blog, commits):
    """From that many writes on, no file of the process can be written: a size limit stands in for the disk."""
    original = blog.items()
    blog.plan_rename(0, NEW_NAME)
    started = threading.Event()

    def fill_disk(request, reply):
        started.wait()
        if len(blog.proxy.committed) >= commits and process.poll() is None:
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, 0))

    blog.proxy.after = fill_disk
    # Python ignores SIGXFSZ, and so the child will: its writes fail with an error instead.
    with blog.start("apply", "fix.plan", "--yes", restore_signals=False) as process:
        started.set()
        _, error = process.communicate()
    blog.proxy.after = None
    assert process.returncode == 1 and "fix.plan" in error and "disk" in error, error

    blog("apply", "fix.plan", "--yes")
    assert_each_written_once(blog, original, NEW_NAME, version=2)
    blog("undo", "fix.plan", "--yes")
    assert_each_written_once(blog, original, "Author 0", version=3)
