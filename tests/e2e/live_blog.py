"""A blog on a test server, behind the recording proxy, for tests of plan, apply and undo."""

import contextlib

from blog_model import blog_rules, post_item, post_key, user_item
from proxy import Proxy

BRISK = ("--settle", "0s", "--max-rcu", "unlimited", "--max-wcu", "unlimited")


def make_post(number, author, name):
    return post_item(number, author, name) | {
        "title": {"S": f"Post {number}"},
        "views": {"N": "9007199254740993"},
        "tags": {"SS": ["a"]},
        "thumbnail": {"B": b"\x00\xff"},
        "version": {"N": "1"},
    }


class Blog:
    """Post n is by user n % users, who is called "Author n". A stale post says "Old name"."""

    def __init__(self, prejoin, server, proxy, users, posts, stale):
        items = [user_item(n, f"Author {n}") for n in range(users)]
        items += [make_post(n, n % users, "Old name" if n in stale else f"Author {n % users}") for n in range(posts)]
        self.prejoin, self.server, self.proxy = prejoin, server, proxy
        self.table = server.create_table(indexes={"byAuthor": ["authorId"]}, items=items)
        prejoin.write("prejoin.yaml", blog_rules(f"blog: {{name: {self.table}}}", touch=True))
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
