"""A running `prejoin ui`, and a small blog for it to show."""

import contextlib
import http.client
import json
from urllib.parse import parse_qs, urlsplit

RULES = """
tables:
  blog: {name: %s}
entities:
  user:
    table: blog
    match: {PK: "USER#${userId}", SK: PROFILE}
  post:
    table: blog
    match: {PK: "POST#${postId}", SK: META}
rules:
  post-author:
    holder: post
    source: user
    join: {authorId: "U#${userId}"}
    copy: {authorName: name}
"""
RENAME = "UPDATE user SET name = 'Mara V.' WHERE userId = '12'"
WIDE_NUMBER = "12345678901234567890123456789012345678"
MARKUP = '<img src=x onerror="document.title=1"><b>hi</b>'
BIO = "Writes about maps and rivers, and about the people who have drawn them over the last four hundred years or so."


def texts(**attributes):
    return {name: {"S": text} for name, text in attributes.items()}


def post(name, author, author_name):
    return texts(PK=f"POST#{name}", SK="META", authorId=f"U#{author}", authorName=author_name)


class Blog:
    """Two users and five posts, of which POST#d is stale."""

    def __init__(self, prejoin, server):
        mara = texts(PK="USER#12", SK="PROFILE", name="Mara Vance", motto=MARKUP, bio=BIO)
        mara |= {"balance": {"N": WIDE_NUMBER}, "tags": {"SS": ["a"]}, "avatar": {"B": b"\x00\xff"}}
        items = [mara, texts(PK="USER#7", SK="PROFILE", name="Ines Roy")]
        items += [post(name, 12, "Mara Vance") for name in "abc"] + [post("d", 7, "Old Name"), post("e", 7, "Ines Roy")]
        self.server = server
        self.table = server.create_table(indexes={"byAuthor": ("authorId", "SK")}, items=items)
        self.original = self.items()
        prejoin.use(server)
        prejoin.write("prejoin.yaml", RULES % self.table)

    def items(self):
        return {item["PK"]["S"]: item for item in self.server.scan(self.table)}

    def original_with(self, **changes):
        """`USER_12={...}` gives that item these attributes."""
        return {key: item | changes.get(key.replace("#", "_"), {}) for key, item in self.original.items()}


class Workbench:
    def __init__(self, address):
        self.address = address
        parts = urlsplit(address)
        self.port = parts.port
        self.token = parse_qs(parts.query)["token"][0]

    def request(self, method, path, body=None, **headers):
        """Returns the response, with its bytes as `body`."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.body = response.read()
            return response

    def post(self, name, arguments, **headers):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json", **headers}
        return self.request("POST", f"/api/{name}", json.dumps(arguments), **headers)

    def reply(self, name, /, **arguments):
        reply = json.loads(self.post(name, arguments).body)
        while "task" in reply:
            reply = json.loads(self.post("task", {"task": reply["task"]}).body)
        return reply

    def call(self, name, /, **arguments):
        reply = self.reply(name, **arguments)
        assert "result" in reply, reply
        return reply["result"]

    def refusal(self, name, /, **arguments):
        reply = self.reply(name, **arguments)
        assert "error" in reply, reply
        return reply["error"]


@contextlib.contextmanager
def launch(prejoin, *flags, command=("ui", "--settle", "0s", "--no-open"), env=None):
    with prejoin.start(*command, *flags, env=env) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), address or process.stderr.read()
            yield Workbench(address)
            process.terminate()
            assert process.wait(timeout=60) == 0, process.stderr.read()
        finally:
            process.kill()
