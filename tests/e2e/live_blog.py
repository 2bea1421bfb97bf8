"""A blog on a test server, behind the recording proxy, for tests of plan, apply and undo."""

import contextlib

from proxy import Proxy

RULES = """
tables:
  blog: {name: TABLE}
entities:
  user:
    table: blog
    match:
      PK: USER#${userId}
      SK: PROFILE
  post:
    table: blog
    match:
      PK: POST#${postId}
      SK: META
    touch:
      version: increment
rules:
  post-author:
    holder: post
    source: user
    join:
      authorId: U#${userId}
    copy:
      authorName: name
"""
BRISK = ("--settle", "0s", "--max-rcu", "unlimited", "--max-wcu", "unlimited")


def user_key(number):
    return {"PK": {"S": f"USER#{number}"}, "SK": {"S": "PROFILE"}}


def post_key(number):
    return {"PK": {"S": f"POST#{number}"}, "SK": {"S": "META"}}


def make_post(number, author, name):
    return post_key(number) | {
        "authorId": {"S": f"U#{author}"},
        "authorName": {"S": name},
        "title": {"S": f"Post {number}"},
        "views": {"N": "9007199254740993"},
        "tags": {"SS": ["a"]},
        "thumbnail": {"B": b"\x00\xff"},
        "version": {"N": "1"},
    }


class Blog:
    """Post n is by user n % users, who is called "Author n". A stale post says "Old name"."""

    def __init__(self, prejoin, server, proxy, users, posts, stale):
        items = [user_key(n) | {"name": {"S": f"Author {n}"}} for n in range(users)]
        items += [make_post(n, n % users, "Old name" if n in stale else f"Author {n % users}") for n in range(posts)]
        self.prejoin, self.server, self.proxy = prejoin, server, proxy
        self.table = server.create_table(indexes={"byAuthor": ["authorId"]}, items=items)
        prejoin.write("prejoin.yaml", RULES.replace("TABLE", self.table))
        prejoin.use(proxy)

    def __call__(self, *args, **options):
        return self.prejoin(*args, *BRISK, **options)

    def start(self, *args, **options):
        return self.prejoin.start(*args, *BRISK, **options)

    def items(self):
        return {item["PK"]["S"]: item for item in self.server.scan(self.table)}

    def post(self, number):
        return self.server.client.get_item(TableName=self.table, Key=post_key(number)).get("Item")

    def name_on(self, number):
        return self.post(number)["authorName"]["S"]

    def set(self, key, **texts):
        """A write by the application, which the proxy does not see."""
        updates = {name: {"Value": {"S": text}} for name, text in texts.items()}
        self.server.client.update_item(TableName=self.table, Key=key, AttributeUpdates=updates)

    def delete(self, key):
        self.server.client.delete_item(TableName=self.table, Key=key)

    def changes(self, plan="fix.plan"):
        return {change["key"]["PK"]["S"]: change for change in self("show", plan, "--format", "jsonl").lines()}

    def states(self, plan="fix.plan"):
        return self("show", plan, "--format", "json").json()["states"]

    def plan_rename(self, user, name, plan="fix.plan"):
        return self("plan", "-o", plan, f"UPDATE user SET name = '{name}' WHERE userId = '{user}'")


@contextlib.contextmanager
def live_blog(prejoin, server, users=4, posts=20, stale=()):
    with Proxy(server) as proxy:
        yield Blog(prejoin, server, proxy, users, posts, set(stale))
