"""The blog that most tests use: its rules and its items."""

RENAME = "UPDATE user SET name = 'Mara V.' WHERE userId = '12'"
USER_POSTS = '  user-posts: {holder: user, source: post, join: {"U#${userId}": authorId}, copy: {postCount: count()}}\n'


def blog_rules(tables="", touch=False, entities=""):
    """`tables` and `entities` are entries in flow style. The text ends among the rules, so more can be appended."""
    touched = ", touch: {version: increment}" if touch else ""
    return f"""
tables: {{{tables}}}
entities:
  user: {{table: blog, match: {{PK: "USER#${{userId}}", SK: PROFILE}}}}
  post: {{table: blog, match: {{PK: "POST#${{postId}}", SK: META}}{touched}}}
  {entities}
rules:
  post-author:
    holder: post
    source: user
    join: {{authorId: "U#${{userId}}"}}
    copy: {{authorName: name}}
"""


def texts(**attributes):
    return {name: {"S": text} for name, text in attributes.items()}


def user_key(user):
    return texts(PK=f"USER#{user}", SK="PROFILE")


def post_key(post):
    return texts(PK=f"POST#{post}", SK="META")


def user_item(user, name):
    return user_key(user) | texts(name=name)


def post_item(post, author, author_name):
    return post_key(post) | texts(authorId=f"U#{author}", authorName=author_name)
