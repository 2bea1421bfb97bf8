version: 1
tables:
  blog:
    key: [PK]
entities:
  user:
    table: blog
    match:
      PK: USER#${userId}
  post:
    table: blog
    match:
      PK: POST#${postId}
    touch:
      version: increment
rules:
  post-author:
    holder: post
    source: user
    join:
      authorId: userId
    copy:
      authorName: name
